"""The tilesmith program, which the package holds and runs as a child process."""

import json
import os
import re
import selectors
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

PROGRAM = Path(__file__).parent / "bin" / "tilesmith"

_STOP_SECONDS = 10

Row = dict[str, Any]


def main() -> NoReturn:
    """The `tilesmith` command."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(PROGRAM, ["tilesmith", *sys.argv[1:]])


class Ending(NamedTuple):
    status: int
    rows: list[Row]
    messages: str  # standard error

    @property
    def warnings(self) -> list[str]:
        return re.findall(r"^warning: (.*)", self.messages, re.MULTILINE)

    @property
    def cause(self) -> str | None:
        """Of a failure, where the program gave one."""
        found = re.search(r"^tilesmith[ \w]*: (.*?)(\nTry '.*)?\Z", self.messages, re.M | re.S)
        return found[1].strip() if found else None


def _ending(status: int, output: bytes, messages: bytes) -> Ending:
    rows = [json.loads(line) for line in output.splitlines(keepends=True) if line.endswith(b"\n")]
    return Ending(status, rows, messages.decode(errors="replace"))


def run(*arguments: str) -> Ending:
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, stdin=subprocess.DEVNULL)
    return _ending(done.returncode, done.stdout, done.stderr)


def _stop(process: subprocess.Popen[bytes]) -> None:
    """It keeps what it has measured. A second Ctrl-C ends the wait."""
    try:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
    finally:
        process.kill()
        process.wait()


def _follow(
    log: int,
    listener: socket.socket,
    on_trial: Callable[[Row], None],
    on_runner: Callable[[socket.socket], None],
) -> None:
    """Until the program closes its log, as it does when it ends."""
    unread = b""
    with selectors.DefaultSelector() as selector:
        selector.register(log, selectors.EVENT_READ)
        selector.register(listener, selectors.EVENT_READ)
        while True:
            for key, _ in selector.select():
                if key.fileobj is listener:
                    with listener.accept()[0] as connection:
                        connection.settimeout(None)
                        on_runner(connection)
                    continue
                data = os.read(log, 1 << 16)
                if not data:
                    return
                *lines, unread = (unread + data).split(b"\n")
                for line in lines:
                    on_trial(json.loads(line))


def run_tuning(
    arguments: Sequence[str],
    listener: socket.socket,
    on_trial: Callable[[Row], None],
    on_runner: Callable[[socket.socket], None],
) -> Ending:
    """An exception, Ctrl-C's included, stops the program before it is passed on. The program has a
    session of its own, so that it hears of a Ctrl-C once, from here."""
    with ExitStack() as stack:
        output, messages = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(2))
        log, log_end = os.pipe()
        stack.callback(os.close, log)
        try:
            process = subprocess.Popen(
                [PROGRAM, "tune", f"--log=/dev/fd/{log_end}", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=messages,
                pass_fds=[log_end],
                start_new_session=True,
            )
        finally:
            os.close(log_end)
        try:
            _follow(log, listener, on_trial, on_runner)
            process.wait()
        except BaseException:
            listener.close()
            _stop(process)
            raise
        output.seek(0)
        messages.seek(0)
        return _ending(process.returncode, output.read(), messages.read())

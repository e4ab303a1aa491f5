"""What the program prints cannot act on a terminal, and output that is lost is reported."""

import json
import os
import pty
import re

import pytest
from harness import CASES
from results import store, trial

CONTROLS = "\x1b]0;title\x07\r\x7f\x9b31m"
NAME = f"é{CONTROLS}£"
ESCAPED = r"é\u001b]0;title\u0007\u000d\u007f\u009b31m£"
SPEC = CASES / "row_sum.yaml"


@pytest.fixture
def named(tilesmith):
    fields = {"kernel": NAME, "shape": {"w": NAME}, "message": NAME}
    store(tilesmith, [trial({NAME: NAME}, 5, device, **fields) for device in (NAME, "A100")])
    return tilesmith


def on_terminal(tilesmith, *arguments):
    ours, theirs = pty.openpty()
    with tilesmith.start(*arguments, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        try:
            while piece := os.read(ours, 1 << 16):
                shown += piece
        except OSError:  # the program has closed its end
            os.close(ours)
    assert process.returncode in (0, 1, 2)
    return shown.decode(errors="surrogateescape").replace("\r\n", "\n").replace("\r\x1b[K", "")


@pytest.mark.parametrize(
    "arguments",
    [
        ["show"],
        ["show", "--json"],
        ["trials", NAME],
        ["trials", "unknown" + NAME],
        ["compare"],
        ["compare", "--format", "markdown"],
        ["compare", "--format", "csv"],
        ["export", NAME],
        ["import", "trials.json"],
        ["lookup", NAME, "--shape", "n=1", "--arch", "sm_90"],
        ["report", "-o", NAME],
        ["space", "x\udc9b" + NAME],
        ["show", "--" + NAME],
        [NAME],
    ],
    ids=lambda arguments: ascii(" ".join(arguments)[:24]),
)
def test_control_characters_do_not_reach_a_terminal(named, arguments):
    shown = on_terminal(named, *arguments)
    assert "31m£" in shown
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\udc9b]", shown)


def test_a_pipe_gets_escapes_but_json_and_exports_keep_the_name(named):
    assert f"on {ESCAPED} (sm_90)" in named("trials", NAME).out
    assert {row["kernel"] for row in named.rows("show")} == {NAME}
    assert json.loads(named("export", NAME, "--format", "json").out)["trials"][0]["kernel"] == NAME
    assert "\x1b]0;title\x07" in named("export", NAME, "--format", "csv").out


@pytest.mark.parametrize(
    "arguments",
    [
        ["--version"],
        ["show", "--help"],
        ["show"],
        ["trials", NAME, "--json"],
        ["export", NAME],
        ["export", NAME, "-o", "/dev/full"],
        ["report", "-o", "-"],
        ["report", "-o", "/dev/full"],
    ],
    ids=lambda arguments: ascii(" ".join(arguments)),
)
def test_a_full_disk_is_reported_once(named, arguments):
    with open("/dev/full", "w") as full:
        assert named(*arguments, stdout=full, status=1).err.count("No space left") == 1


def test_a_failed_log_is_reported_and_the_winner_is_kept(tilesmith):
    options = "--device", "cpu", "--shape", "rows=2,cols=70", "--budget", 2, "--log", "/dev/full"
    result = tilesmith("tune", SPEC, *options, status=1)
    assert result.err.count("cannot write the log /dev/full: No space left") == 1
    assert len(tilesmith.rows("show")) == 1

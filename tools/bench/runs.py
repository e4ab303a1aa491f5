"""Runs the tilesmith program for the benchmarks, and watches what it costs."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[2]
CASES = SOURCE / "tests" / "cases"

Row = dict[str, Any]


@dataclass
class Run:
    rows: list[Row]
    seconds: float  # from the start of the process to its end
    peak_megabytes: float  # of the coordinator alone


def settings(values: Row) -> str:
    """A shape or a configuration as the command line takes it."""
    return ",".join(f"{name}={value}" for name, value in sorted(values.items()))


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--program", type=Path, default=SOURCE / "build" / "tilesmith")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--keep", type=Path, help="a folder to leave databases and logs in")


def watch_memory(process: "subprocess.Popen[bytes]", peak: list[float]) -> None:
    """The kernel's own figure at exit would include the workers."""
    while process.returncode is None:
        try:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        except OSError:
            return
        if found:
            peak[0] = int(found[1]) / 1024
        time.sleep(0.05)


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        self.folder: Path = options.keep or Path(self.scratch.name)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.program: Path = options.program
        self.device: str = options.device

    def cold(self, name: str) -> dict[str, str]:
        """An environment with a new database and empty caches, ours and the peer's."""
        caches = Path(tempfile.mkdtemp(dir=self.scratch.name))
        (self.folder / f"{name}.db").unlink(missing_ok=True)
        return {
            **os.environ,
            "TILESMITH_DB": str(self.folder / f"{name}.db"),
            "TILESMITH_CACHE": str(caches / "tilesmith"),
            "CUDA_CACHE_PATH": str(caches / "cuda"),
            "CUPY_CACHE_DIR": str(caches / "cupy"),
        }

    def run(self, environment: dict[str, str], *arguments: object) -> Run:
        command = [str(self.program), *map(str, arguments), "--json"]
        peak = [0.0]
        start = time.monotonic()
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            threading.Thread(target=watch_memory, args=(process, peak), daemon=True).start()
            out, err = process.communicate()
        seconds = time.monotonic() - start
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{err.decode(errors='replace')}")
        return Run([json.loads(line) for line in out.splitlines()], seconds, peak[0])

    def tune(self, environment: dict[str, str], spec: object, *options: object) -> Run:
        return self.run(environment, "tune", spec, "--device", self.device, *options)

    def race(
        self,
        environment: dict[str, str],
        spec: object,
        shape: Row,
        configs: list[Row],
        length: str = "500ms",
    ) -> list[float]:
        """Times the configurations again, interleaved. Equal ones share one time."""
        distinct = list(dict.fromkeys(map(settings, configs)))
        options = [word for config in distinct for word in ("--config", config)]
        arguments = [
            "race",
            spec,
            "--device",
            self.device,
            "--shape",
            settings(shape),
            "--time",
            length,
            *options,
        ]
        times = {
            settings(row["config"]): row["time_us"]
            for row in self.run(environment, *arguments).rows
        }
        return [float(times[settings(config)]) for config in configs]

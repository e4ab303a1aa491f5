"""The part of tools/confirm_amd that follows the build: it tests and times hip:0, and writes the
report. The report is written whatever fails, since a failure is what we most need to hear of."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ["TILESMITH_BUILD"])
PROGRAM = BUILD / "tilesmith"
REPORT = SOURCE / "tilesmith-amd-report.md"

Row = dict[str, Any]


class CommandError(Exception):
    pass


def run(*command: object) -> tuple[bool, str]:
    """Whether it succeeded, and all that it printed."""
    try:
        done = subprocess.run(
            list(map(str, command)),
            cwd=SOURCE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=3600,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    return done.returncode == 0, done.stdout.strip()


def rows(*arguments: object) -> list[Row]:
    command = list(map(str, [PROGRAM, *arguments, "--json"]))
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        raise CommandError(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def settings(values: Row) -> str:
    return ",".join(f"{name}={value}" for name, value in values.items())


def table(header: Sequence[str], body: Sequence[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *body]
    cells = [[str(cell).replace("|", r"\|") for cell in line] for line in lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def quoted(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.splitlines()[-200:])


def file_contents(pattern: str) -> str:
    found = {path.read_text().strip() for path in Path("/sys").glob(pattern)}
    return ", ".join(sorted(found)) or "unknown"


def versions(gpu: Row) -> str:
    has_commit, commit = run("git", "describe", "--always", "--dirty")
    facts = [
        ["Tilesmith", run(PROGRAM, "--version")[1]],
        ["commit", commit if has_commit else "unknown"],
        ["system", platform.platform()],
        ["amdgpu", file_contents("module/amdgpu/version")],
        ["partitions", file_contents("class/drm/card*/device/current_*_partition")],
        *([name, os.environ[name]] for name in ["HSA_XNACK"] if name in os.environ),
        *([name, value] for name, value in gpu.items() if value is not None),
    ]
    return table(["What", "Here"], facts)


def test_results(small: bool) -> tuple[list[str], list[str]]:
    """The report's paragraphs, and the names of the suites that failed."""
    tests = BUILD / "tests"
    pytest = [sys.executable, "-m", "pytest", "-q", "-rfEps", "--tb=short", "-k"]
    no_fault = ["--no-fault"] if small else []
    suites: dict[str, list[object]] = {
        "the driver's contract": [tests / "test_driver_contract", "hip", *no_fault],
        "the CUDA dialect": [tests / "test_compiler_gpu_compilers", "*for gfx*"],
        "the stand-in headers": [tests / "test_compiler_headers", "*for gfx*"],
        "AMD's headers": [*pytest, "declarations", "tests/compiler/test_hip_7.py"],
        "tuning and launching": [
            *pytest,
            "not hardware" if small else "",
            "tests/driver/test_amd_gpu.py",
        ],
    }
    paragraphs, failed = [], []
    for name, command in suites.items():
        print(f"Testing {name}", flush=True)
        passed, output = run(*command)
        if passed:
            lines = re.findall(r"(?m)^(?:PASSED|SKIPPED|\[ +(?:OK|SKIPPED) +\]).*", output)
            output = "\n".join(lines)
        else:
            failed.append(name)
        paragraphs += [f"### {name}: {'passed' if passed else 'FAILED'}", quoted(output)]
    return paragraphs, failed


def percent(fraction: float | None) -> str:
    return "-" if fraction is None else f"{fraction:.0%}"


def loss_text(loss: Row) -> str:
    return f"`{Path(loss['file']).name}:{loss['line']}` {loss['finding']}"


def trial_cells(trial: Row, explained: Row) -> list[object]:
    losses = [line for line in explained.get("lines") or [] if line["loss"]]
    time = trial["status"] if trial["status"] != "ok" else f"{trial['time_us']:.2f}"
    return [
        settings(trial["config"]).replace(",", " "),
        time,
        f"{percent(trial['occupancy'])} / {percent(explained.get('occupancy'))}",
        f"{explained.get('bank_conflicts', '-')} / {explained.get('shared_passes', '-')}",
        f"{explained.get('global_sectors', '-')} / {explained.get('fewest_global_sectors', '-')}",
        "<br>".join(map(loss_text, losses)),
    ]


def timings(spec: Path, arch: str, small: bool) -> list[str]:
    """Tunes briefly, and sets each trial beside its explanation."""
    shape = "n=128" if small else settings(rows("space", spec)[0]["shape"])
    flags = ["--budget", 3, "--cache", "warm", "--timeout", "120s"] if small else ["--budget", 12]
    with tempfile.TemporaryDirectory() as folder:
        database = ["--db", Path(folder) / "timings.db"]
        (tuned,) = rows("tune", spec, "--device", "hip:0", "--shape", shape, *flags, *database)
        trials = rows("trials", tuned["kernel"], *database)
    body = []
    for trial in sorted(trials, key=lambda trial: trial["time_us"] or float("inf")):
        choice = ["--shape", shape, "--config", settings(trial["config"])]
        explained = {}
        if trial["status"] == "ok":
            (explained,) = rows("explain", spec, "--target", arch, *choice)
        body.append(trial_cells(trial, explained))
    header = [
        "Configuration",
        "Time in µs",
        "Occupancy: HIP's / ours",
        "LDS passes: conflicts / all",
        "Sectors: read or written / needed",
        "Losses that `explain` finds",
    ]
    return [f"At {shape}.", table(header, body)]


def all_timings(arch: str, small: bool) -> tuple[list[str], list[str]]:
    specs = [SOURCE / "tests" / "cases" / "transpose.yaml"]
    if not small:
        sources = sorted(SOURCE.glob("templates/*.cu"))
        specs += [SOURCE / "configs" / f"{source.stem}.yaml" for source in sources]
    paragraphs, failed = [], []
    for spec in specs:
        name = str(spec.relative_to(SOURCE))
        print(f"Timing {name}", flush=True)
        paragraphs.append(f"### {name}")
        try:
            paragraphs += timings(spec, arch, small)
        except CommandError as error:
            paragraphs.append(quoted(str(error)))
            failed.append(name)
    return paragraphs, failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/confirm_amd")
    parser.add_argument("--small", action="store_true", help="keep to tiny shapes")
    small = parser.parse_args().small
    gpu = next(row for row in rows("devices") if row["backend"] == "hip")
    paragraphs = ["## Versions", versions(gpu)]
    missing = gpu.get("device_missing") or gpu.get("compiler_missing")
    verdict = f"Not confirmed: {missing}."
    if not missing:
        results, failed_tests = test_results(small)
        times, failed_timings = all_timings(gpu["arch"], small)
        paragraphs += ["## Tests", *results, "## Timings", *times]
        verdict = f"Confirmed: Tilesmith works on hip:0{', at small shapes' if small else ''}."
        if failed_tests or failed_timings:
            verdict = f"Not confirmed. These failed: {', '.join(failed_tests + failed_timings)}."
    text = "\n\n".join(["# Tilesmith on an AMD GPU", verdict, *paragraphs])
    REPORT.write_text(text.replace(f"{SOURCE}/", "") + "\n", encoding="utf-8")
    print(f"{verdict}\nPlease read {REPORT}, and send it to Tilesmith's maintainers.")
    return 0 if verdict.startswith("Confirmed") else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Measures compile throughput from cold caches, beside another build of tilesmith. It needs no GPU.

Both programs compile the same sample of each template's and test case's configurations, with one
compile process. They run at the same time on one core, and the measure is CPU seconds, so
whatever slows that core slows both alike. Two virtual cores can differ in speed by a third.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from runs import SOURCE, settings

CASES = ["row_sum", "sgemm", "transpose"]


def compile_sample(
    program: Path, data: Path, spec: Path, target: str, sample: int
) -> tuple[float, dict[str, str]]:
    """The CPU seconds, and each configuration's status."""
    command = [str(program), "check", str(spec), "--target", target, "--lanes", "none"]
    command += ["--sample", str(sample), "--jobs", "1", "--json"]
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as output:
        environment = {**os.environ, "TILESMITH_CACHE": cache, "TILESMITH_DATA": str(data)}
        with subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process:
            used = os.wait4(process.pid, 0)[2]
        output.seek(0)
        lines = output.readlines()
    rows = [json.loads(line) for line in lines if line.startswith("{")]
    statuses = {settings({**row["shape"], **row["config"]}): row["status"] for row in rows}
    if not statuses:
        sys.exit(f"{' '.join(command)} failed:\n{''.join(lines)}")
    return used.ru_utime + used.ru_stime, statuses


def compare(
    program: Path, other: Path, spec: Path, target: str, sample: int
) -> tuple[float, float]:
    """The CPU seconds a configuration: the other checkout's, and then this program's."""
    task = (other, spec, target, sample)
    with ThreadPoolExecutor() as pool:
        beside = pool.submit(compile_sample, other / "build" / "tilesmith", *task)
        ours, statuses = compile_sample(program, *task)
        runs = [ours]
        # A core's speed drifts, so the quicker program keeps the slower one company. The
        # repeat that ends alone does not count.
        while not beside.done():
            again = compile_sample(program, *task)[0]
            if not beside.done():
                runs.append(again)
        theirs, their_statuses = beside.result()
    ours = statistics.mean(runs)
    if statuses != their_statuses:
        sys.exit(f"{spec}: the two programs differ in what they compiled, or in a status")
    return theirs / len(statuses), ours / len(statuses)


def specs_in(data: Path) -> list[Path]:
    templates = [path for path in sorted(data.glob("configs/*.yaml")) if path.stem != "sweep"]
    return templates + [data / "tests" / "cases" / f"{name}.yaml" for name in CASES]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the other checkout, built; its specs are used")
    parser.add_argument("--program", type=Path, default=SOURCE / "build" / "tilesmith")
    parser.add_argument("--target", default="sm_90,gfx942")
    parser.add_argument("--sample", type=int, default=31, help="configurations besides the default")
    options = parser.parse_args()
    data = options.other.resolve()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    for target in options.target.split(","):
        print(f"{target}: CPU milliseconds a configuration; the other, this one, and the ratio")
        ratios = []
        for spec in specs_in(data):
            theirs, ours = compare(options.program, data, spec, target, options.sample)
            ratios.append(theirs / ours)
            name = str(spec.relative_to(data))
            print(
                f"  {name:28} {theirs * 1e3:7.0f} {ours * 1e3:7.0f} {ratios[-1]:6.2f}", flush=True
            )
        print(f"  geometric mean {statistics.geometric_mean(ratios):.2f}")


if __name__ == "__main__":
    main()

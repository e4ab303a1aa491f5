#!/usr/bin/env python3
"""Measures how long tuning holds the GPU once `tilesmith compile` has filled the cache.

exhaustive  every configuration of the transpose case
search      the time for bayes to come within 2% of sgemm's optimum

The optimum is that of an exhaustive run, whose fastest are raced again.
"""

import argparse
import json
import math
import statistics
from pathlib import Path

from runs import CASES, Bench, Row, add_options, settings

SGEMM = CASES / "sgemm.yaml"


def compile_ahead(bench: Bench, case: str, options: argparse.Namespace) -> dict[str, str]:
    environment = bench.cold(case)
    if options.cache:
        environment["TILESMITH_CACHE"] = str(options.cache)
    run = bench.run(environment, "compile", CASES / f"{case}.yaml", "--target", options.target)
    row = run.rows[0]
    print(
        f"{case}: {row['compiled']} compiled, {row['cached']} cached and {row['failed']} failed "
        f"in {run.seconds:.1f} s, {row['compile_cpu_seconds']:.0f} s of CPU time",
        flush=True,
    )
    return environment


def with_new_database(bench: Bench, environment: dict[str, str], name: str) -> dict[str, str]:
    return {**environment, "TILESMITH_DB": bench.cold(name)["TILESMITH_DB"]}


def exhaustive(bench: Bench, options: argparse.Namespace) -> None:
    compiled = compile_ahead(bench, "transpose", options)
    for _ in range(3):
        environment = with_new_database(bench, compiled, "transpose")
        run = bench.tune(environment, CASES / "transpose.yaml", "--strategy", "grid")
        row, load = run.rows[0], run.rows[0]["load"]
        print(
            f"  {row['measured']} configurations on {row['device']} in {run.seconds:.2f} s: "
            f"{load['compiled']} compiled, the GPU busy for {load['device_busy_seconds']:.2f} s, "
            f"{row['probe_seconds']:.2f} s at other shapes",
            flush=True,
        )


def logged_run(bench: Bench, compiled: dict[str, str], name: str, *flags: object) -> list[Row]:
    log = bench.folder / f"{name}.log"
    log.unlink(missing_ok=True)
    run = bench.tune(with_new_database(bench, compiled, name), SGEMM, "--log", log, *flags)
    row = run.rows[0]
    print(
        f"  {name}: {row['measured']} trials on {row['device']} in {run.seconds:.2f} s, "
        f"best {row['time_us']:.1f} us",
        flush=True,
    )
    return [json.loads(line) for line in log.read_text().splitlines()]


def good_configs(bench: Bench, compiled: dict[str, str], trials: list[Row]) -> set[str]:
    """A trial's few samples can be off by more than 2%, so the fastest are raced again."""
    passed = sorted((row for row in trials if row["status"] == "ok"), key=lambda r: r["time_us"])
    fastest = list({settings(row["config"]): row["config"] for row in passed}.values())[:16]
    times = bench.race(compiled, SGEMM, passed[0]["shape"], fastest, "500ms")
    good = {settings(c) for c, t in zip(fastest, times, strict=True) if t <= 1.02 * min(times)}
    print(f"  within 2% of {min(times):.1f} us: {' '.join(sorted(good))}")
    return good


def search(bench: Bench, options: argparse.Namespace) -> None:
    compiled = compile_ahead(bench, "sgemm", options)
    seeds = range(options.seeds)
    runs = [
        logged_run(bench, compiled, f"bayes{seed}", "--seed", seed, "--time", options.time)
        for seed in seeds
    ]
    if options.exhaustive:
        known = bench.run(compiled, "trials", "sgemm", "--db", options.exhaustive).rows
    else:
        known = logged_run(bench, compiled, "grid", "--strategy", "grid")
    good = good_configs(bench, compiled, known)
    seconds = []
    for seed, run in enumerate(runs):
        hits = [i for i, trial in enumerate(run) if settings(trial["config"]) in good]
        seconds.append(run[hits[0]]["seconds"] if hits else math.inf)
        there = f"after {seconds[-1]:.2f} s and {hits[0] + 1} trials" if hits else "never"
        print(f"  seed {seed} is there {there}")
    print(f"  median: {statistics.median(seconds):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=["exhaustive", "search"])
    add_options(parser)
    parser.add_argument("--target", default="sm_90", help="the device's architecture")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--time", default="10s", help="for each search")
    parser.add_argument("--exhaustive", type=Path, help="a kept sgemm.db from this model of GPU")
    parser.add_argument("--cache", type=Path, help="one that was filled on another machine")
    options = parser.parse_args()
    bench = Bench(options)
    if "exhaustive" in options.parts:
        exhaustive(bench, options)
    if "search" in options.parts:
        search(bench, options)


if __name__ == "__main__":
    main()

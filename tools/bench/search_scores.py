#!/usr/bin/env python3
"""Scores the search on recorded spaces.

    search_scores.py FOLDER [--build build] [--seeds 40] [--only alone transfer ...]

FOLDER holds recordings named KERNEL_GPU.csv. Use a Release build.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from typing import Any

Case = Sequence[Path]  # a space, then its priors
Row = dict[str, Any]
PARTS = ["alone", "in_flight", "transfer", "shuffled", "stopping", "cost"]


def score_at(row: Row, trials: int) -> float:
    return float([point for point in row["curve"] if point["trials"] <= trials][-1]["score"])


def copy_recording(source: Path, target: Path, *, shuffle: bool, noise: float) -> Path:
    """Deals the results out to other rows, or multiplies each time by log-normal noise."""
    chance = random.Random(source.name)
    with source.open(newline="") as file:
        header, *rows = csv.reader(file)
    split = header.index("status")
    results = [row[split:] for row in rows]
    if shuffle:
        chance.shuffle(results)
    for result in results:
        if result[0] == "ok":
            result[1] = repr(float(result[1]) * chance.lognormvariate(0, noise))
    with target.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(row[:split] + result for row, result in zip(rows, results, strict=True))
    return target


class Benchmark:
    def __init__(self, arguments: argparse.Namespace, scratch: Path) -> None:
        self.arguments, self.scratch = arguments, scratch
        self.program: Path = arguments.build / "tilesmith"
        self.spaces: list[Path] = sorted(arguments.folder.glob("*.csv"))
        self.singles = [(space,) for space in self.spaces]
        self.pairs = [
            (space, prior)
            for space in self.spaces
            for prior in self.spaces
            if space != prior and space.stem.rsplit("_", 1)[0] == prior.stem.rsplit("_", 1)[0]
        ]

    def replay(self, cases: Sequence[Case], *options: object) -> list[Row]:
        def one(case: Case) -> Row:
            command = [self.program, "replay", case[0], "--json", *options]
            command += ["--seeds", self.arguments.seeds, "--seed", self.arguments.seed]
            command += [f"--prior={prior}" for prior in case[1:]]
            return dict(json.loads(subprocess.check_output(list(map(str, command)))))

        with ThreadPoolExecutor(self.arguments.jobs) as pool:
            return list(pool.map(one, cases))

    def curves(self, title: str, cases: Sequence[Case], rows: list[Row], budget: int) -> None:
        budgets = [trials for trials in (25, 50, 100, 200) if trials <= budget]
        print(f"\n{title:58}" + "".join(f"{trials:9}" for trials in budgets))
        for case, row in zip(cases, rows, strict=True):
            name = " from ".join(path.stem for path in case)
            print(f"  {name:56}" + "".join(f"{score_at(row, n):9.4f}" for n in budgets))
        means = {trials: mean(score_at(row, trials) for row in rows) for trials in budgets}
        print(f"  {'mean':56}" + "".join(f"{value:9.4f}" for value in means.values()))

    @cached_property
    def unaided(self) -> list[Row]:
        return self.replay(self.singles, "--budget", 200)

    def alone(self) -> None:
        self.curves("One trial in flight", self.singles, self.unaided, 200)

    def in_flight(self) -> None:
        rows = self.replay(self.singles, "--budget", 100, "--in-flight", 16)
        self.curves("16 trials in flight", self.singles, rows, 100)

    def transfer(self) -> None:
        rows = self.replay(self.pairs, "--budget", 50)
        self.curves("Another GPU as prior", self.pairs, rows, 50)

    def shuffled(self) -> None:
        cases = [
            (space, copy_recording(prior, self.scratch / prior.name, shuffle=True, noise=0))
            for space, prior in self.pairs
        ]
        without = dict(zip(self.spaces, self.unaided, strict=True))
        base = mean(score_at(without[space], 100) for space, _ in self.pairs)
        misled = mean(row["score"] for row in self.replay(cases, "--budget", 100))
        print(f"\nThe same pairs after 100: {base:.4f} with no prior, {misled:.4f} shuffled")

    def stopping(self) -> None:
        alike = [
            (space, copy_recording(space, self.scratch / space.name, shuffle=False, noise=0.02))
            for space in self.spaces
        ]
        print(f"\n{'With no budget':58}{'trials':>9}{'score':>9}  within 2%")
        runs: list[tuple[str, Sequence[Case], int]] = [
            ("no prior, 1 in flight", self.singles, 1),
            ("no prior, 16 in flight", self.singles, 16),
            ("another GPU as prior, 16 in flight", self.pairs, 16),
            ("itself with 2% noise as prior, 16 in flight", alike, 16),
        ]
        for name, cases, in_flight in runs:
            rows = self.replay(cases, "--in-flight", in_flight)
            trials, score, near = (
                mean(row[key] for row in rows)
                for key in ("mean_trials", "score", "within_2_percent")
            )
            print(f"  {name:56}{trials:9.0f}{score:9.4f}{near:11.1%}")

    def cost(self) -> None:
        largest = max(self.spaces, key=lambda space: space.read_text().count("\n"))
        walls, cpus = [], []
        for seed in range(5):
            command = [str(self.program), "replay", str(largest), "--budget=200", f"--seed={seed}"]
            start, cpu = time.perf_counter(), sum(os.times()[2:4])
            subprocess.check_output([*command, "--trace"])
            walls.append(time.perf_counter() - start)
            cpus.append(sum(os.times()[2:4]) - cpu)
        print(f"\nA 200-trial replay of {largest.stem} takes {median(cpus):.2f} s of CPU")
        print(f"  and {median(walls):.2f} s elapsed")
        large = str(self.arguments.build / "bench_search_large")
        rows = [
            json.loads(subprocess.check_output([large, parameters, "2000", "16", priors]))
            for parameters, priors in (("9", "0"), ("6", "0"), ("9", "8"))
        ]
        for name, row in zip(("10^9", "10^6", "10^9, 8 priors"), rows, strict=True):
            print(f"  {name}: {json.dumps(row)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(arguments, Path(scratch))
        if not benchmark.pairs:
            parser.error(f"{arguments.folder} needs recordings of one kernel on two GPUs")
        for part in arguments.only:
            getattr(benchmark, part)()
            sys.stdout.flush()


if __name__ == "__main__":
    main()

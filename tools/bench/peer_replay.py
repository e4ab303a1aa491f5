#!/usr/bin/env python3
"""Counts the trials that bayes and Kernel Tuner's strategies need to come within 2% of the optimum
of a recorded space, with no GPU. It shows which of them `tuning.py search` should be timed against.

The recording is a CSV file as `tilesmith replay` reads it, with whole numbers for values.
Needs kernel_tuner.
"""

import argparse
import csv
import json
import math
import random
import statistics
import subprocess
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import kernel_tuner
import numpy
from runs import SOURCE

Config = tuple[int, ...]

STRATEGIES = ["adaptive_tabu_greywolf", "genetic_algorithm", "simulated_annealing"]


class Recording:
    def __init__(self, path: Path) -> None:
        with path.open(newline="", encoding="utf-8-sig") as file:
            header, *rows = csv.reader(file)
        split = header.index("status")
        self.path, self.names = path, header[:split]
        self.times = {
            tuple(map(int, row[:split])): float(row[split + 1]) if row[split] == "ok" else math.inf
            for row in rows
        }
        self.good_enough = 1.02 * min(self.times.values())
        self.parameters = {
            name: sorted(set(values))
            for name, values in zip(self.names, zip(*self.times, strict=True), strict=True)
        }

    def trials_needed(self, tried: Iterable[Config]) -> float:
        """Repeats and forbidden configurations cost nothing."""
        distinct = dict.fromkeys(config for config in tried if config in self.times)
        hits = (n for n, config in enumerate(distinct, 1) if self.times[config] <= self.good_enough)
        return next(hits, math.inf)

    def write_cache(self, path: Path) -> None:
        """As a cache file for Kernel Tuner's simulation mode."""
        entries: dict[str, Any] = {}
        for config, time in self.times.items():
            result = {"time": time} if time < math.inf else {"__error__": "RuntimeFailedConfig"}
            entries[",".join(map(str, config))] = (
                dict(zip(self.names, config, strict=True)) | result
            )
        head = {"device_name": "recorded", "kernel_name": "recorded", "objective": "time"}
        space = {"tune_params_keys": self.names, "tune_params": self.parameters}
        path.write_text(json.dumps({**head, **space, "cache": entries}, indent=0))


def ours(recording: Recording, options: argparse.Namespace, seed: int, in_flight: int) -> float:
    flags = [f"--budget={options.budget}", f"--seed={seed}", f"--in-flight={in_flight}"]
    trace = subprocess.check_output([options.program, "replay", recording.path, "--trace", *flags])
    configs = list(recording.times)
    return recording.trials_needed(configs[int(row) - 1] for row in trace.split())


def theirs(recording: Recording, cache: Path, strategy: str, budget: int, seed: int) -> float:
    def config_of(values: dict[str, int]) -> Config:
        return tuple(int(values[name]) for name in recording.names)

    def allowed(*in_order: int, **by_name: int) -> bool:
        """Kernel Tuner's solver passes the values in order, and its other checks by name."""
        return (in_order or config_of(by_name)) in recording.times

    random.seed(seed)
    numpy.random.seed(seed)
    results, _ = kernel_tuner.tune_kernel(
        "recorded",
        "__global__ void recorded() {}",
        1,
        [],
        recording.parameters,
        restrictions=allowed,
        cache=str(cache),
        simulation_mode=True,
        quiet=True,
        strategy=strategy,
        strategy_options={"max_fevals": budget},
    )
    return recording.trials_needed(map(config_of, results))


def show(name: str, counts: list[float]) -> None:
    there = sum(map(math.isfinite, counts))
    print(f"| {name} | {statistics.median(counts):.0f} | {there} of {len(counts)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--program", type=Path, default=SOURCE / "build" / "tilesmith")
    parser.add_argument("--budget", type=int, default=500)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--strategies", nargs="+", default=STRATEGIES)
    options = parser.parse_args()
    recording, seeds = Recording(options.recording), range(options.seeds)
    warnings.simplefilter("ignore")
    print("| Strategy | Median trials | Runs that got there |\n|---|--:|--:|")
    for in_flight in 1, 16:
        counts = [ours(recording, options, seed, in_flight) for seed in seeds]
        show(f"bayes, {in_flight} in flight", counts)
    with tempfile.TemporaryDirectory() as scratch:
        cache = Path(scratch) / "cache.json"
        recording.write_cache(cache)
        for strategy in options.strategies:
            counts = [theirs(recording, cache, strategy, options.budget, seed) for seed in seeds]
            show(f"Kernel Tuner {kernel_tuner.__version__}, {strategy}", counts)


if __name__ == "__main__":
    main()

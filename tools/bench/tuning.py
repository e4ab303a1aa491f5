#!/usr/bin/env python3
"""Measures tuning on a GPU, beside Kernel Tuner in the same run.

throughput  configurations a second on the transpose and sgemm cases, from cold caches
search      time to come within 2% of sgemm's exhaustive optimum
repeat      how well the winners of five cold tunings agree
nearest     the speed of a nearest match, with every second shape of a size sweep left out
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from runs import CASES, Bench, Row, add_options, settings

# Its best on a recording of sgemm, by peer_replay.py.
PEER_STRATEGIES = ["adaptive_tabu_greywolf"]


def peer(bench: Bench, case: str, *options: object) -> Iterator[Row]:
    """Kernel Tuner's trials as they end. It is stopped when the caller stops asking."""
    script = Path(__file__).with_name("kernel_tuner_peer.py")
    command = [sys.executable, str(script), case, *map(str, options)]
    with subprocess.Popen(command, env=bench.cold("peer"), stdout=subprocess.PIPE) as process:
        try:
            yield from (json.loads(line) for line in process.stdout or [] if line.startswith(b"{"))
            if process.wait():
                sys.exit("Kernel Tuner failed")
        finally:
            process.kill()


def throughput(bench: Bench, case: str, sample: int) -> None:
    run = bench.tune(bench.cold(case), CASES / f"{case}.yaml", "--strategy", "grid")
    result, load = run.rows[0], run.rows[0]["load"]
    rate = result["measured"] / run.seconds
    compiling = load["compile_cpu_seconds"] / load["jobs"]
    share = max(compiling, load["device_busy_seconds"]) / run.seconds
    print(f"{case} on {result['device']}, {load['jobs']} cores")
    print(
        f"  Tilesmith: {result['measured']} configurations in {run.seconds:.2f} s, {rate:.1f}/s "
        f"({result['measured'] - result['statuses']['ok']} failed, {load['twins']} twins); "
        f"best {result['time_us']:.1f} us, default {result['default_time_us']:.1f} us"
    )
    print(
        f"  limit: compiling {compiling:.2f} s, GPU {load['device_busy_seconds']:.2f} s; "
        f"{share:.1%} of it reached"
    )
    print(f"  coordinator: {run.peak_megabytes:.0f} MB")
    compiles = bench.folder / f"{case}-compiles.jsonl"
    ways = {"--record": "as released", "--compile-first": "compiling on all cores"}
    for flag, way in ways.items() if sample else []:
        theirs = list(peer(bench, case, "--budget", sample, flag, compiles))
        their_rate = len(theirs) / theirs[-1]["seconds"]
        print(
            f"  Kernel Tuner {theirs[0]['version']}, {way}: {len(theirs)} in "
            f"{theirs[-1]['seconds']:.1f} s, {their_rate:.2f}/s; ratio {rate / their_rate:.1f}x"
        )


def exhaustive_times(bench: Bench, database: Path) -> dict[str, float]:
    """A trial's few samples can be off by more than 2%, so the fastest are raced again."""
    environment = bench.cold("race")
    trials = bench.run(environment, "trials", "sgemm", "--db", database).rows
    passed = sorted(
        (row for row in trials if row["status"] == "ok"), key=lambda row: row["time_us"]
    )
    times = {settings(row["config"]): float(row["time_us"]) for row in passed}
    fastest = [row["config"] for row in passed[:16]]
    raced = bench.race(environment, CASES / "sgemm.yaml", passed[0]["shape"], fastest, "3s")
    return times | dict(zip(map(settings, fastest), raced, strict=True))


def peer_search(
    bench: Bench, good: set[str], strategy: str, seed: int, options: argparse.Namespace
) -> float:
    """Seconds until it tries a good configuration. Giving up early can only flatter it."""
    count, seconds, there = 0, 0.0, False
    flags = "--strategy", strategy, "--budget", options.budget, "--seed", seed
    for trial in peer(bench, "sgemm", *flags):
        count, seconds, there = count + 1, trial["seconds"], settings(trial["config"]) in good
        if there or seconds > options.peer_seconds:
            break
    print(
        f"  Kernel Tuner {strategy}, seed {seed}: "
        f"{'there' if there else 'not yet there'} after {seconds:.1f} s and {count} trials"
    )
    return seconds


def own_search(
    bench: Bench, times: dict[str, float], good: set[str], seed: int, budget: int
) -> float:
    """Seconds until it tries a good configuration. A run that stops by itself before then is
    resumed with the peer's budget, and both runs' time counts."""
    environment, log = bench.cold("bayes"), bench.folder / f"bayes{seed}.log"
    seconds, count = 0.0, 0
    for flags in [], ["--budget", budget]:
        log.unlink(missing_ok=True)
        run = bench.tune(environment, CASES / "sgemm.yaml", "--seed", seed, "--log", log, *flags)
        result, load = run.rows[0], run.rows[0]["load"]
        print(
            f"  bayes, seed {seed}: {'resumed' if flags else 'stopped by itself'}, "
            f"{result['measured']} trials in {run.seconds:.1f} s, compilers "
            f"{load['compile_cpu_seconds'] / load['jobs'] / run.seconds:.0%} busy, "
            f"winner at {times[settings(result['best'])] / min(times.values()):.3f} of the optimum"
        )
        for trial in map(json.loads, log.read_text().splitlines()):
            count += 1
            if settings(trial["config"]) in good:
                seconds += float(trial["seconds"])
                print(f"    there after {seconds:.2f} s and {count} trials")
                return seconds
        seconds += run.seconds
    return math.inf


def search(bench: Bench, times: dict[str, float], options: argparse.Namespace) -> None:
    """Both tuners are judged by the exhaustive run's times, and not by their own."""
    optimum = min(times.values())
    good = {config for config, time in times.items() if time <= 1.02 * optimum}
    print(f"sgemm: {len(good)} of {len(times)} configurations are within 2% of {optimum:.1f} us")
    ours = statistics.median(
        own_search(bench, times, good, options.seed + i, options.budget)
        for i in range(options.seeds)
    )
    theirs = min(
        statistics.median(
            peer_search(bench, good, strategy, options.seed + i, options)
            for i in range(options.peer_seeds)
        )
        for strategy in options.peer_strategies
    )
    print(
        f"  medians: {ours:.1f} s against {theirs:.1f} s for its best strategy, "
        f"{theirs / ours:.1f}x sooner"
    )


def repeat(bench: Bench, spec: Path) -> None:
    runs = [bench.tune(bench.cold("repeat"), spec, "--seed", seed) for seed in range(5)]
    winners = [run.rows[0]["best"] for run in runs]
    times = bench.race(bench.cold("race"), spec, runs[0].rows[0]["shape"], winners)
    for run, winner, time in zip(runs, winners, times, strict=True):
        print(f"  {time:.2f} us  {settings(winner)}  ({run.rows[0]['trials']} trials)")
    spread = max(times) / min(times) - 1
    print(f"{spec.name}: five winners within {spread:.2%}")


def nearest_share(bench: Bench, spec: str, shapes: list[str], seed: int) -> float:
    """The nearest match's speed over the own winner's, averaged over every second shape."""

    def tune(environment: dict[str, str], chosen: list[str]) -> list[Row]:
        options = [word for shape in chosen for word in ("--shape", shape)]
        return bench.tune(environment, spec, "--budget", 150, "--seed", seed, *options).rows

    environment = bench.cold("nearest")
    first = tune(environment, shapes[::2])[0]
    served = [
        bench.run(environment, "lookup", first["kernel"], "--arch", first["arch"], "--shape", shape)
        for shape in shapes[1::2]
    ]
    fractions = []
    for match, own in zip(served, tune(environment, shapes[1::2]), strict=True):
        tuned, near = bench.race(
            environment, spec, own["shape"], [own["best"], match.rows[0]["config"]]
        )
        fractions.append(tuned / near)
        print(
            f"  {own['device']}, seed {seed}, {settings(own['shape'])}: "
            f"nearest {near:.2f} us, own {tuned:.2f} us"
        )
    return statistics.mean(fractions)


def nearest(bench: Bench, seeds: range) -> None:
    """Each seed selects another of a shape's tied configurations, and they differ elsewhere."""
    sizes = [512, 700, 1024, 1400, 2048, 2900, 4096, 5800, 8192]
    shapes = [f"rows={size},cols={size}" for size in sizes]
    shares = [nearest_share(bench, "transpose", shapes, seed) for seed in seeds]
    mean = statistics.mean(shares)
    print(f"transpose: {mean:.1%}, and {min(shares):.1%} with the worst seed")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="+", choices=["throughput", "search", "repeat", "nearest"])
    add_options(parser)
    parser.add_argument("--sample", type=int, default=80, help="the peer's random sample")
    parser.add_argument("--exhaustive", type=Path, help="a kept sgemm.db from this model of GPU")
    parser.add_argument("--budget", type=int, default=500, help="trials for a search, at most")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peer-seeds", type=int, default=3)
    parser.add_argument("--peer-strategies", nargs="+", default=PEER_STRATEGIES)
    parser.add_argument("--peer-seconds", type=float, default=300, help="when to give up on it")
    options = parser.parse_args()
    bench = Bench(options)
    if "throughput" in options.parts:
        throughput(bench, "transpose", options.sample)
        throughput(bench, "sgemm", options.sample)
    elif "search" in options.parts and not options.exhaustive:
        throughput(bench, "sgemm", 0)
    if "search" in options.parts:
        times = exhaustive_times(bench, options.exhaustive or bench.folder / "sgemm.db")
        search(bench, times, options)
    if "repeat" in options.parts:
        repeat(bench, CASES / "transpose.yaml")
    if "nearest" in options.parts:
        nearest(bench, range(options.seed, options.seed + options.seeds))


if __name__ == "__main__":
    main()

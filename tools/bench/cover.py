#!/usr/bin/env python3
"""Covers ranges from cold caches, and judges the lookups at random sizes that are drawn afterwards.

Each size is then tuned by itself in a copy of the database, and its winner is raced against what
the lookup gave. That search starts from all that covering measured, which makes it much shorter
than a cold one.
"""

import argparse
import math
import random
import shutil
import statistics

from runs import Bench, Row, add_options, settings

RANGES = [
    "half_gemm:m=1..8192,n=6144,k=4096,dtype=bf16",
    "half_gemm:m=1..8192,n=4096,k=14336,dtype=bf16",
    "half_gemm:m=1..8192,n=28672,k=4096,dtype=bf16",
    "rms_norm:rows=8192,cols=128..16384,dtype=bf16",
]


def draw(text: str, generator: random.Random, evenly: bool) -> Row:
    """Evenly over the values, or else over the doublings."""
    shape: Row = {}
    for name, value in (part.split("=") for part in text.split(",")):
        if ".." not in value:
            shape[name] = value
            continue
        low, high = map(int, value.split(".."))
        by_doublings = int(math.exp(generator.uniform(math.log(low), math.log(high + 1))))
        shape[name] = generator.randint(low, high) if evenly else max(low, by_doublings)
    return shape


def judge(bench: Bench, spec: str, text: str, options: argparse.Namespace) -> list[float]:
    covered = bench.cold("cover")
    run = bench.tune(covered, spec, "--cover", text, "--time", options.time)
    row, cover = run.rows[0], run.rows[0]["cover"]
    print(
        f"{spec} {text} on {row['device']}: {cover['binaries']} binaries, "
        f"{row['measured']} trials, {run.seconds:.1f} s; at {cover['held_back']} shapes held back "
        f"it loses {cover['mean_loss']} on average and {cover['worst_loss']} at worst",
        flush=True,
    )
    alone = {**covered, "TILESMITH_DB": str(bench.folder / "alone.db")}
    shutil.copy(covered["TILESMITH_DB"], alone["TILESMITH_DB"])
    generator = random.Random(f"{options.seed} {text}")
    drawn = [draw(text, generator, evenly=i % 2 == 1) for i in range(4 * options.sizes)]
    shapes = list({settings(shape): shape for shape in drawn}.values())[: options.sizes]
    listed = [word for shape in shapes for word in ("--shape", settings(shape))]
    own_rows = bench.tune(alone, spec, "--budget", options.budget, *listed).rows
    shares = []
    for shape, own in zip(shapes, own_rows, strict=True):
        question = row["kernel"], "--arch", row["arch"], "--shape", settings(shape)
        served = bench.run(covered, "lookup", *question).rows[0]["config"]
        times = [1.0, 1.0]
        if served != own["best"]:
            times = bench.race(alone, spec, shape, [own["best"], served], "100ms")
        shares.append(min(1, times[0] / times[1]))
        print(f"  {shares[-1]:.3f} of {own['time_us']:.1f} us at {settings(shape)}", flush=True)
    return shares


def summarize(title: str, shares: list[float]) -> None:
    mean = statistics.geometric_mean(shares)
    print(f"{title}: {mean:.3f} of each size's own speed, {min(shares):.3f} at worst", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ranges", nargs="*", default=RANGES, metavar="SPEC:RANGE")
    add_options(parser)
    parser.add_argument("--time", default="55s", help="the cap for covering one range")
    parser.add_argument("--sizes", type=int, default=40, help="random sizes in each range")
    parser.add_argument("--budget", type=int, default=150, help="trials for a size's own tuning")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    bench = Bench(options)
    everything = []
    for given in options.ranges:
        spec, _, text = given.rpartition(":")
        shares = judge(bench, spec, text, options)
        summarize(given, shares)
        everything += shares
    summarize("all", everything)


if __name__ == "__main__":
    main()

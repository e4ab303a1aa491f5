#!/usr/bin/env python3
"""Compares one sweep of many shapes with a cold tuning of each, or with a sweep of ten times more.

Every run starts with a new database and an empty binary cache. Each shape's two winners are then
timed again, interleaved, since the times of two runs do not compare to 2%.
"""

import argparse
import json
import statistics
from pathlib import Path

from runs import SOURCE, Bench, Row, Run, add_options, settings


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--spec", default=SOURCE / "configs" / "transpose.yaml")
    parser.add_argument("--vary", default="rows,cols", help="the dimensions that take the size")
    parser.add_argument("--fixed", default="", help="the other dimensions, as in dtype=f32")
    parser.add_argument("--shapes", type=int, default=20)
    parser.add_argument("--largest", type=int, default=8192)
    parser.add_argument("--smallest", type=int, default=2048)
    parser.add_argument("--multiple", type=int, default=16, help="of which each size is one")
    parser.add_argument("--budget", type=int, help="for both sides; by default searches end alone")
    parser.add_argument("--strategy", help="for both sides")
    parser.add_argument("--patience", type=int, help="for the sweep")
    parser.add_argument("--cold-every", type=int, default=1, help="tune only every Nth shape cold")
    parser.add_argument("--scaling", action="store_true", help="sweep ten times the shapes instead")
    return parser.parse_args()


def shapes_of(options: argparse.Namespace, count: int) -> list[Row]:
    """Evenly spaced sizes."""
    step = (options.largest - options.smallest) / max(count - 1, 1) / options.multiple
    first = options.smallest // options.multiple
    sizes = sorted({(first + round(i * step)) * options.multiple for i in range(count)})
    if len(sizes) < count:
        raise SystemExit(f"the range has only {len(sizes)} multiples of {options.multiple}")
    fixed = dict(pair.split("=") for pair in options.fixed.split(",") if pair)
    return [{**fixed, **dict.fromkeys(options.vary.split(","), size)} for size in sizes]


def flags(options: argparse.Namespace, *names: str) -> list[str]:
    return [f"--{name}={getattr(options, name)}" for name in names if getattr(options, name)]


def sweep(
    bench: Bench, options: argparse.Namespace, count: int, environment: dict[str, str]
) -> Run:
    path = bench.folder / f"sweep-{count}.yaml"
    spec = Path(options.spec).resolve()
    entry = {"spec": str(spec if spec.exists() else options.spec)}
    path.write_text(json.dumps([{**entry, "shapes": shapes_of(options, count)}]))
    given = flags(options, "budget", "strategy", "patience")
    return bench.run(environment, "sweep", path, "--device", bench.device, *given)


def compare_with_cold(bench: Bench, options: argparse.Namespace) -> None:
    environment = bench.cold("sweep")
    swept = sweep(bench, options, options.shapes, environment)
    print(f"{swept.rows[0]['kernel']} on {swept.rows[0]['device']}")
    print("| shape | sweep s | trials | cold s | trials | sweep's winner us | cold's us | ratio |")
    print("|---|---|---|---|---|---|---|---|")
    seconds, ratios = [], []
    for row in swept.rows[options.cold_every // 2 :: options.cold_every]:
        shape = settings(row["shape"])
        given = flags(options, "budget", "strategy")
        cold = bench.tune(bench.cold("cold"), options.spec, "--shape", shape, *given)
        winners = [row["best"], cold.rows[0]["best"]]
        ours, theirs = bench.race(environment, options.spec, row["shape"], winners)
        seconds.append(cold.seconds)
        ratios.append(ours / theirs)
        print(
            f"| {shape} | {row['seconds']:.2f} | {row['measured']} | {cold.seconds:.2f} "
            f"| {cold.rows[0]['measured']} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.3f} |",
            flush=True,
        )
    cold_seconds = statistics.mean(seconds) * len(swept.rows)
    share, mean = swept.seconds / cold_seconds, statistics.geometric_mean(ratios)
    basis = f" (estimated from {len(seconds)})" if len(seconds) < len(swept.rows) else ""
    print(
        f"The sweep took {swept.seconds:.1f} s, and {len(swept.rows)} cold tunings "
        f"{cold_seconds:.1f} s{basis}: {share:.2f} of the time"
    )
    print(
        f"Its winners take {mean:.3f} of the cold ones' time (geometric mean), "
        f"and {max(ratios):.3f} at worst"
    )


def compare_with_more(bench: Bench, options: argparse.Namespace) -> None:
    print("| shapes | seconds | first half, ms a shape | second half | peak MB | again, seconds |")
    print("|---|---|---|---|---|---|")
    runs = []
    for count in options.shapes, 10 * options.shapes:
        environment = bench.cold(f"sweep-{count}")
        runs.append(sweep(bench, options, count, environment))
        again = sweep(bench, options, count, environment)
        each = [1e3 * row["seconds"] for row in runs[-1].rows]
        early, late = statistics.median(each[: count // 2]), statistics.median(each[count // 2 :])
        print(
            f"| {count} | {runs[-1].seconds:.1f} | {early:.0f} | {late:.0f} "
            f"| {runs[-1].peak_megabytes:.1f} | {again.seconds:.2f} |",
            flush=True,
        )
    time = runs[1].seconds / runs[0].seconds
    memory = runs[1].peak_megabytes / runs[0].peak_megabytes
    print(
        f"On {runs[0].rows[0]['device']}, ten times the shapes take {time:.1f} times the time and "
        f"{memory:.1f} times the memory"
    )


def main() -> None:
    options = parse_options()
    (compare_with_more if options.scaling else compare_with_cold)(Bench(options), options)


if __name__ == "__main__":
    main()

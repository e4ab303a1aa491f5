#!/usr/bin/env python3
"""Compares explain's bank conflicts and global sectors with ncu's, on a spread of configurations.

explain's side is its first block times the grid, so the shapes are whole numbers of tiles, with
work for every part of the widest split. It needs an NVIDIA GPU whose counters may be read, ncu, and
bench_launch_once beside the program.
"""

import argparse
import csv
import json
import math
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from runs import CASES, SOURCE, Bench, Row, add_options, settings

CONFIGS = SOURCE / "configs"
ROWS = "rows=64,cols=16384,dtype="
SUBJECTS = [  # a spec, a shape, and how many configurations of it
    (CASES / "transpose.yaml", "n=1024", 16),
    (CASES / "sgemm.yaml", "n=512", 22),
    (CASES / "row_sum.yaml", "rows=256,cols=4096", 2),
    (CONFIGS / "transpose.yaml", "rows=32768,cols=256", 14),
    (CONFIGS / "gemm.yaml", "m=256,n=256,k=8192", 14),
    (CONFIGS / "convolution.yaml", "rows=1024,cols=1024,filter_size=7", 14),
    (CONFIGS / "stencil.yaml", "rows=1024,cols=1024", 6),
    (CONFIGS / "softmax.yaml", ROWS + "f32", 3),
    (CONFIGS / "layer_norm.yaml", ROWS + "bf16", 3),
    (CONFIGS / "rms_norm.yaml", ROWS + "f16", 3),
    (CONFIGS / "sum.yaml", "n=4194304", 3),
]

# The first two are counted for each instruction. The hardware's own count of conflicts also takes
# in the passes that shared memory loses to the cache, whose banks it shares.
PASSES, IDEAL = "memory_l1_wavefronts_shared", "memory_l1_wavefronts_shared_ideal"
HARDWARE_CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"
SECTORS = [
    f"l1tex__t_sectors_pipe_lsu_mem_global_op_{op}.sum" for op in ("ld", "st", "atom", "red")
]


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.bench = Bench(options)
        self.environment = self.bench.cold("explain")
        self.target: str = options.target
        self.seed: str = options.seed
        self.launcher = [str(self.bench.program.with_name("bench_launch_once")), self.target]

    def draw(self, spec: Path, shape: str, count: int) -> list[tuple[Path, str, str]]:
        """Of check's spread of configurations, those that can launch."""
        command = [str(self.bench.program), "check", str(spec), "--target", self.target]
        command += ["--shape", shape, "--lanes", "none", "--sample", str(count + count // 4)]
        command += ["--seed", self.seed, "--json"]
        result = subprocess.run(command, env=self.environment, capture_output=True, check=False)
        rows = [json.loads(line) for line in result.stdout.splitlines()]
        configs = [settings(row["config"]) for row in rows if row["status"] == "ok"]
        return [(spec, shape, config) for config in configs[-count:]]

    def explain(self, spec: Path, shape: str, config: str) -> Row:
        options = ["--target", self.target, "--shape", shape, "--config", config, "--budget", "1ms"]
        (row,) = self.bench.run(self.environment, "explain", spec, *options).rows
        row["case"] = [str(spec), shape, config]
        subprocess.run([*self.launcher, "compile", *row["case"]], env=self.environment, check=True)
        return row

    def profile(self, rows: list[Row]) -> list[Row]:
        log = self.bench.folder / "ncu.csv"
        command = ["ncu", "--clock-control", "none", "--cache-control", "none", "--csv"]
        command += ["--page", "raw", "--print-units", "base", "--log-file", str(log)]
        command += ["--target-processes", "application-only"]
        command += ["--metrics", ",".join([PASSES, IDEAL, HARDWARE_CONFLICTS, *SECTORS])]
        command += [*self.launcher, "launch", *(word for row in rows for word in row["case"])]
        subprocess.run(command, env=self.environment, check=True)
        return read_launches(log)


def read_launches(log: Path) -> list[Row]:
    lines = [line for line in log.read_text().splitlines() if line.startswith('"')]
    return list(csv.DictReader(lines))[1:]  # the first row holds the units


def explained(row: Row, key: str) -> float:
    return float(sum(s[key] * math.prod(s["grid"]) * s["launches"] for s in row["steps"]))


def counted(launches: list[Row], *metrics: str) -> float:
    return sum(float(one[metric].replace(",", "")) for one in launches for metric in metrics)


def is_close(ours: float, theirs: float, scale: float) -> bool:
    return abs(ours - theirs) <= 0.1 * scale


def report(rows: list[Row], launches: list[Row]) -> None:
    totals: dict[str, int] = {}
    for row in rows:
        count = sum(step["launches"] for step in row["steps"])
        own, launches = launches[:count], launches[count:]
        passes, sectors = counted(own, PASSES), counted(own, *SECTORS)
        conflicts, ours = passes - counted(own, IDEAL), explained(row, "bank_conflicts")
        checks = {
            "conflicts": is_close(ours, conflicts, conflicts),
            "passes": is_close(explained(row, "shared_passes"), passes, passes),
            "sectors": is_close(explained(row, "global_sectors"), sectors, sectors),
            "the hardware's conflicts, as a share of all passes": is_close(
                ours, counted(own, HARDWARE_CONFLICTS), passes
            ),
        }
        checks["conflicts and sectors"] = checks["conflicts"] and checks["sectors"]
        for name, holds in checks.items():
            totals[name] = totals.get(name, 0) + holds
        if not all(checks.values()):
            print(
                f"{row['kernel']} {row['case'][2]}: conflicts {ours:.0f} / {conflicts:.0f},"
                f" passes {explained(row, 'shared_passes'):.0f} / {passes:.0f},"
                f" sectors {explained(row, 'global_sectors'):.0f} / {sectors:.0f}"
            )
    for name, count in totals.items():
        print(f"within 10% of ncu in {name}: {count} of {len(rows)}")
    print(f"{sum(row['bank_conflicts'] > 0 for row in rows)} have conflicts")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--target", default="sm_90", help="that of the first GPU")
    parser.add_argument("--seed", default="1")
    options = parser.parse_args()
    comparison = Comparison(options)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        draws = pool.map(lambda subject: comparison.draw(*subject), SUBJECTS)
        rows = list(pool.map(lambda case: comparison.explain(*case), chain.from_iterable(draws)))
    (comparison.bench.folder / "explained.json").write_text(json.dumps(rows))
    report(rows, comparison.profile(rows))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Prints the tables of templates.py from its --json files, and draws its plot.

templates_report.py FILE... [--plot docs/images/templates.svg]
"""

import argparse
import json
import math
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

SIZES = ("m", "n", "k", "rows", "cols", "batch", "length", "q_length", "head_size", "filter_size")


class Row(NamedTuple):
    group: str
    kernel: str
    shape: Mapping[str, int | str]
    config: str
    time_us: float
    peers_us: dict[str, float]
    copy_us: float | None
    flops: int
    bytes: int

    def best_peer(self) -> str:
        return min(self.peers_us, key=self.peers_us.__getitem__)

    def ratio(self) -> float:
        return self.peers_us[self.best_peer()] / self.time_us

    def template(self) -> str:
        return f"{self.kernel} {self.shape.get('dtype', 'f32')}"

    def size(self) -> str:
        sizes = " x ".join(f"{self.shape[name]}" for name in SIZES if name in self.shape)
        return sizes + (", causal" if self.shape.get("causal") else "")

    def rate(self) -> str:
        if self.bytes:
            return f"{self.bytes / self.time_us / 1e3:,.0f} GB/s"
        return f"{self.flops / self.time_us / 1e6:,.1f} TFLOP/s"


def grouped(rows: list[Row], field: str) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(getattr(row, field), []).append(row)
    return groups


def print_report(rows: list[Row]) -> None:
    for group, members in grouped(rows, "group").items():
        print(f"\n{group}\n\n| Template | Shape | µs | Rate | Best peer | µs | Ratio | Of a copy |")
        print("|---|---|--:|--:|---|--:|--:|--:|")
        for row in members:
            peer = row.best_peer()
            cells = [row.template(), row.size(), f"{row.time_us:,.1f}", row.rate(), peer]
            cells += [f"{row.peers_us[peer]:,.1f}", f"{row.ratio():.2f}"]
            cells += [f"{row.copy_us / row.time_us:.0%}" if row.copy_us else ""]
            print("|", " | ".join(cells), "|")
        print("\n| Template | Shapes | Geometric mean | Lowest |\n|---|--:|--:|--:|")
        for kernel, some in [*grouped(members, "kernel").items(), ("all", members)]:
            ratios = [row.ratio() for row in some]
            mean = statistics.geometric_mean(ratios)
            print(f"| {kernel} | {len(ratios)} | {mean:.2f} | {min(ratios):.2f} |")


def plot(rows: list[Row]) -> str:
    """A dot for each shape, on a line for each template, along a logarithmic axis."""
    lines = grouped(rows, "kernel")
    bottom = 24 * len(lines) + 16

    def x_of(ratio: float) -> str:
        return f"{230 + 160 * math.log2(ratio):.1f}"

    parts = [f'<rect width="720" height="{bottom + 44}" fill="white"/>']
    for tick in (0.75, 1, 1.5, 2, 3, 4, 6):
        colour = "#444" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x_of(tick)} 8V{bottom}" stroke="{colour}"/>')
        parts.append(f'<text x="{x_of(tick)}" y="{bottom + 16}">{tick}</text>')
    for line, (kernel, members) in enumerate(lines.items(), 1):
        parts.append(f'<text x="120" y="{24 * line + 4}" text-anchor="end">{kernel}</text>')
        parts += [
            f'<circle cx="{x_of(row.ratio())}" cy="{24 * line}" r="4" fill="#1f6fb2" opacity=".6"/>'
            for row in members
        ]
    parts.append(f'<text x="400" y="{bottom + 36}">The best peer\'s time over ours</text>')
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {bottom + 44}" '
    opening += 'font-family="sans-serif" font-size="13" text-anchor="middle">'
    return "\n".join([opening, *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--plot", type=Path)
    options = parser.parse_args()
    lines = [line for path in options.files for line in path.read_text().splitlines()]
    rows = [Row(**json.loads(line)) for line in lines]
    print_report(rows)
    if options.plot:
        options.plot.write_text(plot([row for row in rows if row.group != "large"]))


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Compares the net time with a CUDA graph's, and the sustained metrics with a five-second loop's.

It needs an H100 or H200, CuPy, and libtilesmith.so beside the program.
"""

import argparse
import re
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cupy
from runs import CASES, SOURCE, Bench, Row, add_options, settings
from stored_kernels import Store

Launch = Callable[[], object]

TRANSPOSES = [
    {"block_size_x": 32, "block_size_y": rows, "TX": tile, "TY": tile, "PAD": pad}
    for rows, tile, pad in [(8, 32, 1), (8, 32, 0), (4, 64, 1), (16, 64, 0)]
]
PRODUCTS = [
    {"BM": tile, "BN": tile, "BK": depth, "TM": part, "TN": part, "PAD": 4, "REGS": 0}
    for tile, depth, part in [(32, 32, 2), (32, 16, 4), (64, 32, 4)]
]
# A tile of Hopper's own instructions, which draws the card's full power.
PRODUCT_CONFIG = (
    "{WGMMA: 1, BM: 128, BN: 256, BK: 64, WARPS_M: 8, WARPS_N: 1, PAD: 0, SWIZZLE: 0, STAGES: 4,"
    " CLUSTER: 2, CLUSTER_N: 1, SPLIT: 1, LAUNCHES: 1, REPACK: 0, STREAM: 0, BAND: 16, DIES: 1,"
    " REGS: 0}"
)
PRODUCT_SHAPE: Row = {"m": 4096, "n": 4096, "k": 4096, "dtype": "bf16"}


def small_kernel(name: str, config: Row, size: int) -> Launch:
    """The test case, compiled by CuPy from the same source."""
    defines = "".join(f"#define {key} {value}\n" for key, value in config.items())
    kernel = cupy.RawKernel(defines + (CASES / f"{name}.cu").read_text(), name)
    if name == "transpose":
        grid = (size // config["TX"], size // config["TY"])
        block = (config["block_size_x"], config["block_size_y"])
    else:
        grid = (size // config["BN"], size // config["BM"])
        block = (config["BM"] // config["TM"] * config["BN"] // config["TN"], 1)
    buffers = [cupy.zeros(size * size, cupy.float32) for _ in range(2 + (name == "sgemm"))]
    return lambda: kernel(grid, block, (*buffers, cupy.int32(size)))


def elapsed_us(launch: Launch, count: int) -> float:
    start, end = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    for _ in range(count):
        launch()
    end.record()
    end.synchronize()
    return float(1e3 * cupy.cuda.get_elapsed_time(start, end) / count)


def time_in_graph(launch: Launch, nodes: int = 500) -> float:
    launch()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for _ in range(nodes):
            launch()
        graph = stream.end_capture()
        return statistics.median(elapsed_us(graph.launch, 4) / nodes for _ in range(9))


def race(
    bench: Bench,
    environment: dict[str, str],
    spec: Path,
    shape: Row,
    configs: list[Row],
    *options: str,
) -> list[Row]:
    named = [word for config in configs for word in ("--config", settings(config))]
    arguments = ["--device", bench.device, "--shape", settings(shape), "--time", "100ms", *named]
    return bench.run(environment, "race", spec, *arguments, *options).rows


def compare_net_times(bench: Bench, environment: dict[str, str]) -> None:
    cases = [
        ("transpose", 128, TRANSPOSES),
        ("transpose", 1024, TRANSPOSES),
        ("sgemm", 64, PRODUCTS),
    ]
    gaps = []
    print("kernel        n   time    net  graph")
    for name, size, configs in cases:
        spec = CASES / f"{name}.yaml"
        for row in race(bench, environment, spec, {"n": size}, configs, "--cache", "warm"):
            graph = time_in_graph(small_kernel(name, row["config"], size))
            net = row["net_time_us"] or 0
            print(f"{name:9} {size:5} {row['time_us']:6.2f} {net:6.2f} {graph:6.2f}")
            if 1 <= graph <= 5:
                gaps.append(net - graph)
    print(
        f"net less graph, {len(gaps)} kernels of 1 to 5 us: {min(gaps):.2f} to {max(gaps):.2f} us"
    )


def stored_product(bench: Bench, environment: dict[str, str]) -> Launch:
    """With uniform values in [-1, 1), as the tuner's, since the power depends on them."""
    store = Store(bench.program.parent, Path(environment["TILESMITH_DB"]))
    choice = store.look_up("half_gemm", PRODUCT_SHAPE)
    values = cupy.random.uniform(-1, 1, (3, 4096, 4096), dtype=cupy.float32)
    buffers = (values.view(cupy.uint32) >> 16).astype(cupy.uint16)
    launch = store.launcher(choice, [matrix.data.ptr for matrix in buffers])
    return lambda: (buffers, launch())


def write_product_spec(folder: Path) -> Path:
    """The template's spec, with that configuration as its default."""
    text = (SOURCE / "configs" / "half_gemm.yaml").read_text()
    text = re.sub(r"\ndefault:\s*\{.*?\}", f"\ndefault: {PRODUCT_CONFIG}", text, flags=re.DOTALL)
    spec = folder / "half_gemm.yaml"
    spec.write_text(text.replace("../templates", str(SOURCE / "templates")))
    return spec


def compare_sustained(bench: Bench, environment: dict[str, str], repeats: int) -> None:
    spec = write_product_spec(bench.folder)
    options = ["--shape", settings(PRODUCT_SHAPE), "--budget", "1", "--time", "4s"]
    (tuned,) = bench.tune(environment, spec, *options).rows
    launch = stored_product(bench, environment)
    rows = []
    for _ in range(repeats):
        (row,) = race(bench, environment, spec, PRODUCT_SHAPE, [tuned["best"]], "--sustained")
        rows.append(row)
        keys = ("time_us", "sustained_time_us", "clock_mhz", "power_w", "energy_uj")
        print(", ".join(f"{key} {row[key]:.1f}" for key in keys))
    time.sleep(1)
    loop_us = elapsed_us(launch, round(5e6 / rows[0]["sustained_time_us"]))
    rates = [loop_us / row["sustained_time_us"] - 1 for row in rows]
    energies = [row["energy_uj"] for row in rows]
    print(f"a five-second loop: {loop_us:.1f} us a launch")
    print(f"sustained rate over the loop's: {min(rates):+.1%} to {max(rates):+.1%}")
    print(f"highest energy over lowest: {max(energies) / min(energies) - 1:+.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--repeats", type=int, default=3, help="of the sustained measurement")
    options = parser.parse_args()
    bench = Bench(options)
    environment = bench.cold("metrics")
    compare_net_times(bench, environment)
    compare_sustained(bench, environment, options.repeats)


if __name__ == "__main__":
    main()

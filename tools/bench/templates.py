#!/usr/bin/env python3
"""Tunes the templates, and times each default and winner beside its peer. Needs a GPU and PyTorch.

    templates.py [--build build] [--db templates.db] [--budget 200] [--only gemm ...]

All are timed in one loop, taking turns: a write of twice the last-level cache, a short wait that
lets the host run ahead, and one launch between two events. The median counts. Defaults and winners
are launched through libtilesmith, and their output must agree with PyTorch's. `--flush read`
evicts by reading, which leaves the timed launch no dirty lines to write back.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from stored_kernels import Shape, Store
from torch.nn import functional

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
TYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
LARGEST_ERROR = {torch.float32: 1e-5, torch.float16: 1e-3, torch.bfloat16: 8e-3}
EPSILON, CENTER, NEIGHBOR = 1e-5, 0.6, 0.1
GATE_CYCLES = 200_000

Call = Callable[[], object]


@dataclass
class Case:
    """One template at one shape. The first argument is the output."""

    arguments: list[Any]
    pytorch: Callable[[], Any]
    work: int  # bytes, or for a peer other than "copy" floating-point operations
    peer: str  # "copy", "cuBLAS", or "" for none


def random(shape: Shape, *sizes: str | int) -> Any:
    dimensions = [int(shape[size]) if isinstance(size, str) else size for size in sizes]
    values = torch.rand(dimensions, device="cuda") * 2 - 1
    return values.to(TYPES[str(shape.get("dtype", "f32"))])


def transpose(shape: Shape) -> Case:
    x, out = random(shape, "rows", "cols"), random(shape, "cols", "rows")
    return Case([out, x], lambda: x.t().contiguous(), 2 * x.nbytes, "copy")


def total(shape: Shape) -> Case:
    x = random(shape, "n").abs()
    units = torch.cuda.get_device_properties(0).multi_processor_count
    mailboxes = torch.zeros(32 * units, dtype=torch.int64, device="cuda")
    return Case([random(shape, 1), x, mailboxes], x.sum, x.nbytes, "copy")


def over_rows(shape: Shape, pytorch: Callable[[Any], Any], *others: Any) -> Case:
    x = random(shape, "rows", "cols")
    return Case([torch.empty_like(x), x, *others], lambda: pytorch(x), 2 * x.nbytes, "copy")


def softmax(shape: Shape) -> Case:
    return over_rows(shape, lambda x: x.softmax(1))


def layer_norm(shape: Shape) -> Case:
    rest = random(shape, "cols"), random(shape, "cols"), EPSILON
    return over_rows(shape, lambda x: functional.layer_norm(x, x.shape[1:], *rest), *rest)


def rms_norm(shape: Shape) -> Case:
    rest = random(shape, "cols"), EPSILON
    return over_rows(shape, lambda x: functional.rms_norm(x, x.shape[1:], *rest), *rest)


def stencil(shape: Shape) -> Case:
    x = random(shape, "rows", "cols")

    def pytorch() -> Any:
        wide = functional.pad(x[None], (1, 1, 1, 1), mode="replicate")[0]
        around = wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:]
        return CENTER * x + NEIGHBOR * around

    return Case([torch.empty_like(x), x, CENTER, NEIGHBOR], pytorch, 2 * x.nbytes, "copy")


def convolution(shape: Shape) -> Case:
    x, taps = random(shape, "rows", "cols"), random(shape, "filter_size", "filter_size")

    def pytorch() -> Any:
        return functional.conv2d(x[None, None], taps[None, None], padding="same")

    return Case([torch.empty_like(x), x, taps], pytorch, 2 * x.numel() * taps.numel(), "")


def gemm(shape: Shape) -> Case:
    c, a, b = random(shape, "m", "n"), random(shape, "m", "k"), random(shape, "k", "n")
    return Case([c, a, b, 1.0], lambda: a @ b, 2 * c.numel() * len(b), "cuBLAS")


def half_gemm(shape: Shape) -> Case:
    c, a, b = random(shape, "m", "n"), random(shape, "m", "k"), random(shape, "n", "k")
    return Case([c, a, b], lambda: a @ b.t(), 2 * len(a) * b.numel(), "cuBLAS")


CASES: dict[str, Callable[[Shape], Case]] = {
    "transpose": transpose,
    "sum": total,
    "softmax": softmax,
    "layer_norm": layer_norm,
    "rms_norm": rms_norm,
    "stencil": stencil,
    "convolution": convolution,
    "gemm": gemm,
    "half_gemm": half_gemm,
}


def median_seconds(calls: dict[str, Call], options: argparse.Namespace) -> dict[str, float]:
    cache_bytes = torch.cuda.get_device_properties(0).L2_cache_size
    flush = torch.zeros(2 * cache_bytes // 4, device="cuda")
    evict = flush.sum if options.flush == "read" else flush.zero_
    times: dict[str, list[float]] = {name: [] for name in calls}
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    names, warm_up = list(calls), 5
    for turn in range(warm_up + options.samples):
        # The order rotates, so that none always follows the one that draws the most power.
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            evict()
            torch.cuda._sleep(GATE_CYCLES)
            start.record()
            calls[name]()
            end.record()
            end.synchronize()
            times[name].append(start.elapsed_time(end) / 1e3)
    return {name: statistics.median(seconds[warm_up:]) for name, seconds in times.items()}


def require_agreement(case: Case, launch: Call, what: str) -> None:
    out = case.arguments[0].fill_(float("nan"))
    launch()
    expected = case.pytorch().reshape(out.shape).double()
    error = float((out.double() - expected).norm() / expected.norm())
    if not error <= LARGEST_ERROR[out.dtype]:
        sys.exit(f"{what} differs from PyTorch by {error:.2g}")


def measure(store: Store, kernel: str, shape: Shape, options: argparse.Namespace) -> list[str]:
    """A row of the table."""
    case = CASES[kernel](shape)
    given = [one if isinstance(one, float) else one.data_ptr() for one in case.arguments]
    calls: dict[str, Call] = {}
    for name in ("default", "tuned"):
        calls[name] = store.launcher(store.look_up(kernel, shape, name == "default"), given)
        require_agreement(case, calls[name], f"the {name} {kernel}")
    calls["PyTorch"] = case.pytorch
    source = case.arguments[1]
    if case.peer == "copy":
        spare = torch.empty_like(source)
        calls["copy"] = lambda: spare.copy_(source)

    unit, scale, digits = ("GB/s", 1e9, 0) if case.peer == "copy" else ("TFLOP/s", 1e12, 1)
    rates = {
        name: (2 * source.nbytes if name == "copy" else case.work) / seconds / scale
        for name, seconds in median_seconds(calls, options).items()
    }
    cells = [f"{kernel} {shape.get('dtype', 'f32')}", unit]
    cells += [f"{rates[name]:,.{digits}f}" for name in ("default", "tuned", "PyTorch")]
    if not case.peer:
        return [*cells, "", ""]
    peer = rates.get("copy", rates["PyTorch"])
    return [*cells, f"{case.peer} {peer:,.{digits}f}", f"{rates['tuned'] / peer:.1%}"]


def tune(options: argparse.Namespace, kernel: str) -> list[Any]:
    command = [options.build / "tilesmith", "tune", CONFIGS / f"{kernel}.yaml", "--json"]
    command += ["--db", options.db, "--budget", str(options.budget), "--timeout", "3s"]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in output.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--db", type=Path, default=Path("templates.db"))
    parser.add_argument("--budget", type=int, default=200, help="trials for each shape")
    parser.add_argument("--samples", type=int, default=40)
    parser.add_argument("--flush", choices=["write", "read"], default="write")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    options = parser.parse_args()

    start = time.monotonic()
    winners = [winner for kernel in options.only for winner in tune(options, kernel)]
    trials = sum(winner["measured"] for winner in winners)
    print(f"{winners[0]['device']}: {trials} new trials in {time.monotonic() - start:.0f} s")
    print(f"PyTorch {torch.__version__}, without TF32\n")
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    torch.zeros(1, device="cuda")  # gives the thread the context that the library will use
    store = Store(options.build, options.db)

    print("| Template | Unit | Default | Tuned | PyTorch | Peer | Ratio |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for winner in winners:
        row = measure(store, winner["kernel"], winner["shape"], options)
        print("|", " | ".join(row), "|", flush=True)
    print()
    for winner in winners:
        config = store.look_up(winner["kernel"], winner["shape"]).config.decode()
        print(winner["kernel"], winner["shape"].get("dtype", "f32"), config)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Tunes the templates, and times each winner beside its peers. Needs a GPU and PyTorch.

    templates.py [--sets applications ...] [--only gemm ...] [--budget 60] [--json FILE]
    templates.py --start configs/winners/h200.json --budget 1    # only the known winners
    templates.py --sets drawn --seed 7                           # shapes drawn at random

All are timed in one loop, taking turns: a write of twice the last-level cache, a wait that lets the
host run ahead, and one call between two events. The median counts. Winners are launched through
libtilesmith, and must agree with the first peer's output and, bit for bit, with their own.
`--flush read` evicts by reading, which leaves the timed call no dirty lines to write back.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from stored_kernels import Store
from templates_cases import CASES, Call, Case
from templates_drawn import drawn
from templates_report import Row, print_report
from templates_shapes import SETS, Problem

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
LARGEST_ERROR = {torch.float32: 1e-5, torch.float16: 1e-3, torch.bfloat16: 8e-3}
GATE_CYCLES, WARM_UP, COMPILING_PROCESSES = 600_000, 3, 4
COPY_UNIT = 8192  # floats; a copy of an odd size takes 3 µs longer


def problems_of(options: argparse.Namespace) -> list[tuple[str, Problem]]:
    sets = {**SETS, "drawn": drawn(options.seed)}
    everything = [(name, problem) for name in options.sets for problem in sets[name]]
    return [(name, problem) for name, problem in everything if problem[0] in options.only]


def tune(options: argparse.Namespace) -> None:
    def tilesmith(*arguments: Any) -> None:
        command = [options.build / "tilesmith", *arguments, "--db", options.db]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    if options.start:  # another device's winner is always tried
        tilesmith("import", options.start, "--device-name", "an earlier run")
    shapes: dict[str, list[Any]] = {}
    for _, (kernel, shape) in problems_of(options):
        shapes.setdefault(kernel, []).append(shape)
    entries = [{"spec": f"{CONFIGS}/{kernel}.yaml", "shapes": shapes[kernel]} for kernel in shapes]
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as sweep:
        print(json.dumps(entries), file=sweep, flush=True)
        tilesmith("sweep", sweep.name, "--budget", str(options.budget), "--device", "cuda:0")


def compile_peers(options: argparse.Namespace) -> None:
    for _, (kernel, shape) in problems_of(options)[options.compile :: COMPILING_PROCESSES]:
        compiled = CASES[kernel](shape).peers.get("torch.compile")
        if compiled:
            compiled()


@contextmanager
def peers_compiling() -> Iterator[None]:
    """Fills torch.compile's cache meanwhile. Its choices by timing are not kept."""
    commands = [[sys.executable, *sys.argv, f"--compile={i}"] for i in range(COMPILING_PROCESSES)]
    children = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    try:
        yield
    finally:
        for child in children:
            child.wait()


def median_microseconds(calls: dict[str, Call], options: argparse.Namespace) -> dict[str, float]:
    cache_bytes = torch.cuda.get_device_properties(0).L2_cache_size
    flush = torch.zeros(2 * cache_bytes // 4, device="cuda")
    evict = flush.sum if options.flush == "read" else flush.zero_
    times: dict[str, list[float]] = {name: [] for name in calls}
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    names = list(calls)
    for turn in range(WARM_UP + options.samples):
        # The order rotates, so that none always follows the one that draws the most power.
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            evict()
            torch.cuda._sleep(GATE_CYCLES)
            start.record()
            calls[name]()
            end.record()
            end.synchronize()
            times[name].append(start.elapsed_time(end) * 1e3)
    return {name: statistics.median(samples[WARM_UP:]) for name, samples in times.items()}


def require_agreement(case: Case, launch: Callable[[Any], Any], what: str) -> None:
    out = case.arguments[0]
    results = [launch(torch.full_like(out, float("nan"))) for _ in range(2)]
    expected = next(iter(case.peers.values()))().reshape(out.shape).double()
    error = float((results[0].double() - expected).norm() / expected.norm())
    if not error <= LARGEST_ERROR[out.dtype]:
        sys.exit(f"{what} differs from its peer by {error:.2g}")
    if not torch.equal(*results):
        sys.exit(f"{what} differs from run to run")


def measure(store: Store, group: str, problem: Problem, options: argparse.Namespace) -> Row:
    kernel, shape = problem
    case = CASES[kernel](shape)
    like, *inputs = case.arguments
    given = [one if isinstance(one, float) else one.data_ptr() for one in inputs]
    choice = store.look_up(kernel, shape)

    def launch(out: Any) -> Any:
        store.launcher(choice, [out.data_ptr(), *given])()
        return out

    require_agreement(case, launch, f"{kernel} at {shape}")
    # An output's address moves a time by up to 1.5%, so ours comes from where the peers' do.
    calls = {"tuned": lambda: launch(torch.empty_like(like)), **case.peers}
    if case.bytes:
        floats = case.bytes // 8 // COPY_UNIT * COPY_UNIT
        source, target = (torch.randn(floats, device="cuda") for _ in range(2))
        calls["copy"] = lambda: target.copy_(source)
    times = median_microseconds(calls, options)
    ours, copy = times.pop("tuned"), times.pop("copy", None)
    work = case.flops, case.bytes
    return Row(group, kernel, shape, choice.config.decode(), ours, times, copy, *work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--db", type=Path, default=Path("templates.db"))
    parser.add_argument("--sets", nargs="+", choices=[*SETS, "drawn"], default=list(SETS))
    parser.add_argument("--seed", type=int, default=0, help="of the drawn shapes")
    parser.add_argument("--only", nargs="+", choices=list(CASES), default=list(CASES))
    parser.add_argument("--start", type=Path, help="exported winners, to be tried first")
    parser.add_argument("--budget", type=int, default=60, help="trials a shape; 0 does not tune")
    parser.add_argument("--samples", type=int, default=30)
    parser.add_argument("--flush", choices=["write", "read"], default="write")
    parser.add_argument("--json", type=Path, help="add a line for each shape to this file")
    parser.add_argument("--compile", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    if options.compile is not None:
        return compile_peers(options)
    if options.budget:
        with peers_compiling():
            tune(options)

    torch.zeros(1, device="cuda")  # gives the thread the context that the library will use
    store = Store(options.build, options.db)
    rows = []
    for group, problem in problems_of(options):
        rows.append(measure(store, group, problem, options))
        if options.json:
            with options.json.open("a") as lines:
                print(json.dumps(rows[-1]._asdict()), file=lines)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__} without TF32")
    print_report(rows)


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Tunes one of the two benchmark cases with Kernel Tuner, verifying, through its CuPy back end.

Prints a JSON line for each configuration, with the seconds since tune_kernel was called: Python's
start and the making of the inputs are not counted against it.

Kernel Tuner 1.5 compiles on one core. --record saves what it compiles, and --compile-first makes
those compiles on all cores before the same run, which then finds them in the compiler's cache. That
time counts, but for the start of the processes.

Needs kernel_tuner and cupy.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import random
import time
from dataclasses import dataclass
from multiprocessing.synchronize import Barrier
from pathlib import Path
from typing import Any

import cupy
import kernel_tuner
import numpy
from runs import CASES

N = 4096


@dataclass
class Case:
    source: str
    arguments: list[Any]
    answer: list[Any]
    options: dict[str, Any]


def matrix(seed: int) -> Any:
    return numpy.random.default_rng(seed).uniform(-1, 1, (N, N)).astype(numpy.float32)


def transpose() -> Case:
    source = matrix(0)
    return Case(
        (CASES / "transpose.cu").read_text(),
        [numpy.zeros_like(source), source, numpy.int32(N)],
        [numpy.ascontiguousarray(source.T), None, None],
        {
            "tune_params": {
                "block_size_x": [8, 16, 32, 64, 128],
                "block_size_y": [1, 2, 4, 8, 16, 32],
                "TX": [16, 32, 64, 128],
                "TY": [16, 32, 64, 128],
                "PAD": [0, 1, 2, 4],
            },
            "restrictions": ["32 <= block_size_x * block_size_y <= 1024"],
            "grid_div_x": ["TX"],
            "grid_div_y": ["TY"],
        },
    )


def threads(config: dict[str, int]) -> int:
    return (config["BM"] // config["TM"]) * (config["BN"] // config["TN"])


def sgemm() -> Case:
    # Kernel Tuner wants the block size as one more parameter, tied to the others by a constraint.
    # That would cut the links between neighbours that its strategies walk, so it is computed.
    kernel_tuner.util.get_thread_block_dimensions = lambda config, *_: (threads(config), 1, 1)
    budget = "#if REGS\n#define BUDGET __maxnreg__(REGS)\n#else\n#define BUDGET\n#endif\n"
    a, b = matrix(0), matrix(1)
    return Case(
        budget + (CASES / "sgemm.cu").read_text().replace("__global__", "__global__ BUDGET"),
        [numpy.zeros_like(a), a, b, numpy.int32(N)],
        [(a.astype(numpy.float64) @ b).astype(numpy.float32), None, None, None],
        {
            "tune_params": {
                "BM": [32, 64, 128, 256],
                "BN": [32, 64, 128, 256],
                "BK": [8, 16, 32],
                "TM": [2, 4, 8],
                "TN": [2, 4, 8],
                "PAD": [0, 1, 4],
                "REGS": [0, 64, 128],
            },
            "restrictions": ["BM * BN >= 64 * TM * TN", "BM * BN <= 1024 * TM * TN"],
            "grid_div_x": ["BN"],
            "grid_div_y": ["BM"],
            "atol": 1e-3,
        },
    )


def record_compiles(path: Path) -> None:
    make_module = cupy.RawModule
    path.write_text("")

    def recording(**request: Any) -> Any:
        with path.open("a") as file:
            print(json.dumps(request), file=file)
        return make_module(**request)

    cupy.RawModule = recording


def compile_one(line: str) -> None:
    request = json.loads(line)
    with contextlib.suppress(cupy.cuda.compiler.CompileException):
        cupy.RawModule(**{**request, "options": tuple(request["options"])}).compile()


def start_compiler(ready: Barrier) -> None:
    cupy.RawModule(code=f"// {os.getpid()}").compile()
    ready.wait()


def compile_on_all_cores(path: Path) -> float:
    """Returns the seconds that the compiles took."""
    context, cores = multiprocessing.get_context("spawn"), len(os.sched_getaffinity(0))
    ready = context.Barrier(cores + 1)
    with context.Pool(cores, start_compiler, (ready,)) as pool:
        ready.wait(timeout=120)
        start = time.monotonic()
        pool.map(compile_one, path.read_text().splitlines(), chunksize=1)
        return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["transpose", "sgemm"])
    parser.add_argument("--strategy", default="random_sample")
    parser.add_argument("--budget", type=int, default=80)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--record", type=Path)
    parser.add_argument("--compile-first", type=Path)
    options = parser.parse_args()
    compile_seconds = compile_on_all_cores(options.compile_first) if options.compile_first else 0
    if options.record:
        record_compiles(options.record)
    case = transpose() if options.case == "transpose" else sgemm()
    random.seed(options.seed)
    numpy.random.seed(options.seed)
    start = time.monotonic() - compile_seconds

    def show(names: Any, result: dict[str, Any], *_: Any) -> None:
        line = {
            "version": kernel_tuner.__version__,
            "seconds": time.monotonic() - start,
            "config": {name: int(result[name]) for name in names},
            "status": "failed" if "__error__" in result else "ok",
        }
        print(json.dumps(line), flush=True)

    from kernel_tuner.runners import sequential

    sequential.print_config_output = show
    kernel_tuner.tune_kernel(
        options.case,
        case.source,
        (N, N),
        case.arguments,
        answer=case.answer,
        lang="CuPy",
        quiet=True,
        strategy=options.strategy,
        strategy_options={"max_fevals": options.budget},
        **case.options,
    )


if __name__ == "__main__":
    main()

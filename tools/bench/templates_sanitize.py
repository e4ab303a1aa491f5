#!/usr/bin/env python3
"""Runs a database's template winners under compute-sanitizer's memcheck and racecheck.

    templates_sanitize.py [--build build] [--db templates.db] [--only gemm ...]

Each stored binary is launched at small shapes that take its fast path, its edges and its path for
rows that are not aligned, on buffers of exactly the size that its spec gives.
"""

import argparse
import ctypes
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from stored_kernels import SCALAR, Operand, Shape, Store

GRIDS: list[Shape] = [{"rows": 260, "cols": 520}, {"rows": 67, "cols": 131}]
ROWS: list[Shape] = [
    {"rows": 3, "cols": cols, "dtype": dtype}
    for cols in (1000, 20000, 333)
    for dtype in ("f32", "bf16")
]
PRODUCTS: list[Shape] = [
    {"m": 260, "n": 264, "k": 400},
    {"m": 260, "n": 264, "k": 656},
    {"m": 5, "n": 67, "k": 333},
]
HEADS: Shape = {"batch": 2, "heads": 4, "kv_heads": 2, "head_size": 128, "dtype": "bf16"}
CACHED_KEYS = 333
SHAPES: dict[str, list[Shape]] = {
    "transpose": GRIDS,
    "sum": [{"n": 300001}, {"n": 1}],
    "softmax": ROWS,
    "layer_norm": ROWS,
    "rms_norm": ROWS,
    "stencil": GRIDS,
    "convolution": [{**shape, "filter_size": 15} for shape in GRIDS],
    "gemm": PRODUCTS,
    "half_gemm": [{**shape, "dtype": dtype} for shape in PRODUCTS for dtype in ("f16", "bf16")],
    "fp8_gemm": [{**shape, "dtype": "f8e4m3"} for shape in PRODUCTS],
    "attention": [
        {**HEADS, "q_length": 200, "kv_length": 421, "causal": causal} for causal in (0, 1)
    ],
    "paged_attention": [{**HEADS, "length": CACHED_KEYS, "page_size": 16}],
}


def launch_all(options: argparse.Namespace) -> None:
    driver = ctypes.CDLL("libcuda.so.1")

    def call(function: str, *arguments: object) -> None:
        if status := getattr(driver, function)(*arguments):
            sys.exit(f"{function} failed with {status}")

    def allocate(operand: Operand) -> int:
        address, size = ctypes.c_uint64(), ctypes.c_size_t(max(operand.bytes, 1))
        call("cuMemAlloc_v2", ctypes.byref(address), size)
        call("cuMemsetD8_v2", address, 0, size)
        if operand.name == b"lengths":
            call("cuMemsetD32_v2", address, CACHED_KEYS, ctypes.c_size_t(operand.bytes // 4))
        return address.value

    # memcheck counts it as an error when the library asks for a context and finds none.
    context = ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    store = Store(options.build, options.db)
    for shape in SHAPES[options.launch]:
        choice = store.look_up(options.launch, shape)
        wanted = [operand for operand in store.operands(choice) if not operand.is_supplied]
        store.launcher(choice, [0.5 if one.kind == SCALAR else allocate(one) for one in wanted])()
        call("cuCtxSynchronize")


def is_clean(options: argparse.Namespace, kernel: str, tool: str) -> bool:
    command = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "1", "--print-limit", "4"]
    command += [sys.executable, __file__, "--launch", kernel]
    command += ["--build", str(options.build), "--db", str(options.db)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    report = (result.stdout + result.stderr).strip()
    print(
        f"{kernel} {tool}: {report if result.returncode else report.splitlines()[-1]}", flush=True
    )
    return result.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--db", type=Path, default=Path("templates.db"))
    parser.add_argument("--only", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--launch", choices=list(SHAPES), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.launch:
        return launch_all(options)
    runs = [(kernel, tool) for kernel in options.only for tool in ("memcheck", "racecheck")]
    with ThreadPoolExecutor(max_workers=6) as pool:
        clean = list(pool.map(lambda run: is_clean(options, *run), runs))
    sys.exit(0 if all(clean) else 1)


if __name__ == "__main__":
    main()

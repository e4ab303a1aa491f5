"""The host's time for one launch from Python: a winner, a CuPy RawKernel and a Triton kernel.

Needs an NVIDIA GPU, PyTorch, CuPy, Triton and the tilesmith package. Each contender launches the
same small saxpy, in short bursts that never fill the GPU's queue, and the bursts take turns.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

import cupy
import torch
import triton
import triton.language as tl

import tilesmith

N, BLOCK, BURST, ROUNDS = 4096, 256, 200, 200

SOURCE = """extern "C" __global__ void saxpy(float *y, const float *x, float a, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"""
SPEC = {
    "kernel": "saxpy",
    "source": SOURCE,
    "parameters": {"BLOCK": [BLOCK]},
    "launch": {"block": "BLOCK", "grid": "ceil_div(n, BLOCK)"},
    "arguments": [
        {"name": "y", "type": "f32", "count": "n", "role": "inout"},
        {"name": "x", "type": "f32", "count": "n"},
        {"name": "a", "type": "f32", "value": 0.5},
        {"name": "n", "type": "i32", "value": "n"},
    ],
}


def triton_saxpy(y, x, a, n, block: tl.constexpr):  # type: ignore[no-untyped-def]
    i = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(y + i, tl.load(y + i, i < n) + a * tl.load(x + i, i < n), i < n)


def contenders(db: str) -> dict[str, Callable[[], Any]]:
    tilesmith.tune(SPEC, {"n": N}, db=db, reference=lambda y, x, a: y + a * x)
    for_torch, for_cupy = (tilesmith.Store(db).require("saxpy", {"n": N}) for _ in range(2))
    operator = tilesmith.Store(db).require("saxpy", {"n": N}).torch_op("bench::saxpy")
    y, x = torch.zeros(N, device="cuda"), torch.ones(N, device="cuda")
    cupy_y, cupy_x = cupy.zeros(N, "float32"), cupy.ones(N, "float32")
    raw, in_triton = cupy.RawKernel(SOURCE, "saxpy"), triton.jit(triton_saxpy)
    a, n, grid, block = cupy.float32(0.5), cupy.int32(N), (N // BLOCK,), (BLOCK,)
    return {
        "Tilesmith on PyTorch tensors": lambda: for_torch(y, x, 0.5, N),
        "Tilesmith on CuPy arrays": lambda: for_cupy(cupy_y, cupy_x, 0.5, N),
        "Tilesmith as a PyTorch operator": lambda: operator(y, x, 0.5, N),
        "CuPy RawKernel": lambda: raw(grid, block, (cupy_y, cupy_x, a, n)),
        "Triton": lambda: in_triton[grid](y, x, 0.5, N, BLOCK),
    }


def burst(call: Callable[[], Any]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(BURST):
        call()
    return (time.perf_counter() - start) / BURST * 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        calls = contenders(f"{folder}/bench.db")
    for call in calls.values():
        burst(call)
    rounds = [{name: burst(call) for name, call in calls.items()} for _ in range(ROUNDS)]
    print(f"{torch.cuda.get_device_name()}: microseconds a call, median and quartiles")
    for name in calls:
        low, median, high = statistics.quantiles(times[name] for times in rounds)
        print(f"{name:34}{median:7.2f}  ({low:.2f} to {high:.2f})")


if __name__ == "__main__":
    main()

"""Shapes for templates.py that are drawn at random, and so were not chosen to suit a template."""

import math
import random

from templates_shapes import Problem, attention, decoding, grids, products


def size(generator: random.Random, low: int, high: int, multiple: int = 1) -> int:
    """Evenly over the doublings."""
    value = low * math.pow(high / low, generator.random())
    return math.ceil(value / multiple) * multiple


def width(generator: random.Random, low: int, high: int) -> int:
    """Most of a model's widths are round numbers."""
    return size(generator, low, high, generator.choice([128, 128, 8, 1]))


def grid(generator: random.Random, most_cols: int) -> tuple[int, int]:
    cols = width(generator, 16, most_cols)
    return math.ceil(size(generator, 1 << 22, 1 << 27) / cols), cols


def product(generator: random.Random, most: int, multiple: int) -> tuple[int, int, int]:
    n, k = (size(generator, 256, 2 * most, multiple) for _ in range(2))
    return size(generator, 1, most), n, k


def drawn(seed: int) -> list[Problem]:
    generator = random.Random(seed)
    problems = products("half_gemm", "bf16", [product(generator, 8192, 64) for _ in range(8)])
    problems += products("fp8_gemm", "f8e4m3", [product(generator, 8192, 64) for _ in range(3)])
    problems += products("gemm", "", [product(generator, 4096, 4) for _ in range(5)])
    for kernel, most_cols in ("softmax", 1 << 18), ("layer_norm", 1 << 14), ("rms_norm", 1 << 14):
        for dtype in "f32", "bf16", "bf16":
            problems += grids(kernel, dtype, grid(generator, most_cols))
    problems += grids("transpose", "", *(grid(generator, 1 << 20) for _ in range(3)))
    head_size = generator.choice([64, 128])
    problems += attention(size(generator, 1, 8), size(generator, 256, 8192), head_size)
    problems += [decoding(size(generator, 1, 64), size(generator, 512, 16384, 16)) for _ in "12"]
    return problems

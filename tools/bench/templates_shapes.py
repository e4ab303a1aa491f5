"""The shapes at which templates.py measures, in named sets."""

from collections.abc import Iterable

Problem = tuple[str, dict[str, int | str]]


def grids(kernel: str, dtype: str, *sizes: tuple[int, int]) -> list[Problem]:
    words: dict[str, int | str] = {"dtype": dtype} if dtype else {}
    return [(kernel, {"rows": rows, "cols": cols, **words}) for rows, cols in sizes]


def products(kernel: str, dtype: str, sizes: Iterable[tuple[int, int, int]]) -> list[Problem]:
    words: dict[str, int | str] = {"dtype": dtype} if dtype else {}
    return [(kernel, {"m": m, "n": n, "k": k, **words}) for m, n, k in sizes]


def attention(batch: int, length: int, head_size: int) -> list[Problem]:
    shape: dict[str, int | str] = {"batch": batch, "heads": 32, "kv_heads": 8, "dtype": "bf16"}
    shape |= {"q_length": length, "kv_length": length, "head_size": head_size}
    return [("attention", {**shape, "causal": causal}) for causal in (0, 1)]


def decoding(batch: int, length: int) -> Problem:
    shape: dict[str, int | str] = {"batch": batch, "heads": 32, "kv_heads": 8, "length": length}
    return ("paged_attention", {**shape, "head_size": 128, "page_size": 16, "dtype": "bf16"})


LARGE, CUBE = (8192, 8192), (4096, 4096, 4096)
LAYERS = ((6144, 4096), (4096, 14336), (28672, 4096))  # n and k in a model of 8 billion weights

SETS: dict[str, list[Problem]] = {
    "large": [
        *grids("transpose", "", LARGE),
        ("sum", {"n": 8192 * 8192}),
        *(
            problem
            for kernel in ("softmax", "layer_norm", "rms_norm")
            for dtype in ("f32", "bf16")
            for problem in grids(kernel, dtype, LARGE)
        ),
        *grids("stencil", "", LARGE),
        ("convolution", {"rows": 4096, "cols": 4096, "filter_size": 15}),
        *products("gemm", "", [CUBE]),
        *products("half_gemm", "f16", [CUBE]),
        *products("half_gemm", "bf16", [CUBE]),
    ],
    "applications": [
        *products(
            "half_gemm", "bf16", [(m, n, k) for n, k in LAYERS for m in (1, 16, 128, 512, 2048)]
        ),
        *products("half_gemm", "bf16", [(768, 768, 32768), (4096, 50257, 768), (1024, 1024, 1024)]),
        *products(
            "gemm", "", [(512, 512, 512), (2048, 2048, 2048), (128, 128, 65536), (5001, 3001, 1001)]
        ),
        *grids("softmax", "f32", (1, 128256), (32, 128256), (1048576, 32)),
        *grids("softmax", "bf16", (262144, 128), (4096, 50257)),
        *grids("rms_norm", "bf16", (64, 4096), (524288, 128), (16384, 5120)),
        *grids("layer_norm", "bf16", (65536, 768)),
        *grids("transpose", "", (50257, 768), (3, 16777216), (8191, 8193)),
    ],
    "awkward": [
        *products(
            "half_gemm",
            "bf16",
            [(700, 6144, 4096), (48, 5120, 13824), (256, 3584, 18944), (2000, 3000, 1001)],
        ),
        *products(
            "gemm", "", [(1, 4096, 4096), (8, 4096, 4096), (1000, 1000, 1000), (20000, 64, 512)]
        ),
        *grids("softmax", "f32", (4, 2000003), (200000, 77)),
        *grids("rms_norm", "bf16", (8192, 4100)),
        *grids("layer_norm", "bf16", (16, 1048576), (30000, 1001)),
        *grids("transpose", "", (4000001, 6)),
    ],
    "transformer": [
        *attention(16, 1024, 128),
        *attention(4, 4096, 128),
        *attention(1, 16384, 128),
        *attention(4, 4096, 64),
        decoding(1, 32768),
        decoding(16, 4096),
        decoding(64, 4096),
        *products("fp8_gemm", "f8e4m3", [CUBE, (8192, 8192, 8192), (16, 6144, 4096)]),
        *products("fp8_gemm", "f8e4m3", [(16, 4096, 14336)]),
    ],
}

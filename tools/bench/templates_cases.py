"""Each template's arguments at a shape, on the GPU, and the peers that compute the same thing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

TYPES = {
    "f32": torch.float32,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f8e4m3": torch.float8_e4m3fn,
}
EPSILON, CENTER, NEIGHBOR = 1e-5, 0.6, 0.1

Shape = Mapping[str, int | str]
Call = Callable[[], Any]


@dataclass
class Case:
    """The arguments are the buffers and floats, starting with the output."""

    arguments: list[Any]
    peers: dict[str, Call]
    flops: int = 0
    bytes: int = 0  # where memory is the limit


def random(shape: Shape, *sizes: str | int) -> Any:
    dimensions = [int(shape[size]) if isinstance(size, str) else size for size in sizes]
    values = torch.rand(dimensions, device="cuda") * 2 - 1
    return values.to(TYPES[str(shape.get("dtype", "f32"))])


def eager_and_compiled(function: Callable[..., Any], *inputs: Any) -> dict[str, Call]:
    torch.compiler.reset()  # or it gives up after a few shapes
    options = {"autotune_local_cache": False}  # it chooses anew, once the GPU is quiet
    compiled = torch.compile(function, dynamic=False, fullgraph=True, options=options)
    return {"PyTorch": lambda: function(*inputs), "torch.compile": lambda: compiled(*inputs)}


def transpose(shape: Shape) -> Case:
    x, out = random(shape, "rows", "cols"), random(shape, "cols", "rows")
    return Case([out, x], eager_and_compiled(lambda x: x.t().contiguous(), x), bytes=2 * x.nbytes)


def total(shape: Shape) -> Case:
    x = random(shape, "n").abs()
    units = torch.cuda.get_device_properties(0).multi_processor_count
    mailboxes = torch.zeros(32 * units, dtype=torch.int64, device="cuda")
    return Case([random(shape, 1), x, mailboxes], {"PyTorch": x.sum}, bytes=x.nbytes)


def over_rows(shape: Shape, function: Callable[..., Any], *others: Any) -> Case:
    x = random(shape, "rows", "cols")
    peers = eager_and_compiled(function, x, *others)
    return Case([torch.empty_like(x), x, *others], peers, bytes=2 * x.nbytes)


def softmax(shape: Shape) -> Case:
    return over_rows(shape, lambda x: x.softmax(1))


def layer_norm(shape: Shape) -> Case:
    rest = random(shape, "cols"), random(shape, "cols"), EPSILON
    return over_rows(shape, lambda x, *rest: functional.layer_norm(x, x.shape[1:], *rest), *rest)


def rms_norm(shape: Shape) -> Case:
    rest = random(shape, "cols"), EPSILON
    return over_rows(shape, lambda x, *rest: functional.rms_norm(x, x.shape[1:], *rest), *rest)


def stencil(shape: Shape) -> Case:
    def five_points(x: Any) -> Any:
        wide = functional.pad(x[None], (1, 1, 1, 1), mode="replicate")[0]
        around = wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:]
        return CENTER * x + NEIGHBOR * around

    x = random(shape, "rows", "cols")
    arguments = [torch.empty_like(x), x, CENTER, NEIGHBOR]
    return Case(arguments, eager_and_compiled(five_points, x), bytes=2 * x.nbytes)


def convolution(shape: Shape) -> Case:
    x, taps = random(shape, "rows", "cols"), random(shape, "filter_size", "filter_size")
    peers = {"PyTorch": lambda: functional.conv2d(x[None, None], taps[None, None], padding="same")}
    return Case([torch.empty_like(x), x, taps], peers, flops=2 * x.numel() * taps.numel())


def gemm(shape: Shape) -> Case:
    c, a, b = random(shape, "m", "n"), random(shape, "m", "k"), random(shape, "k", "n")
    return Case([c, a, b, 1.0], {"cuBLAS": lambda: a @ b}, flops=2 * c.numel() * len(b))


def half_gemm(shape: Shape) -> Case:
    c, a, b = random(shape, "m", "n"), random(shape, "m", "k"), random(shape, "n", "k")
    return Case([c, a, b], {"cuBLAS": lambda: a @ b.t()}, flops=2 * len(a) * b.numel())


def fp8_gemm(shape: Shape) -> Case:
    a, b = random(shape, "m", "k"), random(shape, "n", "k")
    c = random({"dtype": "bf16"}, len(a), len(b))
    of_rows, of_cols = random({}, len(a), 1) / 2 + 1, random({}, 1, len(b)) / 2 + 1
    peers = {"_scaled_mm": lambda: torch._scaled_mm(a, b.t(), of_rows, of_cols, out_dtype=c.dtype)}
    return Case([c, a, b, of_rows, of_cols], peers, flops=2 * len(a) * b.numel())


def cudnn_attention(q: Any, k: Any, v: Any, causal: bool = False) -> Any:
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        return functional.scaled_dot_product_attention(q, k, v, is_causal=causal, enable_gqa=True)


def normal(like: Any) -> Any:
    return torch.randn_like(like)


def attention(shape: Shape) -> Case:
    q = normal(random(shape, "batch", "heads", "q_length", "head_size"))
    k = normal(random(shape, "batch", "kv_heads", "kv_length", "head_size"))
    v, causal = normal(k), bool(shape["causal"])
    arguments = [torch.empty_like(q), q, k, v, q.shape[-1] ** -0.5]
    flops = (2 if causal else 4) * q.numel() * k.shape[2]
    return Case(arguments, {"cuDNN": lambda: cudnn_attention(q, k, v, causal)}, flops=flops)


def paged_attention(shape: Shape) -> Case:
    """Every sequence has the full length, in pages that are shuffled. cuDNN's keys are unpaged."""
    q = normal(random(shape, "batch", "heads", 1, "head_size"))
    k = normal(random(shape, "batch", "kv_heads", "length", "head_size"))
    v = normal(k)
    batch, _, length, head_size = k.shape
    table = torch.randperm(batch * length // int(shape["page_size"]), device="cuda")

    def paged(whole: Any) -> Any:
        pages = whole.transpose(1, 2).reshape(len(table), -1)
        return torch.empty_like(pages).index_copy_(0, table, pages)

    lengths = torch.full([batch], length, dtype=torch.int32, device="cuda")
    arguments = [torch.empty_like(q), q, paged(k), paged(v), table.int(), lengths, head_size**-0.5]
    return Case(arguments, {"cuDNN": lambda: cudnn_attention(q, k, v)}, bytes=2 * k.nbytes)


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
    "fp8_gemm": fp8_gemm,
    "attention": attention,
    "paged_attention": paged_attention,
}

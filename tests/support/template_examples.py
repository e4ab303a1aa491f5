"""For each template, a small shape, its arguments, and NumPy's answer."""

import numpy as np
from template_paths import attention, decoding

random = np.random.default_rng(7)


def floats(*shape, kind=np.float32):
    return random.uniform(-1, 1, shape).astype(kind)


def halves(*shape):
    return floats(*shape, kind=np.float16)


def softmax_of(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def attend(q, k, v):
    """q is [heads][queries][size]; k and v are [keys][size]."""
    return softmax_of(0.125 * q.astype(float) @ k.T) @ v


def transpose():
    x = floats(67, 35)
    return "rows=67,cols=35", {"in": x}, x.T


def total():
    x = abs(floats(3001))
    return "n=3001", {"in": x}, x.sum(keepdims=True)


def softmax():
    x = floats(3, 333)
    return "rows=3,cols=333,dtype=f32", {"in": x}, softmax_of(x)


def layer_norm():
    x, gamma, beta, epsilon = floats(3, 333), floats(333), floats(333), np.float32(1e-5)
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + epsilon)
    given = {"in": x, "gamma": gamma, "beta": beta, "epsilon": epsilon}
    return "rows=3,cols=333,dtype=f32", given, normal * gamma + beta


def rms_norm():
    x, gamma, epsilon = floats(3, 333), floats(333), np.float32(1e-5)
    normal = x / np.sqrt((x * x).mean(1, keepdims=True) + epsilon)
    given = {"in": x, "gamma": gamma, "epsilon": epsilon}
    return "rows=3,cols=333,dtype=f32", given, normal * gamma


def stencil():
    x, center, neighbor = floats(19, 36), np.float32(0.6), np.float32(0.1)
    wide = np.pad(x, 1, mode="edge")
    around = wide[:-2, 1:-1] + wide[2:, 1:-1] + wide[1:-1, :-2] + wide[1:-1, 2:]
    given = {"in": x, "center": center, "neighbor": neighbor}
    return "rows=19,cols=36", given, center * x + neighbor * around


def convolution():
    x, weights = floats(19, 36), floats(3, 3)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1), (3, 3))
    given = {"in": x, "filter": weights}
    return "rows=19,cols=36,filter_size=3", given, (windows * weights).sum((2, 3))


def gemm():
    a, b, alpha = floats(20, 35), floats(35, 36), np.float32(0.5)
    return "m=20,n=36,k=35", {"a": a, "b": b, "alpha": alpha}, alpha * a @ b


def half_gemm():
    a, b = halves(20, 72), halves(24, 72)
    return "m=20,n=24,k=72,dtype=f16", {"a": a, "b": b}, a @ b.T


def fp8_gemm(dtype):
    """The answer is in bf16, which comes as the upper halves of floats."""
    bias = 8 if dtype.endswith("fnuz") else 7
    a, b = random.integers(0x28, 0x40, (2, 20, 80), np.uint8)
    x, y = ((1 + bits % 8 / 8) * 2.0 ** ((bits >> 3).astype(int) - bias) for bits in (a, b))
    a_scales, b_scales = 1 + floats(2, 20) / 2
    given = {"a": a, "b": b, "a_scales": a_scales, "b_scales": b_scales}
    answer = (x @ y.T * a_scales[:, None] * b_scales).astype(np.float32)
    return f"m=20,n=20,k=80,dtype={dtype}", given, (answer.view(np.uint32) >> 16).astype(np.uint16)


def forward_attention():
    q, k, v = halves(2, 5, 64), halves(37, 64), halves(37, 64)
    shape = attention(5, 37, 0, 64, "f16", batch=1, heads=2, kv_heads=1)
    given = {"q": q, "k": k, "v": v, "scale": np.float32(0.125)}
    return shape, given, attend(q, k, v).astype(np.float16)


def paged_attention():
    q, k, v, pages = halves(2, 64), halves(3, 16, 64), halves(3, 16, 64), np.int32([2, 0, 1])
    shape = decoding(37, 16, 64, "f16", batch=1, heads=2, kv_heads=1)
    given = {"q": q, "k_cache": k, "v_cache": v, "scale": np.float32(0.125)}
    given |= {"page_table": pages, "lengths": np.int32([37])}
    keys, values = (cache[pages].reshape(-1, 64)[:37] for cache in (k, v))
    return shape, given, attend(q, keys, values).astype(np.float16)


def examples(arch):
    """Each template's shape, its arguments by name, and its output."""
    plain = [transpose, softmax, layer_norm, rms_norm, stencil, convolution, gemm, half_gemm]
    return {example.__name__: example() for example in plain} | {
        "sum": total(),
        "fp8_gemm": fp8_gemm("f8e4m3fnuz" if arch == "gfx942" else "f8e4m3"),
        "attention": forward_attention(),
        "paged_attention": paged_attention(),
    }

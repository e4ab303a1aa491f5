"""Each kind of argument reaches a kernel as it would from a program, and mistakes are named."""

import numpy as np
import pytest
from kernels import INDEX, by_value, on_each_device, use

HEAD = """
name: k
source: k.cu
shapes: [{n: 100}]
parameters: {P: [0, 1]}
default: {P: 0}
"""
LAUNCH = "kernel: k\nlaunch: {block: 64, grid: ceil_div(n, 64)}\n"


def tune(tilesmith, device, source, rest):
    """P = 0 must be right, and P = 1 wrong. Returns the latter's message."""
    tilesmith.write("k.cu", source)
    tilesmith("tune", tilesmith.write("k.yaml", HEAD + rest), *use(tilesmith, device))
    trials = by_value(tilesmith)
    assert (trials[0]["status"], trials[1]["status"]) == ("ok", "wrong_result"), trials
    return trials[1]["message"]


def save(tilesmith, **arrays):
    (tilesmith.folder / "data").mkdir(exist_ok=True)
    for name, array in arrays.items():
        np.save(tilesmith.folder / "data" / f"{name}.npy", array)


@on_each_device
def test_pointers_vectors_bools_and_views(tilesmith, device):
    x = np.arange(1200, dtype=np.float32).reshape(3, 100, 4)
    keep = np.arange(101) % 3 > 0
    y = np.where(keep[1:, None], x * [1, 2, 3, 4] + 7, 0).astype(np.float32)
    save(tilesmith, x100=x, keep100=keep, y100=y)
    source = f"""
    struct Inner {{ char tag; float4 weights; }};
    struct Options {{ bool adds; Inner inner; int sides[2]; }};
    __global__ void k(float4 **y, float4 **x, const bool *all, const bool *keep,
                      Options o, uint3 v) {{
        {INDEX}
        const float4 w = o.inner.weights;
        const float add = o.adds ? o.inner.tag + v.z : 0;
        for (int b = 0; b < o.sides[0] - P && i < o.sides[1]; b++) {{
            const float4 a = x[b][i];
            y[b][i] = keep[i]
                ? make_float4(a.x * w.x + add, a.y * w.y + add, a.z * w.z + add, a.w * w.w + add)
                : make_float4(0, 0, 0, 0);
        }}
    }}"""
    arguments = """
arguments:
  - {name: y, type: float4, count: n, pointers: 3, role: out, expected: data/y{n}.npy}
  - {name: x, type: float4, count: n, pointers: 3, fill: data/x{n}.npy}
  - name: all
    type: bool
    count: n + 1
    fill: data/keep{n}.npy
  - {name: keep, of: all, offset: 1}
  - name: options
    type: struct
    fields:
      - {name: adds, type: bool, value: true}
      - name: inner
        type: struct
        fields: {tag: {type: i8, value: 4}, weights: {type: float4, value: [1, 2, 3, 4]}}
      - {name: sides, type: i32, value: [3, n]}
  - {name: v, type: uint3, value: [1, 2, 3]}
"""
    assert "y[800] was never written" in tune(tilesmith, device, source, LAUNCH + arguments)


@on_each_device
@pytest.mark.parametrize(("name", "kind"), [("f8e4m3", "e4m3"), ("f8e5m2", "e5m2")])
def test_fp8_is_filled_and_compared_as_cuda_reads_it(tilesmith, device, name, kind):
    source = f"""#include <cuda_fp8.h>
    typedef __nv_fp8_{kind} fp8;
    __global__ void k(fp8 *y, const fp8 *x, fp8 scale, const bool *flags, int n) {{ {INDEX}
        if (i >= n) return;
        if (float(x[i]) < 2 || float(x[i]) >= 8 || float(scale) != -1.5f) __trap();
        if (*(const unsigned char *)&flags[i] > 1) __trap();
        y[i] = fp8(float(x[i]) * (P && i == 9 ? 2 : 1) * float(scale));
    }}"""
    arguments = f"""
arguments:
  - {{name: y, type: {name}, count: n, role: out}}
  - {{name: x, type: {name}, count: n, fill: [2, 8]}}
  - {{name: scale, type: {name}, value: -1.5}}
  - {{name: flags, type: bool, count: n}}
  - {{name: n, type: i32, value: n}}
"""
    assert tune(tilesmith, device, source, LAUNCH + arguments).startswith("y[9] is -")


def test_a_step_repeats_and_a_setup_has_a_source_of_its_own(tilesmith):
    save(tilesmith, y=np.arange(100, dtype=np.int32) + 10 * (0 + 1 + 2 + 3))
    tilesmith.write(
        "setup.cu", f"__global__ void count(int *y) {{ {INDEX} if (i < 100) y[i] = i; }}"
    )
    source = f"__global__ void k(int *y, int add) {{ {INDEX} if (i < 100) y[i] += add; }}"
    rest = """
arguments: [{name: y, type: i32, count: n, role: inout, expected: data/y.npy}]
setup: {kernel: count, source: setup.cu, threads: n}
steps:
  - kernel: k
    repeat: 4 - P
    launch: {block: 128, grid: 1}
    arguments: [y, {type: i32, value: 10 * step_index}]
"""
    assert "y[0] is 30, and should be 60" in tune(tilesmith, "cpu", source, rest)


Y = "arguments: [{name: y, type: f32, count: n, role: out}]\n"
STEP = "kernel: k, launch: {block: 1, grid: 1}"


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (
            LAUNCH + "arguments: [{name: t, type: texture, of: y}]",
            ":9: t has the type texture, but",
        ),
        (LAUNCH + "arguments: [{name: t, type: cudaTextureObject_t, value: 0}]", "textures and"),
        (LAUNCH + "arguments: [{name: v, type: float4, value: [1, 2]}]", "needs 4 values, not 2"),
        (LAUNCH + "arguments: [{name: s, type: struct, count: n}]", "passed by value"),
        (LAUNCH + "arguments: [{name: x, type: f32, count: n, fill: 'x{n}.npy'}]", "x100.npy"),
        (LAUNCH + Y + f"steps: [{{{STEP}}}]", ":7: a spec with 'steps' has no 'kernel'"),
        (Y + "steps: []", "'steps' is empty"),
        (Y + f"steps: [{{{STEP}, arguments: [z]}}]", ":8: no argument is named 'z'"),
        (Y + f"steps: [{{{STEP}, when: step_index}}]", "unknown name 'step_index'"),
        (Y + f"steps: [{{{STEP}, arguments: [{{type: f32, count: n}}]}}]", "role: scratch"),
        (Y + f"steps: [{{repeat: 2, steps: [{{{STEP}, repeat: 2}}]}}]", "cannot repeat"),
        (Y + f"steps: [{{{STEP}, repeat: n * 1000}}]", "repeats is 100000, but the limit is 65536"),
        (Y + "steps: [" + f"{{{STEP}}}, " * 33 + "]", "limit of 32 steps"),
    ],
)
def test_a_mistake_is_refused_by_line(tilesmith, rest, cause):
    tilesmith.write("k.cu", "__global__ void k(float *y) {}")
    spec = tilesmith.write("k.yaml", HEAD + rest)
    assert cause in tilesmith("tune", spec, "--device", "cpu", status=2).err


@pytest.mark.parametrize(
    ("backend", "target", "launch", "cause"),
    [
        ("cuda", "sm_90", "block: 1, grid: [1, 656 * n]", "y is 65600, but the limit is 65535"),
        ("cuda", "sm_90", "block: [1, 1, 65 + P], grid: 1", "z is 65, but the limit is 64"),
        ("cuda", "sm_90", "block: 1, grid: 5, cluster: 2", "does not divide into clusters of 2"),
        ("hip", "gfx942", "block: 64, grid: 1 << 26", "x is 67108864, but the limit is 67108863"),
        ("hip", "gfx942", "block: 1, grid: [1, 1, 65537]", "z is 65537, but the limit is 65536"),
    ],
)
def test_check_knows_each_vendors_launch_limits(tilesmith, backend, target, launch, cause):
    tilesmith.need_compiler(backend)
    tilesmith.write("k.cu", "__global__ void k(float *y) { *y = P; }")
    spec = tilesmith.write("k.yaml", f"{HEAD}kernel: k\nlaunch: {{{launch}}}\n{Y}")
    rows = tilesmith.rows("check", spec, "--target", target, "--lanes", "none", status=1)
    assert rows[0]["status"] == "launch_failed" and cause in rows[0]["message"]

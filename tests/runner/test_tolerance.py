"""With no tolerance in the spec, right kernels pass and wrong ones fail, at any scale; and the
check says when it cannot tell."""

import numpy as np
import pytest
from kernels import INDEX, by_value, doubling, on_each_device, use

TYPES = {"f16": "__half", "bf16": "__nv_bfloat16", "f32": "float", "f64": "double"}


def passing(tilesmith, device, source, values, arguments, **changes):
    """Tunes the kernel k against the kernel plain, and returns the values of P that pass."""
    tilesmith.write("own.cu", f"#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n{source}")
    changes = {"verify": {"reference": "plain"}, "source": "own.cu", **changes}
    spec = doubling(tilesmith, parameters={"P": values}, arguments=arguments, **changes)
    tilesmith("tune", spec, *use(tilesmith, device), "--strategy", "grid")
    return sorted(value for value, trial in by_value(tilesmith).items() if trial["status"] == "ok")


def arrays(kind="f32", outputs="n", inputs="n", fill="random", role="out"):
    return [
        {"name": "y", "type": kind, "count": outputs, "role": role},
        {"name": "x", "type": kind, "count": inputs, "fill": fill},
        {"name": "n", "type": "i32", "value": "n"},
    ]


@on_each_device
@pytest.mark.parametrize(
    ("kind", "scale"), [("f16", 1e-4), ("bf16", 1e-20), ("f32", 1e-30), ("f64", 1e20)]
)
def test_zeros_and_a_wrong_scale_fail_however_small_the_outputs(tilesmith, device, kind, scale):
    source = f"""typedef {TYPES[kind]} T;
    typedef {"double" if kind == "f64" else "float"} real;
    __global__ void plain(T *y, T *x, int n) {{ {INDEX}
        if (i < n) y[i] = T(real({scale}) * real(x[i]));
    }}
    __global__ void k(T *y, T *x, int n) {{ {INDEX}
        const real factors[] = {{1, 0, 1.012}};
        if (i < n) y[i] = T(factors[P] * real(x[i]) / real(1 / {scale}));
    }}"""
    shapes = [{"n": 1024}]
    assert passing(tilesmith, device, source, [0, 1, 2], arrays(kind), shapes=shapes) == [0]


SUMS = f"""
__global__ void plain(float *y, float *x, int n) {{ {INDEX}
    double sum = 0;
    for (int j = 0; j < LENGTH && i < n; j++) sum += x[i * LENGTH + j];
    if (i < n) y[i] = FINISH;
}}
__global__ void k(float *y, float *x, int n) {{ {INDEX}
    float parts[8] = {{}}, sum = 0;
    for (int j = P == 2; j < LENGTH && i < n; j++) parts[P ? j % 8 : 0] += x[i * LENGTH + j];
    for (float part : parts) sum += part;
    if (i < n) y[i] = FINISH;
}}"""


@on_each_device
@pytest.mark.parametrize(
    ("rows", "length", "fill", "finish"),
    [
        (256, 2048, "random", "sum"),
        (1, 100000, "random", "sum"),
        (64, 256, "random", "(i % 4 ? 1e30f : sum)"),
        (128, 256, "random", "sum * (i < 16 ? 1e6f : 1)"),
        (64, 16, [999, 1001], "sum - 16000"),
    ],
    ids=["rows", "one", "mostly markers", "uneven scales", "cancellation"],
)
def test_a_sum_passes_in_any_order_but_not_without_a_term(
    tilesmith, device, rows, length, fill, finish
):
    source = f"#define LENGTH {length}\n#define FINISH {finish}\n{SUMS}"
    arguments = arrays(inputs=f"n * {length}", fill=fill)
    assert passing(tilesmith, device, source, [0, 1, 2], arguments, shapes=[{"n": rows}]) == [0, 1]


@on_each_device
def test_an_output_that_is_nothing_but_rounding(tilesmith, device):
    source = f"""
    __global__ void plain(float *y, float *x, int n) {{ {INDEX}
        if (i < n) y[i] = x[i] / 3 * 3 - x[i] + (x[n + i] - 0.75f);
    }}
    __global__ void k(float *y, float *x, int n) {{ {INDEX}
        if (i < n) y[i] = (x[i] + x[n + i]) - x[i] - 0.75f + 1e-3f * P;
    }}"""
    np.save(tilesmith.folder / "x.npy", np.r_[np.linspace(1, 2, 128), [0.75] * 128].astype("f4"))
    arguments = arrays(inputs="2 * n", fill="x.npy")
    assert passing(tilesmith, device, source, [0, 1], arguments) == [0]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [({}, [0, 1]), ({"rtol": 1e-6}, [0]), ({"rtol": 0, "atol": 0.01}, [0, 1, 2])],
)
def test_a_stated_tolerance_keeps_its_meaning(tilesmith, stated, expected):
    body = (
        "const float off[] = {0, 2e-5f, 4e-3f, 2e-2f}; if (i < n) y[i] = 2 * x[i] * (1 + off[P]);"
    )
    verify = {"reference": "plain", "source": "reference.cu", **stated}
    spec = doubling(tilesmith, body, parameters={"P": [0, 1, 2, 3]}, verify=verify)
    (result,) = tilesmith.rows("tune", spec, "--device", "cpu")
    assert [
        p for p, row in sorted(by_value(tilesmith).items()) if row["status"] == "ok"
    ] == expected
    assert not result["weak_check"]


@pytest.mark.parametrize(
    ("body", "role", "stated", "weakness"),
    [
        ("y[i] = 1e-3f * x[i];", "out", {"atol": 0.01}, "zeros would pass for y: the tolerance"),
        ("y[i] += 1e-7f * x[i];", "inout", {}, "the untouched input y would pass for y"),
        ("y[i] = fminf(x[i], 5);", "out", {}, "the untouched input x would pass for y: that is"),
        ("y[i] = x[i] > 5;", "out", {}, "zeros would pass for y: that is the right answer"),
        ("y[i] = 2 * x[i];", "out", {"rtol": 0.05}, "an answer 1% too small would pass"),
    ],
)
def test_the_check_reports_its_own_weakness(tilesmith, body, role, stated, weakness):
    verify = {"reference": "default", **stated}
    spec = doubling(tilesmith, f"if (i < n) {body}", arguments=arrays(role=role), verify=verify)
    result = tilesmith("tune", spec, "--device", "cpu", "--json")
    assert weakness in result.err and weakness in result.rows[0]["weak_check"]


@on_each_device
def test_nan_can_be_expected_and_is_then_required(tilesmith, device):
    body = "if (i < n && (P != 1 || x[i] > 0)) y[i] = P == 2 ? sqrtf(fabsf(x[i])) : sqrtf(x[i]);"
    changes = {"parameters": {"P": [0, 1, 2]}, "verify": "default"}
    refusal = tilesmith("tune", doubling(tilesmith, body, **changes), "--device", "cpu", status=2)
    assert "computes NaN" in refusal.err and "equal_nan" in refusal.err
    changes["verify"] = {"reference": "default", "equal_nan": True}
    tilesmith("tune", doubling(tilesmith, body, **changes), *use(tilesmith, device))
    statuses = [row["status"] for _, row in sorted(by_value(tilesmith).items())]
    assert statuses == ["ok", "wrong_result", "wrong_result"]


@on_each_device
@pytest.mark.parametrize(
    ("body", "role", "cause"),
    [
        ("y[i] = x[i + 1];", "inout", "reads out of the bounds of x, which has 128 elements"),
        ("y[i] = x[i - 1];", "out", "reads out of the bounds of x"),
        ("y[i] += x[i];", "out", "if it reads y before writing it"),
    ],
)
def test_a_nan_in_the_reference_is_traced_to_its_cause(tilesmith, device, body, role, cause):
    spec = doubling(tilesmith, body, arguments=arrays(role=role), verify="default")
    assert cause in tilesmith("tune", spec, *use(tilesmith, device), status=2).err


def test_a_reference_that_cannot_take_changed_inputs_blames_no_crash_on_a_trial(tilesmith):
    body = "if (x[i] != floorf(x[i])) __trap(); y[i] = x[i] + P;"
    np.save(tilesmith.folder / "x.npy", np.arange(128, dtype="f4"))
    changes = {"parameters": {"P": [0, 1]}, "arguments": arrays(fill="x.npy"), "verify": "default"}
    tilesmith("tune", doubling(tilesmith, body, **changes), "--device", "cpu")
    assert by_value(tilesmith)[1]["status"] == "wrong_result"

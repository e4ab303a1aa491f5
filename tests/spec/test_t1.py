"""T1 files as specs. Python itself says what their lists and conditions mean."""

import json
import random
from fractions import Fraction

import pytest

KERNEL = """
__constant__ float weights[2];
__global__ void scale(float *y, const float *x, int n) {
    for (int t = 0; t < tile - (block == 64 && tile == 2); t++) {
        const int i = (blockIdx.x * block + threadIdx.x) * tile + t;
        if (i < n) y[i] += weights[1] * x[i];
    }
}
"""


def problem(values, conditions=(), **kernel):
    return {
        "ConfigurationSpace": {
            "TuningParameters": [{"Name": name, "Values": text} for name, text in values.items()],
            "Conditions": [{"Expression": text} for text in conditions],
        },
        "KernelSpecification": {"KernelName": "scale", "KernelFile": "scale.cu", **kernel},
    }


def save(tilesmith, document):
    return tilesmith.write("p.t1.json", json.dumps(document, indent="\t"))


def runnable():
    vector = {"Type": "float", "MemoryType": "Vector", "Size": "ProblemSize[0]"}
    return problem(
        {"block": "[16, 32, 64]", "tile": "[1, 2]"},
        ["block / tile > 16 or tile == 2 and block > 16"],
        Language="CUDA",
        LocalSize={"X": "block"},
        GlobalSize={"X": "1"},
        ProblemSize=[1000],
        GridDivX=["block", "tile"],
        Arguments=[
            {**vector, "Name": "y", "AccessType": "WriteOnly", "FillValue": 1},
            {**vector, "Name": "x", "AccessType": "ReadOnly", "FillType": "Random"},
            {"Name": "n", "Type": "int32", "MemoryType": "Scalar", "FillValue": "ProblemSize[0]"},
            {
                **vector,
                "Name": "weights",
                "MemoryType": "Symbol",
                "Size": "max(tile)",
                "FillValue": 3,
            },
        ],
    )


@pytest.mark.parametrize(
    "text",
    [
        "[1, -2, 2**5,]",
        "[1, 2] + list(range(32, 128+1, 32))",
        "range(4)",
        "list(range(9, 0, -4))",
        "[2**i for i in range(1, 6) if i / 2 != 2]",
        "[i * 3 for i in [j + 1 for j in (1, 4)]] + [7]",
        "['row', \"col\"]",
        "[True, False]",
    ],
)
def test_values_are_pythons(tilesmith, text):
    values = list(eval(text))
    row = tilesmith.rows("space", save(tilesmith, problem({"p": text}, [f"p in {values}"])))[0]
    assert row["valid"] == row["total"] == len(values)


def test_division_does_not_round(tilesmith):
    generator = random.Random(7)
    conditions = ["a / b == 2", "12 % (a / b) == 0", "a / b", "1 < a / b <= 2.5", "a * 0.5 // b"]
    for _ in range(25):
        first, second = generator.choices(["+", "-", "*", "/", "//", "%"], k=2)
        left = generator.choice([f"a / 2 {first} b", f"min(a / b, 1.5) {first} b"])
        conditions.append(f"({left}) {second} (b / 4) {generator.choice(['<', '>=', '!='])} a / b")
    a_values, b_values = [-7, -4, 1, 2, 3, 4, 5, 6, 8], [-2, 1, 2, 3]
    for text in conditions:
        points = [{"a": Fraction(a), "b": Fraction(b)} for a in a_values for b in b_values]
        expected = sum(bool(eval(text.replace("1.5", "(3 * b / b / 2)"), {}, p)) for p in points)
        spec = save(tilesmith, problem({"a": str(a_values), "b": b_values}, [text]))
        assert tilesmith.rows("space", spec, status=None)[0]["valid"] == expected, text


@pytest.mark.parametrize(
    ("values", "condition", "cause"),
    [
        ("np.arange(4)", "1", "'np.arange(4)' is not supported"),
        ("[i * j for i in [1] for j in [2]]", "1", "'for j in [2]]' is not supported"),
        ("[i / 2 for i in range(4)]", "1", "must be whole"),
        ("range(10**12)", "1", "limit of 65535"),
        ("[1]", "abs(p) > 0", "unknown function 'abs'"),
        ("[0, 1]", "1 / p > 0", "division by zero"),
        ("[0.5, 1.5]", "p > 1", "'p' is a word"),
    ],
)
def test_refuses_a_space_by_name(tilesmith, values, condition, cause):
    error = tilesmith("space", save(tilesmith, problem({"p": values}, [condition])), status=2).err
    assert cause in error and "p.t1.json:" in error


@pytest.mark.parametrize(
    ("key", "value"),
    [("Language", "OpenCL"), ("FillType", "Script"), ("MemoryType", "Local"), ("Type", "custom")],
)
def test_refuses_a_kernel_by_name_but_counts_its_space(tilesmith, key, value):
    document = runnable()
    kernel = document["KernelSpecification"]
    (kernel if key in kernel else kernel["Arguments"][1])[key] = value
    spec = save(tilesmith, document)
    assert tilesmith.rows("space", spec)[0]["valid"] == 4
    assert f"'{value}'" in tilesmith("tune", spec, "--device", "cpu", status=2).err


def test_tunes_against_the_first_valid_configuration(tilesmith):
    tilesmith.write("scale.cu", KERNEL)
    row = tilesmith.rows("tune", save(tilesmith, runnable()), "--device", "cpu")[0]
    assert row["shape"] == {"x": 1000}
    trials = tilesmith.rows("trials", "scale")
    statuses = {(t["config"]["block"], t["config"]["tile"]): t["status"] for t in trials}
    assert statuses == {(32, 1): "ok", (32, 2): "ok", (64, 1): "ok", (64, 2): "wrong_result"}


@pytest.mark.parametrize(
    ("prefix", "options"),
    [
        ("#ifndef kernel_tuner\n#error not defined\n#endif", [""]),
        ("  # if 0\n#elif 1 && \\\n kernel_tuner != 1\n#error not 1\n#endif", []),
        ("#ifdef kernel_tuner\n#error defined\n#endif", ["-Ukernel_tuner"]),
        ('#include "sizes.h"', []),
    ],
    ids=["ifndef", "continued", "overruled", "in a header"],
)
def test_the_source_sees_kernel_tuners_macro(tilesmith, prefix, options):
    tilesmith.write("sizes.h", "#ifndef kernel_tuner\n#error not defined\n#endif\n")
    tilesmith.write("scale.cu", prefix + KERNEL)
    document = runnable()
    document["KernelSpecification"]["CompilerOptions"] = options
    tilesmith("tune", save(tilesmith, document), "--device", "cpu", "--budget", 1)

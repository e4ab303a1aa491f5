"""Every template is right at awkward shapes on the cpu device, and compiles for both vendors."""

import re

import numpy as np
import pytest
from harness import SOURCE
from template_paths import (
    CONFIGS,
    FEW_LANES,
    FULL_LANES,
    FULL_ROWS,
    HOPPER,
    PORTABLE,
    ROW_IN_TWO,
    attention,
    decoding,
    each,
    failures,
    whole_config,
)

# A word or a define costs a compile, and other values of a shape cost almost nothing.
ROWS = ["rows=19,cols=333", "rows=2,cols=8200", "rows=35,cols=2", "rows=5,cols=768"]
PRODUCTS = ["m=130,n=136,k=144", "m=1,n=67,k=35", "m=20,n=3,k=333"]
SMALL = {
    "transpose": ["rows=260,cols=136", "rows=67,cols=131", "rows=3,cols=300", "rows=302,cols=3"],
    "softmax": [f"{shape},dtype=f32" for shape in ROWS],
    "layer_norm": [f"{shape},dtype=bf16" for shape in ROWS],
    "rms_norm": [f"{shape},dtype=f16" for shape in ROWS],
    "gemm": PRODUCTS,
    "half_gemm": [f"{shape},dtype=bf16" for shape in PRODUCTS],
    "fp8_gemm": [f"{shape},dtype=f8e4m3" for shape in PRODUCTS],
    "attention": [attention(*lengths, 1, 64, "bf16") for lengths in [(70, 150), (131, 40)]],
    "paged_attention": [decoding(300, 16, 128, "bf16"), decoding(37, 16, 128, "bf16", heads=40)],
}


def check(tilesmith, name, changes, *options):
    """The rows of one run of `check`, none of which failed."""
    configs = [whole_config(name, change) for change in changes]
    rows = tilesmith.rows("check", CONFIGS / f"{name}.yaml", *each("config", configs), *options)
    assert not failures(rows)
    return rows


def compiled(tilesmith, name, changes, target, shape=None):
    tilesmith.need_compiler("cuda" if target.startswith("sm") else "hip")
    shapes = [shape] if shape else SMALL.get(name, [])[:1]
    options = ["--lanes", "none", "--target", target, *each("shape", shapes)]
    rows = check(tilesmith, name, changes, *options)
    assert len(rows) == len(changes)
    return rows


def test_every_shipped_template_is_listed_here():
    assert {path.stem for path in (SOURCE / "templates").glob("*.cu")} == set(PORTABLE)


@pytest.mark.parametrize("name", PORTABLE)
def test_right_at_32_and_64_lanes(tilesmith, name):
    changes = ["", *PORTABLE[name]]
    rows = check(tilesmith, name, changes, "--target", "none", *each("shape", SMALL.get(name, [])))
    assert sorted(row["lanes"] for row in rows) == [32] * len(changes) + [64] * len(changes)


@pytest.mark.parametrize(
    ("name", "changes", "shape"),
    [
        ("attention", "DIES=8", attention(65, 67, 0, 128, "f16", batch=3, heads=2)),
        ("fp8_gemm", "BM=32,BN=32,DIES=8", "m=100,n=90,k=80,dtype=f8e4m3fnuz"),
    ],
)
def test_right_with_amds_tile_order_and_other_words(tilesmith, name, changes, shape):
    assert check(tilesmith, name, [changes], "--target=none", "--lanes=64", f"--shape={shape}")


def check_edited(tilesmith, name, edits, shape, configs):
    """Checks a template at both widths, with each pattern in its spec replaced."""
    text = (CONFIGS / f"{name}.yaml").read_text().replace("../templates", f"{SOURCE}/templates")
    for pattern, replacement in edits.items():
        text, count = re.subn(pattern, replacement, text)
        assert count == 1
    options = ["--target=none", f"--shape={shape},dtype=f32", *each("config", configs)]
    rows = tilesmith.rows("check", tilesmith.write("edited.yaml", text), *options)
    assert len(rows) == 2 * len(configs) and not failures(rows)


def check_on(tilesmith, name, matrix, configs):
    np.save(tilesmith.folder / "in.npy", matrix.astype(np.float32))
    shape = "rows={},cols={}".format(*matrix.shape)
    check_edited(tilesmith, name, {r"fill: \{.*?\}": "fill: in.npy"}, shape, configs)


@pytest.mark.parametrize("argument", ["in", "gamma"])
def test_full_rows_with_an_array_that_is_not_aligned(tilesmith, argument):
    room = "  - {name: room, type: f32, count: 4000, role: scratch, fill: {from: -1, to: 1}}"
    edits = {
        rf"(name: {argument},) .*": r"\1 of: room, offset: 1}",
        "(?m)^verify:": f"{room}\nverify:",
    }
    check_edited(tilesmith, "rms_norm", edits, "rows=4,cols=768", [FULL_ROWS])


def test_softmax_where_whole_parts_of_a_row_are_masked(tilesmith):
    logits = np.random.default_rng(0).normal(-200, 3, (2, 700))
    logits[:, :600] = -np.inf
    check_on(tilesmith, "softmax", logits, [FEW_LANES, ROW_IN_TWO])


def test_layer_norm_where_some_rows_are_far_from_zero_or_constant(tilesmith):
    matrix = np.random.default_rng(0).normal(0, 1, (10, 768))
    matrix[[1, 2]] += 100
    matrix[4] -= 2.5
    matrix[7], matrix[8] = 0, 3000
    check_on(tilesmith, "layer_norm", matrix, [FULL_ROWS, FULL_LANES, FEW_LANES])


@pytest.mark.parametrize("name", PORTABLE)
def test_compiles_for_amd_and_the_default_does_not_spill(tilesmith, name):
    default, _ = compiled(tilesmith, name, ["", PORTABLE[name][-1]], "gfx942")
    assert default["spill_bytes"] == 0


@pytest.mark.parametrize("name", PORTABLE)
def test_compiles_for_hopper_and_its_own_paths_do_not_spill(tilesmith, name):
    _, *hoppers = compiled(tilesmith, name, ["", *HOPPER.get(name, [])], "sm_90")
    assert not [row["config"] for row in hoppers if row["spill_bytes"]]


@pytest.mark.parametrize(
    ("name", "target", "shape"),
    [
        ("half_gemm", "sm_75", None),
        ("half_gemm", "sm_100", None),
        ("half_gemm", "gfx90a", None),
        ("half_gemm", "gfx1100", None),
        ("fp8_gemm", "sm_80", None),
        ("fp8_gemm", "gfx942", "m=64,n=64,k=64,dtype=f8e4m3fnuz"),
    ],
)
def test_the_matrix_units_of_other_generations_compile(tilesmith, name, target, shape):
    compiled(tilesmith, name, [PORTABLE[name][1]], target, shape)


@pytest.mark.parametrize(
    ("name", "shapes"),
    [
        ("softmax", ["rows=1,cols=128256,dtype=f32", "rows=1048576,cols=32,dtype=bf16"]),
        ("transpose", ["rows=3,cols=16777216", "rows=5,cols=5"]),
        ("gemm", ["m=128,n=128,k=65536", "m=8,n=4096,k=4096", "m=30,n=30,k=30"]),
        ("half_gemm", ["m=1,n=4096,k=14336,dtype=bf16", "m=768,n=768,k=32768,dtype=bf16"]),
    ],
)
def test_hints_leave_a_small_space_with_a_choice_in_it(tilesmith, name, shapes):
    rows = tilesmith.rows("space", name, "--target=sm_90,gfx942", *each("shape", shapes))
    assert all(4 <= row["valid"] <= 400 for row in rows), rows

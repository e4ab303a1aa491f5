"""Compiles that a worker serves together, through the program."""

import json
import os

from harness import BUILD
from kernels import SPIN, doubling

SOURCE = """
#if P == 11
#pragma clang __debug crash
#endif
static_assert(P != 4, "four");
__global__ void k(float *y) { y[threadIdx.x] = P; }
"""


def test_a_crash_or_an_error_among_shared_compiles_costs_only_its_configuration(tilesmith):
    tilesmith.need_compiler("hip")
    spec = {
        "kernel": "k",
        "source": "k.cu",
        "parameters": {"P": list(range(40))},
        "default": {"P": 0},
        "launch": {"block": 64, "grid": 1},
        "arguments": [{"name": "y", "type": "f32", "count": 64, "role": "out"}],
    }
    tilesmith.write("k.cu", SOURCE)
    tilesmith.write("k.yaml", json.dumps(spec))
    options = ["--target=gfx942", "--lanes=none", "--all", "--jobs=1"]
    rows = tilesmith.rows("check", "k.yaml", *options)
    failures = {row["config"]["P"]: row["message"] for row in rows if row["status"] != "ok"}
    assert len(rows) == 40 and set(failures) == {4, 11}
    assert "k.cu:5" in failures[4] and "four" in failures[4] and "crashed" in failures[11]

    # Those that shared a unit hold its other kernels too.
    sizes = [path.stat().st_size for path in (tilesmith.folder / "cache" / "binaries").iterdir()]
    sizes = [size for size in sizes if size > 1000]
    assert len(sizes) == 38 and max(sizes) > 1.5 * min(sizes)


def test_a_winner_that_shared_a_unit_is_stored_under_its_c_name(tilesmith):
    tilesmith.need_compiler("hip")
    tilesmith.env |= {
        "HIP_DOUBLE_REAL_PATH": os.environ.get("TILESMITH_ROCM_PATH", ""),
        "TILESMITH_ROCM_PATH": str(BUILD / "tests" / "hip7"),
        "TILESMITH_LOCK_DIR": str(tilesmith.folder),
    }
    body = f"if (i < n) y[i] = 2 * x[i]; {SPIN.format('P == 5 ? 0 : 10 + P')}"
    spec = doubling(tilesmith, body, 'extern "C"', parameters={"P": list(range(10))})
    tilesmith("compile", spec, "--target=gfx942", "--jobs=1")
    cache = (tilesmith.folder / "cache" / "binaries").iterdir()
    assert any(b"k_tsm_" in path.read_bytes() for path in cache)
    tilesmith("tune", spec, "--device=hip", "--cache=warm")
    (row,) = tilesmith.rows("lookup", "k", "--arch=gfx942", "--shape=n=128")
    assert (row["config"], row["function"]) == ({"P": 5}, "k")


def test_configurations_whose_budgets_alternate_still_fill_units(tilesmith):
    tilesmith.need_compiler("cuda")
    spec = {
        "kernel": "k",
        "source": "k.cu",
        "parameters": {"P": list(range(8)), "REGS": [32, 40, 48]},
        "default": {"P": 0, "REGS": 32},
        "launch": {"block": 64, "grid": 1, "registers": "REGS"},
        "arguments": [{"name": "y", "type": "f32", "count": 64, "role": "out"}],
    }
    tilesmith.write("k.cu", "__global__ void k(float *y) { y[threadIdx.x] = P; }")
    tilesmith.write("k.yaml", json.dumps(spec))
    options = ["--target=sm_90", "--lanes=none", "--all", "--jobs=1"]
    assert [row["status"] for row in tilesmith.rows("check", "k.yaml", *options)] == ["ok"] * 24
    binaries = [path.read_bytes() for path in (tilesmith.folder / "cache" / "binaries").iterdir()]
    with_a_fourth_member = [binary for binary in binaries if b"5tsm_3" in binary]
    assert len(with_a_fourth_member) >= 8

"""A user's kernel works unchanged, and is compiled and measured no more than it must be."""

import os

import pytest
from kernels import INDEX, by_value, doubling, on_each_device, use


@on_each_device
def test_template_instance_with_includes_symbols_and_large_shared_memory(tilesmith, device):
    tilesmith.write("headers/factor.h", "#include <stdint.h>\nconstexpr uint32_t factor = 2;\n")
    tilesmith.write(
        "fancy.cu",
        f"""#include "factor.h"
        __constant__ float scale[2];
        namespace space {{
        template <typename Real, int Step> __global__ void fancy(Real *y, Real *in, int n) {{
            extern __shared__ float staged[]; {INDEX}
            if (i >= n) return;
            staged[20000 + threadIdx.x] = in[i] * factor * scale[1] / 3 * Step / T;
            y[i] = staged[20000 + threadIdx.x];
        }} }}""",
    )
    spec = doubling(
        tilesmith,
        name="k",
        kernel="space::fancy<float, T>",
        source="fancy.cu",
        include_dirs=["headers"],
        parameters={"T": [4], "BYTES": [81920, 400000]},
        symbols=[{"name": "scale", "type": "f32", "count": 2, "fill": 3}],
        launch={"block": [64], "grid": ["ceil_div(n, 64)"], "shared_bytes": "BYTES"},
    )
    decoy = tilesmith.write("elsewhere/factor.h", "#error the working folder was searched")
    tilesmith("tune", spec, *use(tilesmith, device), cwd=decoy.parent)
    trials = by_value(tilesmith, name="BYTES")
    assert trials[81920]["status"] == "ok"
    assert trials[81920]["shared_bytes"] == 81920
    assert trials[400000]["status"] == "launch_failed"
    assert "needs 400000 bytes" in trials[400000]["message"]
    assert "are available" in trials[400000]["message"]


@on_each_device
def test_a_wrong_argument_list_is_named(tilesmith, device):
    arguments = [
        {"name": "y", "type": "f32", "count": "n", "role": "out"},
        {"name": "x", "type": "f32", "count": "n"},
        {"name": "n", "type": "i64", "value": "n"},
    ]
    spec = doubling(tilesmith, arguments=arguments)
    result = tilesmith("tune", spec, *use(tilesmith, device), status=2)
    assert "has the type int, but the spec gives n as i64" in result.err


@on_each_device
def test_the_same_code_and_launch_is_measured_once(tilesmith, device):
    spec = doubling(
        tilesmith,
        parameters={"UNUSED": [0, 1, 2], "BLOCK": [32, 64]},
        launch={"block": ["BLOCK"], "grid": ["ceil_div(n, BLOCK)"]},
    )
    (result,) = tilesmith.rows("tune", spec, *use(tilesmith, device))
    assert (result["measured"], result["load"]["twins"]) == (6, 4)
    rows = tilesmith.rows("trials", "k")
    assert len({(row["config"]["BLOCK"], row["time_us"]) for row in rows}) == 2


def compiled(tilesmith, spec, **options):
    tilesmith.db.unlink(missing_ok=True)
    return tilesmith.rows("tune", spec, "--device", "cpu", **options)[0]["load"]["compiled"]


def test_the_cache_is_private_serves_a_rerun_and_rebuilds_a_damaged_entry(tilesmith):
    spec = doubling(tilesmith)
    folder = tilesmith.folder / "cache" / "binaries"
    assert compiled(tilesmith, spec) == 3  # the kernel, the reference and the runner's own
    assert folder.stat().st_mode & 0o077 == 0
    assert compiled(tilesmith, spec) == 0
    flipped, cut, _ = sorted(path for path in folder.iterdir() if path.name != "usage")
    contents = bytearray(flipped.read_bytes())
    contents[len(contents) // 2] ^= 1
    flipped.write_bytes(contents)
    os.truncate(cut, 100)
    assert compiled(tilesmith, spec) == 2
    assert compiled(tilesmith, spec) == 0


def test_a_cache_that_others_can_write_is_not_used(tilesmith):
    folder = tilesmith.folder / "cache" / "binaries"
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    result = tilesmith("tune", doubling(tilesmith, verify="none"), "--device", "cpu")
    assert "another user could write" in result.err
    assert not list(folder.iterdir())


def test_the_tuners_occupancy_agrees_with_the_drivers(tilesmith):
    body = """__shared__ float staged[SHARED]; float held[48];
    for (int j = 0; j < 48; j++) held[j] = x[(i + j) % n];
    staged[i % SHARED] = held[0]; __syncthreads();
    for (int turn = 0; turn < n - 128; turn++)
        for (int j = 0; j < 48; j++) held[j] += held[(j + 1) % 48] * staged[(turn + j) % SHARED];
    float sum = 0;
    for (int j = 0; j < 48; j++) sum += held[j];
    if (i < n) y[i] = 2 * x[i] + 0 * sum;"""
    spec = doubling(
        tilesmith,
        body,
        parameters={"BLOCK": [32, 96, 200, 512], "SHARED": [8, 2900, 11000], "R": [0, 32, 40, 56]},
        launch={"block": ["BLOCK"], "grid": ["ceil_div(n, BLOCK)"], "registers": "R"},
    )
    (result,) = tilesmith.rows("tune", spec, *use(tilesmith, "cuda"), "--strategy", "grid")
    measured = {str(sorted(row["config"].items())): row for row in tilesmith.rows("trials", "k")}
    predicted = tilesmith.rows("check", spec, "--all", "--target", result["arch"], "--lanes", "32")
    predicted = [row for row in predicted if row.get("target")]
    assert len(predicted) == 48
    assert len({row["occupancy"] for row in predicted}) > 5
    for row in predicted:
        trial = measured[str(sorted(row["config"].items()))]
        assert row["occupancy"] == pytest.approx(trial["occupancy"]), row
        assert not row["config"]["R"] or trial["registers"] <= row["config"]["R"]


@pytest.mark.parametrize(("backend", "target"), [("cuda", "sm_90"), ("hip", "gfx942")])
def test_headers_are_sought_beside_each_other_not_in_the_working_folder(tilesmith, backend, target):
    tilesmith.need_compiler(backend)
    tilesmith.write("headers/factor.h", '#include "parts/first.h"\n')
    tilesmith.write("headers/parts/first.h", '#include "sibling.h"\n')
    tilesmith.write("headers/parts/sibling.h", "")
    decoy = tilesmith.write("elsewhere/factor.h", "#error the working folder was searched")
    spec = doubling(
        tilesmith,
        prefix='#include "factor.h"',
        include_dirs=["headers"],
        parameters={"P": [0, 1, 2, 3]},
    )
    arguments = ["--all", "--target", target, "--lanes", "none", "--jobs", "1"]
    rows = tilesmith.rows("check", spec, *arguments, cwd=decoy.parent)
    assert [row["status"] for row in rows] == ["ok"] * 4


def test_the_common_c_constants_exist_on_every_back_end(tilesmith):
    tilesmith.need_compiler("cuda")
    tilesmith.need_compiler("hip")
    prefix = """#include <float.h>
    #include <limits.h>
    #include <math.h>
    #include <stdint.h>
    static_assert(INT_MIN + INT32_MAX == -1 && UINT64_MAX + 1 == 0 && SIZE_MAX == UINT64_MAX, "");
    static_assert(FLT_EPSILON == 0x1p-23f && FLT_MIN == 0x1p-126f && DBL_MIN == 0x1p-1022, "");
    static_assert(FLT_MAX == 0x1.fffffep127f && 2 * M_PI_2 == M_PI, "");"""
    spec = doubling(tilesmith, "if (i < n && x[i] < HUGE_VALF) y[i] = 2 * x[i];", prefix)
    rows = tilesmith.rows("check", spec, "--target", "sm_90,gfx942", "--lanes", "32")
    assert [row["status"] for row in rows] == ["ok"] * 3

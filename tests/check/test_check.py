"""tilesmith check, as a user runs it."""

import pytest
from harness import CASES

ROW_SUM = CASES / "row_sum.yaml"
FINDING = "Right at 32 lanes and wrong at 64"
RUN_ONLY = ("--target", "none")

SPEC = """\
kernel: k
source: k.cu
shapes: [{{n: 128}}]
check_shapes: {check_shapes}
parameters: {parameters}
launch: {{block: [128], grid: [1]}}
arguments:
  - {{name: out, type: i32, count: n, role: out}}
  - {{name: n, type: i32, value: n}}
verify: {{reference: expected, source: expected.cu, threads: n}}
"""


def small_spec(tilesmith, body, parameters="{V: [0, 1]}", check_shapes="[{n: 128}]", head=""):
    """A kernel whose body, on line 4, must leave 1 in `value`."""
    tilesmith.write(
        "k.cu",
        f"{head}\n"
        "__global__ void k(int *out, int n) {\n"
        "    int value = 1;\n"
        f"    {body}\n"
        "    if (threadIdx.x < n) out[threadIdx.x] = value;\n"
        "}\n",
    )
    tilesmith.write(
        "expected.cu",
        "__global__ void expected(int *out, int n) {\n"
        "    const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
        "    if (i < n) out[i] = 1;\n"
        "}\n",
    )
    return tilesmith.write("k.yaml", SPEC.format(parameters=parameters, check_shapes=check_shapes))


def statuses(rows, parameter="V"):
    return {
        (row.get("lanes") or row["target"], row["config"][parameter]): row["status"] for row in rows
    }


def test_row_sum_is_flagged_exactly_where_it_assumes_32_lanes(tilesmith):
    result = tilesmith("check", ROW_SUM, "--all", "--lanes", "32,64", *RUN_ONLY, "--json", status=1)
    assert len(result.rows) == 12
    for row in result.rows:
        wrong = row["lanes"] == 64 and row["config"]["FIRST_OFFSET"] == 16
        assert row["status"] == ("wrong_result" if wrong else "ok")
        assert ("finding" in row) == wrong
        if wrong:
            assert "sums" in row["message"]
            assert [line["line"] for line in row["likely_lines"]] == [5, 6]
    assert f"{FINDING}: 3 of 6 configurations, those with FIRST_OFFSET=16." in result.err

    text = tilesmith("check", ROW_SUM, *RUN_ONLY, status=1).out
    assert FINDING in text and text.count("right at 32 and wrong at 64") == 3
    assert "row_sum.cu:5: uses FIRST_OFFSET" in text
    assert not tilesmith.db.exists()


def test_row_sum_compiles_for_both_vendors(tilesmith):
    tilesmith.need_compiler("cuda")
    tilesmith.need_compiler("hip")
    flags = ("check", ROW_SUM, "--all", "--lanes", "none", "--target", "sm_90,gfx942")
    rows = tilesmith.rows(*flags)
    assert [row["target"] for row in rows] == ["sm_90"] * 6 + ["gfx942"] * 6
    for row in rows:
        assert row["status"] == "ok" and row["shape"] == {"rows": 8192, "cols": 8192}
        assert 0 < row["registers"] <= 32 and row["shared_bytes"] == row["spill_bytes"] == 0
        assert row["occupancy"] == 1 and row["limited_by"]
    assert any("sm_90" in line and "gfx942" in line for line in tilesmith(*flags).out.splitlines())


def test_shared_memory_limits_one_target_and_rules_out_the_other(tilesmith):
    tilesmith.need_compiler("cuda")
    tilesmith.need_compiler("hip")
    spec = small_spec(tilesmith, "", "{V: [0, 100000]}")
    spec.write_text(spec.read_text().replace("grid: [1]", "grid: [1], shared_bytes: V"))
    rows = tilesmith.rows("check", spec, "--lanes", "none")
    assert statuses(rows)["gfx942", 100000] == "launch_failed"
    [large] = [row for row in rows if row["target"] == "sm_90" and row["config"]["V"]]
    assert large["shared_bytes"] == 100000 and large["limited_by"] == "shared memory"
    assert large["occupancy"] == 2 * 4 / 64


@pytest.mark.parametrize("unknown", ["gfx950", "gfx9999"])
def test_a_target_that_fails_leaves_the_others_their_answer(tilesmith, unknown):
    tilesmith.need_compiler("cuda")
    tilesmith.need_compiler("hip")
    flags = ("--sample", 0, "--lanes", 32, "--target", f"sm_90,{unknown},gfx942", "--json")
    result = tilesmith("check", ROW_SUM, *flags, status=None)
    found = statuses(result.rows, "BLOCK")
    if unknown == "gfx950" and found[unknown, 128] == "ok":
        pytest.skip("this hipRTC knows gfx950")
    assert result.status == 1 and found.pop((unknown, 128)) == "compile_failed"
    assert found == {(32, 128): "ok", ("sm_90", 128): "ok", ("gfx942", 128): "ok"}
    assert f"{unknown} was not checked" in result.err and "hipRTC" in result.err


def test_a_missing_compiler_is_a_note_unless_its_target_was_asked_for(tilesmith):
    bare = {
        "TILESMITH_ROCM_PATH": str(tilesmith.folder),
        "TILESMITH_CUDA_PATH": str(tilesmith.folder),
    }
    flags = ("check", ROW_SUM, "--sample", 0, "--lanes", 32, "--json")
    result = tilesmith(*flags, env=bare)
    assert [row["lanes"] for row in result.rows] == [32]
    assert "note: gfx942 was not checked" in result.err and "note: sm_90" in result.err
    result = tilesmith(*flags, "--target", "gfx942", env=bare, status=1)
    assert "tilesmith: gfx942 was not checked" in result.err
    assert result.rows[0]["status"] == "ok"


def test_faults_at_both_widths_are_named_and_not_blamed_on_the_lanes(tilesmith):
    picks = [word for mode in (0, 3, 5, 6, 7) for word in ("--config", f"MODE={mode}")]
    flags = (*picks, *RUN_ONLY, "--timeout", "1s", "--json")
    result = tilesmith("check", CASES / "faults.yaml", *flags, status=1)
    expected = {0: "ok", 3: "wrong_result", 5: "crashed", 6: "timeout", 7: "compile_failed"}
    assert statuses(result.rows, "MODE") == {
        (lanes, mode): status for lanes in (32, 64) for mode, status in expected.items()
    }
    assert FINDING not in result.err and "no check_shapes" in result.err


@pytest.mark.parametrize(("writer", "reader"), [(0, 127), (127, 0)])
def test_a_missing_barrier_is_a_wrong_result(tilesmith, writer, reader):
    body = (
        f"__shared__ int cell; if (threadIdx.x == {writer}) cell = 1; if (V) __syncthreads();"
        f"if (threadIdx.x == {reader}) value = cell;"
    )
    rows = tilesmith.rows("check", small_spec(tilesmith, body), "--lanes", 64, *RUN_ONLY, status=1)
    assert statuses(rows) == {(64, 0): "wrong_result", (64, 1): "ok"}


def test_a_barrier_that_some_threads_miss_is_shown_with_its_line(tilesmith):
    spec = small_spec(tilesmith, "if (threadIdx.x < 16) __syncthreads();", "{V: [0]}")
    text = tilesmith("check", spec, "--lanes", 32, *RUN_ONLY, status=1).out
    assert "k.cu:4" in text and "not all threads reach this barrier" in text


def test_a_narrow_ballot_is_found_in_a_header(tilesmith):
    tilesmith.write(
        "votes.cuh",
        "// 32 lanes, __shfl and 0xffffffff in a comment\n"
        "__device__ int voters() {\n"
        "    const unsigned mask = __ballot_sync(0xffffffff, 1);\n"
        "    return __popcll(mask);\n"
        "}\n",
    )
    body = "value = voters() == warpSize;"
    spec = small_spec(tilesmith, body, "{V: [0]}", head='#include "votes.cuh"')
    [line] = tilesmith.rows("check", spec, *RUN_ONLY, status=1)[1]["likely_lines"]
    assert line["file"].endswith("votes.cuh") and line["line"] == 3 and "32 bits" in line["reason"]


def test_every_check_shape_is_run_and_the_failing_one_is_named(tilesmith):
    spec = small_spec(tilesmith, "value += V && n == 7;", check_shapes="[{n: 9}, {n: 7}, {n: 5}]")
    flags = ("check", spec, "--lanes", 32, *RUN_ONLY)
    rows = tilesmith.rows(*flags, status=1)
    assert statuses(rows) == {(32, 0): "ok", (32, 1): "wrong_result"}
    assert rows[1]["shape"] == {"n": 7}
    tilesmith(*flags, "--shape", "n=100")


def test_what_cannot_run_or_compile_is_no_fault_unless_nothing_works(tilesmith):
    body = 'if (V == 1) asm("trap;"); static_assert(V != 2, "");'
    flags = ("check", small_spec(tilesmith, body, "{V: [0, 1, 2]}"), "--lanes", 32, *RUN_ONLY)
    assert statuses(tilesmith.rows(*flags)) == {
        (32, 0): "ok",
        (32, 1): "not_runnable",
        (32, 2): "compile_failed",
    }
    assert "no configuration works" in tilesmith(*flags, "--config", "V=2", status=1).err


def test_a_function_that_only_the_cpu_lacks_is_not_the_kernels_fault(tilesmith):
    tilesmith.need_compiler("cuda")
    spec = small_spec(tilesmith, "value += cyl_bessel_i1f(n * 0.f);", "{V: [0]}")
    rows = tilesmith.rows("check", spec, "--lanes", 32, "--target", "sm_90")
    assert statuses(rows) == {(32, 0): "not_runnable", ("sm_90", 0): "ok"}
    assert "cyl_bessel_i1f" in rows[0]["message"]


def test_a_reference_that_cannot_run_makes_all_not_runnable(tilesmith):
    spec = small_spec(tilesmith, 'asm("trap;");')
    verify = "verify: {reference: expected, source: expected.cu, threads: n}"
    spec.write_text(spec.read_text().replace(verify, "default: {V: 0}\nverify: default"))
    result = tilesmith("check", spec, "--lanes", 64, *RUN_ONLY, "--json")
    assert statuses(result.rows) == {(64, 0): "not_runnable", (64, 1): "not_runnable"}
    assert "a mistake that the default shares" in result.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--lanes", "48"], "32, 64 or none"),
        (["--lanes", "none", "--target", "none"], "nothing is checked"),
        (["--target", "volta"], "volta"),
        (["--target", ","], "empty"),
        (["--all", "--sample", "3"], "only one of"),
        (["--config", "BLOK=64"], "did you mean 'BLOCK'"),
        (["--config", "BLOCK=65"], "value of BLOCK"),
        (["--shape", "rows=3"], "cols"),
    ],
)
def test_bad_usage_is_explained(tilesmith, flags, cause):
    assert cause in tilesmith("check", ROW_SUM, *flags, status=2).err

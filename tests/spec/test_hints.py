"""Hints narrow a search, and nothing else."""

SOURCE = """
__global__ void fill(int *out, int n) {
    for (int i = threadIdx.x; i < n; i += BLOCK) out[i] = i;
}
"""
SPEC = """
kernel: fill
source: fill.cu
shapes: [{n: 100}]
parameters: {BLOCK: [16, 32, 64, 128, 256]}
default: {BLOCK: 16}
constraints: [BLOCK < 256]
launch: {block: BLOCK, grid: 1}
arguments: [{name: out, type: i32, count: n, role: out}, {name: n, type: i32, value: n}]
hints:
"""


def spec_with(tilesmith, *hints):
    tilesmith.write("fill.cu", SOURCE)
    return tilesmith.write("fill.yaml", SPEC + "".join(f"  - {hint}\n" for hint in hints))


def test_a_search_tries_what_the_hints_leave_and_the_default(tilesmith):
    tilesmith("tune", spec_with(tilesmith, "BLOCK >= n"), "--device", "cpu", "--strategy", "grid")
    assert {row["config"]["BLOCK"] for row in tilesmith.rows("trials", "fill")} == {16, 128}
    (served,) = tilesmith.rows("lookup", "fill", "--arch", "cpu32", "--shape", "n=200")
    assert served["config"]["BLOCK"] in (16, 128)


def test_hints_that_leave_nothing_are_dropped_from_the_last(tilesmith):
    spec = spec_with(tilesmith, "BLOCK > n / 2", "BLOCK > n")
    rows = tilesmith.rows("space", spec, *(f"--shape=n={n}" for n in (8, 100, 127, 130, 1000)))
    assert [row["valid"] for row in rows] == [4, 2, 2, 2, 4]
    (row,) = tilesmith.rows("space", spec_with(tilesmith, "BLOCK >= 64", "BLOCK > 1000"))
    assert row["valid"] == 3


def test_check_runs_what_the_hints_leave_out(tilesmith):
    options = ["--lanes", "32", "--target", "none", "--all"]
    rows = tilesmith.rows("check", spec_with(tilesmith, "BLOCK == 16"), *options)
    assert {row["config"]["BLOCK"] for row in rows} == {16, 32, 64, 128}


def test_a_mistake_in_a_hint_is_named(tilesmith):
    error = tilesmith("space", spec_with(tilesmith, "BLOK > 1"), status=2).err
    assert "fill.yaml:11" in error and "a hint" in error and "BLOK" in error

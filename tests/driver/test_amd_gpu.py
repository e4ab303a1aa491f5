"""Tuning on an AMD GPU with the real HIP runtime. The shapes are small enough for an emulator."""

import pytest
from harness import CASES, SOURCE, Tilesmith

DEVICE = ["--device", "hip:0"]
PATIENT = [*DEVICE, "--cache", "warm", "--timeout", "120s"]


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    tool = Tilesmith(tmp_path_factory.mktemp("amd"))
    tool.need_gpu("hip")
    return next(row for row in tool.rows("devices") if row["device"] == "hip:0")


def statuses(tilesmith, kernel, parameter):
    return {(row["config"][parameter], row["status"]) for row in tilesmith.rows("trials", kernel)}


def test_transpose_gets_a_winner(gpu, tilesmith):
    shape = ["--shape", "n=128"]
    (row,) = tilesmith.rows("tune", CASES / "transpose.yaml", *shape, "--budget", 6, *PATIENT)
    assert row["arch"] == gpu["arch"] and row["measured"] == 6 and row["time_us"] > 0
    (found,) = tilesmith.rows("lookup", "transpose", "--arch", gpu["arch"], *shape)
    assert found["match"] == "exact" and found["config"] == row["best"]


def test_the_32_lane_row_sum_is_rejected_at_64_lanes(gpu, tilesmith):
    (row,) = tilesmith.rows("tune", CASES / "row_sum.yaml", "--shape", "rows=5,cols=1000", *PATIENT)
    narrow = "wrong_result" if gpu["warp_size"] == 64 else "ok"
    assert statuses(tilesmith, "row_sum", "FIRST_OFFSET") == {(0, "ok"), (16, narrow)}
    assert row["measured"] == 6 and row["time_us"] > 0


def test_hardware_tells_each_kind_of_fault(gpu, tilesmith):
    tilesmith("tune", CASES / "faults.yaml", *DEVICE, "--strategy", "grid", "--timeout", "2s")
    expected = ["ok", *["wrong_result"] * 4, "crashed", "timeout", "compile_failed"]
    assert statuses(tilesmith, "faults", "MODE") == set(enumerate(expected))


@pytest.mark.parametrize("spec", sorted((SOURCE / "configs").glob("*.yaml")), ids=lambda p: p.stem)
def test_hardware_tunes_the_template(gpu, tilesmith, spec):
    if "\nparameters:" not in "\n" + spec.read_text():
        pytest.skip("a sweep, not a spec")
    rows = tilesmith.rows("tune", spec, *DEVICE, "--budget", 5)
    assert rows and all(row["time_us"] > 0 for row in rows)
    trials = tilesmith.rows("trials", rows[0]["kernel"])
    assert not {row["status"] for row in trials} & {"wrong_result", "crashed", "timeout"}

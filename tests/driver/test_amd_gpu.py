"""Tuning on an AMD GPU with the real HIP runtime. The shapes are small enough for an emulator."""

import shutil
import subprocess

import numpy as np
import pytest
from harness import BUILD, CASES, SOURCE, Tilesmith
from template_examples import examples
from template_paths import CONFIGS, PORTABLE

DEVICE = ["--device", "hip:0"]
PATIENT = [*DEVICE, "--cache", "warm", "--timeout", "120s", "--jobs", 1]


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    tool = Tilesmith(tmp_path_factory.mktemp("amd"))
    tool.need_gpu("hip")
    return next(row for row in tool.rows("devices") if row["device"] == "hip:0")


@pytest.fixture(autouse=True)
def shared_cache(tilesmith, tmp_path_factory):
    """So that the runner's own kernels are compiled once."""
    tilesmith.env["TILESMITH_CACHE"] = str(tmp_path_factory.getbasetemp() / "amd-cache")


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


@pytest.mark.parametrize("name", PORTABLE)
def test_the_template_tunes_publishes_and_launches(gpu, tilesmith, name):
    shape, arguments, expected = examples(gpu["arch"])[name]
    flags = ["--shape", shape, "--budget", 2, *PATIENT]
    (row,) = tilesmith.rows("tune", CONFIGS / f"{name}.yaml", *flags, timeout=1800)
    assert row["statuses"]["ok"] == row["trials"]
    tilesmith("publish", "-o", "published.db")
    folder = tilesmith.folder / "arguments"
    folder.mkdir()
    for argument, value in arguments.items():
        value.tofile(folder / argument)
    launch = [BUILD / "tests" / "launch_winner", "../published.db", name, shape]
    subprocess.run(launch, cwd=folder, check=True)
    (output,) = [path for path in folder.iterdir() if path.name not in arguments]
    found = np.fromfile(output, expected.dtype).astype(float)
    tolerance = {"float32": 1e-4, "float16": 1e-2, "uint16": 1}[expected.dtype.name]
    np.testing.assert_allclose(found, expected.ravel(), rtol=1e-6, atol=tolerance)


@pytest.mark.parametrize(("name", "n"), [("centre", 1003), ("sparse_product", 301)])
def test_a_cooperative_launch_with_scratch_and_a_struct_work(gpu, tilesmith, name, n):
    spec = SOURCE / "tests" / "operation" / "cases" / f"{name}.yaml"
    tilesmith("tune", spec, "--shape", f"n={n}", "--budget", 1, *PATIENT)
    launch = [BUILD / "tests" / "operation_application", tilesmith.db, "hip", name, str(n)]
    subprocess.run(launch, check=True)


def test_a_program_goes_from_capture_to_verified_winners(gpu, tilesmith):
    hipcc = shutil.which("hipcc") or shutil.which("/opt/rocm/bin/hipcc")
    if not hipcc:
        pytest.skip("hipcc is not installed")
    folder, program = SOURCE / "tests" / "capture", tilesmith.folder / "program"
    build = [hipcc, f"--offload-arch={gpu['arch']}", folder / "hipcc_program.hip", "-o", program]
    subprocess.run(build, check=True)
    alone = subprocess.run([program], capture_output=True, text=True, check=True).stdout
    result = tilesmith(
        "capture", "--json", "-o", "specs", "--source", folder / "kernels.cu", "--", program
    )
    assert alone.startswith("sum ") and alone in result.err
    launches = {row["kernel"]: row["launches"] for row in result.rows}
    assert launches == {"axpy": 5, "sum_rows": 1, "smooth": 1}
    for kernel in result.rows:
        (row,) = tilesmith.rows("tune", kernel["spec"], "--budget", 3, *PATIENT, timeout=1800)
        assert row["verified"] and row["default_time_us"] > 0


def test_hardware_tells_each_kind_of_fault(gpu, tilesmith):
    tilesmith("tune", CASES / "faults.yaml", *DEVICE, "--strategy", "grid", "--timeout", "2s")
    expected = ["ok", *["wrong_result"] * 4, "crashed", "timeout", "compile_failed"]
    assert statuses(tilesmith, "faults", "MODE") == set(enumerate(expected))


@pytest.mark.parametrize("name", PORTABLE)
def test_hardware_tunes_the_template(gpu, tilesmith, name):
    rows = tilesmith.rows("tune", CONFIGS / f"{name}.yaml", *DEVICE, "--budget", 5, timeout=1800)
    assert rows and all(row["time_us"] > 0 for row in rows)
    trials = tilesmith.rows("trials", name)
    assert not {row["status"] for row in trials} & {"wrong_result", "crashed", "timeout"}

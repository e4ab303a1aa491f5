"""Whole operations tune, and their winners give the right output through the library."""

import os
import subprocess

import pytest
from harness import BUILD, SOURCE

CASES = SOURCE / "tests" / "operation" / "cases"


def launch(tilesmith, vendor, name, n):
    """The application's lines, one for each time that the output was right."""
    # The vendors' libraries keep memory to the end.
    env = {**tilesmith.env, "ASAN_OPTIONS": "detect_leaks=0"}
    command = [BUILD / "tests" / "operation_application", tilesmith.db, vendor, name, str(n)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=env)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def spec_for(tilesmith, name):
    """The case; the split sum is made to take two launches, however small it is."""
    text = (CASES / f"{name}.yaml").read_text().replace("source: ", f"source: {CASES}/")
    text = text.replace("[1, 6]", "[6]").replace("default: {BLOCKS: 1}\narg", "arg")
    return tilesmith.write("spec.yaml", text)


@pytest.mark.parametrize(
    ("name", "tuned", "other", "launches"),
    [("split_sum", 3001, 777, 2), ("factorise", 19, 4, 1), ("sparse_product", 301, 200, 1)],
)
def test_on_the_cpu_behind_the_test_double_of_hip(tilesmith, name, tuned, other, launches):
    tilesmith.need_compiler("hip")
    tilesmith.env |= {
        "HIP_DOUBLE_REAL_PATH": os.environ.get("TILESMITH_ROCM_PATH", ""),
        "TILESMITH_ROCM_PATH": str(BUILD / "tests" / "hip7"),
        "TILESMITH_LOCK_DIR": str(tilesmith.folder),
    }
    spec = spec_for(tilesmith, name)
    (result,) = tilesmith.rows("tune", spec, "--device", "hip", "--shape", f"n={tuned}")
    assert result["statuses"]["ok"] == result["trials"] and result["verified"]
    assert len(launch(tilesmith, "hip", name, tuned)) == 2
    assert f" {launches} launches" in launch(tilesmith, "hip", name, other)[-1]


@pytest.mark.parametrize(
    ("name", "tuned", "refused"),
    [
        ("split_sum", 1000003, 0),
        ("factorise", 301, 0),
        ("sparse_product", 100003, 0),
        ("centre", 100003, 1),
        ("cluster_sum", 301, 0),
    ],
)
def test_on_an_nvidia_gpu(tilesmith, name, tuned, refused):
    tilesmith.need_gpu("cuda")
    (result,) = tilesmith.rows("tune", CASES / f"{name}.yaml", "--device", "cuda:0")
    failed = [row for row in tilesmith.rows("trials", name) if row["status"] != "ok"]
    assert result["verified"] and len(failed) == refused, failed
    assert all("the device holds" in row["message"] for row in failed)
    for n in (tuned, tuned // 3):
        lines = launch(tilesmith, "cuda", name, n)
        assert ["in a graph" in line for line in lines] == [True, True, False, False]


@pytest.mark.parametrize(
    ("name", "backend", "target", "status"),
    [
        ("centre", "cuda", "sm_90", "ok"),
        ("centre", "hip", "gfx942", "ok"),
        ("cluster_sum", "cuda", "sm_90", "ok"),
        ("cluster_sum", "cuda", "sm_80", "launch_failed"),
        ("cluster_sum", "hip", "gfx942", "launch_failed"),
    ],
)
def test_check_knows_where_a_grid_or_a_cluster_can_synchronise(
    tilesmith, name, backend, target, status
):
    tilesmith.need_compiler(backend)
    flags = ("--target", target, "--lanes", "none", "--sample", 0)
    rows = tilesmith.rows("check", CASES / f"{name}.yaml", *flags, status=None)
    assert {row["status"] for row in rows} == {status}

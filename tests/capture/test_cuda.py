"""capture on a stand-in for the CUDA driver and CUPTI, and the specs that it writes on the CPU."""

import csv
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, SOURCE

PROGRAM = BUILD / "tests/capture_cuda_program"
KERNELS = SOURCE / "tests/capture/kernels.cu"
RESULT = subprocess.run([PROGRAM], capture_output=True, text=True).stdout  # with no capture


@pytest.fixture
def capture(tilesmith):
    def run(*options, command=(PROGRAM,), **more):
        return tilesmith("capture", *options, "--", *command, **more)

    tilesmith.env["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    tilesmith.env["TILESMITH_CUPTI_PATH"] = str(BUILD / "tests/cuda_double")
    return run


def tune(tilesmith, spec):
    """The default, which is the program's own launch, and one other configuration."""
    (result,) = tilesmith.rows("tune", spec, "--device", "cpu", "--budget", 2, "--jobs", 1)
    assert result["verified"] and result["default_time_us"] > 0 and result["statuses"]["ok"] == 2
    return result


def test_kernels_are_listed_by_their_share_of_the_time(capture):
    assert RESULT.startswith("sum ")
    result = capture("--json")
    assert RESULT in result.err
    axpy, smooth, *others = result.rows
    assert (axpy["kernel"], axpy["function"]) == ("axpy", "blas::axpy<float>")
    assert (axpy["launches"], axpy["time_us"], smooth["launches"]) == (20000, 60000, 1)
    assert (axpy["share"], smooth["share"]) == pytest.approx((0.75, 0.25), abs=1e-5)
    shapes = [(g["grid"][0], g["block"][0], g["launches"], g["first"]) for g in axpy["geometries"]]
    assert shapes == [(1, 32, 19999, 2), (8, 128, 1, 1)]
    assert len({row["kernel"] for row in others}) == 2
    table = capture().out
    assert table.startswith(RESULT) and "75.0%" in table and "20003 launches of 4 kernels" in table


def test_the_processes_of_a_program_are_added_up(capture):
    axpy, *_ = capture("--json", "-o", "out", command=["sh", "-c", '"$0" && "$0"', PROGRAM]).rows
    assert (axpy["launches"], axpy["spec"]) == (40000, "out/axpy.yaml")


def test_tensors_in_a_pool_become_buffers_and_tune(tilesmith, capture):
    assert capture("-o", "out", "--kernel", "blas::axpy", "--source", KERNELS).out.startswith(
        RESULT
    )
    out = tilesmith.folder / "out"
    assert {path.name for path in out.iterdir()} == {"axpy", "axpy.yaml", "kernels.csv"}
    x, y = (np.fromfile(out / "axpy" / name, "f4") for name in ("x.bin", "y.expected.bin"))
    assert (x[:1000] == np.arange(1000) % 7 + 1).all() and (y[:1000] == x[:1000] / 2).all()
    assert tune(tilesmith, out / "axpy.yaml")["shape"] == {"n": 1000}
    weights = next(csv.DictReader((out / "kernels.csv").open()))
    assert (weights["kernel"], weights["shape"], weights["share"]) == ("axpy", "n=1000", "0.75")
    total = tilesmith.rows("compare", "--weights", out)[-1]
    assert total["devices"][0]["covered_tuned"] == pytest.approx(0.75)
    tilesmith("lookup", "axpy", "--shape", "n=2000", "--arch", "cpu32", status=1)


def test_without_the_source_one_line_is_left_to_write(tilesmith, capture):
    """The kernel has no types in its name, reads in front of a pointer, and uses a variable."""
    capture("-o", "out", "--kernel", "smooth")
    spec = tilesmith.folder / "out/smooth.yaml"
    spec.write_text(spec.read_text().replace("TODO", str(KERNELS)))
    tune(tilesmith, spec)


def test_a_later_launch_is_saved_beside_an_earlier_capture(tilesmith, capture):
    edited = tilesmith.write("out/axpy.yaml", "edited")
    axpy, *_ = capture("--json", "-o", "out", "--kernel", "axpy<float>", "--launch", 3).rows
    assert edited.read_text() == "edited" and axpy["spec"] == "out/axpy-2.yaml"
    assert np.fromfile(tilesmith.folder / "out/axpy-2/arg0.bin", "f4")[0] == 1


def test_what_is_not_saved_says_why(tilesmith, capture):
    result = capture("--json", "-o", "out", "--top", 4, "--max-mb", 1)
    axpy, smooth, idle, recorded = (row["not_saved"] for row in result.rows)
    assert "past what --max-mb has left" in axpy and smooth is None
    assert "changed no memory" in idle and "recorded into a graph" in recorded
    assert RESULT in result.err and f"warning: axpy is not saved: {axpy}" in result.err
    out = tilesmith.folder / "out"
    assert {path.name for path in out.iterdir()} == {"smooth", "smooth.yaml", "kernels.csv"}
    assert (
        "axpy was not saved"
        in capture("-o", "out", "--kernel", "axpy", "--max-mb", 3, status=1).err
    )


@pytest.mark.parametrize(
    ("options", "command", "status", "cause"),
    [
        (["-o", "out", "--kernel", "smoth"], [PROGRAM], 1, "smoth was not launched"),
        (["--kernel", "smooth"], [PROGRAM], 2, "needs -o DIR"),
        (["-o", "out", "--source", "missing.cu"], [PROGRAM], 2, "missing.cu"),
        ([], ["./missing"], 2, "cannot run ./missing"),
        ([], ["true"], 1, "no launch of a CUDA or HIP kernel was seen in true"),
        ([], [PROGRAM, 3], 1, "exited with 3"),
    ],
)
def test_a_failure_names_its_cause(capture, options, command, status, cause):
    result = capture(*options, command=command, status=status)
    assert cause in result.err
    assert ("75.0%" in result.out) == (status == 1 and command[0] == PROGRAM)


def test_a_signal_ends_the_program_and_not_the_listing(tilesmith, capture):
    script = '"$0"; exec sleep 100'
    with tilesmith.start("capture", "--", "sh", "-c", script, PROGRAM) as process:
        assert process.stdout.readline() == RESULT
        process.send_signal(signal.SIGTERM)
        out, err = process.communicate(timeout=60)
    assert process.returncode == 1 and "ended by a signal" in err and "blas::axpy" in out


def test_the_restated_structs_are_nvidias():
    roots = [os.environ.get("CUDA_PATH", ""), "/usr/local/cuda"]
    found = [path for root in roots if root for path in Path(root).glob("**/include/cupti.h")]
    if not found:
        pytest.skip("CUPTI's headers are not installed")
    folders = [
        f"-I{folder}" for folder in (SOURCE, found[0].parent, *(f"{r}/include" for r in roots))
    ]
    source = SOURCE / "tests/capture/cupti_abi.cpp"
    subprocess.run(["c++", "-fsyntax-only", *folders, source], check=True)

"""capture on the test double of HIP, and the specs that it writes on the same double."""

import os
import subprocess

import pytest
from harness import BUILD, SOURCE, Tilesmith

PROGRAM = BUILD / "tests/capture_hip_program"
KERNELS = SOURCE / "tests/capture/kernels.cu"


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    tool = Tilesmith(tmp_path_factory.mktemp("hip"))
    tool.need_compiler("hip")
    tool.env |= {
        "HIP_DOUBLE_REAL_PATH": os.environ.get("TILESMITH_ROCM_PATH", ""),
        "TILESMITH_ROCM_PATH": str(BUILD / "tests/hip6"),
        "TILESMITH_LOCK_DIR": str(tool.folder),
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    subprocess.run([PROGRAM, "compile", KERNELS, "code"], check=True, env=tool.env, cwd=tool.folder)
    return tool


def capture(double, way, *options):
    result = double("capture", "--json", "--top", 4, *options, "--", PROGRAM, way, "code")
    alone = subprocess.run(
        [PROGRAM, way, "code"], capture_output=True, text=True, cwd=double.folder
    )
    assert alone.stdout.startswith("sum ") and alone.stdout in result.err
    return {row["kernel"]: row for row in result.rows}


@pytest.mark.parametrize("way", ["module", "registered"])
def test_launches_are_listed_and_saved(double, way):
    kernels = capture(double, way, "-o", way, "--source", KERNELS)
    launches = {name: row["launches"] for name, row in kernels.items()}
    assert launches == {"axpy": 1500, "sum_rows": 1, "smooth": 1, "gather": 1}
    assert sum(row["share"] for row in kernels.values()) == pytest.approx(1)
    assert all(row["time_us"] > 0 for row in kernels.values())
    assert [each["first"] for each in kernels["axpy"]["geometries"]] in ([1, 2], [2, 1])
    assert "rows holds addresses on the GPU" in kernels["gather"]["not_saved"]
    assert (double.folder / way / "smooth/weights.bin").stat().st_size == 12
    assert not (double.folder / way / "axpy/weights.bin").exists()


@pytest.mark.parametrize("has_source", [True, False])
def test_a_struct_of_pointers_goes_from_capture_to_a_verified_winner(double, has_source):
    options = ["--source", KERNELS] if has_source else []
    kernels = capture(double, "registered", "-o", "struct", "--kernel", "sum_rows", *options)
    spec = double.folder / kernels["sum_rows"]["spec"]
    text = spec.read_text()
    if has_source:
        assert "{name: range, type: float2, value: [1, 2.5]}" in text
        assert "block: [TILE]" in text and "grid: [ceil_div(rows, TILE)]" in text
    spec.write_text(text.replace("TODO", str(KERNELS)))
    (result,) = double.rows("tune", spec, "--device", "hip:0", "--budget", 1)
    assert result["verified"] and result["default_time_us"] > 0 and result["arch"] == "gfx942"

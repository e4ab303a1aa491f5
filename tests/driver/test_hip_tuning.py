"""Tuning on AMD where there is no AMD GPU: against the test double of HIP, and cross-compiling."""

import os
import subprocess
from array import array

import pytest
from harness import BUILD, CASES, Tilesmith

OUT_OF_MEMORY, UNKNOWN = 2, 999
FOREVER = 10**9

SCALE = """
__global__ void scale(float *out, const float *in, int n) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (FAULTY) __trap();
    if (i < n) out[i] = 2 * in[i];
}
"""
SPEC = """
kernel: scale
source: scale.cu
shapes: [{n: 200}]
parameters: {BLOCK: [64, 128], FAULTY: [%s]}
default: {BLOCK: 64, FAULTY: 0}
launch: {block: [BLOCK], grid: [ceil_div(n, BLOCK)]}
arguments:
  - {name: out, type: f32, count: n, role: out}
  - {name: in, type: f32, count: n}
  - {name: n, type: i32, value: n}
verify: {reference: default}
"""


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """One source and one binary cache for all the tests, since compiling is most of their cost."""
    tool = Tilesmith(tmp_path_factory.mktemp("hip"))
    tool.need_compiler("hip")
    tool.write("scale.cu", SCALE)
    tool.write("sound.yaml", SPEC % "0")
    tool.write("faulty.yaml", SPEC % "0, 1")
    return tool.folder


class Double(Tilesmith):
    def __init__(self, folder, shared, version=6):
        super().__init__(folder)
        self.shared = shared
        self.log = folder / "calls"
        self.env |= {
            "HIP_DOUBLE_REAL_PATH": os.environ.get("TILESMITH_ROCM_PATH", ""),
            "HIP_DOUBLE_LOG": str(self.log),
            "TILESMITH_ROCM_PATH": str(BUILD / "tests" / f"hip{version}"),
            "TILESMITH_CACHE": str(shared / "cache"),
            "TILESMITH_LOCK_DIR": str(folder),
        }

    def tune(self, spec, *flags, fail="", **options):
        self.log.unlink(missing_ok=True)
        arguments = ["tune", self.shared / spec, "--device", "hip:0", "--json", *flags]
        return self(*arguments, env={"HIP_DOUBLE_FAIL": fail}, **options)

    def calls(self, function):
        """The byte count of each call of the function in the last run."""
        lines = [line.split() for line in self.log.read_text().splitlines()]
        return [int(size) for name, size in lines if name == function]

    def statuses(self, kernel, parameter):
        result = self("trials", kernel, "--json", status=None)
        return {(row["config"][parameter], row["status"]) for row in result.rows}


@pytest.fixture
def double(tmp_path, shared_folder):
    return Double(tmp_path, shared_folder)


def test_the_contract_suite_passes(tmp_path, shared_folder):
    environment = Double(tmp_path, shared_folder, version=7).env
    result = subprocess.run(
        [BUILD / "tests" / "test_driver_contract", "hip"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0 and "SKIPPED" not in result.stdout + result.stderr, result


def test_a_winner_is_stored_and_the_whole_last_level_cache_is_flushed(double):
    (row,) = double.tune("sound.yaml").rows
    assert row["arch"] == "gfx942" and row["measured"] == 2 and row["time_us"] > 0
    (found,) = double.rows("lookup", "scale", "--arch", "gfx942", "--shape", "n=200")
    assert found["config"] == row["best"]
    flushes = [size for size in double.calls("hipMemsetAsync") if size >= 256 << 20]
    assert len(flushes) >= 2


def test_an_unknown_gpu_tunes_from_what_its_driver_reports(double):
    double.env["HIP_DOUBLE_TARGET"] = "gfx908"
    (row,) = double.tune("sound.yaml", "--budget", 1).rows
    assert row["arch"] == "gfx908" and row["time_us"] > 0
    assert 4 << 20 <= max(double.calls("hipMemsetAsync")) < 64 << 20


def test_a_winner_loads_under_another_setting_of_xnack(double):
    double.tune("sound.yaml", "--budget", 1)
    double.env["HIP_DOUBLE_TARGET"] = "gfx942:sramecc+:xnack+"
    launch = [BUILD / "tests" / "launch_winner", double.db, "scale", "n=200"]
    (double.folder / "in").write_bytes(array("f", range(200)).tobytes())
    subprocess.run(launch, env=double.env, cwd=double.folder, check=True)
    assert array("f", (double.folder / "out").read_bytes()) == array("f", range(0, 400, 2))


def test_no_lookup_serves_a_grid_that_hip_7_refuses(double):
    tall = SPEC.replace("grid: [", "grid: [1, ").replace("scale.cu", "tall.cu")
    double.write("tall.cu", SCALE.replace("blockIdx.x", "blockIdx.y"))
    double.tune(double.write("tall.yaml", tall % "0"), "--budget", 1)
    lookup = ["lookup", "scale", "--arch", "gfx942", "--shape"]
    assert double.rows(*lookup, f"n={64 * 65536}")[0]["config"]["BLOCK"] == 64
    assert "a limit here" in double(*lookup, f"n={64 * 65536 + 1}", status=1).err


def test_the_wait_for_scratch_memory_is_no_trials_time(double):
    double.env["HIP_DOUBLE_SCRATCH"] = "64"
    double.tune("sound.yaml")
    times = [row["time_us"] for row in double.rows("trials", "scale")]
    assert len(times) == 2 and max(times) < 500_000


def test_a_slow_flush_goes_in_pieces_that_no_timeout_counts(double):
    double.env |= {"HIP_DOUBLE_TARGET": "gfx90a", "HIP_DOUBLE_FILL_US": "2000"}
    double.tune("sound.yaml", "--budget", 1)
    fills = double.calls("hipMemsetAsync")
    assert max(fills) == 4 << 20 and sum(fills) > 7 * (16 << 20)


def test_a_sweep_takes_one_partition_of_each_card(double):
    double.env |= {"HIP_DOUBLE_DEVICES": "4", "HIP_DOUBLE_PARTITIONS": "2"}
    sweep = double.write("sweep.yaml", f"- {double.shared}/sound.yaml")
    assert "waiting" not in double("sweep", sweep, "--device", "hip", "--budget", 1).err
    assert sorted(lock.stem[-7:] for lock in double.folder.glob("*.lock")) == ["00:00.0", "01:00.0"]


@pytest.mark.parametrize(("version", "code"), [(6, 0), (7, 700), (7, UNKNOWN)])
def test_a_faulting_kernel_costs_only_its_own_trial(tmp_path, shared_folder, version, code):
    double = Double(tmp_path, shared_folder, version)
    double.env["HIP_DOUBLE_FAULT"] = str(code)
    (row,) = double.tune("faulty.yaml", "--strategy", "grid").rows
    assert row["best"]["FAULTY"] == 0
    assert double.statuses("scale", "FAULTY") == {(0, "ok"), (1, "crashed")}


@pytest.mark.parametrize(
    ("function", "first", "code", "cause"),
    [
        ("hipMalloc", 2, OUT_OF_MEMORY, "out of memory"),
        ("hipModuleLoadData", 4, OUT_OF_MEMORY, "out of memory"),
        ("hipModuleLaunchKernel", 25, OUT_OF_MEMORY, "out of memory"),
        ("hipEventElapsedTime", 5, UNKNOWN, "hipError999"),
        ("*", 150, UNKNOWN, "hipError999"),
        ("*", 300, UNKNOWN, "hipError999"),
    ],
)
def test_a_fault_of_the_machine_is_never_a_trials(double, function, first, code, cause):
    result = double.tune("sound.yaml", fail=f"{function} {first} {FOREVER} {code}", status=None)
    assert result.status != 0 and cause in result.err
    assert double.statuses("scale", "BLOCK") <= {(64, "ok"), (128, "ok")}
    double.tune("sound.yaml")
    assert double.statuses("scale", "BLOCK") == {(64, "ok"), (128, "ok")}


def test_no_gpu_is_explained(double):
    double.env["HIP_DOUBLE_DEVICES"] = "0"
    result = double.tune("sound.yaml", status=None)
    assert result.status != 0 and "HIP is installed, but finds no AMD GPU" in result.err
    assert os.path.exists("/dev/kfd") or "/dev/kfd does not exist" in result.err


def test_no_library_is_explained(tilesmith):
    arguments = ["tune", CASES / "row_sum.yaml", "--device", "hip:0"]
    result = tilesmith(*arguments, env={"TILESMITH_ROCM_PATH": str(tilesmith.folder)}, status=None)
    assert result.status != 0 and "libamdhip64" in result.err
    assert f"was not found under TILESMITH_ROCM_PATH={tilesmith.folder}" in result.err
    broken = tilesmith.write("lib/libamdhip64.so.6", "not a library")
    result = tilesmith(*arguments, env={"TILESMITH_ROCM_PATH": str(tilesmith.folder)}, status=None)
    assert result.status != 0 and f"would not load ({broken}: " in result.err


def test_a_comgr_that_will_not_load_is_explained(tilesmith):
    rtc = tilesmith.folder / "lib" / "libhiprtc.so.7"
    broken = tilesmith.write("lib/libamd_comgr.so.3", "not a library")
    subprocess.run(["cc", "-shared", "-x", "c", os.devnull, "-o", rtc], check=True)
    tilesmith.env["TILESMITH_ROCM_PATH"] = str(tilesmith.folder)
    (row,) = [row for row in tilesmith.rows("devices") if row["backend"] == "hip"]
    assert "comgr, would not load" in row["compiler_missing"]
    assert broken.name in row["compiler_missing"]


def test_energy_is_read_through_amd_smi(tmp_path, shared_folder):
    options = ["--objective", "energy", "--time", "5s", "--cache", "warm"]
    without = Double(tmp_path, shared_folder, 6).tune("sound.yaml", *options, status=1)
    assert "gave no energy_uj" in without.err
    (row,) = Double(tmp_path, shared_folder, 7).tune("sound.yaml", *options, "--retry").rows
    assert (row["objective"], row["clock_mhz"]) == ("energy", 2100)
    assert 200 < row["power_w"] < 800
    assert row["energy_uj"] == pytest.approx(row["power_w"] * row["sustained_time_us"])

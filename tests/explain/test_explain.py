"""The explain command, and what compare and report make of it."""

import html
import re

import pytest
from harness import CASES, SOURCE
from results import store, trial

TRANSPOSE, SGEMM = CASES / "transpose.yaml", CASES / "sgemm.yaml"
PATIENT = ["--budget", "10m"]
HASTY = ["--budget", "1ms"]


@pytest.fixture(autouse=True)
def compilers(tilesmith):
    tilesmith.need_compiler("cuda")
    tilesmith.need_compiler("hip")


def findings(row, *kinds):
    return [(line["line"], line["finding"]) for line in row["lines"] if line["kind"] in kinds]


def write_spec(tilesmith, source, rest="", launch="{block: 64, grid: 1}", arguments=""):
    tilesmith.write("k.cu", source)
    arguments = f"[{{name: out, type: f32, count: 65536, role: out}}, {arguments}]"
    text = f"kernel: k\nsource: k.cu\nlaunch: {launch}\narguments: {arguments}\nverify: none\n"
    return tilesmith.write("k.yaml", text + (rest or "parameters: {UNUSED: [0]}"))


def test_a_transpose_conflicts_at_its_line_until_it_is_padded(tilesmith):
    plain = tilesmith.rows("explain", TRANSPOSE, *PATIENT)
    assert [(row["target"], row["bank_conflicts"]) for row in plain] == [
        ("sm_90", 992),
        ("gfx942", 992),
    ]
    for row in plain:
        assert row["config"]["PAD"] == 0 and row["exact"]
        assert {line["file"] for line in row["lines"]} == {str(CASES / "transpose.cu")}
        assert [line for line, _ in findings(row, "bank_conflict")] == [10]
        advice = " ".join(text for _, text in findings(row, "padding"))
        assert "4 bytes after every 128" in advice and "PAD=1 removes" in advice
        assert [line for line, _ in findings(row, "occupancy", "last_wave")] == [2, 2]
    for row in tilesmith.rows("explain", TRANSPOSE, "--config", "PAD=1"):
        assert row["bank_conflicts"] == 0 and not any(line["loss"] for line in row["lines"])


def test_merged_loads_have_the_machines_width_and_any_shape_is_counted(tilesmith):
    small, huge = (
        tilesmith.rows("explain", SGEMM, "--shape", f"n={n}", *HASTY) for n in (64, 64 * 2048)
    )
    # In each of 8 slices, each of 8 warps stores 4 times, and then reads 8 times 4 floats of a, as
    # one access of 2 passes, and 4 of b.
    assert small[0]["shared_passes"] - small[0]["bank_conflicts"] == 8 * 8 * (4 + 8 * (2 + 4))
    for few, many in zip(small, huge, strict=True):
        assert few["bank_conflicts"] == 8 * 16 * 7 and few["exact"]
        assert many["bank_conflicts"] == 2048 * few["bank_conflicts"] and not many["exact"]


@pytest.mark.parametrize(
    ("width", "source", "target", "extra"),
    [
        (1, "t + 3", "t", 0),
        (4, "4 * t", "4 * t", 0),
        (1, "t / 8 * 512 + t % 8", "t", 3),
        (1, "t / 8 * 512 + t % 8", "t % 8 * 32 + t / 8", 10),
    ],
)
def test_an_asynchronous_copy_conflicts_at_both_ends(tilesmith, width, source, target, extra):
    kernel = f"""#include <tilesmith.cuh>
    __global__ void k(float *out) {{
        __shared__ __align__(16) float tile[256];
        const int t = threadIdx.x;
        tsm::copy_async<{width}>(tile + {target}, out + {source});
        tsm::commit_copies();
        tsm::wait_for_copies<0>();
        out[t] = tile[t];
    }}"""
    spec = write_spec(tilesmith, kernel, launch="{block: 32, grid: 1}")
    (row,) = tilesmith.rows("explain", spec, "--target", "sm_90")
    assert row["bank_conflicts"] == extra
    assert ("scattered copies" in str(findings(row, "bank_conflict"))) == (extra > 0)


def test_one_vendors_padding_may_hurt_the_other(tilesmith):
    source = """__global__ void k(float *out) {
        __shared__ float4 tile[64][8 + PAD];
        const int t = threadIdx.x;
        tile[0][t % 8] = ((float4 *)out)[t];
        __syncthreads();
        ((float4 *)out)[t] = tile[t / 16][t % 8];
        ((float4 *)out)[t + 64] = tile[t / 4 == 1][t % 4 + t / 16 % 2 * 4];
    }"""
    spec = write_spec(tilesmith, source, "parameters: {PAD: [0, 4]}\ndefault: {PAD: 0}")
    nvidia, amd = tilesmith.rows("explain", spec, *PATIENT)
    assert (nvidia["bank_conflicts"], amd["bank_conflicts"]) == (1, 0)
    assert any("PAD=4 hurts gfx942" in text for _, text in findings(nvidia, "padding_warning"))


def test_strides_idle_lanes_and_spills_are_found_at_their_lines(tilesmith):
    source = """__global__ void k(float *out, int n) {
        out[threadIdx.x * 32] = 1;
        float held[64];
        for (int i = 0; i < 64; i++) held[(i * n) % 64] = out[threadIdx.x];
        if (threadIdx.x % 4 == 0)
            for (int i = 0; i < 400 * n; i++) out[4096 + i] = held[(i + threadIdx.x) % 64];
    }"""
    spec = write_spec(
        tilesmith, source, launch="{block: 96, grid: 1}", arguments="{name: n, type: i32, value: 3}"
    )
    nvidia, amd = tilesmith.rows("explain", spec)
    for row in nvidia, amd:
        assert [line for line, _ in findings(row, "coalescing")] == [2]
        assert {line for line, _ in findings(row, "spills")} == {4, 6}
        assert [line for line, _ in findings(row, "idle_lanes")] == [1, 6]
        assert (row["steps"][0]["idle_lanes_at_32"], row["steps"][0]["idle_lanes_at_64"]) == (0, 32)
    assert "touch 32 sectors of 32 bytes where 4 would do" in findings(nvidia, "coalescing")[0][1]


def test_addresses_that_depend_on_data_are_a_guess_from_the_fill(tilesmith):
    source = """__global__ void k(float *out, const int *step) {
        __shared__ float table[4096];
        table[threadIdx.x * 2] = 1;
        table[threadIdx.x * step[threadIdx.x]] = 2; __syncthreads();
        out[threadIdx.x] = table[threadIdx.x];
    }"""
    spec = write_spec(tilesmith, source, arguments="{name: step, type: i32, count: 64, fill: 8}")
    for row in tilesmith.rows("explain", spec):
        lines = [line for line in row["lines"] if line["kind"] == "bank_conflict"]
        assert [(line["line"], line["guess"]) for line in lines] == [(3, False), (4, True)]
        assert row["bank_conflicts"] == 2 * (1 + 7) and not row["exact"]


def test_each_step_of_an_operation_is_followed(tilesmith):
    tilesmith.write(
        "k.cu",
        """struct Plan { float *out; int stride; };
        __global__ void first(Plan plan) { plan.out[threadIdx.x * plan.stride] = 1; }
        __global__ void second(float *out, int stride) { out[threadIdx.x * stride] = 2; }""",
    )
    spec = tilesmith.write(
        "k.yaml",
        """name: two
source: k.cu
parameters: {UNUSED: [0]}
arguments:
  - name: plan
    type: struct
    fields: [{name: out, type: f32, count: 4096, role: out}, {name: stride, type: i32, value: 2}]
  - {name: more, type: f32, count: 4096, role: out}
steps:
  - {kernel: first, launch: {block: 32, grid: 1}, arguments: [plan]}
  - kernel: second
    repeat: 3
    launch: {block: 32, grid: 1}
    arguments: [more, {type: i32, value: 4}]
verify: none
""",
    )
    (row,) = tilesmith.rows("explain", spec, "--target", "sm_90")
    steps = [(step["kernel"], step["launches"], step["global_sectors"]) for step in row["steps"]]
    assert steps == [("first", 1, 8), ("second", 3, 16)]


def test_every_architecture_is_explained(tilesmith):
    targets = [
        path.stem
        for path in (SOURCE / "configs" / "arch").glob("*.yaml")
        if "other" not in path.stem
    ]
    rows = tilesmith.rows("explain", TRANSPOSE, "--target", ",".join(targets), *HASTY)
    expected = {"cpu32": None, "cpu64": None, "gfx950": 240}
    assert {row["target"]: row["bank_conflicts"] for row in rows} == {
        target: expected.get(target, 992) for target in targets
    }


def test_matrix_instructions_and_the_code_are_shown(tilesmith):
    out = tilesmith("explain", "half_gemm", "--disassemble", *HASTY).out
    assert (
        re.search(r"matrix instructions: mma\.sync", out) and "matrix instructions: v_mfma" in out
    )
    assert re.search(r"^// \w+\.cuh?:\d+  .*\n(.*\n)*?.*ds_read", out, re.MULTILINE)


def test_all_lists_what_each_target_allows_in_order(tilesmith):
    source = "__global__ void k(float *out) { out[threadIdx.x] = 1; static_assert(B < 128); }"
    rest = "parameters: {B: [32, 64, 128]}\nconstraints: [B % warp_size == 0]"
    spec = write_spec(tilesmith, source, rest, launch="{block: B, grid: 1}")
    rows = tilesmith.rows("explain", spec, "--all", "--jobs", 2)
    assert [(row["config"]["B"], row["target"], row["status"]) for row in rows] == [
        (32, "sm_90", "ok"),
        (64, "sm_90", "ok"),
        (64, "gfx942", "ok"),
        (128, "sm_90", "compile_failed"),
        (128, "gfx942", "compile_failed"),
    ]
    assert "static assertion" in tilesmith("explain", spec, "--config", "B=128", status=1).out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "sm90"], "not an architecture"),
        (["--config", "PADD=1"], "no parameter 'PADD'"),
        (["--config", "block_size_x=128,block_size_y=32"], "breaks the constraint"),
        (["--all", "--config", "PAD=1"], "only one of"),
    ],
)
def test_bad_usage_names_its_cause(tilesmith, options, cause):
    assert cause in tilesmith("explain", TRANSPOSE, *options, status=2).err


def store_transposes(tilesmith, *devices):
    """Invented times, by which NVIDIA's winner is the configuration with no padding."""
    times = {"sm_90": (10, 11), "gfx942": (20, 10)}
    base = {"TX": 32, "TY": 32, "block_size_x": 32, "block_size_y": 8}
    store(
        tilesmith,
        [
            trial({**base, "PAD": pad}, times[arch][pad], name, arch, kernel="transpose")
            for name, arch in devices
            for pad in (0, 1)
        ],
    )


def test_compare_says_why_the_winners_differ(tilesmith):
    store_transposes(tilesmith, ("NVIDIA H100", "sm_90"), ("AMD Instinct MI300X", "gfx942"))
    (row,) = tilesmith.rows("compare", "--spec", TRANSPOSE)
    why = [remark["text"] for remark in row["remarks"] if remark["kind"] == "why"]
    assert "no worse" in why[0]
    assert "On MI300X, the winner of H100 reaches 50.0%" in why[1] and "conflicts in 94%" in why[1]
    assert [each["explanation"]["bank_conflicts"] for each in row["explanations"]] == [992, 0] * 2
    assert tilesmith.rows("compare", "--spec", TRANSPOSE, "--explain", 0)[0]["explanations"] == []
    assert "describes sgemm" in tilesmith("compare", "--spec", SGEMM).out


def test_a_measured_device_stands_beside_one_that_is_only_explained(tilesmith):
    store_transposes(tilesmith, ("NVIDIA H100", "sm_90"))
    options = ["--spec", TRANSPOSE, "--target", "gfx942"]
    (row,) = tilesmith.rows("compare", *options)
    assert [device["name"] for device in row["devices"]] == ["NVIDIA H100"]
    assert [(each["device"], each["measured"]) for each in row["explanations"]] == [
        ("NVIDIA H100", True),
        ("AMD Instinct MI300X", False),
    ]
    assert "MI300X, not measured" in tilesmith("compare", *options).out
    page = tilesmith("report", "-o", "-", *options).out
    (line,) = re.findall(r'<tr class="found"><th scope="row">10</th>(.*?)</tr>', page)
    assert html.escape("= tile[x][y];") in line and line.count("bank conflicts:") == 2

"""Specs and checks on whole programs, with the real compilers."""

import json
import re
import sqlite3

import pytest

PROGRAM = """#include <iostream>
#include <torch/extension.h>
#include <sizes.h>
#define ITEMS 4
namespace app {
constexpr int PAD = 0;
const float two = 2.0f, unused = 0;
const auto scale = 4.0f;
const float factor = scale / 2;
template <typename T> struct Twice {
    __device__ T operator()(T x) const { return x * factor; }
    void show() const { std::cout << "twice"; }
};
template <> struct Twice<c10::Half> {};
template <typename T, int TILE> __global__ void k(T *y, const T *x, int n) {
    __shared__ T staged[TILE * ITEMS + PAD + EXTRA];
    for (int first = 0; first < n; first += TILE) {
        staged[threadIdx.x * ITEMS] = x[(first + threadIdx.x) % n];
        __syncthreads();
        if (int i = first + threadIdx.x; i < n) y[i] = Twice<T>()(staged[threadIdx.x * ITEMS]);
    }
}
}
int n = 7;
void k(torch::Tensor y, torch::Tensor x) {
    const int tile = 32;
    app::k<float, tile><<<1, tile>>>(y.data_ptr<float>(), x.data_ptr<float>(), n);
}
"""
ARGUMENTS = [
    {"name": "y", "type": "f32", "count": "n", "role": "out"},
    {"name": "x", "type": "f32", "count": "n"},
    {"name": "n", "type": "i32", "value": "n"},
]
SMALL = (
    "__global__ void k(float *y, const float *x, int n) { y[threadIdx.x] = F * x[threadIdx.x]; }"
)
CPU = ["--device", "cpu", "--jobs", "1"]


def write_spec(tilesmith, source, **changes):
    tilesmith.write("project/src/k.cu", source)
    tilesmith.write("project/include/sizes.h", "enum { EXTRA = 0 };\n")
    spec = {
        "name": "k",
        "kernel": "k",
        "source": "src/k.cu",
        "shapes": [{"n": 32}],
        "parameters": {"TILE": [32]},
        "launch": {"block": "TILE", "grid": 1},
        "arguments": ARGUMENTS,
        "verify": "none",
        **changes,
    }
    return tilesmith.write("project/k.yaml", json.dumps(spec, indent=1))


@pytest.fixture
def nvidia(tilesmith):
    tilesmith.need_compiler("cuda")
    return ["--lanes", "none", "--target", "sm_90", "--jobs", "1", "--json"]


def test_a_file_is_checked_for_both_vendors_with_no_spec(tilesmith):
    tilesmith.need_compiler("cuda")
    tilesmith.need_compiler("hip")
    write_spec(tilesmith, PROGRAM)
    rows = tilesmith.rows("check", "project/src/k.cu")
    assert [(row["kernel"], row["target"], row["status"], row["line"]) for row in rows] == [
        ("app::k<float, 32>", "sm_90", "ok", 15),
        ("app::k<float, 32>", "gfx942", "ok", 15),
    ]
    assert rows[0]["shared_bytes"] == 512 and rows[0]["likely_lines"] == []


def test_parameters_replace_a_macro_a_constant_and_a_template_argument(tilesmith, nvidia):
    parameters = {"TILE": [32, 64], "ITEMS": [2], "PAD": [1], "ITMES": [1]}
    spec = write_spec(tilesmith, PROGRAM, kernel="app::k<float, TILE>", parameters=parameters)
    result = tilesmith("check", spec, *nvidia)
    assert [row["shared_bytes"] for row in result.rows] == [4 * 65, 4 * 129]
    assert result.err.count("own ITEMS (k.cu:4), PAD (k.cu:6)") == 1
    assert result.err.count("nothing uses") == 1 and "parameter ITMES" in result.err


def test_a_misspelt_parameter_gets_the_nearest_name(tilesmith):
    parameters = {"TILE": [32], "ITMES": [1]}
    spec = write_spec(tilesmith, PROGRAM, kernel="app::k<float, TILE>", parameters=parameters)
    assert "did you mean 'ITEMS'?" in tilesmith("tune", spec, *CPU).err


def test_no_parameter_breaks_a_librarys_header(tilesmith, nvidia):
    source = """#include <cub/block/block_reduce.cuh>
    __global__ void k(float *y, const float *x, int n) {
        using Reduce = cub::BlockReduce<T, BLOCK_THREADS>;
        __shared__ typename Reduce::TempStorage room;
        *y = Reduce(room).Sum(x[threadIdx.x]);
    }"""
    parameters = {"TILE": [64], "BLOCK_THREADS": [64], "T": ["float"]}
    spec = write_spec(tilesmith, source, parameters=parameters)
    assert tilesmith("check", spec, *nvidia).rows[0]["status"] == "ok"


def test_results_outlast_host_edits_but_not_a_header_named_by_a_macro(tilesmith):
    def measured(host):
        spec = write_spec(tilesmith, f'#define HEADER \\\n"f.h"\n#include HEADER\n{host}\n{SMALL}')
        return tilesmith.rows("tune", spec, *CPU)[0]["measured"]

    tilesmith.write("project/src/f.h", "#define F 2\n")
    assert measured("") == 1
    assert measured("#include <vector>\nint main() { k<<<1, 32>>>(0, 0, 0); }\n\n") == 0
    tilesmith.write("project/src/f.h", "#define F 3\n")
    assert measured("") == 1


def test_results_under_the_hash_of_whole_files_are_found(tilesmith):
    spec = write_spec(tilesmith, "#define F 2\n" + SMALL)
    assert tilesmith.rows("tune", spec, *CPU)[0]["measured"] == 1
    with sqlite3.connect(tilesmith.db) as connection:
        connection.execute("UPDATE problem SET hash = '91a6285346248aa192ed66567dbcdec0'")
    connection.close()
    assert tilesmith.rows("tune", spec, *CPU)[0]["measured"] == 0


@pytest.mark.parametrize(
    ("parameters", "given", "cause"),
    [
        ("float a", {"type": "i32", "value": 2}, "type float, but the spec gives v as i32"),
        ("long a", {"type": "i32", "value": 2}, "write 'type: i64'"),
        ("const float *a", {"type": "i32", "count": 2}, "gives v as a buffer of i32"),
        ("half *a", {"type": "bf16", "count": 2}, "write 'type: f16'"),
        ("float *a", {"type": "f32", "value": 2}, "a buffer has a 'count'"),
        ("float4 a", {"type": "float2", "value": 2}, "a struct of 16 bytes"),
        ("int a, float *b", {"type": "i32", "value": 2}, "takes 2 arguments (int, float *)"),
        ("double *a", {"type": "u8", "count": 8}, None),
        ("const float4 *__restrict__ a", {"type": "f32", "count": 8}, None),
        ("unsigned a", {"type": "i32", "value": 2}, None),
    ],
)
def test_arguments_are_held_against_the_signature(tilesmith, nvidia, parameters, given, cause):
    source = f"#include <cuda_fp16.h>\n__global__ void k({parameters}) {{}}"
    spec = write_spec(tilesmith, source, arguments=[{"name": "v", **given}])
    (row,) = tilesmith("check", spec, *nvidia, status=1 if cause else 0).rows
    assert row["status"] == ("launch_failed" if cause else "ok")
    assert not cause or ("k.yaml:" in row["message"] and cause in row["message"])


def test_amds_compiler_tells_a_signature_too(tilesmith):
    tilesmith.need_compiler("hip")
    spec = write_spec(tilesmith, "__global__ void k(float *y, const int *x, int n) {}")
    (row,) = tilesmith.rows("check", spec, "--lanes", "none", "--target", "gfx942", status=1)
    assert "argument 2 of k has the type int *" in row["message"]


@pytest.mark.parametrize(
    ("start", "use", "note"),
    [
        ("int f() { return rand(); }", "f()", "k.cu:2) was left out, since it is a host function"),
        ("int total;", "total", "is a host variable; pass it as an argument"),
        ("texture<int, 1> cells;", "tex1Dfetch(cells, 0)", "since it is a texture reference"),
        ("struct S { std::string s; };", "sizeof(S)", "needs std::string on line 2"),
        ("#include <ATen/ATen.h>", "at::Tensor().dim()", "PyTorch's headers are left out"),
        ("#include <glm/glm.hpp>", "glm::pi()", "glm:: is a library whose headers were left out"),
        ('#include "gone.h"', "GONE", "gone.h (FOLDER/k.cu:2). If the kernel needs one"),
    ],
)
def test_an_error_has_the_users_line_and_says_what_was_dropped(tilesmith, nvidia, start, use, note):
    kernel = f"__global__ void k(int *y) {{ *y = {use}; }}"
    source = f"#include <string>\n{start}\nvoid host() {{\n}}\n{kernel}"
    path = tilesmith.write("k.cu", source)
    (row,) = tilesmith("check", "k.cu", *nvidia, status=1).rows
    assert f"{path.resolve()}(5): error" in row["message"]
    assert note.replace("FOLDER", str(path.resolve().parent)) in row["message"]


def test_a_fragment_compiles_as_a_part_of_its_program_and_shows_its_lanes(tilesmith, nvidia):
    kernel = "__global__ void k(real *y) {\n*y += __shfl_down_sync(~0u, *y, 16) * SCALE;\n}"
    tilesmith.write("part.cuh", kernel)
    tilesmith.write("main.cu", 'typedef float real;\n#include "part.cuh"\nint main() {}')
    (row,) = tilesmith("check", "part.cuh", "-DSCALE=2", *nvidia).rows
    assert row["included_by"].endswith("/main.cu")
    assert [line["line"] for line in row["likely_lines"]] == [2]
    assert "did you mean 'k'" in tilesmith("check", "part.cuh", "--kernel", "kk", status=2).err


def test_a_projects_own_switch_for_amd_is_found(tilesmith):
    tilesmith.need_compiler("hip")
    branches = '#ifndef APP_USE_HIP\nasm("trap;");\n#endif'
    tilesmith.write("k.cu", f"__global__ void k() {{\n{branches}\n}}")
    (row,) = tilesmith.rows("check", "k.cu", "--target", "gfx942")
    assert row["added_options"] == ["-DAPP_USE_HIP"]
    assert "amd: [-DAPP_USE_HIP]" in tilesmith("init", "k.cu").out


@pytest.mark.parametrize(("otherwise", "options"), [("", ["-D__CUDACC__"]), ("enum { F };", [])])
def test_what_is_kept_for_nvcc_is_tried_on_amd(tilesmith, otherwise, options):
    tilesmith.need_compiler("hip")
    kept = f"#ifdef __CUDACC__\nconstexpr int F = 2;\n#else\n{otherwise}\n#endif"
    tilesmith.write("k.cu", f"{kept}\n{SMALL}")
    (row,) = tilesmith.rows("check", "k.cu", "--target", "gfx942")
    assert row["added_options"] == options


def test_a_switch_for_nvidia_is_defined_where_the_kernel_fails_without(tilesmith, nvidia):
    tilesmith.write("k.cu", f"#ifdef WITH_CUDA\nconstexpr int F = 2;\n#endif\n{SMALL}")
    assert tilesmith("check", "k.cu", *nvidia).rows[0]["added_options"] == ["-DWITH_CUDA"]


def test_a_warning_in_a_file_named_error_is_no_error(tilesmith, nvidia):
    tilesmith.write("includes/error.h", "__device__ inline int f() { int unread; return 1; }\n")
    tilesmith.write("k.cu", '#include "error.h"\n__global__ void k(int *y) { *y = f() + typo; }')
    (row,) = tilesmith("check", "k.cu", *nvidia, status=1).rows
    assert '"typo" is undefined' in row["message"] and "error.h" not in row["message"]


def test_old_cub_operators_work_with_one_header_of_cub(tilesmith, nvidia):
    reduce = "*y = cub::WarpReduce<int>(room).Reduce(*y, cub::Max());"
    body = f"__shared__ cub::WarpReduce<int>::TempStorage room; {reduce}"
    source = f"#include <cub/warp/warp_reduce.cuh>\n__global__ void k(int *y) {{ {body} }}"
    tilesmith.write("k.cu", source)
    assert tilesmith("check", "k.cu", *nvidia).rows[0]["status"] == "ok"


def test_the_macro_that_a_kernel_lies_under_is_defined(tilesmith, nvidia):
    kernel = "__global__ void k(float *y) { *y = 1; }"
    conditions = "#ifdef USE_A\n#if defined(USE_B)\n#if HAVE_C == 1\n"
    tilesmith.write("k.cu", f"{conditions}{kernel}\n" + 3 * "#endif\n")
    (row,) = tilesmith("check", "k.cu", *nvidia).rows
    assert sorted(row["added_options"]) == ["-DHAVE_C", "-DUSE_A", "-DUSE_B"]
    spec = tilesmith.write("k.yaml", tilesmith("init", "k.cu").out.replace("TODO", "1"))
    assert tilesmith("check", spec, "--sample", "0", *nvidia).rows[0]["status"] == "ok"


@pytest.mark.parametrize(
    ("condition", "options"),
    [
        ("defined(A) && defined B && C", ["-DA", "-DB", "-DC"]),
        ("DIM == 3 && (ORDER >= 2) && FAST > 0", ["-DDIM=3", "-DORDER=2", "-DFAST"]),
        ("(defined(A) || defined(B)) && defined(C)", ["-DA", "-DC"]),
        ("defined(A) && !defined(B) && __CUDA_ARCH__ >= 700", ["-DA"]),
    ],
)
def test_each_macro_of_a_compound_condition_is_defined(tilesmith, nvidia, condition, options):
    tilesmith.write("k.cu", f"#if {condition}\n__global__ void k(float *y) {{ *y = 1; }}\n#endif")
    assert tilesmith("check", "k.cu", *nvidia).rows[0]["added_options"] == options
    spec = tilesmith.write("k.yaml", tilesmith("init", "k.cu").out.replace("TODO", "1"))
    assert tilesmith("check", spec, "--sample", "0", *nvidia).rows[0]["status"] == "ok"


SWITCHED = """#if PRECISION == 2
typedef double Real;
#elif PRECISION == 1
typedef float Real;
#endif
#ifdef ON_GPU
#define BLOCK 4
#endif
extern Real *y;
__global__ void k(Real *y) { __shared__ Real tile[BLOCK]; tile[threadIdx.x] = *y; *y = *tile; }
"""


def test_the_macros_that_define_a_lacking_name_are_tried(tilesmith, nvidia):
    tilesmith.write("k.cu", SWITCHED)
    (row,) = tilesmith("check", "k.cu", *nvidia).rows
    assert row["added_options"] == ["-DPRECISION=2", "-DON_GPU"] and row["shared_bytes"] == 32
    (row,) = tilesmith("check", "k.cu", "-DPRECISION=1", *nvidia).rows
    assert row["added_options"] == ["-DON_GPU"] and row["shared_bytes"] == 16


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_a_spec_is_told_which_macro_a_lacking_name_needs(tilesmith, target):
    tilesmith.need_compiler("cuda" if target == "sm_90" else "hip")
    options = [f"--target={target}", "--lanes=none", "--json"]
    (row,) = tilesmith("check", write_spec(tilesmith, SWITCHED), *options, status=1).rows
    assert re.search(
        r"Real \(\S*k.cu:2\) lies under an #if that needs -DPRECISION=2;", row["message"]
    )
    assert "host variable" not in row["message"]


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_a_missing_header_is_named_where_an_if_calls_its_macro(tilesmith, target):
    tilesmith.need_compiler("cuda" if target == "sm_90" else "hip")
    body = "#if APP_HAS(SPEED)\n*y = 1;\n#endif"
    tilesmith.write("k.cu", f"#include <app/config.h>\n__global__ void k(int *y) {{\n{body}\n}}")
    (row,) = tilesmith("check", "k.cu", f"--target={target}", "--json", status=1).rows
    assert "were not found, and were left out: app/config.h" in row["message"]


@pytest.mark.parametrize(
    ("own", "includer"),
    [
        ("#ifdef FFT\nvoid go() { k<float2><<<1, 1>>>(0); }\n#endif", ""),
        (
            "template <class V> void go();\nint main() { go<float2>(); }\n"
            "template <class V> void go() { k<V><<<1, 1>>>(0); }",
            "",
        ),
        ("", "int main() { k<float2><<<1, 1>>>(0); }"),
    ],
    ids=["under an if", "through a prototype", "in the includer"],
)
def test_template_arguments_come_from_a_launch_anywhere(tilesmith, nvidia, own, includer):
    tilesmith.write("k.cuh", "template <class T> __global__ void k(T *y) { y->x = 1; }\n" + own)
    tilesmith.write("main.cu", '#include "k.cuh"\n' + includer)
    (row,) = tilesmith("check", "k.cuh", *nvidia).rows
    assert row["kernel"] == "k<float2>"


def test_a_pytorch_extensions_kernel_tunes_and_pytorchs_headers_are_not_read(tilesmith):
    source = """#include <torch/extension.h>
    template <class T> struct Sum { using Type = T; };
    template <> struct Sum<at::Half> { using Type = float; };
    template <> struct Sum<c10::complex<float>> {};
    template <class T> __global__ void k(T *y, const T *x, int n) {
        static_assert(sizeof(typename Sum<T>::Type) == 4, "the specialization is kept");
        CUDA_KERNEL_LOOP(i, n) y[i] = x[i] * 2;
    }
    void go(torch::Tensor y) { k<at::Half><<<1, 32>>>(y.data_ptr<at::Half>(), 0, 0); }"""
    tilesmith.write("project/include/torch/extension.h", "#error this is for the host\n{")
    arguments = [{**given, "type": given["type"].replace("f32", "f16")} for given in ARGUMENTS]
    spec = write_spec(
        tilesmith, source, kernel="k<at::Half>", arguments=arguments, include_dirs=["include"]
    )
    assert tilesmith.rows("tune", spec, *CPU)[0]["statuses"]["ok"] == 1
    assert "{name: x, type: f16, count: TODO}" in tilesmith("init", "project/src/k.cu").out


def test_a_struct_of_pytorchs_8_bit_floats_is_device_code(tilesmith, nvidia):
    tilesmith.write(
        "k.cu",
        """#include <c10/util/Float8_e4m3fn.h>
        struct Pair { c10::Float8_e4m3fn a, b; };
        __global__ void k(c10::Float8_e4m3fn *y, const float *x) { *(Pair *)y = {x[0], x[1]}; }""",
    )
    assert tilesmith("check", "k.cu", *nvidia).rows[0]["status"] == "ok"
    assert "{name: y, type: f8e4m3," in tilesmith("init", "k.cu").out


@pytest.mark.parametrize("header", ["cuda/helpers.h", "torch/helpers.h"])
def test_a_projects_folder_may_have_a_librarys_name(tilesmith, nvidia, header):
    tilesmith.write(f"project/src/{header}", "#include <vector>\nconstexpr int F = 2;\n")
    tilesmith.write("project/src/ops/k.cu", f'#include "{header}"\n{SMALL}')
    assert tilesmith("check", "project/src/ops/k.cu", *nvidia).rows[0]["status"] == "ok"


def test_a_tensor_accessor_is_drafted_as_a_struct(tilesmith):
    tilesmith.write(
        "k.cu",
        """#include <torch/extension.h>
        template <class T> __global__ void k(torch::PackedTensorAccessor32<T, 2> y) {
            if (threadIdx.x < y.size(0)) y[threadIdx.x][1] = 7;
        }""",
    )
    draft = tilesmith("init", "k.cu").out
    assert "- {name: data, type: f32, count: TODO, role: inout}" in draft
    for filled in "[1]", "[1]", "6", "[3, 2]", "[2, 1]":
        draft = re.sub(r"\[TODO\]|(?<=: )TODO", filled, draft, count=1)
    (row,) = tilesmith.rows("tune", tilesmith.write("k.yaml", draft), *CPU, "--budget", 1)
    assert row["statuses"]["ok"] == 1


def test_a_draft_is_refused_by_line_until_it_is_filled_in_and_then_fits(tilesmith, nvidia):
    tilesmith.write(
        "my kernels.cu",
        """#include <cstdint>
        typedef unsigned long long count_t;
        struct Grid { const float *cells, *edges; int width; bool wraps; };
        __constant__ float weights[3 * 3];
        template <typename T, int TILE_X>
        __global__ void k(T *sum, double *out, Grid grid, float2 shift, count_t n, uint16_t *) {
            sum[threadIdx.y] += weights[TILE_X % 9] * blockDim.x;
            out[threadIdx.x] = n;
        }
        void go() { dim3 block(32, 4); k<float, 8><<<1, block>>>(0, 0, {}, {}, 1, 0); }""",
    )
    draft = tilesmith("init", "my kernels.cu").out
    for line in [
        "kernel: k<float, TILE_X>",
        "default: {TILE_X: 8, BLOCK_X: 32, BLOCK_Y: 4}",
        "- {name: sum, type: f32, count: TODO, role: inout}",
        "- {name: out, type: f64, count: TODO, role: out}",
        "    - {name: edges, type: f32, count: TODO}",
        "    - {name: wraps, type: bool, value: TODO}",
        "- {name: shift, type: float2, value: TODO}",
        "- {name: n, type: u64, value: n}",
        "- {name: weights, type: f32, count: 9}",
    ]:
        assert line in draft
    lines = draft.splitlines()
    marked = [number for number, line in enumerate(lines, 1) if "TODO" in line.split("#")[0]]
    error = tilesmith("check", tilesmith.write("k.yaml", draft), status=2).err
    assert f"k.yaml:{marked[0]}: " in error and ", ".join(map(str, marked[1:])) in error
    spec = tilesmith.write("k.yaml", draft.replace("TODO", "1"))
    assert tilesmith("check", spec, "--sample", "0", *nvidia).rows[0]["status"] == "ok"

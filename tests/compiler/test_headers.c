/* Ordinary device code, with the headers that it includes, on all three compilers. */
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/rig.h"
#include "tuner/base/file.h"
#include "tuner/compiler/unit.h"
#include "tuner/source/signature.h"
#include "tuner/source/system_headers.h"

static test_rig rig;

/* Parameters with the names that headers like to use. */
static const char common_names[] = "#define T 4\n#define N 4\n#define I 4\n#define Size 4\n"
                                   "#define BLOCK_THREADS 64\n#define Group 1\n#define bits 3\n";

static bool is_cpu(void) {
    return rig.driver->is_host;
}

static void run_where_possible(const char *file, tsm_strings kernels) {
    tsm_text source = {0};
    rig_read_source(&rig, file, &source);
    const tsm_compile_request request = {
        .source = source.data, .defines = common_names, .kernels = kernels, .block_threads = 64};
    const int index = strcmp(rig.device.target, "cpu64") == 0;
    if (rig_open_device(&rig, index) == TSM_OK) {
        test_kernel kernel = rig_load(&rig, request);
        for (size_t i = 0; i < kernels.count; i++) {
            int out[2] = {0, 42};
            rig_select(&rig, &kernel, i);
            assert_ok(rig_run(&rig, &kernel, rig_grid(1, 64, 0), out, sizeof out, NULL),
                      &rig.error);
            if (out[0]) fail_msg("the check at %s:%d failed", file, out[0]);
        }
        rig_unload(&rig, &kernel);
    } else {
        print_message("compiled, but not run: %s\n", rig.error.message);
        tsm_binary binary = rig_compile(&rig, request);
        tsm_binary_free(&binary);
    }
    tsm_text_free(&source);
}

static void ordinary_code_holds(void **state) {
    rig_need_compiler(&rig, *state);
    run_where_possible(
        "tests/compiler/ordinary.cu",
        STRINGS("standard_library", "built_in", "small_floats", "directed_rounding", "groups"));
}

static void libcuda_and_hips_spellings_hold(void **state) {
    rig_need_compiler(&rig, *state);
    run_where_possible("tests/compiler/libcuda.cu", STRINGS("synchronization", "hip_spellings"));
}

static void cub_and_pytorch_hold(void **state) {
    rig_need_compiler(&rig, *state);
    run_where_possible("tests/compiler/libraries.cu",
                       STRINGS("cub_reductions", "cub_scans", "cub_copies", "pytorch"));
}

static void assert_compiles(const char *source, tsm_strings options) {
    tsm_binary binary = rig_compile(
        &rig, (tsm_compile_request){.source = source, .defines = common_names, .options = options});
    tsm_binary_free(&binary);
}

static void assert_fails(const char *source, const char *words) {
    tsm_binary binary;
    assert_ok(rig_try_compile(&rig, (tsm_compile_request){.source = source}, &binary), &rig.error);
    assert_false(binary.compiled);
    assert_contains(tsm_text_string(&binary.log), words);
    assert_int_equal(binary.unsupported, strstr(binary.log.data, "not runnable") != NULL);
    tsm_binary_free(&binary);
}

static void every_listed_header_can_be_included(void **state) {
    rig_need_compiler(&rig, *state);
    tsm_text source = {0};
    const tsm_system_header *header;
    for (size_t i = 0; (header = tsm_system_header_at(i)); i++)
        tsm_text_format(&source, "#include <%s%s>\n", header->name,
                        header->name[strlen(header->name) - 1] == '/' ? "any_header" : "");
    tsm_text_add(&source, "#line 7\nstatic_assert(__LINE__ == 7, \"\");\n__global__ void k() {}");
    assert_compiles(source.data, STRINGS("-std=c++11", "-O3", "--expt-relaxed-constexpr"));
    tsm_text_free(&source);
}

/* A whole program gets these through torch's headers, which are blanked. */
static void words_bring_their_headers(void **state) {
    rig_need_compiler(&rig, *state);
    assert_compiles(SOURCE(__global__ void k(half * h, nv_bfloat16 * b, uint32_t * u, bool *flag) {
                        static_assert(std::is_same<ulong, unsigned long>::value, "");
                        *u = __half2float(*h) + __bfloat162float(*b) > FLT_MAX && *flag;
                    }),
                    STRINGS("-DH=1", "-Da=2"));
    assert_compiles("__global__ void k(cufftComplex *z, cufftReal *x) { *x = cuCabsf(*z); }",
                    (tsm_strings){0});
}

static unsigned parts_for(const char *source) {
    const tsm_compile_request request = {.path = "k.cu", .source = source, .defines = ""};
    tsm_unit unit;
    assert_ok(tsm_unit_make(&request, TSM_DIALECT_CUDA, TSM_HEADERS_FIRST, &unit, &rig.error),
              &rig.error);
    const unsigned parts = unit.parts;
    tsm_unit_free(&unit);
    return parts;
}

/* <tilesmith.cuh> has such a struct, and the vendor's header would slow each of its compiles. */
static void a_sources_own_half_brings_no_header(void **state) {
    (void)state;
    const unsigned half = TSM_PART_BIT(HALF);
    assert_true(parts_for("half x;") & half);
    tsm_text own = {0};
    tsm_text_add(&own, "struct half { short code; }; half x;\n");
    tsm_probe_begin(&own);
    assert_false(parts_for(tsm_text_string(&own)) & half);
    tsm_text_free(&own);
    assert_true(parts_for("namespace own { struct half {}; } __half x;") & half);
    assert_true(parts_for("#include <cuda_fp16.h>\nnamespace own { struct half {}; } half x;") &
                half);
}

static void a_source_may_declare_what_a_header_would(void **state) {
    rig_need_compiler(&rig, *state);
    assert_compiles("typedef char int8_t;\nconstexpr float M_PI = 3;\n"
                    "__global__ void k(int8_t *x) { *x = M_PI; }",
                    (tsm_strings){0});
    assert_fails("typedef char int8_t;\n__global__ void k(int8_t *x) { *x = mistake; }", "mistake");
}

static void a_constexpr_function_needs_no_annotation(void **state) {
    rig_need_compiler(&rig, *state);
    assert_compiles("constexpr int twice(int x) { return 2 * x; }\n"
                    "__global__ void k(int *x) { *x = twice(*x); }",
                    (tsm_strings){0});
}

/* nvcc defines the macro, and so does NVRTC, but hipRTC does not. */
static void a_function_may_be_marked_for_nvcc_alone(void **state) {
    rig_need_compiler(&rig, *state);
    assert_compiles("#ifdef __CUDACC__\n__device__\n#endif\nint twice(int x) { return 2 * x; }\n"
                    "__global__ void k(int *x) { *x = twice(*x) + CLOCKS_PER_SEC; }",
                    (tsm_strings){0});
}

static void ptx_fails_only_a_kernel_that_comes_to_it(void **state) {
    rig_need_compiler(&rig, *state);
#define HELPER                                                                                     \
    "__device__ inline void copy(float *to, const float *from) {\n"                                \
    "    const unsigned near = __cvta_generic_to_shared(to);\n"                                    \
    "    asm volatile(\"cp.async.ca.shared.global [%0], [%1], 4;\" :: \"r\"(near), "               \
    "\"l\"(from));\n}\n"
    assert_compiles(HELPER "__global__ void k(float *x) { *x = 1; }", (tsm_strings){0});
    assert_fails(HELPER "__global__ void k(float *x) { copy(x, x); }", "cannot run PTX");
    assert_fails(HELPER "__global__ void k(float *x) { copy(x, x); }", ":3:");
    assert_compiles("__global__ void k() { asm volatile(\"s_nop 0\"); }", (tsm_strings){0});
#undef HELPER
}

static void assembly_has_gccs_spelling_too(void **state) {
    rig_need_compiler(&rig, *state);
    assert_compiles("__global__ void k() { __asm__ __volatile__(\"membar.gl;\"); }",
                    (tsm_strings){0});
}

static void a_macro_for_a_header_reaches_it(void **state) {
    rig_need_compiler(&rig, *state);
    static const char start[] = "#define __CUDA_NO_HALF_OPERATORS__\n#include <cuda_fp16.h>\n"
                                "__device__ half operator+(const half &a, const half &b) {\n"
                                "    return __hadd(a, b);\n}\n"
                                "__global__ void k(half *h) { h[0] = h[T] + h[N]; }";
    tsm_binary binary =
        rig_compile(&rig, (tsm_compile_request){.source = start,
                                                .defines = "#define T 1\n#define N 2\n"
                                                           "#define val 3\n#define h2 4\n"});
    tsm_binary_free(&binary);
}

static void hips_spellings_break_no_later_header(void **state) {
    rig_need_compiler(&rig, *state);
    assert_compiles(
        "#define CUB_IGNORE_DEPRECATED_API\n#include <hip/hip_runtime.h>\n"
        "#include <cub/block/block_reduce.cuh>\n"
        "__global__ void k(int *x) { *x = __any(*x) + sizeof(cub::BlockReduce<int, 64>); }",
        (tsm_strings){0});
}

static void a_grid_barrier_needs_a_gpu(void **state) {
    static const char grid[] = "#include <cooperative_groups.h>\n"
                               "__global__ void k() { cooperative_groups::this_grid().sync(); }";
    static const char cluster[] =
        "#include <cooperative_groups.h>\n"
        "__global__ void k() { cooperative_groups::this_cluster().sync(); }";
    rig_need_compiler(&rig, *state);
    if (is_cpu())
        assert_fails(grid, "not runnable on the cpu device: the kernel needs a barrier across");
    else
        assert_compiles(grid, (tsm_strings){0});
    if (is_cpu())
        assert_fails(cluster, "not runnable on the cpu device: the kernel needs thread-block");
    else if (rig.driver->vendor == TSM_VENDOR_AMD)
        assert_fails(cluster, "gfx942 has no thread-block clusters");
    else
        assert_compiles(cluster, (tsm_strings){0});
}

static void failures_name_their_cause(void **state) {
    rig_need_compiler(&rig, *state);
    assert_fails("__global__ void child() {}\n__global__ void k() { child<<<1, 1>>>(); }",
                 "dynamic parallelism");
    if (rig.driver->vendor == TSM_VENDOR_AMD) {
        assert_fails("#include <mma.h>\nusing namespace nvcuda;", "matrix instructions");
        assert_fails("#include <curand_kernel.h>\ncurandState *state;", "cannot use cuRAND");
        assert_fails("#include <cub/cub.cuh>\ncub::BlockRadixSort<int, 8, 1> *sort;",
                     "has only the reductions, scans, loads and stores of CUB");
        assert_fails("#include <cute/tensor.hpp>\nusing namespace cute;", "cannot use CuTe");
        assert_fails("#include <hipcub/none.hpp>\nnamespace own = hipcub;",
                     "that library's folder");
    }
    if (!is_cpu())
        assert_fails("__global__ void k(int *) {}\n__global__ void k(float *) {}", "of one name");
    static const char texture[] =
        "__global__ void k(float *y, cudaTextureObject_t t) { *y = tex2D<float4>(t, 1, 2).x; }";
    if (rig.driver->vendor == TSM_VENDOR_NVIDIA)
        assert_compiles(texture, (tsm_strings){0});
    else
        assert_fails(texture, "textures");
}

static void a_mistake_in_a_templates_signature_is_an_error(void **state) {
    rig_need_compiler(&rig, *state);
    const tsm_compile_request request = {
        .source = "template <class T> __global__ void k(unknown *x, T y) {}",
        .kernels = STRINGS("k<int>")};
    tsm_binary binary;
    assert_ok(rig_try_compile(&rig, request, &binary), &rig.error);
    assert_contains(tsm_text_string(&binary.log), "\"unknown\" is undefined");
    tsm_binary_free(&binary);
}

/* A precompiled header is an open file that has lost its name. */
static size_t nameless_files(void) {
    size_t count = 0;
    struct stat facts;
    for (int file = 3; file < 256; file++)
        count += fstat(file, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_nlink == 0 &&
                 facts.st_size > 1 << 20;
    return count;
}

/* The first compile reads the headers and the others do not, and the code is the same. */
static void headers_are_precompiled_once_and_leave_no_file(void **state) {
    rig_need_compiler(&rig, *state);
    static const char with_cub[] = "#include <cub/cub.cuh>\n__global__ void k(float *x) {\n"
                                   "    typedef cub::BlockReduce<float, BLOCK_THREADS> Reduce;\n"
                                   "    __shared__ Reduce::TempStorage room;\n"
                                   "    *x = Reduce(room).Reduce(x[threadIdx.x], cub::Max());\n}";
    static const char with_groups[] =
        "#include <cooperative_groups.h>\n__global__ void k(float *x) {\n"
        "    *x = cooperative_groups::this_grid().thread_rank() / BLOCK_THREADS;\n}";
    static const char *const defines[] = {
        "#define BLOCK_THREADS 64\n", "#define BLOCK_THREADS 128\n", "#define BLOCK_THREADS 64\n"};
    char folder[] = "/tmp/tilesmith-headers-XXXXXX";
    require(mkdtemp(folder));
    setenv("TMPDIR", folder, 1);
    const size_t before = nameless_files();
    tsm_hash identities[TSM_COUNT(defines)];
    for (size_t i = 0; i < TSM_COUNT(defines); i++) {
        const bool is_amd = rig.driver->vendor == TSM_VENDOR_AMD;
        const tsm_compile_request request = {.source = is_amd ? with_groups : with_cub,
                                             .defines = defines[i],
                                             .options = STRINGS("--pch")};
        tsm_binary binary = rig_compile(&rig, request);
        identities[i] = binary.identity;
        tsm_binary_free(&binary);
        assert_int_equal(nameless_files(), before + 1);
    }
    unsetenv("TMPDIR");
    assert_int_equal(rmdir(folder), 0);
    assert_false(tsm_hash_equal(identities[0], identities[1]));
    assert_true(tsm_hash_equal(identities[0], identities[2]));
}

static void a_precompiled_header_that_cannot_be_written_fails_no_compile(void **state) {
    rig_need_compiler(&rig, *state);
    struct rlimit usual;
    require(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    signal(SIGXFSZ, SIG_IGN);
    require(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, usual.rlim_max}) == 0);
    static const char source[] = "#include <cuda_fp16.h>\n__global__ void k(half *x) { *x = 1; }";
    tsm_binary binary;
    const tsm_status status =
        rig_try_compile(&rig, (tsm_compile_request){.source = source}, &binary);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_ok(status, &rig.error);
    assert_string_equal(tsm_text_string(&binary.log), "");
    assert_true(binary.compiled);
    tsm_binary_free(&binary);
    assert_compiles(source, (tsm_strings){0});
}

#define EVERYWHERE(test) RIG_TEST(test, "gfx942"), RIG_TEST(test, "sm_90"), RIG_TEST(test, "cpu32")

int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        EVERYWHERE(ordinary_code_holds),
        RIG_TEST(ordinary_code_holds, "cpu64"),
        EVERYWHERE(libcuda_and_hips_spellings_hold),
        RIG_TEST(libcuda_and_hips_spellings_hold, "cpu64"),
        EVERYWHERE(cub_and_pytorch_hold),
        RIG_TEST(cub_and_pytorch_hold, "cpu64"),
        EVERYWHERE(every_listed_header_can_be_included),
        EVERYWHERE(words_bring_their_headers),
        cmocka_unit_test(a_sources_own_half_brings_no_header),
        EVERYWHERE(a_source_may_declare_what_a_header_would),
        RIG_TEST(a_macro_for_a_header_reaches_it, "sm_90"),
        EVERYWHERE(a_constexpr_function_needs_no_annotation),
        EVERYWHERE(a_function_may_be_marked_for_nvcc_alone),
        RIG_TEST(ptx_fails_only_a_kernel_that_comes_to_it, "gfx942"),
        RIG_TEST(assembly_has_gccs_spelling_too, "sm_90"),
        RIG_TEST(hips_spellings_break_no_later_header, "sm_90"),
        EVERYWHERE(a_grid_barrier_needs_a_gpu),
        EVERYWHERE(failures_name_their_cause),
        RIG_TEST(a_mistake_in_a_templates_signature_is_an_error, "sm_90"),
        RIG_TEST(headers_are_precompiled_once_and_leave_no_file, "gfx942"),
        RIG_TEST(headers_are_precompiled_once_and_leave_no_file, "sm_90"),
        RIG_TEST(a_precompiled_header_that_cannot_be_written_fails_no_compile, "sm_90"),
    };
    if (count > 1) cmocka_set_test_filter(words[1]);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_close(&rig);
    return failures;
}

/* What NVRTC and hipRTC must make of the same CUDA source, read from the code that they produce. */
#include <stdio.h>

#include "tests/support/rig.h"
#include "tuner/base/file.h"
#include "tuner/base/random.h"
#include "tuner/compiler/cuda/output.h"
#include "tuner/compiler/hip/budget.h"
#include "tuner/driver/hip/metadata.h"

static test_rig rig;

/* 144 values that stay live across a loop. */
static const char hungry[] = "__global__ void BOUNDS k(float *x, int n) {\n"
                             "    float a[144];\n"
                             "#pragma unroll\n"
                             "    for (int i = 0; i < 144; i++) a[i] = x[i + 144 * threadIdx.x];\n"
                             "#pragma unroll 1\n"
                             "    for (int j = 0; j < n; j++) {\n"
                             "#pragma unroll\n"
                             "        for (int i = 0; i < 144; i++) a[i] = __sinf(a[i]);\n"
                             "    }\n"
                             "#pragma unroll\n"
                             "    for (int i = 0; i < 144; i++) x[i + 144 * threadIdx.x] = a[i];\n"
                             "}\n";

static tsm_resources resources_with(const char *bounds, uint32_t budget) {
    char defines[64];
    snprintf(defines, sizeof defines, "#define BOUNDS %s\n", bounds);
    tsm_binary binary = rig_compile(&rig, (tsm_compile_request){.source = hungry,
                                                                .defines = defines,
                                                                .block_threads = 256,
                                                                .register_budget = budget});
    const tsm_resources resources = binary.resources;
    tsm_binary_free(&binary);
    return resources;
}

static void a_register_budget_holds(void **state) {
    rig_need_compiler(&rig, *state);
    const tsm_resources unlimited = resources_with("", 0), roomy = resources_with("", 128);
    const tsm_resources tight = resources_with("__launch_bounds__(256)", 64);
    print_message("%s: %d registers; with budgets of 128 and 64, %d and %d\n", (char *)*state,
                  unlimited.registers, roomy.registers, tight.registers);
    assert_true(unlimited.registers > 128 && unlimited.spill_bytes == 0);
    assert_in_range(roomy.registers, 65, 128);
    assert_in_range(tight.registers, 24, 64);
    assert_true(tight.spill_bytes > roomy.spill_bytes && roomy.spill_bytes > 0);
}

static void a_register_budget_holds_for_each_kernel(void **state) {
    rig_need_compiler(&rig, *state);
    tsm_text source = {0};
    tsm_text_format(&source, "__global__ void light(int *x) { *x = 1; }\n%s", hungry);
    tsm_compile_request request = {.source = source.data,
                                   .defines = "#define BOUNDS __launch_bounds__(256)\n",
                                   .kernels = STRINGS("light", "k"),
                                   .block_threads = 256,
                                   .register_budget = 64};
    tsm_binary binary = rig_compile(&rig, request);
    assert_contains(rig_name(&binary, 0), "light");
    assert_string_equal(rig_name(&binary, 1), "_Z1kPfi");
    assert_true(binary.resources.registers < 24);
    if (rig.driver->vendor == TSM_VENDOR_AMD) {
        tsm_hip_kernel second;
        require(tsm_hip_kernel_read(binary.code.data, binary.code.length, "_Z1kPfi", &second));
        assert_in_range(second.resources.registers, 24, 64);
    } else {
        tsm_binary_free(&binary);
        request.defines = "#define BOUNDS __maxnreg__(128)\n";
        assert_ok(rig_try_compile(&rig, request, &binary), &rig.error);
        assert_false(binary.compiled);
        assert_contains(tsm_text_string(&binary.log), "k takes 128");
    }
    tsm_binary_free(&binary);
    tsm_text_free(&source);
}

/* A tile of 32 KiB leaves two waves on a SIMD, which have 256 registers each. */
static void registers_that_shared_memory_leaves_spare_break_no_budget(void **state) {
    rig_need_compiler(&rig, *state);
    tsm_text source = {0};
    tsm_text_format(&source,
                    "__shared__ float tile[8192];\n"
                    "#define __sinf(v) __sinf(v + atomicAdd(&tile[j], 1))\n%s",
                    hungry);
    tsm_binary binary = rig_compile(&rig, (tsm_compile_request){.source = source.data,
                                                                .defines = "#define BOUNDS\n",
                                                                .block_threads = 256,
                                                                .register_budget = 64});
    print_message("%d registers\n", binary.resources.registers);
    assert_int_equal(binary.resources.shared_bytes, 32768);
    assert_in_range(binary.resources.registers, 24, 256);
    tsm_binary_free(&binary);
    tsm_text_free(&source);
}

static void registers_are_spare_only_up_to_the_waves_that_shared_memory_allows(void **state) {
    static const struct {
        int shared_bytes, threads, registers;
        bool are_spare;
    } rows[] = {{65536, 256, 256, true},  {32768, 256, 128, true},  {32768, 256, 257, false},
                {16384, 256, 129, false}, {32768, 1024, 72, false}, {4096, 256, 24, false},
                {0, 64, 64, false}};
    tsm_hip_rtc rtc;
    tsm_hip_comgr comgr;
    char release[32];
    rig_need_compiler(&rig, *state);
    require(!tsm_hip_rtc_load(&rtc, release, NULL) && tsm_hip_comgr_find(&rtc, &comgr));
    for (size_t i = 0; i < TSM_COUNT(rows); i++) {
        const tsm_hip_kernel kernel = {
            .resources = {.registers = rows[i].registers, .shared_bytes = rows[i].shared_bytes},
            .max_threads = rows[i].threads};
        assert_int_equal(tsm_hip_registers_are_spare(&comgr, *state, &kernel), rows[i].are_spare);
    }
}

/* Two blocks of 1,024 threads leave a thread 32 registers on sm_90, and 64 on gfx942. */
static void the_second_launch_bound_counts_blocks(void **state) {
    rig_need_compiler(&rig, *state);
    const int registers = resources_with("__launch_bounds__(1024, 2)", 0).registers;
    assert_int_equal(registers, rig.driver->vendor == TSM_VENDOR_AMD ? 64 : 32);
    /* A budget takes the place of NVIDIA's bounds, and must not undo them. */
    if (rig.driver->vendor == TSM_VENDOR_NVIDIA)
        assert_int_equal(resources_with("__launch_bounds__(1024, 2)", 200).registers, 32);
}

static void cuda_source_compiles_unchanged_and_runs_where_it_can(void **state) {
    rig_need_compiler(&rig, *state);
    tsm_text source = {0};
    rig_read_source(&rig, "tests/compiler/dialect.cu", &source);
    const tsm_compile_request request = {.source = source.data,
                                         .defines = "#define T 4\n#define N 4\n",
                                         .options = STRINGS("-DU=1", "--fmad=false", "-lineinfo")};
    if (rig_open_device(&rig, 0) == TSM_OK) {
        test_kernel kernel = rig_load(&rig, request);
        int out[4] = {0};
        struct {
            int one;
            float tie;
        } given = {1, 1 + 0x1p-8f};
        assert_ok(rig_run(&rig, &kernel, rig_grid(1, rig.device.warp_size, 0), out, sizeof out,
                          (void *[]){NULL, &given}),
                  &rig.error);
        if (out[0]) fail_msg("the check at dialect.cu:%d failed", out[0]);
        assert_int_equal(out[3], rig.device.warp_size);
        rig_unload(&rig, &kernel);
    } else {
        print_message("compiled, but not run: %s\n", rig.error.message);
        tsm_binary binary = rig_compile(&rig, request);
        tsm_binary_free(&binary);
    }
    tsm_text_free(&source);
}

static void a_target_that_would_crash_hiprtc_is_unavailable(void **state) {
    rig_need_compiler(&rig, *state);
    static const char *const rows[][2] = {
        {"gfx999", "cannot compile for gfx999"},  {"gfx999", " gfx90a "},
        {"gfx94", "cannot compile for gfx94;"},   {"gfx942:xnack", "features"},
        {"gfx942:sramecc+:sramecc-", "features"}, {"gfx1100:xnack-", "features"},
        {"gfx900:sramecc+", "features"},
    };
    for (size_t i = 0; i < TSM_COUNT(rows); i++) {
        tsm_binary binary;
        const tsm_compile_request request = {.target = rows[i][0], .source = "?"};
        assert_int_equal(rig_try_compile(&rig, request, &binary), TSM_ERROR_UNAVAILABLE);
        assert_contains(rig.error.message, rows[i][1]);
    }
}

static void hiprtc_failures_say_their_cause(void **state) {
    rig_need_compiler(&rig, *state);
    static const char *const rows[][2] = {
        {SOURCE(__global__ void k(int *x) {
             __shared__ int tile[50000];
             atomicAdd(&tile[*x], 1);
             *x = tile[1];
         }),
         "needs 200000 bytes of shared memory, and gfx942 has 65536"},
        {SOURCE(__global__ void k(int *x) { asm("mov.u32 %0, %%laneid;"
                                                : "=r"(*x)); }),
         "gfx942 cannot run PTX"},
        {"__device__ int k;", "k is not a __global__ function"},
    };
    for (size_t i = 0; i < TSM_COUNT(rows); i++) {
        tsm_binary binary;
        assert_ok(rig_try_compile(&rig, (tsm_compile_request){.source = rows[i][0]}, &binary),
                  &rig.error);
        assert_false(binary.compiled);
        assert_contains(tsm_text_string(&binary.log), rows[i][1]);
        tsm_binary_free(&binary);
    }
}

static void nvrtcs_errors_are_told_by_their_severity(void **state) {
    (void)state;
    static const char *const errors[] = {
        "k.cu(3): error: identifier \"x\" is undefined\n  x = 1;",
        "k.cu(1): error #35-D: #error directive: (2): warning: no",
        "k.cu(1): catastrophic error: cannot open source file \"a.h\"",
        "Command-line error: invalid macro definition",
        "ptxas application ptx input, line 21; error   : Unknown modifier",
        "ptxas fatal   : Ptx assembly aborted due to errors",
        "nvrtc: error: unrecognized option --x found"};
    static const char others[] = "error/fatal.cu(2): warning #177-D: error: unused\n  int error;\n"
                                 "error/fatal.cu(2): remark #181-D: a fatal habit\n"
                                 "ptxas info    : Compiling entry function 'mean_error'\n"
                                 "ptxas warning : Local memory used for function 'fatal'\n"
                                 "1 error detected in the compilation of \"k.cu\".\n";
    for (size_t i = 0; i < TSM_COUNT(errors); i++) {
        tsm_text log = {0}, found = {0};
        tsm_text_format(&log, "%s%s\n%s", others, errors[i], others);
        tsm_cuda_read_errors(tsm_text_string(&log), &found);
        assert_string_equal(tsm_text_string(&found), errors[i]);
        tsm_text_free(&log);
        tsm_text_free(&found);
    }
}

static void a_missing_scratch_folder_is_the_machines_fault(void **state) {
    rig_need_compiler(&rig, *state);
    tsm_binary binary;
    const char *usual = getenv("TMPDIR");
    char *saved = strdup(usual ? usual : "/tmp");
    require(saved);
    setenv("TMPDIR", "/dev/null/absent", 1);
    const tsm_status status =
        rig_try_compile(&rig, (tsm_compile_request){.source = "__global__ void k() {}"}, &binary);
    setenv("TMPDIR", saved, 1);
    free(saved);
    assert_int_equal(status, TSM_ERROR_IO);
    assert_contains(rig.error.message, "/dev/null/absent");
    tsm_binary_free(&binary);
}

static void the_lane_count_has_its_old_names(void **state) {
    rig_need_compiler(&rig, *state);
    const char *source = "static_assert(__AMDGCN_WAVEFRONT_SIZE == TSM_WARP_SIZE);\n"
                         "static_assert(__AMDGCN_WAVEFRONT_SIZE__ == TSM_WARP_SIZE);\n"
                         "__global__ void k() {}";
    tsm_binary binary = rig_compile(&rig, (tsm_compile_request){.source = source});
    tsm_binary_free(&binary);
}

static void metadata_is_read_and_damage_is_survived(void **state) {
    rig_need_compiler(&rig, *state);
    tsm_binary binary = rig_compile(
        &rig, (tsm_compile_request){
                  .source = "static_assert(TSM_WARP_SIZE == 32 && UINT8_MAX);\n"
                            "__global__ void k(int *x, char c, double4 d) { *x = blockDim.x; }",
                  .options = STRINGS("--use_fast_math", "--pre-include=stdint.h"),
                  .block_threads = 96});
    tsm_hip_kernel kernel;
    const size_t size = binary.code.length, sizes[] = {8, 1, 32};
    require(tsm_hip_kernel_read(binary.code.data, size, binary.names.data, &kernel));
    assert_true(kernel.max_threads == 96 && kernel.argument_count == 3);
    assert_memory_equal(kernel.argument_sizes, sizes, sizeof sizes);
    tsm_random random = {1};
    for (int round = 0; round < 2000; round++) {
        const size_t kept = round % 8 ? size : 1 + tsm_random_below(&random, size);
        char *damaged = malloc(kept);
        require(damaged);
        memcpy(damaged, binary.code.data, kept);
        for (int i = 0; i < 3; i++)
            damaged[tsm_random_below(&random, kept)] = (char)tsm_random_below(&random, 256);
        if (tsm_hip_kernel_read(damaged, kept, binary.names.data, &kernel))
            assert_true(kernel.max_threads > 0 && kernel.resources.shared_bytes >= 0);
        free(damaged);
    }
    tsm_binary_free(&binary);
}

/* AMD comes first: a HIP from conda needs its own libstdc++, which is newer than the one that
 * another library would bring in. */
int main(int count, char **words) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_register_budget_holds, "gfx942"),
        RIG_TEST(a_register_budget_holds, "sm_90"),
        RIG_TEST(a_register_budget_holds_for_each_kernel, "gfx942"),
        RIG_TEST(a_register_budget_holds_for_each_kernel, "sm_90"),
        RIG_TEST(registers_that_shared_memory_leaves_spare_break_no_budget, "gfx942"),
        RIG_TEST(registers_are_spare_only_up_to_the_waves_that_shared_memory_allows, "gfx942"),
        RIG_TEST(the_second_launch_bound_counts_blocks, "gfx942"),
        RIG_TEST(the_second_launch_bound_counts_blocks, "sm_90"),
        RIG_TEST(cuda_source_compiles_unchanged_and_runs_where_it_can, "gfx942"),
        RIG_TEST(cuda_source_compiles_unchanged_and_runs_where_it_can, "sm_90"),
        RIG_TEST(a_target_that_would_crash_hiprtc_is_unavailable, "gfx942"),
        RIG_TEST(hiprtc_failures_say_their_cause, "gfx942"),
        cmocka_unit_test(nvrtcs_errors_are_told_by_their_severity),
        RIG_TEST(a_missing_scratch_folder_is_the_machines_fault, "gfx942"),
        RIG_TEST(the_lane_count_has_its_old_names, "gfx1100"),
        RIG_TEST(metadata_is_read_and_damage_is_survived, "gfx1100"),
    };
    if (count > 1) cmocka_set_test_filter(words[1]);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_close(&rig);
    return failures;
}

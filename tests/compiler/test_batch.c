/* Configurations that share a translation unit get the code that each would get alone. */
#include <stdio.h>

#include "tests/support/rig.h"
#include "tuner/compiler/batch.h"

enum { COUNT = 4 };

static test_rig rig;

static const char tiled[] = "#include <stdint.h>\n"
                            "#ifndef STEP\n#define STEP (W / 8)\n#endif\n"
                            "static_assert(W > 0, \"W is too small\");\n"
                            "template <int Width> __global__ void k(float *x, uint32_t n) {\n"
                            "    __shared__ float tile[Width];\n"
                            "    tile[threadIdx.x] = x[n * STEP + threadIdx.x];\n"
                            "    __syncthreads();\n"
                            "    x[threadIdx.x] = tile[Width - 1 - threadIdx.x];\n"
                            "}\n";

/* Returns how many of the binaries came from a unit. */
static int compare_with_alone(const char *source, const char *kernel, const int widths[COUNT]) {
    char defines[COUNT][32];
    tsm_compile_request requests[COUNT];
    tsm_binary binaries[COUNT] = {0};
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(defines[i], sizeof defines[i], "#define W %d\n", widths[i]);
        requests[i] = (tsm_compile_request){
            rig.device.target, "/kernels/test.cu", source,
            defines[i],        {&kernel, 1},       .block_threads = (uint32_t)abs(widths[i])};
    }
    tsm_batcher batcher = {tsm_toolchain_of(rig.driver), rig.compiler};
    assert_ok(tsm_batch_compile(&batcher, requests, COUNT, binaries, &rig.error), &rig.error);
    int shared = 0;
    for (size_t i = 0; i < COUNT; i++) {
        tsm_binary alone = {0};
        assert_ok(batcher.toolchain->compile(rig.compiler, &requests[i], &alone, &rig.error),
                  &rig.error);
        assert_int_equal(binaries[i].compiled, widths[i] > 0);
        assert_string_equal(tsm_text_string(&binaries[i].log), tsm_text_string(&alone.log));
        assert_true(tsm_hash_equal(binaries[i].identity, alone.identity));
        assert_memory_equal(&binaries[i].resources, &alone.resources, sizeof alone.resources);
        for (size_t j = 0; alone.compiled && j < i; j++)
            assert_int_equal(tsm_hash_equal(binaries[j].identity, alone.identity),
                             widths[i] == widths[j]);
        shared += binaries[i].code.length > alone.code.length;
        tsm_binary_free(&alone);
    }
    for (size_t i = 0; i < COUNT; i++) tsm_binary_free(&binaries[i]);
    return shared;
}

static const int good[COUNT] = {64, 128, 64, 256};

/* The last keeps the binary that it was held against. */
static void a_unit_gives_each_its_own_code(void **state) {
    rig_need_compiler(&rig, *state);
    assert_int_equal(compare_with_alone(tiled, "k<W>", good), COUNT - 1);
}

static void a_kernel_with_a_c_name_shares_a_unit_too(void **state) {
    rig_need_compiler(&rig, *state);
    static const char source[] = "extern \"C\" __global__ void k(int *x) { *x = W; }";
    assert_int_equal(compare_with_alone(source, "k", good), COUNT - 1);
}

static void a_bad_configuration_costs_only_itself(void **state) {
    rig_need_compiler(&rig, *state);
    assert_int_equal(compare_with_alone(tiled, "k<W>", (const int[]){64, -64, 128, 256}), 0);
}

static void what_a_unit_would_change_is_compiled_alone(void **state) {
    rig_need_compiler(&rig, *state);
    static const char *const sources[] = {
        "extern \"C\" __global__ void k(int *x) { *x = W * sizeof __func__; }",
        "__device__ int table[2] = {W};\n__global__ void k(int *x) { *x = table[*x]++; }",
        /* In a namespace, this overload hides the built-in one. */
        "__device__ int fabsf(int a) { return a; }\n"
        "__global__ void k(float *x) { *x = W * fabsf(*x); }",
    };
    for (size_t i = 0; i < TSM_COUNT(sources); i++)
        assert_int_equal(compare_with_alone(sources[i], "k", good), 0);
}

#define ON_BOTH(test) RIG_TEST(test, "gfx942"), RIG_TEST(test, "sm_90")

int main(void) {
    const struct CMUnitTest tests[] = {
        ON_BOTH(a_unit_gives_each_its_own_code),
        ON_BOTH(a_kernel_with_a_c_name_shares_a_unit_too),
        ON_BOTH(a_bad_configuration_costs_only_itself),
        ON_BOTH(what_a_unit_would_change_is_compiled_alone),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    rig_close(&rig);
    return failures;
}

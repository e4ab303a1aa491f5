#include "tests/support/unit.h"

#include <math.h>

#include "tuner/model/problem.h"
#include "tuner/spec/load.h"

static const tsm_device device = {.arch = "gfx942",
                                  .vendor = TSM_VENDOR_AMD,
                                  .warp_size = 64,
                                  .max_threads = 1024,
                                  .max_shared_bytes = 65536};

static tsm_spec *load(const char *rest) {
    tsm_text text = {0};
    tsm_spec *spec;
    tsm_error error;
    tsm_text_format(&text, "shapes: [{n: 1000, t: f16}]\nparameters: {B: [64, 0, 2048]}\n%s", rest);
    assert_ok(tsm_spec_parse("s.yaml", text.data, text.length, true, &spec, &error), &error);
    tsm_text_free(&text);
    return spec;
}

/* The last call that was bound borrows from these. */
static tsm_spec *bound_spec;
static tsm_problem bound_problem;

static tsm_status bind_at(const char *rest, uint16_t index, tsm_call *call, tsm_error *error) {
    tsm_spec_free(bound_spec);
    bound_spec = load(rest);
    tsm_problem_init(&bound_problem, bound_spec, bound_spec->shapes.items, &device);
    return tsm_problem_bind(&bound_problem, &(tsm_config){{index}}, call, error);
}

static uint64_t elements_of(const tsm_call *call, size_t index) {
    tsm_buffer_size size;
    require(tsm_call_size(call, index, &size, NULL));
    return size.elements;
}

static void works_out_a_call(void **state) {
    tsm_call call;
    tsm_error error;
    (void)state;
    assert_ok(
        bind_at("launch: {block: [warp_size, 2], grid: ceil_div(n, B), registers: B / 2}\n"
                "arguments:\n"
                "- {name: m, type: tensor_map, of: x, dims: [n, 2], box: [B, 1], swizzle: 128}\n"
                "- {name: x, type: t, count: 2 * n, fill: [-1, n / 4]}\n"
                "- {name: s, type: u8, count: B, role: scratch}\n",
                0, &call, &error),
        &error);
    assert_memory_equal(&call.launch, &((tsm_launch){{16, 1, 1}, {64, 2, 1}}), sizeof call.launch);
    assert_int_equal(call.register_budget, 32);
    tsm_tensor_map map;
    double low, high;
    require(tsm_call_map(&call, 0, &map, NULL));
    assert_true(map.type == TSM_F16 && map.rank == 2 && map.swizzle_bytes == 128);
    assert_true(map.dims[0] == 1000 && map.box[0] == 64);
    assert_ok(tsm_problem_fill(&bound_problem, 1, &low, &high, &error), &error);
    assert_true(tsm_call_type(&call, 1) == TSM_F16 && low == -1 && high == 250);
    assert_int_equal(elements_of(&call, 1), 2000);
    assert_int_equal(elements_of(&call, 2), 64);
}

static void writes_scalars_as_the_kernel_takes_them(void **state) {
    static const struct {
        const char *type, *value;
        uint64_t bits;
    } cases[] = {
        {"i8", "-128", 0x80},
        {"u16", "65535", 0xffff},
        {"i32", "1e6", 1000000},
        {"i64", "2 ** 62 + 1", 0x4000000000000001},
        {"f16", "1", 0x3c00},
        {"t", "-65504", 0xfbff},
        {"f16", "2049", 0x6800}, /* a tie, to even */
        {"f16", "2051", 0x6802},
        {"f16", "2047.9", 0x6800},
        {"f16", "6e-8", 0x0001},
        {"f16", "0", 0},
        {"f16", "-.inf", 0xfc00},
        {"bf16", "0.1", 0x3dcd},
        {"bf16", "inf", 0x7f80},
        {"bool", "true", 1},
        {"f8e4m3", "-448", 0xfe},
        {"f8e5m2", "1.5", 0x3e},
        {"f8e4m3fnuz", "1", 0x40},
        {"f8e5m2fnuz", "57344", 0x7f},
        {"f32", "0.5", 0x3f000000},
        {"f32", "250.0 / n", 0x3e800000},
        {"f64", "B", 0x4050000000000000},
    };
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_text text = {0};
        tsm_call call;
        tsm_error error;
        tsm_text_format(&text, "arguments: [{name: v, type: %s, value: %s}]", cases[i].type,
                        cases[i].value);
        assert_ok(bind_at(text.data, 0, &call, &error), &error);
        uint64_t bits;
        require(tsm_call_scalar(&call, 0, &bits, NULL));
        assert_memory_equal(&bits, &cases[i].bits, tsm_call_layout(&call, 0).size);
        tsm_text_free(&text);
    }
}

static void blames_the_spec_for_what_no_configuration_mends(void **state) {
    static const char *const cases[][2] = {
        {"arguments: [{name: v, type: i32, value: n ** 4}]",
         "s.yaml:3: the value of v is 1000000000000, which does not fit in i32 ('n ** 4' at "
         "n=1000)"},
        {"arguments: [{name: v, type: u8, value: -1}]", "does not fit in u8"},
        {"arguments: [{name: v, type: t, value: 1e5}]", "does not fit in f16"},
        {"arguments: [{name: v, type: bool, value: 2}]", "does not fit in bool"},
        {"arguments: [{name: v, type: f8e4m3, value: inf}]", "does not fit in f8e4m3"},
        {"arguments: [{name: v, type: i8, count: 1, fill: 0.5}]", "does not fit in i8"},
        {"arguments: [{name: v, type: u8, count: 1, fill: [0, 257]}]", "does not fit in u8"},
        {"arguments: [{name: v, type: f32, count: 1, fill: [1, 1]}]", "empty range"},
        {"arguments: [{name: v, type: f32, count: n ** 5}]", "the limit is 68719476736"},
        {"arguments: [{name: v, type: f32, count: n - n}]", "must be at least 1"},
        {"arguments: [{name: v, type: f32, count: n ** 7}]", "overflow"},
    };
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_call call;
        tsm_error error;
        assert_int_equal(bind_at(cases[i][0], 0, &call, &error), TSM_ERROR_INPUT);
        assert_contains(error.message, cases[i][1]);
    }
}

static void refuses_one_configuration_and_still_sizes_buffers(void **state) {
    static const struct {
        const char *launch;
        uint16_t index;
        const char *cause;
    } cases[] = {
        {"block: 1, grid: n / B", 1, "s.yaml:3: division by zero ('n / B' at B=0,n=1000)"},
        {"block: 1, grid: n / B", 2, "the grid's x is 0"},
        {"block: B, grid: 1", 2, "2048 threads is past the device's limit of 1024"},
        {"block: 1, grid: 1, shared_bytes: B * 64", 2, "131072 bytes of shared memory, and 65536"},
    };
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_text text = {0};
        tsm_call call;
        tsm_error error;
        tsm_text_format(&text, "launch: {%s}\narguments: [{name: x, type: i8, count: n}]",
                        cases[i].launch);
        assert_int_equal(bind_at(text.data, cases[i].index, &call, &error), TSM_ERROR_REFUSED);
        assert_contains(error.message, cases[i].cause);
        assert_int_equal(elements_of(&call, 0), 1000);
        tsm_text_free(&text);
    }
}

static void builds_the_key_from_a_typed_shape(void **state) {
    tsm_spec *spec = load("kernel: k\nwork: {flops: 2.5 * n}\n"
                          "arguments: [{name: x, type: t, count: n}]");
    tsm_arena arena = {0};
    tsm_error error;
    tsm_shape shape;
    tsm_problem problem;
    tsm_key key;
    double flops, bytes;
    (void)state;
    assert_ok(tsm_shape_parse(spec, "t=bf16, n=1e3", &arena, &shape, &error), &error);
    tsm_problem_init(&problem, spec, &shape, &device);
    assert_ok(tsm_problem_key(&problem, &arena, &key, &error), &error);
    assert_string_equal(key.shape, "n=1000,t=bf16");
    assert_string_equal(key.kernel, "k");
    assert_string_equal(key.arch, "gfx942");
    tsm_problem_work(&problem, NULL, &flops, &bytes);
    assert_true(flops == 2500 && isnan(bytes));
    static const char *const wrong[][2] = {{"n=1", "needs a value for t"},
                                           {"n=x,t=f16", "n must be a whole number"},
                                           {"n=1,t=f17", "not 'f17'"},
                                           {"n=1,t=f16,m=2", "have no 'm'; they have n, t"}};
    for (size_t i = 0; i < TSM_COUNT(wrong); i++) {
        assert_int_equal(tsm_shape_parse(spec, wrong[i][0], &arena, &shape, &error),
                         TSM_ERROR_INPUT);
        assert_contains(error.message, wrong[i][1]);
    }
    tsm_arena_free(&arena);
    tsm_spec_free(spec);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(works_out_a_call),
        cmocka_unit_test(writes_scalars_as_the_kernel_takes_them),
        cmocka_unit_test(blames_the_spec_for_what_no_configuration_mends),
        cmocka_unit_test(refuses_one_configuration_and_still_sizes_buffers),
        cmocka_unit_test(builds_the_key_from_a_typed_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The parts of the check that run nothing: picking configurations, and finding likely lines. */
#include <stdio.h>

#include "tests/support/unit.h"
#include "tuner/check/lanes.h"
#include "tuner/check/plan.h"
#include "tuner/source/read.h"
#include "tuner/spec/load.h"

static tsm_spec *load_case(const char *name) {
    const char *root = getenv("TILESMITH_SOURCE");
    char path[4096];
    snprintf(path, sizeof path, "%s/tests/cases/%s.yaml", root ? root : ".", name);
    tsm_spec *spec = NULL;
    tsm_error error;
    assert_ok(tsm_spec_load(path, &spec, &error), &error);
    return spec;
}

static tsm_status plan(const tsm_spec *spec, tsm_check_options options, tsm_check *check,
                       tsm_error *error) {
    *check = (tsm_check){.spec = spec};
    options.at_32 = options.at_64 = true;
    assert_ok(tsm_check_plan_columns(check, &options, error), error);
    return tsm_check_choose(check, &options, error);
}

static void a_spread_starts_at_the_default_and_tries_every_value(void **state) {
    (void)state;
    tsm_spec *spec = load_case("transpose");
    for (uint64_t seed = 0; seed < 10; seed++) {
        tsm_check check;
        tsm_error error;
        assert_ok(plan(spec, (tsm_check_options){.sample = 8, .seed = seed}, &check, &error),
                  &error);
        assert_int_equal(check.config_count, 9);
        assert_memory_equal(check.configs, &spec->defaults[TSM_VENDOR_CPU], sizeof(tsm_config));
        for (size_t i = 0; i < spec->parameters.count; i++) {
            unsigned tried = 0;
            for (size_t j = 0; j < check.config_count; j++) {
                assert_true(tsm_problem_allows(check.columns->problems, &check.configs[j]));
                tried |= 1u << check.configs[j].index[i];
            }
            assert_int_equal(tried, (1u << spec->parameters.items[i].count) - 1);
        }
        tsm_check_free(&check);
    }
    tsm_spec_free(spec);
}

static void a_sample_is_as_large_as_asked_or_as_the_space(void **state) {
    (void)state;
    tsm_spec *spec = load_case("transpose");
    static const struct {
        tsm_check_options options;
        size_t count;
    } cases[] = {{{.sample = 0}, 1},
                 {{.sample = 300}, 301},
                 {{.sample = 2000}, 1536},
                 {{.all = true}, 1536}};
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_check check;
        tsm_error error;
        assert_ok(plan(spec, cases[i].options, &check, &error), &error);
        assert_int_equal(check.config_count, cases[i].count);
        tsm_check_free(&check);
    }
    tsm_spec_free(spec);
}

static void a_named_configuration_must_keep_the_constraints(void **state) {
    (void)state;
    tsm_spec *spec = load_case("transpose");
    const char *const configs[] = {"block_size_x=8,block_size_y=1"};
    tsm_check check;
    tsm_error error;
    assert_int_equal(plan(spec, (tsm_check_options){.configs = {configs, 1}}, &check, &error),
                     TSM_ERROR_INPUT);
    assert_contains(error.message, "32 <= block_size_x * block_size_y");
    tsm_check_free(&check);
    tsm_spec_free(spec);
}

static void find_lines(const char *body, const tsm_parameters *parameters, tsm_arena *arena,
                       tsm_lane_diagnosis *found) {
    tsm_text source = {0};
    tsm_text_format(&source, "__global__ void k() { %s\n/**/ }", body);
    const tsm_program_request reading = {"/k.cu", source.data};
    const tsm_slice_request request = {{(const char *const[]){"k"}, 1}};
    const tsm_program *program = NULL;
    tsm_slice slice;
    tsm_error error;
    assert_ok(tsm_program_read(&reading, arena, &program, &error), &error);
    assert_ok(tsm_slice_make(program, &request, &slice, &error), &error);
    assert_ok(tsm_check_find_lines(&slice, parameters, arena, found, &error), &error);
    tsm_slice_free(&slice);
    tsm_text_free(&source);
}

static void lines_that_assume_32_lanes_are_told_from_those_that_do_not(void **state) {
    (void)state;
    static const struct {
        const char *source, *reason; /* the likeliest is line 2, or there is none */
    } cases[] = {
        {"\nfor (int d = 16; d; d /= 2)\n v += __shfl_xor_sync(~0u, v, d);", "literal"},
        {"\nuint32_t m = __ballot_sync(0xffffffff, p);", "in 32 bits"},
        {"auto m = __ballot(p);\nn = __popc(m);", "32 bits of"},
        {"auto m = __ballot(p);\nbelow = m & ((1u << lane) - 1);", "lane mask"},
        {"auto m = __ballot(p);\nif (m == 0xFFFFFFFFu) {}", "compares"},
        {"\n#define WARP_SIZE 32\nf(WARP_SIZE);", "fixes"},
        {"\r\nconstexpr int kWarpSize = 32;\r\n", "fixes"},
        {"/* \" */\nint w = threadIdx.x >> 5;", "splits"},
        {"\nint l = tid & 31;", "splits"},
        {"\nunsigned long long m = __ballot_sync(0xffffffff, p);", "works across"},
        {"int STEPS;\nx = STEP;", "uses STEP"},
        {"__shared__ float tile[32][33];\nint row = i / 32, n = 320;", NULL},
        {"// __shfl(v, 16)\n/* tid % 32\n tid % 32 */ puts(\"tid % 32\"); /*", NULL},
        {"", NULL},
    };
    const tsm_parameters parameters = {&(tsm_parameter){.name = "STEP"}, 1};
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_arena arena = {0};
        tsm_lane_diagnosis found = {.decides = {true}};
        find_lines(cases[i].source, &parameters, &arena, &found);
        if (!found.line_count != !cases[i].reason) fail_msg("%s", cases[i].source);
        if (found.line_count && cases[i].reason) {
            assert_int_equal(found.lines[0].line, 2);
            assert_contains(found.lines[0].reason, cases[i].reason);
            assert_contains(cases[i].source, found.lines[0].text);
        }
        tsm_arena_free(&arena);
    }
}

static void the_likeliest_lines_push_out_the_rest(void **state) {
    (void)state;
    tsm_text source = {0};
    for (int i = 0; i < 40; i++) tsm_text_add(&source, "v += __shfl_xor(v, d);\n");
    tsm_text_add(&source, "int m = __ballot(p);");
    tsm_arena arena = {0};
    tsm_lane_diagnosis found = {0};
    find_lines(source.data, &(tsm_parameters){0}, &arena, &found);
    assert_int_equal(found.line_count, TSM_MAX_SUSPECTS);
    for (int i = 0; i < TSM_MAX_SUSPECTS; i++) assert_int_equal(found.lines[i].line, i ? i : 41);
    tsm_arena_free(&arena);
    tsm_text_free(&source);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spread_starts_at_the_default_and_tries_every_value),
        cmocka_unit_test(a_sample_is_as_large_as_asked_or_as_the_space),
        cmocka_unit_test(a_named_configuration_must_keep_the_constraints),
        cmocka_unit_test(lines_that_assume_32_lanes_are_told_from_those_that_do_not),
        cmocka_unit_test(the_likeliest_lines_push_out_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

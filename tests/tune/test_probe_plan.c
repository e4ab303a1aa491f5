/* The probing of a winner's range, with made-up kernels whose faults are known, and no device. */
#include "tests/db/scratch.h"
#include "tuner/base/random.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/load.h"
#include "tuner/tune/probe_plan.h"

typedef enum fault {
    NONE,
    TOO_MANY_COLUMNS, /* past `limit` */
    TOO_FEW_ROWS,
    TOO_MANY_ELEMENTS,
    RAGGED_COLUMNS, /* no multiple of `limit` */
    WIDER_THAN_TALL,
    EVEN_TAIL, /* columns are even, but no multiple of four */
    LARGE_INPUT,
    ALIGNED_COLUMNS, /* a multiple of `limit` */
    BOTH_ALIGNED
} fault;

typedef struct made_up {
    fault fault;
    int64_t limit;
    double seconds_per_element;
    const char *constraint;
    bool is_hurried; /* it has no time for the shapes near the tuned size */

    tsm_spec *spec;
    tsm_problem problem;
    tsm_config config;
    tsm_probes probes;
    size_t runs;
    double seconds;
    tsm_dimension_range dimensions[2];
    tsm_shape_range range;
} made_up;

static bool is_right(const made_up *kernel, int64_t rows, int64_t cols) {
    switch (kernel->fault) {
    case TOO_MANY_COLUMNS: return cols <= kernel->limit;
    case TOO_FEW_ROWS: return rows >= kernel->limit;
    case TOO_MANY_ELEMENTS: return rows * cols <= kernel->limit;
    case RAGGED_COLUMNS: return cols % kernel->limit == 0;
    case WIDER_THAN_TALL: return cols <= rows;
    case EVEN_TAIL: return cols % 4 != 2;
    case LARGE_INPUT: return rows * cols <= TSM_LARGE_BUFFER;
    case ALIGNED_COLUMNS: return cols % kernel->limit != 0;
    case BOTH_ALIGNED: return rows % kernel->limit != 0 || cols % kernel->limit != 0;
    default: return true;
    }
}

static tsm_status run(void *user, tsm_probe *probe, bool must_end, double *seconds,
                      tsm_error *error) {
    (void)must_end, (void)error;
    made_up *kernel = user;
    const bool passes = is_right(kernel, probe->point.values[0], probe->point.values[1]);
    probe->outcome = passes ? TSM_PROBE_PASSED : TSM_PROBE_FAILED;
    *seconds = (double)probe->sizes.elements * kernel->seconds_per_element;
    kernel->seconds += *seconds;
    kernel->runs++;
    return TSM_OK;
}

static void load_spec(made_up *kernel) {
    static const char source[] = "__global__ void k(float *y, float *x, int rows, int cols) {}";
    tsm_text text = {0};
    tsm_error error;
    tsm_text_format(&text,
                    "kernel: k\nsource: k.cu\nshapes: [{rows: 8, cols: 8}]\nparameters: {P: [0]}\n"
                    "constraints: ['%s']\nlaunch: {block: 64, grid: rows}\nverify: none\n"
                    "arguments:\n- {name: y, type: f32, count: rows, role: out}\n"
                    "- {name: x, type: f32, count: rows * cols}\n"
                    "- {name: rows, type: i32, value: rows}\n"
                    "- {name: cols, type: i32, value: cols}\n",
                    kernel->constraint ? kernel->constraint : "P == 0");
    scratch_write("k.cu", source, strlen(source));
    scratch_write("k.yaml", text.data, text.length);
    assert_ok(tsm_spec_load("k.yaml", &kernel->spec, &error), &error);
    tsm_text_free(&text);
}

/* Returns how many probes it took. */
static size_t win_at(made_up *kernel, int64_t rows, int64_t cols) {
    tsm_device device;
    tsm_error error;
    if (!kernel->spec) load_spec(kernel);
    assert_ok(tsm_arch_device("sm_90", &device, &error), &error);
    tsm_problem_init(&kernel->problem, kernel->spec, &(tsm_shape){{{rows}, {cols}}}, &device);
    const tsm_probe_plan plan = {.chooser = tsm_shape_chooser_of(&kernel->problem, &kernel->config),
                                 .probes = &kernel->probes,
                                 .own_seconds = (double)(rows * cols) * kernel->seconds_per_element,
                                 .allowance = 10,
                                 .form_allowance = kernel->is_hurried ? -1 : 4,
                                 .tries_large = true,
                                 .run = run,
                                 .user = kernel};
    kernel->runs = 0;
    assert_ok(tsm_probe_plan_run(&plan, &error), &error);
    kernel->range = (tsm_shape_range){kernel->dimensions, 2};
    tsm_range_derive(&kernel->range, &kernel->probes, &plan.chooser.own);
    return kernel->runs;
}

static tsm_range_verdict verdict_at(const made_up *kernel, int64_t rows, int64_t cols) {
    const tsm_buffer_sizes sizes = {rows * cols, rows * cols >= TSM_LARGE_BUFFER ? 2 : 0};
    return tsm_range_judge(&kernel->range, (int64_t[]){rows, cols}, sizes);
}

static void forget(made_up *kernel) {
    free(kernel->probes.items);
    tsm_spec_free(kernel->spec);
}

static void test_a_right_kernel_is_verified_widely_and_once(void **state) {
    (void)state;
    made_up kernel = {NONE};
    assert_in_range(win_at(&kernel, 4096, 4096), 8, 14);
    const int64_t inside[][2] = {{1, 1}, {4099, 33}, {3, 16001}, {16001, 3}, {46400, 46400}};
    for (size_t i = 0; i < TSM_COUNT(inside); i++)
        assert_int_equal(verdict_at(&kernel, inside[i][0], inside[i][1]), TSM_RANGE_INSIDE);
    assert_int_equal(verdict_at(&kernel, 1000000, 32), TSM_RANGE_EXTRAPOLATED);
    assert_int_equal(verdict_at(&kernel, 70000, 70000), TSM_RANGE_EXTRAPOLATED);
    assert_int_equal(win_at(&kernel, 512, 100), 0);
    forget(&kernel);
}

static void test_an_index_that_overflows_costs_only_the_large_shapes(void **state) {
    (void)state;
    made_up kernel = {LARGE_INPUT};
    win_at(&kernel, 4096, 4096);
    assert_true(verdict_at(&kernel, 46400, 46400) > TSM_RANGE_EXTRAPOLATED);
    assert_true(verdict_at(&kernel, 1 << 26, 64) > TSM_RANGE_EXTRAPOLATED);
    assert_int_equal(verdict_at(&kernel, 40000, 40000), TSM_RANGE_INSIDE);
    assert_int_equal(verdict_at(&kernel, 1 << 20, 72), TSM_RANGE_EXTRAPOLATED);
    forget(&kernel);
}

static void test_a_slow_kernel_is_spared_the_shapes_that_it_has_no_time_for(void **state) {
    (void)state;
    made_up kernel = {NONE, .seconds_per_element = 2e-7};
    win_at(&kernel, 4096, 4096);
    assert_true(kernel.seconds <= 10 && kernel.range.has_other_shapes);
    assert_int_equal(verdict_at(&kernel, 1000, 1000), TSM_RANGE_INSIDE);
    assert_int_equal(verdict_at(&kernel, 46400, 46400), TSM_RANGE_TOO_LARGE);
    forget(&kernel);
}

static void test_a_failure_at_tiny_shapes_leaves_the_rest(void **state) {
    (void)state;
    made_up kernel = {TOO_FEW_ROWS, 4};
    win_at(&kernel, 512, 512);
    assert_int_equal(verdict_at(&kernel, 3, 512), TSM_RANGE_PAST_FAILURE);
    assert_int_equal(verdict_at(&kernel, 4, 512), TSM_RANGE_INSIDE);
    assert_int_equal(verdict_at(&kernel, 100, 1), TSM_RANGE_INSIDE);
    assert_int_equal(verdict_at(&kernel, 1000, 1000), TSM_RANGE_INSIDE);
    forget(&kernel);
}

static void test_only_shapes_that_the_constraints_allow_are_tried(void **state) {
    (void)state;
    static const char *const constraints[] = {"rows == cols", "cols % 8192 == 0", "cols % 24 == 0",
                                              "(cols & (cols - 1)) == 0", "rows * cols <= 3000000"};
    static const int64_t tuned[][2] = {
        {512, 512}, {64, 16384}, {64, 960}, {64, 8192}, {1000, 1000}};
    for (size_t i = 0; i < TSM_COUNT(constraints); i++) {
        made_up kernel = {NONE, .constraint = constraints[i]};
        win_at(&kernel, tuned[i][0], tuned[i][1]);
        for (size_t j = 0; j < kernel.probes.count; j++) {
            const int64_t *values = kernel.probes.items[j].point.values;
            tsm_problem problem;
            tsm_problem_init(&problem, kernel.spec, &(tsm_shape){{{values[0]}, {values[1]}}},
                             &kernel.problem.device);
            assert_true(tsm_problem_allows(&problem, &kernel.config));
        }
        const tsm_range cols = kernel.dimensions[1].verified;
        if (cols.low >= tuned[i][1] || cols.high <= tuned[i][1]) fail_msg("%s", constraints[i]);
        forget(&kernel);
    }
}

static int64_t random_size(tsm_random *random) {
    return 1 + (int64_t)tsm_random_below(random, UINT64_C(2) << tsm_random_below(random, 15));
}

static void random_right_shape(const made_up *kernel, tsm_random *random, int64_t shape[2]) {
    do {
        shape[0] = 64 * (1 + (int64_t)tsm_random_below(random, 64));
        shape[1] = 64 * (1 + (int64_t)tsm_random_below(random, 64));
    } while (!is_right(kernel, shape[0], shape[1]));
}

/* The binary wins at two shapes in turn, and the second winner sees the first one's probes. */
static void test_no_wrong_shape_is_inside_the_range(void **state) {
    (void)state;
    tsm_random random = {14};
    made_up base = {NONE};
    size_t inside = 0;
    load_spec(&base);
    for (int round = 0; round < 300; round++) {
        const int64_t limits[] = {[TOO_MANY_COLUMNS] = 64 + random_size(&random),
                                  [TOO_FEW_ROWS] = 2 + random_size(&random) % 300,
                                  [TOO_MANY_ELEMENTS] = 100000 * (1 + random_size(&random) % 500),
                                  [RAGGED_COLUMNS] = 2 << tsm_random_below(&random, 6),
                                  [LARGE_INPUT] = 0};
        made_up kernel = {1 + round % LARGE_INPUT, .is_hurried = round % 2, .spec = base.spec};
        kernel.limit = limits[kernel.fault];
        for (int win = 0; win < 2; win++) {
            int64_t own[2];
            random_right_shape(&kernel, &random, own);
            assert_in_range(win_at(&kernel, own[0], own[1]), 0, 64);
            for (int i = 0; i < 300; i++) {
                const int64_t rows = random_size(&random), cols = random_size(&random);
                if (verdict_at(&kernel, rows, cols) != TSM_RANGE_INSIDE) continue;
                inside++;
                if (!is_right(&kernel, rows, cols))
                    fail_msg("fault %d, limit %ld, tuned at %ld x %ld: %ld x %ld is inside",
                             kernel.fault, kernel.limit, own[0], own[1], rows, cols);
            }
            for (size_t i = 0; i < kernel.probes.count; i++) {
                const int64_t *values = kernel.probes.items[i].point.values;
                if (kernel.probes.items[i].outcome == TSM_PROBE_FAILED)
                    assert_true(verdict_at(&kernel, values[0], values[1]) > TSM_RANGE_EXTRAPOLATED);
            }
        }
        free(kernel.probes.items);
    }
    assert_true(inside > 40000);
    forget(&base);
}

static void test_a_fault_in_the_path_for_aligned_sizes_is_never_served(void **state) {
    (void)state;
    tsm_random random = {15};
    for (int round = 0; round < 120; round++) {
        made_up kernel = {ALIGNED_COLUMNS + round % 2, 4 << tsm_random_below(&random, 6)};
        const int64_t rows = random_size(&random) | 1, cols = random_size(&random) | 1;
        win_at(&kernel, rows, cols);
        for (int64_t i = -40; i <= 40; i++) {
            for (int64_t j = -40; j <= 40; j++) {
                const int64_t r = (rows / kernel.limit + i) * kernel.limit;
                const int64_t c = (cols / kernel.limit + j) * kernel.limit;
                if (r > 0 && c > 0 && verdict_at(&kernel, r, c) <= TSM_RANGE_EXTRAPOLATED)
                    fail_msg("fault %d, limit %ld, tuned at %ld x %ld: %ld x %ld is served",
                             kernel.fault, kernel.limit, rows, cols, r, c);
            }
        }
        forget(&kernel);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_right_kernel_is_verified_widely_and_once),
        scratch_test(test_an_index_that_overflows_costs_only_the_large_shapes),
        scratch_test(test_a_slow_kernel_is_spared_the_shapes_that_it_has_no_time_for),
        scratch_test(test_a_failure_at_tiny_shapes_leaves_the_rest),
        scratch_test(test_only_shapes_that_the_constraints_allow_are_tried),
        scratch_test(test_no_wrong_shape_is_inside_the_range),
        scratch_test(test_a_fault_in_the_path_for_aligned_sizes_is_never_served),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Several problems open at once, on the cpu device. This program is also its own workers. */
#include "tests/db/scratch.h"
#include "tuner/evaluator/evaluator.h"
#include "tuner/spec/load.h"
#include "tuner/worker/worker.h"

/* It is wrong where n is 5, and its reference crashes where n is 7. With P set, it compiles
 * very slowly. */
static const char source[] =
    "__global__ void k(int *y, int n) {\n"
    "#if P\n"
    "#define SLOW static_assert(slow::count(__COUNTER__), \"\");\n"
    "#define EIGHT SLOW SLOW SLOW SLOW SLOW SLOW SLOW SLOW\n"
    "    struct slow { static constexpr long count(long s) {\n"
    "        for (int i = 0; i < 199; i++) for (int j = 0; j < 999; j++) s += j & 1;\n"
    "        return s;\n"
    "    } };\n"
    "    EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT EIGHT\n"
    "#endif\n"
    "    y[blockIdx.x] = n == 5 ? -1 : blockIdx.x;\n"
    "}\n"
    "__global__ void plain(int *y, int n) {\n"
    "    if (n == 7) __builtin_trap();\n"
    "    if (threadIdx.x < n) y[threadIdx.x] = threadIdx.x;\n"
    "}\n";

static const char spec_text[] = "kernel: k\nsource: k.cu\nshapes: [{n: 4}]\n"
                                "parameters: {P: [0, 1]}\ndefault: {P: 0}\n"
                                "launch: {block: 1, grid: n}\n"
                                "arguments:\n"
                                "  - {name: y, type: i32, count: n, role: out}\n"
                                "  - {name: n, type: i32, value: n}\n"
                                "verify: {reference: plain, threads: n}\n";

static const tsm_config plain = {{0}}, stuck = {{1}};

typedef struct opened {
    tsm_spec *spec;
    tsm_evaluator *evaluator;
} opened;

static opened open_all(void) {
    opened self;
    tsm_error error;
    assert_ok(tsm_file_write("k.cu", source, strlen(source), &error), &error);
    assert_ok(tsm_file_write("k.yaml", spec_text, strlen(spec_text), &error), &error);
    setenv("TILESMITH_CACHE_MB", "0", 1);
    assert_ok(tsm_spec_load("k.yaml", &self.spec, &error), &error);
    const tsm_evaluator_options options = {.device = "cpu", .jobs = 2};
    assert_ok(tsm_evaluator_open(&options, &self.evaluator, &error), &error);
    return self;
}

static void close_all(opened self) {
    tsm_evaluator_close(self.evaluator);
    tsm_spec_free(self.spec);
}

static tsm_evaluation *submit_at(opened self, int64_t n, const tsm_config *config) {
    tsm_problem problem;
    tsm_evaluation *evaluation;
    tsm_error error;
    tsm_problem_init(&problem, self.spec, &(tsm_shape){{{n}}},
                     tsm_evaluator_device(self.evaluator));
    assert_ok(tsm_evaluation_open(self.evaluator, &problem, &plain, &evaluation, &error), &error);
    assert_ok(tsm_evaluation_submit(evaluation, config, TSM_GOAL_VERIFY, &error), &error);
    return evaluation;
}

static void test_problems_share_compiles_and_not_their_troubles(void **state) {
    static const struct {
        int64_t n;
        tsm_obstacle obstacle;
        tsm_verdict verdict;
    } cases[] = {{4},
                 {7, TSM_OBSTACLE_REFERENCE},
                 {5, .verdict = TSM_TRIAL_WRONG_RESULT},
                 {INT64_C(1) << 60, TSM_OBSTACLE_SPEC},
                 {9}};
    (void)state;
    const opened self = open_all();
    tsm_evaluation *evaluations[TSM_COUNT(cases)];
    tsm_outcome outcome;
    tsm_error error;
    for (size_t i = 0; i < TSM_COUNT(cases); i++)
        evaluations[i] = submit_at(self, cases[i].n, &plain);
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        const tsm_status status = tsm_evaluation_await(evaluations[i], &outcome, &error);
        assert_int_equal(status, cases[i].obstacle ? TSM_ERROR_INPUT : TSM_OK);
        assert_int_equal(tsm_evaluation_obstacle(evaluations[i]), cases[i].obstacle);
        if (status == TSM_OK) assert_int_equal(outcome.trial.verdict, cases[i].verdict);
    }
    /* The kernel, the reference and the runner's own, although nothing is cached. */
    assert_int_equal(tsm_evaluator_load_of(self.evaluator).compiled, 3);
    /* The runner goes back to the first problem by itself. */
    tsm_trial trial;
    tsm_hash identity;
    assert_ok(tsm_evaluation_race(evaluations[0], &plain, 1, 0, &trial, &identity, &error), &error);
    assert_true(tsm_trial_can_win(&trial) && tsm_hash_equal(identity, outcome.identity));
    for (size_t i = 0; i < TSM_COUNT(cases); i++) tsm_evaluation_close(evaluations[i]);
    close_all(self);
}

static void test_a_slow_compile_is_dropped_and_costs_only_itself(void **state) {
    (void)state;
    const opened self = open_all();
    tsm_evaluation *evaluation = submit_at(self, 4, &stuck);
    tsm_outcome outcome;
    tsm_error error;
    assert_ok(tsm_evaluation_submit(evaluation, &plain, TSM_GOAL_VERIFY, &error), &error);
    assert_ok(tsm_evaluation_await(evaluation, &outcome, &error), &error);
    assert_string_equal(outcome.trial.message, "");
    assert_memory_equal(&outcome.config, &plain, sizeof plain);
    tsm_evaluation_drop_slow_compiles(evaluation, 3600);
    assert_int_equal(tsm_evaluation_pending(evaluation), 1);
    tsm_evaluation_drop_slow_compiles(evaluation, 0);
    assert_int_equal(tsm_evaluation_pending(evaluation), 0);
    assert_ok(tsm_evaluation_submit(evaluation, &plain, TSM_GOAL_TIME, &error), &error);
    assert_ok(tsm_evaluation_await(evaluation, &outcome, &error), &error);
    assert_true(tsm_trial_can_win(&outcome.trial));
    tsm_evaluation_close(evaluation);
    close_all(self);
}

int main(int argc, char **argv) {
    if (argc > 2 && !strcmp(argv[1], "worker")) {
        const tsm_driver *driver = tsm_driver_named("cpu");
        _exit(!strcmp(argv[2], "run") ? tsm_runner_worker(driver, 0) : tsm_compile_worker(driver));
    }
    const struct CMUnitTest tests[] = {
        scratch_test(test_problems_share_compiles_and_not_their_troubles),
        scratch_test(test_a_slow_compile_is_dropped_and_costs_only_itself)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

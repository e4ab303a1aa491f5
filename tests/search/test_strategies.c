/* The ask/tell contract under every strategy, and what the Bayesian one must learn. */
#include "tests/support/unit.h"

#include <math.h>

#include "search/search.h"
#include "tuner/base/map.h"
#include "tuner/model/problem.h"
#include "tuner/spec/load.h"

enum { MOST_TRIALS = 2400 };

static const char *const strategies[] = {"bayes", "grid", "random"};

#define MEDIUM                                                                                     \
    "parameters: {a: [7, 1, 5, 3, 8, 2, 6, 4], b: {from: 1, to: 8}, c: [1, 2, 4, 8],"              \
    " d: [x, y, z], e: [0, 1], f: [9]}\n"
#define HUGE_SPACE                                                                                 \
    "parameters: {a: &n {from: 1, to: 32}, b: *n, c: *n, d: *n, e: *n, f: *n}\n"                   \
    "constraints: [a * b <= 512]\n"

typedef double landscape(const tsm_parameters *parameters, const tsm_config *config);

typedef struct rig {
    tsm_spec *spec;
    tsm_problem problem;
    tsm_space *space;
    tsm_observation trials[MOST_TRIALS]; /* of the last run, in the order told */
    size_t count, failures;
    double best;
    char reason[160];
} rig;

static double number(const tsm_parameters *parameters, const tsm_config *config, size_t p) {
    const tsm_value value = parameters->items[p].values[config->index[p]];
    return value.word ? value.word[0] - 'x' : (double)value.number;
}

/* Its floor is 1, at 6, 3, 4, 1 (or y), 1, 9. */
static double valley(const tsm_parameters *parameters, const tsm_config *config) {
    static const double floor_at[] = {6, 3, 4, 1, 1, 9};
    double time = 1;
    for (size_t p = 0; p < parameters->count; p++)
        time += 0.1 * fabs(number(parameters, config, p) - floor_at[p]);
    return time;
}

/* A narrow, curved valley: a * b must be near 96 and c * d near 60. */
static double by_products(const tsm_parameters *parameters, const tsm_config *config) {
    const double threads = number(parameters, config, 0) * number(parameters, config, 1);
    const double tile = number(parameters, config, 2) * number(parameters, config, 3);
    return 1 + fabs(log(threads / 96)) + fabs(log(tile / 60));
}

static double upside_down(const tsm_parameters *parameters, const tsm_config *config) {
    return 1 / valley(parameters, config);
}

static double mostly_failing(const tsm_parameters *parameters, const tsm_config *config) {
    const bool fits = number(parameters, config, 0) > 4 && number(parameters, config, 1) < 5;
    return fits ? valley(parameters, config) : NAN;
}

static double noise(const tsm_parameters *parameters, const tsm_config *config) {
    (void)parameters;
    return 1 + tsm_random_unit(&(tsm_random){tsm_config_hash(config).low});
}

static double flat(const tsm_parameters *parameters, const tsm_config *config) {
    return noise(parameters, config) > 0;
}

static double never_a_time(const tsm_parameters *parameters, const tsm_config *config) {
    static const double times[] = {NAN, 0, -1, INFINITY};
    return times[(int)(noise(parameters, config) * 4) % 4];
}

static double extreme(const tsm_parameters *parameters, const tsm_config *config) {
    return pow(10, 600 * (noise(parameters, config) - 1.5));
}

static rig *open_rig(const char *text) {
    tsm_error error;
    rig *self = calloc(1, sizeof *self);
    require(self);
    assert_ok(tsm_spec_parse("s.yaml", text, strlen(text), true, &self->spec, &error), &error);
    tsm_problem_init(&self->problem, self->spec, self->spec->shapes.items, &(tsm_device){0});
    assert_ok(tsm_problem_space(&self->problem, &self->space, &error), &error);
    return self;
}

static void close_rig(rig *self) {
    tsm_space_free(self->space);
    tsm_spec_free(self->spec);
    free(self);
}

static void finish_one(rig *self, tsm_search *search, const tsm_config *config, landscape *times) {
    tsm_error error;
    const double time = times(&self->spec->parameters, config);
    require(self->count < MOST_TRIALS);
    self->trials[self->count++] = (tsm_observation){*config, time};
    assert_ok(tsm_search_tell(search, config, time, &error), &error);
}

/* Resumes from the rig's first `stored` trials, finishes trials in random order, and checks the
 * contract at every step. */
static void resume(rig *self, tsm_search_options options, size_t in_flight, landscape *times,
                   size_t stored) {
    tsm_error error;
    tsm_search *search = NULL;
    tsm_map seen = {0};
    tsm_random random = {options.seed};
    tsm_config pending[320];
    size_t pending_count = 0;
    assert_ok(tsm_search_create(self->space, &options, &search, &error), &error);
    for (self->count = 0; self->count < stored;) {
        require(tsm_map_put(&seen, tsm_config_hash(&self->trials[self->count].config), 0));
        finish_one(self, search, &self->trials[self->count].config, times);
    }
    for (;;) {
        tsm_proposal proposal = TSM_SEARCH_DONE;
        tsm_config *config = &pending[pending_count];
        if (pending_count < in_flight && (!options.budget || seen.count < options.budget))
            assert_ok(tsm_search_ask(search, config, &proposal, &error), &error);
        require(proposal != TSM_SEARCH_WAIT || (pending_count && options.stops_itself));
        if (proposal == TSM_PROPOSED) {
            require(tsm_space_contains(self->space, config));
            require(!tsm_map_get(&seen, tsm_config_hash(config), NULL));
            require(tsm_map_put(&seen, tsm_config_hash(config), pending_count++));
            continue;
        }
        if (!pending_count) break;
        config = &pending[tsm_random_below(&random, pending_count)];
        finish_one(self, search, config, times);
        *config = pending[--pending_count];
    }
    self->best = INFINITY;
    self->failures = 0;
    for (size_t i = 0; i < self->count; i++) {
        self->best = fmin(self->best, self->trials[i].time);
        self->failures += isnan(self->trials[i].time) != 0;
    }
    tsm_copy_string(self->reason, sizeof self->reason, tsm_search_stop_reason(search));
    tsm_search_free(search);
    tsm_map_free(&seen);
}

static void run(rig *self, tsm_search_options options, size_t in_flight, landscape *times) {
    resume(self, options, in_flight, times, 0);
}

static void test_small_spaces_are_exhausted(void **state) {
    (void)state;
    static const char *const specs[] = {
        "parameters: {a: [1]}", "parameters: {a: [x, y]}", "parameters: {a: [3], b: [0, 1]}",
        "parameters: {a: [-4, 0, 3, 9223372036854775807], b: [y, x, z], c: [2, 1, 3]}"};
    for (size_t i = 0; i < TSM_COUNT(specs) * TSM_COUNT(strategies); i++) {
        rig *self = open_rig(specs[i % TSM_COUNT(specs)]);
        const size_t size = tsm_space_listed(self->space);
        const size_t budgets[] = {0, 1, 2, size - 1, size, size + 1};
        for (size_t b = 0; b < 2 * TSM_COUNT(budgets); b++) {
            const size_t budget = budgets[b / 2];
            const tsm_search_options options = {strategies[i / TSM_COUNT(specs)], b, budget,
                                                b == 0};
            run(self, options, b % 2 ? 5 : 1, noise);
            assert_int_equal(self->count, budget && budget < size ? budget : size);
            if (!budget) assert_contains(self->reason, "every configuration");
        }
        close_rig(self);
    }
}

static void test_odd_times_keep_the_contract(void **state) {
    (void)state;
    landscape *const landscapes[] = {flat, never_a_time, extreme};
    rig *self = open_rig(MEDIUM);
    for (size_t i = 0; i < TSM_COUNT(landscapes); i++) {
        run(self, (tsm_search_options){.seed = i, .budget = 50}, 1 + 8 * i, landscapes[i]);
        assert_int_equal(self->count, 50);
    }
    close_rig(self);
}

/* Past the model's capacity, with more in flight than it holds, and on to the last point. */
static void test_a_long_run_reaches_every_point(void **state) {
    (void)state;
    rig *self = open_rig("parameters: {a: {from: 1, to: 25}, b: {from: 1, to: 24}}");
    run(self, (tsm_search_options){0}, 300, noise);
    assert_int_equal(self->count, 600);
    close_rig(self);
}

static void test_claims_are_not_proposed(void **state) {
    (void)state;
    rig *self = open_rig("parameters: {a: [1, 2, 3]}");
    for (size_t i = 0; i < TSM_COUNT(strategies); i++) {
        tsm_error error;
        tsm_search *search = NULL;
        tsm_config config;
        tsm_proposal proposal;
        const tsm_search_options options = {strategies[i]};
        assert_ok(tsm_search_create(self->space, &options, &search, &error), &error);
        assert_int_equal(tsm_search_adapts(search), i == 0);
        for (int twice = 0; twice < 2; twice++) {
            assert_ok(tsm_search_claim(search, &(tsm_config){{0}}, &error), &error);
            assert_ok(tsm_search_tell(search, &(tsm_config){{2}}, 1, &error), &error);
        }
        assert_ok(tsm_search_ask(search, &config, &proposal, &error), &error);
        require(proposal == TSM_PROPOSED && config.index[0] == 1);
        assert_ok(tsm_search_ask(search, &config, &proposal, &error), &error);
        require(proposal == TSM_SEARCH_DONE);
        tsm_search_free(search);
    }
    close_rig(self);
}

static void test_bayes_finds_the_floor_of_a_valley(void **state) {
    (void)state;
    rig *self = open_rig(MEDIUM);
    for (uint64_t seed = 0; seed < 4; seed++) {
        run(self, (tsm_search_options){.seed = seed, .budget = seed % 2 ? 80 : 45},
            seed % 2 ? 16 : 1, valley);
        require(self->best == 1);
    }
    close_rig(self);
}

static void test_bayes_learns_that_products_matter(void **state) {
    (void)state;
    enum { SEEDS = 8 };
    rig *self = open_rig("parameters: {a: &n {from: 1, to: 32}, b: *n, c: *n, d: *n}");
    double sum = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        run(self, (tsm_search_options){.seed = seed, .budget = 50}, 1, by_products);
        sum += self->best;
    }
    require(sum / SEEDS < 1.022); /* 1.03 with no distances between products */
    close_rig(self);
}

static void test_bayes_avoids_failures(void **state) {
    (void)state;
    rig *self = open_rig(MEDIUM);
    run(self, (tsm_search_options){.budget = 60}, 1, mostly_failing);
    require(self->best == 1 && self->failures < 25); /* 45 at random */
    close_rig(self);
}

static void test_a_space_too_large_to_list(void **state) {
    (void)state;
    rig *self = open_rig(HUGE_SPACE);
    assert_int_equal(tsm_space_listed(self->space), 0);
    for (size_t i = 0; i < TSM_COUNT(strategies); i++) {
        run(self, (tsm_search_options){strategies[i], 1, 180}, 4, valley);
        assert_int_equal(self->count, 180);
        require(i ? self->best > 1.5 : self->best < 1.25);
    }
    close_rig(self);
}

static void test_it_stops_and_stays_stopped(void **state) {
    (void)state;
    landscape *const landscapes[] = {valley, flat, never_a_time};
    rig *self = open_rig(MEDIUM);
    for (size_t i = 0; i < TSM_COUNT(landscapes); i++) {
        run(self, (tsm_search_options){.stops_itself = true}, 8, landscapes[i]);
        const size_t count = self->count;
        assert_in_range(count, 40, 400);
        assert_contains(self->reason, i < 2 ? "gained less than 1%" : "failed");
        resume(self, (tsm_search_options){.seed = 9, .stops_itself = true}, 8, landscapes[i],
               count);
        assert_int_equal(self->count, count);
    }
    close_rig(self);
}

static void test_priors_help_or_do_little_harm(void **state) {
    (void)state;
    landscape *const landscapes[] = {valley, upside_down, noise, never_a_time};
    rig *self = open_rig(MEDIUM), *other = open_rig(MEDIUM);
    for (size_t i = 0; i < TSM_COUNT(landscapes); i++) {
        run(other, (tsm_search_options){.stops_itself = true}, 1, landscapes[i]);
        const tsm_prior priors[] = {{NULL, 0}, {other->trials, other->count}};
        run(self, (tsm_search_options){NULL, 1, i ? 60 : 6, false, priors, 2}, 1, valley);
        require(self->best == 1);
        if (i) continue;
        run(self, (tsm_search_options){NULL, 1, 0, true, priors, 2}, 1, valley);
        require(self->best == 1 && self->count < other->count / 2);
        assert_contains(self->reason, "agree");
    }
    close_rig(self);
    close_rig(other);
}

static void run_with_too_many_priors(int sizes) {
    tsm_text text = {0};
    tsm_prior priors[12];
    tsm_text_add(&text, "parameters:\n");
    for (int p = 0; p < TSM_MAX_PARAMETERS; p++)
        tsm_text_format(&text, "  p%d: [%d, 12, 16]\n", p, p < sizes ? 8 : 0);
    rig *self = open_rig(text.data), *other = open_rig(text.data);
    run(other, (tsm_search_options){"random", 1, 60}, 1, noise);
    for (size_t i = 0; i < TSM_COUNT(priors); i++)
        priors[i] = (tsm_prior){other->trials + 5 * i, 5};
    run(self, (tsm_search_options){NULL, 2, 14, false, priors, TSM_COUNT(priors)}, 1, noise);
    assert_int_equal(self->count, 14);
    close_rig(self);
    close_rig(other);
    tsm_text_free(&text);
}

/* Which configurations spill cannot be told from their parameters. */
static bool spills(const tsm_config *config) {
    return tsm_config_hash(config).high % 3 != 0;
}

static double valley_with_spills(const tsm_parameters *parameters, const tsm_config *config) {
    return valley(parameters, config) * (spills(config) ? 5 : 1);
}

static double mean_best(rig *self, const tsm_resources *resources, landscape *times) {
    enum { SEEDS = 8, BUDGET = 30 };
    double sum = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        run(self, (tsm_search_options){.seed = seed, .budget = BUDGET, .resources = resources}, 3,
            times);
        sum += self->best;
    }
    return sum / SEEDS;
}

static void test_known_spills_help_or_do_little_harm(void **state) {
    (void)state;
    rig *self = open_rig(MEDIUM);
    const size_t count = tsm_space_listed(self->space);
    tsm_resources *resources = calloc(count, sizeof *resources);
    require(resources);
    for (size_t i = 0; i < count; i++) {
        tsm_config config;
        tsm_space_get(self->space, i, &config);
        resources[i] = (tsm_resources){64, -1, spills(&config) ? 400 : 0, 0, 0.5};
        if (i % 50 == 0) resources[i] = TSM_RESOURCES_UNKNOWN;
    }
    assert_true(mean_best(self, resources, valley_with_spills) <
                0.95 * mean_best(self, NULL, valley_with_spills));
    assert_true(mean_best(self, resources, valley) < 1.1 * mean_best(self, NULL, valley));
    free(resources);
    close_rig(self);
}

/* Ten sizes are the most whose pairs are all described. */
static void test_the_most_parameters_and_too_many_priors(void **state) {
    (void)state;
    run_with_too_many_priors(10);
    run_with_too_many_priors(TSM_MAX_PARAMETERS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_small_spaces_are_exhausted),
        cmocka_unit_test(test_odd_times_keep_the_contract),
        cmocka_unit_test(test_a_long_run_reaches_every_point),
        cmocka_unit_test(test_claims_are_not_proposed),
        cmocka_unit_test(test_bayes_finds_the_floor_of_a_valley),
        cmocka_unit_test(test_bayes_learns_that_products_matter),
        cmocka_unit_test(test_bayes_avoids_failures),
        cmocka_unit_test(test_a_space_too_large_to_list),
        cmocka_unit_test(test_it_stops_and_stays_stopped),
        cmocka_unit_test(test_priors_help_or_do_little_harm),
        cmocka_unit_test(test_known_spills_help_or_do_little_harm),
        cmocka_unit_test(test_the_most_parameters_and_too_many_priors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

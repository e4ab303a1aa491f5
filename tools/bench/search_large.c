/* Times the Bayesian search alone, on a made-up function of parameters with ten values each.
 *
 *     bench_search_large PARAMETERS TRIALS IN_FLIGHT PRIORS
 *
 * prints one JSON object. Times are CPU times. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "search/search.h"
#include "tuner/base/clock.h"
#include "tuner/base/file.h"
#include "tuner/base/number.h"
#include "tuner/model/problem.h"
#include "tuner/spec/load.h"

enum { MOST_IN_FLIGHT = 256, MOST_PRIORS = 8, PRIOR_SIZE = 3000 };

/* getrusage would report the parent's peak where that is higher, as it lasts through exec. */
static double peak_megabytes(void) {
    static const char key[] = "VmHWM:";
    tsm_text facts = {0};
    tsm_error error;
    const char *found = NULL;
    if (tsm_file_read("/proc/self/status", 1 << 20, &facts, &error) == TSM_OK)
        found = strstr(tsm_text_string(&facts), key);
    const double peak = found ? strtod(found + strlen(key), NULL) * 1024e-6 : NAN;
    tsm_text_free(&facts);
    return peak;
}

typedef struct bench {
    int64_t parameters, trials, in_flight, priors;
    tsm_spec *spec;
    tsm_problem problem;
    tsm_space *space;
    tsm_search *search;
    tsm_observation observations[MOST_PRIORS][PRIOR_SIZE];
} bench;

static double cpu_seconds(void) {
    return tsm_clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
}

/* A twisted valley whose floor is 1, with up to 2% of roughness that `variant` changes. */
static double time_of(const bench *run, const tsm_config *config, uint64_t variant) {
    double sum = 0, previous = 0;
    for (int i = 0; i < run->parameters; i++) {
        const double offset = config->index[i] - (3 * i + 2) % 10;
        sum += 0.02 * fabs(offset) + 0.004 * pow(offset - previous, 2);
        previous = offset;
    }
    tsm_random random = {tsm_config_hash(config).low + variant};
    return sum > 0 ? 1 + sum + 0.02 * tsm_random_unit(&random) : 1;
}

static tsm_status create(bench *run, tsm_error *error) {
    tsm_text text = {0};
    tsm_prior priors[MOST_PRIORS];
    tsm_random random = {1};
    tsm_text_add(&text, "constraints: [p0 * p1 <= 80]\nparameters:\n");
    for (int i = 0; i < run->parameters; i++)
        tsm_text_format(&text, "  p%d: {from: 1, to: 10}\n", i);
    const tsm_status status =
        tsm_spec_parse("large.yaml", tsm_text_string(&text), text.length, true, &run->spec, error);
    tsm_text_free(&text);
    TSM_TRY(status);
    tsm_problem_init(&run->problem, run->spec, run->spec->shapes.items, &(tsm_device){0});
    TSM_TRY(tsm_problem_space(&run->problem, &run->space, error));
    for (int p = 0; p < run->priors; p++) {
        priors[p] = (tsm_prior){run->observations[p], PRIOR_SIZE};
        for (tsm_observation *seen = run->observations[p]; seen < run->observations[p] + PRIOR_SIZE;
             seen++) {
            tsm_space_sample(run->space, &random, &seen->config);
            seen->time = time_of(run, &seen->config, p + 1);
        }
    }
    const tsm_search_options options = {"bayes", 0, run->trials, false, priors, run->priors};
    return tsm_search_create(run->space, &options, &run->search, error);
}

static tsm_status measure(bench *run, tsm_error *error) {
    tsm_config pending[MOST_IN_FLIGHT] = {0};
    double start = 0, longest = 0, best = INFINITY;
    int64_t asked = 0, near_at = 0;
    TSM_TRY(create(run, error));
    for (tsm_proposal proposal = TSM_PROPOSED; asked < run->trials && proposal == TSM_PROPOSED;) {
        tsm_config *config = &pending[asked % run->in_flight];
        const double before = cpu_seconds();
        if (asked >= run->in_flight)
            TSM_TRY(tsm_search_tell(run->search, config, time_of(run, config, 0), error));
        TSM_TRY(tsm_search_ask(run->search, config, &proposal, error));
        if (asked++)
            longest = fmax(longest, cpu_seconds() - before);
        else
            start = cpu_seconds();
        best = fmin(best, time_of(run, config, 0));
        if (!near_at && best <= 1.02) near_at = asked;
    }
    printf(
        "{\"points\":%.0f,\"trials\":%lld,\"start_s\":%.3f,\"mean_step_ms\":%.2f,"
        "\"longest_step_ms\":%.1f,\"peak_mb\":%.1f,\"score\":%.4f,\"within_2_percent_at\":%lld}\n",
        tsm_space_size_of(run->space).total, (long long)asked, start,
        (cpu_seconds() - start) * 1e3 / (double)asked, longest * 1e3, peak_megabytes(), 1 / best,
        (long long)near_at);
    return TSM_OK;
}

static bool read_argument(const char *text, int64_t least, int64_t most, int64_t *value) {
    return tsm_parse_integer(text, value) && *value >= least && *value <= most;
}

int main(int argc, char **argv) {
    static bench run;
    tsm_error error;
    if (argc != 5 || !read_argument(argv[1], 2, TSM_MAX_PARAMETERS, &run.parameters) ||
        !read_argument(argv[2], 1, INT32_MAX, &run.trials) ||
        !read_argument(argv[3], 1, MOST_IN_FLIGHT, &run.in_flight) ||
        !read_argument(argv[4], 0, MOST_PRIORS, &run.priors)) {
        fprintf(stderr, "Usage: bench_search_large PARAMETERS TRIALS IN_FLIGHT PRIORS\n");
        return 2;
    }
    const tsm_status status = measure(&run, &error);
    if (status != TSM_OK) fprintf(stderr, "%s\n", error.message);
    tsm_search_free(run.search);
    tsm_space_free(run.space);
    tsm_spec_free(run.spec);
    return status != TSM_OK;
}

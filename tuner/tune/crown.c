/* The final race, and the storing of its winner. */
#include <math.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/base/number.h"
#include "tuner/tune/run.h"

enum { MOST_FINALISTS = 8 };
static const double finalist_margin = 1.1, shortest_race = 0.2, longest_race = 2.5;

typedef struct final {
    tsm_config configs[TSM_MAX_RACERS];
    tsm_trial trials[TSM_MAX_RACERS];
    size_t count;
    size_t incumbent, standard; /* lanes of the stored winner and the default, or NO_LANE */
    bool raced;
} final;

enum { NO_LANE = TSM_MAX_RACERS };

static size_t lane_of(const final *field, const tsm_config *config) {
    for (size_t lane = 0; lane < field->count; lane++)
        if (!memcmp(&field->configs[lane], config, sizeof *config)) return lane;
    return NO_LANE;
}

static size_t enter(final *field, const tsm_config *config) {
    if (lane_of(field, config) == NO_LANE) field->configs[field->count++] = *config;
    return lane_of(field, config);
}

/* Twins have the very same time, and one of them stands for all. */
static void choose_finalists(const tsm_run *run, final *field, size_t most) {
    for (double floor = 0, ceiling = INFINITY; field->count < most;) {
        const tsm_observation *next = NULL;
        for (size_t i = 0; i < run->result->trials; i++) {
            const tsm_observation *trial = &run->trials[i];
            if (trial->time > floor && trial->time <= ceiling &&
                (!next || trial->time < next->time))
                next = trial;
        }
        if (!next) return;
        if (!field->count) ceiling = next->time * finalist_margin;
        floor = next->time;
        enter(field, &next->config);
    }
}

/* False if the spec no longer lists the stored winner's values. */
static bool incumbent_config(const tsm_run *run, tsm_config *config) {
    return run->has_incumbent && tsm_config_parse(&run->problem->spec->parameters,
                                                  run->incumbent.config, config, NULL) == TSM_OK;
}

static bool has_failed(const tsm_run *run, const tsm_config *config) {
    return tsm_map_get(&run->positions, tsm_config_hash(config), NULL) &&
           isnan(tsm_run_time_of(run, config));
}

static double seconds_left(const tsm_run *run) {
    return run->options->seconds > 0 ? run->start + run->options->seconds - tsm_now() : INFINITY;
}

/* A race may run to four times its length to complete seven rounds, so slow kernels get the length
 * of two rounds. */
static double race_length(const tsm_run *run, const final *field) {
    double round = 0;
    for (size_t lane = 0; lane < field->count; lane++)
        round += fmax(0, tsm_run_time_of(run, &field->configs[lane])) * 1e-6;
    return fmin(fmin(fmax(2 * round, shortest_race), longest_race), seconds_left(run) / 5);
}

static tsm_status race(tsm_run *run, final *field, tsm_error *error) {
    tsm_config incumbent;
    *field = (final){.incumbent = NO_LANE, .standard = NO_LANE, .raced = true};
    /* Each finalist is launched at least twice, which a time limit must have room for. */
    const double affordable = seconds_left(run) / (3e-6 * run->best_us);
    choose_finalists(run, field, (size_t)fmax(1, fmin(affordable, MOST_FINALISTS)));
    if (incumbent_config(run, &incumbent) && tsm_space_contains(run->space, &incumbent) &&
        !has_failed(run, &incumbent))
        field->incumbent = enter(field, &incumbent);
    if (run->has_default && !isnan(tsm_run_time_of(run, &run->default_config)))
        field->standard = enter(field, &run->default_config);
    if (!field->count) return TSM_OK;
    TSM_TRY(tsm_evaluation_race(run->evaluation, field->configs, field->count,
                                race_length(run, field), field->trials, NULL, error));
    for (size_t lane = 0; lane < field->count; lane++) {
        const tsm_config *config = &field->configs[lane];
        if (tsm_trial_can_win(&field->trials[lane])) continue;
        TSM_TRY(tsm_run_store(run, config, &field->trials[lane], error));
        if (lane == field->incumbent)
            TSM_TRY(tsm_db_mark_stale(run->db, run->problem_id, TSM_WINNER_BEST, error));
    }
    return TSM_OK;
}

static bool is_tie(const tsm_trial *a, const tsm_trial *b) {
    return tsm_trial_can_win(a) && tsm_trial_can_win(b) && a->timing.low_us <= b->timing.high_us &&
           b->timing.low_us <= a->timing.high_us;
}

/* The stored winner keeps its place in a tie, so that noise does not change what is deployed. */
static size_t winning_lane(const final *field) {
    size_t best = NO_LANE;
    for (size_t lane = 0; lane < field->count; lane++)
        if (tsm_trial_can_win(&field->trials[lane]) &&
            (best == NO_LANE ||
             field->trials[lane].timing.time_us < field->trials[best].timing.time_us))
            best = lane;
    const bool holds = best != NO_LANE && field->incumbent != NO_LANE &&
                       is_tie(&field->trials[best], &field->trials[field->incumbent]);
    return holds ? field->incumbent : best;
}

static const char *config_text(tsm_run *run, const tsm_config *config) {
    tsm_text text = {0};
    tsm_config_format(&run->problem->spec->parameters, config, &text);
    const char *copy = text.failed ? NULL : tsm_arena_copy(&run->arena, text.data);
    tsm_text_free(&text);
    return copy;
}

/* After an interrupt only the cache answers, and without it the winner is stored with no code. */
static tsm_status fetch_code(tsm_run *run, const tsm_config *config, tsm_db_code *code,
                             tsm_error *error) {
    tsm_binary binary = {0};
    tsm_status status = tsm_evaluation_binary(run->evaluation, config, &binary, error);
    if (status == TSM_OK && binary.compiled) {
        *code = (tsm_db_code){tsm_arena_text(&run->arena, binary.code.data, binary.code.length),
                              binary.code.length,
                              tsm_arena_text(&run->arena, binary.names.data, binary.names.length),
                              binary.names.length};
        if (!code->bytes || !code->names) status = tsm_fail_memory(error);
    }
    tsm_binary_free(&binary);
    if (status != TSM_ERROR_INTERRUPTED || !run->result->interrupted) return status;
    return TSM_OK;
}

static tsm_status list_ties(tsm_run *run, const final *field, size_t best, tsm_db_winner *winner,
                            tsm_error *error) {
    tsm_text ties = {0};
    for (size_t lane = 0; lane < field->count; lane++) {
        if (lane == best || !is_tie(&field->trials[lane], &field->trials[best])) continue;
        if (ties.length) tsm_text_add(&ties, "\n");
        tsm_config_format(&run->problem->spec->parameters, &field->configs[lane], &ties);
    }
    winner->ties = ties.failed ? NULL : tsm_arena_copy(&run->arena, tsm_text_string(&ties));
    tsm_text_free(&ties);
    return winner->ties ? TSM_OK : tsm_fail_memory(error);
}

static void announce(tsm_run *run, const tsm_config *config, const tsm_db_winner *winner) {
    tsm_tune_result *result = run->result;
    result->found = true;
    result->best = *config;
    result->timing = winner->timing;
    result->resources = winner->resources;
    result->exact_only = winner->exact_only;
    result->default_time_us = winner->default_time_us;
    result->ties = winner->ties && *winner->ties;
    for (const char *next = winner->ties; next && *next; next++) result->ties += *next == '\n';
}

static tsm_status judge_other_shapes(tsm_run *run, const tsm_config *config, tsm_db_winner *winner,
                                     tsm_error *error) {
    tsm_error remark = {0};
    bool general;
    TSM_TRY(tsm_try_other_shapes(run->evaluator, run->problem, config, &general, &remark, error));
    if (remark.status != TSM_OK)
        tsm_run_warn(run, "the winner will serve only %s, because %s", run->key.shape,
                     remark.message);
    winner->exact_only = !general;
    return TSM_OK;
}

static tsm_status store(tsm_run *run, const final *field, size_t best, tsm_error *error) {
    const tsm_config *config = &field->configs[best];
    tsm_db_winner winner = {.config = config_text(run, config),
                            .timing = field->trials[best].timing,
                            .resources = field->trials[best].resources,
                            .provenance = run->provenance,
                            .raced = field->raced,
                            .exact_only = true,
                            .default_time_us = tsm_run_time_of(run, &run->default_config)};
    if (!winner.config) return tsm_fail_memory(error);
    if (field->standard != NO_LANE && tsm_trial_can_win(&field->trials[field->standard]))
        winner.default_time_us = field->trials[field->standard].timing.time_us;
    if (!run->has_default) winner.default_time_us = NAN;
    if (!isnan(winner.default_time_us)) {
        winner.default_config = config_text(run, &run->default_config);
        TSM_TRY(fetch_code(run, &run->default_config, &winner.default_code, error));
    }
    TSM_TRY(fetch_code(run, config, &winner.code, error));
    TSM_TRY(list_ties(run, field, best, &winner, error));
    if (field->raced) TSM_TRY(judge_other_shapes(run, config, &winner, error));

    /* A stored winner whose values the spec has dropped could not race, and yields only to a
     * shorter time. */
    tsm_config incumbent;
    const bool compared = field->raced && incumbent_config(run, &incumbent);
    char time[32];
    if (field->raced && run->has_incumbent && !compared &&
        run->incumbent.timing.time_us < winner.timing.time_us)
        tsm_run_warn(run, "the stored winner (%s, %s) is outside this space but faster, and stays",
                     run->incumbent.config, tsm_format_time(run->incumbent.timing.time_us, time));
    TSM_TRY(tsm_db_put_winner(run->db, run->problem_id, run->problem, &winner, compared, error));
    announce(run, config, &winner);
    return TSM_OK;
}

/* With no race, a time from the search has to beat a stored winner's clearly. */
static tsm_status store_best_so_far(tsm_run *run, tsm_error *error) {
    final field = {.incumbent = NO_LANE, .standard = NO_LANE};
    tsm_config incumbent;
    choose_finalists(run, &field, 1);
    const double time_us = field.count ? tsm_run_time_of(run, field.configs) : INFINITY;
    if (incumbent_config(run, &incumbent) && !has_failed(run, &incumbent) &&
        run->incumbent.timing.time_us < time_us * finalist_margin) {
        announce(run, &incumbent, &run->incumbent);
        return TSM_OK;
    }
    if (!field.count) return TSM_OK;
    field.trials[0] = (tsm_trial){TSM_TRIAL_OK, {time_us, NAN, NAN, 1}, TSM_RESOURCES_UNKNOWN};
    return store(run, &field, 0, error);
}

tsm_status tsm_run_crown(tsm_run *run, tsm_error *error) {
    if (run->result->interrupted) return store_best_so_far(run, error);
    tsm_config incumbent;
    if (incumbent_config(run, &incumbent) && run->incumbent.raced &&
        tsm_space_contains(run->space, &incumbent) &&
        !strcmp(run->incumbent.provenance.method, run->provenance.method)) {
        announce(run, &incumbent, &run->incumbent);
        return TSM_OK;
    }
    /* A finalist that fails the race is stored as failed, so each further race has a new field. */
    for (;;) {
        final field;
        TSM_TRY(race(run, &field, error));
        if (!field.count) return TSM_OK;
        const size_t best = winning_lane(&field);
        if (best != NO_LANE && tsm_trial_can_win(&field.trials[0]))
            return store(run, &field, best, error);
    }
}

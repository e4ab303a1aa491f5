#include "tuner/tune/final_race.h"

#include <math.h>

#include "tuner/tune/under_load.h"

enum { MOST_FINALISTS = 8 };
static const double shortest_race = 0.2, longest_race = 2.5, given_race = 0.05;

/* A slower configuration may well draw less power, or keep a higher clock. */
static const double margin_under_load = 1.3;

bool tsm_config_is_plain(const tsm_problem *problem, const tsm_config *config) {
    tsm_call call;
    return tsm_problem_bind(problem, config, &call, NULL) == TSM_OK && tsm_call_is_plain(&call);
}

static bool may_win(const tsm_run *run, tsm_winner_kind kind, const tsm_config *config) {
    return !tsm_winner_is_plain(kind) || tsm_config_is_plain(run->problem, config);
}

/* Returns the configuration's lane. */
static size_t enter(tsm_final_race *race, const tsm_config *config) {
    for (size_t lane = 0; lane < race->count; lane++)
        if (!memcmp(&race->configs[lane], config, sizeof *config)) return lane;
    race->configs[race->count] = *config;
    return race->count++;
}

static tsm_status enter_finalists(const tsm_run *run, tsm_winner_kind kind, tsm_final_race *race,
                                  tsm_error *error) {
    const size_t count = run->result->trials;
    tsm_trial_time *times = calloc(count + 1, sizeof *times);
    if (!times) return tsm_fail_memory(error);
    for (size_t i = 0; i < count; i++)
        if (may_win(run, kind, &run->configs[i])) times[i] = run->trials[i];
    /* Each finalist is launched at least twice, which a time limit must have room for. */
    const double affordable = tsm_run_seconds_left(run) / (3e-6 * run->best_us);
    const size_t most = (size_t)fmax(1, fmin(affordable, MOST_FINALISTS));
    size_t chosen[MOST_FINALISTS];
    const double margin =
        tsm_winner_objective(kind) == TSM_OBJECTIVE_TIME ? TSM_FINALIST_MARGIN : margin_under_load;
    const size_t chosen_count = tsm_select_fastest(times, count, margin, most, chosen);
    for (size_t i = 0; i < chosen_count; i++) enter(race, &run->configs[chosen[i]]);
    free(times);
    return TSM_OK;
}

/* A race may run to four times its length to complete seven rounds, so slow kernels get the length
 * of two rounds. */
static double race_length(const tsm_run *run, const tsm_final_race *race) {
    double round = 0;
    for (size_t lane = 0; lane < race->count; lane++)
        round += fmax(0, tsm_run_time_of(run, &race->configs[lane])) * 1e-6;
    const double wanted = fmin(fmax(2 * round, shortest_race), longest_race);
    return fmin(wanted, tsm_run_seconds_left(run) / 5);
}

static size_t select_lane(const tsm_run *run, tsm_winner_kind kind, const tsm_final_race *race,
                          size_t incumbent_lane) {
    tsm_contender contenders[TSM_MAX_RACERS] = {0};
    for (size_t lane = 0; lane < race->count; lane++) {
        if (!tsm_trial_can_win(&race->trials[lane])) continue;
        if (!may_win(run, kind, &race->configs[lane])) continue;
        contenders[lane].timing = tsm_figure_for(
            tsm_winner_objective(kind), &race->trials[lane].timing, &race->trials[lane].metrics);
        contenders[lane].is_incumbent = lane == incumbent_lane;
    }
    return tsm_select_winner(contenders, TSM_NO_LANE);
}

static tsm_status race_once(tsm_run *run, tsm_winner_kind kind, tsm_final_race *race,
                            tsm_error *error) {
    const tsm_incumbent *incumbent = &run->incumbents[kind];
    size_t incumbent_lane = TSM_NO_LANE;
    *race = (tsm_final_race){.winner = TSM_NO_LANE, .default_lane = TSM_NO_LANE};
    TSM_TRY(enter_finalists(run, kind, race, error));
    if (incumbent->stands && !tsm_run_has_failed(run, &incumbent->config) &&
        may_win(run, kind, &incumbent->config))
        incumbent_lane = enter(race, &incumbent->config);
    if (!race->count) return TSM_OK;
    if (run->has_default && !isnan(tsm_run_time_of(run, &run->default_config)))
        race->default_lane = enter(race, &run->default_config);
    TSM_TRY(tsm_evaluation_race(run->evaluation, race->configs, race->count, race_length(run, race),
                                race->trials, NULL, error));
    if (tsm_run_wants_load(run))
        TSM_TRY(tsm_run_measure_under_load(run, race->configs, race->trials, race->count, error));
    for (size_t lane = 0; lane < race->count; lane++)
        if (!tsm_trial_can_win(&race->trials[lane]))
            TSM_TRY(tsm_run_fail_trial(run, &race->configs[lane], &race->trials[lane], error));
    race->winner = select_lane(run, kind, race, incumbent_lane);
    return TSM_OK;
}

/* The finalists were chosen by the fastest trial's time, so if that one fails they are chosen anew.
 * It is stored as failed, so each further race has another field. */
tsm_status tsm_run_final_race(tsm_run *run, tsm_winner_kind kind, tsm_final_race *race,
                              tsm_error *error) {
    do TSM_TRY(race_once(run, kind, race, error));
    while (race->count && !tsm_trial_can_win(&race->trials[0]));
    if (race->winner == TSM_NO_LANE) return TSM_OK;
    return tsm_run_confirm_trial(run, &race->configs[race->winner], error);
}

tsm_status tsm_run_race_given(tsm_run *run, const tsm_config *config, tsm_final_race *race,
                              tsm_error *error) {
    *race = (tsm_final_race){.default_lane = TSM_NO_LANE};
    race->winner = enter(race, config);
    if (run->has_default && !tsm_run_has_failed(run, &run->default_config))
        race->default_lane = enter(race, &run->default_config);
    tsm_hash identities[TSM_MAX_RACERS];
    TSM_TRY(tsm_evaluation_race(run->evaluation, race->configs, race->count, given_race,
                                race->trials, identities, error));
    for (size_t lane = 0; lane < race->count; lane++) {
        const tsm_outcome outcome = {race->configs[lane], race->trials[lane], identities[lane]};
        TSM_TRY(tsm_run_add_trial(run, &outcome, error));
    }
    if (tsm_trial_can_win(&race->trials[race->winner])) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_NOT_FOUND, "at %s, a configuration that had passed fails: %s",
                    run->key.shape, race->trials[race->winner].message);
}

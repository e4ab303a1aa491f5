#include "tuner/cover/cover.h"

#include <math.h>

#include "tuner/base/clock.h"
#include "tuner/cover/ahead.h"
#include "tuner/cover/contestants.h"
#include "tuner/cover/gaps.h"
#include "tuner/cover/held_back.h"
#include "tuner/cover/store.h"
#include "tuner/cover/tiling.h"
#include "tuner/cover/timing.h"

enum { MOST_GAPS = 12, GAPS_AHEAD = 2 };

static tsm_status describe_contestants(tsm_covering *covering, size_t first, tsm_error *error) {
    tsm_evidence *evidence = &covering->evidence;
    const tsm_sizes high = tsm_covering_sizes_of(covering, &covering->range->high);
    tsm_problem largest, problem;
    tsm_covering_problem(covering, &high, &largest);
    for (size_t i = first; i < evidence->candidate_count; i++) {
        const tsm_contestant *contestant = &covering->contestants[i];
        tsm_cell *cells = tsm_arena_array(&covering->arena, evidence->size_count, sizeof *cells);
        if (!cells) return tsm_fail_memory(error);
        tsm_tiling tiling;
        tsm_covering_problem(covering, &contestant->origin, &problem);
        tsm_tiling_find(&problem, &largest, &contestant->config, &contestant->resources, &tiling);
        evidence->candidates[i] = (tsm_candidate){tiling.resident_blocks, cells};
        for (size_t size = 0; size < evidence->size_count; size++) {
            tsm_covering_problem(covering, &evidence->sizes[size], &problem);
            cells[size] = tsm_tiling_cell(&tiling, &problem, &contestant->config, covering->axes,
                                          evidence->axis_count);
            cells[size].usable &= tsm_contestant_reaches(covering, i, &evidence->sizes[size]);
        }
    }
    return TSM_OK;
}

static tsm_status fail_for_want_of_contestants(const tsm_covering *covering, tsm_error *error) {
    tsm_text range = {0};
    tsm_cover_format(covering->spec, covering->range, &range);
    /* A reference that does not compile is bad input, as it is at a single shape. */
    const tsm_status status =
        covering->trouble.status == TSM_ERROR_INPUT ? TSM_ERROR_INPUT : TSM_ERROR_NOT_FOUND;
    tsm_error_set(error, status, "no configuration of %s can serve %s: %s", covering->spec->name,
                  tsm_text_string(&range), covering->trouble.message);
    tsm_text_free(&range);
    return status;
}

/* False if none is left with a measured time. */
static bool drop_wrong_contestants(tsm_covering *covering) {
    tsm_evidence *evidence = &covering->evidence;
    bool any = false;
    for (size_t i = 0; i < evidence->candidate_count; i++) {
        for (size_t size = 0; size < evidence->size_count; size++) {
            tsm_cell *cell = &evidence->candidates[i].cells[size];
            cell->usable &= !covering->contestants[i].is_wrong;
            any |= cell->usable && cell->time > 0;
        }
    }
    return any;
}

static tsm_status judge_rule(tsm_covering *covering, const tsm_cover_rule *rule,
                             const tsm_held_back *held_back, tsm_error *error) {
    tsm_cover_result *result = covering->result;
    double total = 0;
    result->held_back = held_back->sizes.count;
    result->worst_loss = NAN;
    for (size_t i = 0; i < result->held_back; i++) {
        const tsm_sizes *sizes = &held_back->sizes.items[i];
        const size_t served = tsm_partition_candidate(&rule->partitions[TSM_BOX_BEST],
                                                      covering->evidence.axis_count, sizes);
        const tsm_config *config = &covering->contestants[served].config;
        tsm_problem problem;
        double loss = 1;
        tsm_covering_problem(covering, sizes, &problem);
        if (tsm_problem_allows(&problem, config))
            TSM_TRY(tsm_measure_loss(covering, sizes, config, &held_back->best[i], &loss, error));
        total += loss;
        result->worst_loss = fmax(result->worst_loss, loss);
    }
    result->mean_loss = result->held_back ? total / (double)result->held_back : NAN;
    return TSM_OK;
}

static tsm_status fill_gap(tsm_covering *covering, size_t size, tsm_error *error) {
    const size_t first = covering->evidence.candidate_count;
    TSM_TRY(tsm_find_local_contestants(covering, size, error));
    TSM_TRY(describe_contestants(covering, first, error));
    return tsm_time_local_contestants(covering, first, error);
}

/* The first measured sizes were searched already. What fills one gap may fill the next too. */
static tsm_status fill_gaps(tsm_covering *covering, size_t searched, tsm_error *error) {
    const tsm_evidence *evidence = &covering->evidence;
    size_t gaps[MOST_GAPS];
    tsm_size_list sizes = {.count = tsm_find_gaps(evidence, searched, MOST_GAPS, gaps)};
    for (size_t i = 0; i < sizes.count; i++) sizes.items[i] = evidence->sizes[gaps[i]];
    tsm_ahead ahead = {covering, &sizes};
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < sizes.count; i++) {
        if (tsm_covering_seconds_until(covering, TSM_GAPS_END) <= 0) break;
        tsm_ahead_extend(&ahead, i + 1 + GAPS_AHEAD);
        if (tsm_is_gap(evidence, gaps[i])) status = fill_gap(covering, gaps[i], error);
        tsm_ahead_drop(&ahead, i);
    }
    tsm_ahead_close(&ahead);
    return status;
}

/* The compilers have nothing to do while the contestants are timed, so they work ahead. */
static tsm_status measure(tsm_covering *covering, size_t searched, tsm_held_back *held_back,
                          tsm_error *error) {
    tsm_ahead ahead = {covering, &held_back->sizes};
    tsm_ahead_extend(&ahead, held_back->sizes.count);
    tsm_status status = tsm_time_contestants(covering, error);
    if (status == TSM_OK) status = fill_gaps(covering, searched, error);
    if (status == TSM_OK && drop_wrong_contestants(covering))
        status = tsm_search_held_back(covering, held_back, error);
    tsm_ahead_close(&ahead);
    return status;
}

static tsm_status gather_evidence(tsm_covering *covering, tsm_held_back *held_back,
                                  tsm_error *error) {
    tsm_size_list searched;
    tsm_choose_searched_sizes(covering, &searched);
    TSM_TRY(tsm_find_contestants(covering, &searched, error));
    if (!covering->evidence.candidate_count) return fail_for_want_of_contestants(covering, error);
    TSM_TRY(tsm_choose_evidence_sizes(covering, &searched, &held_back->sizes, error));
    TSM_TRY(describe_contestants(covering, 0, error));
    TSM_TRY(measure(covering, searched.count, held_back, error));
    return drop_wrong_contestants(covering) ? TSM_OK
                                            : fail_for_want_of_contestants(covering, error);
}

static tsm_status cover(tsm_covering *covering, tsm_error *error) {
    tsm_tune_result *totals = &covering->totals;
    TSM_TRY(tsm_read_stored_cover(covering, error));
    tsm_copy_string(totals->stop_reason, sizeof totals->stop_reason,
                    "the range was covered before");
    if (covering->result->winner_count) return TSM_OK;
    tsm_copy_string(totals->stop_reason, sizeof totals->stop_reason, "the range is covered");
    tsm_held_back held_back;
    tsm_cover_rule *rule = tsm_arena_array(&covering->arena, 1, sizeof *rule);
    if (!rule) return tsm_fail_memory(error);
    TSM_TRY(gather_evidence(covering, &held_back, error));
    TSM_TRY(tsm_learn_rule(&covering->evidence, covering->options->most_binaries, rule, error));
    TSM_TRY(judge_rule(covering, rule, &held_back, error));
    return tsm_store_cover(covering, rule, error);
}

tsm_status tsm_cover(tsm_evaluator *evaluator, tsm_db *db, const tsm_spec *spec,
                     const tsm_cover_range *range, const tsm_cover_options *options,
                     tsm_cover_result *result, tsm_error *error) {
    tsm_cover_options own = *options;
    if (!own.most_binaries) own.most_binaries = TSM_COVER_DEFAULT_BINARIES;
    tsm_covering covering = {evaluator, db, spec, range, &own, result};
    *result = (tsm_cover_result){tsm_empty_tune_result(spec), .mean_loss = NAN, .worst_loss = NAN};
    if (own.tune.sustained || own.tune.objective != TSM_OBJECTIVE_TIME)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "a range is covered by the time alone; --sustained and --objective are for "
                        "single shapes");
    tsm_covering_start(&covering);
    const tsm_status status = cover(&covering, error);
    const tsm_tune_result *totals = &covering.totals;
    result->tune.found = status == TSM_OK && result->winner_count;
    result->tune.measured = totals->measured;
    result->tune.probes = totals->probes;
    result->tune.probe_seconds = totals->probe_seconds;
    result->tune.seconds = tsm_now() - covering.start;
    memcpy(result->tune.stop_reason, totals->stop_reason, sizeof totals->stop_reason);
    tsm_arena_free(&covering.arena);
    return status;
}

#include "tuner/cover/selection.h"

#include <math.h>

/* One size at half speed matters more than many that lose a little, so a cost grows faster than the
 * log of the slowdown. To have nothing to serve is worse than any slowdown. */
static const double worst_case_emphasis = 8, largest_slowdown = 20, unserved_slowdown = 1000;

/* Callers that take only plain launches count this much beside those that take any. */
static const double plain_share = 0.5;

static const double least_gain = 0.001;
enum { EXCHANGE_ROUNDS = 2 };

static bool serves(const tsm_cell *cell, tsm_box_kind kind) {
    return cell->usable && cell->time > 0 && (cell->is_plain || kind != TSM_BOX_PLAIN);
}

static void fill_costs(const tsm_evidence *evidence, tsm_box_kind kind, double *items) {
    double total_weight = 0;
    for (size_t size = 0; size < evidence->size_count; size++)
        total_weight += evidence->weights[size];
    for (size_t size = 0; size < evidence->size_count; size++) {
        double best = INFINITY;
        for (size_t c = 0; c < evidence->candidate_count; c++) {
            const tsm_cell *cell = &evidence->candidates[c].cells[size];
            if (serves(cell, kind)) best = fmin(best, cell->time);
        }
        for (size_t c = 0; isfinite(best) && c < evidence->candidate_count; c++) {
            const tsm_cell *cell = &evidence->candidates[c].cells[size];
            double slowdown = unserved_slowdown;
            if (serves(cell, kind)) slowdown = fmin(cell->time / best, largest_slowdown);
            const double loss = log(slowdown), weight = evidence->weights[size] / total_weight;
            items[c * evidence->size_count + size] =
                weight * loss * (1 + worst_case_emphasis * loss);
        }
    }
}

static bool has_both_kinds(const tsm_evidence *evidence) {
    bool seen[2] = {false, false};
    for (size_t c = 0; c < evidence->candidate_count; c++) {
        for (size_t size = 0; size < evidence->size_count; size++) {
            const tsm_cell *cell = &evidence->candidates[c].cells[size];
            seen[cell->is_plain] |= serves(cell, TSM_BOX_BEST);
        }
    }
    return seen[false] && seen[true];
}

tsm_status tsm_costs_of(const tsm_evidence *evidence, tsm_arena *arena, tsm_costs *costs,
                        tsm_error *error) {
    *costs = (tsm_costs){evidence->size_count, evidence->candidate_count};
    for (tsm_box_kind kind = 0; kind < TSM_BOX_KINDS; kind++) {
        if (kind == TSM_BOX_PLAIN && !has_both_kinds(evidence)) break;
        costs->items[kind] =
            tsm_arena_array(arena, costs->size_count * costs->candidate_count, sizeof(double));
        if (!costs->items[kind]) return tsm_fail_memory(error);
        fill_costs(evidence, kind, costs->items[kind]);
    }
    return TSM_OK;
}

/* For each candidate, the total cost if it joined the chosen ones. */
static void weigh_additions(const tsm_costs *costs, const tsm_chosen *chosen, double *totals) {
    for (size_t c = 0; c < costs->candidate_count; c++) totals[c] = 0;
    for (tsm_box_kind kind = 0; kind < TSM_BOX_KINDS && costs->items[kind]; kind++) {
        const double share = kind == TSM_BOX_PLAIN ? plain_share : 1;
        for (size_t size = 0; size < costs->size_count; size++) {
            double least = INFINITY;
            for (size_t i = 0; i < chosen->count; i++)
                least = fmin(least, tsm_cost_of(costs, kind, chosen->candidates[i], size));
            for (size_t c = 0; c < costs->candidate_count; c++)
                totals[c] += share * fmin(least, tsm_cost_of(costs, kind, c, size));
        }
    }
}

/* False if no candidate is worth adding. */
static bool add_best(const tsm_costs *costs, tsm_chosen *chosen) {
    double totals[TSM_MAX_CANDIDATES] = {0};
    weigh_additions(costs, chosen, totals);
    size_t best = 0;
    for (size_t c = 1; c < costs->candidate_count; c++)
        if (totals[c] < totals[best]) best = c;
    const double before = chosen->count ? totals[chosen->candidates[0]] : INFINITY;
    if (totals[best] > before - least_gain) return false;
    chosen->candidates[chosen->count++] = best;
    return true;
}

static void drop_oldest(tsm_chosen *chosen) {
    chosen->count--;
    for (size_t i = 0; i < chosen->count; i++) chosen->candidates[i] = chosen->candidates[i + 1];
}

/* The first choice is a compromise, which later ones can make needless. So each choice is made
 * again in the light of the others. */
void tsm_choose_candidates(const tsm_costs *costs, size_t most, tsm_chosen *chosen) {
    chosen->count = 0;
    while (chosen->count < most && add_best(costs, chosen)) continue;
    for (size_t turns = EXCHANGE_ROUNDS * chosen->count; turns; turns--) {
        drop_oldest(chosen);
        add_best(costs, chosen);
    }
    while (chosen->count < most && add_best(costs, chosen)) continue;
}

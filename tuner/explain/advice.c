#include "tuner/explain/advice.h"

#include <math.h>
#include <string.h>

#include "tuner/explain/findings.h"
#include "tuner/explain/padding.h"

enum { MAX_ARRAYS = 8 };

#define PHRASE(...) tsm_phrase(&explanation->phrases, __VA_ARGS__)

static tsm_code_place place_of(const tsm_step_explanation *step, const tsm_pattern *pattern) {
    return tsm_step_place(step, step->trace->code.instructions[pattern->instruction].place);
}

static uint32_t first_address(const tsm_pattern *pattern) {
    return pattern->addresses[__builtin_ctzll(pattern->lanes)];
}

/* The costliest pattern with conflicts outside the arrays that are done, or NULL. */
static const tsm_pattern *worst_pattern(const tsm_tally *tally, const tsm_shared_array *done,
                                        size_t count) {
    const tsm_pattern *worst = NULL;
    double most = 0;
    for (const tsm_pattern *next = tally->patterns; next != tally->patterns + tally->pattern_count;
         next++) {
        double extra = next->weight * (next->cost.taken - next->cost.fewest);
        for (size_t i = 0; i < count; i++)
            if (first_address(next) >= done[i].start && first_address(next) < done[i].end)
                extra = 0;
        if (extra <= most) continue;
        most = extra;
        worst = next;
    }
    return worst;
}

/* The compilers lay arrays out differently, so another target's is that which the same line uses in
 * the same way, and which is nearest in size. */
static bool find_counterpart(const tsm_step_explanation *step, tsm_code_place place, bool is_write,
                             tsm_shared_array like, tsm_shared_array *found) {
    const tsm_tally *tally = &step->trace->tally;
    tsm_shared_array seen[MAX_ARRAYS];
    size_t count = 0;
    double nearest = INFINITY;
    for (size_t i = 0; i < tally->pattern_count && count < MAX_ARRAYS; i++) {
        const tsm_pattern *pattern = &tally->patterns[i];
        const tsm_code_place own = place_of(step, pattern);
        bool is_new = pattern->is_write == is_write && own.line == place.line &&
                      strcmp(own.file, place.file) == 0;
        for (size_t j = 0; j < count; j++)
            is_new &=
                first_address(pattern) < seen[j].start || first_address(pattern) >= seen[j].end;
        if (!is_new) continue;
        const tsm_shared_array array = seen[count++] = tsm_array_around(tally, pattern);
        const double distance = fabs((double)(array.end - array.start) - (like.end - like.start));
        if (distance >= nearest) continue;
        nearest = distance;
        *found = array;
    }
    return count > 0;
}

static const tsm_step_explanation *traced_step(const tsm_explanation *explanation, size_t step) {
    for (size_t i = 0; explanation->verdict == TSM_TRIAL_OK && i < explanation->step_count; i++)
        if (explanation->steps[i].step == step && explanation->steps[i].trace)
            return &explanation->steps[i];
    return NULL;
}

static void warn_of_other(tsm_explanation *explanation, const tsm_explanation *other, size_t step,
                          const tsm_pattern *pattern, tsm_shared_array array, tsm_padding padding) {
    const tsm_code_place place = place_of(traced_step(explanation, step), pattern);
    const tsm_step_explanation *there = traced_step(other, step);
    tsm_shared_array counterpart = {0};
    if (!there || !find_counterpart(there, place, pattern->is_write, array, &counterpart)) return;
    const tsm_padded_cost before =
        tsm_cost_with_padding(&there->trace->tally, counterpart, (tsm_padding){0});
    const tsm_padded_cost after = tsm_cost_with_padding(&there->trace->tally, counterpart, padding);
    if (after.passes > before.passes)
        tsm_explanation_add(
            explanation, (tsm_line_finding){TSM_FINDING_PADDING_WARNING, place, .is_guess = true},
            PHRASE("warning: that padding hurts %s, where the array's passes would rise from %.0f "
                   "to %.0f",
                   other->problem.device.arch, before.passes, after.passes));
}

static const char *describe_padding(tsm_explanation *explanation, const tsm_tally *tally,
                                    tsm_shared_array array, tsm_padding padding) {
    if (!padding.bytes)
        return "no padding of rows would help this array; try a swizzled or transposed layout";
    const tsm_padded_cost before = tsm_cost_with_padding(tally, array, (tsm_padding){0});
    const tsm_padded_cost after = tsm_cost_with_padding(tally, array, padding);
    const char *effect = "remove this array's conflicts";
    if (after.conflicts > 0)
        effect = PHRASE("cut this array's conflicts from %.0f to %.0f", before.conflicts,
                        after.conflicts);
    return PHRASE("padding of %u bytes after every %u would %s%s", padding.bytes, padding.pitch,
                  effect,
                  after.narrows ? ", but its widest accesses would have to be narrower" : "");
}

static void advise_step(tsm_explanation *explanations, size_t count, tsm_explanation *explanation,
                        const tsm_step_explanation *step) {
    const tsm_tally *tally = &step->trace->tally;
    tsm_shared_array done[MAX_ARRAYS] = {0};
    for (size_t arrays = 0; arrays < MAX_ARRAYS; arrays++) {
        const tsm_pattern *pattern = worst_pattern(tally, done, arrays);
        if (!pattern) return;
        const tsm_shared_array array = done[arrays] = tsm_array_around(tally, pattern);
        const tsm_padding padding = tsm_best_padding(tally, array);
        tsm_explanation_add(
            explanation,
            (tsm_line_finding){TSM_FINDING_PADDING, place_of(step, pattern), .is_guess = true},
            describe_padding(explanation, tally, array, padding));
        for (size_t i = 0; padding.bytes && i < count; i++)
            if (&explanations[i] != explanation)
                warn_of_other(explanation, &explanations[i], step->step, pattern, array, padding);
    }
}

void tsm_advise_padding(tsm_explanation *explanations, size_t count) {
    for (tsm_explanation *next = explanations; next < explanations + count; next++)
        for (size_t i = 0; i < next->step_count; i++)
            if (traced_step(next, next->steps[i].step))
                advise_step(explanations, count, next, &next->steps[i]);
}

static const char *setting_of(tsm_explanation *explanation, const tsm_variant *variant) {
    const tsm_parameter *parameter =
        &explanation->problem.spec->parameters.items[variant->parameter];
    const tsm_value value = parameter->values[variant->value];
    if (value.word) return PHRASE("%s=%s", parameter->name, value.word);
    return PHRASE("%s=%lld", parameter->name, (long long)value.number);
}

/* The variants, on every target, of the value that leaves this target the fewest passes. */
static const tsm_variant *best_value(const tsm_variant *variants, size_t tried, size_t count,
                                     size_t target, tsm_explained_figures now) {
    const tsm_variant *best = NULL;
    double fewest = now.shared_passes;
    for (const tsm_variant *value = variants; value < variants + tried * count; value += count) {
        const tsm_explained_figures *figures = &value[target].figures;
        if (!(figures->shared_passes < fewest && figures->bank_conflicts < now.bank_conflicts))
            continue;
        fewest = figures->shared_passes;
        best = value;
    }
    return best;
}

static void advise_value(tsm_explanation *explanations, size_t count, size_t target,
                         const tsm_variant *best, tsm_code_place place) {
    tsm_explanation *explanation = &explanations[target];
    const char *setting = setting_of(explanation, best), *arch = explanation->problem.device.arch;
    const double now = tsm_explanation_figures(explanation).bank_conflicts,
                 then = best[target].figures.bank_conflicts;
    tsm_explanation_add(
        explanation, (tsm_line_finding){TSM_FINDING_PADDING, place},
        then > 0 ? PHRASE("padding with %s cuts the block's conflicts on %s from %.0f to %.0f",
                          setting, arch, now, then)
                 : PHRASE("padding with %s removes the block's conflicts on %s", setting, arch));
    for (size_t i = 0; i < count; i++) {
        const double before = tsm_explanation_figures(&explanations[i]).shared_passes;
        if (best[i].figures.shared_passes > before)
            tsm_explanation_add(explanation, (tsm_line_finding){TSM_FINDING_PADDING_WARNING, place},
                                PHRASE("warning: %s hurts %s, where the block's passes of shared "
                                       "memory rise from %.0f to %.0f",
                                       setting, explanations[i].problem.device.arch, before,
                                       best[i].figures.shared_passes));
    }
}

void tsm_advise_parameter(tsm_explanation *explanations, size_t count, const tsm_variant *variants,
                          size_t tried) {
    for (size_t i = 0; i < count; i++) {
        const tsm_line_finding *conflict = explanations[i].findings;
        while (conflict && conflict->kind != TSM_FINDING_BANK_CONFLICT) conflict = conflict->next;
        if (!conflict) continue;
        const tsm_variant *best =
            best_value(variants, tried, count, i, tsm_explanation_figures(&explanations[i]));
        if (best) advise_value(explanations, count, i, best, conflict->place);
    }
}

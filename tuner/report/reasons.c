#include "tuner/report/reasons.h"

#include <math.h>
#include <string.h>

typedef struct reasoning {
    const tsm_comparison *comparison;
    tsm_phrases *phrases;
    tsm_remark **tail; /* the link that new remarks go before */
} reasoning;

static void add(reasoning *self, tsm_remark_kind kind, const char *text) {
    tsm_remark *remark = tsm_arena_array(self->phrases->arena, 1, sizeof *remark);
    self->phrases->failed |= !remark;
    if (!remark) return;
    *remark = (tsm_remark){kind, text, NULL, *self->tail};
    *self->tail = remark;
    self->tail = &remark->next;
}

/* Of the whole operation, if every block were like the one that was followed. Blocks of two
 * configurations do different amounts of work, so only this compares. */
static double traffic(const tsm_explanation *explanation, tsm_memory_space space) {
    double sum = 0;
    for (const tsm_step_explanation *step = explanation->steps;
         step < explanation->steps + explanation->step_count; step++)
        sum += step->trace ? tsm_volume(step->launch.grid) * step->launch_count *
                                 tsm_totals_in(&step->trace->all, space).taken
                           : NAN;
    return sum;
}

static double conflict_share(tsm_explained_figures figures) {
    return figures.shared_passes > 0 ? figures.bank_conflicts / figures.shared_passes : 0;
}

static const char *joined(tsm_phrases *phrases, const char *list, const char *item) {
    return list ? tsm_phrase(phrases, "%s; %s", list, item) : item;
}

/* The ways in which `worse` is worse than `better`, or NULL. */
static const char *drawbacks(tsm_phrases *phrases, const tsm_explanation *worse,
                             const tsm_explanation *better) {
    const tsm_explained_figures a = tsm_explanation_figures(worse),
                                b = tsm_explanation_figures(better);
    const struct {
        const char *name;
        double worse, better, notable; /* which is negative where more is better */
    } shares[] = {
        {"bank conflicts in %.0f%% of its passes, against %.0f%%", conflict_share(a),
         conflict_share(b), 0.05},
        {"coalescing of %.0f%%, against %.0f%%", a.fewest_global_sectors / a.global_sectors,
         b.fewest_global_sectors / b.global_sectors, -0.1},
        {"%.0f%% of lanes active, against %.0f%%", a.active_lane_fraction, b.active_lane_fraction,
         -0.1},
        {"occupancy of %.0f%%, against %.0f%%", a.occupancy, b.occupancy, -0.1},
        {"%.0f%% of its waves' places empty, against %.0f%%", a.wave_waste, b.wave_waste, 0.1},
        {"%.0f%% of its bytes in wide accesses, against %.0f%%", a.wide_fraction, b.wide_fraction,
         -0.25}};
    const char *list = NULL;
    if (b.matrix_instructions > 0 && a.matrix_instructions == 0) list = "no matrix instructions";
    if (a.spill_bytes > b.spill_bytes)
        list = joined(phrases, list,
                      tsm_phrase(phrases, "%.0f bytes of spills, against %.0f", a.spill_bytes,
                                 b.spill_bytes));
    for (size_t i = 0; i < TSM_COUNT(shares); i++)
        if ((shares[i].worse - shares[i].better) / shares[i].notable >= 1)
            list = joined(
                phrases, list,
                tsm_phrase(phrases, shares[i].name, 100 * shares[i].worse, 100 * shares[i].better));
    /* Sectors and passes mean other things on another architecture. */
    const bool is_alike = !a.is_partial && !b.is_partial &&
                          strcmp(worse->problem.device.arch, better->problem.device.arch) == 0;
    for (int space = TSM_SPACE_GLOBAL; space <= TSM_SPACE_SHARED; space++) {
        const double ratio = traffic(worse, space) / traffic(better, space);
        if (ratio >= 1.15 && isfinite(ratio) && is_alike)
            list = joined(phrases, list,
                          tsm_phrase(phrases, "%.2g times the %s", ratio,
                                     space == TSM_SPACE_SHARED ? "passes of shared memory"
                                                               : "sectors of global memory"));
    }
    return list;
}

static void weigh_winner(reasoning *self, size_t from, size_t to) {
    const tsm_comparison *comparison = self->comparison;
    const tsm_explained_device *source = &comparison->explained->devices[from],
                               *device = &comparison->explained->devices[to];
    const tsm_explanation *ported = device->winners[from], *own = device->own;
    tsm_phrases *phrases = self->phrases;
    if (!ported) return;
    const char *subject =
        tsm_phrase(phrases, "On %s, the winner of %s", device->brief, source->brief);
    if (ported->message) {
        add(self, TSM_REMARK_REASON,
            tsm_phrase(phrases, "%s does not work: %.*s", subject,
                       (int)strcspn(ported->message, "\n"), ported->message));
        return;
    }
    if (!device->is_measured || !own || own == ported || own->message) return;
    const double fraction = comparison->transfers[from * comparison->count + to].fraction;
    if (fraction > 0)
        subject = tsm_phrase(phrases, "%s reaches %s of the best, and", subject,
                             tsm_phrase_percent(phrases, fraction));
    const char *list = drawbacks(phrases, ported, own);
    add(self, TSM_REMARK_REASON,
        list ? tsm_phrase(phrases, "%s has %s.", subject, list)
             : tsm_phrase(phrases, "%s is no worse in anything that explain counts.", subject));
}

static void weigh_unmeasured(reasoning *self, const tsm_explained_device *device) {
    const tsm_explained_device *baseline = self->comparison->explained->devices;
    add(self, TSM_REMARK_NOTE,
        tsm_phrase(self->phrases,
                   "%s has not been measured. Its figures are counted from the code of %s%s, and "
                   "no time follows from them.",
                   device->label, device->own == device->winners[0] ? "the " : "",
                   device->own_title));
    if (device->own != device->winners[0] || !baseline->own || baseline->own->message ||
        device->own->message)
        return;
    const char *list = drawbacks(self->phrases, device->own, baseline->own);
    if (list)
        add(self, TSM_REMARK_REASON,
            tsm_phrase(self->phrases, "Moved from %s to %s, the winner has %s.", baseline->brief,
                       device->brief, list));
}

static void list_losses(reasoning *self, const tsm_explained_device *device) {
    for (const tsm_line_finding *finding = device->own->findings; finding;
         finding = finding->next) {
        const bool is_advice =
            finding->kind == TSM_FINDING_PADDING || finding->kind == TSM_FINDING_PADDING_WARNING;
        if (finding->is_loss || is_advice)
            add(self, TSM_REMARK_FINDING,
                tsm_phrase(self->phrases, "%s, %s:%d: %s%s", device->brief,
                           basename(finding->place.file), finding->place.line, finding->text,
                           finding->is_guess ? " (a guess)" : ""));
    }
}

void tsm_add_reasons(tsm_comparison *comparison, tsm_phrases *phrases) {
    reasoning self = {comparison, phrases, &comparison->remarks};
    const tsm_explained *explained = comparison->explained;
    for (size_t to = 0; to < explained->count; to++) {
        const tsm_explained_device *device = &explained->devices[to];
        for (size_t from = 0; from < explained->measured_count; from++)
            weigh_winner(&self, from, to);
        if (!device->is_measured && device->own) weigh_unmeasured(&self, device);
    }
    for (size_t i = 0; i < explained->count; i++)
        if (explained->devices[i].own) list_losses(&self, &explained->devices[i]);
}

void tsm_add_unexplained(tsm_comparison *comparison, tsm_phrases *phrases, const char *cause) {
    reasoning self = {comparison, phrases, &comparison->remarks};
    add(&self, TSM_REMARK_MISSING, tsm_phrase(phrases, "The winners are not explained: %s", cause));
}

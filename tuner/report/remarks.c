/* What a reader must know of a comparison: what does not compare, and how to fill each gap. */
#include <math.h>
#include <string.h>

#include "tuner/base/phrase.h"
#include "tuner/report/comparison.h"

typedef struct remarking {
    tsm_comparison *comparison;
    tsm_phrases phrases;
    tsm_remark **tail;
} remarking;

typedef bool standing_test(const tsm_standing *standing);

static void add(remarking *self, tsm_remark_kind kind, const char *text, const char *command) {
    tsm_remark *remark = tsm_arena_array(self->phrases.arena, 1, sizeof *remark);
    self->phrases.failed |= !remark;
    if (!remark) return;
    *remark = (tsm_remark){kind, text, command};
    *self->tail = remark;
    self->tail = &remark->next;
}

/* The labels of the devices that pass the test, or NULL if none does. */
static const char *devices_that(remarking *self, standing_test *test) {
    const char *labels = NULL;
    for (size_t i = 0; i < self->comparison->count; i++) {
        const tsm_standing *standing = &self->comparison->standings[i];
        if (!test(standing)) continue;
        labels = labels ? tsm_phrase(&self->phrases, "%s, %s", labels, standing->device->label)
                        : standing->device->label;
    }
    return labels;
}

static bool is_imported(const tsm_standing *standing) {
    return !tsm_is_measured(&standing->winner.provenance);
}

static bool is_cpu(const tsm_standing *standing) {
    return !strncmp(standing->device->arch, "cpu", 3);
}

/* Other tuners' files give no hash of the source, so theirs cannot be told apart. */
static bool has_source(const tsm_standing *standing) {
    return strlen(standing->entry->problem.key.hash) == TSM_HASH_TEXT_SIZE - 1;
}

static const char *difference(const tsm_standing *a, const tsm_standing *b) {
    const tsm_provenance *p = &a->winner.provenance, *q = &b->winner.provenance;
    if (strcmp(p->origin, q->origin) != 0) return "origin";
    if (is_cpu(a) != is_cpu(b)) return "being a CPU or a GPU";
    if (strcmp(p->method, q->method) != 0) return "timing method";
    const bool edited = has_source(a) && has_source(b) &&
                        strcmp(a->entry->problem.key.hash, b->entry->problem.key.hash) != 0;
    return edited ? "kernel source or spec" : NULL;
}

static const char *describe(remarking *self, const tsm_standing *standing, bool by_source) {
    const tsm_provenance *provenance = &standing->winner.provenance;
    if (by_source)
        return tsm_phrase(&self->phrases, "%s (%.8s)", standing->device->label,
                          standing->entry->problem.key.hash);
    return tsm_phrase(&self->phrases, "%s (%s, %s)", standing->device->label, provenance->origin,
                      provenance->method);
}

static void check_comparable(remarking *self) {
    tsm_comparison *comparison = self->comparison;
    const tsm_standing *first = NULL;
    comparison->comparable = true;
    for (size_t i = 0; i < comparison->count; i++) {
        const tsm_standing *standing = &comparison->standings[i];
        if (!standing->winner.config) continue;
        if (!first) first = standing;
        const char *what = difference(first, standing);
        if (!what) continue;
        const bool by_source = *what == 'k';
        comparison->comparable = false;
        add(self, TSM_REMARK_NOT_COMPARABLE,
            tsm_phrase(&self->phrases,
                       "%s and %s differ in %s, so their times are not comparable. Each one's "
                       "shares of its own best still hold.",
                       describe(self, standing, by_source), describe(self, first, by_source), what),
            NULL);
    }
}

static bool is_unverified(const tsm_standing *standing) {
    return standing->winner.config && !standing->winner.provenance.verified;
}

static bool is_stale(const tsm_standing *standing) {
    return standing->winner.stale;
}

static bool is_unraced(const tsm_standing *standing) {
    return standing->winner.config && !standing->winner.raced && !is_imported(standing);
}

static bool has_no_winner(const tsm_standing *standing) {
    return !standing->winner.config;
}

static bool has_other_methods(const tsm_standing *standing) {
    return standing->other_method_count > 0;
}

static void add_notes(remarking *self) {
    static const struct {
        standing_test *test;
        const char *text;
    } notes[] = {
        {has_no_winner, "No configuration has passed on"},
        {is_cpu, "These are CPU times, which say nothing of a GPU:"},
        {is_unverified, "Tilesmith has not verified the outputs on"},
        {is_stale, "A recheck found the winner wrong or slower on"},
        {is_unraced, "The run stopped before its final race on"},
        {has_other_methods, "Trials timed by another method than the winner's are left out on"},
    };
    for (size_t i = 0; i < TSM_COUNT(notes); i++) {
        const char *labels = devices_that(self, notes[i].test);
        if (labels)
            add(self, TSM_REMARK_NOTE, tsm_phrase(&self->phrases, "%s %s.", notes[i].text, labels),
                NULL);
    }
}

static const char *spec_for(remarking *self, const tsm_standing *preferred) {
    const char *path = preferred->entry->problem.spec_path;
    for (size_t i = 0; !*path && i < self->comparison->count; i++)
        path = self->comparison->standings[i].entry->problem.spec_path;
    return *path ? tsm_phrase_quoted(&self->phrases, path) : "SPEC";
}

/* On a GPU's own machine, tune finds the device by itself. */
static const char *tune_command(remarking *self, const tsm_standing *on) {
    tsm_phrases *phrases = &self->phrases;
    const char *shape = self->comparison->shape, *arch = on->device->arch;
    return tsm_phrase(phrases, "tilesmith tune %s%s%s%s --db %s", spec_for(self, on),
                      *shape ? " --shape " : "", *shape ? tsm_phrase_quoted(phrases, shape) : "",
                      !strcmp(arch, "cpu64") ? " --device cpu:64"
                      : is_cpu(on)           ? " --device cpu"
                                             : "",
                      tsm_phrase_quoted(phrases, on->entry->path));
}

/* tune measures the winners that it finds in its own database, even with its budget spent. It does
 * not try a CPU's on a GPU. */
static const char *transfer_command(remarking *self, const tsm_standing *from,
                                    const tsm_standing *to) {
    const char *tune = tune_command(self, to);
    if (!is_imported(to) && to->trial_count)
        tune = tsm_phrase(&self->phrases, "%s --budget %zu", tune, to->trial_count);
    if (from->entry->db == to->entry->db) return tune;
    return tsm_phrase(&self->phrases, "tilesmith merge %s -o %s && %s",
                      tsm_phrase_quoted(&self->phrases, from->entry->path),
                      tsm_phrase_quoted(&self->phrases, to->entry->path), tune);
}

static void add_missing_transfers(remarking *self) {
    const tsm_comparison *comparison = self->comparison;
    for (size_t cell = 0; cell < comparison->count * comparison->count; cell++) {
        const tsm_standing *from = &comparison->standings[cell / comparison->count];
        const tsm_standing *to = &comparison->standings[cell % comparison->count];
        tsm_winner_transfer *transfer = &comparison->transfers[cell];
        if (transfer->measured || !from->winner.config || (is_cpu(from) && !is_cpu(to))) continue;
        transfer->command = transfer_command(self, from, to);
        add(self, TSM_REMARK_MISSING,
            tsm_phrase(&self->phrases,
                       "The winner of %s has not been measured on %s. If the constraints allow it, "
                       "run there:",
                       from->device->label, to->device->label),
            transfer->command);
    }
}

static bool lacks_default(const tsm_standing *standing) {
    return standing->winner.config && isnan(standing->gain);
}

static bool import_lacks_default(const tsm_standing *standing) {
    return lacks_default(standing) && !standing->winner.default_config && is_imported(standing);
}

static bool spec_lacks_default(const tsm_standing *standing) {
    return lacks_default(standing) && !standing->winner.default_config && !is_imported(standing);
}

static bool default_failed(const tsm_standing *standing) {
    return lacks_default(standing) && standing->winner.default_config;
}

static bool lacks_resources(const tsm_standing *standing) {
    return standing->winner.config && standing->winner.resources.registers < 0 && !is_cpu(standing);
}

static bool lacks_peaks(const tsm_standing *standing) {
    return standing->winner.config && isnan(standing->roofline_fraction) && !is_cpu(standing);
}

static void add_gap(remarking *self, standing_test *test, const char *before, const char *after,
                    const char *command) {
    const char *labels = devices_that(self, test);
    if (labels)
        add(self, TSM_REMARK_MISSING, tsm_phrase(&self->phrases, "%s %s%s", before, labels, after),
            command);
}

static void add_missing_work(remarking *self) {
    const tsm_comparison *comparison = self->comparison;
    const tsm_standing *first = comparison->standings;
    const bool no_work = isnan(comparison->flops) && isnan(comparison->bytes);
    if (no_work && !is_imported(first))
        add(self, TSM_REMARK_MISSING,
            "Rates and the roofline need 'work' in the spec. Then run:", tune_command(self, first));
    else if (no_work)
        add(self, TSM_REMARK_MISSING, "Rates and the roofline need the kernel's work:",
            "tilesmith import FILE --flops N --bytes N --type f32");
    else if (!isnan(comparison->flops) && !*comparison->work_type && is_imported(first))
        add(self, TSM_REMARK_MISSING, "The roofline needs the type that the kernel computes in:",
            "tilesmith import FILE --type f32");
    else
        add_gap(self, lacks_peaks, "The roofline needs peak rates for", " in configs/arch.", NULL);
}

static void add_missing_figures(remarking *self) {
    const tsm_comparison *comparison = self->comparison;
    add_gap(self, import_lacks_default, "The gain needs a default configuration for", ":",
            "tilesmith import FILE --default NAME=VALUE,...");
    add_gap(self, spec_lacks_default, "The gain needs a 'default' in the spec that is valid on",
            ".", NULL);
    add_gap(self, default_failed, "There is no gain, as the default has no time on", ".", NULL);
    add_missing_work(self);
    const char *targets = NULL;
    for (size_t i = 0; i < comparison->count; i++) {
        if (!lacks_resources(&comparison->standings[i])) continue;
        const char *arch = comparison->standings[i].device->arch;
        if (!strcmp(arch, "unknown")) arch = "ARCH";
        targets = targets ? tsm_phrase(&self->phrases, "%s,%s", targets, arch) : arch;
    }
    if (targets)
        add_gap(self, lacks_resources, "Registers, spills, shared memory and occupancy on",
                " are not recorded. This prints them with no GPU:",
                tsm_phrase(&self->phrases, "tilesmith check %s --target %s --all",
                           spec_for(self, comparison->standings),
                           tsm_phrase_quoted(&self->phrases, targets)));
}

tsm_status tsm_comparison_remark(tsm_comparison *comparison, tsm_error *error) {
    remarking self = {comparison, {&comparison->arena}, &comparison->remarks};
    check_comparable(&self);
    const tsm_catalog_device *baseline = comparison->catalog->devices;
    if (comparison->count > 1 && comparison->standings->device != baseline)
        add(&self, TSM_REMARK_NOTE,
            tsm_phrase(&self.phrases, "%s has no results here, so the baseline is %s.",
                       baseline->label, comparison->standings->device->label),
            NULL);
    add_notes(&self);
    add_missing_transfers(&self);
    add_missing_figures(&self);
    return tsm_phrases_status(&self.phrases, error);
}

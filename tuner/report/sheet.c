#include "tuner/report/sheet.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tuner/base/phrase.h"

typedef struct layout {
    const tsm_comparison *comparison;
    tsm_phrases phrases;
    tsm_sheet_section **next_section;
    tsm_sheet_row **next_row;
    size_t width; /* of the section under way */
} layout;

typedef tsm_sheet_cell cell_maker(tsm_phrases *phrases, const tsm_standing *standing);

static tsm_sheet_cell plain(const char *text) {
    return (tsm_sheet_cell){text, NAN};
}

static tsm_sheet_cell shaded(tsm_phrases *phrases, double fraction) {
    return (tsm_sheet_cell){tsm_phrase_percent(phrases, fraction), fraction > 1 ? 1 : fraction};
}

static void begin_wide_section(layout *self, const char *name, const char *title,
                               tsm_strings extra) {
    tsm_sheet_section *section = tsm_arena_array(self->phrases.arena, 1, sizeof *section);
    self->phrases.failed |= !section;
    if (!section) return;
    *section = (tsm_sheet_section){name, title, extra};
    *self->next_section = section;
    self->next_section = &section->next;
    self->next_row = &section->rows;
    self->width = tsm_sheet_width(self->comparison, section);
}

/* `extra` is the heading of one more column, or NULL. */
static void begin_section(layout *self, const char *name, const char *title, const char *extra) {
    const char **heading = tsm_arena_array(self->phrases.arena, 1, sizeof *heading);
    self->phrases.failed |= !heading;
    if (!heading) return;
    *heading = extra;
    begin_wide_section(self, name, title, (tsm_strings){heading, extra != NULL});
}

/* Its cells start out missing. NULL when memory runs out. */
static tsm_sheet_row *begin_row(layout *self, const char *label) {
    const size_t width = self->width;
    tsm_sheet_row *row = tsm_arena_array(self->phrases.arena, 1, sizeof *row);
    tsm_sheet_cell *cells = tsm_arena_array(self->phrases.arena, width, sizeof *cells);
    if (!row || !cells || self->phrases.failed) {
        self->phrases.failed = true;
        return NULL;
    }
    for (size_t i = 0; i < width; i++) cells[i] = plain(NULL);
    *row = (tsm_sheet_row){.label = label, .cells = cells};
    *self->next_row = row;
    self->next_row = &row->next;
    return row;
}

static void add_row(layout *self, const char *label, cell_maker *make) {
    tsm_sheet_row *row = begin_row(self, label);
    for (size_t i = 0; row && i < self->comparison->count; i++)
        row->cells[i] = make(&self->phrases, &self->comparison->standings[i]);
}

static bool any_has(layout *self, cell_maker *make) {
    for (size_t i = 0; i < self->comparison->count; i++)
        if (make(&self->phrases, &self->comparison->standings[i]).text) return true;
    return false;
}

/* Each of these makes one device's cell of a row, from the standing `it`. */
#define CELL(name, cell)                                                                           \
    static tsm_sheet_cell name(tsm_phrases *phrases, const tsm_standing *it) {                     \
        (void)phrases;                                                                             \
        return cell;                                                                               \
    }

static tsm_sheet_cell counted(tsm_phrases *phrases, int32_t count, const char *unit) {
    return plain(count < 0 ? NULL : tsm_phrase(phrases, "%" PRId32 "%s", count, unit));
}

static tsm_sheet_cell recovered(tsm_phrases *phrases, double fraction) {
    return fraction == 0 ? (tsm_sheet_cell){"fails", 0} : shaded(phrases, fraction);
}

CELL(arch_cell, plain(it->device->arch))
CELL(origin_cell, plain(it->winner.provenance.origin))
CELL(method_cell, plain(it->winner.provenance.method))
CELL(trials_cell, plain(tsm_phrase(phrases, "%zu of %zu", it->ok_count, it->trial_count)))
CELL(time_cell, plain(tsm_phrase_time(phrases, it->winner.timing.time_us)))
CELL(gain_cell, plain(it->gain > 0 ? tsm_phrase(phrases, "%.2fx", it->gain) : NULL))
CELL(flops_cell, plain(tsm_phrase_rate(phrases, it->flops_per_second, "FLOP/s")))
CELL(bytes_cell, plain(tsm_phrase_rate(phrases, it->bytes_per_second, "B/s")))
CELL(registers_cell, counted(phrases, it->winner.resources.registers, ""))
CELL(scalars_cell, counted(phrases, it->winner.resources.scalar_registers, ""))
CELL(spills_cell, counted(phrases, it->winner.resources.spill_bytes, " B"))
CELL(shared_cell, counted(phrases, it->winner.resources.shared_bytes, " B"))
CELL(occupancy_cell, plain(tsm_phrase_percent(phrases, it->winner.resources.occupancy)))
CELL(portable_cell, shaded(phrases, it->portable_fraction))
CELL(ported_cell, recovered(phrases, it->recovered_ported))
CELL(tuned_cell, recovered(phrases, it->recovered_tuned))
CELL(price_cell, plain(tsm_phrase_amount(phrases, it->device->price)))
CELL(costed_time_cell, plain(tsm_phrase_time(phrases, it->costed_time_us)))
CELL(objective_cell, plain(tsm_objective_name(tsm_winner_objective(it->winner.kind))))
CELL(cost_cell, plain(tsm_phrase_amount(phrases, it->cost_per_million)))
CELL(break_even_cell, plain(tsm_phrase_amount(phrases, it->break_even_price)))

static tsm_sheet_cell interval_cell(tsm_phrases *phrases, const tsm_standing *standing) {
    const char *low = tsm_phrase_time(phrases, standing->winner.timing.low_us);
    const char *high = tsm_phrase_time(phrases, standing->winner.timing.high_us);
    if (!low || !high) return plain(NULL);
    const size_t digits = strcspn(low, " ");
    const bool same_unit = !strcmp(low + digits, high + strcspn(high, " "));
    return plain(
        tsm_phrase(phrases, "%.*s to %s", (int)(same_unit ? digits : strlen(low)), low, high));
}

static tsm_sheet_cell roofline_cell(tsm_phrases *phrases, const tsm_standing *standing) {
    if (!standing->bound) return plain(NULL);
    return plain(tsm_phrase(phrases, "%s, %s",
                            tsm_phrase_percent(phrases, standing->roofline_fraction),
                            standing->bound));
}

static tsm_sheet_cell value_cell(layout *self, size_t trial, size_t parameter) {
    const tsm_set_choice *choice =
        tsm_trial_set_choice(&self->comparison->trials, trial, parameter);
    if (!choice || choice->value.word) return plain(choice ? choice->value.word : NULL);
    return plain(tsm_phrase(&self->phrases, "%" PRId64, choice->value.number));
}

static void add_winners(layout *self) {
    const tsm_comparison *comparison = self->comparison;
    const bool with_portable = comparison->count > 1 && comparison->portable;
    begin_section(self, "winner", "Winner", with_portable ? "Best for all" : NULL);
    for (size_t parameter = 0; parameter < comparison->trials.parameter_count; parameter++) {
        tsm_sheet_row *row = begin_row(self, comparison->trials.parameters[parameter].name);
        if (!row) return;
        row->is_marked = tsm_comparison_differs(comparison, parameter);
        for (size_t i = 0; i < comparison->count; i++)
            if (comparison->standings[i].winner.config)
                row->cells[i] = value_cell(self, comparison->standings[i].winner_trial, parameter);
        if (with_portable)
            row->cells[comparison->count] = value_cell(self, comparison->portable_trial, parameter);
    }
}

/* A row for each that any device has. */
static void add_metrics(layout *self) {
    static const char *const labels[TSM_METRIC_COUNT] = {
        "Net time", "Sustained time", "Sustained clock", "Power", "Energy of a launch"};
    for (tsm_metric metric = 0; metric < TSM_METRIC_COUNT; metric++) {
        tsm_sheet_row *row = NULL;
        for (size_t i = 0; i < self->comparison->count; i++) {
            char shown[32];
            if (!tsm_metric_show(&self->comparison->standings[i].winner.metrics, metric, shown))
                continue;
            if (!row) row = begin_row(self, labels[metric]);
            if (row) row->cells[i] = plain(tsm_phrase(&self->phrases, "%s", shown));
        }
    }
}

static void add_speed(layout *self) {
    begin_section(self, "speed", "Speed", NULL);
    add_row(self, "Time", time_cell);
    add_row(self, "95% interval", interval_cell);
    add_row(self, "Gain over the default", gain_cell);
    const bool has_bytes = any_has(self, bytes_cell);
    if (any_has(self, flops_cell) || !has_bytes) add_row(self, "Rate", flops_cell);
    if (has_bytes) add_row(self, "Bandwidth", bytes_cell);
    add_row(self, "Share of the roofline", roofline_cell);
    add_metrics(self);
}

static void add_resources(layout *self) {
    begin_section(self, "resources", "Resources", NULL);
    add_row(self, "Registers", registers_cell);
    if (any_has(self, scalars_cell)) add_row(self, "Scalar registers", scalars_cell);
    add_row(self, "Spills", spills_cell);
    add_row(self, "Shared memory", shared_cell);
    add_row(self, "Occupancy", occupancy_cell);
}

static void add_transfers(layout *self) {
    const tsm_comparison *comparison = self->comparison;
    begin_section(self, "transfer", "Share of the best", NULL);
    for (size_t from = 0; from < comparison->count; from++) {
        const char *label = comparison->standings[from].device->brief;
        tsm_sheet_row *row = begin_row(self, tsm_phrase(&self->phrases, "Winner of %s", label));
        for (size_t to = 0; row && to < comparison->count; to++) {
            const tsm_winner_transfer *transfer =
                &comparison->transfers[from * comparison->count + to];
            row->cells[to] = transfer->measured && transfer->verdict != TSM_TRIAL_OK
                                 ? (tsm_sheet_cell){tsm_verdict_name(transfer->verdict), 0}
                                 : shaded(&self->phrases, transfer->fraction);
        }
    }
    add_row(self, "Best for all", portable_cell);
    begin_section(self, "recovered",
                  tsm_phrase(&self->phrases, "Against %s", comparison->standings->device->brief),
                  NULL);
    add_row(self, "Recovered as ported", ported_cell);
    add_row(self, "Recovered after tuning", tuned_cell);
}

static void add_costs(layout *self) {
    const tsm_comparison *comparison = self->comparison;
    begin_section(self, "cost", "Cost", NULL);
    add_row(self, "Price per hour", price_cell);
    add_row(self, tsm_phrase(&self->phrases, "By %s", comparison->cost_basis), costed_time_cell);
    tsm_sheet_row *row = begin_row(self, "Per million launches");
    for (size_t i = 0; row && i < comparison->count; i++) {
        row->cells[i] = cost_cell(&self->phrases, &comparison->standings[i]);
        if (comparison->cheapest == &comparison->standings[i])
            row->cells[i].text = tsm_phrase(&self->phrases, "%s, cheapest", row->cells[i].text);
    }
    add_row(self, "Break-even price", break_even_cell);
}

static void add_explained(layout *self) {
    const tsm_explained *explained = self->comparison->explained;
    const size_t others = explained->count - explained->measured_count;
    const char **headings = tsm_arena_array(self->phrases.arena, others + 1, sizeof *headings);
    self->phrases.failed |= !headings;
    for (size_t i = 0; headings && i < others; i++)
        headings[i] = tsm_phrase(&self->phrases, "%s, not measured",
                                 explained->devices[explained->measured_count + i].brief);
    begin_wide_section(self, "explained", "Counted in one block", (tsm_strings){headings, others});
    for (size_t number = 0; tsm_explained_row_label(number); number++) {
        tsm_sheet_row *row = begin_row(self, tsm_explained_row_label(number));
        for (size_t i = 0; row && i < explained->count; i++)
            row->cells[i] =
                plain(tsm_explained_cell(&self->phrases, &explained->devices[i], number));
    }
}

tsm_status tsm_sheet_build(const tsm_comparison *comparison, tsm_arena *arena,
                           tsm_sheet_section **sections, tsm_error *error) {
    layout self = {comparison, {arena}, sections};
    add_winners(&self);
    add_speed(&self);
    if (comparison->count > 1) add_transfers(&self);
    if (comparison->price_basis) add_costs(&self);
    add_resources(&self);
    if (comparison->explained) add_explained(&self);
    begin_section(&self, "source", "Measurements", NULL);
    add_row(&self, "Architecture", arch_cell);
    add_row(&self, "Origin", origin_cell);
    add_row(&self, "Timing method", method_cell);
    if (comparison->catalog->objective != TSM_OBJECTIVE_TIME)
        add_row(&self, "Objective", objective_cell);
    add_row(&self, "Trials that passed", trials_cell);
    return tsm_phrases_status(&self.phrases, error);
}

/* ---- A workload's total ---- */

/* The kernels that have rows of their own. */
static const double least_shown_share = 0.01;

static void add_total_rows(layout *self, const tsm_total *total, bool is_tuned) {
    const size_t count = self->comparison->count;
    tsm_sheet_row *recovered =
        begin_row(self, is_tuned ? "Recovered after tuning" : "Recovered as ported");
    tsm_sheet_row *covered = begin_row(self, "  of this share of the time");
    for (size_t i = 0; recovered && covered && i < count; i++) {
        const tsm_weighted_time time =
            is_tuned ? total->devices[i].tuned : total->devices[i].ported;
        recovered->cells[i] = shaded(&self->phrases, tsm_recovered(time));
        covered->cells[i] = plain(tsm_phrase_percent(&self->phrases, time.covered));
    }
}

static void add_weighted_kernels(layout *self, const tsm_total *total) {
    const size_t count = self->comparison->count;
    begin_section(self, "kernels", "Recovered after tuning", "Share of the time");
    for (size_t w = 0; w < total->weights.count; w++) {
        const tsm_weight *weight = &total->weights.items[w];
        const tsm_recovery *devices = &total->kernels[w * count];
        if (weight->share < least_shown_share && devices->tuned.covered == 0) continue;
        tsm_sheet_row *row = begin_row(self, weight->kernel);
        if (!row) return;
        for (size_t i = 0; i < count; i++)
            row->cells[i] = shaded(&self->phrases, tsm_recovered(devices[i].tuned));
        row->cells[count] = plain(tsm_phrase_percent(&self->phrases, weight->share));
    }
}

tsm_status tsm_sheet_build_total(const tsm_total *total, tsm_arena *arena, tsm_comparison *heading,
                                 tsm_sheet_section **sections, tsm_error *error) {
    const tsm_catalog *catalog = total->catalog;
    tsm_standing *standings = tsm_arena_array(arena, catalog->device_count, sizeof *standings);
    tsm_remark *remark = tsm_arena_array(arena, 1, sizeof *remark);
    if (!standings || !remark) return tsm_fail_memory(error);
    for (size_t i = 0; i < catalog->device_count; i++) standings[i].device = &catalog->devices[i];
    *remark = (tsm_remark){TSM_REMARK_NOT_COMPARABLE,
                           "some of these kernels' times are not, as their own comparisons say"};
    *heading = (tsm_comparison){.catalog = catalog,
                                .kernel = "The whole workload",
                                .shape = "",
                                .standings = standings,
                                .count = catalog->device_count,
                                .remarks = total->comparable ? NULL : remark};
    layout self = {heading, {arena}, sections};
    begin_section(&self, "recovered",
                  tsm_phrase(&self.phrases, "Against %s", catalog->devices->brief), NULL);
    add_total_rows(&self, total, false);
    add_total_rows(&self, total, true);
    add_weighted_kernels(&self, total);
    return tsm_phrases_status(&self.phrases, error);
}

const char *tsm_remark_title(tsm_remark_kind kind) {
    static const char *const titles[] = {"Not comparable", "Note", "Missing", "Why", "Finding"};
    return titles[kind];
}

const char *tsm_remark_kind_name(tsm_remark_kind kind) {
    static const char *const names[] = {"not_comparable", "note", "missing", "why", "finding"};
    return names[kind];
}

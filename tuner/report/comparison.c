#include "tuner/report/comparison.h"

#include <math.h>

#include "tuner/spec/arch.h"

static tsm_status index_trials(const tsm_trial_set *set, tsm_standing *standing, tsm_error *error) {
    for (size_t i = 0; i < standing->trial_count; i++) {
        const size_t trial = standing->first_trial + i;
        const tsm_hash identity = tsm_trial_set_identity(set, trial);
        size_t earlier;
        if (tsm_map_get(&standing->by_identity, identity, &earlier) &&
            (isnan(set->trials[trial].time_us) ||
             set->trials[earlier].time_us <= set->trials[trial].time_us))
            continue;
        if (!tsm_map_put(&standing->by_identity, identity, trial)) return tsm_fail_memory(error);
    }
    return TSM_OK;
}

/* A trial's few samples can come out a little under the winner's raced time: that is a tie. */
static tsm_winner_transfer reach(const tsm_trial_set *set, tsm_hash identity,
                                 const tsm_standing *on) {
    size_t at;
    if (!tsm_map_get(&on->by_identity, identity, &at))
        return (tsm_winner_transfer){.time_us = NAN, .fraction = NAN};
    const tsm_set_trial *trial = &set->trials[at];
    const double fraction =
        isnan(trial->time_us) ? 0 : fmin(on->winner.timing.time_us / trial->time_us, 1);
    return (tsm_winner_transfer){true, trial->verdict, trial->time_us, fraction};
}

static tsm_status find_transfers(tsm_comparison *self, tsm_error *error) {
    self->transfers =
        tsm_arena_array(&self->arena, self->count * self->count, sizeof(tsm_winner_transfer));
    if (!self->transfers) return tsm_fail_memory(error);
    for (size_t from = 0; from < self->count; from++) {
        const tsm_standing *source = &self->standings[from];
        for (size_t to = 0; to < self->count; to++)
            self->transfers[from * self->count + to] =
                source->winner.config
                    ? reach(&self->trials,
                            tsm_trial_set_identity(&self->trials, source->winner_trial),
                            &self->standings[to])
                    : (tsm_winner_transfer){.time_us = NAN, .fraction = NAN};
    }
    return TSM_OK;
}

/* The configuration whose worst fraction is highest; of equals, the one with the highest sum. */
static void choose_portable(tsm_comparison *self) {
    const tsm_standing *first = self->standings;
    double best_worst = 0, best_sum = 0;
    for (size_t trial = first->first_trial; trial < first->first_trial + first->trial_count;
         trial++) {
        const tsm_hash identity = tsm_trial_set_identity(&self->trials, trial);
        double worst = 1, sum = 0;
        for (size_t i = 0; i < self->count && worst > 0; i++) {
            const double fraction = reach(&self->trials, identity, &self->standings[i]).fraction;
            worst = isnan(fraction) ? 0 : fmin(worst, fraction);
            sum += fraction;
        }
        const bool breaks_tie = sum > best_sum || (sum == best_sum && trial == first->winner_trial);
        if (worst <= 0 || worst < best_worst || (worst == best_worst && !breaks_tie)) continue;
        best_worst = worst;
        best_sum = sum;
        self->portable_trial = trial;
    }
    self->worst_fraction = best_worst > 0 ? best_worst : NAN;
}

static tsm_status find_portable(tsm_comparison *self, tsm_error *error) {
    choose_portable(self);
    for (size_t i = 0; i < self->count; i++) self->standings[i].portable_fraction = NAN;
    if (isnan(self->worst_fraction)) return TSM_OK;
    const tsm_hash identity = tsm_trial_set_identity(&self->trials, self->portable_trial);
    for (tsm_standing *next = self->standings; next < self->standings + self->count; next++)
        next->portable_fraction = reach(&self->trials, identity, next).fraction;
    tsm_text config = {0};
    tsm_trial_set_format(&self->trials, self->portable_trial, &config);
    if (!config.failed) self->portable = tsm_arena_copy(&self->arena, config.data);
    tsm_text_free(&config);
    return self->portable ? TSM_OK : tsm_fail_memory(error);
}

/* The work belongs to the kernel and the shape, so one device's file may state it for all. */
static void find_work(tsm_comparison *self) {
    self->flops = self->bytes = NAN;
    self->work_type = "";
    for (size_t i = 0; i < self->count; i++) {
        const tsm_db_problem *problem = &self->standings[i].entry->problem;
        if (isnan(self->flops) && problem->flops > 0) self->flops = problem->flops;
        if (isnan(self->bytes) && problem->bytes > 0) self->bytes = problem->bytes;
        if (!*self->work_type) self->work_type = problem->work_type;
    }
}

static void rate(const tsm_comparison *self, tsm_standing *standing) {
    const tsm_db_problem *own = &standing->entry->problem;
    const double flops = own->flops > 0 ? own->flops : self->flops;
    const double bytes = own->bytes > 0 ? own->bytes : self->bytes;
    const double seconds = standing->winner.timing.time_us * 1e-6;
    standing->gain = standing->winner.default_time_us / standing->winner.timing.time_us;
    standing->flops_per_second = flops / seconds;
    standing->bytes_per_second = bytes / seconds;
    standing->peak_flops = standing->peak_bytes = standing->roofline_fraction = NAN;
    tsm_peaks peaks;
    tsm_type type;
    if (!tsm_arch_peaks(standing->device->name, own->key.compute_units, &peaks)) return;
    standing->peak_bytes = peaks.bytes_per_second;
    if (tsm_type_parse(self->work_type, &type)) standing->peak_flops = peaks.flops[type];
    const double compute = isnan(flops) ? 0 : standing->flops_per_second / standing->peak_flops;
    const double memory = isnan(bytes) ? 0 : standing->bytes_per_second / standing->peak_bytes;
    if (!(compute + memory > 0)) return;
    standing->roofline_fraction = fmax(compute, memory);
    standing->bound = compute > memory ? "compute" : "memory";
}

static void set_against_baseline(tsm_comparison *self) {
    const double baseline_us = self->standings->winner.timing.time_us;
    for (size_t i = 0; i < self->count; i++) {
        tsm_standing *standing = &self->standings[i];
        const double ported = self->transfers[i].fraction;
        standing->recovered_tuned = baseline_us / standing->winner.timing.time_us;
        standing->recovered_ported = ported == 0 ? 0 : ported * standing->recovered_tuned;
    }
}

/* The soundest first, since a price is paid for continuous work, which no timer slows. Past the
 * last is the plain time. */
static const tsm_metric cost_metrics[] = {TSM_SUSTAINED_TIME, TSM_NET_TIME};

static double costed_time(const tsm_standing *standing, size_t choice) {
    if (choice == TSM_COUNT(cost_metrics)) return standing->winner.timing.time_us;
    return tsm_metric_value(&standing->winner.metrics, cost_metrics[choice]);
}

static bool all_winners_have(const tsm_comparison *self, size_t choice) {
    for (const tsm_standing *next = self->standings; next < self->standings + self->count; next++)
        if (next->winner.config && isnan(costed_time(next, choice))) return false;
    return true;
}

static void find_costs(tsm_comparison *self) {
    size_t priced = 0, choice = 0;
    while (choice < TSM_COUNT(cost_metrics) && !all_winners_have(self, choice)) choice++;
    self->cost_basis =
        choice < TSM_COUNT(cost_metrics) ? tsm_metric_name(cost_metrics[choice]) : "time_us";
    for (tsm_standing *next = self->standings; next < self->standings + self->count; next++) {
        /* A million launches of one microsecond take a second. */
        next->costed_time_us = costed_time(next, choice);
        next->cost_per_million = next->costed_time_us * next->device->price / 3600;
        if (isnan(next->cost_per_million)) continue;
        if (!priced++) self->price_basis = self->cheapest = next;
        if (next->cost_per_million < self->cheapest->cost_per_million) self->cheapest = next;
    }
    if (priced < 2) self->cheapest = NULL;
    const double basis = self->price_basis ? self->price_basis->cost_per_million : NAN;
    for (tsm_standing *next = self->standings; next < self->standings + self->count; next++)
        next->break_even_price = basis * 3600 / next->costed_time_us;
}

static tsm_status build(tsm_comparison *self, size_t first, size_t end, tsm_error *error) {
    TSM_TRY(tsm_comparison_load(self, first, end, error));
    find_work(self);
    for (size_t i = 0; i < self->count; i++) {
        TSM_TRY(index_trials(&self->trials, &self->standings[i], error));
        rate(self, &self->standings[i]);
    }
    TSM_TRY(find_transfers(self, error));
    TSM_TRY(find_portable(self, error));
    set_against_baseline(self);
    find_costs(self);
    return tsm_comparison_remark(self, error);
}

tsm_status tsm_compare_each(const tsm_catalog *catalog, tsm_comparison_visitor *visit, void *user,
                            tsm_error *error) {
    tsm_status status = TSM_OK;
    for (size_t first = 0, end; status == TSM_OK && first < catalog->entry_count; first = end) {
        end = tsm_catalog_group_end(catalog, first);
        tsm_comparison comparison = {.catalog = catalog};
        status = build(&comparison, first, end, error);
        if (status == TSM_OK) status = visit(user, &comparison, error);
        for (size_t i = 0; i < comparison.count; i++)
            tsm_map_free(&comparison.standings[i].by_identity);
        tsm_trial_set_free(&comparison.trials);
        tsm_arena_free(&comparison.arena);
    }
    return status;
}

bool tsm_comparison_differs(const tsm_comparison *comparison, size_t parameter) {
    const tsm_set_choice *first = NULL;
    for (size_t i = 0; i < comparison->count; i++) {
        const tsm_standing *standing = &comparison->standings[i];
        if (!standing->winner.config) continue;
        const tsm_set_choice *choice =
            tsm_trial_set_choice(&comparison->trials, standing->winner_trial, parameter);
        if (first && choice && choice != first) return true;
        if (!first) first = choice;
    }
    return false;
}

#include "tuner/sweep/plan.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "db/rules.h"
#include "search/search.h"
#include "tuner/base/array.h"
#include "tuner/base/number.h"
#include "tuner/cover/agenda.h"

tsm_status tsm_shard_parse(const char *text, tsm_shard *shard, tsm_error *error) {
    const char *slash = strchr(text, '/');
    char first[32];
    int64_t index, count;
    snprintf(first, sizeof first, "%.*s", (int)strcspn(text, "/"), text);
    if (!slash || !tsm_parse_integer(first, &index) || !tsm_parse_integer(slash + 1, &count) ||
        count < 1 || index < 0 || index > count)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "a shard is I/N, with I from 0 to N - 1 or from 1 to N, not '%s'", text);
    *shard = (tsm_shard){(size_t)(index % count), (size_t)count};
    return TSM_OK;
}

/* Check shapes only add to what is verified, so two entries may differ in them. */
static tsm_status checksum_of_choices(const tsm_spec *spec, int64_t *checksum, tsm_error *error) {
    tsm_spec without_check_shapes = *spec;
    without_check_shapes.check_shapes.count = 0;
    return tsm_rules_checksum(&without_check_shapes, checksum, error);
}

/* The spec that was tuned last would supersede or withdraw the other's winners. */
static tsm_status check_name(const tsm_sweep_file *file, const tsm_sweep_entry *entry,
                             tsm_error *error) {
    const tsm_sweep_entry *first = file->entries;
    if (!entry->spec) return TSM_OK;
    while (!first->spec || strcmp(first->spec->name, entry->spec->name) != 0) first++;
    if (first == entry) return TSM_OK;
    int64_t ours, theirs;
    TSM_TRY(checksum_of_choices(entry->spec, &ours, error));
    TSM_TRY(checksum_of_choices(first->spec, &theirs, error));
    const bool same_kernel = !strcmp(first->spec->hash, entry->spec->hash);
    if (same_kernel && ours == theirs) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "%s:%d: %s and %s have the same name, %s, but differ in their %s; give one of "
                    "them a name: of its own",
                    file->path, entry->line, first->path, entry->path, entry->spec->name,
                    same_kernel ? "parameters, constraints or default" : "kernel");
}

static void override(tsm_sweep_settings *settings, const tsm_sweep_settings *with) {
    if (with->strategy) settings->strategy = with->strategy;
    if (with->cache) settings->cache = with->cache;
    if (with->budget) settings->budget = with->budget;
    if (with->patience) settings->patience = with->patience;
    if (with->most_binaries) settings->most_binaries = with->most_binaries;
    if (with->seed >= 0) settings->seed = with->seed;
    if (with->seconds > 0) settings->seconds = with->seconds;
    if (with->timeout > 0) settings->timeout = with->timeout;
    if (with->compile_timeout > 0) settings->compile_timeout = with->compile_timeout;
}

tsm_status tsm_sweep_override(tsm_sweep_file *file, const tsm_sweep_settings *overrides,
                              tsm_error *error) {
    TSM_TRY(tsm_search_check_name(overrides->strategy, error));
    for (tsm_sweep_entry *entry = file->entries; entry < file->entries + file->count; entry++) {
        const tsm_status status = tsm_search_check_name(entry->settings.strategy, error);
        if (status != TSM_OK) tsm_error_prefix(error, "%s:%d: ", file->path, entry->strategy_line);
        TSM_TRY(status);
        TSM_TRY(check_name(file, entry, error));
        override(&entry->settings, overrides);
    }
    return TSM_OK;
}

tsm_status tsm_sweep_cover_instead(tsm_sweep_file *file, tsm_strings ranges, tsm_error *error) {
    for (size_t i = 0; ranges.count && i < file->count; i++) {
        tsm_sweep_entry *entry = &file->entries[i];
        tsm_cover_ranges parsed;
        if (entry->trouble) continue;
        entry->shapes.count = 0;
        entry->cover = ranges;
        const tsm_status status =
            tsm_cover_parse(entry->spec, ranges, (tsm_shapes){entry->spec->shapes.items, 1},
                            &file->arena, &parsed, error);
        if (status == TSM_OK) continue;
        if (file->count == 1) return status;
        entry->trouble = tsm_arena_copy(&file->arena, error->message);
        if (!entry->trouble) return tsm_fail_memory(error);
    }
    return TSM_OK;
}

tsm_status tsm_sweep_load(const char *path, const tsm_sweep_settings *overrides,
                          tsm_sweep_file *file, tsm_error *error) {
    TSM_TRY(tsm_sweep_file_load(path, file, error));
    return tsm_sweep_override(file, overrides, error);
}

/* Shapes that share compiled code come together. The largest leads: its times are the least noisy,
 * and its search is the one that the others learn from. */
static int compare_jobs(const void *left, const void *right) {
    const tsm_sweep_job *a = left, *b = right;
    const tsm_spec *spec = a->entry->spec;
    for (int defines = 1; defines >= 0; defines--)
        for (size_t i = 0; i < spec->dimension_count; i++) {
            const tsm_value x = a->shape->values[i], y = b->shape->values[i];
            if (spec->dimensions[i].is_define != defines || x.number == y.number) continue;
            return x.word ? strcmp(x.word, y.word) : x.number < y.number ? 1 : -1;
        }
    return 0;
}

typedef struct planning {
    tsm_sweep_plan *plan;
    size_t capacity, turn;
    tsm_shard shard;
} planning;

/* Shards take turns, so each gets its share of every spec, and of large shapes and small. */
static void offer(planning *self, tsm_sweep_job job) {
    const tsm_shard shard = self->shard;
    if (!shard.count || self->turn++ % shard.count == shard.index)
        self->plan->jobs[self->plan->count++] = job;
}

static tsm_status plan_entry(planning *self, const tsm_sweep_entry *entry, tsm_vendor vendor,
                             tsm_error *error) {
    tsm_sweep_plan *plan = self->plan;
    tsm_agenda agenda;
    TSM_TRY(tsm_agenda_of(entry->spec, vendor, entry->shapes, entry->cover, &plan->arena, &agenda,
                          error));
    const tsm_shapes shapes = agenda.shapes;
    if (!TSM_RESERVE(plan->jobs, self->capacity, plan->count + shapes.count + agenda.ranges.count))
        return tsm_fail_memory(error);
    tsm_sweep_job *jobs = plan->jobs + plan->count, last = {0};
    for (size_t i = 0; i < shapes.count; i++) jobs[i] = (tsm_sweep_job){entry, &shapes.items[i]};
    qsort(jobs, shapes.count, sizeof *jobs, compare_jobs);
    for (size_t i = 0; i < shapes.count; i++) {
        if (i && !compare_jobs(&last, &jobs[i])) continue;
        last = jobs[i];
        offer(self, last);
    }
    for (size_t i = 0; i < agenda.ranges.count; i++)
        offer(self, (tsm_sweep_job){entry, &agenda.ranges.items[i].high, &agenda.ranges.items[i]});
    return TSM_OK;
}

tsm_status tsm_sweep_plan_create(const tsm_sweep_file *file, tsm_vendor vendor, tsm_shard shard,
                                 tsm_sweep_plan *plan, tsm_error *error) {
    planning self = {plan, .shard = shard};
    tsm_status status = TSM_OK;
    *plan = (tsm_sweep_plan){0};
    for (size_t i = 0; status == TSM_OK && i < file->count; i++)
        if (!file->entries[i].trouble) status = plan_entry(&self, &file->entries[i], vendor, error);
    if (status != TSM_OK) tsm_sweep_plan_free(plan);
    return status;
}

void tsm_sweep_plan_free(tsm_sweep_plan *plan) {
    free(plan->jobs);
    tsm_arena_free(&plan->arena);
    *plan = (tsm_sweep_plan){0};
}

double tsm_sweep_distance(const tsm_spec *spec, const tsm_shape *a, const tsm_shape *b) {
    double distance = 0;
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const int64_t x = a->values[i].number, y = b->values[i].number;
        if (x == y) continue;
        if (spec->dimensions[i].is_define || x <= 0 || y <= 0) return INFINITY;
        distance += fabs(log2((double)x / (double)y));
    }
    return distance;
}

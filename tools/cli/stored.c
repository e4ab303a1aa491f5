#include "tools/cli/stored.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tuner/base/json.h"
#include "tuner/base/suggest.h"

tsm_status tsm_stored_tidy_filter(tsm_db_filter *filter, tsm_text *text, tsm_error *error) {
    if (!filter->shape) return TSM_OK;
    tsm_arena arena = {0};
    tsm_settings shape;
    const tsm_status status = tsm_settings_parse(filter->shape, &arena, &shape, error);
    if (status == TSM_OK) tsm_settings_format(&shape, text);
    tsm_arena_free(&arena);
    filter->shape = tsm_text_string(text);
    return status == TSM_OK ? tsm_text_status(text, error) : status;
}

typedef struct kernel_search {
    tsm_suggestion suggestion;
    char best[128];
} kernel_search;

static tsm_status offer_kernel(void *user, const tsm_db_problem *problem, tsm_error *error) {
    (void)error;
    kernel_search *search = user;
    tsm_suggestion_offer(&search->suggestion, problem->key.kernel);
    if (!search->suggestion.best && strcasestr(problem->key.kernel, search->suggestion.word))
        search->suggestion =
            (tsm_suggestion){search->suggestion.word, problem->key.kernel, SIZE_MAX};
    if (search->suggestion.best != problem->key.kernel) return TSM_OK;
    tsm_copy_string(search->best, sizeof search->best, problem->key.kernel);
    search->suggestion.best = search->best;
    return TSM_OK;
}

tsm_status tsm_stored_fail_none(tsm_db *db, const char *path, const tsm_db_filter *filter,
                                const char *what, tsm_error *error) {
    const char *const joints[] = {"of", "at", "for", "on"};
    const char *const parts[] = {filter->kernel, filter->shape, filter->arch, filter->device};
    kernel_search search = {.suggestion.word = filter->kernel};
    if (filter->kernel) TSM_TRY(tsm_db_each_problem(db, NULL, offer_kernel, &search, error));
    tsm_error_set(error, TSM_ERROR_NOT_FOUND, "%s has no %s", path, what);
    for (size_t i = 0; i < TSM_COUNT(parts); i++)
        if (parts[i])
            tsm_error_set(error, TSM_ERROR_NOT_FOUND, "%s %s %s", error->message, joints[i],
                          parts[i]);
    if (filter->kernel && strcmp(search.best, filter->kernel) != 0)
        tsm_suggestion_append(&search.suggestion, error);
    return TSM_ERROR_NOT_FOUND;
}

void tsm_stored_problem_json(const tsm_db_problem *problem, tsm_text *json) {
    tsm_json_string(json, "kernel", problem->key.kernel);
    tsm_settings_text_json(problem->key.shape, json, "shape");
    tsm_json_string(json, "arch", problem->key.arch);
    tsm_json_string(json, "device", problem->key.device);
    tsm_json_integer(json, "compute_units", problem->key.compute_units);
    tsm_json_string(json, "hash", problem->key.hash);
    tsm_json_bool(json, "superseded", problem->superseded);
}

static void add_figure(tsm_text *json, const char *key, int32_t value) {
    if (value < 0)
        tsm_json_string(json, key, NULL);
    else
        tsm_json_integer(json, key, value);
}

void tsm_stored_measurement_json(const tsm_timing *timing, const tsm_resources *resources,
                                 const tsm_provenance *provenance, tsm_text *json) {
    tsm_json_number(json, "time_us", timing->time_us);
    tsm_json_number(json, "low_us", timing->low_us);
    tsm_json_number(json, "high_us", timing->high_us);
    tsm_json_integer(json, "samples", timing->samples);
    add_figure(json, "registers", resources->registers);
    add_figure(json, "scalar_registers", resources->scalar_registers);
    add_figure(json, "spill_bytes", resources->spill_bytes);
    add_figure(json, "shared_bytes", resources->shared_bytes);
    tsm_json_number(json, "occupancy", resources->occupancy < 0 ? NAN : resources->occupancy);
    tsm_json_string(json, "compiler", provenance->compiler);
    tsm_json_string(json, "driver", provenance->driver);
    tsm_json_string(json, "method", provenance->method);
    tsm_json_string(json, "origin", provenance->origin);
    tsm_json_bool(json, "verified", provenance->verified);
}

static void add_bound(int64_t bound, tsm_text *json) {
    if (bound == INT64_MIN || bound == INT64_MAX)
        tsm_json_string(json, NULL, NULL);
    else
        tsm_json_integer(json, NULL, bound);
}

static void add_bounds(const char *name, tsm_range bounds, tsm_text *json) {
    if (!name) return;
    tsm_json_open(json, name, '[');
    add_bound(bounds.low, json);
    add_bound(bounds.high, json);
    tsm_json_close(json, ']');
}

void tsm_stored_range_json(const tsm_named_range *range, tsm_text *json) {
    if (!range->dimensions) {
        tsm_json_string(json, "range", NULL);
        tsm_json_string(json, "limits", NULL);
        return;
    }
    tsm_json_open(json, "range", '{');
    for (size_t i = 0; i < range->count; i++)
        add_bounds(range->names[i], range->dimensions[i].verified, json);
    tsm_json_close(json, '}');
    tsm_json_open(json, "limits", '{');
    for (size_t i = 0; i < range->count; i++)
        add_bounds(range->names[i], range->dimensions[i].allowed, json);
    tsm_json_close(json, '}');
}

static void add_value(tsm_text *text, size_t start, const char *name, const char *relation,
                      int64_t value) {
    tsm_text_format(text, "%s%s%s%" PRId64, text->length > start ? "," : "", name, relation, value);
}

void tsm_stored_range_text(const tsm_named_range *range, tsm_text *text) {
    const size_t start = text->length;
    for (size_t i = 0; range->dimensions && i < range->count; i++) {
        const tsm_range verified = range->dimensions[i].verified;
        if (!range->names[i]) continue;
        add_value(text, start, range->names[i], "=", verified.low);
        if (verified.high != verified.low) tsm_text_format(text, "..%" PRId64, verified.high);
    }
}

void tsm_stored_limits_text(const tsm_named_range *range, tsm_text *text) {
    const size_t start = text->length;
    for (size_t i = 0; range->dimensions && i < range->count; i++) {
        const tsm_range allowed = range->dimensions[i].allowed;
        if (!range->names[i]) continue;
        if (allowed.low != INT64_MIN) add_value(text, start, range->names[i], ">=", allowed.low);
        if (allowed.high != INT64_MAX) add_value(text, start, range->names[i], "<=", allowed.high);
    }
}

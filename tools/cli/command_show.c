/* tilesmith show: lists the stored winners. */
#include <math.h>
#include <string.h>

#include "db/scope.h"
#include "tools/cli/metrics_output.h"
#include "tools/cli/stored.h"
#include "tuner/base/json.h"

typedef struct winner_listing {
    tsm_db *db;
    tsm_objective objective;
    bool json;
    tsm_text line;
    tsm_table table;
    size_t listed;
} winner_listing;

/* A problem's winners, and where the best one serves. */
typedef struct shown_winner {
    const tsm_db_problem *problem;
    tsm_db_winner best, plain; /* the second's `config` is NULL where there is none */
    tsm_winner_scope scope;
    tsm_named_range range;
} shown_winner;

static void add_ties(const char *ties, tsm_text *json) {
    tsm_text tie = {0};
    tsm_json_open(json, "ties", '[');
    while (*(ties += strspn(ties, "\n"))) {
        const size_t length = strcspn(ties, "\n");
        tsm_text_truncate(&tie, 0);
        tsm_text_add_bytes(&tie, ties, length);
        tsm_settings_text_json(tsm_text_string(&tie), json, NULL);
        ties += length;
    }
    tsm_json_close(json, ']');
    json->failed |= tie.failed;
    tsm_text_free(&tie);
}

static void add_json(const shown_winner *shown, tsm_text *json) {
    const tsm_db_problem *problem = shown->problem;
    const tsm_db_winner *winner = &shown->best, *plain = &shown->plain;
    const double time_us = winner->timing.time_us;
    tsm_json_open(json, NULL, '{');
    tsm_stored_problem_json(problem, json);
    tsm_settings_text_json(winner->config, json, "best");
    tsm_settings_text_json(winner->config, json, "config");
    tsm_stored_measurement_json(&winner->timing, &winner->resources, &winner->provenance, json);
    tsm_json_string(json, "objective", tsm_objective_name(tsm_winner_objective(winner->kind)));
    tsm_metrics_json(&winner->metrics, json);
    tsm_settings_text_json(winner->default_config, json, "default");
    tsm_json_number(json, "default_time_us", winner->default_time_us);
    tsm_json_number(json, "speedup", winner->default_time_us / time_us);
    tsm_json_number(json, "gb_per_s", problem->bytes / time_us / 1e3);
    tsm_json_number(json, "tflop_per_s", problem->flops / time_us / 1e6);
    add_ties(winner->ties, json);
    tsm_json_integer(json, "trials", problem->trial_count);
    tsm_json_integer(json, "code_bytes", (int64_t)winner->code.size);
    tsm_json_bool(json, "raced", winner->raced);
    tsm_json_bool(json, "exact_only", shown->scope.exact_only);
    tsm_stored_range_json(&shown->range, json);
    tsm_json_bool(json, "large_buffers", shown->scope.range.verified_sizes.large);
    tsm_json_string(json, "withdrawn", shown->scope.withdrawn);
    tsm_json_string(json, "weak_check", *winner->weak_check ? winner->weak_check : NULL);
    tsm_settings_text_json(plain->config, json, "plain");
    tsm_json_number(json, "plain_time_us", plain->config ? plain->timing.time_us : NAN);
    tsm_json_bool(json, "stale", winner->stale);
    tsm_json_string(json, "spec", problem->spec_path);
    tsm_json_integer(json, "updated", problem->updated);
    tsm_json_close(json, '}');
}

static void add_note(tsm_text *notes, bool holds, const char *note) {
    if (holds) tsm_text_format(notes, "%s%s", notes->length ? ", " : "", note);
}

static void add_notes(const shown_winner *shown, tsm_text *notes) {
    const tsm_db_winner *winner = &shown->best;
    const bool measured = tsm_is_measured(&winner->provenance);
    add_note(notes, shown->problem->superseded, "superseded");
    add_note(notes, winner->stale, "stale");
    add_note(notes, !measured, "imported");
    if (!measured) return;
    if (shown->scope.withdrawn && !shown->problem->superseded) {
        add_note(notes, true, "withdrawn: ");
        tsm_text_add(notes, shown->scope.withdrawn);
        return;
    }
    if (!isnan(tsm_metric_value(&winner->metrics, TSM_SUSTAINED_TIME))) {
        add_note(notes, true, "sustained ");
        tsm_metrics_describe_load(&winner->metrics, notes);
    }
    add_note(notes, !winner->provenance.verified, "unverified");
    add_note(notes, *winner->weak_check, "weak check");
    add_note(notes, !winner->raced, "cut short");
    add_note(notes, shown->scope.exact_only, "exact only");
    tsm_text limits = {0};
    if (!shown->scope.exact_only) tsm_stored_limits_text(&shown->range, &limits);
    add_note(notes, limits.length, "only ");
    tsm_text_add(notes, tsm_text_string(&limits));
    tsm_text_free(&limits);
}

static void add_range_and_notes(const shown_winner *shown, tsm_table *table) {
    tsm_text range = {0}, notes = {0};
    tsm_stored_range_text(&shown->range, &range);
    add_notes(shown, &notes);
    tsm_table_cell(table, "%s", range.length ? range.data : "-");
    tsm_table_cell(table, "%s", tsm_text_string(&notes));
    tsm_text_free(&range);
    tsm_text_free(&notes);
}

static void add_row(const shown_winner *shown, tsm_table *table) {
    static const char *const headings[] = {"kernel", "shape",  "arch",   "device", "time",
                                           "gain",   "trials", "winner", "range",  "notes"};
    const tsm_db_problem *problem = shown->problem;
    const tsm_db_winner *winner = &shown->best;
    if (!table->cells.length) {
        for (size_t i = 0; i < TSM_COUNT(headings); i++) tsm_table_cell(table, "%s", headings[i]);
        tsm_table_end_row(table);
    }
    const double gain = winner->default_time_us / winner->timing.time_us;
    tsm_table_cell(table, "%s", problem->key.kernel);
    tsm_table_cell(table, "%s", problem->key.shape);
    tsm_table_cell(table, "%s", problem->key.arch);
    tsm_table_cell(table, "%s", problem->key.device);
    tsm_table_time(table, winner->timing.time_us);
    tsm_table_cell(table, isfinite(gain) && gain > 0 ? "%.2fx" : "-", gain);
    tsm_table_count(table, problem->trial_count);
    tsm_table_cell(table, "%s", winner->config);
    add_range_and_notes(shown, table);
    tsm_table_end_row(table);
}

static tsm_status read_shown(tsm_db *db, tsm_objective objective, tsm_arena *arena,
                             shown_winner *shown, tsm_error *error) {
    const tsm_db_problem *problem = shown->problem;
    const tsm_winner_scope *scope = &shown->scope;
    TSM_TRY(tsm_db_get_winner_of_kind(db, problem->id, tsm_winner_kind_of(objective, false), arena,
                                      &shown->best, error));
    TSM_TRY(tsm_db_winner_scope(db, problem, &shown->best, arena, &shown->scope, error));
    if (scope->has_range) {
        shown->range.dimensions = scope->range.dimensions;
        shown->range.count = scope->range.dimension_count;
    }
    for (size_t i = 0; i < shown->range.count; i++)
        if (!(scope->recipe->fixed_dimensions >> i & 1))
            shown->range.names[i] = scope->recipe->dimensions[i];
    const tsm_status status = tsm_db_get_winner_of_kind(
        db, problem->id, tsm_winner_kind_of(objective, true), arena, &shown->plain, error);
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

static tsm_status list_winner(void *user, const tsm_db_problem *problem, tsm_error *error) {
    winner_listing *listing = user;
    tsm_arena arena = {0};
    shown_winner shown = {problem};
    tsm_status status = read_shown(listing->db, listing->objective, &arena, &shown, error);
    if (status == TSM_OK) listing->listed++;
    if (status == TSM_OK && listing->json) {
        add_json(&shown, &listing->line);
        status = tsm_cli_print(&listing->line, error);
    } else if (status == TSM_OK) {
        add_row(&shown, &listing->table);
    }
    tsm_arena_free(&arena);
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

static tsm_status list_winners(winner_listing *listing, const char *path,
                               const tsm_db_filter *filter, tsm_error *error) {
    TSM_TRY(tsm_db_open(path, TSM_DB_READ, &listing->db, error));
    TSM_TRY(tsm_db_each_problem(listing->db, filter, list_winner, listing, error));
    if (listing->listed) return tsm_table_print(&listing->table, error);
    return tsm_stored_fail_none(listing->db, path, filter, "winner", error);
}

static int run(const tsm_command *command, int argc, char **argv) {
    winner_listing listing = {0};
    tsm_db_filter filter = {0};
    const char *path = NULL, *objective = NULL;
    const tsm_option options[] = {TSM_OPTIONS_FILTER(&filter),
                                  {"--objective", TSM_OPTION_TEXT, &objective, "NAME",
                                   "list the winners by time (the default), sustained or energy"},
                                  TSM_OPTION_DB(&path),
                                  TSM_OPTION_JSON(&listing.json),
                                  {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, options, 0, 1, &operands);
    if (operands.count) filter.kernel = operands.items[0];

    tsm_error error;
    tsm_text shape = {0};
    tsm_status status = tsm_stored_tidy_filter(&filter, &shape, &error);
    if (status == TSM_OK) status = tsm_objective_parse(objective, &listing.objective, &error);
    if (status == TSM_OK) status = list_winners(&listing, tsm_cli_database(path), &filter, &error);
    tsm_db_close(listing.db);
    tsm_text_free(&listing.table.cells);
    tsm_text_free(&listing.line);
    tsm_text_free(&shape);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_show = {"show", "[KERNEL]", "List the stored winners", 60, run};

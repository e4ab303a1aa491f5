#include "db/downgrade.h"

#include <inttypes.h>

static void add_limits(const tsm_winner_scope *scope, tsm_text *recipe) {
    for (size_t i = 0; i < scope->range.dimension_count; i++) {
        const char *name = scope->recipe->dimensions[i];
        const tsm_range allowed = scope->range.dimensions[i].allowed;
        if (allowed.low != INT64_MIN)
            tsm_text_format(recipe, "constraint\t%s >= %" PRId64 "\n", name, allowed.low);
        if (allowed.high != INT64_MAX)
            tsm_text_format(recipe, "constraint\t%s <= %" PRId64 "\n", name, allowed.high);
    }
}

/* `line` is one of the recipe's, and `argument` counts those before it. */
static void limit_buffer(const tsm_shape_range *range, const char *line, size_t argument,
                         tsm_text *recipe) {
    enum { FIELDS_BEFORE_COUNT = 3 };
    if (range->verified_sizes.large >> argument % 64 & 1) return;
    for (int i = 0; i < FIELDS_BEFORE_COUNT; i++) line += strcspn(line, "\t") + 1;
    tsm_text_format(recipe, "constraint\t(%.*s) < %" PRId64 "\n", (int)strcspn(line, "\t\n"), line,
                    TSM_LARGE_BUFFER);
}

static bool is_of_kind(const char *line, const char *kind) {
    return !strncmp(line, kind, strlen(kind)) && line[strlen(kind)] == '\t';
}

/* Copies a recipe, with the defaults of the rules where there are any. */
static void copy_recipe(const char *text, const tsm_winner_scope *scope, bool limits_buffers,
                        tsm_text *recipe) {
    size_t argument = 0;
    for (const char *line = text; *line; line += strspn(line, "\n")) {
        const size_t length = strcspn(line, "\n");
        if (!scope->rules || !is_of_kind(line, "default"))
            tsm_text_format(recipe, "%.*s\n", (int)length, line);
        const bool is_buffer = is_of_kind(line, "buffer");
        if (is_buffer && limits_buffers) limit_buffer(&scope->range, line, argument, recipe);
        argument += is_buffer || is_of_kind(line, "scalar") || is_of_kind(line, "tensor_map");
        line += length;
    }
}

static void add_rules(const tsm_rules *rules, tsm_text *recipe) {
    for (tsm_vendor vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        if (rules->defaults[vendor])
            tsm_text_format(recipe, "default\t%s\t%s\n", tsm_vendor_name(vendor),
                            rules->defaults[vendor]);
    for (size_t i = 0; i < rules->constraint_count; i++) {
        tsm_text line = {0};
        tsm_text_format(&line, "\nconstraint\t%s\n", rules->constraints[i].text);
        if (line.failed)
            recipe->failed = true;
        else if (!strstr(tsm_text_string(recipe), line.data))
            tsm_text_add(recipe, line.data + 1);
        tsm_text_free(&line);
    }
}

tsm_status tsm_downgrade_winner(const tsm_db_problem *problem, const tsm_winner_scope *scope,
                                tsm_arena *arena, tsm_db_winner *winner, tsm_error *error) {
    (void)problem;
    tsm_text recipe = {0};
    winner->exact_only = scope->exact_only;
    copy_recipe(winner->recipe, scope, scope->has_range && !scope->exact_only, &recipe);
    add_limits(scope, &recipe);
    if (scope->rules) add_rules(scope->rules, &recipe);
    if (!tsm_rules_keep_default(scope->rules, scope->recipe->vendor, winner->default_config))
        winner->default_code = (tsm_db_code){0};
    winner->recipe = recipe.failed ? NULL : tsm_arena_copy(arena, recipe.data);
    tsm_text_free(&recipe);
    return winner->recipe ? TSM_OK : tsm_fail_memory(error);
}

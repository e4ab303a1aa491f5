/* Reads rules against a recipe, and applies them. */
#include <stdlib.h>
#include <string.h>

#include "db/rules.h"

typedef struct rules_reader {
    char *rest; /* of the line */
    const tsm_recipe *recipe;
    tsm_rules *rules;
    tsm_expr_name names[TSM_SLOT_COUNT];
    size_t name_count; /* of the recipe's dimensions and parameters, those met so far */
    tsm_arena *arena;
} rules_reader;

tsm_status tsm_numbers_parse(const char *text, const char *const *names, size_t count,
                             int64_t *numbers, tsm_error *error) {
    tsm_arena arena = {0};
    tsm_settings settings;
    const tsm_status status = tsm_settings_parse(text, &arena, &settings, error);
    bool matches = status == TSM_OK && settings.count == count;
    for (size_t i = 0; i < count && matches; i++) {
        const tsm_value *value = tsm_settings_find(&settings, names[i]);
        matches = value != NULL;
        if (value) numbers[i] = value->number;
    }
    tsm_arena_free(&arena);
    TSM_TRY(status);
    return matches ? TSM_OK : tsm_fail(error, TSM_ERROR_INPUT, "'%s' sets other names", text);
}

static const char *take_field(rules_reader *reader) {
    return reader->rest ? strsep(&reader->rest, "\t") : "";
}

static size_t count_of(const char *text, char letter) {
    size_t count = 0;
    for (; text && *text; text++) count += *text == letter;
    return count;
}

/* Returns the name's position among `names`, or `count`. */
static size_t read_name(rules_reader *reader, const char *const *names, size_t count,
                        size_t first_slot) {
    const char *name = take_field(reader);
    const bool is_word = !strcmp(take_field(reader), "word");
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) != 0 || reader->names[first_slot + i].name) continue;
        reader->names[first_slot + i] = (tsm_expr_name){name, is_word};
        reader->name_count++;
        return i;
    }
    reader->rules->names_differ = true;
    return count;
}

static int compare_numbers(const void *left, const void *right) {
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static tsm_status read_parameter(rules_reader *reader, tsm_error *error) {
    const tsm_recipe *recipe = reader->recipe;
    const size_t position =
        read_name(reader, recipe->parameters, recipe->parameter_count, TSM_SLOT_PARAMETERS);
    if (position == recipe->parameter_count) return TSM_OK;
    tsm_listed_values *values = &reader->rules->values[position];
    values->numbers =
        tsm_arena_array(reader->arena, 1 + count_of(reader->rest, '\t'), sizeof(int64_t));
    if (!values->numbers) return tsm_fail_memory(error);
    while (reader->rest) values->numbers[values->count++] = tsm_value_of(take_field(reader)).number;
    qsort(values->numbers, values->count, sizeof(int64_t), compare_numbers);
    return TSM_OK;
}

static void read_default(rules_reader *reader) {
    const char *name = take_field(reader);
    for (tsm_vendor vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        if (!strcmp(name, tsm_vendor_name(vendor)))
            reader->rules->defaults[vendor] = take_field(reader);
}

static tsm_status read_constraint(rules_reader *reader, tsm_error *error) {
    tsm_formula *constraint = &reader->rules->constraints[reader->rules->constraint_count++];
    const tsm_expr_scope scope = {reader->names, TSM_SLOT_COUNT};
    constraint->text = take_field(reader);
    return tsm_expr_compile(constraint->text, &scope, reader->arena, &constraint->expr, error);
}

static bool has_same_names(const rules_reader *reader) {
    const tsm_recipe *recipe = reader->recipe;
    return !reader->rules->names_differ &&
           reader->name_count == recipe->dimension_count + recipe->parameter_count;
}

static tsm_status read_line(rules_reader *reader, tsm_error *error) {
    const tsm_recipe *recipe = reader->recipe;
    tsm_rules *rules = reader->rules;
    const char *kind = take_field(reader);
    if (!strcmp(kind, "arguments")) rules->arguments = take_field(reader);
    if (!strcmp(kind, "dimension"))
        read_name(reader, recipe->dimensions, recipe->dimension_count, TSM_SLOT_DIMENSIONS);
    if (!strcmp(kind, "parameter")) return read_parameter(reader, error);
    if (!has_same_names(reader)) return TSM_OK;
    if (!strcmp(kind, "default")) read_default(reader);
    if (!strcmp(kind, "verify"))
        rules->verifies_against_default = !strcmp(take_field(reader), "default");
    if (!strcmp(kind, "constraint")) return read_constraint(reader, error);
    if (strcmp(kind, "check") != 0) return TSM_OK;
    return tsm_numbers_parse(take_field(reader), recipe->dimensions, recipe->dimension_count,
                             rules->check_shapes[rules->check_shape_count++].values, error);
}

tsm_status tsm_rules_parse(const char *text, const tsm_recipe *recipe, tsm_arena *arena,
                           tsm_rules *rules, tsm_error *error) {
    static const char *const device_names[] = TSM_DEVICE_SLOT_NAMES;
    rules_reader reader = {.recipe = recipe, .rules = rules, .arena = arena};
    for (size_t i = 0; i < TSM_COUNT(device_names); i++)
        reader.names[i] = (tsm_expr_name){device_names[i], i >= TSM_SLOT_VENDOR};
    const size_t lines = 1 + count_of(text, '\n');
    char *rest = tsm_arena_copy(arena, text);
    *rules = (tsm_rules){
        .arguments = "",
        .values = tsm_arena_array(arena, recipe->parameter_count, sizeof(tsm_listed_values)),
        .constraints = tsm_arena_array(arena, lines, sizeof(tsm_formula)),
        .check_shapes = tsm_arena_array(arena, lines, sizeof(tsm_point))};
    if (!rest || !rules->values || !rules->constraints || !rules->check_shapes)
        return tsm_fail_memory(error);
    while (rest) {
        reader.rest = strsep(&rest, "\n");
        TSM_TRY(read_line(&reader, error));
    }
    if (!has_same_names(&reader))
        *rules = (tsm_rules){.arguments = rules->arguments, .names_differ = true};
    return TSM_OK;
}

const tsm_formula *tsm_rules_broken(const tsm_rules *rules, const int64_t *slots) {
    int64_t holds;
    for (size_t i = 0; i < rules->constraint_count; i++)
        if (tsm_expr_evaluate(rules->constraints[i].expr, slots, &holds) || !holds)
            return &rules->constraints[i];
    return NULL;
}

bool tsm_rules_list_values(const tsm_rules *rules, const tsm_recipe *recipe, const int64_t *slots) {
    for (size_t i = 0; i < recipe->parameter_count; i++) {
        const tsm_listed_values *values = &rules->values[i];
        if (!bsearch(&slots[TSM_SLOT_PARAMETERS + i], values->numbers, values->count,
                     sizeof(int64_t), compare_numbers))
            return false;
    }
    return true;
}

bool tsm_rules_keep_default(const tsm_rules *rules, tsm_vendor vendor, const char *config) {
    if (!rules) return true;
    return config && rules->defaults[vendor] && !strcmp(config, rules->defaults[vendor]);
}

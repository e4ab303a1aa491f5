/* Writes a recipe. */
#include <inttypes.h>
#include <string.h>

#include "tuner/operation/recipe.h"

/* In a formula, a tab or a line break means what a space does. */
static void add_spaced(tsm_text *text, const char *field) {
    for (; field && *field; field++)
        tsm_text_add_bytes(text, strchr("\t\r\n", *field) ? " " : field, 1);
}

static void add_field(tsm_text *text, const char *field) {
    tsm_text_add(text, "\t");
    add_spaced(text, field);
}

static void add_formulas(tsm_text *text, const tsm_formula *formulas, size_t count) {
    for (size_t i = 0; i < count; i++) add_field(text, formulas[i].text);
}

static void add_positions(tsm_text *text, tsm_argument_list list) {
    for (size_t i = 0; i < list.count; i++) tsm_text_format(text, "\t%u", list.items[i]);
}

static void add_line(tsm_text *text, const char *kind, const char *first_field) {
    tsm_text_format(text, "\n%s", kind);
    add_field(text, first_field);
}

static void add_head(const tsm_recipe *recipe, tsm_text *text) {
    tsm_text_format(text, "device\t%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64,
                    tsm_vendor_name(recipe->vendor), recipe->warp_size, recipe->max_threads,
                    recipe->max_shared_bytes);
    for (size_t i = 0; i < recipe->dimension_count; i++) {
        add_line(text, "dimension", recipe->dimensions[i]);
        add_field(text, recipe->word_dimensions >> i & 1 ? "word" : "number");
        add_field(text, recipe->fixed_dimensions >> i & 1 ? "fixed" : "free");
    }
    for (size_t i = 0; i < recipe->parameter_count; i++) {
        add_line(text, "parameter", recipe->parameters[i]);
        add_field(text, recipe->word_parameters >> i & 1 ? "word" : "number");
    }
    for (tsm_vendor vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++) {
        if (!recipe->defaults[vendor]) continue;
        add_line(text, "default", tsm_vendor_name(vendor));
        add_field(text, recipe->defaults[vendor]);
    }
    for (size_t i = 0; i < recipe->constraint_count; i++)
        add_line(text, "constraint", recipe->constraints[i].text);
    if (recipe->operation.registers.text)
        add_line(text, "registers", recipe->operation.registers.text);
}

/* As bits, because reading a decimal fraction would depend on an application's locale. */
static void add_scalar(const tsm_argument *argument, tsm_text *text) {
    const tsm_formula *value = &argument->value;
    const bool is_real =
        tsm_type_is_float(argument->type) || (value->expr && tsm_expr_is_real(value->expr));
    int64_t bits;
    memcpy(&bits, &argument->real, sizeof bits);
    add_field(text, is_real ? "" : value->text);
    add_field(text, is_real ? value->text : "");
    tsm_text_format(text, "\t%" PRId64, bits);
}

static void add_array(const tsm_argument *argument, tsm_text *text) {
    static const char *const roles[] = {"in", "out", "inout", "scratch"};
    const char *fill = argument->fill.kind == TSM_FILL_RANDOM ? "random" : "other";
    add_field(text, argument->count.text);
    add_field(text, roles[argument->role]);
    add_field(text, tsm_fill_is_zero(&argument->fill) ? "zero" : fill);
    tsm_text_format(text, "\t%" PRIu32, argument->width);
    add_field(text, argument->pointers.text);
}

static void add_argument(const tsm_argument *argument, tsm_text *text) {
    add_line(text, tsm_recipe_kind_name(argument->kind), argument->name);
    add_field(text, tsm_type_facts_of(argument->type)->name);
    switch (argument->kind) {
    case TSM_ARGUMENT_SCALAR: add_scalar(argument, text); break;
    case TSM_ARGUMENT_STRUCT:
        tsm_text_format(text, "\t%" PRIu32, argument->alignment);
        add_positions(text, argument->fields);
        break;
    case TSM_ARGUMENT_VIEW:
        tsm_text_format(text, "\t%zu", argument->of);
        add_field(text, argument->value.text);
        break;
    case TSM_ARGUMENT_TENSOR_MAP:
        tsm_text_format(text, "\t%zu", argument->of);
        add_field(text, argument->map_swizzle.text);
        tsm_text_format(text, "\t%zu", argument->map_rank);
        for (size_t i = 0; i < argument->map_rank; i++) {
            add_field(text, argument->map_dims[i].text);
            add_field(text, argument->map_box[i].text);
        }
        break;
    default: add_array(argument, text);
    }
}

static void add_launch(const tsm_step *step, tsm_text *text) {
    add_formulas(text, step->grid, 3);
    add_formulas(text, step->block, 3);
    add_formulas(text, &step->shared_bytes, 1);
}

static void add_full_form(const tsm_operation *operation, tsm_text *text) {
    const size_t named = operation->passed_count + operation->symbol_count;
    for (size_t i = 0; i < operation->argument_count; i++) {
        const tsm_argument *argument = &operation->arguments[i];
        if (i == named) tsm_text_add(text, "\nfields");
        if (argument->is_inline && (i == 0 || !argument[-1].is_inline))
            tsm_text_add(text, "\ninline");
        add_argument(argument, text);
    }
    tsm_text_format(text, "\nplain\t%zu", operation->plain_count);
    const tsm_step *step = operation->steps;
    for (size_t group = 0; group < operation->group_count; group++) {
        add_line(text, "group", operation->groups[group].repeat.text);
        for (size_t i = 0; i < operation->groups[group].step_count; i++, step++) {
            add_line(text, "step", step->when.text);
            add_field(text, step->is_decided_at_compile_time ? "fixed" : "free");
            add_launch(step, text);
            add_formulas(text, step->cluster, 3);
            add_formulas(text, &step->cooperative, 1);
            add_positions(text, step->arguments);
        }
    }
}

static bool is_basic_argument(const tsm_argument *argument, size_t passed_count) {
    if (argument->kind > TSM_ARGUMENT_SYMBOL || argument->type > TSM_F64) return false;
    if (argument->kind == TSM_ARGUMENT_TENSOR_MAP) return argument->of < passed_count;
    return !argument->width && !argument->pointers.text;
}

static bool has_basic_form(const tsm_operation *operation, size_t step) {
    const tsm_argument_list passed = operation->steps[step].arguments;
    bool is_basic = passed.count == operation->plain_count;
    for (size_t i = 0; i < operation->group_count; i++)
        is_basic &= !operation->groups[i].repeat.text;
    for (size_t i = 0; i < operation->step_count; i++)
        is_basic &= i == step || operation->steps[i].when.text;
    for (size_t i = 0; i < passed.count; i++)
        is_basic &=
            passed.items[i] == i && is_basic_argument(&operation->arguments[i], passed.count);
    for (size_t i = 0; i < operation->symbol_count; i++)
        is_basic &= is_basic_argument(&operation->arguments[operation->passed_count + i], 0);
    return is_basic;
}

static void add_condition(tsm_text *text, const tsm_formula *formula, const char *test) {
    if (!formula->text) return;
    add_line(text, "constraint", "(");
    add_spaced(text, formula->text);
    tsm_text_format(text, ") %s", test);
}

bool tsm_recipe_format_plain(const tsm_recipe *recipe, size_t step, tsm_text *text) {
    const tsm_operation *operation = &recipe->operation;
    const tsm_step *launched = &operation->steps[step];
    if (!has_basic_form(operation, step)) return false;
    add_head(recipe, text);
    for (size_t i = 0; i < operation->step_count; i++)
        add_condition(text, &operation->steps[i].when, i == step ? "!= 0" : "== 0");
    for (size_t axis = 0; axis < 3; axis++) add_condition(text, &launched->cluster[axis], "== 1");
    add_condition(text, &launched->cooperative, "== 0");
    tsm_text_add(text, "\nlaunch");
    add_launch(launched, text);
    for (size_t i = 0; i < operation->plain_count; i++)
        add_argument(&operation->arguments[i], text);
    for (size_t i = 0; i < operation->symbol_count; i++)
        add_argument(&operation->arguments[operation->passed_count + i], text);
    tsm_text_add(text, "\n");
    return true;
}

static bool is_always_plain(const tsm_operation *operation) {
    const tsm_step *step = operation->steps;
    if (operation->step_count != 1 || step->when.text || step->cooperative.text) return false;
    if (step->cluster[0].text || step->cluster[1].text || step->cluster[2].text) return false;
    return operation->plain_count == operation->passed_count;
}

void tsm_recipe_format(const tsm_recipe *recipe, tsm_text *text) {
    if (is_always_plain(&recipe->operation) && tsm_recipe_format_plain(recipe, 0, text)) return;
    add_head(recipe, text);
    add_full_form(&recipe->operation, text);
    tsm_text_add(text, "\n");
}

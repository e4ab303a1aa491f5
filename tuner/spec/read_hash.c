/* The hash in a result's key. It covers what can change a trial's outcome, and leaves out what only
 * chooses the trials: lists of values, constraints, the default and shapes. No path is in it, so a
 * spec keeps its results when it moves. Databases hold these hashes: a spec that loads today must
 * hash the same in every later release, so a new key is hashed only where it is used. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tuner/source/folders.h"
#include "tuner/spec/reader.h"

/* The former hash has each source as release 0.1 hashed it. */
enum { CURRENT, FORMER, HASH_COUNT };

typedef struct hasher {
    tsm_spec_reader *reader;
    tsm_hash hashes[HASH_COUNT];
    bool lacks_former;
    tsm_text text;
} hasher;

static void add_bytes(hasher *key, const void *bytes, size_t size) {
    tsm_hash_add(&key->hashes[CURRENT], bytes, size);
    tsm_hash_add(&key->hashes[FORMER], bytes, size);
}

static void add_string(hasher *key, const char *string) {
    tsm_hash_add_string(&key->hashes[CURRENT], string);
    tsm_hash_add_string(&key->hashes[FORMER], string);
}

static void add_number(hasher *key, int64_t number) {
    tsm_hash_add_number(&key->hashes[CURRENT], number);
    tsm_hash_add_number(&key->hashes[FORMER], number);
}

/* `implied` is what leaving the formula out means. */
static void add_formula(hasher *key, const tsm_formula *formula, const char *implied) {
    tsm_text_truncate(&key->text, 0);
    if (formula->expr) tsm_expr_respace(formula->text, tsm_expr_is_real(formula->expr), &key->text);
    add_string(key, formula->expr ? tsm_text_string(&key->text) : implied);
}

static void add_real(hasher *key, double value) {
    char text[32] = "";
    if (!isnan(value)) snprintf(text, sizeof text, "%.17g", value);
    add_string(key, text);
}

static void add_source(hasher *key, const tsm_source *source) {
    tsm_hash_add_number(&key->hashes[CURRENT], (int64_t)source->hash.high);
    tsm_hash_add_number(&key->hashes[CURRENT], (int64_t)source->hash.low);
    tsm_hash_add_number(&key->hashes[FORMER], (int64_t)source->former_hash.high);
    tsm_hash_add_number(&key->hashes[FORMER], (int64_t)source->former_hash.low);
    key->lacks_former |= source->program && tsm_hash_equal(source->former_hash, (tsm_hash){0});
}

/* The shapes of one spec share its hash, so a file of one shape's own cannot be in it. */
static bool is_per_shape(hasher *key, const char *path) {
    const tsm_spec *spec = key->reader->spec;
    tsm_text_truncate(&key->text, 0);
    return tsm_shape_path(spec, &spec->shapes.items[0], path, &key->text);
}

static tsm_status add_file(hasher *key, const char *path) {
    add_number(key, path != NULL);
    if (!path || is_per_shape(key, path)) return TSM_OK;
    TSM_TRY(tsm_reader_depend_on(key->reader, path));
    return tsm_hash_add_file(key->hashes, TSM_COUNT(key->hashes), path, key->reader->error);
}

/* For a key that not every spec uses. */
static void add_if_given(hasher *key, const char *name, const tsm_formula *formula) {
    if (!formula->expr) return;
    add_string(key, name);
    add_formula(key, formula, "");
}

static void add_positions(hasher *key, tsm_argument_list list) {
    add_bytes(key, list.items, list.count * sizeof *list.items);
}

/* Stored hashes have u8 for bool. */
static const char *type_name(const tsm_spec *spec, const tsm_argument *argument) {
    if (argument->type_dimension >= 0) return spec->dimensions[argument->type_dimension].name;
    return tsm_type_facts_of(argument->type == TSM_BOOL ? TSM_U8 : argument->type)->name;
}

static tsm_status add_argument(hasher *key, const tsm_argument *argument) {
    add_number(key, argument->kind);
    add_string(key, argument->kind == TSM_ARGUMENT_SYMBOL ? argument->name : "");
    add_string(key, type_name(key->reader->spec, argument));
    add_formula(key, &argument->value, "");
    add_real(key, argument->real);
    add_formula(key, &argument->count, "");
    add_number(key, argument->role);
    add_number(key, argument->fill.kind);
    add_real(key, argument->fill.low);
    add_real(key, argument->fill.high);
    add_formula(key, &argument->fill.low_formula, "");
    add_formula(key, &argument->fill.high_formula, "");
    add_number(key, (int64_t)argument->of);
    for (size_t i = 0; i < argument->map_rank; i++) {
        add_formula(key, &argument->map_dims[i], "");
        add_formula(key, &argument->map_box[i], "");
    }
    add_formula(key, &argument->map_swizzle, "0");
    add_if_given(key, "pointers", &argument->pointers);
    if (argument->width) add_number(key, argument->width);
    if (argument->kind == TSM_ARGUMENT_STRUCT) {
        add_number(key, argument->alignment);
        add_positions(key, argument->fields);
    }
    TSM_TRY(add_file(key, argument->fill.path));
    return add_file(key, argument->expected_path);
}

/* A path's headers are in the source's hash already. */
static void add_options(hasher *key, const tsm_strings *options) {
    for (size_t i = 0; i < options->count; i++)
        if (!tsm_option_folder(options->items[i]))
            add_string(key, tsm_option_forced_header(options->items[i]) ? "-include"
                                                                        : options->items[i]);
    add_string(key, "");
}

/* By name, since the order of a shape's values means nothing. */
static void add_defines(hasher *key, const tsm_spec *spec) {
    tsm_setting items[TSM_MAX_DIMENSIONS];
    tsm_settings defines = {items, 0};
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (spec->dimensions[i].is_define)
            items[defines.count++] = (tsm_setting){.name = spec->dimensions[i].name};
    tsm_text_truncate(&key->text, 0);
    tsm_settings_format(&defines, &key->text);
    add_string(key, tsm_text_string(&key->text));
    tsm_settings reals = {items, 0};
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (spec->dimensions[i].is_define && spec->dimensions[i].is_real)
            items[reals.count++] = (tsm_setting){.name = spec->dimensions[i].name};
    tsm_text_truncate(&key->text, 0);
    tsm_settings_format(&reals, &key->text);
    if (reals.count) add_string(key, tsm_text_string(&key->text));
}

/* 2.0 and 2 are one value in a configuration, but not in the source. */
static void add_real_parameters(hasher *key, const tsm_parameters *parameters) {
    for (size_t i = 0; i < parameters->count; i++) {
        const tsm_parameter *parameter = &parameters->items[i];
        bool has_real = false;
        for (size_t j = 0; j < parameter->count; j++) has_real |= parameter->values[j].is_real;
        if (has_real) add_string(key, parameter->name);
    }
}

static void add_launch(hasher *key, const tsm_step *step) {
    for (size_t axis = 0; axis < 3; axis++) {
        add_formula(key, &step->block[axis], "1");
        add_formula(key, &step->grid[axis], "1");
    }
    add_formula(key, &step->shared_bytes, "0");
}

/* Whether the first step's kernel and its grid, block and shared memory say it all. */
static bool is_one_launch(const tsm_operation *operation) {
    const tsm_step *step = operation->steps;
    if (operation->step_count != 1 || operation->groups->repeat.expr) return false;
    if (step->when.expr || step->cooperative.expr) return false;
    if (step->cluster[0].expr || step->cluster[1].expr || step->cluster[2].expr) return false;
    return step->arguments.items == tsm_first_arguments(0).items;
}

static void add_steps(hasher *key, const tsm_operation *operation) {
    for (size_t i = 0; i < operation->group_count; i++) {
        add_number(key, (int64_t)operation->groups[i].step_count);
        add_formula(key, &operation->groups[i].repeat, "1");
    }
    for (size_t i = 0; i < operation->step_count; i++) {
        const tsm_step *step = &operation->steps[i];
        add_string(key, step->kernel);
        add_formula(key, &step->when, "1");
        add_launch(key, step);
        for (size_t axis = 0; axis < 3; axis++) add_formula(key, &step->cluster[axis], "1");
        add_formula(key, &step->cooperative, "0");
        add_positions(key, step->arguments);
    }
}

static void add_verify(hasher *key, const tsm_verify *verify) {
    const tsm_step *first = verify->reference.step_count ? verify->reference.steps : &(tsm_step){0};
    add_number(key, verify->kind);
    add_string(key, first->kernel);
    add_source(key, &verify->source);
    add_formula(key, &first->threads, "");
    add_real(key, verify->rtol);
    add_real(key, verify->atol);
    if (verify->equal_nan) add_string(key, "equal_nan");
    if (!first->threads.expr || !is_one_launch(&verify->reference))
        add_steps(key, &verify->reference);
}

tsm_status tsm_reader_hash(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    hasher key = {reader};
    add_string(&key, spec->operation.steps[0].kernel);
    add_source(&key, &spec->source);
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        add_options(&key, &spec->options[vendor]);
    add_defines(&key, spec);
    add_real_parameters(&key, &spec->parameters);
    add_launch(&key, spec->operation.steps);
    add_formula(&key, &spec->operation.registers, "0");
    if (!is_one_launch(&spec->operation)) add_steps(&key, &spec->operation);
    if (spec->setup.step_count) add_source(&key, &spec->setup_source);
    add_steps(&key, &spec->setup);
    add_verify(&key, &spec->verify);
    if (spec->caller_identity) add_string(&key, spec->caller_identity);
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < reader->argument_count; i++)
        status = add_argument(&key, &reader->arguments[i]);
    if (status == TSM_OK) status = tsm_text_status(&key.text, reader->error);
    tsm_hash_format(key.hashes[CURRENT], spec->hash);
    if (!key.lacks_former) tsm_hash_format(key.hashes[FORMER], spec->former_hash);
    tsm_text_free(&key.text);
    return status;
}

/* Reads a recipe, and compiles its formulas. */
#include <string.h>

#include "tuner/base/number.h"
#include "tuner/operation/recipe.h"

/* The first failure is kept and makes the rest do nothing, so a line is checked once. */
typedef struct recipe_reader {
    char *rest; /* of the line */
    tsm_recipe *recipe;
    tsm_operation *operation;
    tsm_formula *constraints;
    tsm_argument *arguments;
    tsm_step *steps;
    tsm_step_group *groups;
    bool in_fields, in_inline, has_plain_count;
    tsm_expr_name names[TSM_SLOT_COUNT];
    tsm_arena *arena;
    tsm_status status;
    tsm_error *error;
} recipe_reader;

static bool expect(recipe_reader *reader, bool holds, const char *what) {
    if (!holds && reader->status == TSM_OK)
        reader->status = tsm_fail(reader->error, TSM_ERROR_INPUT, "bad %s", what);
    return holds;
}

/* ---- Fields ---- */

static const char *take_field(recipe_reader *reader) {
    return reader->rest ? strsep(&reader->rest, "\t") : "";
}

static bool take_is(recipe_reader *reader, const char *word) {
    return !strcmp(take_field(reader), word);
}

/* One that is left out is 0. */
static int64_t take_within(recipe_reader *reader, int64_t least, int64_t most) {
    const char *text = take_field(reader);
    int64_t value = 0;
    const bool good =
        !*text || (tsm_parse_integer(text, &value) && value >= least && value <= most);
    return expect(reader, good, "number") ? value : 0;
}

static int64_t take_number(recipe_reader *reader, int64_t most) {
    return take_within(reader, 0, most);
}

static tsm_vendor take_vendor(recipe_reader *reader) {
    const char *name = take_field(reader);
    tsm_vendor vendor = 0;
    while (vendor < TSM_VENDOR_COUNT && strcmp(name, tsm_vendor_name(vendor)) != 0) vendor++;
    return vendor;
}

static tsm_formula compile(recipe_reader *reader, const char *text, bool is_real) {
    const tsm_expr_scope scope = {reader->names, TSM_SLOT_COUNT};
    tsm_formula formula = {.file = "recipe"};
    if (!*text || reader->status != TSM_OK) return formula;
    formula.text = text;
    if (is_real)
        reader->status =
            tsm_expr_compile_real(text, &scope, reader->arena, &formula.expr, reader->error);
    else
        reader->status =
            tsm_expr_compile(text, &scope, reader->arena, &formula.expr, reader->error);
    return formula;
}

static void take_formulas(recipe_reader *reader, tsm_formula *formulas, size_t count) {
    for (size_t i = 0; i < count; i++) formulas[i] = compile(reader, take_field(reader), false);
}

static tsm_argument_list take_positions(recipe_reader *reader, size_t most) {
    size_t count = reader->rest != NULL;
    for (const char *next = reader->rest; next && *next; next++) count += *next == '\t';
    if (!expect(reader, count <= most, "count of arguments")) return (tsm_argument_list){0};
    uint16_t *items = tsm_arena_array(reader->arena, count, sizeof *items);
    if (!items) {
        reader->status = tsm_fail_memory(reader->error);
        return (tsm_argument_list){0};
    }
    for (size_t i = 0; i < count; i++)
        items[i] = (uint16_t)take_number(reader, TSM_MAX_ALL_ARGUMENTS);
    return (tsm_argument_list){items, count};
}

/* ---- Names and rules ---- */

static void read_device(recipe_reader *reader) {
    tsm_recipe *recipe = reader->recipe;
    recipe->vendor = take_vendor(reader);
    recipe->vendor_code = tsm_word_code(tsm_vendor_name(recipe->vendor));
    recipe->warp_size = take_number(reader, INT64_MAX);
    recipe->max_threads = take_number(reader, INT32_MAX);
    recipe->max_shared_bytes = take_number(reader, INT64_MAX);
}

/* A spec that repeats no step may use the name step_index for something else. */
static const tsm_expr_name *declare(recipe_reader *reader, size_t slot) {
    tsm_expr_name *name = &reader->names[slot];
    name->name = take_field(reader);
    name->is_word = take_is(reader, "word");
    if (!strcmp(name->name, TSM_STEP_INDEX_NAME)) reader->names[TSM_SLOT_STEP_INDEX].name = NULL;
    return name;
}

static void read_dimension(recipe_reader *reader) {
    tsm_recipe *recipe = reader->recipe;
    if (!expect(reader, recipe->dimension_count < TSM_MAX_DIMENSIONS, "count of dimensions"))
        return;
    const size_t i = recipe->dimension_count++;
    const tsm_expr_name *name = declare(reader, TSM_SLOT_DIMENSIONS + i);
    recipe->dimensions[i] = name->name;
    recipe->word_dimensions |= (uint32_t)name->is_word << i;
    recipe->fixed_dimensions |= (uint32_t)!take_is(reader, "free") << i;
}

static void read_parameter(recipe_reader *reader) {
    tsm_recipe *recipe = reader->recipe;
    if (!expect(reader, recipe->parameter_count < TSM_MAX_PARAMETERS, "count of parameters"))
        return;
    const size_t i = recipe->parameter_count++;
    const tsm_expr_name *name = declare(reader, TSM_SLOT_PARAMETERS + i);
    recipe->parameters[i] = name->name;
    recipe->word_parameters |= (uint64_t)name->is_word << i;
}

static void read_default(recipe_reader *reader) {
    const tsm_vendor vendor = take_vendor(reader);
    if (vendor < TSM_VENDOR_COUNT) reader->recipe->defaults[vendor] = take_field(reader);
}

static void read_constraint(recipe_reader *reader) {
    tsm_formula *constraint = &reader->constraints[reader->recipe->constraint_count++];
    take_formulas(reader, constraint, 1);
    expect(reader, constraint->expr, "constraint");
}

/* ---- Arguments ---- */

/* Format 1 holds a real formula in the first field too, where a shape's word names the type. */
static void read_scalar(recipe_reader *reader, tsm_argument *argument) {
    const char *whole = take_field(reader), *real = take_field(reader);
    const int64_t bits = take_within(reader, INT64_MIN, INT64_MAX);
    memcpy(&argument->real, &bits, sizeof bits);
    if (reader->status != TSM_OK) return;
    argument->value = compile(reader, whole, false);
    if (argument->value.expr || reader->status == TSM_ERROR_MEMORY) return;
    reader->status = TSM_OK;
    argument->value = compile(reader, *whole ? whole : real, true);
}

static void read_array(recipe_reader *reader, tsm_argument *argument) {
    static const char *const roles[] = {"in", "out", "inout", "scratch"};
    take_formulas(reader, &argument->count, 1);
    const char *role = take_field(reader), *fill = take_field(reader);
    for (tsm_role i = 0; i < TSM_COUNT(roles); i++)
        if (!strcmp(role, roles[i])) argument->role = i;
    argument->fill.kind = TSM_FILL_RANGE;
    if (!strcmp(fill, "zero")) argument->fill.kind = TSM_FILL_CONSTANT;
    if (!strcmp(fill, "random")) argument->fill.kind = TSM_FILL_RANDOM;
    argument->width = (uint32_t)take_number(reader, 4);
    take_formulas(reader, &argument->pointers, 1);
}

static void read_tensor_map(recipe_reader *reader, tsm_argument *argument) {
    argument->of = (size_t)take_number(reader, TSM_MAX_ALL_ARGUMENTS);
    take_formulas(reader, &argument->map_swizzle, 1);
    argument->map_rank = (size_t)take_number(reader, TSM_MAX_TENSOR_RANK);
    for (size_t i = 0; i < argument->map_rank; i++) {
        take_formulas(reader, &argument->map_dims[i], 1);
        take_formulas(reader, &argument->map_box[i], 1);
    }
}

static void read_argument(recipe_reader *reader, tsm_argument_kind kind) {
    tsm_operation *operation = reader->operation;
    if (!expect(reader, operation->argument_count < TSM_MAX_ALL_ARGUMENTS, "count of arguments"))
        return;
    tsm_argument *argument = &reader->arguments[operation->argument_count++];
    *argument = (tsm_argument){take_field(reader), .kind = kind, .type_dimension = -1,
                               .is_inline = reader->in_inline};
    if (!reader->in_fields && kind == TSM_ARGUMENT_SYMBOL) operation->symbol_count++;
    if (!reader->in_fields && kind != TSM_ARGUMENT_SYMBOL) operation->passed_count++;
    expect(reader, tsm_type_parse(take_field(reader), &argument->type), "type");
    switch (kind) {
    case TSM_ARGUMENT_SCALAR: read_scalar(reader, argument); break;
    case TSM_ARGUMENT_TENSOR_MAP: read_tensor_map(reader, argument); break;
    case TSM_ARGUMENT_STRUCT:
        argument->alignment = (uint32_t)take_number(reader, TSM_TENSOR_MAP_ALIGNMENT);
        argument->fields = take_positions(reader, TSM_MAX_ALL_ARGUMENTS);
        break;
    case TSM_ARGUMENT_VIEW:
        argument->of = (size_t)take_number(reader, TSM_MAX_ALL_ARGUMENTS);
        take_formulas(reader, &argument->value, 1);
        break;
    default: read_array(reader, argument);
    }
}

static void read_fields(recipe_reader *reader) {
    reader->in_fields = true;
}

static void read_inline(recipe_reader *reader) {
    reader->in_fields = reader->in_inline = true;
}

/* ---- Steps ---- */

static void read_registers(recipe_reader *reader) {
    take_formulas(reader, &reader->operation->registers, 1);
}

static void read_plain(recipe_reader *reader) {
    reader->operation->plain_count = (size_t)take_number(reader, TSM_MAX_ARGUMENTS);
    reader->has_plain_count = true;
}

static tsm_step_group *add_group(recipe_reader *reader) {
    if (!expect(reader, reader->operation->group_count < TSM_MAX_STEPS, "count of steps"))
        return NULL;
    return &reader->groups[reader->operation->group_count++];
}

static tsm_step *add_step(recipe_reader *reader) {
    tsm_operation *operation = reader->operation;
    if (!expect(reader, operation->group_count && operation->step_count < TSM_MAX_STEPS, "step"))
        return NULL;
    reader->groups[operation->group_count - 1].step_count++;
    reader->steps[operation->step_count].kernel = "";
    return &reader->steps[operation->step_count++];
}

static void take_launch(recipe_reader *reader, tsm_step *step) {
    take_formulas(reader, step->grid, 3);
    take_formulas(reader, step->block, 3);
    take_formulas(reader, &step->shared_bytes, 1);
}

static void read_launch(recipe_reader *reader) {
    tsm_step *step = add_group(reader) ? add_step(reader) : NULL;
    if (step) take_launch(reader, step);
}

static void read_group(recipe_reader *reader) {
    tsm_step_group *group = add_group(reader);
    if (group) take_formulas(reader, &group->repeat, 1);
}

static void read_step(recipe_reader *reader) {
    tsm_step *step = add_step(reader);
    if (!step) return;
    take_formulas(reader, &step->when, 1);
    step->is_decided_at_compile_time = take_is(reader, "fixed");
    take_launch(reader, step);
    take_formulas(reader, step->cluster, 3);
    take_formulas(reader, &step->cooperative, 1);
    step->arguments = take_positions(reader, TSM_MAX_ARGUMENTS);
}

/* ---- The whole ---- */

static void read_line(recipe_reader *reader) {
    static const struct {
        const char *kind;
        void (*read)(recipe_reader *);
    } lines[] = {
        {"device", read_device},   {"dimension", read_dimension},   {"parameter", read_parameter},
        {"default", read_default}, {"constraint", read_constraint}, {"registers", read_registers},
        {"launch", read_launch},   {"fields", read_fields},         {"inline", read_inline},
        {"plain", read_plain},     {"group", read_group},           {"step", read_step}};
    const char *kind = take_field(reader);
    for (size_t i = 0; i < TSM_COUNT(lines); i++)
        if (!strcmp(kind, lines[i].kind)) lines[i].read(reader);
    for (tsm_argument_kind i = 0; i < TSM_ARGUMENT_KINDS; i++)
        if (!strcmp(kind, tsm_recipe_kind_name(i))) read_argument(reader, i);
}

static void finish(recipe_reader *reader) {
    tsm_operation *operation = reader->operation;
    expect(reader, reader->recipe->vendor < TSM_VENDOR_COUNT, "device");
    if (!expect(reader, operation->step_count, "launch") || reader->status != TSM_OK) return;
    if (!reader->has_plain_count) {
        operation->plain_count = operation->passed_count;
        reader->steps[0].arguments = tsm_first_arguments(operation->passed_count);
    }
    const char *flaw = tsm_operation_flaw(operation);
    if (flaw) reader->status = tsm_fail(reader->error, TSM_ERROR_INPUT, "%s", flaw);
}

/* How many lines start with one of these letters, which bounds the items of some kinds. */
static size_t count_lines(const char *text, const char *letters, size_t most) {
    size_t count = 1;
    while ((text = strchr(text, '\n')) && *++text) count += strchr(letters, *text) != NULL;
    return count < most ? count : most;
}

tsm_status tsm_recipe_parse(const char *text, size_t length, tsm_arena *arena, tsm_recipe *recipe,
                            tsm_error *error) {
    static const char *const device_names[] = TSM_DEVICE_SLOT_NAMES;
    char *rest = tsm_arena_text(arena, text, length);
    if (!rest) return tsm_fail_memory(error);
    const size_t most_arguments = count_lines(rest, "sbtv", TSM_MAX_ALL_ARGUMENTS);
    const size_t most_steps = count_lines(rest, "slg", TSM_MAX_STEPS);
    recipe_reader reader = {
        .recipe = recipe,
        .operation = &recipe->operation,
        .constraints =
            tsm_arena_array(arena, count_lines(rest, "c", SIZE_MAX), sizeof(tsm_formula)),
        .arguments = tsm_arena_array(arena, most_arguments, sizeof(tsm_argument)),
        .steps = tsm_arena_array(arena, most_steps, sizeof(tsm_step)),
        .groups = tsm_arena_array(arena, most_steps, sizeof(tsm_step_group)),
        .names[TSM_SLOT_STEP_INDEX] = {TSM_STEP_INDEX_NAME},
        .arena = arena,
        .error = error};
    if (!reader.constraints || !reader.arguments || !reader.steps || !reader.groups)
        return tsm_fail_memory(error);
    for (size_t i = 0; i < TSM_COUNT(device_names); i++)
        reader.names[i] = (tsm_expr_name){device_names[i], i >= TSM_SLOT_VENDOR};
    *recipe = (tsm_recipe){.vendor = TSM_VENDOR_COUNT,
                           .constraints = reader.constraints,
                           .operation = {.arguments = reader.arguments,
                                         .steps = reader.steps,
                                         .groups = reader.groups}};
    while (rest && reader.status == TSM_OK) {
        reader.rest = strsep(&rest, "\n");
        read_line(&reader);
    }
    finish(&reader);
    return reader.status;
}

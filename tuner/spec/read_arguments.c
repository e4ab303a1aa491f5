/* The keys arguments and symbols, and the arguments that steps spell out. */
#include <string.h>

#include "tuner/base/suggest.h"
#include "tuner/spec/reader.h"

static tsm_status read_argument(tsm_spec_reader *reader, size_t index, int depth);

/* ---- Names ---- */

static tsm_status add_argument(tsm_spec_reader *reader, const tsm_yaml *node, bool is_inline,
                               size_t *index) {
    if (reader->argument_count == TSM_MAX_ALL_ARGUMENTS)
        return tsm_yaml_fail(node, reader->error, "more than the limit of %d arguments and fields",
                             TSM_MAX_ALL_ARGUMENTS);
    *index = reader->argument_count++;
    reader->argument_nodes[*index] = node;
    reader->arguments[*index] = (tsm_argument){.line = node->line,
                                               .kind = TSM_ARGUMENT_BUFFER,
                                               .type_dimension = -1,
                                               .is_inline = is_inline};
    return TSM_OK;
}

/* A list of entries with names, or a mapping from names to entries. */
static bool is_by_name(const tsm_yaml *list) {
    return list && list->kind == TSM_YAML_MAPPING && !tsm_yaml_get(list, "type");
}

static size_t entry_count(const tsm_yaml *list) {
    return is_by_name(list) ? list->count : tsm_yaml_length(list);
}

static const tsm_yaml *entry_at(const tsm_yaml *list, size_t position) {
    return is_by_name(list) ? list->items[position] : tsm_yaml_item(list, position);
}

static tsm_status check_name_is_new(tsm_spec_reader *reader, size_t index) {
    const tsm_argument *argument = &reader->arguments[index];
    const bool is_symbol = argument->kind == TSM_ARGUMENT_SYMBOL;
    for (const tsm_argument *other = reader->arguments; other < argument; other++)
        if (!strcmp(other->name, argument->name) &&
            (other->kind == TSM_ARGUMENT_SYMBOL) == is_symbol)
            return tsm_yaml_fail(reader->argument_nodes[index], reader->error,
                                 "the name %s was already used on line %d", argument->name,
                                 other->line);
    return TSM_OK;
}

/* `owner` is the struct or the kernel that the entry belongs to, or NULL. What a step spells out
 * needs no name of its own. */
static tsm_status name_entry(tsm_spec_reader *reader, const tsm_yaml *list, size_t position,
                             const char *owner, size_t index) {
    tsm_argument *argument = &reader->arguments[index];
    const tsm_yaml *node = reader->argument_nodes[index];
    const tsm_yaml *key = is_by_name(list) ? list->keys[position] : tsm_yaml_get(node, "name");
    const char *what = argument->kind == TSM_ARGUMENT_SYMBOL ? "a symbol" : "an argument";
    const char *own = NULL;
    TSM_TRY(tsm_yaml_check_keys(node, what, NULL, reader->error));
    if (!key && !argument->is_inline)
        TSM_TRY(tsm_yaml_require(node, what, "name", &key, reader->error));
    TSM_TRY(tsm_read_text(reader, key, "a name", &own));
    tsm_text name = {0};
    if (owner) tsm_text_format(&name, "%s.", owner);
    if (own)
        tsm_text_add(&name, own);
    else
        tsm_text_format(&name, "%zu", position + 1);
    TSM_TRY(tsm_reader_keep_text(reader, &name, &argument->name));
    return argument->is_inline ? TSM_OK : check_name_is_new(reader, index);
}

static tsm_status find_named(tsm_spec_reader *reader, const tsm_yaml *name, bool is_buffer,
                             size_t *index) {
    tsm_suggestion suggestion = {.word = name->text};
    for (*index = 0; *index < reader->argument_count; ++*index) {
        const tsm_argument *argument = &reader->arguments[*index];
        if (argument->is_inline || argument->kind == TSM_ARGUMENT_SYMBOL) continue;
        if (is_buffer && (argument->kind != TSM_ARGUMENT_BUFFER || argument->pointers.text))
            continue;
        if (!strcmp(argument->name, name->text)) return TSM_OK;
        tsm_suggestion_offer(&suggestion, argument->name);
    }
    tsm_yaml_error(name, reader->error, "no %s is named '%.100s'",
                   is_buffer ? "buffer" : "argument", name->text);
    tsm_suggestion_append(&suggestion, reader->error);
    return TSM_ERROR_INPUT;
}

/* A struct's fields, or a step's arguments. In a step, a bare name is one of the operation's. */
static tsm_status read_members(tsm_spec_reader *reader, const tsm_yaml *list, const char *owner,
                               bool is_inline, int depth, tsm_argument_list *members) {
    const size_t count = entry_count(list);
    uint16_t *items;
    TSM_READER_ALLOCATE(reader, items, count);
    *members = (tsm_argument_list){items, count};
    for (size_t i = 0; i < count; i++) {
        const tsm_yaml *node = entry_at(list, i);
        size_t index = 0;
        if (is_inline && node->kind == TSM_YAML_SCALAR) {
            TSM_TRY(find_named(reader, node, false, &index));
        } else {
            TSM_TRY(add_argument(reader, node, is_inline, &index));
            TSM_TRY(name_entry(reader, list, i, owner, index));
            TSM_TRY(read_argument(reader, index, depth));
        }
        items[i] = (uint16_t)index;
    }
    return TSM_OK;
}

/* ---- Each kind of argument ---- */

static tsm_status read_buffer(tsm_spec_reader *reader, const tsm_yaml *node,
                              tsm_argument *argument) {
    static const char *const roles[] = {"in", "out", "inout", "scratch", "input", "output", NULL};
    const tsm_yaml *pointers = tsm_yaml_get(node, "pointers");
    if (argument->is_inline)
        return tsm_yaml_fail(node, reader->error,
                             "a step cannot have a buffer of its own: list it under the spec's "
                             "'arguments', with 'role: scratch', and name it here");
    if (pointers && argument->kind == TSM_ARGUMENT_SYMBOL)
        return tsm_yaml_fail(pointers, reader->error, "a symbol cannot be an array of pointers");
    int role = TSM_ROLE_IN;
    TSM_TRY(tsm_yaml_choice(tsm_yaml_get(node, "role"), "a role", roles, &role, reader->error));
    argument->role = (tsm_role)(role % (TSM_ROLE_SCRATCH + 1));
    const int flags = argument->role == TSM_ROLE_SCRATCH ? 0 : TSM_FORMULA_NO_PARAMETERS;
    TSM_TRY(
        tsm_read_formula(reader, tsm_yaml_get(node, "count"), "a count", flags, &argument->count));
    TSM_TRY(tsm_read_formula(reader, pointers, "pointers", flags, &argument->pointers));
    TSM_TRY(tsm_read_fill(reader, tsm_yaml_get(node, "fill"), &argument->fill));
    if (pointers && argument->role == TSM_ROLE_SCRATCH && argument->fill.kind != TSM_FILL_RANDOM)
        return tsm_yaml_fail(pointers, reader->error,
                             "scratch behind an array of pointers takes no fill, since the library "
                             "could not give it one");
    return tsm_read_data_path(reader, tsm_yaml_get(node, "expected"), "an expected file",
                              &argument->expected_path);
}

static tsm_status read_number(tsm_spec_reader *reader, const tsm_yaml *value,
                              tsm_argument *argument) {
    argument->kind = TSM_ARGUMENT_SCALAR;
    if (argument->type_dimension >= 0 || tsm_type_is_float(argument->type))
        return tsm_read_real(reader, value, "a value", 0, &argument->real, &argument->value);
    return tsm_read_formula(reader, value, "a value", 0, &argument->value);
}

/* A vector, or an array inside a struct, is a struct of its elements. One value serves for all of a
 * vector's. CUDA aligns a vector of two or four as a whole, up to 16 bytes. */
static tsm_status read_elements(tsm_spec_reader *reader, const tsm_yaml *values,
                                tsm_argument *whole) {
    enum { WIDEST_ALIGNMENT = 16 };
    const bool is_list = values->kind == TSM_YAML_LIST;
    const size_t count = is_list ? values->count : whole->width;
    if (!count || (whole->width && count != whole->width))
        return tsm_yaml_fail(values, reader->error, "%s needs %u values, not %zu", whole->name,
                             whole->width ? whole->width : 1, count);
    uint16_t *items;
    TSM_READER_ALLOCATE(reader, items, count);
    for (size_t i = 0, index = 0; i < count; i++) {
        const tsm_yaml *value = is_list ? values->items[i] : values;
        TSM_TRY(add_argument(reader, value, whole->is_inline, &index));
        tsm_argument *element = &reader->arguments[index];
        tsm_text name = {0};
        tsm_text_format(&name, "%s.%zu", whole->name, i);
        TSM_TRY(tsm_reader_keep_text(reader, &name, &element->name));
        element->type = whole->type;
        element->type_dimension = whole->type_dimension;
        TSM_TRY(read_number(reader, value, element));
        items[i] = (uint16_t)index;
    }
    const uint32_t bytes = whole->width * (uint32_t)tsm_type_size(whole->type);
    if (whole->width % 2 == 0)
        whole->alignment = bytes < WIDEST_ALIGNMENT ? bytes : WIDEST_ALIGNMENT;
    whole->kind = TSM_ARGUMENT_STRUCT;
    whole->width = 0;
    whole->fields = (tsm_argument_list){items, count};
    return TSM_OK;
}

static tsm_status read_scalar(tsm_spec_reader *reader, const tsm_yaml *node,
                              tsm_argument *argument) {
    const tsm_yaml *value = tsm_yaml_get(node, "value"), *role = tsm_yaml_get(node, "role");
    if (tsm_reader_either(node, TSM_KEYS("count", "fill", "expected", "pointers")) ||
        (role && strcmp(role->text, "in") != 0))
        return tsm_yaml_fail(node, reader->error,
                             "%s has a value, so it is a scalar, and takes no count, role, fill or "
                             "expected file",
                             argument->name);
    if (argument->kind == TSM_ARGUMENT_SYMBOL) {
        const tsm_yaml one = {TSM_YAML_SCALAR, node->line, node->file, "1"};
        TSM_TRY(tsm_read_formula(reader, &one, "a count", 0, &argument->count));
        return tsm_read_constant_fill(reader, value, &argument->fill);
    }
    if (argument->width || value->kind == TSM_YAML_LIST)
        return read_elements(reader, value, argument);
    return read_number(reader, value, argument);
}

static tsm_status read_tensor_map(tsm_spec_reader *reader, const tsm_yaml *node,
                                  tsm_argument *argument) {
    const char *what = "a tensor map";
    const tsm_yaml *of, *dims, *box;
    TSM_TRY(tsm_yaml_check_keys(
        node, what, TSM_KEYS("name", "type", "of", "dims", "box", "swizzle"), reader->error));
    TSM_TRY(tsm_yaml_require(node, what, "of", &of, reader->error));
    TSM_TRY(tsm_yaml_require(node, what, "dims", &dims, reader->error));
    TSM_TRY(tsm_yaml_require(node, what, "box", &box, reader->error));
    argument->kind = TSM_ARGUMENT_TENSOR_MAP;
    argument->map_rank = tsm_yaml_length(dims);
    if (tsm_yaml_length(box) != argument->map_rank)
        return tsm_yaml_fail(box, reader->error, "box must have as many entries as dims");
    TSM_TRY(tsm_read_formulas(reader, dims, "dims", TSM_MAX_TENSOR_RANK, argument->map_dims));
    TSM_TRY(tsm_read_formulas(reader, box, "box", TSM_MAX_TENSOR_RANK, argument->map_box));
    return tsm_read_formula(reader, tsm_yaml_get(node, "swizzle"), "swizzle", 0,
                            &argument->map_swizzle);
}

static tsm_status read_view(tsm_spec_reader *reader, const tsm_yaml *node, tsm_argument *argument) {
    TSM_TRY(tsm_yaml_check_keys(node, "a view of a buffer", TSM_KEYS("name", "of", "offset"),
                                reader->error));
    argument->kind = TSM_ARGUMENT_VIEW;
    return tsm_read_formula(reader, tsm_yaml_get(node, "offset"), "an offset", 0, &argument->value);
}

static tsm_status read_struct(tsm_spec_reader *reader, const tsm_yaml *node, int depth,
                              tsm_argument *argument) {
    const tsm_yaml *fields, *align = tsm_yaml_get(node, "align");
    int64_t alignment = 1;
    if (argument->kind == TSM_ARGUMENT_SYMBOL || tsm_yaml_get(node, "count"))
        return tsm_yaml_fail(node, reader->error,
                             "a struct is passed by value: give %s the type of its fields, or u8, "
                             "and fill it from a file or with 'setup'",
                             argument->name);
    TSM_TRY(tsm_yaml_check_keys(node, "a struct", TSM_KEYS("name", "type", "fields", "align"),
                                reader->error));
    TSM_TRY(tsm_yaml_require(node, "a struct", "fields", &fields, reader->error));
    TSM_TRY(tsm_yaml_integer(align, "align", &alignment, reader->error));
    if (alignment < 1 || alignment > TSM_TENSOR_MAP_ALIGNMENT || alignment & (alignment - 1))
        return tsm_yaml_fail(align, reader->error, "align must be a power of two up to %d",
                             TSM_TENSOR_MAP_ALIGNMENT);
    if (depth + 1 >= TSM_MAX_NESTING)
        return tsm_yaml_fail(node, reader->error, "structs nest past the limit of %d levels",
                             TSM_MAX_NESTING - 1);
    argument->kind = TSM_ARGUMENT_STRUCT;
    argument->alignment = (uint32_t)alignment;
    return read_members(reader, fields, argument->name, argument->is_inline, depth + 1,
                        &argument->fields);
}

static tsm_status read_argument(tsm_spec_reader *reader, size_t index, int depth) {
    tsm_argument *argument = &reader->arguments[index];
    const tsm_yaml *node = reader->argument_nodes[index], *type = tsm_yaml_get(node, "type");
    const bool is_passed = argument->kind != TSM_ARGUMENT_SYMBOL;
    if (type && !strcmp(type->text, "struct")) return read_struct(reader, node, depth, argument);
    if (is_passed && type && !strcmp(type->text, "tensor_map"))
        return read_tensor_map(reader, node, argument);
    if (is_passed && !type && tsm_yaml_get(node, "of")) return read_view(reader, node, argument);
    if (type) TSM_TRY(tsm_read_type(reader, type, argument));
    TSM_TRY(tsm_yaml_check_keys(
        node, "an argument",
        TSM_KEYS("name", "type", "value", "count", "pointers", "role", "fill", "expected"),
        reader->error));
    TSM_TRY(tsm_yaml_require(node, argument->name, "type", &type, reader->error));
    if (tsm_yaml_get(node, "value")) return read_scalar(reader, node, argument);
    if (tsm_yaml_get(node, "count")) return read_buffer(reader, node, argument);
    return tsm_yaml_fail(node, reader->error,
                         "%s needs 'value' if it is a scalar, or 'count' if it is a buffer",
                         argument->name);
}

/* ---- The lists ---- */

/* A tensor map or a view may come before its buffer. */
static tsm_status link_to_buffers(tsm_spec_reader *reader, size_t first) {
    for (size_t i = first; i < reader->argument_count; i++) {
        tsm_argument *argument = &reader->arguments[i];
        if (argument->kind != TSM_ARGUMENT_TENSOR_MAP && argument->kind != TSM_ARGUMENT_VIEW)
            continue;
        TSM_TRY(
            find_named(reader, tsm_yaml_get(reader->argument_nodes[i], "of"), true, &argument->of));
        argument->type = reader->arguments[argument->of].type;
        argument->type_dimension = reader->arguments[argument->of].type_dimension;
    }
    return TSM_OK;
}

static tsm_status add_named(tsm_spec_reader *reader, const char *key, tsm_argument_kind kind,
                            size_t *count) {
    const tsm_yaml *list = tsm_yaml_get(reader->root, key);
    *count = entry_count(list);
    for (size_t i = 0, index = 0; i < *count; i++) {
        if (reader->argument_count == TSM_MAX_ARGUMENTS)
            return tsm_yaml_fail(entry_at(list, i), reader->error,
                                 "more than the limit of %d arguments and symbols",
                                 TSM_MAX_ARGUMENTS);
        TSM_TRY(add_argument(reader, entry_at(list, i), false, &index));
        reader->arguments[index].kind = kind;
        TSM_TRY(name_entry(reader, list, i, NULL, index));
    }
    return TSM_OK;
}

tsm_status tsm_read_arguments(tsm_spec_reader *reader) {
    tsm_operation *operation = &reader->spec->operation;
    TSM_READER_ALLOCATE(reader, reader->arguments, TSM_MAX_ALL_ARGUMENTS);
    operation->arguments = reader->arguments;
    TSM_TRY(add_named(reader, "arguments", TSM_ARGUMENT_BUFFER, &operation->passed_count));
    TSM_TRY(add_named(reader, "symbols", TSM_ARGUMENT_SYMBOL, &operation->symbol_count));
    for (size_t i = 0; i < operation->passed_count + operation->symbol_count; i++)
        TSM_TRY(read_argument(reader, i, 0));
    operation->argument_count = reader->argument_count;
    return link_to_buffers(reader, 0);
}

tsm_status tsm_read_step_arguments(tsm_spec_reader *reader, const tsm_yaml *node,
                                   const char *kernel, tsm_argument_list *list) {
    const size_t first = reader->argument_count;
    if (entry_count(node) > TSM_MAX_ARGUMENTS)
        return tsm_yaml_fail(node, reader->error, "more than the limit of %d arguments",
                             TSM_MAX_ARGUMENTS);
    TSM_TRY(read_members(reader, node, kernel, true, 0, list));
    return link_to_buffers(reader, first);
}

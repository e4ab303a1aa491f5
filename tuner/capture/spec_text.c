#include "tuner/capture/spec_text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tuner/capture/arguments.h"

/* ---- Arguments ---- */

static double real_value(const tsm_captured *self, const tsm_captured_argument *scalar) {
    tsm_bits bits = 0;
    memcpy(&bits, self->saved->bytes + scalar->place, tsm_type_size(scalar->type));
    return tsm_decode_number(tsm_type_facts_of(scalar->type)->encoding, bits);
}

/* What a spec cannot write in its own type, it passes as the integer with the same bits. */
static tsm_type written_type(const tsm_captured *self, const tsm_captured_argument *scalar) {
    static const tsm_type integers[] = {[1] = TSM_I8, [2] = TSM_I16, [4] = TSM_I32, [8] = TSM_I64};
    const double value = real_value(self, scalar);
    const bool is_too_large = (scalar->type == TSM_U64 && tsm_captured_integer(self, scalar) < 0) ||
                              (scalar->type == TSM_BOOL && value > 1);
    return isnan(value) || is_too_large ? integers[tsm_type_size(scalar->type)] : scalar->type;
}

static void add_value(const tsm_captured *self, tsm_captured_argument scalar, tsm_text *yaml) {
    scalar.type = written_type(self, &scalar);
    if (scalar.expression)
        tsm_text_add(yaml, scalar.expression);
    else if (tsm_type_is_float(scalar.type))
        tsm_text_format(yaml, "%.*g", scalar.type == TSM_F64 ? 17 : 9, real_value(self, &scalar));
    else if (tsm_captured_integer(self, &scalar) == INT64_MIN)
        tsm_text_format(yaml, "%" PRId64 " - 1", INT64_MIN + 1);
    else
        tsm_text_format(yaml, "%" PRId64, tsm_captured_integer(self, &scalar));
}

static void add_memory(const tsm_captured_argument *buffer, const char *data, tsm_text *yaml) {
    tsm_text_format(yaml, "type: %s, count: ", tsm_type_facts_of(buffer->type)->name);
    if (buffer->expression)
        tsm_text_add(yaml, buffer->expression);
    else
        tsm_text_format(yaml, "%" PRIu64, buffer->count);
    tsm_text_format(yaml, ", fill: %s/%s.bin", data, buffer->path);
    if (buffer->is_output)
        tsm_text_format(yaml, ", role: inout, expected: %s/%s.expected.bin", data, buffer->path);
}

static size_t members_after(const tsm_captured *self, const tsm_captured_argument *whole) {
    const tsm_captured_argument *next = whole + 1, *end = self->arguments + self->argument_count;
    while (next < end && next->depth > whole->depth) next++;
    return (size_t)(next - whole - 1);
}

/* An element that its type cannot write makes it a struct like any other. */
static bool is_one_line(const tsm_captured *self, const tsm_captured_argument *argument) {
    if (argument->kind != TSM_CAPTURED_ELEMENTS) return argument->kind != TSM_CAPTURED_STRUCT;
    for (size_t i = members_after(self, argument); i > 0; i--)
        if (written_type(self, argument + i) != argument->type) return false;
    return true;
}

static void add_keys(const tsm_captured *self, const tsm_captured_argument *argument,
                     const char *data, tsm_text *yaml) {
    if (argument->kind == TSM_CAPTURED_SCALAR) {
        tsm_text_format(yaml,
                        "type: %s, value: ", tsm_type_facts_of(written_type(self, argument))->name);
        add_value(self, *argument, yaml);
    } else if (argument->kind == TSM_CAPTURED_ELEMENTS) {
        const char *type =
            argument->vector ? argument->vector : tsm_type_facts_of(argument->type)->name;
        tsm_text_format(yaml, "type: %s, value: [", type);
        for (size_t i = 1; i <= members_after(self, argument); i++) {
            if (i > 1) tsm_text_add(yaml, ", ");
            add_value(self, argument[i], yaml);
        }
        tsm_text_add(yaml, "]");
    } else if (argument->kind == TSM_CAPTURED_VIEW) {
        const tsm_captured_argument *viewed = argument->viewed;
        tsm_text_format(yaml, "of: %s, offset: %" PRIu64, viewed->path,
                        (argument->offset - viewed->offset) / tsm_type_size(viewed->type));
    } else {
        add_memory(argument, data, yaml);
    }
}

static void add_arguments(const tsm_captured *self, bool symbols, const char *data,
                          tsm_text *yaml) {
    const char *heading = symbols ? "symbols:\n" : "arguments:\n";
    for (size_t i = 0; i < self->argument_count; i++) {
        const tsm_captured_argument *argument = &self->arguments[i];
        if ((argument->kind == TSM_CAPTURED_SYMBOL) != symbols) continue;
        const bool has_lines = !is_one_line(self, argument);
        const int indent = 2 + 4 * argument->depth;
        tsm_text_format(yaml, "%s%*s- %sname: ", heading, indent, "", has_lines ? "" : "{");
        heading = "";
        tsm_draft_write_text(argument->name, yaml);
        if (!has_lines) {
            tsm_text_add(yaml, ", ");
            add_keys(self, argument, data, yaml);
            tsm_text_add(yaml, "}");
            i += members_after(self, argument);
        }
        if (argument->remark) tsm_text_format(yaml, " # %s", argument->remark);
        tsm_text_add(yaml, "\n");
        if (has_lines)
            tsm_text_format(yaml, "%*s  type: struct\n%*s  fields:\n", indent, "", indent, "");
    }
}

/* ---- The rest ---- */

static void add_values(const tsm_captured_value *values, size_t count, tsm_text *yaml) {
    for (size_t i = 0; i < count; i++)
        tsm_text_format(yaml, "%s%s: %" PRId64, i ? ", " : "{", values[i].name, values[i].value);
    tsm_text_add(yaml, "}\n");
}

static void add_space(const tsm_captured *self, tsm_text *yaml) {
    if (self->dimension_count) {
        tsm_text_add(yaml, "shapes:\n  - ");
        add_values(self->shape, self->dimension_count, yaml);
    }
    tsm_text_add(yaml, "parameters:\n");
    for (size_t i = 0; i < self->parameter_count; i++)
        tsm_text_format(yaml, "  %s: [%s]\n", self->parameters[i].name,
                        self->parameters[i].choices);
    tsm_text_add(yaml, "default: ");
    add_values(self->parameters, self->parameter_count, yaml);
    const char *registers = self->parameters[self->parameter_count - 1].name;
    tsm_text_format(yaml, "constraints:\n  - %s <= max_threads\n  - %s * %s <= 65536\n",
                    self->threads, self->threads, registers);
    for (size_t i = 0; i < self->dimension_count; i++)
        tsm_text_format(yaml, "%s%s == %" PRId64, i ? " and " : "  - ", self->shape[i].name,
                        self->shape[i].value);
    if (self->dimension_count) tsm_text_add(yaml, " # the data is of this shape alone\n");
}

static void add_sides(const char *key, const char *const *sides, int axes, tsm_text *yaml) {
    for (int axis = 0; axis < axes; axis++)
        tsm_text_format(yaml, "%s%s", axis ? ", " : key, sides[axis]);
    tsm_text_add(yaml, "]\n");
}

static void add_launch(const tsm_captured *self, const char *indent, tsm_text *yaml) {
    const tsm_launch *launch = &self->saved->launch;
    tsm_text_format(yaml, "%slaunch:\n%s", indent, indent);
    add_sides("  block: [", self->block, self->axes, yaml);
    tsm_text_add(yaml, indent);
    add_sides("  grid: [", self->grid, self->axes, yaml);
    if (self->shared_bytes)
        tsm_text_format(yaml, "%s  shared_bytes: %s\n", indent, self->shared_bytes);
    if (launch->cluster[0])
        tsm_text_format(yaml, "%s  cluster: [%u, %u, %u]\n", indent, launch->cluster[0],
                        launch->cluster[1], launch->cluster[2]);
    if (launch->cooperative) tsm_text_format(yaml, "%s  cooperative: true\n", indent);
    tsm_text_format(yaml, "%s  registers: %s\n", indent,
                    self->parameters[self->parameter_count - 1].name);
}

/* Where the spec has a buffer that the kernel does not take, a step lists what it does. */
static void add_kernel(const tsm_captured *self, tsm_text *yaml) {
    const char *passed[TSM_MAX_ALL_ARGUMENTS];
    tsm_strings names = {passed, 0};
    bool is_step = false;
    for (size_t i = 0; i < self->argument_count; i++) {
        const tsm_captured_argument *argument = &self->arguments[i];
        if (argument->is_passed && !argument->depth) passed[names.count++] = argument->name;
        is_step |= !argument->is_passed && argument->kind != TSM_CAPTURED_SYMBOL;
    }
    tsm_text_add(yaml, is_step ? "steps:\n  - kernel: " : "kernel: ");
    tsm_text_format(yaml, "%s\n", self->instance);
    if (is_step) {
        tsm_text_add(yaml, "    arguments: ");
        tsm_draft_write_list(names.items, names.count, yaml);
    }
    add_launch(self, is_step ? "    " : "", yaml);
}

void tsm_captured_spec(const tsm_captured *captured, const char *name,
                       const tsm_draft_context *source, const char *data, tsm_text *yaml) {
    tsm_text_add(
        yaml,
        "# A captured launch. The default is the program's own, and every configuration must\n"
        "# give the outputs that the program got. How sizes follow from parameters is a "
        "guess.\nname: ");
    tsm_draft_write_text(name, yaml);
    tsm_text_add(yaml, "\n");
    if (captured->draft)
        tsm_draft_write_source(captured->draft, source, yaml);
    else
        tsm_text_add(yaml, "source: TODO # the file that defines the kernel\n");
    add_space(captured, yaml);
    add_kernel(captured, yaml);
    add_arguments(captured, false, data, yaml);
    add_arguments(captured, true, data, yaml);
    tsm_text_add(yaml, "verify: {equal_nan: true}\n");
}

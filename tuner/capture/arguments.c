#include "tuner/capture/arguments.h"

#include <math.h>
#include <string.h>

#include "tuner/capture/declared.h"

/* A struct larger than this is cut into words of 8 bytes, to stay within a spec's limit. */
enum { LARGE_STRUCT_BYTES = 256 };

tsm_captured_argument *tsm_captured_add(tsm_captured *captured, tsm_captured_argument argument,
                                        tsm_error *error) {
    if (captured->argument_count == TSM_COUNT(captured->arguments)) {
        tsm_error_set(error, TSM_ERROR_REFUSED,
                      "it has more than the limit of %zu arguments and fields",
                      TSM_COUNT(captured->arguments));
        return NULL;
    }
    captured->arguments[captured->argument_count] = argument;
    return &captured->arguments[captured->argument_count++];
}

int64_t tsm_captured_integer(const tsm_captured *captured, const tsm_captured_argument *scalar) {
    const int spare_bits = 64 - 8 * (int)tsm_type_size(scalar->type);
    uint64_t bits = 0;
    memcpy(&bits, captured->saved->bytes + scalar->place, tsm_type_size(scalar->type));
    if (tsm_type_facts_of(scalar->type)->encoding.kind != TSM_SIGNED) return (int64_t)bits;
    return (int64_t)(bits << spare_bits) >> spare_bits;
}

static const tsm_saved_pointer *pointer_at(const tsm_saved_launch *saved, uint32_t place) {
    for (uint32_t i = 0; i < saved->pointer_count; i++)
        if (saved->pointers[i].place == place) return &saved->pointers[i];
    return NULL;
}

static tsm_captured_argument field_of(tsm_captured *self, const tsm_captured_argument *parent,
                                      const char *name, size_t offset) {
    return (tsm_captured_argument){.depth = parent->depth + 1,
                                   .name = name,
                                   .path = tsm_phrase(&self->phrases, "%s.%s", parent->path, name),
                                   .place = parent->place + (uint32_t)offset,
                                   .is_passed = true};
}

static tsm_status add(tsm_captured *self, tsm_captured_argument argument, tsm_captured_kind kind,
                      tsm_type type, tsm_error *error) {
    argument.kind = kind;
    argument.type = type;
    return tsm_captured_add(self, argument, error) ? TSM_OK : TSM_ERROR_REFUSED;
}

static tsm_status add_pointer(tsm_captured *self, tsm_captured_argument argument, tsm_type type,
                              tsm_error *error) {
    const tsm_saved_pointer *pointer = pointer_at(self->saved, argument.place);
    if (!pointer) {
        argument.remark = "a pointer, but to no memory of the GPU";
        return add(self, argument, TSM_CAPTURED_SCALAR, TSM_U64, error);
    }
    argument.region = pointer->region;
    argument.offset = pointer->offset;
    return add(self, argument, TSM_CAPTURED_BUFFER, type, error);
}

/* ---- What is declared ---- */

static tsm_status add_declared(tsm_captured *self, tsm_captured_argument argument,
                               const tsm_draft_variable *variable, tsm_error *error);

static tsm_status add_fields(tsm_captured *self, tsm_captured_argument whole,
                             const tsm_draft_variable *variable, tsm_error *error) {
    TSM_TRY(add(self, whole, TSM_CAPTURED_STRUCT, TSM_TYPE_COUNT, error));
    size_t offset = 0;
    for (size_t i = 0; i < variable->field_count; i++) {
        const tsm_draft_variable *field = &variable->fields[i];
        const tsm_layout layout = tsm_declared_layout(field);
        offset = tsm_aligned(offset, layout.alignment);
        TSM_TRY(add_declared(self, field_of(self, &whole, field->name, offset), field, error));
        offset += layout.size;
    }
    return TSM_OK;
}

static tsm_status add_elements(tsm_captured *self, tsm_captured_argument whole,
                               const tsm_draft_variable *element, size_t count, tsm_error *error) {
    uint32_t width;
    const tsm_type type = tsm_declared_element(element, &width);
    const bool are_numbers = element->type && !element->pointers && width == 1;
    TSM_TRY(
        add(self, whole, are_numbers ? TSM_CAPTURED_ELEMENTS : TSM_CAPTURED_STRUCT, type, error));
    const size_t size = tsm_declared_layout(element).size;
    for (size_t i = 0; i < count; i++) {
        const char *name = tsm_phrase(&self->phrases, "item%zu", i);
        TSM_TRY(add_declared(self, field_of(self, &whole, name, i * size), element, error));
    }
    return TSM_OK;
}

static tsm_status add_declared(tsm_captured *self, tsm_captured_argument argument,
                               const tsm_draft_variable *variable, tsm_error *error) {
    uint32_t width;
    tsm_type type = tsm_declared_element(variable, &width);
    tsm_draft_variable element = *variable;
    element.length = 0;
    if (variable->length)
        return add_elements(self, argument, &element, (size_t)variable->length, error);
    if (variable->pointers) {
        if (variable->pointers > 1) type = TSM_U64;
        argument.is_const = variable->is_const;
        return add_pointer(self, argument, type, error);
    }
    if (!variable->type) return add_fields(self, argument, variable, error);
    if (width == 1) return add(self, argument, TSM_CAPTURED_SCALAR, type, error);
    argument.vector = variable->type;
    element.type = tsm_type_facts_of(type)->name;
    return add_elements(self, argument, &element, width, error);
}

/* ---- What is not ---- */

/* Most floats have the bits of an integer in the hundreds of millions, and few integers are that.
 */
static tsm_type guess_scalar(const unsigned char *bytes, size_t size) {
    float single;
    double wide;
    if (size == sizeof single) {
        memcpy(&single, bytes, size);
        return fabsf(single) > 1e-9F && fabsf(single) < 1e9F ? TSM_F32 : TSM_I32;
    }
    if (size == sizeof wide) {
        memcpy(&wide, bytes, size);
        return fabs(wide) > 1e-30 && fabs(wide) < 1e30 ? TSM_F64 : TSM_I64;
    }
    return size == 1 ? TSM_I8 : TSM_I16;
}

static tsm_status add_word(tsm_captured *self, tsm_captured_argument argument, size_t size,
                           tsm_error *error) {
    if (size == 8 && pointer_at(self->saved, argument.place))
        return add_pointer(self, argument, TSM_TYPE_COUNT, error);
    const tsm_type type = guess_scalar(self->saved->bytes + argument.place, size);
    return add(self, argument, TSM_CAPTURED_SCALAR, type, error);
}

/* No word is wider than the size is aligned, so the fields add up to exactly that size. */
static tsm_status add_words(tsm_captured *self, tsm_captured_argument whole, size_t size,
                            tsm_error *error) {
    size_t word = size > LARGE_STRUCT_BYTES ? 8 : 4;
    while (size % word) word /= 2;
    whole.remark = "its fields are not known, and are named by their offsets";
    TSM_TRY(add(self, whole, TSM_CAPTURED_STRUCT, TSM_TYPE_COUNT, error));
    for (size_t offset = 0, length; offset < size; offset += length) {
        const char *name = tsm_phrase(&self->phrases, "at%zu", offset);
        const tsm_captured_argument field = field_of(self, &whole, name, offset);
        length = size % 8 == 0 && pointer_at(self->saved, field.place) ? 8 : word;
        TSM_TRY(add_word(self, field, length, error));
    }
    return TSM_OK;
}

/* ---- Parameters and variables ---- */

/* Whether the arguments from `first` on have a buffer for each pointer in these bytes. */
static bool explains_pointers(const tsm_captured *self, size_t first, uint32_t place, size_t size) {
    size_t found = 0, explained = 0;
    for (uint32_t i = 0; i < self->saved->pointer_count; i++)
        found += self->saved->pointers[i].place - place < size;
    for (size_t i = first; i < self->argument_count; i++)
        explained += self->arguments[i].kind == TSM_CAPTURED_BUFFER;
    return found == explained;
}

/* The linker name knows a template's types for certain, and the source knows names and fields. */
static tsm_draft_variable declaration_of(const tsm_captured *self, size_t position) {
    const size_t count = self->saved->parameter_count;
    tsm_draft_variable variable = {0};
    if (self->kernel->parameter_count == count)
        variable = tsm_declared_from_type(self->kernel->parameters[position]);
    if (!self->draft || self->draft->argument_count != count) return variable;
    const tsm_draft_variable *written = &self->draft->arguments[position];
    if (!variable.type) return *written;
    variable.name = written->name;
    return variable;
}

static tsm_status add_parameter(tsm_captured *self, size_t position, tsm_error *error) {
    const tsm_draft_variable variable = declaration_of(self, position);
    const size_t size = self->saved->parameters[position].size, first = self->argument_count;
    const char *name = variable.name;
    if (!name || !*name) name = tsm_phrase(&self->phrases, "arg%zu", position);
    const tsm_captured_argument argument = {.name = name,
                                            .path = name,
                                            .place = self->saved->parameters[position].place,
                                            .is_passed = true};
    if (tsm_declared_layout(&variable).size == size &&
        add_declared(self, argument, &variable, NULL) == TSM_OK &&
        explains_pointers(self, first, argument.place, size))
        return TSM_OK;
    self->argument_count = first;
    const bool is_word = size <= 8 && !(size & (size - 1)) && !variable.field_count;
    return is_word ? add_word(self, argument, size, error) : add_words(self, argument, size, error);
}

/* The source tells which of the module's variables the kernel can reach. */
static tsm_status add_symbol(tsm_captured *self, uint32_t region, tsm_error *error) {
    tsm_kernel_name name;
    if (!tsm_kernel_name_of(self->saved->regions[region].symbol, self->phrases.arena, &name))
        return tsm_fail_memory(error);
    const char *own = strstr(name.instance, "_INTERNAL_") ? name.plain : name.instance;
    const tsm_captured_argument symbol = {.name = own, .path = name.plain, .region = region};
    if (!self->draft) return add(self, symbol, TSM_CAPTURED_SYMBOL, TSM_TYPE_COUNT, error);
    for (size_t i = 0; i < self->draft->symbol_count; i++) {
        const tsm_draft_variable *variable = &self->draft->symbols[i];
        if (!tsm_kernel_name_matches(&name, variable->name)) continue;
        const tsm_type type =
            variable->pointers ? TSM_U64 : tsm_declared_element(variable, &(uint32_t){0});
        return add(self, symbol, TSM_CAPTURED_SYMBOL, type, error);
    }
    return TSM_OK;
}

tsm_status tsm_captured_read_arguments(tsm_captured *captured, tsm_error *error) {
    const tsm_saved_launch *saved = captured->saved;
    for (size_t i = 0; i < saved->parameter_count; i++) TSM_TRY(add_parameter(captured, i, error));
    for (uint32_t i = 0; i < saved->region_count; i++)
        if (*saved->regions[i].symbol) TSM_TRY(add_symbol(captured, i, error));
    return TSM_OK;
}

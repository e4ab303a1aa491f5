#include "tuner/spec/draft_yaml.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/json.h"

#define MARK "TODO"

enum {
    USUAL_BLOCK = 256,
    USUAL_SIDE = 16,
    MOST_THREADS = 1024,
    MOST_LINES_NAMED = 24,
    MOST_OTHERS_SHOWN = 6
};

typedef struct draft_writer {
    const tsm_program *program;
    const tsm_draft *draft;
    tsm_text *yaml;
    const char *block_names[2]; /* parameters that the draft adds for the block's size */
    int64_t block_sizes[2];
    size_t block_name_count;
    const char *dimensions[TSM_MAX_DIMENSIONS];
    size_t dimension_count;
} draft_writer;

/* A JSON string is a YAML one. */
void tsm_draft_write_text(const char *text, tsm_text *yaml) {
    bool is_plain = (*text != '-' || text[1] == 'D') && strcmp(text, "null") != 0;
    for (const char *next = text; *next; next++)
        is_plain &= tsm_is_name_character(*next) || strchr("./-=", *next);
    tsm_text quoted = {0};
    if (!is_plain) tsm_json_string(&quoted, NULL, text);
    tsm_text_add(yaml, is_plain ? text : tsm_text_string(&quoted));
    tsm_text_free(&quoted);
}

void tsm_draft_write_list(const char *const *items, size_t count, tsm_text *yaml) {
    for (size_t i = 0; i < count; i++) {
        tsm_text_add(yaml, i ? ", " : "[");
        tsm_draft_write_text(items[i], yaml);
    }
    tsm_text_add(yaml, "]\n");
}

/* For a comment, which a line end in a file's name must not leave. */
static void add_place(const char *path, int line, tsm_text *yaml) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    tsm_text_format(yaml, "%.*s:%d", (int)strcspn(name, "\r\n"), name, line);
}

bool tsm_draft_sets_block(const tsm_draft *draft, const char *name) {
    return draft->block && tsm_text_has_name(draft->block, name);
}

static bool is_parameter(const draft_writer *self, const tsm_draft_constant *constant) {
    return constant->is_likely_tunable || tsm_draft_sets_block(self->draft, constant->name);
}

static bool has_parameter(const draft_writer *self, const char *name) {
    for (size_t i = 0; name && i < self->draft->constant_count; i++)
        if (strcmp(self->draft->constants[i].name, name) == 0)
            return is_parameter(self, &self->draft->constants[i]);
    return false;
}

static bool is_integer(const tsm_draft_variable *variable) {
    tsm_type type;
    return variable->type && tsm_type_parse(variable->type, &type) && !tsm_type_is_float(type) &&
           type != TSM_BOOL && !variable->pointers && !variable->length;
}

static bool is_dimension(const draft_writer *self, const char *name) {
    for (size_t i = 0; i < self->dimension_count; i++)
        if (strcmp(self->dimensions[i], name) == 0) return true;
    return false;
}

/* Each integer argument becomes a value of the shape, if expressions can use its name. */
static void list_dimensions(draft_writer *self, const tsm_draft_variable *variables, size_t count) {
    static const char *const taken[] = TSM_DEVICE_SLOT_NAMES;
    for (const tsm_draft_variable *next = variables; next < variables + count; next++) {
        if (!next->pointers && next->fields) list_dimensions(self, next->fields, next->field_count);
        bool is_free = !has_parameter(self, next->name) && !is_dimension(self, next->name) &&
                       !tsm_text_has_name("in step_index null True False " MARK, next->name);
        for (size_t i = 0; i < TSM_COUNT(taken); i++) is_free &= strcmp(taken[i], next->name) != 0;
        if (is_integer(next) && is_free && self->dimension_count < TSM_MAX_DIMENSIONS)
            self->dimensions[self->dimension_count++] = next->name;
    }
}

static bool is_free_name(const draft_writer *self, const char *name) {
    return !tsm_word_find(&self->program->words, name, strlen(name));
}

/* Takes the sizes of the program's own launch. False unless they are plain numbers. */
static bool read_block_sizes(draft_writer *self, const char *block, size_t count) {
    for (size_t axis = 0; axis < count || *block; axis++) {
        char *end;
        const int64_t size = strtoll(block, &end, 10);
        if (size <= 0 || (*end && *end != ',') || (axis >= count && size != 1)) return false;
        if (axis < count) self->block_sizes[axis] = size;
        block = end + (*end == ',');
    }
    return true;
}

/* A kernel that reads blockDim, and whose block no constant sets, may run at any size. */
static void choose_block_parameters(draft_writer *self) {
    static const char *const names[][3] = {{"BLOCK", "BLOCK_X", "BLOCK_Y"},
                                           {"THREADS", "THREADS_X", "THREADS_Y"},
                                           {"BLOCK_THREADS", "BLOCK_WIDTH", "BLOCK_HEIGHT"}};
    const tsm_draft *draft = self->draft;
    if (!draft->reads_block_size || draft->dimensions > 2) return;
    const size_t count = draft->dimensions == 2 ? 2 : 1;
    self->block_sizes[0] = count == 1 ? USUAL_BLOCK : USUAL_SIDE;
    self->block_sizes[1] = USUAL_SIDE;
    if (draft->block && !read_block_sizes(self, draft->block, count)) return;
    for (size_t i = 0; i < TSM_COUNT(names) && !self->block_name_count; i++) {
        const char *const *chosen = &names[i][count - 1];
        if (!is_free_name(self, chosen[0]) || !is_free_name(self, chosen[count - 1])) continue;
        memcpy(self->block_names, chosen, count * sizeof *chosen);
        self->block_name_count = count;
    }
}

static void write_kernel(const draft_writer *self) {
    const tsm_found_kernel *kernel = &self->draft->kernel;
    tsm_text *yaml = self->yaml;
    const char *colon = strrchr(kernel->name, ':');
    tsm_text_format(yaml, "name: %s\nkernel: %s", colon ? colon + 1 : kernel->name, kernel->name);
    bool has_guess = false;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const tsm_template_argument *argument = &kernel->arguments[i];
        tsm_text_format(yaml, "%s%s", i ? ", " : "<",
                        has_parameter(self, argument->name) ? argument->name : argument->value);
        has_guess |= argument->is_guess;
    }
    if (kernel->declaration->is_template) tsm_text_add(yaml, kernel->argument_count ? ">" : "<>");
    tsm_text_add(yaml, has_guess ? " # some of these arguments are guesses\n" : "\n");
}

void tsm_draft_write_source(const tsm_draft *draft, const tsm_draft_context *context,
                            tsm_text *yaml) {
    tsm_text_add(yaml, "source: ");
    tsm_draft_write_text(context->source, yaml);
    tsm_text_add(yaml, "\n");
    if (context->include_dirs.count) {
        tsm_text_add(yaml, "include_dirs: ");
        tsm_draft_write_list(context->include_dirs.items, context->include_dirs.count, yaml);
    }
    const tsm_switches *needed = &draft->kernel_switches, *amd = &draft->amd_switches;
    for (size_t i = 0; i < needed->count; i++) {
        const char *macro = needed->options[i] + strlen("-D");
        tsm_text_format(yaml, "%s%s%s", i ? ", " : "defines: [", macro,
                        strchr(macro, '=') ? "" : "=1");
    }
    if (needed->count) tsm_text_add(yaml, "] # the kernel is under an #if\n");
    if (context->options.count || amd->count) tsm_text_add(yaml, "options:\n");
    if (context->options.count) {
        tsm_text_add(yaml, "  all: ");
        tsm_draft_write_list(context->options.items, context->options.count, yaml);
    }
    if (amd->count) {
        tsm_text_add(yaml, "  amd: ");
        tsm_draft_write_list(amd->options, amd->count, yaml);
    }
}

static void write_shapes(const draft_writer *self) {
    if (!self->dimension_count) return;
    tsm_text_add(self->yaml, "shapes:\n  - {");
    for (size_t i = 0; i < self->dimension_count; i++)
        tsm_text_format(self->yaml, "%s%s: " MARK, i ? ", " : "", self->dimensions[i]);
    tsm_text_add(self->yaml, "} # the sizes to tune for\n");
}

/* From a quarter of the value to four times it. */
static void write_values(const char *name, int64_t value, int64_t least, tsm_text *yaml) {
    const char *joint = "[";
    tsm_text_format(yaml, "  %s: ", name);
    for (int64_t quarters = 1; quarters <= 16; quarters *= 2) {
        const bool fits = value > 0 && value <= MOST_THREADS && value * quarters % 4 == 0 &&
                          value * quarters / 4 >= least && value * quarters / 4 <= MOST_THREADS;
        if (!fits && quarters != 4) continue;
        tsm_text_format(yaml, "%s%" PRId64, joint, fits ? value * quarters / 4 : value);
        joint = ", ";
    }
    tsm_text_add(yaml, "]");
}

static void write_other_constants(const draft_writer *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->draft->constant_count && count < MOST_OTHERS_SHOWN; i++) {
        const tsm_draft_constant *constant = &self->draft->constants[i];
        if (is_parameter(self, constant)) continue;
        tsm_text_format(self->yaml, "%s%s=%" PRId64,
                        count++ ? ", " : "  # Other constants, left as they are: ", constant->name,
                        constant->value);
    }
    if (count) tsm_text_add(self->yaml, "\n");
}

static void write_parameters(const draft_writer *self) {
    enum { LANES = 32 };
    tsm_text *yaml = self->yaml, defaults = {0};
    tsm_text_add(yaml,
                 "parameters: # values that give a wrong result are found out, and never win\n");
    for (size_t i = 0; i < self->draft->constant_count; i++) {
        const tsm_draft_constant *constant = &self->draft->constants[i];
        if (!is_parameter(self, constant)) continue;
        write_values(constant->name, constant->value, 1, yaml);
        tsm_text_add(yaml, " # ");
        add_place(constant->path, constant->line, yaml);
        tsm_text_add(yaml, "\n");
        tsm_text_format(&defaults, ", %s: %" PRId64, constant->name, constant->value);
    }
    for (size_t i = 0; i < self->block_name_count; i++) {
        write_values(self->block_names[i], self->block_sizes[i],
                     self->block_name_count == 1 ? LANES : 1, yaml);
        tsm_text_add(yaml, i ? "\n" : " # the threads in a block\n");
        tsm_text_format(&defaults, ", %s: %" PRId64, self->block_names[i], self->block_sizes[i]);
    }
    if (!defaults.length) {
        tsm_text_add(yaml, "  REGISTERS: [0, 32, 64, 128] # a budget for each thread; 0 is none\n");
        tsm_text_add(&defaults, ", REGISTERS: 0");
    }
    write_other_constants(self);
    if (!defaults.failed) tsm_text_format(yaml, "default: {%s}\n", defaults.data + 2);
    if (self->block_name_count == 2)
        tsm_text_format(yaml, "constraints:\n  - %s * %s <= max_threads\n", self->block_names[0],
                        self->block_names[1]);
    yaml->failed |= defaults.failed;
    tsm_text_free(&defaults);
}

static void write_marks(int count, tsm_text *yaml) {
    for (int i = 0; i < count; i++) tsm_text_add(yaml, i ? ", " MARK : MARK);
}

static void write_launch(const draft_writer *self) {
    const tsm_draft *draft = self->draft;
    tsm_text *yaml = self->yaml;
    tsm_text_add(yaml, "launch:");
    if (draft->launch_text) {
        tsm_text_add(yaml, " # ");
        add_place(draft->launch_path, draft->launch_line, yaml);
        tsm_text_format(yaml, " has <<<%s>>>", draft->launch_text);
    }
    tsm_text_add(yaml, "\n  block: [");
    for (size_t i = 0; i < self->block_name_count; i++)
        tsm_text_format(yaml, "%s%s", i ? ", " : "", self->block_names[i]);
    if (!self->block_name_count && draft->block) tsm_text_add(yaml, draft->block);
    if (!self->block_name_count && !draft->block) write_marks(draft->dimensions, yaml);
    tsm_text_add(yaml, "]\n  grid: [");
    write_marks(draft->dimensions, yaml);
    tsm_text_add(yaml, "] # in blocks, such as ceil_div(n, BLOCK)\n");
    if (draft->has_dynamic_shared_memory) tsm_text_add(yaml, "  shared_bytes: " MARK "\n");
    bool has_any = self->block_name_count;
    for (size_t i = 0; i < draft->constant_count; i++)
        has_any |= is_parameter(self, &draft->constants[i]);
    if (!has_any) tsm_text_add(yaml, "  registers: REGISTERS\n");
}

/* Structs in a buffer go as the type that all their fields have, or else as bytes. */
static const char *element_type(const tsm_draft_variable *variable) {
    const char *type = variable->field_count ? variable->fields[0].type : variable->type;
    for (size_t i = 0; i < variable->field_count; i++) {
        const tsm_draft_variable *field = &variable->fields[i];
        if (!type || !field->type || field->pointers || strcmp(field->type, type) != 0) return "u8";
    }
    return type ? type : MARK;
}

static void write_buffer(const tsm_draft_variable *buffer, tsm_text *yaml) {
    const char *type = element_type(buffer);
    tsm_text_format(yaml, "type: %s, count: " MARK "%s", type,
                    buffer->pointers > 1 ? ", pointers: " MARK : "");
    if (buffer->is_written) tsm_text_format(yaml, ", role: %s", buffer->is_read ? "inout" : "out");
    tsm_text_add(yaml, "}");
    if (!buffer->type || strstr(buffer->declared, "void"))
        tsm_text_format(yaml, " # %s; the count is of %s", buffer->declared,
                        strcmp(type, MARK) == 0 ? "elements" : type);
    else if (!buffer->is_written && (*type == 'i' || *type == 'u'))
        tsm_text_add(yaml, " # if these are indices, bound them with fill: {random: [0, LIMIT]}");
}

static void write_variables(const draft_writer *self, const tsm_draft_variable *variables,
                            size_t count, int indent) {
    tsm_text *yaml = self->yaml;
    for (const tsm_draft_variable *next = variables; next < variables + count; next++) {
        if (next->field_count && !next->pointers && !next->length) {
            tsm_text_format(yaml, "%*s- name: %s\n%*s  type: struct\n%*s  fields:\n", indent, "",
                            next->name, indent, "", indent, "");
            write_variables(self, next->fields, next->field_count, indent + 4);
            continue;
        }
        tsm_text_format(yaml, "%*s- {name: %s, ", indent, "", next->name);
        if (next->pointers && !next->length) {
            write_buffer(next, yaml);
        } else if (next->type && strcmp(next->type, "tensor_map") == 0) {
            tsm_text_add(yaml, "type: tensor_map, of: " MARK ", dims: " MARK ", box: " MARK "}");
        } else if (next->length) {
            tsm_text_format(yaml,
                            "type: %s, value: [" MARK "]} # one for each element of the array",
                            element_type(next));
        } else {
            const bool is_named = is_integer(next) && is_dimension(self, next->name);
            tsm_text_format(yaml, "type: %s, value: %s}", next->type ? next->type : MARK,
                            is_named ? next->name : MARK);
            if (!next->type) tsm_text_format(yaml, " # %s", next->declared);
        }
        tsm_text_add(yaml, "\n");
    }
}

static void write_symbols(const tsm_draft *draft, tsm_text *yaml) {
    if (draft->symbol_count) tsm_text_add(yaml, "symbols: # variables that the host fills\n");
    for (size_t i = 0; i < draft->symbol_count; i++) {
        const tsm_draft_variable *symbol = &draft->symbols[i];
        tsm_text_format(yaml, "  - {name: %s, type: %s, ", symbol->name,
                        symbol->pointers ? MARK : element_type(symbol));
        if (symbol->length > 0 && symbol->type)
            tsm_text_format(yaml, "count: %" PRId64 "}\n", symbol->length);
        else
            tsm_text_format(yaml, "%s: " MARK "}\n",
                            symbol->length || !symbol->type ? "count" : "value");
    }
}

void tsm_draft_write(const tsm_program *program, const tsm_draft *draft,
                     const tsm_draft_context *context, tsm_text *yaml) {
    draft_writer self = {program, draft, yaml};
    choose_block_parameters(&self);
    list_dimensions(&self, draft->arguments, draft->argument_count);
    tsm_text_add(yaml, "# A draft from the kernel's source. Replace each " MARK
                       ", and look over the rest.\n");
    write_kernel(&self);
    tsm_draft_write_source(draft, context, yaml);
    write_shapes(&self);
    write_parameters(&self);
    write_launch(&self);
    tsm_text_add(yaml, draft->argument_count ? "arguments:\n" : "arguments: []\n");
    write_variables(&self, draft->arguments, draft->argument_count, 2);
    write_symbols(draft, yaml);
    tsm_text_add(yaml, "verify: default # results must equal the default's\n");
}

typedef struct mark_list {
    const tsm_yaml *first;
    const char *key; /* the nearest one above the first */
    tsm_text other_lines;
    int last_line, count;
} mark_list;

static void find_marks(const tsm_yaml *node, const char *key, mark_list *marks) {
    if (strcmp(key, "description") == 0) return;
    for (size_t i = 0; i < node->count; i++)
        find_marks(node->items[i], node->kind == TSM_YAML_MAPPING ? node->keys[i]->text : key,
                   marks);
    if (strcmp(node->text, MARK) != 0 || node->line == marks->last_line) return;
    marks->last_line = node->line;
    if (!marks->first) {
        marks->first = node;
        marks->key = key;
    } else if (++marks->count <= MOST_LINES_NAMED) {
        tsm_text_format(&marks->other_lines, "%s%d", marks->count > 1 ? ", " : "", node->line);
    }
}

tsm_status tsm_refuse_unfilled(const tsm_yaml *root, tsm_error *error) {
    mark_list marks = {0};
    find_marks(root, "", &marks);
    if (!marks.first) return TSM_OK;
    tsm_yaml_error(marks.first, error, "fill in the " MARK " for '%.100s'", marks.key);
    if (marks.count)
        tsm_error_set(error, TSM_ERROR_INPUT, "%s; there are more on line%s %s%s", error->message,
                      marks.count > 1 ? "s" : "", tsm_text_string(&marks.other_lines),
                      marks.count > MOST_LINES_NAMED ? " and after" : "");
    tsm_text_free(&marks.other_lines);
    return TSM_ERROR_INPUT;
}

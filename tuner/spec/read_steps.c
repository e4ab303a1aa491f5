/* The keys kernel, launch, steps and setup, and the steps of a reference. */
#include <string.h>

#include "tuner/spec/reader.h"

enum { HELPER_BLOCK = 256 };

typedef struct step_reader {
    tsm_spec_reader *reader;
    tsm_operation *operation;
    tsm_step *steps;
    tsm_step_group *groups;
    const tsm_formula *usual_threads; /* NULL for the tuned operation, whose steps need a launch */
} step_reader;

/* ---- Launches ---- */

static tsm_status read_extent(tsm_spec_reader *reader, const tsm_yaml *node, const char *key,
                              tsm_formula extent[3]) {
    static const char *const axes[] = {"x", "y", "z", NULL};
    if (node->kind != TSM_YAML_MAPPING) return tsm_read_formulas(reader, node, key, 3, extent);
    TSM_TRY(tsm_yaml_check_keys(node, key, axes, reader->error));
    for (size_t i = 0; axes[i]; i++)
        TSM_TRY(tsm_read_formula(reader, tsm_yaml_get(node, axes[i]), key, 0, &extent[i]));
    return TSM_OK;
}

static tsm_status read_registers(const step_reader *self, const tsm_yaml *node) {
    tsm_formula *budget = &self->operation->registers;
    if (!node) return TSM_OK;
    if (budget->text && strcmp(budget->text, node->text) != 0)
        return tsm_yaml_fail(node, self->reader->error,
                             "the steps' kernels are compiled together and have one register "
                             "budget, which line %d gives as '%.200s'",
                             budget->line, budget->text);
    TSM_TRY(tsm_read_formula(self->reader, node, "registers", 0, budget));
    if (!tsm_expr_uses(budget->expr, TSM_SLOT_STEP_INDEX)) return TSM_OK;
    return tsm_yaml_fail(node, self->reader->error, "registers cannot use step_index");
}

static tsm_status read_launch(const step_reader *self, const tsm_yaml *node, tsm_step *step) {
    tsm_spec_reader *reader = self->reader;
    const tsm_yaml *block, *grid, *cluster = tsm_yaml_get(node, "cluster");
    TSM_TRY(tsm_yaml_check_keys(
        node, "launch",
        TSM_KEYS("block", "grid", "shared_bytes", "registers", "cluster", "cooperative"),
        reader->error));
    TSM_TRY(tsm_yaml_require(node, "launch", "block", &block, reader->error));
    TSM_TRY(read_extent(reader, block, "block", step->block));
    TSM_TRY(tsm_yaml_require(node, "launch", "grid", &grid, reader->error));
    TSM_TRY(read_extent(reader, grid, "grid", step->grid));
    if (cluster) TSM_TRY(read_extent(reader, cluster, "cluster", step->cluster));
    TSM_TRY(tsm_read_formula(reader, tsm_yaml_get(node, "shared_bytes"), "shared_bytes", 0,
                             &step->shared_bytes));
    TSM_TRY(tsm_read_formula(reader, tsm_yaml_get(node, "cooperative"), "cooperative", 0,
                             &step->cooperative));
    return read_registers(self, tsm_yaml_get(node, "registers"));
}

/* One dimension of blocks of HELPER_BLOCK, with at least this many threads. */
static tsm_status launch_over_threads(const step_reader *self, const tsm_yaml *node,
                                      tsm_step *step) {
    tsm_spec_reader *reader = self->reader;
    step->threads = *self->usual_threads;
    TSM_TRY(tsm_read_formula(reader, tsm_yaml_get(node, "threads"), "threads",
                             TSM_FORMULA_NO_PARAMETERS, &step->threads));
    tsm_yaml made = {TSM_YAML_SCALAR, step->threads.text ? step->threads.line : node->line,
                     node->file};
    tsm_text text = {0};
    tsm_text_format(&text, "%d", HELPER_BLOCK);
    TSM_TRY(tsm_reader_keep_text(reader, &text, &made.text));
    TSM_TRY(tsm_read_formula(reader, &made, "threads", 0, &step->block[0]));
    tsm_text_format(&text, "ceil_div(%s, %d)", step->threads.text ? step->threads.text : "1",
                    HELPER_BLOCK);
    TSM_TRY(tsm_reader_keep_text(reader, &text, &made.text));
    return tsm_read_formula(reader, &made, "threads", 0, &step->grid[0]);
}

/* ---- Steps ---- */

static bool varies_for_one_binary(const tsm_spec *spec, const tsm_expr *expr) {
    bool varies =
        tsm_expr_uses(expr, TSM_SLOT_STEP_INDEX) || tsm_expr_uses(expr, TSM_SLOT_COMPUTE_UNITS);
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const bool is_fixed = spec->dimensions[i].is_word || spec->dimensions[i].is_define;
        varies |= !is_fixed && tsm_expr_uses(expr, TSM_SLOT_DIMENSIONS + i);
    }
    return varies;
}

/* A step inside a group runs where both its own `when` and the group's hold. */
static tsm_status read_when(tsm_spec_reader *reader, const tsm_yaml *own, const tsm_yaml *shared,
                            tsm_step *step) {
    TSM_TRY(tsm_read_formula(reader, shared, "when", 0, &step->when));
    TSM_TRY(tsm_read_formula(reader, own, "when", 0, &step->when));
    if (own && shared) {
        tsm_yaml both = *own;
        tsm_text text = {0};
        tsm_text_format(&text, "(%s) && (%s)", shared->text, own->text);
        TSM_TRY(tsm_reader_keep_text(reader, &text, &both.text));
        TSM_TRY(tsm_read_formula(reader, &both, "when", 0, &step->when));
    }
    step->is_decided_at_compile_time = !varies_for_one_binary(reader->spec, step->when.expr);
    return TSM_OK;
}

static tsm_status add_step(step_reader *self, const tsm_yaml *node, tsm_step **step) {
    tsm_operation *operation = self->operation;
    if (operation->step_count == TSM_MAX_STEPS)
        return tsm_yaml_fail(node, self->reader->error, "more than the limit of %d steps",
                             TSM_MAX_STEPS);
    self->groups[operation->group_count - 1].step_count++;
    *step = &self->steps[operation->step_count++];
    **step = (tsm_step){"", node->line, .arguments = tsm_first_arguments(operation->passed_count)};
    return TSM_OK;
}

static tsm_status read_step(step_reader *self, const tsm_yaml *node, const tsm_yaml *group_when) {
    tsm_spec_reader *reader = self->reader;
    const tsm_yaml *kernel, *launch = tsm_yaml_get(node, "launch");
    const tsm_yaml *arguments = tsm_yaml_get(node, "arguments");
    tsm_step *step = NULL;
    TSM_TRY(add_step(self, node, &step));
    TSM_TRY(tsm_yaml_require(node, "a step", "kernel", &kernel, reader->error));
    TSM_TRY(tsm_read_text(reader, kernel, "kernel", &step->kernel));
    TSM_TRY(read_when(reader, tsm_yaml_get(node, "when"), group_when, step));
    if (arguments)
        TSM_TRY(tsm_read_step_arguments(reader, arguments, step->kernel, &step->arguments));
    if (!launch && self->usual_threads) return launch_over_threads(self, node, step);
    if (launch && tsm_yaml_get(node, "threads"))
        return tsm_yaml_fail(launch, reader->error, "give 'launch' or 'threads', not both");
    TSM_TRY(tsm_yaml_require(node, "a step", "launch", &launch, reader->error));
    return read_launch(self, launch, step);
}

static tsm_status check_step_keys(const step_reader *self, const tsm_yaml *node) {
    const char *keys[] = {"kernel", "launch", "arguments", "when", "repeat", NULL, NULL, NULL};
    if (self->usual_threads) keys[5] = "threads";
    if (self->usual_threads && node == tsm_yaml_get(self->reader->root, "setup"))
        keys[6] = "source";
    return tsm_yaml_check_keys(node, "a step", keys, self->reader->error);
}

static tsm_status read_group_steps(step_reader *self, const tsm_yaml *node) {
    tsm_error *error = self->reader->error;
    const tsm_yaml *inner = tsm_yaml_get(node, "steps");
    if (!inner) {
        TSM_TRY(check_step_keys(self, node));
        return read_step(self, node, NULL);
    }
    TSM_TRY(
        tsm_yaml_check_keys(node, "a group of steps", TSM_KEYS("steps", "repeat", "when"), error));
    if (!tsm_yaml_length(inner)) return tsm_yaml_fail(inner, error, "'steps' is empty");
    for (size_t i = 0; i < tsm_yaml_length(inner); i++) {
        const tsm_yaml *step = tsm_yaml_item(inner, i);
        if (tsm_reader_either(step, TSM_KEYS("repeat", "steps")))
            return tsm_yaml_fail(step, error, "a step inside a group cannot repeat, or be a group");
        TSM_TRY(check_step_keys(self, step));
        TSM_TRY(read_step(self, step, tsm_yaml_get(node, "when")));
    }
    return TSM_OK;
}

/* step_index has a meaning only inside what repeats. */
static tsm_status read_group(step_reader *self, const tsm_yaml *node) {
    tsm_spec_reader *reader = self->reader;
    const tsm_yaml *repeat = tsm_yaml_get(node, "repeat");
    tsm_step_group *group = &self->groups[self->operation->group_count++];
    TSM_TRY(tsm_read_formula(reader, repeat, "repeat", 0, &group->repeat));
    if (repeat) {
        const tsm_yaml name = {TSM_YAML_SCALAR, repeat->line, repeat->file, TSM_STEP_INDEX_NAME};
        TSM_TRY(tsm_reader_declare(reader, &name, TSM_SLOT_STEP_INDEX));
    }
    TSM_TRY(read_group_steps(self, node));
    reader->names[TSM_SLOT_STEP_INDEX].name = NULL;
    return TSM_OK;
}

/* ---- Operations ---- */

static tsm_status start_operation(step_reader *self) {
    const tsm_operation *tuned = &self->reader->spec->operation;
    TSM_READER_ALLOCATE(self->reader, self->steps, TSM_MAX_STEPS);
    TSM_READER_ALLOCATE(self->reader, self->groups, TSM_MAX_STEPS + 1);
    *self->operation = (tsm_operation){.arguments = tuned->arguments,
                                       .passed_count = tuned->passed_count,
                                       .symbol_count = tuned->symbol_count,
                                       .argument_count = tuned->argument_count,
                                       .plain_count = tuned->passed_count,
                                       .steps = self->steps,
                                       .groups = self->groups};
    return TSM_OK;
}

static tsm_status read_list(step_reader *self, const tsm_yaml *list, const char *what) {
    tsm_spec_reader *reader = self->reader;
    TSM_TRY(start_operation(self));
    if (!tsm_yaml_length(list)) return tsm_yaml_fail(list, reader->error, "'%s' is empty", what);
    for (size_t i = 0; i < tsm_yaml_length(list); i++)
        TSM_TRY(read_group(self, tsm_yaml_item(list, i)));
    self->operation->argument_count = reader->argument_count;
    const char *flaw = tsm_operation_flaw(self->operation);
    return flaw ? tsm_yaml_fail(list, reader->error, "%s", flaw) : TSM_OK;
}

tsm_status tsm_read_helper_steps(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                                 const tsm_formula *usual_threads, tsm_operation *operation) {
    return read_list(&(step_reader){reader, operation, .usual_threads = usual_threads}, node, what);
}

static tsm_status read_single_kernel(step_reader *self) {
    tsm_spec_reader *reader = self->reader;
    const tsm_yaml *kernel, *launch;
    tsm_step *step = NULL;
    TSM_TRY(tsm_reader_section(reader, "kernel", &kernel));
    TSM_TRY(tsm_reader_section(reader, "launch", &launch));
    TSM_TRY(start_operation(self));
    self->operation->group_count = 1;
    TSM_TRY(add_step(self, kernel ? kernel : reader->root, &step));
    TSM_TRY(tsm_read_text(reader, kernel, "kernel", &step->kernel));
    return launch ? read_launch(self, launch, step) : TSM_OK;
}

tsm_status tsm_read_steps(tsm_spec_reader *reader) {
    tsm_operation *operation = &reader->spec->operation;
    step_reader self = {reader, operation};
    const tsm_yaml *steps = tsm_yaml_get(reader->root, "steps");
    const tsm_yaml *single = tsm_reader_either(reader->root, TSM_KEYS("kernel", "launch"));
    if (!steps) return read_single_kernel(&self);
    if (single)
        return tsm_yaml_fail(single, reader->error,
                             "a spec with 'steps' has no 'kernel' or 'launch' beside them: each "
                             "step has its own, and 'name' names the whole");
    TSM_TRY(read_list(&self, steps, "steps"));
    operation->plain_count = tsm_operation_needed_count(operation);
    return TSM_OK;
}

tsm_status tsm_read_setup(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    const tsm_yaml *node = tsm_yaml_get(reader->root, "setup");
    const tsm_yaml *source = tsm_yaml_get(node, "source");
    if (!node) return TSM_OK;
    TSM_TRY(tsm_read_helper_steps(reader, node, "setup", &(tsm_formula){0}, &spec->setup));
    spec->setup_source = spec->source;
    return source ? tsm_read_source(reader, source, &spec->setup_source) : TSM_OK;
}

#include "tuner/capture/geometry.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "tuner/capture/arguments.h"
#include "tuner/spec/draft_yaml.h"

enum { AXES = 3, OWN_PARAMETERS = AXES + 1 };

static const tsm_captured_value *find_value(const tsm_captured_value *values, size_t count,
                                            const char *name) {
    for (size_t i = 0; i < count; i++)
        if (!strcmp(values[i].name, name)) return &values[i];
    return NULL;
}

static const char *number(tsm_captured *self, uint64_t value) {
    return tsm_phrase(&self->phrases, "%" PRIu64, value);
}

/* ---- Parameters ---- */

/* The value itself, and each power of two from `low` to `high`. */
static const char *choices(tsm_captured *self, int64_t value, int64_t low, int64_t high) {
    const char *list = NULL;
    for (int64_t next = 1, last = 0; last < high || last < value; last = next, next *= 2) {
        const int64_t candidates[] = {last < value && value < next ? value : 0,
                                      (low <= next && next <= high) || next == value ? next : 0};
        for (size_t i = 0; i < TSM_COUNT(candidates); i++)
            if (candidates[i] && list)
                list = tsm_phrase(&self->phrases, "%s, %" PRId64, list, candidates[i]);
            else if (candidates[i])
                list = number(self, (uint64_t)candidates[i]);
    }
    return list;
}

static const char *add_parameter(tsm_captured *self, const char *name, int64_t value,
                                 const char *list) {
    self->parameters[self->parameter_count++] = (tsm_captured_value){name, value, list};
    return name;
}

/* A parameter replaces whatever the source calls by its name. */
static const char *unused_name(tsm_captured *self, const char *name) {
    const bool is_used = self->program && tsm_word_find(&self->program->words, name, strlen(name));
    return is_used ? tsm_phrase(&self->phrases, "LAUNCH_%s", name) : name;
}

static void add_constants(tsm_captured *self) {
    for (size_t i = 0; self->draft && i < self->draft->constant_count; i++) {
        const tsm_draft_constant *constant = &self->draft->constants[i];
        const int64_t value = constant->value;
        const bool is_tunable =
            constant->is_likely_tunable || tsm_draft_sets_block(self->draft, constant->name);
        if (!is_tunable || value < 1 || value > INT32_MAX) continue;
        if (self->parameter_count + OWN_PARAMETERS == TSM_MAX_PARAMETERS) return;
        add_parameter(self, constant->name, value, choices(self, value, value / 4, value * 4));
    }
}

/* A template argument is tuned by naming its parameter in the instance. */
static const char *instance_of(tsm_captured *self) {
    if (!self->draft || !self->draft->kernel.argument_count) return self->kernel->instance;
    const tsm_found_kernel *kernel = &self->draft->kernel;
    const char *text = kernel->name;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const tsm_template_argument *argument = &kernel->arguments[i];
        const bool is_tuned =
            argument->name && find_value(self->parameters, self->parameter_count, argument->name);
        text = tsm_phrase(&self->phrases, "%s%s%s", text, i ? ", " : "<",
                          is_tuned ? argument->name : argument->value);
    }
    return tsm_phrase(&self->phrases, "%s>", text);
}

/* Among the constants that equal a side of the block, one from the program's own launch comes
 * first, then one that ends in its axis, and then one that speaks of blocks or threads. */
static const char *constant_for_side(const tsm_captured *self, size_t constant_count, int axis) {
    const char *best = NULL;
    int best_score = -1;
    for (size_t i = 0; i < constant_count; i++) {
        const char *name = self->parameters[i].name;
        int score = strcasestr(name, "block") || strcasestr(name, "thread");
        if (tolower((unsigned char)name[strlen(name) - 1]) == "xyz"[axis]) score += 2;
        if (tsm_draft_sets_block(self->draft, name)) score += 4;
        if (self->parameters[i].value != self->saved->launch.block[axis] || score <= best_score)
            continue;
        best = name;
        best_score = score;
    }
    const bool follows_block = self->draft && self->draft->reads_block_size;
    return best_score > 0 || !follows_block ? best : NULL;
}

static const char *block_side(tsm_captured *self, size_t constant_count, int axis) {
    const uint32_t *block = self->saved->launch.block;
    const bool is_line = block[1] == 1 && block[2] == 1;
    if (block[axis] == 1) return "1";
    const char *constant = constant_for_side(self, constant_count, axis);
    if (constant) return constant;
    if (axis == 2 || (self->draft && !self->draft->reads_block_size))
        return number(self, block[axis]);
    if (is_line)
        return add_parameter(self, unused_name(self, "THREADS"), block[0],
                             choices(self, block[0], 32, 1024));
    const char *list = axis ? choices(self, block[1], 1, 32) : choices(self, block[0], 8, 256);
    return add_parameter(self, unused_name(self, axis ? "THREADS_Y" : "THREADS_X"), block[axis],
                         list);
}

/* ---- The shape ---- */

static bool can_name_a_size(const tsm_captured *self, const char *name) {
    static const char *const taken[] = {"warp_size",     "max_threads", "max_shared_bytes",
                                        "compute_units", "vendor",      "arch",
                                        "step_index",    "min",         "max",
                                        "ceil_div",      "sqrt",        "in",
                                        "true",          "false"};
    for (size_t i = 0; i < TSM_COUNT(taken); i++)
        if (!strcmp(name, taken[i])) return false;
    return !find_value(self->parameters, self->parameter_count, name);
}

/* The value of an integer argument that could be a value of the shape, or else 0. */
static uint64_t size_in(const tsm_captured *self, const tsm_captured_argument *argument) {
    if (argument->kind != TSM_CAPTURED_SCALAR || tsm_type_is_float(argument->type)) return 0;
    const int64_t value = tsm_captured_integer(self, argument);
    if (value < 2 || value > INT32_MAX || !can_name_a_size(self, argument->name)) return 0;
    const tsm_captured_value *known =
        find_value(self->shape, self->dimension_count, argument->name);
    if (known) return known->value == value ? (uint64_t)value : 0;
    return self->dimension_count + 2 <= TSM_MAX_DIMENSIONS ? (uint64_t)value : 0;
}

static const char *use_size(tsm_captured *self, tsm_captured_argument *argument) {
    if (!find_value(self->shape, self->dimension_count, argument->name))
        self->shape[self->dimension_count++] =
            (tsm_captured_value){argument->name, tsm_captured_integer(self, argument)};
    return argument->expression = argument->name;
}

/* One size, the product of two, or the square of one. */
static const char *count_from_sizes(tsm_captured *self, uint64_t count) {
    tsm_captured_argument *const first = self->arguments, *const end = first + self->argument_count;
    for (tsm_captured_argument *a = first; count && a < end; a++)
        if (size_in(self, a) == count) return use_size(self, a);
    for (tsm_captured_argument *a = first; count && a < end; a++)
        for (tsm_captured_argument *b = a + 1; size_in(self, a) && b < end; b++) {
            if (size_in(self, a) * size_in(self, b) != count || !strcmp(a->name, b->name)) continue;
            const char *left = use_size(self, a);
            return tsm_phrase(&self->phrases, "%s * %s", left, use_size(self, b));
        }
    for (tsm_captured_argument *a = first; count && a < end; a++)
        if (size_in(self, a) * size_in(self, a) == count)
            return tsm_phrase(&self->phrases, "%s * %s", use_size(self, a), a->name);
    return NULL;
}

/* ---- The grid ---- */

/* As many blocks as it takes to cover some size with tiles of this length. Where two sizes would
 * do, as in a square, it takes one that is not yet in use. */
static const char *cover(tsm_captured *self, int axis, const char *tile, uint64_t length) {
    tsm_captured_argument *chosen = NULL;
    for (size_t i = 0; i < self->argument_count; i++) {
        tsm_captured_argument *argument = &self->arguments[i];
        const uint64_t size = size_in(self, argument);
        if (!size || (size + length - 1) / length != self->saved->launch.grid[axis]) continue;
        if (!chosen || (chosen->expression && !argument->expression)) chosen = argument;
    }
    if (!chosen) return NULL;
    const char *name = use_size(self, chosen);
    return length == 1 ? name : tsm_phrase(&self->phrases, "ceil_div(%s, %s)", name, tile);
}

static const char *grid_side(tsm_captured *self, size_t constant_count, int axis) {
    const uint64_t grid = self->saved->launch.grid[axis], block = self->saved->launch.block[axis];
    const char *side = self->block[axis];
    const char *found = grid > 1 || block > 1 ? cover(self, axis, side, block) : NULL;
    if (grid == 1) return found ? found : "1";
    for (size_t i = 0; !found && i < constant_count; i++) {
        const tsm_captured_value *constant = &self->parameters[i];
        if (constant->value == 1) continue;
        const char *both = tsm_phrase(&self->phrases, "%s * %s", side, constant->name);
        found = cover(self, axis, constant->name, (uint64_t)constant->value);
        if (!found) found = cover(self, axis, both, block * (uint64_t)constant->value);
    }
    if (!found) found = cover(self, axis, "1", 1);
    if (found) return found;
    if (!find_value(self->parameters, self->parameter_count, side)) return number(self, grid);
    return tsm_phrase(&self->phrases, "ceil_div(%" PRIu64 ", %s)", grid * block, side);
}

/* So many bytes for each thread, where that comes out even. */
static void guess_shared_bytes(tsm_captured *self) {
    const tsm_launch *launch = &self->saved->launch;
    const uint64_t threads = (uint64_t)tsm_volume(launch->block);
    if (!launch->shared_bytes) return;
    self->shared_bytes = number(self, launch->shared_bytes);
    if (launch->shared_bytes % threads == 0)
        self->shared_bytes = tsm_phrase(&self->phrases, "%" PRIu64 " * %s",
                                        launch->shared_bytes / threads, self->threads);
}

void tsm_captured_guess_geometry(tsm_captured *captured) {
    const tsm_launch *launch = &captured->saved->launch;
    add_constants(captured);
    const size_t constant_count = captured->parameter_count;
    captured->instance = instance_of(captured);
    captured->axes = AXES;
    while (captured->axes > 1 && launch->grid[captured->axes - 1] == 1 &&
           launch->block[captured->axes - 1] == 1)
        captured->axes--;
    for (int axis = 0; axis < captured->axes; axis++) {
        const char *side = captured->block[axis] = block_side(captured, constant_count, axis);
        if (!axis) captured->threads = side;
        if (axis && launch->block[axis] > 1)
            captured->threads = tsm_phrase(&captured->phrases, "%s * %s", captured->threads, side);
    }
    add_parameter(captured, unused_name(captured, "REGISTERS"), 0, "0, 32, 64, 128");
    for (int axis = 0; axis < captured->axes; axis++)
        captured->grid[axis] = grid_side(captured, constant_count, axis);
    guess_shared_bytes(captured);
    for (size_t i = 0; i < captured->argument_count; i++) {
        tsm_captured_argument *argument = &captured->arguments[i];
        if (argument->kind == TSM_CAPTURED_BUFFER)
            argument->expression = count_from_sizes(captured, argument->count);
    }
}

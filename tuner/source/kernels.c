#include "tuner/source/kernels.h"

#include <string.h>

#include "tuner/base/suggest.h"
#include "tuner/source/declarations.h"
#include "tuner/source/names.h"

static bool is_kernel_definition(const tsm_declaration *declaration) {
    return declaration->is_kernel && declaration->body.begin && !declaration->is_member &&
           !declaration->is_specialization && declaration->kind == TSM_DECLARES_FUNCTION;
}

static const char *name_of(const tsm_program *program, const tsm_declaration *declaration) {
    return tsm_word_at(program, tsm_code_word(program, declaration->name))->text;
}

/* A pack, and an unnamed parameter with a default as for enable_if, end the list. */
static void list_template_parameters(const tsm_program *program, tsm_found_kernel *kernel) {
    tsm_list_reader reader = {program, kernel->declaration->template_parameters};
    tsm_list_item item;
    while (kernel->argument_count < TSM_MAX_TEMPLATE_ARGUMENTS &&
           tsm_next_list_item(&reader, &item)) {
        const uint32_t first = tsm_code_word(program, item.code.begin);
        const uint32_t name_or_end = item.name ? item.name - 1 : item.code.end;
        if (tsm_code_word(program, name_or_end - 1) == TSM_WORD_ELLIPSIS) return;
        if (!item.name && item.initial.begin) return;
        tsm_template_argument *argument = &kernel->arguments[kernel->argument_count++];
        argument->is_type = (first == TSM_WORD_TYPENAME || first == TSM_WORD_CLASS) &&
                            name_or_end == item.code.begin + 1;
        if (item.name)
            argument->name = tsm_word_at(program, tsm_code_word(program, item.name - 1))->text;
    }
}

/* `text` is what follows the "<". */
static bool take_given_arguments(const char *text, tsm_found_kernel *kernel, tsm_arena *arena) {
    for (size_t i = 0; i < kernel->argument_count && *text && *text != '>'; i++) {
        const char *end = text += strspn(text, " ");
        for (int depth = 0; *end && (depth || (*end != ',' && *end != '>')); end++)
            depth += (*end == '<' || *end == '(') - (*end == '>' || *end == ')');
        size_t length = (size_t)(end - text);
        while (length && text[length - 1] == ' ') length--;
        kernel->arguments[i].value = tsm_arena_text(arena, text, length);
        if (!kernel->arguments[i].value) return false;
        text = end + (*end == ',');
    }
    return true;
}

/* `given` is the template arguments that the user named, from their "<", or NULL. */
static bool describe(const tsm_program *program, const tsm_declaration *declaration,
                     const char *given, tsm_arena *arena, tsm_found_kernel *kernel) {
    *kernel = (tsm_found_kernel){declaration};
    list_template_parameters(program, kernel);
    if (given && !take_given_arguments(given + 1, kernel, arena)) return false;
    if (!tsm_choose_instance(program, kernel, arena)) return false;
    tsm_text text = {0};
    tsm_add_namespaces(program, declaration, &text);
    tsm_text_add(&text, name_of(program, declaration));
    kernel->name = tsm_arena_copy(arena, tsm_text_string(&text));
    for (size_t i = 0; i < kernel->argument_count && !given; i++)
        tsm_text_format(&text, "%s%s", i ? ", " : "<", kernel->arguments[i].value);
    if (given)
        tsm_text_add(&text, given);
    else if (declaration->is_template)
        tsm_text_add(&text, kernel->argument_count ? ">" : "<>");
    kernel->instance = tsm_keep_text(arena, &text);
    return kernel->name && kernel->instance;
}

/* Whether `wanted`, of this length, is the kernel's name with some or all of its namespaces. */
static bool has_name(const tsm_program *program, const tsm_declaration *declaration,
                     const char *wanted, size_t length) {
    tsm_text name = {0};
    tsm_text_add(&name, "::");
    tsm_add_namespaces(program, declaration, &name);
    tsm_text_add(&name, name_of(program, declaration));
    const char *end = tsm_text_string(&name) + name.length;
    const bool matches = length <= name.length && strncmp(end - length, wanted, length) == 0 &&
                         (length == name.length || *(end - length - 1) == ':');
    tsm_text_free(&name);
    return matches;
}

static tsm_status find_wanted(const tsm_program *program, const char *wanted, tsm_arena *arena,
                              tsm_found_kernel *kernel, tsm_error *error) {
    const char *path = program->files.items[program->source_file].path;
    const size_t length = strcspn(wanted, "< ");
    tsm_suggestion suggestion = {.word = tsm_arena_text(arena, wanted, length)};
    if (!suggestion.word) return tsm_fail_memory(error);
    const tsm_declaration *best = NULL;
    for (size_t i = 0; i < program->declarations.count; i++) {
        const tsm_declaration *found = &program->declarations.items[i];
        if (!is_kernel_definition(found)) continue;
        tsm_suggestion_offer(&suggestion, name_of(program, found));
        if (has_name(program, found, wanted, length) &&
            (!best || !tsm_code_is_likely(program, best->name)))
            best = found;
    }
    if (best) {
        const bool done = describe(program, best, strchr(wanted, '<'), arena, kernel);
        return done ? TSM_OK : tsm_fail_memory(error);
    }
    tsm_error_set(error, TSM_ERROR_INPUT, "%s defines no kernel '%s'", path, suggestion.word);
    tsm_suggestion_append(&suggestion, error);
    if (program->unsliced)
        tsm_error_set(error, TSM_ERROR_INPUT, "%s (%s)", error->message, program->unsliced);
    return TSM_ERROR_INPUT;
}

/* The kinds of kernel to list, of which the first that the program has counts. */
enum { IN_THE_FILE, IN_A_HEADER, IN_AN_UNLIKELY_BRANCH, PLACE_COUNT };

static int place_of(const tsm_program *program, const tsm_declaration *declaration) {
    if (!is_kernel_definition(declaration)) return PLACE_COUNT;
    if (!tsm_code_is_likely(program, declaration->name)) return IN_AN_UNLIKELY_BRANCH;
    return tsm_code_token(program, declaration->name)->file == program->source_file ? IN_THE_FILE
                                                                                    : IN_A_HEADER;
}

tsm_status tsm_find_kernels(const tsm_program *program, const char *wanted, tsm_arena *arena,
                            tsm_found_kernels *kernels, tsm_error *error) {
    const char *path = program->files.items[program->source_file].path;
    const tsm_declaration *all = program->declarations.items;
    size_t counts[PLACE_COUNT + 1] = {0};
    for (size_t i = 0; i < program->declarations.count; i++) counts[place_of(program, &all[i])]++;
    int place = 0;
    while (place < PLACE_COUNT && !counts[place]) place++;
    if (!wanted && place == PLACE_COUNT)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s defines no __global__ function%s%s", path,
                        program->unsliced ? ": " : "", program->unsliced ? program->unsliced : "");
    if (!wanted && counts[place] > TSM_MAX_LISTED_KERNELS)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s has more than the limit of %d kernels; name one with --kernel", path,
                        TSM_MAX_LISTED_KERNELS);
    const size_t count = wanted ? 1 : counts[place];
    *kernels = (tsm_found_kernels){tsm_arena_array(arena, count, sizeof(tsm_found_kernel)), count};
    if (!kernels->items) return tsm_fail_memory(error);
    if (wanted) return find_wanted(program, wanted, arena, kernels->items, error);
    for (size_t i = 0, next = 0; next < count; i++)
        if (place_of(program, &all[i]) == place &&
            !describe(program, &all[i], NULL, arena, &kernels->items[next++]))
            return tsm_fail_memory(error);
    return TSM_OK;
}

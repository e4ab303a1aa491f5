#include "tuner/source/instance.h"

#include <string.h>

#include "tuner/source/brackets.h"
#include "tuner/source/declarations.h"
#include "tuner/source/names.h"
#include "tuner/source/parameters.h"

enum { DEEPEST = 6, MOST_USES = 16, STEPS_FOR_ONE_KERNEL = 8 << 20, LONGEST_ARGUMENT = 64 };

typedef struct resolver {
    const tsm_program *program;
    size_t steps;
    int depth;
    bool guesses_types; /* a type that nothing declares, as in a dispatch macro, is then float */
    bool takes_any_branch;
} resolver;

/* A place where a template is given arguments. */
typedef struct template_use {
    const tsm_declaration *user;
    uint32_t position;
    tsm_stretch arguments;
} template_use;

/* Moves on to the next use of the template, from a zeroed one. False if there is none. */
static bool next_use(resolver *self, const tsm_declaration *template, template_use *use) {
    const tsm_program *program = self->program;
    const uint32_t name = tsm_code_word(program, template->name);
    const tsm_declaration *end = program->declarations.items + program->declarations.count;
    if (!use->user) use->user = program->declarations.items;
    for (; use->user < end && self->steps < STEPS_FOR_ONE_KERNEL; use->user++) {
        if (use->user == template || use->user->is_member) continue;
        if (use->position < use->user->code.begin) use->position = use->user->code.begin;
        for (uint32_t searched = 0; use->position < use->user->code.end; self->steps++) {
            const uint32_t at = use->position++;
            if (tsm_code_word(program, at) != name || tsm_code_word(program, at + 1) != '<' ||
                !(self->takes_any_branch || tsm_code_is_likely(program, at)))
                continue;
            const uint32_t after =
                tsm_after_angles(program, at + 1, use->user->code.end, &searched);
            use->arguments = (tsm_stretch){at + 2, after - 1};
            if (after) return true;
        }
    }
    return false;
}

static bool find_item(const tsm_program *program, tsm_stretch list, size_t index,
                      tsm_list_item *item) {
    tsm_list_reader reader = {program, list};
    for (size_t i = 0; tsm_next_list_item(&reader, item); i++)
        if (i == index) return true;
    return false;
}

/* Such as half, uint16_t and float4, which no file of the user's declares. */
static bool is_vendor_type(const char *name) {
    static const char *const starts[] = {"__",     "nv_",    "half",  "int",  "uint",  "float",
                                         "double", "size_t", "uchar", "char", "short", "ushort"};
    for (size_t i = 0; i < TSM_COUNT(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

static bool resolve(resolver *self, const tsm_declaration *user, tsm_stretch code, tsm_text *text);

static bool resolve_template_parameter(resolver *self, const tsm_declaration *user, size_t index,
                                       tsm_text *text) {
    const size_t length = text->length;
    template_use use = {0};
    for (int i = 0; i < MOST_USES && next_use(self, user, &use); i++) {
        tsm_list_item item;
        if (find_item(self->program, use.arguments, index, &item) &&
            resolve(self, use.user, item.code, text))
            return true;
        tsm_text_truncate(text, length);
    }
    return false;
}

static bool resolve_initializer(resolver *self, const tsm_declaration *user, tsm_stretch value,
                                bool is_type, tsm_text *text) {
    const bool needs_brackets = value.end > value.begin + 1 && !is_type;
    tsm_text_add(text, needs_brackets ? "(" : "");
    const bool is_known = resolve(self, user, value, text);
    tsm_text_add(text, needs_brackets ? ")" : "");
    return is_known;
}

/* Appends what the identifier at this position stands for outside the function that has it. */
static bool resolve_name(resolver *self, const tsm_declaration *user, uint32_t position,
                         tsm_text *text) {
    const tsm_program *program = self->program;
    const uint32_t word = tsm_code_word(program, position);
    for (uint32_t i = position; user->body.begin && i-- > user->body.begin; self->steps++) {
        if (tsm_code_word(program, i) != word) continue;
        const tsm_stretch value = tsm_initializer_at(program, i, user->code.end, false);
        if (value.begin == value.end || !tsm_code_is_likely(program, i)) continue;
        const bool is_type = tsm_code_word(program, i - 1) == TSM_WORD_USING;
        return tsm_declares_constant(program, i, user->code.begin) &&
               resolve_initializer(self, user, value, is_type, text);
    }
    tsm_list_reader reader = {program, user->template_parameters};
    tsm_list_item item;
    for (size_t i = 0; tsm_next_list_item(&reader, &item); i++) {
        if (!item.name || tsm_code_word(program, item.name - 1) != word) continue;
        return resolve_template_parameter(self, user, i, text) ||
               (item.initial.begin && resolve_initializer(self, user, item.initial, true, text));
    }
    const tsm_declaration *declaration = tsm_likely_declaration(program, word);
    if (tsm_code_token(program, position)->flags & TSM_TOKEN_SHADOWED) return false;
    if (declaration) tsm_add_namespaces(program, declaration, text);
    const char *name = tsm_word_at(program, word)->text;
    tsm_add_word(name, text);
    if (program->has_torch && tsm_starts_torch_type(program, position)) return true;
    return declaration || is_vendor_type(name) || tsm_word_is(program, word, TSM_IS_LIBRARY);
}

static bool looks_like_a_type(const char *name) {
    const size_t length = strlen(name);
    return (length > 2 && strcmp(name + length - 2, "_t") == 0) || strcmp(name, "T") == 0;
}

static bool resolve(resolver *self, const tsm_declaration *user, tsm_stretch code, tsm_text *text) {
    const tsm_program *program = self->program;
    if (self->depth == DEEPEST || self->steps >= STEPS_FOR_ONE_KERNEL ||
        code.end - code.begin > LONGEST_ARGUMENT)
        return false;
    bool is_known = code.begin < code.end;
    self->depth++;
    for (uint32_t i = code.begin; i < code.end && is_known; i++) {
        const uint32_t word = tsm_code_word(program, i);
        const char *spelling = tsm_word_at(program, word)->text;
        const size_t length = text->length;
        self->steps += LONGEST_ARGUMENT;
        if (!tsm_is_identifier(program, word) || tsm_code_word(program, i - 1) == TSM_WORD_SCOPE) {
            tsm_add_word(spelling, text);
        } else if (!resolve_name(self, user, i, text)) {
            is_known = self->guesses_types && looks_like_a_type(spelling);
            tsm_text_truncate(text, length);
            tsm_add_word("float", text);
        }
    }
    self->depth--;
    return is_known;
}

/* Gives values from one use, and returns how many. */
static size_t take_use(resolver *self, const template_use *use, tsm_found_kernel *kernel,
                       tsm_arena *arena) {
    tsm_list_reader reader = {self->program, use->arguments};
    tsm_list_item item;
    size_t known = 0;
    for (size_t i = 0; i < kernel->argument_count && tsm_next_list_item(&reader, &item); i++) {
        tsm_template_argument *argument = &kernel->arguments[i];
        for (int guesses = 0; guesses < 2 && !argument->value; guesses++) {
            tsm_text text = {0};
            self->guesses_types = guesses;
            if (resolve(self, use->user, item.code, &text)) {
                argument->value = tsm_keep_text(arena, &text);
                argument->is_guess = guesses;
                known += 2 - guesses;
            }
            tsm_text_free(&text);
        }
    }
    return known;
}

/* A default may name the parameters before it. */
static void add_default(const tsm_program *program, const tsm_found_kernel *kernel, size_t index,
                        tsm_stretch code, tsm_text *text) {
    for (uint32_t i = code.begin; i < code.end; i++) {
        const uint32_t word = tsm_code_word(program, i);
        const char *spelling = tsm_word_at(program, word)->text;
        const tsm_declaration *declaration = tsm_likely_declaration(program, word);
        for (size_t j = 0; j < index; j++) {
            const tsm_template_argument *earlier = &kernel->arguments[j];
            if (!earlier->name || strcmp(earlier->name, tsm_word_at(program, word)->text) != 0)
                continue;
            spelling = earlier->value;
            declaration = NULL;
        }
        if (declaration && tsm_code_word(program, i - 1) != TSM_WORD_SCOPE)
            tsm_add_namespaces(program, declaration, text);
        tsm_add_word(spelling, text);
    }
}

static void add_guess(const tsm_program *program, const tsm_found_kernel *kernel, size_t index,
                      const tsm_list_item *item, tsm_text *text) {
    const tsm_stretch type = {item->code.begin, item->name ? item->name - 1 : item->code.end};
    const uint32_t last = tsm_code_word(program, type.end - 1);
    const tsm_declaration *declaration = tsm_likely_declaration(program, last);
    if (kernel->arguments[index].is_type) {
        tsm_text_add(text, "float");
    } else if (last == TSM_WORD_BOOL) {
        tsm_text_add(text, "false");
    } else if (declaration && declaration->kind == TSM_DECLARES_CLASS) {
        tsm_text_add(text, "(");
        add_default(program, kernel, index, type, text);
        tsm_text_add(text, ")0");
    } else {
        tsm_text_add(text, "32");
    }
}

/* Takes the use that settles most of the arguments. False if none settles any. */
static bool take_best_use(resolver *self, tsm_found_kernel *kernel, tsm_arena *arena) {
    const tsm_found_kernel given = *kernel;
    template_use use = {0};
    size_t most = 0;
    for (int i = 0; i < MOST_USES && most < 2 * given.argument_count; i++) {
        if (!next_use(self, given.declaration, &use)) break;
        tsm_found_kernel tried = given;
        const size_t known = take_use(self, &use, &tried, arena);
        if (known <= most) continue;
        *kernel = tried;
        most = known;
    }
    return most > 0;
}

bool tsm_choose_instance(const tsm_program *program, tsm_found_kernel *kernel, tsm_arena *arena) {
    resolver self = {program};
    const bool is_named = kernel->arguments[0].value;
    if (!is_named && !take_best_use(&self, kernel, arena)) {
        self.takes_any_branch = true;
        take_best_use(&self, kernel, arena);
    }
    tsm_list_reader reader = {program, kernel->declaration->template_parameters};
    tsm_list_item item;
    for (size_t i = 0; i < kernel->argument_count && tsm_next_list_item(&reader, &item); i++) {
        tsm_template_argument *argument = &kernel->arguments[i];
        if (argument->value) continue;
        tsm_text text = {0};
        argument->is_guess = !item.initial.begin;
        if (argument->is_guess)
            add_guess(program, kernel, i, &item, &text);
        else
            add_default(program, kernel, i, item.initial, &text);
        argument->value = tsm_keep_text(arena, &text);
        if (!argument->value) return false;
    }
    return true;
}

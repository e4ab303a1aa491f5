#include "tuner/source/switches.h"

#include <fnmatch.h>
#include <string.h>

#include "tuner/source/declarations.h"
#include "tuner/source/names.h"

/* Nothing in the program gives the word a meaning. */
static bool is_free(const tsm_program *program, uint32_t word) {
    const tsm_word *facts = tsm_word_at(program, word);
    return tsm_is_identifier(program, word) && !facts->last_macro && !facts->last_naming &&
           !facts->parameter;
}

static bool is_for_amd(const char *name) {
    return fnmatch("*@(USE|WITH|ENABLE)_@(HIP|ROCM)", name, FNM_EXTMATCH) == 0;
}

/* A macro keeps the first value that it is given. */
static void add_switch(const char *name, const char *value, tsm_arena *arena,
                       tsm_switches *switches) {
    const size_t length = strlen(name);
    for (size_t i = 0; i < switches->count; i++) {
        const char *given = switches->options[i] + strlen("-D");
        if (strcspn(given, "=") == length && strncmp(given, name, length) == 0) return;
    }
    if (switches->count == TSM_MAX_SWITCHES) return;
    tsm_text option = {0};
    tsm_text_format(&option, "-D%s", name);
    if (strcmp(value, "1") != 0) tsm_text_format(&option, "=%s", value);
    const char *kept = tsm_keep_text(arena, &option);
    if (kept) switches->options[switches->count++] = kept;
}

static bool is_for_nvidia(const char *name) {
    return fnmatch("*@(USE|WITH|ENABLE)_CUDA", name, FNM_EXTMATCH) == 0;
}

static void add_tested(const tsm_slice *slice, bool (*is_wanted)(const char *name),
                       tsm_arena *arena, tsm_switches *switches) {
    const tsm_program *program = slice->program;
    for (uint32_t i = 1; i < program->words.all.count; i++) {
        const char *name = tsm_word_at(program, i)->text;
        if (slice->uses[i] && is_free(program, i) && is_wanted(name))
            add_switch(name, "1", arena, switches);
    }
}

void tsm_add_amd_switches(const tsm_slice *slice, tsm_arena *arena, tsm_switches *switches) {
    add_tested(slice, is_for_amd, arena, switches);
}

void tsm_add_nvidia_switches(const tsm_slice *slice, tsm_arena *arena, tsm_switches *switches) {
    add_tested(slice, is_for_nvidia, arena, switches);
}

/* ---- Those that a condition asks for ---- */

/* The value of X that satisfies `X`, `X == 2` or the like; NULL for any other term. */
static const char *value_asked_for(const tsm_program *program, const tsm_token *term,
                                   uint32_t length) {
    if (length == 1) return "1";
    if (length != 3 || !tsm_word_is(program, term[2].word, TSM_IS_NUMBER)) return NULL;
    const uint32_t sign = term[1].word;
    const char *number = tsm_word_at(program, term[2].word)->text;
    if (sign == TSM_WORD_EQUAL || sign == TSM_WORD_AT_LEAST) return number;
    const bool wants_nonzero = (sign == TSM_WORD_UNEQUAL || sign == '>') && !strcmp(number, "0");
    return wants_nonzero ? "1" : NULL;
}

static void add_term(const tsm_program *program, tsm_stretch term, tsm_arena *arena,
                     tsm_switches *switches) {
    const tsm_token *tokens = program->tokens.items + term.begin;
    const char *name = tsm_word_at(program, tokens->word)->text;
    const char *value = value_asked_for(program, tokens, term.end - term.begin);
    /* Those with an underscore are the compilers' to define. */
    if (value && is_free(program, tokens->word) && *name != '_' && strncmp(name, "TSM_", 4) != 0 &&
        !is_for_amd(name))
        add_switch(name, value, arena, switches);
}

/* Where the brackets that `rest` starts in close, or with `stops_at_operator`, an earlier && or ||.
 */
static uint32_t end_of_part(const tsm_token *tokens, tsm_stretch rest, bool stops_at_operator) {
    for (int depth = 0; rest.begin < rest.end; rest.begin++) {
        const uint32_t word = tokens[rest.begin].word;
        const bool is_operator = word == TSM_WORD_AND || word == TSM_WORD_OR;
        depth += (word == '(') - (word == ')');
        if (depth < 0 || (depth == 0 && is_operator && stops_at_operator)) break;
    }
    return rest.begin;
}

static bool has_word(const tsm_token *tokens, tsm_stretch stretch, uint32_t word) {
    while (stretch.begin < stretch.end && tokens[stretch.begin].word != word) stretch.begin++;
    return stretch.begin < stretch.end;
}

/* Takes each side of an &&, and the first of an ||. */
static void add_condition(const tsm_program *program, const tsm_directive *opener, tsm_arena *arena,
                          tsm_switches *switches) {
    const tsm_token *tokens = program->tokens.items;
    if (opener->kind == TSM_DIRECTIVE_ONCE_IF) return;
    const uint32_t kind = tokens[opener->tokens.begin + 1].word;
    if (kind != TSM_WORD_IFDEF && kind != TSM_WORD_IF && kind != TSM_WORD_ELIF) return;
    tsm_stretch rest = {opener->tokens.begin + 2, opener->tokens.end};
    /* Such as `A || !B`, which may hold as it is. */
    if (has_word(tokens, rest, TSM_WORD_OR) && has_word(tokens, rest, '!')) return;
    while (rest.begin < rest.end) {
        const uint32_t word = tokens[rest.begin].word;
        if (word == TSM_WORD_DEFINED || word == '(' || word == ')' || word == TSM_WORD_AND) {
            rest.begin++;
            continue;
        }
        const uint32_t end = end_of_part(tokens, rest, word != TSM_WORD_OR);
        add_term(program, (tsm_stretch){rest.begin, end}, arena, switches);
        rest.begin = end;
    }
}

static void add_branch(const tsm_program *program, uint32_t branch, tsm_arena *arena,
                       tsm_switches *switches) {
    const tsm_branch *branches = program->branches.items;
    for (; branch && !branches[branch].is_likely; branch = branches[branch].parent)
        add_condition(program, &program->directives.items[branches[branch].opener], arena,
                      switches);
}

void tsm_add_kernel_switches(const tsm_program *program, const tsm_declaration *kernel,
                             tsm_arena *arena, tsm_switches *switches) {
    add_branch(program, tsm_code_token(program, kernel->name)->branch, arena, switches);
}

/* The first #define or usable declaration of the word, if the guess takes none of them. */
static const tsm_token *find_switched_off(const tsm_program *program, uint32_t word) {
    const tsm_token *first = NULL;
    for (uint32_t next = tsm_word_at(program, word)->last_macro; next;) {
        const tsm_directive *macro = &program->directives.items[next - 1];
        next = macro->earlier;
        if (macro->kind != TSM_DIRECTIVE_DEFINE) continue;
        if (program->branches.items[macro->branch].is_likely) return NULL;
        first = &program->tokens.items[macro->tokens.begin];
    }
    uint32_t naming = tsm_word_at(program, word)->last_naming;
    for (const tsm_declaration *found; (found = tsm_next_declaration(program, &naming));) {
        if (!found->is_usable) continue;
        if (tsm_code_is_likely(program, found->name)) return NULL;
        first = tsm_code_token(program, found->name);
    }
    return first;
}

const tsm_token *tsm_add_name_switches(const tsm_program *program, uint32_t word, tsm_arena *arena,
                                       tsm_switches *switches) {
    const tsm_token *definition = find_switched_off(program, word);
    const size_t before = switches->count;
    if (definition) add_branch(program, definition->branch, arena, switches);
    return switches->count > before ? definition : NULL;
}

#include "tuner/source/switches.h"

#include <fnmatch.h>
#include <string.h>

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

static void add_switch(const char *name, tsm_arena *arena, tsm_switches *switches) {
    for (size_t i = 0; i < switches->count; i++)
        if (strcmp(switches->options[i] + strlen("-D"), name) == 0) return;
    if (switches->count == TSM_MAX_SWITCHES) return;
    tsm_text option = {0};
    tsm_text_format(&option, "-D%s", name);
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
            add_switch(name, arena, switches);
    }
}

void tsm_add_amd_switches(const tsm_slice *slice, tsm_arena *arena, tsm_switches *switches) {
    add_tested(slice, is_for_amd, arena, switches);
}

void tsm_add_nvidia_switches(const tsm_slice *slice, tsm_arena *arena, tsm_switches *switches) {
    add_tested(slice, is_for_nvidia, arena, switches);
}

/* Whether these are the last two tokens of a comparison that a macro of 1 satisfies. */
static bool compares_as_true(const tsm_program *program, const tsm_token *two) {
    const char *sign = tsm_word_at(program, two[0].word)->text;
    const char *number = tsm_word_at(program, two[1].word)->text;
    if (!strcmp(number, "1")) return !strcmp(sign, "==") || !strcmp(sign, ">=");
    return !strcmp(number, "0") && (!strcmp(sign, "!=") || !strcmp(sign, ">"));
}

/* The X of `#ifdef X`, `#if defined(X)`, `#if X` or `#if X == 1`; 0 for any other condition. */
static uint32_t macro_asked_for(const tsm_program *program, const tsm_directive *opener) {
    const tsm_token *tokens = program->tokens.items;
    const uint32_t kind = tokens[opener->tokens.begin + 1].word;
    if (kind != TSM_WORD_IFDEF && kind != TSM_WORD_IF && kind != TSM_WORD_ELIF) return 0;
    uint32_t macro = 0;
    for (uint32_t i = opener->tokens.begin + 2; i < opener->tokens.end; i++) {
        const uint32_t word = tokens[i].word;
        if (word == TSM_WORD_DEFINED || word == '(' || word == ')') continue;
        if (macro)
            return i + 2 == opener->tokens.end && compares_as_true(program, tokens + i) ? macro : 0;
        macro = word;
    }
    return macro;
}

void tsm_add_kernel_switches(const tsm_program *program, const tsm_declaration *kernel,
                             tsm_arena *arena, tsm_switches *switches) {
    const tsm_branch *branches = program->branches.items;
    uint32_t branch = tsm_code_token(program, kernel->name)->branch;
    for (; branch && !branches[branch].is_likely; branch = branches[branch].parent) {
        const tsm_directive *opener = &program->directives.items[branches[branch].opener];
        if (opener->kind == TSM_DIRECTIVE_ONCE_IF) continue;
        const uint32_t macro = macro_asked_for(program, opener);
        const char *name = tsm_word_at(program, macro)->text;
        /* Those with an underscore are the compilers' to define. */
        if (is_free(program, macro) && *name != '_' && strncmp(name, "TSM_", 4) != 0 &&
            !is_for_amd(name))
            add_switch(name, arena, switches);
    }
}

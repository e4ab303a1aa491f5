#include "tuner/source/macros.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEPS_FOR_ONE_USE = 100000,
    STEPS_FOR_ALL = 4 << 20,
    DEEPEST_ARGUMENT = 48,
    MOST_ARGUMENTS = 128,
    LONGEST_MADE_WORD = 512,
    MARKER = 1 << 30 /* on a macro's word among the pending ones: its expansion ends here */
};

typedef TSM_LIST(uint32_t) word_list;

/* Words come from `pending`, last first, and then from the program's tokens. */
typedef struct word_input {
    word_list pending;
    tsm_stretch tokens;
} word_input;

typedef struct macro_call {
    const tsm_directive *definition;
    word_list words; /* the macro's name, and then its arguments */
    tsm_stretch arguments[MOST_ARGUMENTS];
    size_t count;
} macro_call;

tsm_macro *tsm_macro_of(tsm_expander *expander, uint32_t word) {
    while (expander->macros.count <= word && !expander->failed)
        expander->failed = !TSM_APPEND(expander->macros, (tsm_macro){0});
    return expander->failed ? NULL : &expander->macros.items[word];
}

static bool is_spent(const tsm_expander *expander) {
    return expander->failed || expander->steps > expander->step_limit;
}

static void add(tsm_expander *expander, word_list *list, uint32_t word) {
    expander->steps++;
    if (!TSM_APPEND(*list, word)) expander->failed = true;
}

static void drop_markers(tsm_expander *expander, word_list *pending) {
    while (pending->count && pending->items[pending->count - 1] & MARKER)
        expander->macros.items[pending->items[--pending->count] - MARKER].is_expanding = false;
}

/* 0 at the end. */
static uint32_t peek(tsm_expander *expander, word_input *input) {
    drop_markers(expander, &input->pending);
    if (input->pending.count) return input->pending.items[input->pending.count - 1];
    if (input->tokens.begin == input->tokens.end) return 0;
    return expander->program->tokens.items[input->tokens.begin].word;
}

static uint32_t take(tsm_expander *expander, word_input *input) {
    const uint32_t word = peek(expander, input);
    if (input->pending.count)
        input->pending.count--;
    else if (word)
        input->tokens.begin++;
    return word;
}

/* The arguments past the most are run together. One that is not closed spends the use. */
static void read_arguments(tsm_expander *expander, word_input *input, macro_call *call) {
    take(expander, input);
    call->arguments[0] = (tsm_stretch){1, 1};
    call->count = 1;
    for (size_t depth = 0; !is_spent(expander);) {
        const uint32_t word = take(expander, input);
        if (!word) expander->step_limit = 0;
        if (word == ')' && !depth) return;
        depth += word == '(';
        depth -= word == ')';
        add(expander, &call->words, word);
        const uint32_t end = (uint32_t)call->words.count;
        if (word == ',' && !depth && call->count < MOST_ARGUMENTS)
            call->arguments[call->count++] = (tsm_stretch){end, end};
        else
            call->arguments[call->count - 1].end = end;
    }
}

static bool find_argument(tsm_expander *expander, const macro_call *call, uint32_t word,
                          tsm_stretch *argument) {
    const tsm_token *tokens = expander->program->tokens.items;
    size_t index = 0;
    if (!call->count || !tsm_word_is(expander->program, word, TSM_IS_NAME)) return false;
    for (uint32_t i = call->definition->tokens.begin + 4;
         i + 1 < call->definition->body && index < MOST_ARGUMENTS; i++) {
        expander->steps += index > 8;
        index += tokens[i].word == ',';
        const bool is_rest = tokens[i].word == TSM_WORD_ELLIPSIS;
        if (is_rest ? word != TSM_WORD_VA_ARGS : word != tokens[i].word) continue;
        *argument = index < call->count ? call->arguments[index] : (tsm_stretch){0};
        if (index < call->count && (is_rest || tokens[i + 1].word == TSM_WORD_ELLIPSIS))
            argument->end = (uint32_t)call->words.count;
        return true;
    }
    return false;
}

/* The word that these spell together, between two of `quote`. */
static uint32_t join(tsm_expander *expander, const uint32_t *words, size_t count,
                     const char *quote) {
    char text[LONGEST_MADE_WORD + 2];
    char *end = stpcpy(text, quote);
    for (size_t i = 0; i < count; i++) {
        const tsm_word *word = tsm_word_at(expander->program, words[i]);
        if ((size_t)(end - text) + word->length > LONGEST_MADE_WORD) break;
        end = mempcpy(end, word->text, word->length);
    }
    end = stpcpy(end, quote);
    expander->steps += (size_t)(end - text);
    if (end == text) return words[0];
    const uint32_t joined = tsm_word_add(&expander->program->words, text, (size_t)(end - text));
    expander->failed |= !joined;
    return joined;
}

static void expand_word(tsm_expander *expander, word_input *input, int depth, word_list *output);

static void close_input(tsm_expander *expander, word_input *input) {
    while (input->pending.count) {
        drop_markers(expander, &input->pending);
        if (input->pending.count) input->pending.count--;
    }
    free(input->pending.items);
}

static void expand_argument(tsm_expander *expander, const macro_call *call, tsm_stretch argument,
                            int depth, word_list *output) {
    word_input input = {0};
    for (uint32_t i = argument.end; i > argument.begin; i--)
        add(expander, &input.pending, call->words.items[i - 1]);
    while (!is_spent(expander) && peek(expander, &input))
        expand_word(expander, &input, depth + 1, output);
    close_input(expander, &input);
}

/* Joins the word at `position` to the one before it. */
static void paste(tsm_expander *expander, word_list *words, size_t position) {
    uint32_t *pair = &words->items[position - 1];
    if (pair[0] == ',') return;
    pair[0] = join(expander, pair, 2, "");
    memmove(pair + 1, pair + 2, (--words->count - position) * sizeof *pair);
}

static void substitute(tsm_expander *expander, const macro_call *call, int depth,
                       word_list *result) {
    const tsm_token *tokens = expander->program->tokens.items;
    const uint32_t end = call->definition->tokens.end;
    size_t operand = 0; /* where the words start that a ## may be pasted to */
    for (uint32_t i = call->definition->body; i < end && !is_spent(expander); i++) {
        const uint32_t word = tokens[i].word, next = i + 1 < end ? tokens[i + 1].word : 0;
        const bool is_pasted = tokens[i - 1].word == TSM_WORD_PASTE;
        const size_t start = result->count;
        tsm_stretch argument;
        expander->steps++;
        if (word == TSM_WORD_PASTE || tokens[i].flags & TSM_TOKEN_LEFT_OUT) continue;
        if (word == '#' && find_argument(expander, call, next, &argument)) {
            const size_t count = argument.end - argument.begin;
            const uint32_t *words = count ? call->words.items + argument.begin : &word;
            add(expander, result, join(expander, words, count, "\""));
            i++;
        } else if (!find_argument(expander, call, word, &argument)) {
            add(expander, result, word);
        } else if (is_pasted || next == TSM_WORD_PASTE) {
            for (uint32_t j = argument.begin; j < argument.end; j++)
                add(expander, result, call->words.items[j]);
        } else {
            expand_argument(expander, call, argument, depth, result);
        }
        if (!is_pasted) operand = start;
        if (operand < start && start < result->count) paste(expander, result, start);
    }
}

static bool takes_arguments(const tsm_directive *definition) {
    return definition->body > definition->tokens.begin + 3;
}

/* The #define by which `word`, just taken from the input, expands; or NULL. */
static const tsm_directive *definition_for(tsm_expander *expander, uint32_t word,
                                           word_input *input) {
    const tsm_program *program = expander->program;
    const tsm_macro *macro = &expander->macros.items[word];
    if (tsm_word_at(program, word)->parameter) expander->varying = word;
    if (!macro->definition || macro->is_expanding || tsm_word_at(program, word)->parameter)
        return NULL;
    const tsm_directive *definition = &program->directives.items[macro->definition - 1];
    if (program->directives.items[tsm_word_at(program, word)->last_macro - 1].earlier)
        expander->varying = word;
    return takes_arguments(definition) && peek(expander, input) != '(' ? NULL : definition;
}

/* Moves the next word to the output, or replaces it in the input by its expansion. */
static void expand_word(tsm_expander *expander, word_input *input, int depth, word_list *output) {
    const uint32_t word = take(expander, input);
    const tsm_macro *macro = tsm_macro_of(expander, word);
    if (!macro) return;
    const tsm_directive *definition = NULL;
    if (!macro->stand_in && depth < DEEPEST_ARGUMENT)
        definition = definition_for(expander, word, input);
    if (!definition) {
        add(expander, output, macro->stand_in ? macro->stand_in : word);
        return;
    }
    macro_call call;
    call.definition = definition;
    call.words = (word_list){0};
    call.count = 0;
    if (!TSM_RESERVE(call.words.items, call.words.capacity, 1) || !call.words.items) {
        expander->failed = true;
        return;
    }
    add(expander, &call.words, word);
    word_list result = {0};
    if (takes_arguments(definition)) read_arguments(expander, input, &call);
    substitute(expander, &call, depth, &result);
    add(expander, &input->pending, word + MARKER);
    expander->macros.items[word].is_expanding = true;
    while (result.count) add(expander, &input->pending, result.items[--result.count]);
    free(call.words.items);
    free(result.items);
}

static void add_code(tsm_expander *expander, uint32_t word, tsm_stretch tokens,
                     tsm_code_list *code) {
    const tsm_code item = {word, tokens, (uint32_t)code->count};
    if (!TSM_APPEND(*code, item)) expander->failed = true;
}

/* Expands the macro at the start of `tokens`, and returns how many tokens that took. */
static uint32_t expand_use(tsm_expander *expander, tsm_stretch tokens, tsm_code_list *code) {
    word_input input = {.tokens = tokens};
    word_list output = {0};
    expander->step_limit = expander->steps + STEPS_FOR_ONE_USE;
    do {
        expand_word(expander, &input, 0, &output);
        drop_markers(expander, &input.pending);
    } while (input.pending.count && !is_spent(expander));
    const tsm_stretch use = {tokens.begin, input.tokens.begin};
    const bool is_done = !is_spent(expander);
    for (size_t i = 0; is_done && i < output.count; i++)
        add_code(expander, output.items[i], use, code);
    close_input(expander, &input);
    free(output.items);
    return is_done ? use.end - use.begin : 0;
}

/* As where one arm of an #if has a macro, and another a constant of the same name. */
static bool is_defined_in_another_arm(const tsm_expander *expander, const tsm_token *token) {
    const tsm_program *program = expander->program;
    if (token->word >= expander->macros.count || !token->branch) return false;
    const tsm_macro *macro = &expander->macros.items[token->word];
    if (!macro->definition || macro->is_defined) return false;
    const uint32_t arm = program->directives.items[macro->definition - 1].branch;
    const tsm_branch *branches = program->branches.items;
    return arm && arm != token->branch && branches[arm].first == branches[token->branch].first;
}

void tsm_expand(tsm_expander *expander, tsm_stretch tokens, tsm_code_list *code) {
    const tsm_program *program = expander->program;
    while (tokens.begin < tokens.end && !expander->failed) {
        const tsm_token *token = &program->tokens.items[tokens.begin];
        const uint32_t word = token->word;
        const bool is_macro =
            tsm_word_at(program, word)->last_macro && !is_defined_in_another_arm(expander, token);
        const bool may_expand = is_macro || tsm_word_at(program, word)->parameter;
        const bool can_afford = expander->steps < STEPS_FOR_ALL + 4 * program->tokens.count;
        const uint32_t taken = may_expand && can_afford ? expand_use(expander, tokens, code) : 0;
        if (!taken) add_code(expander, word, (tsm_stretch){tokens.begin, tokens.begin + 1}, code);
        tokens.begin += taken ? taken : 1;
    }
}

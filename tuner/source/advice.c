#include "tuner/source/advice.h"

#include <fnmatch.h>
#include <string.h>

#include "tuner/source/declarations.h"

enum { MOST_NOTES = 2, MOST_HEADERS = 3 };

/* How NVRTC, clang and GCC say that they do not know a name. */
static const char *const unknown_phrases[] = {"is undefined",
                                              "undeclared",
                                              "not declared",
                                              "not been declared",
                                              "unknown type",
                                              "does not name",
                                              "no member",
                                              "no type named",
                                              "no template named",
                                              "not a member",
                                              "is not a template",
                                              "or namespace name",
                                              "not a type name",
                                              "error: function-like macro",
                                              "function call is not allowed"};

static const char torch_note[] =
    "\nnote: PyTorch's headers are left out. Of all that they declare, a kernel has Half, "
    "BFloat16, the Float8 types, the accessors, acc_type, opmath_type, numeric_limits, "
    "gpuAtomicAdd and the common macros; use a built-in type or function in the place of anything "
    "else";

static void add_place(const tsm_program *program, const tsm_token *token, tsm_text *text) {
    tsm_text_format(text, "%s:%u", tsm_token_path(program, token), token->line);
}

/* Headers of the host's C and C++ libraries hold nothing that a kernel can use. */
static bool is_hosts_own(const tsm_program *program, const tsm_directive *directive) {
    const char *name = tsm_word_at(program, directive->word)->text;
    return !directive->is_quoted &&
           fnmatch("@(!(*.*)|sys/*|@(ctype|errno|fcntl|getopt|malloc|memory|omp|pthread|signal|"
                   "stdarg|strings|unistd).h)",
                   name, FNM_EXTMATCH) == 0;
}

size_t tsm_list_missing_headers(const tsm_program *program, bool quoted_only, tsm_text *text) {
    uint32_t listed[MOST_HEADERS];
    size_t count = 0;
    for (int quoted = 1; quoted >= quoted_only; quoted--) {
        for (size_t i = 0; i < program->directives.count; i++) {
            const tsm_directive *directive = &program->directives.items[i];
            if (directive->kind != TSM_DIRECTIVE_MISSING_HEADER || directive->is_quoted != quoted ||
                !program->branches.items[directive->branch].is_likely ||
                is_hosts_own(program, directive))
                continue;
            bool is_new = true;
            for (size_t j = 0; j < count && j < MOST_HEADERS; j++)
                is_new &= listed[j] != directive->word;
            if (!is_new || count++ >= MOST_HEADERS) continue;
            listed[count - 1] = directive->word;
            tsm_text_format(text, "%s%s (", count > 1 ? ", " : "",
                            tsm_word_at(program, directive->word)->text);
            add_place(program, &program->tokens.items[directive->tokens.begin], text);
            tsm_text_add(text, ")");
        }
    }
    if (count > MOST_HEADERS) tsm_text_format(text, " and %zu more", count - MOST_HEADERS);
    return count;
}

static void add_host_word(const tsm_program *program, uint32_t position, tsm_text *text) {
    const uint32_t word = tsm_code_word(program, position);
    tsm_text_add(text, word == TSM_WORD_LAUNCH ? "a launch" : tsm_word_at(program, word)->text);
    if (tsm_code_word(program, position + 1) == TSM_WORD_SCOPE)
        tsm_text_format(text, "::%s",
                        tsm_word_at(program, tsm_code_word(program, position + 2))->text);
    tsm_text_format(text, " on line %u", tsm_code_token(program, position)->line);
}

static bool is_texture_reference(const tsm_program *program, const tsm_declaration *declaration) {
    uint32_t type = declaration->code.begin;
    if (tsm_code_word(program, type) == TSM_WORD_STATIC) type++;
    return declaration->kind == TSM_DECLARES_VARIABLE && tsm_code_word(program, type + 1) == '<' &&
           strcmp(tsm_word_at(program, tsm_code_word(program, type))->text, "texture") == 0;
}

static void add_dropped(const tsm_program *program, const tsm_declaration *dropped,
                        const char *name, tsm_text *notes) {
    const bool is_function = dropped->kind == TSM_DECLARES_FUNCTION;
    tsm_text_format(notes, "\nnote: %s (", name);
    add_place(program, tsm_code_token(program, dropped->name), notes);
    tsm_text_add(notes, ") was left out, since it is ");
    if (is_texture_reference(program, dropped)) {
        tsm_text_add(notes, "a texture reference, which CUDA 12 removed; read through a pointer");
        return;
    }
    if (is_function && !dropped->is_device)
        tsm_text_add(notes, "a host function");
    else
        tsm_text_add(notes, dropped->host_word ? "host code" : "a host variable");
    if (dropped->host_word) {
        tsm_text_add(notes, " that needs ");
        add_host_word(program, dropped->host_word - 1, notes);
        tsm_text_add(notes, "; give the kernel a version without that");
        if (is_function && !dropped->is_device) tsm_text_add(notes, ", marked __device__");
    } else if (is_function) {
        tsm_text_add(notes, "; define it in this file or a header, marked __device__");
    } else {
        tsm_text_add(notes, "; pass it as an argument, or make it constexpr or __constant__");
    }
}

/* The latest declaration of this word, if all of them were left out. */
static const tsm_declaration *find_dropped(const tsm_program *program, uint32_t word) {
    uint32_t naming = tsm_word_at(program, word)->last_naming;
    const tsm_declaration *dropped = NULL;
    for (const tsm_declaration *found; (found = tsm_next_declaration(program, &naming));) {
        if (found->is_usable) return NULL;
        if (!dropped && found->kind != TSM_DECLARES_INSTANCE) dropped = found;
    }
    for (size_t i = 0; !dropped && i < program->declarations.count; i++) {
        const tsm_declaration *member = &program->declarations.items[i];
        if (member->is_member && !member->is_usable &&
            tsm_code_word(program, member->name) == word &&
            !tsm_word_is(program, word, TSM_NAMES_CLASS))
            dropped = member;
    }
    return dropped;
}

/* Returns whether there is something to say of the name. */
static bool advise_on_name(const tsm_program *program, uint32_t word, bool is_of_std,
                           tsm_text *notes) {
    const char *text = tsm_word_at(program, word)->text;
    const tsm_declaration *dropped = find_dropped(program, word);
    if (dropped)
        add_dropped(program, dropped, text, notes);
    else if (program->has_torch && tsm_word_is(program, word, TSM_IS_TORCH))
        tsm_text_add(notes, torch_note);
    else if (tsm_word_is(program, word, TSM_IS_ABSENT) && !tsm_word_at(program, word)->last_naming)
        tsm_text_format(notes,
                        "\nnote: %s:: is a library whose headers were left out; use a built-in "
                        "type such as float or half in its place, or add its folder to the "
                        "include path if it is meant for device code",
                        text);
    else if (is_of_std && tsm_word_is(program, word, TSM_IS_HOST_STD))
        tsm_text_format(notes, "\nnote: std::%s exists only on the host, so a kernel cannot use it",
                        text);
    else
        return false;
    return true;
}

static bool says_unknown(const char *line, size_t length) {
    for (size_t i = 0; i < TSM_COUNT(unknown_phrases); i++)
        if (memmem(line, length, unknown_phrases[i], strlen(unknown_phrases[i]))) return true;
    return false;
}

bool tsm_log_lacks_a_name(const char *log) {
    return says_unknown(log, strlen(log));
}

/* A line of a log that says that a name is unknown, from the word "error" on. */
typedef struct unknown_error {
    const char *start, *end;
    const char *next; /* where to seek its next name */
} unknown_error;

/* Start with `end` at the log's start. */
static bool next_unknown_error(unknown_error *error) {
    for (const char *line = error->end; *line; line = error->end) {
        line += *line == '\n';
        error->end = strchrnul(line, '\n');
        error->next = error->start = memmem(line, (size_t)(error->end - line), "error", 5);
        if (error->start && says_unknown(error->start, (size_t)(error->end - error->start)))
            return true;
    }
    return false;
}

/* The program's next word that the error may mean, or 0. The compilers put names in quotes, which
 * for GCC are not ASCII. NVRTC leaves a namespace unnamed, so the source line that it shows is
 * searched for one. */
static uint32_t next_unknown_word(const tsm_program *program, unknown_error *error) {
    const char *end = error->end, *shown_end = *end ? strchrnul(end + 1, '\n') : end;
    size_t length;
    for (const char *name; (name = tsm_next_name(error->next, &length)) && name < shown_end;) {
        error->next = name + length;
        const bool is_curly = length > 6 && strncmp(name, "\xe2\x80\x98", 3) == 0;
        const bool is_quoted = name < end && (is_curly || name[-1] == '"' || name[-1] == '\'');
        const bool is_scope = name > end && strncmp(name + length, "::", 2) == 0;
        const size_t mark = is_curly ? 3 : 0;
        const uint32_t word = tsm_word_find(&program->words, name + mark, length - 2 * mark);
        if (word && (is_quoted || is_scope)) return word;
    }
    return 0;
}

static bool advise_on_error(const tsm_program *program, unknown_error error, tsm_text *notes) {
    const bool is_of_std = memmem(error.start, (size_t)(error.end - error.start), "std", 3);
    for (uint32_t word; (word = next_unknown_word(program, &error));)
        if (advise_on_name(program, word, is_of_std, notes)) return true;
    return false;
}

const tsm_token *tsm_add_lacking_switches(const tsm_program *program, const char *log,
                                          tsm_arena *arena, tsm_switches *switches,
                                          uint32_t *word) {
    for (unknown_error error = {.end = log}; next_unknown_error(&error);) {
        while ((*word = next_unknown_word(program, &error))) {
            const tsm_token *definition = tsm_add_name_switches(program, *word, arena, switches);
            if (definition) return definition;
        }
    }
    return NULL;
}

static bool advise_on_switches(const tsm_program *program, const char *log, tsm_text *notes) {
    tsm_arena arena = {0};
    tsm_switches switches = {0};
    uint32_t word;
    const tsm_token *definition = tsm_add_lacking_switches(program, log, &arena, &switches, &word);
    if (definition) {
        tsm_text_format(notes, "\nnote: %s (", tsm_word_at(program, word)->text);
        add_place(program, definition, notes);
        tsm_text_add(notes, ") lies under an #if that needs");
        for (size_t i = 0; i < switches.count; i++)
            tsm_text_format(notes, " %s", switches.options[i]);
        tsm_text_add(notes, "; give your build's macros with -D, or in a spec's defines");
    }
    tsm_arena_free(&arena);
    return definition;
}

static void add_missing_headers(const tsm_program *program, tsm_text *notes) {
    tsm_text headers = {0};
    if (tsm_list_missing_headers(program, false, &headers))
        tsm_text_format(notes,
                        "\nnote: these headers were not found, and were left out: %s. If the "
                        "kernel needs one, give its folder with -I, or in a spec's include_dirs",
                        tsm_text_string(&headers));
    else if (!program->has_torch)
        tsm_text_add(notes, "\nnote: if this file relies on one that includes it, name that one; "
                            "if it relies on a macro, give it with -D, or in a spec's defines");
    if (program->has_torch) tsm_text_add(notes, torch_note);
    tsm_text_free(&headers);
}

static void make_notes(const tsm_program *program, const char *log, tsm_text *notes) {
    if (program->unsliced) {
        tsm_text_format(notes, "\nnote: host code could not be left out: %s", program->unsliced);
        return;
    }
    /* Other errors mostly follow from that one. */
    if (advise_on_switches(program, log, notes)) return;
    size_t count = 0;
    bool has_unknown = false;
    for (unknown_error error = {.end = log}; count < MOST_NOTES && next_unknown_error(&error);) {
        has_unknown = true;
        tsm_text note = {0};
        if (advise_on_error(program, error, &note) &&
            !strstr(tsm_text_string(notes), tsm_text_string(&note))) {
            tsm_text_add(notes, tsm_text_string(&note));
            count++;
        }
        tsm_text_free(&note);
    }
    /* A compiler that knows the cause puts it first, with no place in the source. */
    if (has_unknown && !count && strncmp(log, "error: ", 7) != 0)
        add_missing_headers(program, notes);
}

void tsm_advise(const tsm_program *program, const char *log, size_t most, tsm_text *text) {
    tsm_text notes = {0};
    make_notes(program, log, &notes);
    const size_t room = notes.length < most * 3 / 4 ? most - notes.length : most / 4;
    size_t length = strlen(log);
    if (length > room) {
        const char *line_end = memrchr(log, '\n', room);
        length = line_end ? (size_t)(line_end - log) : room;
    }
    while (length && log[length - 1] == '\n') length--;
    tsm_text_add_bytes(text, log, length);
    tsm_text_add(text, tsm_text_string(&notes));
    tsm_text_free(&notes);
}

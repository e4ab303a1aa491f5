/* A source file with the user's headers, read once: its tokens, directives and declarations.
 *
 * No #if is decided here, since one program serves every target and configuration. Each is only
 * guessed, as for an NVIDIA GPU, and the guess picks the macros that show where declarations begin
 * and end. What a kernel reaches is worked out over all branches. */
#ifndef TSM_SOURCE_PROGRAM_H
#define TSM_SOURCE_PROGRAM_H

#include "tuner/model/spec.h"
#include "tuner/source/lexer.h"
#include "tuner/source/system_headers.h"

enum {
    TSM_MAX_SOURCE_BYTES = 16 << 20, /* of one file */
    TSM_MAX_HEADERS = 4096,
    TSM_MAX_INCLUDES = 65536, /* #include lines followed */
    TSM_MAX_INCLUDE_DEPTH = 200,
    TSM_MAX_TOKENS = 8 << 20 /* of the source and its headers, as often as each is included */
};

/* Positions from `begin` up to, but without, `end`. */
typedef struct tsm_stretch {
    uint32_t begin, end;
} tsm_stretch;

typedef struct tsm_program_file {
    const char *path, *text;
    tsm_tokens tokens;
    uint32_t guard;  /* the macro of its include guard, or 0 */
    uint32_t copies; /* how often its tokens stand in the program */
    bool is_once;    /* it has #pragma once */
    bool is_library; /* it came through an #include <...> */
} tsm_program_file;

/* One arm of an #if. Branch 0 is the code outside of any. */
typedef struct tsm_branch {
    uint32_t parent;
    uint32_t first, next; /* among the arms of its #if; `next` is 0 for the last */
    uint32_t opener;      /* the directive that starts it */
    uint32_t closer;      /* in the first arm: the #endif */
    bool is_likely;       /* the guess takes it, and all that it lies in */
    bool is_dead;         /* no compiler takes it, as under #if 0, so its tokens are left out */
    bool is_guard;        /* it only keeps a header from being read twice */
    bool is_tuned;        /* its condition, or an outer one, depends on a parameter */
} tsm_branch;

typedef enum tsm_directive_kind {
    TSM_DIRECTIVE_IF,
    TSM_DIRECTIVE_ELSE, /* or #elif */
    TSM_DIRECTIVE_ENDIF,
    TSM_DIRECTIVE_DEFINE,
    TSM_DIRECTIVE_UNDEF,
    TSM_DIRECTIVE_SYSTEM_HEADER,  /* one that the compilers serve */
    TSM_DIRECTIVE_MISSING_HEADER, /* the host's, or one that was not found */
    TSM_DIRECTIVE_CIRCLE,         /* an #include of a file that is being read, and has no guard */
    TSM_DIRECTIVE_ONCE_IF,        /* these two stand around a header that has #pragma once */
    TSM_DIRECTIVE_ONCE_ENDIF,
    TSM_DIRECTIVE_ERROR,
    TSM_DIRECTIVE_PRAGMA
} tsm_directive_kind;

typedef struct tsm_directive {
    tsm_directive_kind kind;
    tsm_stretch tokens;
    uint32_t code;    /* how much of the code comes before it */
    uint32_t branch;  /* that it lies in; for #if, #else and #endif, that it starts or ends */
    uint32_t word;    /* a macro's name, a header's name, or for #pragma once the file's number */
    uint32_t earlier; /* for a macro: its previous #define or #undef, from 1 */
    uint32_t body;    /* a #define's first token after the name and the parameters */
    bool is_quoted;   /* a header's name */
    bool is_outer;    /* a #pragma that stands between declarations */
} tsm_directive;

/* A token of the code: all that is no directive, with its macros expanded as guessed. */
typedef struct tsm_code {
    uint32_t word;
    tsm_stretch tokens; /* itself, or the whole use of the macro that made it */
    uint32_t partner;   /* for a bracket, the one that matches; otherwise its own position */
    bool is_local;      /* it is in a function, or among a template's parameters */
} tsm_code;

typedef TSM_LIST(tsm_code) tsm_code_list;

typedef enum tsm_declaration_kind {
    TSM_DECLARES_NAMESPACE, /* the opening of one, or of extern "C" */
    TSM_DECLARES_PART,      /* a namespace's closing brace, or its opening in another branch */
    TSM_DECLARES_USING_NAMESPACE,
    TSM_DECLARES_ASSERTION,
    TSM_DECLARES_CLASS, /* or a union or an enumeration */
    TSM_DECLARES_ALIAS,
    TSM_DECLARES_FUNCTION,
    TSM_DECLARES_VARIABLE,
    TSM_DECLARES_INSTANCE, /* an explicit instantiation */
    TSM_DECLARES_OTHER     /* assembly, or a macro that no file defines */
} tsm_declaration_kind;

/* Positions are in the code, but for `tokens`. Other declarations are counted from 1. */
typedef struct tsm_declaration {
    tsm_declaration_kind kind;
    tsm_stretch code, tokens;
    tsm_stretch template_parameters, template_arguments, parameters, body; /* inside the brackets */
    uint32_t name;      /* the position of its first name, or else of its start */
    uint32_t qualifier; /* the word before the name's "::", or 0 */
    uint32_t parent;    /* its namespace; for a member, its class */
    uint32_t next_part; /* of a namespace */
    uint32_t host_word; /* from 1: the position of something that only the host has */
    bool is_member, is_template, is_specialization, is_operator, is_constant;
    bool is_device, is_kernel;
    bool is_usable; /* device code may use it */
    bool is_tuned;  /* it depends on a parameter */
} tsm_declaration;

/* That a declaration declares a word. */
typedef struct tsm_declared_word {
    uint32_t word, declaration;
    uint32_t earlier; /* the word's previous naming, from 1 */
} tsm_declared_word;

typedef enum tsm_edit_kind {
    TSM_EDIT_VALUE,        /* write the parameter's value in place of the source's own */
    TSM_EDIT_SHOW,         /* define its macro again */
    TSM_EDIT_HIDE,         /* undefine it, since the source declares that name here */
    TSM_EDIT_HIDE_FOR_GOOD /* likewise, for a declaration that later ones can see */
} tsm_edit_kind;

typedef struct tsm_edit {
    tsm_edit_kind kind;
    uint32_t token;     /* it goes in front of this one */
    uint32_t anchor;    /* it is made if this token, the name, is kept */
    uint32_t parameter; /* from 0 */
    const char *suffix; /* of the number that a value replaces, such as the U of 32U */
} tsm_edit;

typedef struct tsm_program {
    tsm_word_table words;
    tsm_parameters parameters;
    size_t first_shape_value; /* the parameters from here on are a shape's, whose list is open */
    TSM_LIST(tsm_program_file) files; /* the options as #define lines, and then in order of use */
    uint32_t source_file;
    tsm_tokens tokens;
    uint32_t first_own_token; /* those before it, the compilers get through options */
    TSM_LIST(tsm_branch) branches;
    TSM_LIST(tsm_directive) directives;
    tsm_code_list code;
    TSM_LIST(tsm_declaration) declarations; /* in order, a class before its members */
    TSM_LIST(tsm_declared_word) namings;
    TSM_LIST(tsm_edit) edits; /* in order */
    bool has_host_code;
    bool has_torch;       /* it includes one of PyTorch's headers */
    const char *unsliced; /* why the compilers must get the file as it is, or NULL */
} tsm_program;

static inline tsm_word *tsm_word_at(const tsm_program *program, uint32_t word) {
    return &program->words.all.items[word];
}

static inline bool tsm_word_is(const tsm_program *program, uint32_t word, uint32_t traits) {
    return (tsm_word_at(program, word)->traits & traits) != 0;
}

static inline bool tsm_is_identifier(const tsm_program *program, uint32_t word) {
    return tsm_word_is(program, word, TSM_IS_NAME) && !tsm_word_is(program, word, TSM_IS_KEYWORD);
}

/* The word at a position in the code, which may be one before its start or past its end. */
static inline uint32_t tsm_code_word(const tsm_program *program, uint32_t position) {
    return position < program->code.count ? program->code.items[position].word : 0;
}

/* Whether a name such as at::Half, which device code has, starts at this position. */
static inline bool tsm_starts_torch_type(const tsm_program *program, uint32_t position) {
    return tsm_word_is(program, tsm_code_word(program, position), TSM_IS_TORCH) &&
           tsm_code_word(program, position + 1) == TSM_WORD_SCOPE &&
           tsm_word_is(program, tsm_code_word(program, position + 2), TSM_IS_TORCH_TYPE);
}

static inline bool tsm_includes_torch(const tsm_program *program, const tsm_directive *directive) {
    return directive->kind == TSM_DIRECTIVE_SYSTEM_HEADER &&
           tsm_system_header_find(tsm_word_at(program, directive->word)->text)->part ==
               TSM_PART_TORCH;
}

/* The source's token that a position in the code comes from. */
static inline const tsm_token *tsm_code_token(const tsm_program *program, uint32_t position) {
    return &program->tokens.items[program->code.items[position].tokens.begin];
}

/* Whether the code at this position is in the source as it stands, and is no macro's. */
static inline bool tsm_code_is_literal(const tsm_program *program, uint32_t position) {
    const tsm_code *code = &program->code.items[position];
    return code->tokens.end == code->tokens.begin + 1 &&
           program->tokens.items[code->tokens.begin].word == code->word;
}

static inline bool tsm_code_is_likely(const tsm_program *program, uint32_t position) {
    return program->branches.items[tsm_code_token(program, position)->branch].is_likely;
}

static inline const char *tsm_token_path(const tsm_program *program, const tsm_token *token) {
    return program->files.items[token->file].path;
}

#endif

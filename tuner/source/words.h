/* Every distinct spelling in a program, numbered, with what C++ and CUDA mean by it. */
#ifndef TSM_SOURCE_WORDS_H
#define TSM_SOURCE_WORDS_H

#include <stdint.h>

#include "tuner/base/arena.h"
#include "tuner/base/array.h"

/* A growing array. A zeroed one is empty, and its owner frees `items`. */
#define TSM_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* False when memory runs out. */
#define TSM_APPEND(list, item)                                                                     \
    (((list).count < (list).capacity ||                                                            \
      TSM_RESERVE((list).items, (list).capacity, (list).count + 1)) &&                             \
     ((list).items[(list).count] = (item), ++(list).count))

// clang-format off
#define TSM_FIXED_WORDS(F)                                                                         \
    F(SCOPE, "::") F(ARROW, "->") F(PASTE, "##") F(ELLIPSIS, "...") F(LAUNCH, "<<<")               \
    F(SHIFT_LEFT, "<<") F(EQUAL, "==") F(UNEQUAL, "!=") F(AT_MOST, "<=") F(AT_LEAST, ">=")         \
    F(AND, "&&") F(OR, "||") F(INCREMENT, "++") F(DECREMENT, "--") F(ADD_TO, "+=")                 \
    F(SUBTRACT_FROM, "-=") F(MULTIPLY_BY, "*=") F(DIVIDE_BY, "/=") F(REDUCE_BY, "%=")              \
    F(AND_WITH, "&=") F(OR_WITH, "|=") F(XOR_WITH, "^=")                                           \
    F(IF, "if") F(IFDEF, "ifdef") F(IFNDEF, "ifndef") F(ELIF, "elif") F(ELIFDEF, "elifdef")        \
    F(ELIFNDEF, "elifndef") F(ELSE, "else") F(ENDIF, "endif") F(DEFINE, "define")                  \
    F(UNDEF, "undef") F(INCLUDE, "include") F(INCLUDE_NEXT, "include_next") F(ERROR, "error")      \
    F(PRAGMA, "pragma") F(ONCE, "once") F(DEFINED, "defined") F(VA_ARGS, "__VA_ARGS__")            \
    F(NAMESPACE, "namespace") F(EXTERN, "extern") F(INLINE, "inline") F(USING, "using")            \
    F(TEMPLATE, "template") F(TYPENAME, "typename") F(TYPEDEF, "typedef") F(CLASS, "class")        \
    F(STRUCT, "struct") F(UNION, "union") F(ENUM, "enum") F(OPERATOR, "operator")                  \
    F(STATIC, "static") F(STATIC_ASSERT, "static_assert") F(CONST, "const")                        \
    F(CONSTEXPR, "constexpr") F(VIRTUAL, "virtual") F(DEFAULT, "default") F(TRUE, "true")          \
    F(FALSE, "false") F(BOOL, "bool") F(FLOAT, "float") F(DOUBLE, "double") F(GLOBAL, "__global__") F(CONSTANT, "__constant__")          \
    F(SHARED, "__shared__") F(STD, "std") F(THRUST, "thrust") F(NVCUDA, "nvcuda") F(WMMA, "wmma") F(MAIN, "main") F(DELETE, "delete")
// clang-format on

/* A mark of one ASCII character has that character as its number. 0 is no word. */
enum {
    TSM_WORD_LAST_CHARACTER = 127,
#define TSM_WORD_ROW(name, text) TSM_WORD_##name,
    TSM_FIXED_WORDS(TSM_WORD_ROW)
#undef TSM_WORD_ROW
};

enum {
    TSM_IS_NAME = 1 << 0, /* an identifier or a keyword */
    TSM_IS_NUMBER = 1 << 1,
    TSM_IS_STRING = 1 << 2, /* or a character */
    TSM_IS_KEYWORD = 1 << 3,
    TSM_IS_TYPE = 1 << 4,      /* a keyword that names a type */
    TSM_IS_QUALIFIER = 1 << 5, /* a keyword that a type's name may follow */
    TSM_IS_ATTRIBUTE = 1 << 6, /* the brackets after it hold no parameters */
    TSM_IS_DEVICE = 1 << 7,    /* it lets device code use a declaration */
    TSM_IS_ACCESS = 1 << 8,    /* public, protected or private */
    TSM_IS_LIBRARY = 1 << 9,   /* the namespace of a library for device code */
    TSM_IS_ABSENT = 1 << 10,   /* the namespace of a library for the host */
    TSM_IS_HOST_STD = 1 << 11, /* a name in std or thrust that only the host has */
    TSM_IS_HOST_CALL = 1 << 12,
    TSM_IS_HOOK = 1 << 13, /* the language or a library calls it without naming it */
    TSM_IS_HOST_PRAGMA = 1 << 14,
    TSM_IS_STEERING = 1 << 15, /* as a macro, a vendor's header may read it */

    /* These say what the program declares under the name. */
    TSM_NAMES_CLASS = 1 << 16,
    TSM_NAMES_TEMPLATE = 1 << 17, /* one that is no specialization */
    TSM_NAMES_DEVICE_CODE = 1 << 18,
    TSM_NAMES_SOUND_CODE = 1 << 19, /* something that needs nothing of the host */
    TSM_NAMES_HOST_TYPE = 1 << 20,
    TSM_NAMES_TUNED = 1 << 21, /* something that depends on a parameter */
    TSM_IS_IN_DEVICE_CODE = 1 << 22,
    TSM_NAMES_RUN_TIME_VALUE = 1 << 23,
    TSM_NAMES_OPEN_NAMESPACE = 1 << 24, /* one that a using-directive names */

    TSM_IS_TORCH = 1 << 25,     /* one of PyTorch's namespaces */
    TSM_IS_TORCH_TYPE = 1 << 26 /* a name in those that device code has too */
};

/* The numbers count from 1, so that 0 is none. */
typedef struct tsm_word {
    const char *text;
    uint32_t length, traits;
    uint32_t parameter;   /* the tuning parameter of this name */
    uint32_t last_macro;  /* its latest #define or #undef, among the directives */
    uint32_t last_naming; /* its latest declaration, among the namings */
} tsm_word;

typedef struct tsm_word_table {
    tsm_arena arena;
    TSM_LIST(tsm_word) all;
    uint32_t *slots;
    size_t slot_count;
} tsm_word_table;

/* False when memory runs out. */
bool tsm_word_table_open(tsm_word_table *table);
void tsm_word_table_free(tsm_word_table *table);

/* The word's number: 0 when memory runs out, and for `find` if the program lacks the word. */
uint32_t tsm_word_add(tsm_word_table *table, const char *text, size_t length);
uint32_t tsm_word_find(const tsm_word_table *table, const char *text, size_t length);

static inline bool tsm_is_name_character(char letter) {
    const unsigned char byte = (unsigned char)letter;
    return (unsigned)((byte | 32) - 'a') < 26 || (unsigned)(byte - '0') < 10 || byte == '_' ||
           byte == '$' || byte > 127;
}

/* The next run of such characters in `text`, or NULL. */
const char *tsm_next_name(const char *text, size_t *length);

/* Whether the name is one of the runs in the text. */
bool tsm_text_has_name(const char *text, const char *name);

#endif

/* Expands macros well enough to see the shape of the code. The compilers never get the result. */
#ifndef TSM_SOURCE_MACROS_H
#define TSM_SOURCE_MACROS_H

#include "tuner/source/program.h"

/* What a word means at the point that has been read. */
typedef struct tsm_macro {
    uint32_t definition; /* a directive, from 1 */
    uint32_t stand_in;   /* a word that replaces it, in front of any definition */
    bool is_defined;     /* by the guess; otherwise `definition` is from an unlikely branch */
    bool is_expanding;
} tsm_macro;

typedef struct tsm_expander {
    tsm_program *program;
    TSM_LIST(tsm_macro) macros; /* by word */
    size_t steps, step_limit;   /* a use that takes too many is left as it is */
    uint32_t varying;           /* the latest word met that has several meanings, or 0 */
    bool failed;                /* memory ran out */
} tsm_expander;

/* NULL when memory runs out. */
tsm_macro *tsm_macro_of(tsm_expander *expander, uint32_t word);

/* Appends these tokens of the program, expanded. Tuning parameters are left alone. */
void tsm_expand(tsm_expander *expander, tsm_stretch tokens, tsm_code_list *code);

#endif

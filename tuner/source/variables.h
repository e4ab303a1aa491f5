/* Reads the types of a kernel's parameters and of device variables, through aliases and structs. */
#ifndef TSM_SOURCE_VARIABLES_H
#define TSM_SOURCE_VARIABLES_H

#include "tuner/source/instance.h"

/* A kernel's parameter, a struct's field, or a __constant__ or __device__ variable. */
typedef struct tsm_draft_variable {
    const char *name;
    const char *declared; /* its type as the source spells it */
    const char *type;     /* a spec's name for it or for what it points at; NULL if there is none */
    int pointers;         /* levels of them */
    int64_t length;       /* of an array: its elements, or -1 if not known; 0 for no array */
    bool is_const;        /* what it points at */
    bool is_read, is_written;                /* through the pointer; both if that cannot be told */
    const struct tsm_draft_variable *fields; /* of a struct, or of the one that it points at */
    size_t field_count;
} tsm_draft_variable;

typedef struct tsm_draft_variables {
    tsm_draft_variable *items;
    size_t count;
} tsm_draft_variables;

/* These are false when memory runs out. The results live in the arena. */
bool tsm_describe_parameters(const tsm_program *program, const tsm_found_kernel *kernel,
                             tsm_arena *arena, tsm_draft_variables *parameters);

/* Adds each variable of a declaration, to a list with room for TSM_MAX_ARGUMENTS. */
bool tsm_describe_variables(const tsm_program *program, const tsm_declaration *declaration,
                            tsm_arena *arena, tsm_draft_variables *variables);

#endif

/* Finds arguments for a kernel that is a template, in the way that the program itself uses it. */
#ifndef TSM_SOURCE_INSTANCE_H
#define TSM_SOURCE_INSTANCE_H

#include "tuner/source/program.h"

enum { TSM_MAX_TEMPLATE_ARGUMENTS = 32 };

typedef struct tsm_template_argument {
    const char *name; /* of the parameter, or NULL */
    const char *value;
    bool is_type, is_guess;
} tsm_template_argument;

typedef struct tsm_found_kernel {
    const tsm_declaration *declaration;
    const char *name;     /* with its namespaces */
    const char *instance; /* and with any template arguments */
    tsm_template_argument arguments[TSM_MAX_TEMPLATE_ARGUMENTS];
    size_t argument_count;
} tsm_found_kernel;

/* Gives a value to each of the kernel's arguments that has none. False when memory runs out. */
bool tsm_choose_instance(const tsm_program *program, tsm_found_kernel *kernel, tsm_arena *arena);

#endif

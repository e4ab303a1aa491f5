/* A configuration of one recipe, with its code. Winners that agree in all three share one. */
#ifndef TSM_RUNTIME_BUILD_H
#define TSM_RUNTIME_BUILD_H

#include "db/runtime/image.h"
#include "tuner/model/value.h"
#include "tuner/operation/recipe.h"

typedef struct tsm_build {
    const tsm_recipe *recipe;
    const char *config;
    tsm_value *values; /* in the order of the recipe's parameters */
    tsm_image *image;  /* or NULL */
    uint16_t member;   /* of the last build set to take it, while the index is arranged */
    bool takes_arguments_as_given; /* in a plain launch: none is a struct, or has to be cleared */
} tsm_build;

/* Whether the library zeroes the argument before each call. */
static inline bool tsm_is_cleared(const tsm_argument *argument) {
    return argument->role == TSM_ROLE_SCRATCH && argument->kind == TSM_ARGUMENT_BUFFER &&
           !argument->pointers.expr && tsm_fill_is_zero(&argument->fill);
}

#endif

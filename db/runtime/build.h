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
} tsm_build;

#endif

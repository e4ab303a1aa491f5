/* What the binary cache knows of a space that was compiled ahead. */
#ifndef TSM_TUNE_COMPILED_SPACE_H
#define TSM_TUNE_COMPILED_SPACE_H

#include "tuner/evaluator/evaluator.h"

/* A zeroed one knows nothing. */
typedef struct tsm_compiled_space {
    tsm_space *space;         /* without what is known not to compile or not to launch */
    tsm_resources *resources; /* for each of its positions */
} tsm_compiled_space;

/* Whether a sample finds most of the space in the cache. */
bool tsm_space_is_compiled(tsm_evaluation *evaluation, const tsm_space *space);

/* Whatever the status, free it afterwards. It stays empty if nothing would be left. */
tsm_status tsm_compiled_space_read(tsm_evaluation *evaluation, const tsm_space *space,
                                   tsm_compiled_space *compiled, tsm_error *error);
void tsm_compiled_space_free(tsm_compiled_space *compiled);

#endif

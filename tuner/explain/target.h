/* Explains configurations for one target: it compiles each step's kernel, and follows one block. */
#ifndef TSM_EXPLAIN_TARGET_H
#define TSM_EXPLAIN_TARGET_H

#include "tuner/evaluator/evaluator.h"
#include "tuner/explain/explanation.h"

/* It belongs to the thread that opened it. A zeroed one may be closed. */
typedef struct tsm_explain_target {
    tsm_device device;
    tsm_memory_rules rules;
    tsm_evaluator *evaluator;
    bool uses_older_code; /* the compiler lacks the target, so the rules' older one stands in */
} tsm_explain_target;

/* `options->target` names it. TSM_ERROR_UNAVAILABLE says which compiler is missing. */
tsm_status tsm_explain_target_open(const tsm_evaluator_options *options, tsm_explain_target *target,
                                   tsm_error *error);
void tsm_explain_target_close(tsm_explain_target *target);

/* `block` counts along x, then y and z, and past the grid's end means its last. A configuration
 * that cannot be compiled or launched is TSM_OK, with a verdict. Free the explanation whatever the
 * status. */
tsm_status tsm_explain_on(tsm_explain_target *target, const tsm_problem *problem,
                          const tsm_config *config, uint64_t block, tsm_explanation *explanation,
                          tsm_error *error);

#endif

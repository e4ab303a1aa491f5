/* Puts a step's counts into words. */
#ifndef TSM_EXPLAIN_FINDINGS_H
#define TSM_EXPLAIN_FINDINGS_H

#include "tuner/explain/explanation.h"

void tsm_add_findings(tsm_explanation *explanation, const tsm_step_explanation *step);

/* A place of the step's code, or the kernel's own where the compiler gave none. */
tsm_code_place tsm_step_place(const tsm_step_explanation *step, size_t place);

#endif

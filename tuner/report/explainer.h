/* Adds explanations to comparisons, where their specs and compilers are at hand. */
#ifndef TSM_REPORT_EXPLAINER_H
#define TSM_REPORT_EXPLAINER_H

#include "tuner/report/comparison.h"

typedef struct tsm_explainer_options {
    size_t most;           /* comparisons to explain, from the first on */
    const char *spec_path; /* or NULL, for the one that was tuned */
    tsm_strings targets;   /* to set beside the measured devices */
    tsm_evaluator_options compiling;
} tsm_explainer_options;

/* As tsm_compare_each. Why a comparison could not be explained is one of its remarks. */
tsm_status tsm_compare_each_explained(const tsm_catalog *catalog,
                                      const tsm_explainer_options *options,
                                      tsm_comparison_visitor *visit, void *user, tsm_error *error);

#endif

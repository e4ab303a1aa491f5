/* Explains a configuration on several targets at once, with no GPU, and weighs padding between
 * them. */
#ifndef TSM_EXPLAIN_EXPLAIN_H
#define TSM_EXPLAIN_EXPLAIN_H

#include "tuner/explain/target.h"

enum { TSM_MAX_EXPLAINED_TARGETS = 32 };

typedef struct tsm_explain_request {
    tsm_explain_target *target;
    tsm_problem problem; /* on the target's device, or one like it */
    tsm_config config;
} tsm_explain_request;

typedef struct tsm_explain_options {
    uint64_t block; /* as for tsm_explain_on */

    /* Where there are bank conflicts, other values of the parameters with "pad" in their names are
     * compiled and counted, while that seems to fit in this time from the start. */
    double seconds;
} tsm_explain_options;

/* Fills an explanation for each request, and the caller frees them whatever the status. All are of
 * one spec, and as a rule of one configuration. */
tsm_status tsm_explain(const tsm_explain_request *requests, size_t count,
                       const tsm_explain_options *options, tsm_explanation *explanations,
                       tsm_error *error);

#endif

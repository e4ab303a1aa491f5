/* What a tuning run found, for people and for scripts. */
#ifndef TSM_CLI_SUMMARY_H
#define TSM_CLI_SUMMARY_H

#include "tuner/tune/tune.h"

/* Appends the kernel's name and the shape, such as "transpose n=4096". */
void tsm_summary_label(const tsm_problem *problem, tsm_text *text);

/* Appends several lines, with no newline after the last. */
void tsm_summary_text(const tsm_problem *problem, const tsm_tune_result *result, tsm_text *text);

/* Adds keys to an object that the caller has opened. */
void tsm_summary_json(const tsm_problem *problem, const tsm_tune_result *result, tsm_text *json);

#endif

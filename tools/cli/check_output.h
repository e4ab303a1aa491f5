/* How `tilesmith check` shows what it found. */
#ifndef TSM_CLI_CHECK_OUTPUT_H
#define TSM_CLI_CHECK_OUTPUT_H

#include "tuner/check/lanes.h"

/* These print the results on standard output. */
tsm_status tsm_check_print_json(const tsm_check *check, const tsm_lane_diagnosis *diagnosis,
                                tsm_error *error);
tsm_status tsm_check_print_tables(const tsm_check *check, tsm_error *error);

/* Appends the failures, the diagnosis and a line on each column, for people. */
void tsm_check_summarize(const tsm_check *check, const tsm_lane_diagnosis *diagnosis,
                         tsm_text *text);

/* The parts that the check of a source file shows in the same way. */
void tsm_check_resources_json(const tsm_resources *resources, const char *limit, tsm_text *json);
void tsm_check_lines_json(const tsm_lane_diagnosis *diagnosis, tsm_text *json);
void tsm_check_add_message(const char *message, tsm_text *text);
void tsm_check_add_lines(const tsm_lane_diagnosis *diagnosis, const char *indent, tsm_text *text);

#endif

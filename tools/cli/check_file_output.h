/* How `check` shows what it found in a source file that has no spec. */
#ifndef TSM_CLI_CHECK_FILE_OUTPUT_H
#define TSM_CLI_CHECK_FILE_OUTPUT_H

#include "tuner/check/file.h"

/* One line for each kernel and target, with the keys of a spec's check. */
tsm_status tsm_file_check_print_json(const tsm_program *program, const tsm_file_check *check,
                                     tsm_error *error);

/* A table, and then the failures and the lines that may assume 32 lanes. */
tsm_status tsm_file_check_print(const tsm_file_check *check, tsm_error *error);

#endif

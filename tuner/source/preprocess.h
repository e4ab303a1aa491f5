/* Follows a program's directives: puts each header where it is included, and notes the branches and
 * the macros. */
#ifndef TSM_SOURCE_PREPROCESS_H
#define TSM_SOURCE_PREPROCESS_H

#include "tuner/source/files.h"

/* Fills the program's tokens, branches, directives and code from its first file and its source. */
tsm_status tsm_preprocess(tsm_file_finder *finder, tsm_error *error);

/* Notes the first reason why the program cannot be sliced. False when memory runs out. */
bool tsm_leave_unsliced(tsm_program *program, const tsm_token *place, const char *reason);

#endif

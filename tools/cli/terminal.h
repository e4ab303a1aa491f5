/* Standard output and standard error. Names come from other people's files, and a terminal obeys
 * the control characters in them. So everything that a command prints passes through here. */
#ifndef TSM_CLI_TERMINAL_H
#define TSM_CLI_TERMINAL_H

#include "tuner/base/status.h"

/* Replaces `stdout` and `stderr` by streams that write each control character, but for a newline or
 * a tab, as \u001b and the like, which is JSON's spelling too. They have no fileno(). If the output
 * fails, the program says so when it ends, and does not exit with 0. */
tsm_status tsm_terminal_open(tsm_error *error);

/* What follows on `stdout` is a file's contents, which only a terminal gets escaped. */
void tsm_terminal_begin_data(void);

/* Describes a failed write to `stdout`, which is then not reported again at the end. */
tsm_status tsm_terminal_fail(tsm_error *error);

/* Erases the line that `stderr` is on, if that is a terminal. */
void tsm_terminal_erase_line(void);

#endif

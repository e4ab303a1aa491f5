/* Runs a compiler or linker on files that exist only in memory, so that a kill leaves nothing. */
#ifndef TSM_DRIVER_CPU_PROCESS_H
#define TSM_DRIVER_CPU_PROCESS_H

#include "tuner/base/text.h"

/* A file that child processes inherit, and may open by `path`. */
typedef struct tsm_cpu_file {
    int descriptor; /* 0 while there is none */
    char path[32];
} tsm_cpu_file;

tsm_status tsm_cpu_file_create(tsm_cpu_file *file, const void *bytes, size_t size,
                               tsm_error *error);
tsm_status tsm_cpu_file_append(const tsm_cpu_file *file, const void *bytes, size_t size,
                               tsm_error *error);
tsm_status tsm_cpu_file_read(const tsm_cpu_file *file, tsm_text *contents, tsm_error *error);
void tsm_cpu_file_close(tsm_cpu_file *file);

/* A command line is a text of words that each end in NUL. */
void tsm_cpu_command_add(tsm_text *command, const char *word);
void tsm_cpu_command_add_words(tsm_text *command, const char *spaced_words);

/* Runs the command on `input`, and appends what it prints to `output` and `log`. The command, and
 * all that it starts, die with this process. TSM_ERROR_UNAVAILABLE: there is no such program. */
tsm_status tsm_cpu_command_run(const tsm_text *command, const char *input, tsm_text *output,
                               tsm_text *log, bool *succeeded, tsm_error *error);

#endif

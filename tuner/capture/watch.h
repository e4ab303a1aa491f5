/* Runs a program with the capture's library in it. */
#ifndef TSM_CAPTURE_WATCH_H
#define TSM_CAPTURE_WATCH_H

#include <stdint.h>

#include "tuner/base/text.h"

typedef struct tsm_watch_options {
    const char *const *command; /* ends in NULL */
    const char *const *kernels; /* those to save; none stands for all */
    size_t kernel_count;
    int64_t launch; /* which of a kernel's launches to save, from 1; 0 saves none */
    int64_t max_bytes;
    const char *parent;     /* of the working folder; NULL for the temporary folder */
    bool keeps_output_free; /* the program's standard output goes to standard error */
} tsm_watch_options;

typedef struct tsm_watch {
    tsm_text folder; /* which record.h describes */
    tsm_error end;   /* its status is TSM_OK if the program exited with 0 */
} tsm_watch;

/* Returns when the program has ended, which SIGINT and SIGTERM are passed on to. Close the watch
 * whatever the status; that removes the folder. */
tsm_status tsm_watch_run(const tsm_watch_options *options, tsm_watch *watch, tsm_error *error);
void tsm_watch_close(tsm_watch *watch);

/* Calls `warn` once for each different problem that the program's processes reported. */
void tsm_watch_problems(const tsm_watch *watch, void (*warn)(void *user, const char *message),
                        void *user);

#endif

/* A run's progress on standard error: a bar on a terminal, and otherwise a line now and then. */
#ifndef TSM_CLI_PROGRESS_H
#define TSM_CLI_PROGRESS_H

#include "tuner/tune/tune.h"

/* A zeroed one is ready. */
typedef struct tsm_progress_bar {
    double last_shown;
    bool visible;
} tsm_progress_bar;

/* Shows the progress after `label`, unless that was done very recently. */
void tsm_progress_show(tsm_progress_bar *bar, const char *label, const tsm_tune_progress *progress);

/* Call before printing anything else. */
void tsm_progress_clear(tsm_progress_bar *bar);

#endif

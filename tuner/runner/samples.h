/* The times taken of one kernel: which of them count, what they say, and when there are enough. */
#ifndef TSM_RUNNER_SAMPLES_H
#define TSM_RUNNER_SAMPLES_H

#include <stddef.h>

#include "tuner/model/trial.h"

enum { TSM_MAX_SAMPLES = 64 };

typedef struct tsm_sample {
    double time_us;
    double clock;   /* the core's clock just before, over the highest seen; 1 where unknown */
    double late_us; /* at most this much of the time was the device waiting for the host */
} tsm_sample;

/* A zeroed one is empty. */
typedef struct tsm_samples {
    tsm_sample items[TSM_MAX_SAMPLES];
    size_t count;
} tsm_samples;

/* One that is past the capacity is ignored. */
void tsm_samples_add(tsm_samples *samples, tsm_sample sample);

/* Throttled and late samples are left out, unless there are no others. Times that are zero or not
 * finite always are, and so are samples that are infinitely late. */
tsm_timing tsm_samples_timing(const tsm_samples *samples);

/* How many more samples a trial should take now; 0 once it has enough. */
size_t tsm_samples_wanted(const tsm_samples *samples, double best_us);

/* Whether a race with a budget of `seconds` should stop after `elapsed`. */
bool tsm_race_is_over(const tsm_samples *entrants, size_t count, double elapsed, double seconds);

#endif

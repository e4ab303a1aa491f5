/* How far a search that learns runs ahead of its results, and how long it waits for the last ones.
 * It reads no clock. */
#ifndef TSM_TUNE_PACE_H
#define TSM_TUNE_PACE_H

#include <stdbool.h>
#include <stddef.h>

/* This search's totals so far. */
typedef struct tsm_pace {
    size_t compilers;
    size_t trials;
    double compile_seconds; /* of the trials that the cache did not answer */
    double device_seconds;
    double best_compile_seconds; /* of the fastest trial */
} tsm_pace;

/* Trials that may be in flight: enough to keep the slower of the compilers and the device busy.
 * Slow compiles come in runs, so more may be while the device has nothing to do. */
size_t tsm_pace_most_pending(const tsm_pace *pace, bool device_is_idle);

/* Once the search would stop, a compile is given up after this long. Giving all of them up at once
 * loses the optimum too often. */
double tsm_pace_longest_last_compile(const tsm_pace *pace);

#endif

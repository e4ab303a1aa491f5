/* What an evaluator is opened with, and what it counts. */
#ifndef TSM_EVALUATOR_OPTIONS_H
#define TSM_EVALUATOR_OPTIONS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct tsm_evaluator_options {
    const char *device; /* auto, cuda:N, hip:N, cpu or cpu:64; or NULL, to compile for `target` */
    const char *target;
    int jobs;                    /* compile processes; 0 is one per core */
    double timeout;              /* seconds for one launch; 0 is the default */
    double compile_timeout;      /* seconds for one compile; 0 follows `timeout` */
    bool warm_cache;             /* time without flushing the last-level cache */
    bool cache_failures;         /* of compiles, for a later run that trusts them */
    const atomic_int *interrupt; /* once it is nonzero, waits end with TSM_ERROR_INTERRUPTED */
    void (*warn)(void *user, const char *message);
    void *user;
} tsm_evaluator_options;

/* Totals since the evaluator was opened. */
typedef struct tsm_evaluator_load {
    double compile_cpu_seconds, device_busy_seconds;
    size_t compiled, cache_hits;
    size_t reused; /* trials that took an earlier one's result */
    int jobs;
} tsm_evaluator_load;

/* One for each core that this process may use. */
int tsm_evaluator_default_jobs(void);

void tsm_evaluator_warn(const tsm_evaluator_options *options, const char *message);

#endif

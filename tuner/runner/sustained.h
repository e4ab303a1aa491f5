/* Measures a call under continuous load, which a GPU meets by lowering its clock. */
#ifndef TSM_RUNNER_SUSTAINED_H
#define TSM_RUNNER_SUSTAINED_H

#include "tuner/runner/loaded_call.h"

typedef struct tsm_sustained_request {
    double seconds;  /* in all, of which the first part only lets the device settle */
    double about_us; /* the time of one call */
    void (*stay_alive)(void *user); /* called between batches of calls */
    void *user;
} tsm_sustained_request;

/* Sets the sustained time, and the clock, power and energy where the device reports them. */
tsm_status tsm_measure_sustained(tsm_loaded_call *loaded, const tsm_sustained_request *request,
                                 tsm_metrics *metrics, tsm_error *error);

#endif

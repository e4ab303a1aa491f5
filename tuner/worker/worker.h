/* The programs of the worker processes, and what they and the coordinator say to each other. */
#ifndef TSM_WORKER_WORKER_H
#define TSM_WORKER_WORKER_H

#include "tuner/worker/message.h"

/* Each serves until the coordinator goes, and returns an exit status. */
int tsm_compile_worker(const tsm_driver *driver);
int tsm_runner_worker(const tsm_driver *driver, int index);

/* A compiler greets with its version, a string. It answers a request with a binary and the CPU
 * seconds that it has used since its last answer, a double. */
void tsm_put_compile_request(tsm_text *body, const tsm_compile_request *request);

/* A runner greets with this. Each request starts with a tsm_runner_request. */
typedef struct tsm_runner_greeting {
    tsm_device device;
    int device_count;
} tsm_runner_greeting;

typedef enum tsm_runner_request {
    TSM_RUNNER_ACTIVATE, /* answered with a bool: whether others use the device */
    TSM_RUNNER_PREPARE,  /* a workload follows, as workload.h says */
    TSM_RUNNER_TRY       /* a tsm_run_request follows, and then each call with its binary */
} tsm_runner_request;

/* Answered with the device's busy seconds since the last answer, the check's weakness as a
 * string, and a tsm_trial for each call. */
typedef struct tsm_run_request {
    size_t call_count;
    bool timed;
    double best_us;           /* clear losers to this stop early; infinite if there is none */
    double race_seconds;      /* above 0: time the calls interleaved, for about this long */
    double sustained_seconds; /* above 0: then keep launching each call for this long */
} tsm_run_request;

#endif

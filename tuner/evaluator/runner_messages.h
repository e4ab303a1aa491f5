/* Run jobs. Only this file knows what the coordinator and the runner say to each other. */
#ifndef TSM_EVALUATOR_RUNNER_MESSAGES_H
#define TSM_EVALUATOR_RUNNER_MESSAGES_H

#include "tuner/evaluator/options.h"
#include "tuner/runner/workload.h"
#include "tuner/worker/job.h"

/* The device comes back completed from the architecture's data. */
tsm_status tsm_read_runner_greeting(const tsm_text *greeting, tsm_device *device, int *device_count,
                                    tsm_error *error);

/* Makes the runner take the device. `busy` says that others use it. */
void tsm_write_activation(tsm_job *job);
bool tsm_read_activation_busy(const tsm_job *job);

/* Gives the runner a problem's buffers and expected outputs, as tsm_put_workload describes. */
tsm_status tsm_write_setup(const tsm_problem *problem, const tsm_evaluator_options *options,
                           const tsm_compiled_call *inputs, const tsm_compiled_call *reference,
                           const tsm_binary *support, tsm_setup *setup, tsm_error *error);

/* Verifies one kernel or several, and may time them. */
typedef struct tsm_run_job {
    size_t count;
    struct {
        const tsm_call *call;
        const tsm_binary *binary;
        tsm_trial *trial; /* holds what the compiler found, and gets what the runner does */
    } kernels[TSM_MAX_RACERS];
    bool timed;
    double best_us;           /* clear losers to this stop early; infinite if there is none */
    double race_seconds;      /* above 0: time the kernels interleaved, for about this long */
    double sustained_seconds; /* above 0: then keep launching each for this long */
    tsm_job job;
} tsm_run_job;

void tsm_write_run_job(tsm_run_job *run);

/* For a job that has ended: completes the trials and adds to `busy_seconds`. If the runner died or
 * hung, every trial says so. */
tsm_status tsm_read_run_job(tsm_run_job *run, double *busy_seconds,
                            char weakness[TSM_WEAKNESS_SIZE], tsm_error *error);

#endif

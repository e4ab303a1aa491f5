/* Decides on the device whether a call was right. Only a few words cross to the host. */
#ifndef TSM_RUNNER_VERIFY_H
#define TSM_RUNNER_VERIFY_H

#include "tuner/runner/loaded_call.h"

/* What a call is held to, besides keeping within its buffers. */
enum { TSM_VERIFY_INPUTS = 1, TSM_VERIFY_OUTPUTS = 2 };

/* A zeroed one is empty. */
typedef struct tsm_complaint {
    tsm_text text; /* empty if the call was right; else which argument, where, by how much */
    bool trampled; /* it wrote where it must not, so the workload must be established again */
    bool may_be_rounding; /* all that is wrong is numbers past a tolerance that we chose */
} tsm_complaint;

/* Queues, ahead of a call, the poisoning of outputs and the laying of guard zones. */
tsm_status tsm_verify_before(const tsm_loaded_call *loaded, tsm_error *error);

/* Waits for the call and checks it. */
tsm_status tsm_verify_after(const tsm_loaded_call *loaded, int scope, tsm_complaint *complaint,
                            tsm_error *error);

#endif

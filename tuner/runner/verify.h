/* Decides on the device whether a launch was right. Only a few words cross to the host. */
#ifndef TSM_RUNNER_VERIFY_H
#define TSM_RUNNER_VERIFY_H

#include "tuner/runner/entrant.h"

/* Fills the buffers and works out the expected outputs. A reference that fails is bad input. */
tsm_status tsm_verify_establish(tsm_workload *workload, tsm_error *error);

/* Queues, ahead of a launch, the poisoning of outputs and the laying of guard zones. */
tsm_status tsm_verify_before(const tsm_entrant *entrant, tsm_error *error);

/* Waits for the launch and checks it. `complaint` stays empty if it was right, and otherwise says
 * which argument was wrong, where, and by how much. `trampled` is set if it wrote where it must
 * not, after which the workload has to be established again. */
tsm_status tsm_verify_after(const tsm_entrant *entrant, tsm_text *complaint, bool *trampled,
                            tsm_error *error);

#endif

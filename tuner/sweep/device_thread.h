/* One device's thread: takes jobs from its group's list, and tunes them. */
#ifndef TSM_SWEEP_DEVICE_THREAD_H
#define TSM_SWEEP_DEVICE_THREAD_H

#include "tuner/sweep/state.h"

/* The thread's body. The argument is its tsm_device_thread. */
void *tsm_device_thread_run(void *argument);

#endif

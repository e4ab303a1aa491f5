/* Times HIP launches with a pair of events around each, and adds them to the tally. It reads a pair
 * only when it needs the events again, or at the end, so that the program seldom waits. */
#ifndef TSM_CAPTURE_INJECTED_HIP_TIMER_H
#define TSM_CAPTURE_INJECTED_HIP_TIMER_H

#include <stdbool.h>

#include "tuner/operation/launch.h"

typedef struct tsm_hip_timing tsm_hip_timing;

/* The name must last. NULL if the launch cannot be timed. */
tsm_hip_timing *tsm_hip_timer_start(const char *linker_name, const tsm_launch *launch,
                                    void *stream);

/* For a launch that failed it calls nothing, since any call would clear the runtime's last error.
 */
void tsm_hip_timer_stop(tsm_hip_timing *timing, void *stream, bool is_launched);

/* Waits for all, gives the events back, and writes the profile. */
void tsm_hip_timer_drain(void);

#endif

/* Why HIP finds no GPU. */
#ifndef TSM_DRIVER_HIP_ABSENCE_H
#define TSM_DRIVER_HIP_ABSENCE_H

#include "tuner/base/text.h"

/* Fills the empty `why`, judging by /dev and /sys under `root`, which is normally "". `release`
 * names the runtime, such as "HIP 6.3.42134". */
void tsm_hip_explain_absence(const char *root, const char *release, tsm_text *why);

#endif

/* What a roofline is drawn from. */
#ifndef TSM_SPEC_PEAKS_H
#define TSM_SPEC_PEAKS_H

#include "tuner/operation/type.h"

/* A device's peak rates; NaN where unknown. */
typedef struct tsm_peaks {
    double bytes_per_second;
    double flops[TSM_TYPE_COUNT]; /* dense, on the fastest unit that keeps the type's precision */
} tsm_peaks;

#endif

/* What came of trying one configuration. Plain data: it crosses pipes. */
#ifndef TSM_MODEL_TRIAL_H
#define TSM_MODEL_TRIAL_H

#include <stdbool.h>
#include <stdint.h>

#include "tuner/model/metrics.h"

enum { TSM_MAX_RACERS = 16 }; /* configurations that are timed interleaved */

enum { TSM_WEAKNESS_SIZE = 512 }; /* of a sentence that says what wrong answer would pass */

typedef enum tsm_verdict {
    TSM_TRIAL_OK,
    TSM_TRIAL_COMPILE_FAILED,
    TSM_TRIAL_LAUNCH_FAILED,
    TSM_TRIAL_CRASHED,
    TSM_TRIAL_TIMEOUT,
    TSM_TRIAL_WRONG_RESULT,
    TSM_VERDICT_COUNT
} tsm_verdict;

/* A figure that is not known is negative. */
typedef struct tsm_resources {
    int32_t registers;        /* per thread; on AMD, VGPRs with AGPRs */
    int32_t scalar_registers; /* AMD's SGPRs */
    int32_t spill_bytes;      /* per thread */
    int32_t shared_bytes;     /* per block: static in a binary, static plus dynamic in a trial */
    double occupancy;         /* resident warps over the most that a compute unit holds */
} tsm_resources;

#define TSM_RESOURCES_UNKNOWN ((tsm_resources){-1, -1, -1, -1, -1})

/* The median and its 95% confidence interval. Times that were not measured are NaN. */
typedef struct tsm_timing {
    double time_us, low_us, high_us;
    int32_t samples;
} tsm_timing;

#define TSM_TIMING_NONE ((tsm_timing){__builtin_nan(""), __builtin_nan(""), __builtin_nan(""), 0})

typedef struct tsm_trial {
    tsm_verdict verdict;
    tsm_timing timing;
    tsm_resources resources;
    double compile_ms;
    char message[1024];  /* why it failed, or a remark */
    tsm_metrics metrics; /* only a race measures them */
} tsm_trial;

const char *tsm_verdict_name(tsm_verdict verdict);
bool tsm_verdict_parse(const char *name, tsm_verdict *verdict);

/* Whether the trial may win: it passed, with a finite time above zero. */
bool tsm_trial_can_win(const tsm_trial *trial);

#endif

#include "tuner/tune/pace.h"

#include <math.h>

/* The device has one trial running and one queued behind it. */
enum { AT_DEVICE = 2, TRIALS_TO_JUDGE_BY = 8 };

/* Compile times vary, so more compilers work than the means ask for. */
static const double headroom = 1.5;

static const double last_compile_factor = 3, least_last_compile_seconds = 1;

size_t tsm_pace_most_pending(const tsm_pace *pace, bool device_is_idle) {
    /* With one compiler nothing runs ahead, and a seed gives the same run for the same times. */
    if (pace->compilers == 1) return 1;
    double compiling = (double)pace->compilers;
    if (pace->trials >= TRIALS_TO_JUDGE_BY && pace->device_seconds > 0)
        compiling = fmin(compiling, ceil(headroom * pace->compile_seconds / pace->device_seconds));
    compiling = fmax(compiling, 1);
    if (device_is_idle) compiling = fmin(2 * (compiling + AT_DEVICE), (double)pace->compilers);
    return (size_t)compiling + AT_DEVICE;
}

double tsm_pace_longest_last_compile(const tsm_pace *pace) {
    const double mean = pace->trials ? pace->compile_seconds / (double)pace->trials : 0;
    const double usual = fmax(pace->best_compile_seconds, mean);
    return fmax(last_compile_factor * usual, least_last_compile_seconds);
}

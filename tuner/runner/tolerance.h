/* How far an output may be from what is expected. This is arithmetic on a sample of the expected
 * values, with no device. docs/tuning.md gives the reasons for the rules. */
#ifndef TSM_RUNNER_TOLERANCE_H
#define TSM_RUNNER_TOLERANCE_H

#include "tuner/runner/support.h"

enum { TSM_TOLERANCE_SAMPLES = 4096 };

/* The spec's own. NaN is for one that it leaves out. */
typedef struct tsm_stated_tolerance {
    double rtol, atol;
    bool equal_nan;
} tsm_stated_tolerance;

/* All that an output is held to. */
typedef struct tsm_output_check {
    tsm_tolerance tolerance;
    double bias_limit; /* on the mean relative error of the elements from the bias floor up */
    double bias_count; /* about how many those are */
    double strictness; /* the stated rtol over the type's own, up to 1; 0 if atol is fixed */
} tsm_output_check;

/* `samples` are magnitudes from all over the expected output, with 0 where none was found. They are
 * sorted in place. */
tsm_output_check tsm_output_check_of(tsm_stated_tolerance stated, tsm_type type, uint64_t count,
                                     double *samples, size_t sample_count);

/* The mean relative error in a finding, if it is past the limit, and otherwise 0. */
double tsm_excessive_bias(const tsm_output_check *check, const tsm_finding *finding);

/* Half the gap between 1 and the next number of a floating-point type. */
double tsm_unit_roundoff(tsm_type type);

/* The share by which inputs are shrunk to see how the outputs follow, where `roundoff` is that of
 * the coarsest type among them all. */
double tsm_input_shift(double roundoff);

/* The part of the change in an output that a right kernel's rounding may come to, where each of its
 * elements is made from about `terms` inputs. */
double tsm_allowance_gain(tsm_type type, double shift, double terms);

/* The factor of an answer that is slightly wrong, but beyond the type's rounding. */
double tsm_slightly_wrong_factor(tsm_type type);

#endif

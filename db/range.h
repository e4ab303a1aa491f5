/* Where a binary is known to be right, worked out from the shapes at which it was probed. The tuner
 * and the library share this, and it does no I/O and allocates nothing. */
#ifndef TSM_DB_RANGE_H
#define TSM_DB_RANGE_H

#include "tuner/operation/call.h"

/* From here on, a signed 32-bit index overflows. */
#define TSM_LARGE_BUFFER (INT64_C(1) << 31)

/* A shape's numbers, in the order of its dimensions. Those past the last are zero. */
typedef struct tsm_point {
    int64_t values[TSM_MAX_DIMENSIONS];
} tsm_point;

typedef struct tsm_buffer_sizes {
    int64_t elements; /* of the largest buffer; 0 if unknown */
    uint64_t large;   /* a bit for each argument of TSM_LARGE_BUFFER elements or more */
} tsm_buffer_sizes;

/* Of a bound call. */
tsm_buffer_sizes tsm_call_buffer_sizes(const tsm_call *call);

typedef enum tsm_probe_outcome {
    TSM_PROBE_PASSED,
    TSM_PROBE_UNPROVEN, /* it did not fail, but only its own default, or nothing, was the judge */
    TSM_PROBE_SKIPPED,  /* it could not be tried, which shows nothing */
    TSM_PROBE_FAILED,
    TSM_PROBE_OUTCOME_COUNT
} tsm_probe_outcome;

typedef struct tsm_probe {
    tsm_point point;
    tsm_buffer_sizes sizes;
    tsm_probe_outcome outcome;
    bool is_current; /* trying it again would tell nothing new */
} tsm_probe;

static inline bool tsm_probe_is_good(const tsm_probe *probe) {
    return probe->outcome == TSM_PROBE_PASSED || probe->outcome == TSM_PROBE_UNPROVEN;
}

/* A zeroed one is empty. */
typedef struct tsm_probes {
    tsm_probe *items;
    size_t count, capacity;
} tsm_probes;

typedef struct tsm_dimension_range {
    tsm_range verified;
    tsm_range allowed; /* it ends at the last good value on the way to each failure */
} tsm_dimension_range;

typedef struct tsm_shape_range {
    tsm_dimension_range *dimensions; /* the caller's */
    size_t dimension_count;
    tsm_buffer_sizes verified_sizes;
    int64_t allowed_elements;
    bool fails_at_own_shape;
    bool has_other_shapes; /* one besides its own is allowed, and was tried without a failure */
} tsm_shape_range;

/* The range of a winner that was tuned at `own`. Set `dimensions` and `dimension_count` first. */
void tsm_range_derive(tsm_shape_range *range, const tsm_probes *probes, const tsm_point *own);

typedef enum tsm_range_verdict {
    TSM_RANGE_INSIDE,
    TSM_RANGE_EXTRAPOLATED,
    TSM_RANGE_TOO_LARGE, /* a buffer is large, and was never verified so */
    TSM_RANGE_PAST_FAILURE
} tsm_range_verdict;

/* For a shape other than the winner's own. */
tsm_range_verdict tsm_range_judge(const tsm_shape_range *range, const int64_t *values,
                                  tsm_buffer_sizes sizes);

/* Whether no failure rules the shape out. */
bool tsm_range_allows(const tsm_shape_range *range, const int64_t *values, int64_t elements);

/* The probe that lies between `own` and the failure, is nearest to the failure, and did not fail.
 * NULL where `own` is the last good shape. */
const tsm_probe *tsm_last_good_probe(const tsm_probes *probes, const tsm_point *own,
                                     const tsm_point *failure, size_t dimension_count);

/* In how many dimensions the two differ. */
size_t tsm_point_differences(const tsm_point *a, const tsm_point *b, size_t dimension_count);

/* The probe at this shape, a failed one if there are several, or NULL. */
tsm_probe *tsm_probe_at(const tsm_probes *probes, const tsm_point *point);

#endif

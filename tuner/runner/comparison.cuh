/* What the runner and its support kernels share. This is both C and device code, and follows
 * tuner/operation/encoding.cuh. */
#ifndef TSM_RUNNER_COMPARISON_CUH
#define TSM_RUNNER_COMPARISON_CUH

/* An element's neighbours are the others of its aligned run of this many. */
enum { TSM_NEIGHBOURS = 16 };

/* Relative errors are summed as whole numbers of this part of 1. */
#define TSM_BIAS_UNIT 0x1p-24

/* An element passes if its error is within rtol * |expected|, plus the largest of: atol; `share` of
 * its neighbours' mean magnitude, where they are not all of one sign; and its run's allowance. */
struct tsm_tolerance {
    double rtol, atol;
    double share;
    double largest_neighbour; /* any larger one is a marker, such as a mask of -1e9 */
    double bias_floor;        /* the relative errors of elements this large are summed; 0: none */
    tsm_bits allowances;      /* the address of a tsm_allowance for each run, or 0 */
    int equal_nan;
};

/* How far a run's elements were seen to move with the rounding of the inputs. Both bounds hold,
 * but a negative one bounds nothing. */
struct tsm_allowance {
    double absolute, relative;
};

/* What a check found. It lives on the device, and starts as zeros. */
struct tsm_finding {
    tsm_bits count;
    tsm_bits first_inverted;    /* the complement of the lowest index at fault */
    union tsm_wide_float worst; /* the largest error that is a number */
    tsm_bits bias;              /* in two's complement */
};

#endif

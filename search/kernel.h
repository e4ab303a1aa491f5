/* The covariance function of the surrogate model, on blocks of points at a time.
 *
 *     k(a, b) = amplitude (1 + D / 8)^-8 + sum of the trends' weight a b
 *
 * where D is the weighted sum of the distances. (1 + D / 8)^-8 is exp(-D) averaged over an
 * uncertain scale, so it is a valid covariance, and it costs one division. */
#ifndef TSM_SEARCH_KERNEL_H
#define TSM_SEARCH_KERNEL_H

#include "tuner/model/config.h"

/* Points lie in blocks: input i of point p is block[i * TSM_BLOCK + p]. A point is passed as the
 * address of its first input. */
enum { TSM_BLOCK = 32 };

/* Three for each parameter, one for each pair of sizes, and a few that all share. */
enum { TSM_MAX_PAIRS = 45, TSM_MAX_TERMS = 3 * TSM_MAX_PARAMETERS + TSM_MAX_PAIRS + 20 };

typedef enum tsm_term_kind {
    TSM_TERM_AMPLITUDE,
    TSM_TERM_NOISE,
    TSM_TERM_GAP,     /* the distance |a - b| */
    TSM_TERM_DIFFERS, /* the distance 1 where a and b differ */
    TSM_TERM_TREND    /* a straight line, whose slope has the weight as its variance */
} tsm_term_kind;

typedef struct tsm_term {
    tsm_term_kind kind;
    size_t input;
    float usual; /* the median of the weight's log-normal prior */
    float slope; /* what a trend is expected to be */
    float weight;
    float fitted; /* the log of the last fit's weight over the usual one */
} tsm_term;

/* The first two terms are the amplitude and the noise, in that order. */
typedef struct tsm_kernel {
    tsm_term terms[TSM_MAX_TERMS];
    size_t term_count, input_count;
    /* A distance or trend keeps this much of its usual weight on top of what was fitted. A
     * parameter that has made no difference so far may make one elsewhere, and would otherwise
     * never be varied again. */
    float doubt;
} tsm_kernel;

static inline size_t tsm_blocks_for(size_t points) {
    return (points + TSM_BLOCK - 1) / TSM_BLOCK;
}

/* Where a point starts in an array of blocks. */
static inline size_t tsm_point_offset(const tsm_kernel *kernel, size_t point) {
    return point / TSM_BLOCK * TSM_BLOCK * kernel->input_count + point % TSM_BLOCK;
}

/* Zeroed and aligned for vectors; release it with free. NULL when memory runs out. */
float *tsm_blocks_allocate(size_t points, size_t floats_each);

/* Appends a term, whose weight starts as the usual one. */
void tsm_kernel_add(tsm_kernel *kernel, tsm_term term);

/* Before any data, and without the noise. */
void tsm_kernel_prior(const tsm_kernel *kernel, const float *point, float *mean, float *variance);

/* The covariance of a point with each of a block's, without the noise. */
void tsm_kernel_row(const tsm_kernel *kernel, const float *point, const float *block,
                    float row[TSM_BLOCK]);

/* For each term, adds the derivative of (factors . row) by its weight. */
void tsm_kernel_gradient(const tsm_kernel *kernel, const float *point, const float *block,
                         const float factors[TSM_BLOCK], double *gradient);

/* sum[p] += factors[i] * rows[i * TSM_BLOCK + p], over `count` rows. */
void tsm_block_accumulate(float sum[TSM_BLOCK], const float *rows, const float *factors,
                          size_t count);

#endif

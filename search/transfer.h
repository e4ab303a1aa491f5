/* What other shapes and devices say about a configuration. Each prior's opinion becomes one more
 * input of the model, which learns how far to trust it as it learns any other weight. */
#ifndef TSM_SEARCH_TRANSFER_H
#define TSM_SEARCH_TRANSFER_H

#include "search/code_inputs.h"
#include "search/encoding.h"
#include "search/search.h"

enum { TSM_MAX_SOURCES = 8, TSM_MAX_LEADERS = 64 };

typedef struct tsm_transfer {
    const tsm_space_encoding *encoding;
    struct tsm_prior_model *sources;
    size_t count;
    tsm_code_inputs code; /* its owner may create it, on `kernel`, before any point is encoded */
    tsm_kernel kernel;    /* the encoding's, with the terms of the opinions and of the code */
} tsm_transfer;

/* Uses the first TSM_MAX_SOURCES priors that have anything to say. The transfer starts zeroed, and
 * is freed even when this fails. */
tsm_status tsm_transfer_create(tsm_transfer *transfer, const tsm_space_encoding *encoding,
                               const tsm_prior *priors, size_t prior_count, tsm_random *random,
                               tsm_error *error);
void tsm_transfer_free(tsm_transfer *transfer);

/* Writes all the inputs of `count` points, from the start of a block. */
void tsm_transfer_encode(const tsm_transfer *transfer, const tsm_config *configs, size_t count,
                         float *blocks);

/* The sources' fastest configurations, which they take turns to give. False past the last. */
bool tsm_transfer_fastest(const tsm_transfer *transfer, size_t place, tsm_config *config);

/* How many trials here, up to `most`, the likest source's own can stand for. A source is alike when
 * its times for the leaders, of which there are at most TSM_MAX_LEADERS, are in proportion. */
double tsm_transfer_vouched(const tsm_transfer *transfer, const tsm_observation *leaders,
                            size_t leader_count, size_t most);

#endif

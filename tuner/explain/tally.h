/* Adds up the costs of a block's accesses, by instruction. */
#ifndef TSM_EXPLAIN_TALLY_H
#define TSM_EXPLAIN_TALLY_H

#include "tuner/base/map.h"
#include "tuner/explain/banks.h"

/* Of some accesses of warps to one space. The costs are passes or sectors. */
typedef struct tsm_totals {
    double requests, taken, fewest;
    double at_source;         /* of the passes taken, the conflicts in reading what is copied */
    double unknown;           /* further requests, whose addresses are not known */
    double bytes, wide_bytes; /* that lanes move, and those in accesses of 16 bytes or more */
    uint64_t widths;          /* bit N is set if a lane moves N bytes */
} tsm_totals;

/* A range of addresses in shared memory. Zeros are an empty one. */
typedef struct tsm_shared_array {
    uint32_t start, end;
} tsm_shared_array;

tsm_shared_array tsm_arrays_joined(tsm_shared_array a, tsm_shared_array b);

typedef struct tsm_instruction_totals {
    tsm_totals in[TSM_SPACE_LOCAL + 1];
    tsm_shared_array span;
} tsm_instruction_totals;

/* An access to shared memory, and how often it was made. */
typedef struct tsm_pattern {
    size_t instruction;
    uint64_t lanes;
    unsigned bytes;
    bool is_write, is_matrix;
    uint32_t addresses[TSM_MAX_LANES];
    double weight;
    tsm_cost cost;
} tsm_pattern;

typedef struct tsm_tally {
    const tsm_memory_rules *rules;
    tsm_instruction_totals *instructions;
    size_t instruction_count;
    tsm_pattern *patterns; /* the first few thousand that differ */
    size_t pattern_count, pattern_capacity;
    tsm_map pattern_index;
    unsigned pending_conflicts; /* of the copy whose store comes next */
} tsm_tally;

/* Free it whatever the status. */
tsm_status tsm_tally_create(tsm_tally *tally, const tsm_memory_rules *rules,
                            size_t instruction_count, tsm_error *error);
void tsm_tally_free(tsm_tally *tally);

/* The interpreter's observer. */
void tsm_tally_observe(void *tally, const tsm_access *access);

void tsm_totals_add(tsm_totals *sum, const tsm_totals *part);

#endif

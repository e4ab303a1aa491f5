/* Follows one block through its compiled code, and counts what it does, by source line. */
#ifndef TSM_EXPLAIN_TRACE_H
#define TSM_EXPLAIN_TRACE_H

#include "tuner/explain/tally.h"
#include "tuner/operation/device.h"

typedef struct tsm_line_counts {
    tsm_totals accesses[TSM_SPACE_LOCAL + 1][2]; /* by space; reads and then writes */
    double warps, lanes;                         /* summed over its vector instructions */
    double features[TSM_FEATURE_COUNT];          /* the times that warps ran one */
    const char *mnemonics[TSM_FEATURE_COUNT];
    tsm_shared_array stored;
    bool is_guess; /* its accesses or its branches depend on what the buffers hold */
} tsm_line_counts;

/* A zeroed one is empty. */
typedef struct tsm_trace {
    tsm_kernel_code code;
    tsm_tally tally;
    tsm_line_counts *lines, all; /* one for each of the code's places, and their sum */
    bool skipped_trips, unfinished;
} tsm_trace;

/* Whatever the status, free the trace. `read_global` gives what the buffers might hold, and is used
 * only if an address or a branch depends on that. */
tsm_status tsm_trace_block(const char *listing, tsm_vendor vendor, const tsm_memory_rules *rules,
                           const tsm_block_launch *block, tsm_global_reader *read_global,
                           const void *data, tsm_trace *trace, tsm_error *error);
void tsm_trace_free(tsm_trace *trace);

/* Of reads and writes together. */
tsm_totals tsm_totals_in(const tsm_line_counts *counts, tsm_memory_space space);

#endif

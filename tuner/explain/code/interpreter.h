/* Runs one block of a program, a warp at a time, and reports its accesses to memory. It touches no
 * real memory, and its work is bounded, so any code is safe to run at any shape. */
#ifndef TSM_EXPLAIN_CODE_INTERPRETER_H
#define TSM_EXPLAIN_CODE_INTERPRETER_H

#include "tuner/explain/code/memory.h"
#include "tuner/explain/code/registers.h"

/* One instruction of one warp. */
typedef struct tsm_access {
    size_t instruction;
    tsm_memory_space space;
    bool is_write, is_matrix, is_copy;
    unsigned bytes;            /* of each lane */
    uint64_t lanes;            /* that take part */
    const uint64_t *addresses; /* within the space, by lane; NULL if they are not known */
    double weight;             /* the times that it counts */
} tsm_access;

typedef struct tsm_run_options {
    uint64_t work; /* the most to do, in operations of one lane */
    void (*observe)(void *observer, const tsm_access *access);
    void *observer;
    tsm_global_reader *read_global; /* may be NULL */
    const void *data;
} tsm_run_options;

/* Of one instruction. */
typedef struct tsm_executions {
    double warps, lanes;
    bool guessed; /* the lanes that it chose depended on what is not known */
} tsm_executions;

typedef struct tsm_block_run {
    tsm_executions *executions; /* for each instruction; the caller frees it */
    bool skipped_trips;         /* a long loop was counted from a part of it */
    bool unfinished;            /* the work ran out, or a loop would never end */
} tsm_block_run;

tsm_status tsm_code_run(const tsm_kernel_code *code, const tsm_block_launch *block,
                        const tsm_run_options *options, tsm_block_run *run, tsm_error *error);

#endif

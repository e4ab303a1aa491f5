/* A problem's arguments on the device: the live buffers with their guard zones, copies of what
 * they start as, and what they must end as. */
#ifndef TSM_RUNNER_WORKLOAD_H
#define TSM_RUNNER_WORKLOAD_H

#include "tuner/model/problem.h"
#include "tuner/runner/service.h"
#include "tuner/worker/message.h"

typedef struct tsm_operand {
    const char *name, *fill_path, *expected_path;
    struct {
        tsm_argument_kind kind;
        tsm_role role;
        tsm_fill_kind fill;
        size_t map_of;
        double rtol, atol;
    } facts;
    tsm_address live; /* past the first guard zone; a symbol lives in its module instead */
    size_t live_bytes;
    tsm_address initial, expected;
} tsm_operand;

typedef struct tsm_workload {
    tsm_service *service;
    tsm_text description; /* the request that the names point into */
    const char *spec_path;
    struct {
        tsm_verify_kind verify;
        size_t operand_count;
        int64_t flush_bytes; /* 0 times with a warm cache */
    } facts;
    tsm_operand operands[TSM_MAX_ARGUMENTS];
    tsm_call call;        /* the reference's, which also gives the buffers' types and counts */
    tsm_binary reference; /* the kernel that gives the expected outputs, if one does */
    tsm_address findings;
} tsm_workload;

/* The coordinator's part. `reference` is ignored unless the spec verifies against a kernel. */
void tsm_put_workload(tsm_text *body, const tsm_problem *problem, const tsm_call *call,
                      const tsm_binary *reference, int64_t flush_bytes);

/* `reader` must be reading `workload->description`. */
void tsm_get_workload(tsm_reader *reader, tsm_workload *workload);

tsm_status tsm_workload_allocate(tsm_workload *workload, tsm_error *error);

/* Frees all that the workload holds, and leaves it ready for another. */
void tsm_workload_clear(tsm_workload *workload);

/* Sets the inputs, their copies, and the outputs that files give. */
tsm_status tsm_workload_fill(tsm_workload *workload, tsm_error *error);

/* Fills an array as the operand's spec says. */
tsm_status tsm_workload_fill_array(tsm_workload *workload, size_t index, tsm_array array,
                                   tsm_error *error);

/* Grows the scratch buffers to what a call needs. Their addresses may change. */
tsm_status tsm_workload_reserve(tsm_workload *workload, const tsm_call *call, tsm_error *error);

static inline bool tsm_operand_is_array(const tsm_operand *operand) {
    return operand->facts.kind == TSM_ARGUMENT_BUFFER || operand->facts.kind == TSM_ARGUMENT_SYMBOL;
}

static inline bool tsm_operand_is_output(const tsm_operand *operand) {
    return tsm_operand_is_array(operand) &&
           (operand->facts.role == TSM_ROLE_OUT || operand->facts.role == TSM_ROLE_INOUT);
}

#endif

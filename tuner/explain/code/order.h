/* Ranks a program's instructions so that control moves to a higher rank, except round a loop, and
 * so that what follows a loop ranks above all of it. Lanes that have diverged meet again if those
 * of the lowest rank always go first. A compiler's own order does not promise that. */
#ifndef TSM_EXPLAIN_CODE_ORDER_H
#define TSM_EXPLAIN_CODE_ORDER_H

#include "tuner/explain/code/code.h"

typedef struct tsm_rank {
    uint32_t rank;
    uint32_t loop;     /* from 1, for an instruction that starts a loop; otherwise 0 */
    uint32_t loop_end; /* the highest rank from which control comes back to it */
} tsm_rank;

/* One for each instruction, to be freed by the caller. NULL when memory runs out. */
tsm_rank *tsm_code_rank(const tsm_kernel_code *code, size_t *loop_count);

#endif

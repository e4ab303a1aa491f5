/* What one warp's access costs under an architecture's rules, which are the `memory` key of its
 * file in configs/arch.
 *
 * Shared memory has banks, each a word wide. It serves a warp one group of lanes at a time, and a
 * group takes as many passes as it asks one bank for different words. A bank conflict is a pass
 * after a group's first. Global memory moves whole sectors. */
#ifndef TSM_EXPLAIN_BANKS_H
#define TSM_EXPLAIN_BANKS_H

#include "tuner/explain/code/interpreter.h"
#include "tuner/spec/yaml.h"

enum { TSM_MAX_BANK_RULES = 12, TSM_MAX_LANE_GROUPS = 16, TSM_MAX_BANKS = 64 };

typedef struct tsm_bank_rule {
    unsigned bytes; /* it is for accesses up to this wide */
    bool for_reads, for_writes;
    unsigned banks;
    bool pairs_merge; /* two groups go as one if all lanes share addresses with a like neighbour */
    uint64_t groups[TSM_MAX_LANE_GROUPS];
    size_t group_count;
} tsm_bank_rule;

typedef struct tsm_memory_rules {
    unsigned sector_bytes;
    char older_target[32]; /* whose code may stand in where a compiler lacks this target, or "" */
    tsm_bank_rule banks[TSM_MAX_BANK_RULES]; /* the first that fits counts */
    size_t bank_rule_count;                  /* 0 if the architecture has no rules */
} tsm_memory_rules;

tsm_status tsm_memory_rules_of(const char *arch, tsm_memory_rules *rules, tsm_error *error);

/* Passes or sectors, and the fewest that could have served the same bytes. */
typedef struct tsm_cost {
    unsigned taken, fewest;
} tsm_cost;

tsm_cost tsm_shared_passes(const tsm_memory_rules *rules, const tsm_access *access);
tsm_cost tsm_global_sectors(const tsm_memory_rules *rules, const tsm_access *access);

#endif

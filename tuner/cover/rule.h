/* Learns which few candidates to keep, and which to use where. It is a pure function: no device, no
 * clock and no database. */
#ifndef TSM_COVER_RULE_H
#define TSM_COVER_RULE_H

#include "tuner/cover/partition.h"

typedef struct tsm_cover_rule {
    tsm_chosen chosen;
    tsm_partition partitions[TSM_BOX_KINDS]; /* the plain one is empty where it is not needed */
} tsm_cover_rule;

/* Also fills in the times that were not measured. The evidence needs a candidate. */
tsm_status tsm_learn_rule(tsm_evidence *evidence, size_t most_binaries, tsm_cover_rule *rule,
                          tsm_error *error);

#endif

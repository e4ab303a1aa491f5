/* A covered range in the database. Each of its binaries is the winner of one shape in the range,
 * and has a region (db/region.h) that begins with two lines of the tuner's own:
 *
 *     range m=1..8192,n=6144
 *     cover binaries=5,held_back=12,mean_loss=8100,settings=...,share=420000,worst_loss=...
 *
 * Shares and losses are in millionths. */
#ifndef TSM_COVER_STORE_H
#define TSM_COVER_STORE_H

#include "tuner/cover/covering.h"
#include "tuner/cover/rule.h"

/* Sets the result if all of the range's winners stand, and were found with today's options. */
tsm_status tsm_read_stored_cover(tsm_covering *covering, tsm_error *error);

/* Stores the rule's winners in place of the range's earlier ones, and adds them to the result,
 * whose losses are set. */
tsm_status tsm_store_cover(tsm_covering *covering, const tsm_cover_rule *rule, tsm_error *error);

#endif

/* Strategies behind an ask/tell interface. Many trials may be in flight, and are told in any
 * order. A strategy does no I/O and reads no clock: the same seed and calls give the same run. */
#ifndef TSM_SEARCH_SEARCH_H
#define TSM_SEARCH_SEARCH_H

#include "search/options.h"
#include "tuner/model/space.h"

typedef struct tsm_search tsm_search;

typedef enum tsm_proposal {
    TSM_PROPOSED,
    TSM_SEARCH_WAIT, /* nothing until a pending trial is told; never with none pending */
    TSM_SEARCH_DONE
} tsm_proposal;

/* An unknown strategy is TSM_ERROR_INPUT, with the known ones in the message. */
tsm_status tsm_search_check_name(const char *strategy, tsm_error *error);

/* Borrows the space. */
tsm_status tsm_search_create(const tsm_space *space, const tsm_search_options *options,
                             tsm_search **search, tsm_error *error);
void tsm_search_free(tsm_search *search);

/* Whether proposals depend on results. If so, fewer trials in flight make better ones. */
bool tsm_search_adapts(const tsm_search *search);

/* Proposes a valid configuration that was never proposed, claimed or told. */
tsm_status tsm_search_ask(tsm_search *search, tsm_config *config, tsm_proposal *proposal,
                          tsm_error *error);

/* Marks as pending a configuration that the caller chose itself, such as the default. One that was
 * tried already is left as it is. */
tsm_status tsm_search_claim(tsm_search *search, const tsm_config *config, tsm_error *error);

/* Reports a pending configuration's time, or a stored trial's; NaN for a failure. Only the first
 * report of a configuration counts. It need not satisfy the constraints. */
tsm_status tsm_search_tell(tsm_search *search, const tsm_config *config, double time,
                           tsm_error *error);

/* Whether the configuration was proposed, claimed or told. */
bool tsm_search_tried(const tsm_search *search, const tsm_config *config);

/* Why the last ask gave TSM_SEARCH_DONE, as a phrase for the user. */
const char *tsm_search_stop_reason(const tsm_search *search);

#endif

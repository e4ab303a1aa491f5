/* Searches at some sizes of a range, and makes contestants of the fastest configurations. */
#ifndef TSM_COVER_CONTESTANTS_H
#define TSM_COVER_CONTESTANTS_H

#include "tuner/cover/sizes.h"

/* Past its required sizes, it goes on down the list while the searches have been short. The list is
 * cut to those that it reached. */
tsm_status tsm_find_contestants(tsm_covering *covering, tsm_size_list *searched, tsm_error *error);

/* Searches at one of the evidence's measured sizes. What is clearly faster there than all the
 * contestants becomes one, for the sizes nearby. */
tsm_status tsm_find_local_contestants(tsm_covering *covering, size_t size, tsm_error *error);

#endif

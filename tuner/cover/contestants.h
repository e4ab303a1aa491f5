/* Searches at some sizes of a range, and makes contestants of the fastest configurations. */
#ifndef TSM_COVER_CONTESTANTS_H
#define TSM_COVER_CONTESTANTS_H

#include "tuner/cover/sizes.h"

/* Past its required sizes, it goes on down the list while the searches have been short. The list is
 * cut to those that it reached. */
tsm_status tsm_find_contestants(tsm_covering *covering, tsm_size_list *searched, tsm_error *error);

#endif

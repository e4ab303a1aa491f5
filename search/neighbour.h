/* Random steps between valid configurations. */
#ifndef TSM_SEARCH_NEIGHBOUR_H
#define TSM_SEARCH_NEIGHBOUR_H

#include "search/encoding.h"
#include "tuner/model/space.h"

/* Changes one parameter or a few. Returns false if a bounded effort reached nothing valid. */
bool tsm_step_to_neighbour(const tsm_space *space, const tsm_space_encoding *encoding,
                           tsm_random *random, tsm_config *config);

#endif

#include "search/neighbour.h"

#include <math.h>

enum { MOST_REPAIRS = 8 };

/* Half of the moves are short, on a logarithmic scale, so that long lists are searched finely. */
static void change_one(const tsm_space_encoding *encoding, tsm_random *random, tsm_config *config) {
    const size_t p = encoding->varied[tsm_random_below(random, encoding->varied_count)];
    const size_t count = encoding->parameters->items[p].count;
    const tsm_axis *axis = &encoding->axes[p];
    const size_t from = axis->place[config->index[p]];
    size_t to = (from + 1 + tsm_random_below(random, count - 1)) % count;
    if (tsm_random_below(random, 2)) {
        const size_t room = to > from ? count - 1 - from : from;
        const size_t length = (size_t)pow((double)room, tsm_random_unit(random));
        to = to > from ? from + length : from - length;
    }
    config->index[p] = axis->sorted[to];
}

bool tsm_step_to_neighbour(const tsm_space *space, const tsm_space_encoding *encoding,
                           tsm_random *random, tsm_config *config) {
    if (!encoding->varied_count) return false;
    do change_one(encoding, random, config);
    while (tsm_random_unit(random) < 1.0 / 3);
    if (tsm_space_contains(space, config)) return true;

    /* Constraints tie parameters together, so a second change often mends the first. */
    const tsm_config broken = *config;
    for (int i = 0; i < MOST_REPAIRS; i++) {
        *config = broken;
        change_one(encoding, random, config);
        if (tsm_space_contains(space, config)) return true;
    }
    return false;
}

/* Short texts for people, kept in an arena. When memory runs out a phrase is "" and `failed` is
 * set, so a writer checks once, at the end. */
#ifndef TSM_BASE_PHRASE_H
#define TSM_BASE_PHRASE_H

#include "tuner/base/arena.h"
#include "tuner/base/text.h"

typedef struct tsm_phrases {
    tsm_arena *arena;
    bool failed;
} tsm_phrases;

const char *tsm_phrase(tsm_phrases *phrases, const char *format, ...) TSM_PRINTF(2);

/* One word of a shell command, quoted if it must be. */
const char *tsm_phrase_quoted(tsm_phrases *phrases, const char *word);

/* These give NULL for a figure that is missing: NaN or negative. */
const char *tsm_phrase_time(tsm_phrases *phrases, double microseconds);
const char *tsm_phrase_percent(tsm_phrases *phrases, double fraction);
const char *tsm_phrase_rate(tsm_phrases *phrases, double per_second, const char *unit);
const char *tsm_phrase_amount(tsm_phrases *phrases, double amount);

tsm_status tsm_phrases_status(const tsm_phrases *phrases, tsm_error *error);

#endif

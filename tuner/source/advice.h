/* Adds to a compiler's errors what it cannot know: what was left out of the slice, and what to do.
 */
#ifndef TSM_SOURCE_ADVICE_H
#define TSM_SOURCE_ADVICE_H

#include "tuner/source/switches.h"

/* Appends the log and then the notes on it. The log is cut so that all fits in `most` bytes. */
void tsm_advise(const tsm_program *program, const char *log, size_t most, tsm_text *text);

/* Whether a compiler says that it does not know some name. */
bool tsm_log_lacks_a_name(const char *log);

/* Adds the switches that would define the first name in the log that lacks some. Returns that
 * definition and sets `*word`, or returns NULL if none was added. */
const tsm_token *tsm_add_lacking_switches(const tsm_program *program, const char *log,
                                          tsm_arena *arena, tsm_switches *switches, uint32_t *word);

/* Appends the headers that were not found, as "a.h (file:line), ...", the user's own first. With
 * `quoted_only` it leaves out those in <...>. Returns how many there are. */
size_t tsm_list_missing_headers(const tsm_program *program, bool quoted_only, tsm_text *text);

#endif

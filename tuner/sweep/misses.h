/* The shapes that applications looked up in vain, as the runtime library saves them. */
#ifndef TSM_SWEEP_MISSES_H
#define TSM_SWEEP_MISSES_H

#include "tuner/model/spec.h"

/* The spec's kernel's shapes on this architecture, each once, the most frequent first. They live in
 * `arena`. */
tsm_status tsm_misses_read(const char *path, const tsm_spec *spec, const char *arch,
                           tsm_arena *arena, tsm_shapes *shapes, tsm_error *error);

#endif

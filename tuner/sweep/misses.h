/* The shapes that applications looked up in vain, as the runtime library saves them. */
#ifndef TSM_SWEEP_MISSES_H
#define TSM_SWEEP_MISSES_H

#include "tuner/model/spec.h"

/* The spec's kernel's shapes on this architecture, each once, the most frequent first, and their
 * counts. They live in `arena`. If there are none, `warn` is told which kernels and architectures
 * the file does have. */
tsm_status tsm_misses_read(const char *path, const tsm_spec *spec, const char *arch,
                           void (*warn)(void *user, const char *message), tsm_arena *arena,
                           tsm_shapes *shapes, const double **counts, tsm_error *error);

#endif

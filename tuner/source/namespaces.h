/* Which namespaces a slice cannot see into. An outermost namespace is closed while no kept code
 * lies in it or names it, and no using-directive does. So a host library's own `half` stays out of
 * a slice that uses CUDA's. `uses` is the slice's. */
#ifndef TSM_SOURCE_NAMESPACES_H
#define TSM_SOURCE_NAMESPACES_H

#include "tuner/source/program.h"

/* The name of a namespace that can be closed; 0 for any other declaration. */
uint32_t tsm_namespace_word(const tsm_program *program, const tsm_declaration *space);

/* Whether it lies in a closed namespace. A kernel never does. */
bool tsm_is_out_of_sight(const tsm_program *program, const unsigned char *uses,
                         const tsm_declaration *declaration);

/* Whether the code at this position names a class of a closed namespace, itself or by an alias. */
bool tsm_names_hidden_class(const tsm_program *program, const unsigned char *uses,
                            uint32_t position);

#endif

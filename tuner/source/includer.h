/* Finds the program that a file is a part of, for one that does not compile alone. */
#ifndef TSM_SOURCE_INCLUDER_H
#define TSM_SOURCE_INCLUDER_H

#include "tuner/base/arena.h"

#include <stdbool.h>

/* The outermost file that includes this one, sought in its folder and the one above; or NULL. */
const char *tsm_find_includer(const char *path, tsm_arena *arena);

/* By its ending, such as .cu or .hip. */
bool tsm_is_source_path(const char *path);

#endif

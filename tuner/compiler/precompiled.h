/* The precompiled headers that a compile process keeps. Each is an open file with no name, so that
 * a kill leaves nothing behind. */
#ifndef TSM_COMPILER_PRECOMPILED_H
#define TSM_COMPILER_PRECOMPILED_H

#include "tuner/base/hash.h"

/* A run's kernel, its reference and the support kernels may each need their own. */
enum { TSM_MAX_PRECOMPILED = 4 };

typedef struct tsm_precompiled {
    tsm_hash key;   /* of the headers and the options */
    bool was_tried; /* then `file` is 0 only if none could be made */
    int file;
    char path[32]; /* by which this process can open the file */
} tsm_precompiled;

/* A zeroed one is empty. The most recently used comes first. */
typedef struct tsm_precompiled_set {
    tsm_precompiled items[TSM_MAX_PRECOMPILED];
} tsm_precompiled_set;

/* The entry for this key. A new one takes the place of the one least recently used. */
tsm_precompiled *tsm_precompiled_for(tsm_precompiled_set *set, tsm_hash key);

/* Gives the entry an open file, or with a negative one, notes that there can be none. */
void tsm_precompiled_keep(tsm_precompiled *entry, int file);

void tsm_precompiled_close(tsm_precompiled_set *set);

#endif

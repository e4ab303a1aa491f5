/* Compiled binaries on disk, one file each, named by a hash of all that went into them. Entries are
 * code, so no other user may be able to change them. Trouble with the cache never stops a run. */
#ifndef TSM_COMPILER_CACHE_H
#define TSM_COMPILER_CACHE_H

#include "tuner/base/hash.h"
#include "tuner/base/text.h"

/* A zeroed one holds nothing and keeps nothing. */
typedef struct tsm_cache {
    tsm_text folder;
    uint64_t capacity;
    uint64_t unrecorded;         /* bytes added since the total on disk was last updated */
    uint64_t written;            /* bytes added since it was opened */
    bool is_reachable_by_others; /* as a copy often is: each entry is then checked too */
} tsm_cache;

/* The folder is "binaries" under $TILESMITH_CACHE, $XDG_CACHE_HOME/tilesmith or ~/.cache/tilesmith.
 * $TILESMITH_CACHE_MB caps it. After a failure the cache is usable, and empty. */
tsm_status tsm_cache_open(tsm_cache *cache, tsm_error *error);
void tsm_cache_close(tsm_cache *cache);

/* Replaces `contents`. A damaged entry is a miss. */
bool tsm_cache_get(const tsm_cache *cache, tsm_hash key, tsm_text *contents);

/* Past the cap, the entries used longest ago go. */
void tsm_cache_put(tsm_cache *cache, tsm_hash key, const tsm_text *contents);

/* Whether more was added since it was opened than the cap allows. */
bool tsm_cache_overflowed(const tsm_cache *cache);

#endif

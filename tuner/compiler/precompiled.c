#include "tuner/compiler/precompiled.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

tsm_precompiled *tsm_precompiled_for(tsm_precompiled_set *set, tsm_hash key) {
    size_t place = 0;
    while (place < TSM_MAX_PRECOMPILED - 1 && !tsm_hash_equal(set->items[place].key, key)) place++;
    tsm_precompiled entry = set->items[place];
    if (!tsm_hash_equal(entry.key, key)) {
        if (entry.file) close(entry.file);
        entry = (tsm_precompiled){key};
    }
    memmove(set->items + 1, set->items, place * sizeof entry);
    set->items[0] = entry;
    return set->items;
}

void tsm_precompiled_keep(tsm_precompiled *entry, int file) {
    if (entry->file) close(entry->file);
    entry->was_tried = true;
    entry->file = file < 0 ? 0 : file;
    snprintf(entry->path, sizeof entry->path, "/proc/self/fd/%d", file);
}

void tsm_precompiled_close(tsm_precompiled_set *set) {
    for (size_t i = 0; i < TSM_MAX_PRECOMPILED; i++)
        if (set->items[i].file) close(set->items[i].file);
    *set = (tsm_precompiled_set){0};
}

#include "tuner/base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_BYTES = 32 * 1024 };

struct tsm_arena_block {
    struct tsm_arena_block *older;
    size_t used, capacity;
    alignas(max_align_t) unsigned char bytes[];
};

struct tsm_arena_cleanup {
    struct tsm_arena_cleanup *older;
    void (*release)(void *);
    void *object;
};

void *tsm_arena_array(tsm_arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size) return NULL;
    const size_t bytes = (count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    struct tsm_arena_block *block = arena->newest;
    if (!block || block->capacity - block->used < bytes) {
        const size_t capacity = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        block = calloc(1, sizeof *block + capacity);
        if (!block) return NULL;
        block->capacity = capacity;
        block->older = arena->newest;
        arena->newest = block;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

char *tsm_arena_text(tsm_arena *arena, const char *text, size_t length) {
    char *copy = tsm_arena_array(arena, length + 1, 1);
    if (copy && length) memcpy(copy, text, length);
    return copy;
}

char *tsm_arena_copy(tsm_arena *arena, const char *text) {
    return tsm_arena_text(arena, text, strlen(text));
}

bool tsm_arena_defer(tsm_arena *arena, void (*release)(void *), void *object) {
    struct tsm_arena_cleanup *cleanup = tsm_arena_array(arena, 1, sizeof *cleanup);
    if (!cleanup) return false;
    *cleanup = (struct tsm_arena_cleanup){arena->cleanups, release, object};
    arena->cleanups = cleanup;
    return true;
}

void tsm_arena_free(tsm_arena *arena) {
    for (; arena->cleanups; arena->cleanups = arena->cleanups->older)
        arena->cleanups->release(arena->cleanups->object);
    while (arena->newest) {
        struct tsm_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

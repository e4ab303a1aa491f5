/* Many small allocations that are freed together. A zeroed arena is empty and ready. */
#ifndef TSM_BASE_ARENA_H
#define TSM_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>

typedef struct tsm_arena {
    struct tsm_arena_block *newest;
    struct tsm_arena_cleanup *cleanups;
} tsm_arena;

/* These return NULL when memory runs out. Memory is zeroed and aligned for any type. */
void *tsm_arena_array(tsm_arena *arena, size_t count, size_t size);
char *tsm_arena_text(tsm_arena *arena, const char *text, size_t length);
char *tsm_arena_copy(tsm_arena *arena, const char *text);

/* Has `release(object)` called when the arena is freed. False when memory runs out. */
bool tsm_arena_defer(tsm_arena *arena, void (*release)(void *), void *object);

void tsm_arena_free(tsm_arena *arena);

#endif

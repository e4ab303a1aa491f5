#include "tuner/driver/cpu/memory.h"

#include <stdint.h>
#include <sys/mman.h>

/* The granule is a multiple of every page size. */
enum { ALIGNMENT = 256, GRANULE = 1 << 16, GUARD = 4 * GRANULE };

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

tsm_status tsm_guarded_allocate(size_t size, char **memory, tsm_error *error) {
    const size_t usable = round_up(size, GRANULE), whole = usable + 2 * GUARD;
    char *start = size > SIZE_MAX / 2
                      ? MAP_FAILED
                      : mmap(NULL, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED && mprotect(start + GUARD, usable, PROT_READ | PROT_WRITE) == 0) {
        *memory = start + GUARD + usable - round_up(size, ALIGNMENT);
        return TSM_OK;
    }
    if (start != MAP_FAILED) munmap(start, whole);
    return tsm_fail(error, TSM_ERROR_MEMORY, "the cpu device cannot allocate %zu bytes", size);
}

void tsm_guarded_free(char *memory, size_t size) {
    const size_t usable = round_up(size, GRANULE);
    if (memory) munmap(memory + round_up(size, ALIGNMENT) - usable - GUARD, usable + 2 * GUARD);
}

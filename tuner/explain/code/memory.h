/* The memory that one block sees. Each byte of it is known or not. Global memory is never written,
 * and takes no room: what a load finds there is asked of the caller. */
#ifndef TSM_EXPLAIN_CODE_MEMORY_H
#define TSM_EXPLAIN_CODE_MEMORY_H

#include "tuner/explain/code/code.h"

/* Sets `size` bytes, or returns false if they are not known. */
typedef bool tsm_global_reader(const void *user, uint64_t address, size_t size, void *bytes);

typedef struct tsm_known_bytes {
    unsigned char *values, *known; /* NULL until something known is stored */
} tsm_known_bytes;

/* The caller sets the first four members, and zeroes the rest. */
typedef struct tsm_block_memory {
    const unsigned char *parameters;
    size_t threads;
    tsm_global_reader *read_global; /* may be NULL */
    const void *user;
    tsm_known_bytes shared, local;
} tsm_block_memory;

void tsm_block_memory_free(tsm_block_memory *memory);

tsm_memory_space tsm_space_of(uint64_t address);

/* False if no byte of the space is known, so that loads and unknown stores need not look. */
bool tsm_block_memory_knows(const tsm_block_memory *memory, tsm_memory_space space);

/* Up to 8 bytes. False if any is unknown. */
bool tsm_block_memory_load(const tsm_block_memory *memory, size_t thread, uint64_t address,
                           size_t size, uint64_t *value);

/* `value` is NULL for what is unknown. */
void tsm_block_memory_store(tsm_block_memory *memory, size_t thread, uint64_t address, size_t size,
                            const uint64_t *value);

#endif

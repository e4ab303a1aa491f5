#include "tuner/explain/code/memory.h"

#include <stdlib.h>
#include <string.h>

/* What lies past these is never known. */
enum { SHARED_BYTES = 512 << 10, LOCAL_BYTES = 8 << 10 };

void tsm_block_memory_free(tsm_block_memory *memory) {
    free(memory->shared.values);
    free(memory->local.values);
}

tsm_memory_space tsm_space_of(uint64_t address) {
    const uint64_t space = address / TSM_SPACE_BASE(1);
    return space < TSM_SPACE_GENERIC ? (tsm_memory_space)space : TSM_SPACE_GLOBAL;
}

bool tsm_block_memory_knows(const tsm_block_memory *memory, tsm_memory_space space) {
    switch (space) {
    case TSM_SPACE_GLOBAL: return memory->read_global;
    case TSM_SPACE_SHARED: return memory->shared.values;
    case TSM_SPACE_LOCAL: return memory->local.values;
    default: return true;
    }
}

/* The position of bytes that are kept, in shared or local memory. */
static bool locate(size_t thread, uint64_t address, size_t size, size_t *position) {
    const size_t offset = (uint32_t)address;
    *position = offset;
    if (tsm_space_of(address) == TSM_SPACE_SHARED) return offset + size <= SHARED_BYTES;
    *position += thread * LOCAL_BYTES;
    return tsm_space_of(address) == TSM_SPACE_LOCAL && offset + size <= LOCAL_BYTES;
}

bool tsm_block_memory_load(const tsm_block_memory *memory, size_t thread, uint64_t address,
                           size_t size, uint64_t *value) {
    const tsm_memory_space space = tsm_space_of(address);
    *value = 0;
    if (thread >= memory->threads || !tsm_block_memory_knows(memory, space)) return false;
    if (space == TSM_SPACE_GLOBAL) return memory->read_global(memory->user, address, size, value);
    if (space == TSM_SPACE_PARAMETERS) {
        if ((uint32_t)address + size > TSM_MAX_PARAMETER_BYTES) return false;
        memcpy(value, memory->parameters + (uint32_t)address, size);
        return true;
    }
    const tsm_known_bytes *bytes = space == TSM_SPACE_SHARED ? &memory->shared : &memory->local;
    size_t position;
    if (!locate(thread, address, size, &position) || memchr(bytes->known + position, 0, size))
        return false;
    memcpy(value, bytes->values + position, size);
    return true;
}

void tsm_block_memory_store(tsm_block_memory *memory, size_t thread, uint64_t address, size_t size,
                            const uint64_t *value) {
    size_t position;
    if (thread >= memory->threads || !locate(thread, address, size, &position)) return;
    const bool is_shared = tsm_space_of(address) == TSM_SPACE_SHARED;
    tsm_known_bytes *bytes = is_shared ? &memory->shared : &memory->local;
    if (!bytes->values) {
        const size_t room = is_shared ? SHARED_BYTES : memory->threads * LOCAL_BYTES;
        /* Without the room, the bytes stay unknown. */
        if (!value || !(bytes->values = calloc(2, room))) return;
        bytes->known = bytes->values + room;
    }
    memset(bytes->known + position, value != NULL, size);
    if (value) memcpy(bytes->values + position, value, size);
}

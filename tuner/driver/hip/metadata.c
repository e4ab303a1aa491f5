#include "tuner/driver/hip/metadata.h"

#include <elf.h>
#include <msgpack.h>
#include <string.h>

#include "tuner/driver/elf.h"

enum { METADATA_NOTE = 32 }; /* NT_AMDGPU_METADATA */

typedef struct span {
    const char *bytes;
    size_t size;
} span;

static uint64_t padded(uint32_t size) {
    return ((uint64_t)size + 3) / 4 * 4;
}

static bool find_in_section(const tsm_elf_section *section, span *note) {
    static const char owner[] = "AMDGPU";
    Elf64_Nhdr header;
    for (uint64_t at = 0; at + sizeof header <= section->size;) {
        memcpy(&header, section->bytes + at, sizeof header);
        const uint64_t name = at + sizeof header, body = name + padded(header.n_namesz);
        if (body + header.n_descsz > section->size) return false;
        if (header.n_type == METADATA_NOTE && header.n_namesz == sizeof owner &&
            memcmp(section->bytes + name, owner, sizeof owner) == 0) {
            *note = (span){(const char *)section->bytes + body, header.n_descsz};
            return true;
        }
        at = body + padded(header.n_descsz);
    }
    return false;
}

static bool find_note(const void *image, size_t size, span *note) {
    tsm_elf_section section;
    for (size_t i = 0; tsm_elf_section_at(image, size, i, &section); i++)
        if (section.type == SHT_NOTE && section.bytes && find_in_section(&section, note))
            return true;
    return false;
}

static bool starts_with(const msgpack_object *object, const char *prefix) {
    return object && object->type == MSGPACK_OBJECT_STR && object->via.str.size >= strlen(prefix) &&
           memcmp(object->via.str.ptr, prefix, strlen(prefix)) == 0;
}

static bool is_string(const msgpack_object *object, const char *string) {
    return starts_with(object, string) && object->via.str.size == strlen(string);
}

static const msgpack_object *member(const msgpack_object *map, const char *key) {
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
        if (is_string(&map->via.map.ptr[i].key, key)) return &map->via.map.ptr[i].val;
    return NULL;
}

/* Empty if it is absent. */
static msgpack_object_array list(const msgpack_object *map, const char *key) {
    const msgpack_object *value = member(map, key);
    return value && value->type == MSGPACK_OBJECT_ARRAY ? value->via.array
                                                        : (msgpack_object_array){0};
}

/* Negative if it is absent. */
static int32_t number(const msgpack_object *map, const char *key) {
    const msgpack_object *value = member(map, key);
    return value && value->type == MSGPACK_OBJECT_POSITIVE_INTEGER && value->via.u64 <= INT32_MAX
               ? (int32_t)value->via.u64
               : -1;
}

/* The count includes spills into accumulator registers and counts a slot each time that it is
 * reused, so the scratch memory that the thread owns bounds it. */
static int32_t spill_bytes(const msgpack_object *entry) {
    const int64_t spilled = number(entry, ".vgpr_spill_count");
    const int32_t scratch = number(entry, ".private_segment_fixed_size");
    if (spilled < 0 || scratch < 0) return -1;
    return 4 * spilled < scratch ? (int32_t)(4 * spilled) : scratch;
}

static bool read_entry(const msgpack_object *entry, tsm_hip_kernel *kernel) {
    const int32_t max_threads = number(entry, ".max_flat_workgroup_size");
    *kernel = (tsm_hip_kernel){
        .resources = {.registers = number(entry, ".vgpr_count"),
                      .scalar_registers = number(entry, ".sgpr_count"),
                      .spill_bytes = spill_bytes(entry),
                      .shared_bytes = number(entry, ".group_segment_fixed_size"),
                      .occupancy = -1},
        .max_threads = (uint32_t)max_threads,
    };
    const msgpack_object_array arguments = list(entry, ".args");
    for (uint32_t i = 0; i < arguments.size; i++) {
        if (starts_with(member(&arguments.ptr[i], ".value_kind"), "hidden_")) continue;
        const int32_t size = number(&arguments.ptr[i], ".size");
        const int32_t offset = number(&arguments.ptr[i], ".offset");
        if (size < 0) return false;
        if (kernel->argument_count < TSM_MAX_ARGUMENTS) {
            kernel->argument_sizes[kernel->argument_count] = (size_t)size;
            kernel->argument_offsets[kernel->argument_count] = (size_t)offset;
        }
        kernel->argument_count++;
    }
    return max_threads > 0 && kernel->resources.shared_bytes >= 0;
}

bool tsm_hip_kernel_read(const void *image, size_t size, const char *name, tsm_hip_kernel *kernel) {
    span note;
    if (!find_note(image, size, &note)) return false;
    bool found = false;
    size_t offset = 0;
    msgpack_unpacked document;
    msgpack_unpacked_init(&document);
    if (msgpack_unpack_next(&document, note.bytes, note.size, &offset) == MSGPACK_UNPACK_SUCCESS) {
        const msgpack_object_array entries = list(&document.data, "amdhsa.kernels");
        for (uint32_t i = 0; i < entries.size && !found; i++)
            found = is_string(member(&entries.ptr[i], ".name"), name) &&
                    read_entry(&entries.ptr[i], kernel);
    }
    msgpack_unpacked_destroy(&document);
    return found;
}

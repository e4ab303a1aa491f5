#include "tuner/capture/injected/snapshot.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/capture/injected/session.h"

/* How much of a region's start is searched for addresses. */
enum { PROBED_WORDS = 16 };

struct tsm_snapshot {
    const tsm_device_memory *memory;
    void *stream;
    tsm_text folder;
    tsm_error error; /* its status is TSM_OK until something fails */
    int64_t reserved;
    uint32_t used_bytes;
    tsm_saved_launch saved;
    void *before[TSM_CAPTURE_MAX_REGIONS];
};

tsm_snapshot *tsm_snapshot_open(const char *linker_name, const tsm_launch *launch,
                                const tsm_device_memory *memory, void *stream) {
    tsm_snapshot *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    self->memory = memory;
    self->stream = stream;
    self->saved.launch = *launch;
    tsm_saved_folder(tsm_session_folder(), linker_name, &self->folder);
    tsm_text_status(&self->folder, &self->error);
    return self;
}

void tsm_snapshot_refuse(tsm_snapshot *snapshot, const char *cause) {
    if (!snapshot->error.status) tsm_error_set(&snapshot->error, TSM_ERROR_REFUSED, "%s", cause);
}

const char *tsm_packed_arguments(void *const *extra) {
    enum { BUFFER_POINTER = 1, BUFFER_SIZE = 2 }; /* the same for both vendors, unlike the end */
    for (; extra && (uintptr_t)extra[0] - BUFFER_POINTER <= BUFFER_SIZE - BUFFER_POINTER;
         extra += 2)
        if ((uintptr_t)extra[0] == BUFFER_POINTER) return extra[1];
    return NULL;
}

void tsm_snapshot_add_parameter(tsm_snapshot *snapshot, const void *value, size_t size) {
    tsm_saved_launch *saved = &snapshot->saved;
    if (saved->parameter_count == TSM_CAPTURE_MAX_PARAMETERS ||
        size > sizeof saved->bytes - snapshot->used_bytes) {
        tsm_snapshot_refuse(snapshot, "its arguments are past the limit of 48, or of 4,096 bytes");
        return;
    }
    saved->parameters[saved->parameter_count].place = snapshot->used_bytes;
    saved->parameters[saved->parameter_count++].size = (uint32_t)size;
    memcpy(saved->bytes + snapshot->used_bytes, value, size);
    snapshot->used_bytes += (uint32_t)(size + 7) / 8 * 8;
}

static tsm_saved_region *add_region(tsm_snapshot *self, uint64_t address, uint64_t size) {
    tsm_saved_launch *saved = &self->saved;
    if (saved->region_count == TSM_CAPTURE_MAX_REGIONS) {
        tsm_snapshot_refuse(self, "it uses more than the limit of 64 allocations and variables");
        return NULL;
    }
    saved->regions[saved->region_count] = (tsm_saved_region){address, size};
    return &saved->regions[saved->region_count++];
}

void tsm_snapshot_add_symbol(tsm_snapshot *snapshot, const char *linker_name, uint64_t address,
                             size_t size) {
    tsm_saved_region *region = add_region(snapshot, address, size);
    if (region) tsm_copy_string(region->symbol, sizeof region->symbol, linker_name);
}

/* An address just past an allocation's end counts as its own, as it does in C. */
static bool find_allocation(const tsm_snapshot *self, uint64_t address, uint64_t *start,
                            uint64_t *size) {
    if (address <= UINT32_MAX) return false;
    return self->memory->find(address, start, size) || self->memory->find(address - 1, start, size);
}

static void add_pointer(tsm_snapshot *self, uint32_t place) {
    tsm_saved_launch *saved = &self->saved;
    uint64_t address, start, size;
    memcpy(&address, saved->bytes + place, sizeof address);
    if (!find_allocation(self, address, &start, &size)) return;
    uint32_t region = 0;
    while (region < saved->region_count &&
           (saved->regions[region].address != start || *saved->regions[region].symbol))
        region++;
    if (region == saved->region_count && !add_region(self, start, size)) return;
    if (saved->pointer_count < TSM_CAPTURE_MAX_POINTERS)
        saved->pointers[saved->pointer_count++] =
            (tsm_saved_pointer){place, region, address - start};
}

static tsm_status reserve(tsm_snapshot *self, uint64_t bytes) {
    if (!tsm_session_reserve((int64_t)bytes))
        return tsm_fail(&self->error, TSM_ERROR_REFUSED,
                        "its %" PRIu64 " bytes or more are past what --max-mb has left",
                        bytes + (uint64_t)self->reserved);
    self->reserved += (int64_t)bytes;
    return TSM_OK;
}

static tsm_status read_region(tsm_snapshot *self, const tsm_saved_region *region, void **bytes) {
    if (!(*bytes = malloc(region->size + 1))) return tsm_fail_memory(&self->error);
    if (self->memory->read(*bytes, region->address, region->size, self->stream)) return TSM_OK;
    return tsm_fail(&self->error, TSM_ERROR_DEVICE, "the GPU's memory could not be read");
}

static bool holds_addresses(const tsm_snapshot *self, const uint64_t *words, uint64_t size) {
    uint64_t start, length;
    for (size_t i = 0; i < PROBED_WORDS && i < size / sizeof *words; i++)
        if (find_allocation(self, words[i], &start, &length)) return true;
    return false;
}

void tsm_snapshot_read_inputs(tsm_snapshot *snapshot) {
    tsm_saved_launch *saved = &snapshot->saved;
    if (snapshot->error.status) return;
    for (uint32_t place = 0; place < snapshot->used_bytes; place += 8) add_pointer(snapshot, place);
    uint64_t total = 0;
    for (uint32_t i = 0; i < saved->region_count; i++) total += saved->regions[i].size;
    if (snapshot->error.status || reserve(snapshot, total)) return;
    for (uint32_t i = 0; i < saved->region_count; i++) {
        tsm_saved_region *region = &saved->regions[i];
        if (read_region(snapshot, region, &snapshot->before[i])) return;
        region->holds_addresses = holds_addresses(snapshot, snapshot->before[i], region->size);
    }
}

/* With NULL bytes it removes the file. */
static tsm_status put_file(tsm_snapshot *self, int region, const char *name, const void *bytes,
                           size_t size) {
    tsm_text path = {0};
    tsm_text_format(&path, "%s/", tsm_text_string(&self->folder));
    if (region >= 0) tsm_text_format(&path, "%d.", region);
    tsm_text_add(&path, name);
    tsm_status status = tsm_text_status(&path, &self->error);
    if (status == TSM_OK && bytes) status = tsm_file_write(path.data, bytes, size, &self->error);
    if (status == TSM_OK && !bytes) unlink(path.data);
    tsm_text_free(&path);
    return status;
}

static tsm_status save_region(tsm_snapshot *self, int index) {
    tsm_saved_region *region = &self->saved.regions[index];
    void *after = NULL;
    tsm_status status = read_region(self, region, &after);
    region->has_changed = !status && memcmp(after, self->before[index], region->size) != 0;
    if (region->has_changed) status = reserve(self, region->size);
    if (region->has_changed && !status)
        status = put_file(self, index, "after", after, region->size);
    free(after);
    return status ? status : put_file(self, index, "before", self->before[index], region->size);
}

void tsm_snapshot_finish(tsm_snapshot *snapshot) {
    const int count = (int)snapshot->saved.region_count;
    for (int i = 0; i < count && !snapshot->error.status; i++) save_region(snapshot, i);
    if (!snapshot->error.status)
        put_file(snapshot, -1, "launch", &snapshot->saved, sizeof snapshot->saved);
    if (snapshot->error.status) {
        const tsm_error cause = snapshot->error;
        for (int i = 0; i < count; i++) {
            put_file(snapshot, i, "before", NULL, 0);
            put_file(snapshot, i, "after", NULL, 0);
        }
        tsm_session_reserve(-snapshot->reserved);
        put_file(snapshot, -1, "refusal", cause.message, strlen(cause.message));
    }
    for (int i = 0; i < count; i++) free(snapshot->before[i]);
    tsm_text_free(&snapshot->folder);
    free(snapshot);
}

#include "tuner/capture/buffers.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/capture/arguments.h"

/* How the allocators of PyTorch, CuPy and JAX take memory from the driver, and hand it out. */
enum { POOL_GRAIN = 2 << 20, TENSOR_GRAIN = 256 };

/* One region's contents. `after` is `before` where the launch changed nothing. */
typedef struct region_data {
    uint32_t index;
    const char *before, *after;
    size_t size;
} region_data;

static bool lies_in(const tsm_captured_argument *argument, const region_data *region) {
    return tsm_captured_has_data(argument) && argument->region == region->index;
}

#define EACH_BUFFER(name, self, region)                                                            \
    for (tsm_captured_argument * (name) = (self)->arguments;                                       \
         (name) < (self)->arguments + (self)->argument_count; (name)++)                            \
        if (lies_in(name, region))

/* ---- Types ---- */

static bool is_ordinary(double value) {
    return value == 0 || (fabs(value) > 1e-30 && fabs(value) < 1e30);
}

/* Of an output, only the elements that changed are telling. Doubles with short fractions would pass
 * for floats with a zero between each two. */
static bool looks_like(tsm_type type, const char *before, const char *after, size_t size) {
    const size_t step = tsm_type_size(type);
    const bool is_output = memcmp(before, after, size) != 0;
    size_t telling = 0;
    for (size_t at = 0; size % step == 0 && at < size; at += step) {
        if (is_output && !memcmp(before + at, after + at, step)) continue;
        float single = 0;
        double value = 0;
        memcpy(step == sizeof value ? (void *)&value : &single, after + at, step);
        if (!is_ordinary(value + single)) return false;
        telling += value + single != 0 && at % sizeof value == 0;
    }
    return telling > 0;
}

/* Integers are compared exactly, so they are the safe guess. */
static tsm_type guess_type(const char *before, const char *after, size_t size) {
    if (looks_like(TSM_F32, before, after, size)) return TSM_F32;
    if (looks_like(TSM_F64, before, after, size)) return TSM_F64;
    return size % sizeof(int32_t) ? TSM_U8 : TSM_I32;
}

/* `grain` is a number that the element's size must divide. */
static void describe_extent(tsm_captured_argument *buffer, const region_data *region, size_t size,
                            uint64_t grain) {
    const char *before = region->before + buffer->offset, *after = region->after + buffer->offset;
    if (buffer->type == TSM_TYPE_COUNT) {
        buffer->type = guess_type(before, after, size);
        if (!buffer->remark) buffer->remark = "the type is a guess";
    }
    if (grain % tsm_type_size(buffer->type)) buffer->type = TSM_U8;
    buffer->count = size / tsm_type_size(buffer->type);
    buffer->is_output = memcmp(before, after, size) != 0;
}

/* ---- Extents ---- */

/* A framework's pool holds separate tensors, and the kernel writes nothing in front of them. */
static bool is_pool(tsm_captured *self, const region_data *region) {
    uint64_t lowest = region->size, highest = 0;
    EACH_BUFFER(buffer, self, region) {
        if (buffer->offset % TENSOR_GRAIN) return false;
        if (buffer->offset < lowest) lowest = buffer->offset;
        if (buffer->offset > highest) highest = buffer->offset;
    }
    if (region->size % POOL_GRAIN || !highest || highest == region->size) return false;
    return !memcmp(region->before, region->after, lowest);
}

/* Of several pointers to one place, one that may write says most about its type. */
static tsm_captured_argument *owner_at(tsm_captured *self, const region_data *region,
                                       uint64_t offset) {
    tsm_captured_argument *owner = NULL;
    EACH_BUFFER(buffer, self, region) {
        if (buffer->offset == offset && (!owner || (owner->is_const && !buffer->is_const)))
            owner = buffer;
    }
    return owner;
}

static void make_view(tsm_captured_argument *pointer, const tsm_captured_argument *owner) {
    pointer->kind = TSM_CAPTURED_VIEW;
    pointer->viewed = owner;
}

static void split_pool(tsm_captured *self, const region_data *region) {
    EACH_BUFFER(buffer, self, region) {
        const tsm_captured_argument *owner = owner_at(self, region, buffer->offset);
        if (buffer != owner) make_view(buffer, owner);
    }
    EACH_BUFFER(buffer, self, region) {
        uint64_t end = region->size;
        EACH_BUFFER(other, self, region) {
            if (other->offset > buffer->offset && other->offset < end) end = other->offset;
        }
        buffer->remark = "part of a pool, so the count may be too large";
        describe_extent(buffer, region, end - buffer->offset, TENSOR_GRAIN);
    }
}

/* One buffer holds the whole allocation, and every other pointer into it is a view. */
static tsm_status keep_whole(tsm_captured *self, const region_data *region, tsm_error *error) {
    tsm_captured_argument *owner = owner_at(self, region, 0), *first = NULL;
    uint64_t grain = region->size;
    EACH_BUFFER(buffer, self, region) {
        if (!first) first = buffer;
        grain |= buffer->offset;
    }
    if (!first) return TSM_OK;
    if (!owner) {
        const char *name = tsm_phrase(&self->phrases, "%s_allocation", first->name);
        for (size_t i = 0; i < self->argument_count; i++)
            if (!strcmp(self->arguments[i].path, name))
                name = tsm_phrase(&self->phrases, "%s%u", name, region->index);
        const tsm_captured_argument whole = {TSM_CAPTURED_BUFFER, .name = name, .path = name,
                                             .type = first->type, .region = region->index};
        if (!(owner = tsm_captured_add(self, whole, error))) return TSM_ERROR_REFUSED;
    }
    EACH_BUFFER(buffer, self, region) {
        if (buffer != owner) make_view(buffer, owner);
    }
    describe_extent(owner, region, region->size, grain);
    return TSM_OK;
}

/* ---- Files ---- */

static tsm_status write_region(tsm_captured *self, const region_data *region, const char *folder,
                               tsm_error *error) {
    if (is_pool(self, region))
        split_pool(self, region);
    else
        TSM_TRY(keep_whole(self, region, error));
    EACH_BUFFER(buffer, self, region) {
        const size_t size = buffer->count * tsm_type_size(buffer->type);
        const char *stem = tsm_phrase(&self->phrases, "%s/%s", folder, buffer->path);
        const char *input = tsm_phrase(&self->phrases, "%s.bin", stem);
        const char *output = tsm_phrase(&self->phrases, "%s.expected.bin", stem);
        TSM_TRY(tsm_phrases_status(&self->phrases, error));
        if (self->saved->regions[region->index].holds_addresses)
            return tsm_fail(error, TSM_ERROR_REFUSED,
                            "%s holds addresses on the GPU, which a capture does not follow",
                            buffer->path);
        TSM_TRY(tsm_file_write(input, region->before + buffer->offset, size, error));
        if (buffer->is_output)
            TSM_TRY(tsm_file_write(output, region->after + buffer->offset, size, error));
    }
    return TSM_OK;
}

/* The file goes once it is read, so that the disk never holds the data twice. */
static tsm_status take_file(tsm_captured *self, uint32_t region, const char *when, tsm_text *data,
                            tsm_error *error) {
    const char *path = tsm_phrase(&self->phrases, "%s/%u.%s", self->folder, region, when);
    TSM_TRY(tsm_file_read(path, self->saved->regions[region].size, data, error));
    unlink(path);
    return TSM_OK;
}

tsm_status tsm_captured_write_buffers(tsm_captured *captured, const char *folder,
                                      tsm_error *error) {
    tsm_status status = TSM_OK;
    for (uint32_t i = 0; status == TSM_OK && i < captured->saved->region_count; i++) {
        const bool has_changed = captured->saved->regions[i].has_changed;
        tsm_text before = {0}, after = {0};
        status = take_file(captured, i, "before", &before, error);
        if (status == TSM_OK && has_changed)
            status = take_file(captured, i, "after", &after, error);
        const region_data region = {i, tsm_text_string(&before),
                                    tsm_text_string(has_changed ? &after : &before), before.length};
        if (status == TSM_OK) status = write_region(captured, &region, folder, error);
        tsm_text_free(&before);
        tsm_text_free(&after);
    }
    return status;
}

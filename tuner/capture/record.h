/* What passes between `tilesmith capture` and the library that it puts into a program. Both come
 * from one build, so the files hold plain structs. They lie in the folder $TILESMITH_CAPTURE:
 *
 *   settings        tsm_capture_settings, which every process maps
 *   profile-ID      one process's launches: tsm_tally_record, each followed by its kernel's name
 *   problems        lines that say why a process could not be watched
 *   saved-HASH/     for the kernel whose linker name has that hash, made by the first to launch it:
 *     launch        tsm_saved_launch, written last
 *     N.before      what region N held before the launch
 *     N.after       and after it, if that differs
 *     refusal       or else why nothing was saved */
#ifndef TSM_CAPTURE_RECORD_H
#define TSM_CAPTURE_RECORD_H

#include <stdatomic.h>

#include "tuner/base/hash.h"
#include "tuner/base/text.h"
#include "tuner/operation/launch.h"

#define TSM_CAPTURE_VARIABLE "TILESMITH_CAPTURE"

enum {
    TSM_CAPTURE_MAX_PARAMETERS = 48,
    TSM_CAPTURE_MAX_PARAMETER_BYTES = 4096,
    TSM_CAPTURE_MAX_REGIONS = 64,
    TSM_CAPTURE_MAX_POINTERS = TSM_CAPTURE_MAX_PARAMETER_BYTES / 8
};

typedef struct tsm_capture_settings {
    _Atomic int64_t bytes_left;
    int64_t launch;     /* which of a kernel's launches to save, from 1; 0 saves none */
    char kernels[8192]; /* each name ends in NUL, and the list in another; empty for all */
} tsm_capture_settings;

/* The launches of one kernel that had the same geometry. */
typedef struct tsm_tally_record {
    tsm_launch launch;
    uint32_t name_size; /* with its NUL */
    uint64_t count, nanoseconds;
    uint64_t first; /* the place of the first among all of the kernel's launches, from 1 */
} tsm_tally_record;

/* An allocation that an argument points into, or a __constant__ or __device__ variable. */
typedef struct tsm_saved_region {
    uint64_t address, size;
    bool has_changed;
    bool holds_addresses; /* of device memory, which is not followed */
    char symbol[254];     /* the variable's linker name; empty for an allocation */
} tsm_saved_region;

typedef struct tsm_saved_pointer {
    uint32_t place; /* in `bytes` */
    uint32_t region;
    uint64_t offset;
} tsm_saved_pointer;

typedef struct tsm_saved_launch {
    tsm_launch launch;
    uint32_t parameter_count, region_count, pointer_count;
    struct {
        uint32_t place, size; /* in `bytes`, where each starts at a multiple of 8 */
    } parameters[TSM_CAPTURE_MAX_PARAMETERS];
    unsigned char bytes[TSM_CAPTURE_MAX_PARAMETER_BYTES + 8 * TSM_CAPTURE_MAX_PARAMETERS];
    tsm_saved_region regions[TSM_CAPTURE_MAX_REGIONS];
    tsm_saved_pointer pointers[TSM_CAPTURE_MAX_POINTERS];
} tsm_saved_launch;

static inline void tsm_saved_folder(const char *folder, const char *linker_name, tsm_text *path) {
    tsm_hash hash = {0};
    char text[TSM_HASH_TEXT_SIZE];
    tsm_hash_add_string(&hash, linker_name);
    tsm_hash_format(hash, text);
    tsm_text_format(path, "%s/saved-%s", folder, text);
}

#endif

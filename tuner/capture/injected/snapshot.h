/* Saves one launch: its arguments, and the memory that they point into, before and after. After a
 * failure the other calls do nothing, and the last one writes the cause down. */
#ifndef TSM_CAPTURE_INJECTED_SNAPSHOT_H
#define TSM_CAPTURE_INJECTED_SNAPSHOT_H

#include "tuner/capture/record.h"

typedef struct tsm_device_memory {
    /* The allocation that holds an address, if one does. */
    bool (*find)(uint64_t address, uint64_t *start, uint64_t *size);
    /* Copies once the stream's earlier work is done, and waits. */
    bool (*read)(void *to, uint64_t from, size_t size, void *stream);
} tsm_device_memory;

typedef struct tsm_snapshot tsm_snapshot;

/* For a launch that tsm_session_claim has granted. NULL when memory runs out. */
tsm_snapshot *tsm_snapshot_open(const char *linker_name, const tsm_launch *launch,
                                const tsm_device_memory *memory, void *stream);

void tsm_snapshot_refuse(tsm_snapshot *snapshot, const char *cause);
void tsm_snapshot_add_parameter(tsm_snapshot *snapshot, const void *value, size_t size);
void tsm_snapshot_add_symbol(tsm_snapshot *snapshot, const char *linker_name, uint64_t address,
                             size_t size);

/* Where the program packs the arguments itself: the buffer in a launch call's `extra`, or NULL. */
const char *tsm_packed_arguments(void *const *extra);

/* Just before the launch. */
void tsm_snapshot_read_inputs(tsm_snapshot *snapshot);

/* Just after it. Frees the snapshot. */
void tsm_snapshot_finish(tsm_snapshot *snapshot);

#endif

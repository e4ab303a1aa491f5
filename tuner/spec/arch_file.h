/* One file of configs/arch, parsed. docs/amd.md describes the keys. */
#ifndef TSM_SPEC_ARCH_FILE_H
#define TSM_SPEC_ARCH_FILE_H

#include "tuner/operation/device.h"
#include "tuner/spec/peaks.h"
#include "tuner/spec/yaml.h"

/* What the blocks on one compute unit share. All zero where the file does not say. */
typedef struct tsm_arch_unit {
    int64_t simds, warps, blocks;
    int64_t registers_per_lane, register_unit, registers_per_thread;
    int64_t scalar_registers, scalar_unit; /* per SIMD; zero where they limit nothing */
    int64_t shared_bytes, shared_unit, shared_reserved, shared_banks;
} tsm_arch_unit;

typedef struct tsm_arch_file {
    tsm_device typical; /* the first of `devices`, without `arch` and `target` */
    tsm_arch_unit unit;
    const tsm_yaml *models, *devices, *memory; /* they live in the arena */
} tsm_arch_file;

/* The name of a file, without .yaml. NULL past the last. */
const char *tsm_arch_file_name(size_t index);

tsm_status tsm_arch_file_read(size_t index, tsm_arena *arena, tsm_arch_file *file,
                              tsm_error *error);

/* Reads the file of exactly this target, less its suffix. False if there is none. What would
 * live in the arena is not kept. */
bool tsm_arch_file_of(const char *target, tsm_arch_file *file);

/* The peaks of one item of `devices`. */
tsm_status tsm_arch_file_peaks(const tsm_yaml *device, tsm_peaks *peaks, tsm_error *error);

/* A target less its suffix: sm_90 for sm_90a, gfx90a for gfx90a:xnack-. */
void tsm_arch_name(const char *target, char arch[32]);

#endif

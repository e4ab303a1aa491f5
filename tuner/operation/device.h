/* What is known of a device, or of a target that stands for one. Plain data: it crosses pipes. */
#ifndef TSM_OPERATION_DEVICE_H
#define TSM_OPERATION_DEVICE_H

#include <stdint.h>

typedef enum tsm_vendor {
    TSM_VENDOR_NVIDIA,
    TSM_VENDOR_AMD,
    TSM_VENDOR_CPU,
    TSM_VENDOR_COUNT
} tsm_vendor;

/* As specs spell it. */
static inline const char *tsm_vendor_name(tsm_vendor vendor) {
    return vendor == TSM_VENDOR_NVIDIA ? "nvidia" : vendor == TSM_VENDOR_AMD ? "amd" : "cpu";
}

typedef struct tsm_device {
    char name[128];
    char arch[32];   /* sm_90, gfx942, cpu32: what results are keyed by */
    char target[64]; /* what the compiler is given, such as sm_90a */
    char driver[64]; /* the driver's version */
    char bus_id[32]; /* the card's PCI address, the same in every process; empty if it has none */
    tsm_vendor vendor;
    int64_t warp_size;
    int64_t max_threads;      /* per block */
    int64_t max_shared_bytes; /* per block, static plus dynamic, after any opt-in */
    int64_t compute_units;
    int64_t cache_bytes;  /* the last level, which a cold timing must flush */
    int64_t memory_bytes; /* 0 if unknown */
} tsm_device;

#endif

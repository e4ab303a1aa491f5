#include "tuner/operation/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

int64_t tsm_block_limit(tsm_vendor vendor, size_t axis) {
    return vendor == TSM_VENDOR_NVIDIA && axis == 2 ? 64 : INT32_MAX;
}

/* HIP counts a grid's threads along an axis in 32 bits. From HIP 7 on it also limits y and z. */
int64_t tsm_grid_limit(tsm_vendor vendor, size_t axis, int64_t block) {
    if (vendor == TSM_VENDOR_NVIDIA && axis > 0) return 65535;
    if (vendor != TSM_VENDOR_AMD) return INT32_MAX;
    const int64_t by_threads = UINT32_MAX / block, by_axis = axis > 0 ? 65536 : INT32_MAX;
    return by_threads < by_axis ? by_threads : by_axis;
}

/* The cpu device runs a cluster's blocks one after another, which suits a kernel that merely asks
 * for one. A kernel that synchronises its cluster does not compile there. */
int64_t tsm_cluster_limit(tsm_vendor vendor, const char *arch) {
    enum { FIRST_WITH_CLUSTERS = 90, MOST_BLOCKS = 16 };
    if (vendor == TSM_VENDOR_CPU) return MOST_BLOCKS;
    if (strncmp(arch, "sm_", 3) != 0) return 1;
    return strtol(arch + 3, NULL, 10) >= FIRST_WITH_CLUSTERS ? MOST_BLOCKS : 1;
}

tsm_status tsm_check_residency(const tsm_launch *launch, int64_t resident_blocks,
                               tsm_error *error) {
    if (!launch->cooperative || tsm_volume(launch->grid) <= (double)resident_blocks) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_REFUSED,
                    "the cooperative grid has %.0f blocks, and the device holds %" PRId64
                    " of them at once",
                    tsm_volume(launch->grid), resident_blocks);
}

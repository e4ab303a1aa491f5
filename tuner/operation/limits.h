/* What each vendor's launches may be, beyond what a device says of itself. */
#ifndef TSM_OPERATION_LIMITS_H
#define TSM_OPERATION_LIMITS_H

#include "tuner/base/status.h"
#include "tuner/operation/device.h"
#include "tuner/operation/launch.h"

/* The most threads of a block along an axis. */
int64_t tsm_block_limit(tsm_vendor vendor, size_t axis);

/* The most blocks along an axis, where a block has `block` threads along it. */
int64_t tsm_grid_limit(tsm_vendor vendor, size_t axis, int64_t block);

/* The most blocks in a cluster; 1 where there are no clusters. */
int64_t tsm_cluster_limit(tsm_vendor vendor, const char *arch);

/* Refuses a cooperative launch of more blocks than the device holds at once. */
tsm_status tsm_check_residency(const tsm_launch *launch, int64_t resident_blocks, tsm_error *error);

#endif

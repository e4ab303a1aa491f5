#include "tuner/compiler/hip/budget.h"

#include "tuner/compiler/hip/target.h"

static long divide_up(long amount, long unit) {
    return (amount + unit - 1) / unit;
}

bool tsm_hip_registers_are_spare(const tsm_hip_comgr *comgr, const char *target,
                                 const tsm_hip_kernel *kernel) {
    const long unit_bytes = tsm_hip_target_fact(comgr, target, "LocalMemorySize");
    const long simds = tsm_hip_target_fact(comgr, target, "EUsPerCU");
    const long unit_waves = tsm_hip_target_fact(comgr, target, "MaxWavesPerCU");
    const long registers = tsm_hip_target_fact(comgr, target, "TotalNumVGPRs");
    const long granule = tsm_hip_target_fact(comgr, target, "VGPRAllocGranule");
    const tsm_resources *used = &kernel->resources;
    if (!simds || !granule || used->shared_bytes <= 0 || used->registers <= 0) return false;

    const long block_waves = divide_up(kernel->max_threads, tsm_hip_target_lanes(target));
    const long waves_by_memory = divide_up(unit_bytes / used->shared_bytes * block_waves, simds);
    const long waves_by_registers = registers / granule / divide_up(used->registers, granule);
    return waves_by_memory < unit_waves / simds && waves_by_registers >= waves_by_memory;
}

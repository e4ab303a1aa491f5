#include "tuner/explain/residency.h"

/* The most of one resource, alone, with which a unit holds `blocks`; -1 if `used` is no more. */
static int32_t most_for(const char *arch, tsm_resources *alone, int32_t *resource, int32_t used,
                        int64_t threads, int blocks) {
    int32_t low = 0, high = used;
    while (low < high) {
        tsm_occupancy occupancy;
        *resource = low + (high - low + 1) / 2;
        tsm_arch_occupancy(arch, alone, threads, &occupancy);
        if (occupancy.blocks >= blocks)
            low = *resource;
        else
            high = *resource - 1;
    }
    *resource = 0;
    return low < used ? low : -1;
}

static void lift_by_resources(const char *arch, const tsm_resources *used, int64_t threads,
                              tsm_residency *self) {
    const int blocks = self->occupancy.blocks + 1;
    tsm_resources alone = {0}, eased = *used;
    self->registers = most_for(arch, &alone, &alone.registers, used->registers, threads, blocks);
    self->scalar_registers =
        most_for(arch, &alone, &alone.scalar_registers, used->scalar_registers, threads, blocks);
    self->shared_bytes =
        most_for(arch, &alone, &alone.shared_bytes, used->shared_bytes, threads, blocks);
    if (self->registers >= 0) eased.registers = self->registers;
    if (self->scalar_registers >= 0) eased.scalar_registers = self->scalar_registers;
    if (self->shared_bytes >= 0) eased.shared_bytes = self->shared_bytes;
    tsm_occupancy occupancy;
    tsm_arch_occupancy(arch, &eased, threads, &occupancy);
    self->lifted = occupancy.fraction;
}

static void lift_by_block_size(const tsm_device *device, const tsm_resources *used, int64_t threads,
                               tsm_residency *self) {
    const int64_t size = device->warp_size, whole = threads + tsm_idle_lanes(threads, size);
    for (int64_t step = 2; step / 2 * size < device->max_threads; step++) {
        const int64_t other = whole + (step % 2 ? 1 : -1) * (step / 2) * size;
        tsm_occupancy occupancy;
        tsm_arch_occupancy(device->arch, used, other, &occupancy);
        if (occupancy.fraction <= self->occupancy.fraction) continue;
        self->threads = (int32_t)other;
        self->lifted = occupancy.fraction;
        return;
    }
}

tsm_residency tsm_residency_of(const tsm_device *device, const tsm_resources *resources,
                               int64_t threads, int64_t blocks) {
    tsm_residency self = {
        .registers = -1, .scalar_registers = -1, .shared_bytes = -1, .threads = -1};
    self.is_known = tsm_arch_occupancy(device->arch, resources, threads, &self.occupancy);
    if (!self.is_known) return self;
    tsm_occupancy unhindered;
    tsm_arch_occupancy(device->arch, &(tsm_resources){0}, threads, &unhindered);
    if (unhindered.blocks > self.occupancy.blocks)
        lift_by_resources(device->arch, resources, threads, &self);
    else if (self.occupancy.fraction < 1)
        lift_by_block_size(device, resources, threads, &self);
    self.wave_blocks = self.occupancy.blocks * device->compute_units;
    if (!self.wave_blocks) return self;
    self.waves = (blocks - 1) / self.wave_blocks + 1;
    self.last_wave_blocks = (blocks - 1) % self.wave_blocks + 1;
    self.wave_waste = 1 - (double)blocks / ((double)self.waves * (double)self.wave_blocks);
    return self;
}

/* How many blocks a compute unit holds. One rule serves both vendors: a warp takes its registers
 * from one SIMD's file, a block takes its shared memory from the unit's, and both are handed out in
 * whole allocation units. */
#include "tuner/spec/arch.h"
#include "tuner/spec/arch_file.h"

static int64_t round_up(int64_t value, int64_t unit) {
    return unit > 1 ? (value + unit - 1) / unit * unit : value;
}

/* How many `wanted` fit in `available`. A figure that is zero or unknown limits nothing. */
static int64_t fit(int64_t available, int64_t wanted, int64_t unit) {
    return available > 0 && wanted > 0 ? available / round_up(wanted, unit) : INT32_MAX;
}

static void limit_to(tsm_occupancy *occupancy, int64_t blocks, const char *limit) {
    if (blocks >= occupancy->blocks) return;
    occupancy->blocks = (int)blocks;
    occupancy->limit = limit;
}

bool tsm_arch_occupancy(const char *arch, const tsm_resources *resources, int64_t block_threads,
                        tsm_occupancy *occupancy) {
    tsm_arch_file file;
    if (!tsm_arch_file_of(arch, &file) || file.unit.warps == 0) return false;
    const tsm_device *device = &file.typical;
    const tsm_arch_unit *unit = &file.unit;
    *occupancy = (tsm_occupancy){.limit = "block size"};
    if (block_threads < 1 || block_threads > device->max_threads) return true;
    const int64_t warps = round_up(block_threads, device->warp_size) / device->warp_size;
    const int64_t shared = resources->shared_bytes > 0 ? resources->shared_bytes : 0;

    /* On a tie the earlier limit is named, since easing only the later one would gain nothing. */
    occupancy->blocks = (int)(unit->warps / warps);
    if (unit->warps % warps == 0) occupancy->limit = "warp slots";
    limit_to(occupancy, unit->blocks, "block size");
    limit_to(occupancy,
             resources->registers > unit->registers_per_thread
                 ? 0
                 : fit(unit->registers_per_lane, resources->registers, unit->register_unit) *
                       unit->simds / warps,
             "registers");
    limit_to(occupancy,
             fit(unit->scalar_registers, resources->scalar_registers, unit->scalar_unit) *
                 unit->simds / warps,
             "scalar registers");
    limit_to(occupancy,
             shared > device->max_shared_bytes
                 ? 0
                 : fit(unit->shared_bytes, shared + unit->shared_reserved, unit->shared_unit),
             "shared memory");
    occupancy->fraction = (double)(occupancy->blocks * warps) / (double)unit->warps;
    return true;
}

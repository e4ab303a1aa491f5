#include "tuner/driver/cpu/warp.h"

#include <string.h>

bool tsm_cpu_same_place(const struct tsm_cpu_wait *a, const struct tsm_cpu_wait *b) {
    return a->line == b->line && (a->file == b->file || strcmp(a->file, b->file) == 0);
}

static uint64_t combine(enum tsm_cpu_operation operation, uint64_t a, uint64_t b) {
    switch (operation) {
    case TSM_CPU_MIN: return (int64_t)a < (int64_t)b ? a : b;
    case TSM_CPU_MAX: return (int64_t)a > (int64_t)b ? a : b;
    case TSM_CPU_ADD: return a + b;
    case TSM_CPU_AND: return a & b;
    case TSM_CPU_XOR: return a ^ b;
    default: return a | b;
    }
}

/* The result of a vote, match or reduction for one lane, over `others`. */
static uint64_t gather(const tsm_cpu_warp *warp, const struct tsm_cpu_wait *own, uint64_t others) {
    uint64_t result = 0;
    bool is_first = true;
    TSM_EACH_LANE(lane, others) {
        uint64_t value = warp->waits[lane].value;
        if (own->operation == TSM_CPU_BALLOT) value <<= lane;
        if (own->operation == TSM_CPU_MATCH) value = (uint64_t)(value == own->value) << lane;
        result = is_first ? value : combine(own->operation, result, value);
        is_first = false;
    }
    return result;
}

static void release(tsm_cpu_warp *warp, uint64_t group) {
    uint64_t gathered_over = 0, gathered = 0;
    TSM_EACH_LANE(lane, group) {
        const struct tsm_cpu_wait *own = &warp->waits[lane];
        if (own->operation == TSM_CPU_SHUFFLE) {
            /* A lane that takes no part reads as 0, as it does on AMD. */
            const unsigned source = own->source_lane % TSM_CPU_MAX_LANES;
            warp->results[lane] = group >> source & 1 ? warp->waits[source].value : 0;
            continue;
        }
        const uint64_t others = own->mask ? group & own->mask : group;
        if (others != gathered_over || own->operation == TSM_CPU_MATCH)
            gathered = gather(warp, own, others);
        gathered_over = others;
        warp->results[lane] = gathered;
    }
    warp->meeting &= ~group;
    warp->runnable |= group;
}

/* Whether a lane waits for the lanes of its mask wherever they are, as on NVIDIA. Otherwise it
 * meets those that are at the same place, as lanes in lockstep do. */
static bool goes_by_mask(const tsm_cpu_warp *warp, uint64_t lane, unsigned width) {
    return width == 32 && warp->waits[lane].mask >> lane & 1;
}

static uint64_t group_of(const tsm_cpu_warp *warp, uint64_t leader, unsigned width) {
    const struct tsm_cpu_wait *own = &warp->waits[leader];
    const bool by_mask = goes_by_mask(warp, leader, width);
    uint64_t group = 0;
    TSM_EACH_LANE(lane, by_mask ? warp->meeting & own->mask : warp->meeting) {
        const struct tsm_cpu_wait *other = &warp->waits[lane];
        if (other->operation == own->operation &&
            (by_mask ? !((other->mask ^ own->mask) & warp->live) : tsm_cpu_same_place(own, other)))
            group |= UINT64_C(1) << lane;
    }
    return group;
}

bool tsm_cpu_warp_resolve(tsm_cpu_warp *warp, unsigned width) {
    uint64_t earliest = 0;
    int earliest_line = 0;
    for (uint64_t left = warp->meeting; left;) {
        const uint64_t leader = (uint64_t)__builtin_ctzll(left);
        const struct tsm_cpu_wait *own = &warp->waits[leader];
        const uint64_t group = group_of(warp, leader, width);
        const uint64_t awaited = own->mask ? warp->live & own->mask : warp->live;
        if (!(awaited & ~group)) {
            release(warp, group);
        } else if (!goes_by_mask(warp, leader, width) && (!earliest || own->line < earliest_line)) {
            earliest = group;
            earliest_line = own->line;
        }
        left &= ~group;
    }
    /* The lanes have diverged. Those furthest behind in the source go on, and may catch up. */
    if (!warp->runnable) release(warp, earliest);
    return warp->runnable;
}

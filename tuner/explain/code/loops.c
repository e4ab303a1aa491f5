#include "tuner/explain/code/loops.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"

/* A ring of stages repeats within one of these periods. */
enum { FIRST_TRIPS = 8, SHORT_PERIOD = 12, LONG_PERIOD = 120, MAX_GAPS = 1 << 20 };

bool tsm_loops_create(tsm_loops *loops, size_t loop_count) {
    *loops = (tsm_loops){.weight = 1, .trips = calloc(loop_count + 1, sizeof(uint64_t))};
    return loops->trips;
}

static void end_watch(tsm_loops *loops) {
    tsm_loop_watch *watch = &loops->watches[--loops->watch_count];
    loops->weight = watch->outer_weight;
    tsm_registers_free(&watch->before[0]);
    tsm_registers_free(&watch->before[1]);
    if (!loops->watch_count) loops->gap_count = 0;
}

void tsm_loops_free(tsm_loops *loops) {
    while (loops->watch_count) end_watch(loops);
    free(loops->trips);
    free(loops->gaps);
}

/* A list that is full stays full, and no period that ends then is trusted. */
void tsm_loops_note_comparison(tsm_loops *loops, const uint64_t *a, const uint64_t *b,
                               uint64_t lanes) {
    if (!loops->watch_count || loops->gap_count >= MAX_GAPS) return;
    if (!TSM_RESERVE(loops->gaps, loops->gap_capacity, loops->gap_count + TSM_MAX_LANES)) {
        loops->gap_count = MAX_GAPS;
        return;
    }
    TSM_FOR_LANES(lane, lanes) loops->gaps[loops->gap_count++] = (int64_t)(a[lane] - b[lane]);
}

static bool start_period(tsm_loops *loops, tsm_loop_watch *watch, const tsm_registers *registers) {
    const unsigned period = watch->periods_seen;
    tsm_registers *copy = &watch->before[period];
    watch->ends_at = loops->trips[watch->head.loop] + watch->period;
    watch->gaps_before[period] = loops->gap_count;
    watch->path_before[period] = loops->path;
    if (!copy->values && !tsm_registers_create(copy, registers->count, registers->lanes))
        return false;
    memcpy(copy->values, registers->values, copy->count * copy->lanes * sizeof *copy->values);
    memcpy(copy->unknown, registers->unknown, copy->count * sizeof *copy->unknown);
    loops->work += copy->count * copy->lanes / 4;
    return true;
}

static uint64_t magnitude(int64_t value) {
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

/* How many more periods are sure to go as the last two did. UINT64_MAX: all of them. */
static uint64_t periods_alike(const tsm_loops *loops, const tsm_loop_watch *watch) {
    const size_t first = watch->gaps_before[0], second = watch->gaps_before[1];
    if (loops->gap_count >= MAX_GAPS || second - first != loops->gap_count - second) return 0;
    if (watch->path_before[1] - watch->path_before[0] != loops->path - watch->path_before[1])
        return 0;
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < second - first; i++) {
        const int64_t earlier = loops->gaps[first + i], later = loops->gaps[second + i];
        if (earlier == later) continue;
        if (!later) return 0;
        if ((later > earlier) == (later > 0)) continue;
        const uint64_t step = magnitude((int64_t)((uint64_t)later - (uint64_t)earlier));
        const uint64_t periods = (magnitude(later) - 1) / step;
        if (periods < fewest) fewest = periods;
    }
    return fewest;
}

/* The lanes of a register that are known now, and did not change by the same amount twice. */
static uint64_t uneven_lanes(const tsm_loop_watch *watch, const tsm_registers *now, size_t index) {
    const tsm_registers *first = &watch->before[0], *second = &watch->before[1];
    const uint64_t known = ~now->unknown[index] & tsm_low_bits(now->lanes);
    uint64_t uneven = known & (first->unknown[index] | second->unknown[index]);
    TSM_FOR_LANES(lane, known) {
        const size_t at = index * now->lanes + lane;
        if (now->values[at] - second->values[at] != second->values[at] - first->values[at])
            uneven |= UINT64_C(1) << lane;
    }
    return uneven;
}

static bool is_even(const tsm_loop_watch *watch, const tsm_registers *now) {
    for (size_t i = 0; i < now->count; i++)
        if (uneven_lanes(watch, now, i)) return false;
    return true;
}

static void move_on(const tsm_loop_watch *watch, uint64_t periods, tsm_registers *registers) {
    for (size_t i = 0; i < registers->count; i++) {
        if (uneven_lanes(watch, registers, i)) registers->unknown[i] = UINT64_MAX;
        TSM_FOR_LANES(lane, ~registers->unknown[i] & tsm_low_bits(registers->lanes)) {
            const size_t at = i * registers->lanes + lane;
            const uint32_t step = registers->values[at] - watch->before[1].values[at];
            registers->values[at] += (uint32_t)periods * step;
        }
    }
}

/* Returns whether the watch goes on. */
static bool end_period(tsm_loops *loops, tsm_loop_watch *watch, tsm_registers *registers) {
    watch->periods_seen++;
    if (watch->periods_seen == 1) return start_period(loops, watch, registers);
    if (watch->periods_seen == 3) return false;
    const uint64_t alike = periods_alike(loops, watch);
    if (watch->period == SHORT_PERIOD && (!alike || !is_even(watch, registers))) {
        watch->period = LONG_PERIOD;
        watch->periods_seen = 0;
        return start_period(loops, watch, registers);
    }
    loops->is_endless = alike == UINT64_MAX;
    if (alike < 2 || loops->is_endless) return false;
    move_on(watch, alike - 1, registers);
    watch->ends_at += watch->period;
    loops->weight *= (double)alike;
    loops->path += alike;
    loops->has_skipped = true;
    return true;
}

static bool contains(const tsm_rank *loop, const tsm_rank *instruction) {
    return instruction->rank >= loop->rank && instruction->rank <= loop->loop_end;
}

void tsm_loops_arrive(tsm_loops *loops, const tsm_rank *head, bool again, bool may_skip,
                      tsm_registers *registers) {
    tsm_loop_watch *watch = NULL;
    while (loops->watch_count && !watch) {
        watch = &loops->watches[loops->watch_count - 1];
        if (contains(&watch->head, head) && (again || watch->head.loop != head->loop)) break;
        end_watch(loops);
        watch = NULL;
    }
    uint64_t *trips = &loops->trips[head->loop];
    *trips = again ? *trips + 1 : 0;
    if (watch && watch->head.loop == head->loop) {
        if (*trips == watch->ends_at && !end_period(loops, watch, registers)) end_watch(loops);
    } else if (may_skip && *trips >= FIRST_TRIPS && loops->watch_count < TSM_MAX_WATCHES) {
        watch = &loops->watches[loops->watch_count++];
        *watch =
            (tsm_loop_watch){.head = *head, .period = SHORT_PERIOD, .outer_weight = loops->weight};
        if (!start_period(loops, watch, registers)) end_watch(loops);
    }
}

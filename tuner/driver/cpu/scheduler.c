#include "tuner/driver/cpu/scheduler.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/random.h"
#include "tuner/driver/cpu/fiber.h"
#include "tuner/driver/cpu/memory.h"
#include "tuner/driver/cpu/warp.h"

/* CUDA allows a thread 512 KiB of local memory. Only the pages in use take room. */
enum { STACK_BYTES = 640 << 10, MAX_WARPS = TSM_CPU_MAX_THREADS / 32 };

typedef struct thread {
    struct tsm_cpu_index index;
    tsm_fiber fiber; /* NULL until it starts */
} thread;

struct tsm_cpu_scheduler {
    const tsm_cpu_grid *grid;
    unsigned width, thread_count, warp_count;
    thread threads[TSM_CPU_MAX_THREADS];
    tsm_cpu_warp warps[MAX_WARPS];
    unsigned order[MAX_WARPS];
    bool lanes_descend;
    unsigned ran_to_end; /* threads of this block that ended without a `return;` */

    /* A fiber whose thread has ended waits here for another, so most blocks need only a few. */
    char *stacks[TSM_CPU_MAX_THREADS];
    tsm_fiber idle[TSM_CPU_MAX_THREADS];
    size_t stack_count, stacks_in_use, idle_count;

    tsm_fiber own, stopped;
    const struct tsm_cpu_wait *reason; /* why the fiber stopped; NULL if its thread ended */
    uint64_t result;
};

tsm_cpu_scheduler *tsm_cpu_scheduler_create(void) {
    return calloc(1, sizeof(tsm_cpu_scheduler));
}

void tsm_cpu_scheduler_free(tsm_cpu_scheduler *scheduler) {
    for (size_t i = 0; scheduler && i < scheduler->stack_count; i++)
        tsm_guarded_free(scheduler->stacks[i], STACK_BYTES);
    free(scheduler);
}

/* This and the next function run on fibers. */
static unsigned long long stop(void *scheduler, const struct tsm_cpu_wait *reason) {
    tsm_cpu_scheduler *self = scheduler;
    self->reason = reason;
    tsm_fiber_switch(&self->stopped, self->own);
    return self->result;
}

static void serve_threads(void *scheduler) {
    const tsm_cpu_scheduler *self = scheduler;
    for (;;) {
        self->grid->kernel->call(self->grid->arguments);
        stop(scheduler, NULL);
    }
}

static tsm_status add_fiber(tsm_cpu_scheduler *self, tsm_error *error) {
    const size_t next = self->stacks_in_use;
    if (next == self->stack_count) {
        TSM_TRY(tsm_guarded_allocate(STACK_BYTES, &self->stacks[next], error));
        self->stack_count++;
    }
    self->stacks_in_use++;
    /* Stacks that all began at one offset would compete for the same lines of the cache. */
    const size_t size = STACK_BYTES - next * 320 % 32768;
    self->idle[self->idle_count++] =
        tsm_fiber_create(self->stacks[next], size, serve_threads, self);
    return TSM_OK;
}

static tsm_status fault(const tsm_cpu_scheduler *self, const struct tsm_cpu_wait *place,
                        tsm_error *error) {
    const struct tsm_cpu_index *block = &self->grid->state->block;
    tsm_error_prefix(error, "%s:%d: in block (%u, %u, %u), ", place->file, place->line, block->x,
                     block->y, block->z);
    return TSM_ERROR_FAULT;
}

/* Runs one thread until it stops. */
static tsm_status step(tsm_cpu_scheduler *self, unsigned warp_number, unsigned lane,
                       tsm_error *error) {
    tsm_cpu_warp *warp = &self->warps[warp_number];
    const unsigned number = warp_number * self->width + lane;
    thread *running = &self->threads[number];
    if (!running->fiber) {
        if (!self->idle_count) TSM_TRY(add_fiber(self, error));
        running->fiber = self->idle[--self->idle_count];
    }
    struct tsm_cpu_state *state = self->grid->state;
    state->thread = running->index;
    state->lane = lane;
    state->returned = 0;
    self->result = warp->results[lane];
    tsm_fiber_switch(&self->own, running->fiber);

    const uint64_t bit = UINT64_C(1) << lane;
    const struct tsm_cpu_wait *reason = self->reason;
    running->fiber = reason ? self->stopped : NULL;
    if (!reason) {
        self->idle[self->idle_count++] = self->stopped;
        self->ran_to_end += !state->returned;
        warp->live &= ~bit;
    } else if (reason->operation == TSM_CPU_TRAP) {
        tsm_error_set(error, TSM_ERROR_FAULT, "thread %u: %s", number,
                      (const char *)(uintptr_t)reason->value);
        return fault(self, reason, error);
    } else if (reason->operation == TSM_CPU_YIELD) {
        return TSM_OK;
    } else {
        warp->waits[lane] = *reason;
        if (reason->operation != TSM_CPU_BARRIER) warp->meeting |= bit;
    }
    warp->runnable &= ~bit;
    return TSM_OK;
}

/* Runs a warp until each lane has ended or is at a barrier, or one has given way. */
static tsm_status run_warp(tsm_cpu_scheduler *self, unsigned number, tsm_error *error) {
    tsm_cpu_warp *warp = &self->warps[number];
    for (;;) {
        for (uint64_t left = warp->runnable; left;) {
            const int lane =
                self->lanes_descend ? 63 - __builtin_clzll(left) : __builtin_ctzll(left);
            left &= ~(UINT64_C(1) << lane);
            TSM_TRY(step(self, number, (unsigned)lane, error));
        }
        if (warp->runnable || !warp->meeting) return TSM_OK;
        if (!tsm_cpu_warp_resolve(warp, self->width)) break;
    }
    const int lane = __builtin_ctzll(warp->meeting);
    tsm_error_set(error, TSM_ERROR_FAULT,
                  "deadlock: lane %d of warp %u waits here for the lanes of mask 0x%08x, and not "
                  "all of them come",
                  lane, number, (unsigned)warp->waits[lane].mask);
    return fault(self, &warp->waits[lane], error);
}

/* Every live thread is at a barrier. Lets them through, and sets `any` unless there are none. */
static tsm_status pass_barrier(tsm_cpu_scheduler *self, bool *any, tsm_error *error) {
    const struct tsm_cpu_wait *first = NULL, *other = NULL;
    unsigned here = 0;
    uint64_t votes = 0;
    for (tsm_cpu_warp *warp = self->warps; warp < self->warps + self->warp_count; warp++) {
        TSM_EACH_LANE(lane, warp->live) {
            const struct tsm_cpu_wait *wait = &warp->waits[lane];
            if (!first) first = wait;
            if (tsm_cpu_same_place(first, wait))
                here++;
            else
                other = wait;
            votes += wait->value;
        }
    }
    *any = first;
    if (first && (other || self->ran_to_end)) {
        if (other)
            tsm_error_set(error, TSM_ERROR_FAULT, "others wait at %s:%d", other->file, other->line);
        else
            tsm_error_set(error, TSM_ERROR_FAULT, "%u ran to the kernel's end without it",
                          self->ran_to_end);
        tsm_error_prefix(error, "not all threads reach this barrier: %u of %u are here, and ", here,
                         self->thread_count);
        return fault(self, first, error);
    }
    for (tsm_cpu_warp *warp = self->warps; warp < self->warps + self->warp_count; warp++) {
        warp->runnable = warp->live;
        TSM_EACH_LANE(lane, warp->live) warp->results[lane] = votes;
    }
    return TSM_OK;
}

/* An even turn and the next run each pair of warps, and of lanes, in both orders. */
static void choose_order(tsm_cpu_scheduler *self, uint64_t turn) {
    const unsigned count = self->warp_count;
    self->lanes_descend = turn % 2 == 0;
    for (unsigned i = 0; i < count; i++) self->order[i] = self->lanes_descend ? count - 1 - i : i;
    if (turn % 4 < 2) return;
    /* Turns 2 and 3 share a shuffle, which one of them runs backwards. */
    tsm_random random = {turn / 2};
    unsigned shuffled[MAX_WARPS] = {0};
    for (unsigned i = 0; i < count; i++) {
        const uint64_t place = tsm_random_below(&random, i + 1);
        shuffled[i] = shuffled[place];
        shuffled[place] = i;
    }
    for (unsigned i = 0; i < count; i++) self->order[i] = shuffled[self->order[i]];
}

static void start_block(tsm_cpu_scheduler *self, uint64_t turn) {
    const tsm_cpu_grid *grid = self->grid;
    /* In every float type, the first is NaN and the second is huge, which a maximum won't hide. */
    const int garbage = turn % 3 != 1 ? 0xff : 0x7b;
    memset(grid->static_shared, garbage, grid->static_shared_bytes);
    memset(grid->dynamic_shared, garbage, grid->launch.shared_bytes);
    choose_order(self, turn);
    self->ran_to_end = 0;
    for (unsigned i = 0; i < self->warp_count; i++) {
        const unsigned left = self->thread_count - i * self->width;
        tsm_cpu_warp *warp = &self->warps[i];
        const unsigned lanes = left < self->width ? left : self->width;
        warp->live = lanes < 64 ? (UINT64_C(1) << lanes) - 1 : UINT64_MAX;
        warp->runnable = warp->live;
        warp->meeting = 0;
    }
}

static tsm_status run_block(tsm_cpu_scheduler *self, tsm_error *error) {
    for (bool going = true; going;) {
        bool gave_way = false;
        for (unsigned i = 0; i < self->warp_count; i++) {
            TSM_TRY(run_warp(self, self->order[i], error));
            gave_way |= self->warps[self->order[i]].runnable != 0;
        }
        if (!gave_way) TSM_TRY(pass_barrier(self, &going, error));
    }
    return TSM_OK;
}

static struct tsm_cpu_index index_of(uint64_t number, const uint32_t size[3]) {
    return (struct tsm_cpu_index){number % size[0], number / size[0] % size[1],
                                  number / size[0] / size[1]};
}

tsm_status tsm_cpu_scheduler_run(tsm_cpu_scheduler *scheduler, const tsm_cpu_grid *grid,
                                 tsm_error *error) {
    const uint32_t *block = grid->launch.block, *blocks = grid->launch.grid;
    struct tsm_cpu_state *state = grid->state;
    state->block_size = (struct tsm_cpu_index){block[0], block[1], block[2]};
    state->grid_size = (struct tsm_cpu_index){blocks[0], blocks[1], blocks[2]};
    state->scheduler = scheduler;
    state->wait = stop;
    scheduler->grid = grid;
    scheduler->width = state->lanes;
    scheduler->thread_count = block[0] * block[1] * block[2];
    scheduler->warp_count = (scheduler->thread_count + state->lanes - 1) / state->lanes;
    scheduler->stacks_in_use = scheduler->idle_count = 0;
    for (unsigned i = 0; i < scheduler->thread_count; i++)
        scheduler->threads[i] = (thread){index_of(i, block), NULL};
    for (uint64_t i = 0; i < (uint64_t)blocks[0] * blocks[1] * blocks[2]; i++) {
        state->block = index_of(i, blocks);
        start_block(scheduler, grid->turn + i);
        TSM_TRY(run_block(scheduler, error));
    }
    return TSM_OK;
}

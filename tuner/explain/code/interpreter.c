#include "tuner/explain/code/interpreter.h"

#include <stdlib.h>

#include "tuner/explain/code/loops.h"

/* A warp gives way after a turn, in case it waits for another. Loops are skipped only once a part
 * of the work is spent, so that small shapes are counted whole. */
enum { STEPS_IN_A_TURN = 1 << 14, PARTS_OF_THE_WORK = 12 };

/* Lanes that are at the same instruction. */
typedef struct lane_group {
    size_t at;
    uint64_t lanes;
} lane_group;

typedef struct warp_state {
    size_t first_thread;
    tsm_registers registers;
    tsm_loops loops;
    lane_group groups[TSM_MAX_LANES]; /* by falling rank, so that the last runs next */
    size_t group_count;
    uint64_t work, guesses;
} warp_state;

typedef struct interpreter {
    const tsm_kernel_code *code;
    const tsm_run_options *options;
    tsm_block_run *run;
    tsm_rank *ranks;
    tsm_block_memory memory;
    warp_state *warps;
    size_t warp_count;
    tsm_lane_values sources[TSM_MAX_SOURCES];
} interpreter;

static uint64_t exchange(const tsm_instruction *instruction, const warp_state *warp,
                         tsm_lane_values *sources, uint64_t active, uint64_t *results) {
    const tsm_registers *registers = &warp->registers;
    const uint64_t unknown_values = tsm_operand_unknown(registers, &instruction->sources[0]);
    if (instruction->opcode == TSM_OP_BALLOT) {
        const uint64_t votes = tsm_operand_truth(registers, &instruction->sources[0]) & active;
        TSM_FOR_LANES(lane, active) results[lane] = votes;
        return unknown_values & active ? active : 0;
    }
    uint64_t unknown = tsm_operand_unknown(registers, &instruction->sources[1]);
    TSM_FOR_LANES(lane, active) {
        uint64_t from = sources[1][lane] % registers->lanes;
        if (instruction->opcode == TSM_OP_FIRST_LANE) from = (uint64_t)__builtin_ctzll(active);
        results[lane] = sources[0][from];
        unknown |= (unknown_values >> from & 1) << lane;
    }
    return unknown;
}

static uint64_t unknown_results(const tsm_instruction *instruction,
                                const tsm_registers *registers) {
    uint64_t of[TSM_MAX_SOURCES];
    for (size_t i = 0; i < TSM_MAX_SOURCES; i++)
        of[i] = tsm_operand_unknown(registers, &instruction->sources[i]);
    if (instruction->opcode != TSM_OP_SELECT || of[0] == of[1])
        return of[0] | of[1] | of[2] | of[3];
    const uint64_t takes_first = tsm_operand_truth(registers, &instruction->sources[2]);
    return (of[0] & takes_first) | (of[1] & ~takes_first) | of[2];
}

/* A compiler that wants only the low word of a wide sum leaves anything in the high words. */
static uint64_t unknown_low_words(const tsm_instruction *instruction,
                                  const tsm_registers *registers, uint64_t unknown) {
    const tsm_opcode opcode = instruction->opcode;
    const bool carries_upwards =
        opcode <= TSM_OP_MULTIPLY || opcode == TSM_OP_MULTIPLY_ADD || opcode == TSM_OP_SHIFT_LEFT;
    if (!unknown || !carries_upwards || instruction->type.is_float) return unknown;
    uint64_t low = 0;
    for (const tsm_code_operand *source = instruction->sources;
         source < instruction->sources + TSM_MAX_SOURCES; source++)
        if (source->words) low |= registers->unknown[source->index];
    return low;
}

static bool compares_integers(const tsm_instruction *instruction) {
    const tsm_opcode opcode = instruction->opcode;
    if (instruction->type.is_float) return false;
    return opcode == TSM_OP_COMPARE || opcode == TSM_OP_MINIMUM || opcode == TSM_OP_MAXIMUM;
}

/* Scalars are worked out even from what is unknown, since they hold the guessed masks of lanes. */
static void calculate(interpreter *self, warp_state *warp, const tsm_instruction *instruction,
                      uint64_t active) {
    tsm_registers *registers = &warp->registers;
    const bool exchanges = instruction->opcode > TSM_OP_SELECT;
    const uint64_t unknown_in_part = unknown_results(instruction, registers);
    uint64_t unknown = unknown_low_words(instruction, registers, unknown_in_part);
    if (!instruction->is_scalar && !exchanges && !(active & ~unknown)) {
        tsm_operand_write(registers, &instruction->destination, active, NULL, active);
        return;
    }
    const unsigned lanes = instruction->is_scalar && !exchanges ? 1 : registers->lanes;
    tsm_lane_values results;
    for (size_t i = 0; i < TSM_MAX_SOURCES && instruction->sources[i].kind; i++)
        tsm_operand_read(registers, &instruction->sources[i], lanes, self->sources[i]);
    if (exchanges)
        unknown = exchange(instruction, warp, self->sources, active, results);
    else
        tsm_compute(instruction, self->sources, lanes, results);
    if (compares_integers(instruction))
        tsm_loops_note_comparison(&warp->loops, self->sources[0], self->sources[1],
                                  active & ~unknown);
    tsm_operand_write(registers, &instruction->destination, active, results, unknown);
    if (!exchanges && unknown != unknown_in_part && instruction->destination.words > 1)
        registers->unknown[instruction->destination.index + 1] |=
            instruction->is_scalar ? UINT64_MAX : unknown_in_part & active;
    warp->work += lanes;
}

static void forget(warp_state *warp, const tsm_instruction *instruction, uint64_t active) {
    for (size_t i = 0; i < instruction->data_count; i++)
        tsm_operand_write(&warp->registers, &instruction->data[i], active, NULL, active);
}

static void load(interpreter *self, warp_state *warp, const tsm_instruction *instruction,
                 const uint64_t *addresses, uint64_t active, uint64_t unaddressed) {
    const size_t size = instruction->element_bytes;
    for (size_t i = 0; i < instruction->data_count; i++) {
        const tsm_number_type type = {(uint8_t)(size * 8), instruction->type.is_signed};
        tsm_lane_values values;
        uint64_t unknown = unaddressed;
        TSM_FOR_LANES(lane, active) {
            if (!tsm_block_memory_load(&self->memory, warp->first_thread + lane,
                                       addresses[lane] + i * size, size, &values[lane]))
                unknown |= UINT64_C(1) << lane;
            values[lane] = tsm_extend(values[lane], type);
            warp->work += 3;
        }
        tsm_operand_write(&warp->registers, &instruction->data[i], active, values, unknown);
    }
}

static void store(interpreter *self, warp_state *warp, const tsm_instruction *instruction,
                  const uint64_t *addresses, uint64_t addressed) {
    const size_t size = instruction->element_bytes;
    for (size_t i = 0; i == 0 || i < instruction->data_count; i++) {
        tsm_lane_values values;
        uint64_t known = 0;
        if (instruction->data_count)
            known = addressed & ~tsm_operand_unknown(&warp->registers, &instruction->data[i]);
        if (known)
            tsm_operand_read(&warp->registers, &instruction->data[i], warp->registers.lanes,
                             values);
        if (!known && !tsm_block_memory_knows(&self->memory, instruction->space)) continue;
        TSM_FOR_LANES(lane, addressed) {
            const uint64_t *value = known >> lane & 1 ? &values[lane] : NULL;
            /* Skipping trips would leave behind a counter that is kept in memory. */
            if (value && instruction->space == TSM_SPACE_LOCAL) warp->loops.path += *value;
            tsm_block_memory_store(&self->memory, warp->first_thread + lane,
                                   addresses[lane] + i * size, size, value);
            warp->work += 2;
        }
    }
}

static void report(const interpreter *self, const warp_state *warp, size_t at, uint64_t *addresses,
                   uint64_t active, bool is_addressed) {
    const tsm_instruction *instruction = &self->code->instructions[at];
    tsm_access access = {.instruction = at,
                         .space = instruction->space,
                         .is_write = instruction->opcode == TSM_OP_STORE,
                         .is_matrix = instruction->is_matrix_access,
                         .is_copy = instruction->is_copy,
                         .bytes = instruction->access_bytes,
                         .lanes = active,
                         .addresses = is_addressed ? addresses : NULL,
                         .weight = warp->loops.weight};
    if (access.space == TSM_SPACE_GENERIC)
        access.space = tsm_space_of(is_addressed ? addresses[__builtin_ctzll(active)] : 0);
    /* Of accesses that the assembler has merged, any one may be the one that is kept. */
    const bool is_merged = access.space == TSM_SPACE_SHARED && instruction->data_count &&
                           access.bytes > instruction->data_count * instruction->element_bytes;
    const uint64_t kept =
        (TSM_SPACE_BASE(1) - 1) & (is_merged ? -(uint64_t)access.bytes : UINT64_MAX);
    TSM_FOR_LANES(lane, active) addresses[lane] &= kept;
    self->options->observe(self->options->observer, &access);
}

static void access_memory(interpreter *self, warp_state *warp, size_t at, uint64_t active) {
    const tsm_instruction *instruction = &self->code->instructions[at];
    const tsm_memory_space space = instruction->space;
    const unsigned lanes = instruction->is_scalar ? 1 : warp->registers.lanes;
    const uint64_t unknown = tsm_operand_unknown(&warp->registers, &instruction->sources[0]);
    const bool is_narrow = space != TSM_SPACE_GLOBAL && space != TSM_SPACE_GENERIC;
    const uint64_t base = is_narrow ? TSM_SPACE_BASE(space) : 0;
    const uint64_t kept = is_narrow ? UINT32_MAX : UINT64_MAX;
    tsm_lane_values addresses;
    tsm_operand_read(&warp->registers, &instruction->sources[0], lanes, addresses);
    for (unsigned i = 0; i < lanes; i++)
        addresses[i] = base | ((addresses[i] + (uint64_t)instruction->offset) & kept);
    if (instruction->opcode == TSM_OP_STORE) {
        if (space != TSM_SPACE_GLOBAL) store(self, warp, instruction, addresses, active & ~unknown);
    } else if (tsm_block_memory_knows(&self->memory, space)) {
        load(self, warp, instruction, addresses, active, unknown);
    } else {
        forget(warp, instruction, active);
    }
    if (instruction->access_bytes) report(self, warp, at, addresses, active, !(unknown & active));
    warp->work += (uint64_t)2 * lanes;
}

/* An unknown guard lets an instruction run. An unknown branch is taken every other time, so that
 * both of its sides are seen, and a loop ends. */
static uint64_t active_lanes(interpreter *self, warp_state *warp, size_t at, uint64_t lanes) {
    const tsm_instruction *instruction = &self->code->instructions[at];
    if (!instruction->guard.kind) return instruction->is_scalar ? 1 : lanes;
    const uint64_t truth = tsm_operand_truth(&warp->registers, &instruction->guard);
    const uint64_t unknown = lanes & tsm_operand_unknown(&warp->registers, &instruction->guard);
    if (!unknown) return lanes & truth;
    tsm_executions *executions = &self->run->executions[at];
    bool passes = instruction->opcode != TSM_OP_EXIT;
    if (instruction->opcode == TSM_OP_BRANCH) passes = __builtin_parityll(warp->guesses++);
    executions->guessed |= instruction->opcode >= TSM_OP_LOAD;
    return passes ? (lanes & truth) | unknown : lanes & truth & ~unknown;
}

static void go_to(const interpreter *self, warp_state *warp, size_t from, lane_group moved) {
    if (!moved.lanes) return;
    const tsm_rank *to = &self->ranks[moved.at];
    if (to->loop) {
        const uint64_t share = self->options->work / PARTS_OF_THE_WORK / self->warp_count;
        tsm_loops_arrive(&warp->loops, to, to->rank <= self->ranks[from].rank, warp->work > share,
                         &warp->registers);
    }
    size_t place = warp->group_count;
    while (place && self->ranks[warp->groups[place - 1].at].rank < to->rank) place--;
    if (place && warp->groups[place - 1].at == moved.at) {
        warp->groups[place - 1].lanes |= moved.lanes;
        return;
    }
    for (size_t i = warp->group_count++; i > place; i--) warp->groups[i] = warp->groups[i - 1];
    warp->groups[place] = moved;
}

/* The guess of which lanes go on is taken for true from here. */
static void settle_mask(interpreter *self, warp_state *warp, size_t at) {
    uint64_t *unknown = &warp->registers.unknown[self->code->mask_register];
    if (!self->code->mask_register || !(unknown[0] | unknown[1])) return;
    unknown[0] = unknown[1] = 0;
    self->run->executions[at].guessed = true;
}

/* Returns whether the warp may go on without waiting for the others. */
static bool step(interpreter *self, warp_state *warp) {
    lane_group group = warp->groups[--warp->group_count];
    const size_t at = group.at++;
    const tsm_instruction *instruction = &self->code->instructions[at];
    const uint64_t active = active_lanes(self, warp, at, group.lanes);
    tsm_executions *executions = &self->run->executions[at];
    if (active) executions->warps += warp->loops.weight;
    executions->lanes += warp->loops.weight * __builtin_popcountll(active);
    warp->loops.path += (at + 1) * (active | 1);
    warp->work += 4;
    switch (instruction->opcode) {
    case TSM_OP_BRANCH:
        go_to(self, warp, at, (lane_group){instruction->target, active});
        group.lanes &= ~active;
        break;
    case TSM_OP_EXIT: group.lanes &= ~active; break;
    case TSM_OP_BARRIER: break;
    case TSM_OP_UNKNOWN: forget(warp, instruction, active); break;
    case TSM_OP_LOAD:
    case TSM_OP_STORE:
        if (active) access_memory(self, warp, at, active);
        break;
    default: calculate(self, warp, instruction, active);
    }
    settle_mask(self, warp, at);
    go_to(self, warp, at, group);
    return instruction->opcode != TSM_OP_BARRIER;
}

static void run_warps(interpreter *self) {
    uint64_t work = 0;
    for (bool any_left = true; any_left;) {
        any_left = false;
        for (warp_state *warp = self->warps; warp < self->warps + self->warp_count; warp++) {
            const uint64_t before = warp->work + warp->loops.work;
            for (int steps = 0; warp->group_count && steps < STEPS_IN_A_TURN; steps++)
                if (!step(self, warp)) break;
            work += warp->work + warp->loops.work - before;
            self->run->skipped_trips |= warp->loops.has_skipped;
            if (warp->group_count && (warp->loops.is_endless || work > self->options->work)) {
                self->run->unfinished = true;
                warp->group_count = 0;
            }
            any_left |= warp->group_count > 0;
        }
    }
}

static bool start_warp(const interpreter *self, const tsm_block_launch *block, size_t number,
                       size_t loops) {
    warp_state *warp = &self->warps[number];
    const uint32_t *size = block->launch.block;
    const unsigned lanes = block->lanes;
    if (!tsm_registers_create(&warp->registers, self->code->register_count, lanes) ||
        !tsm_loops_create(&warp->loops, loops))
        return false;
    warp->first_thread = number * lanes;
    warp->group_count = 1;
    for (unsigned lane = 0; lane < lanes; lane++) {
        const uint32_t thread = (uint32_t)warp->first_thread + lane;
        const uint32_t values[] = {thread % size[0], thread / size[0] % size[1],
                                   thread / size[0] / size[1], lane};
        for (size_t i = 0; i < TSM_COUNT(values); i++)
            warp->registers.values[(TSM_REGISTER_THREAD_X + i) * lanes + lane] = values[i];
        if (thread < self->memory.threads) warp->groups[0].lanes |= UINT64_C(1) << lane;
    }
    warp->registers.unknown[TSM_REGISTER_NEVER_KNOWN] = UINT64_MAX;
    if (self->code->mask_register) {
        const tsm_code_operand mask = {TSM_OPERAND_SCALAR, 2, .index = self->code->mask_register};
        tsm_operand_write(&warp->registers, &mask, 1, &warp->groups[0].lanes, 0);
        warp->groups[0].lanes = tsm_low_bits(lanes);
    }
    return true;
}

tsm_status tsm_code_run(const tsm_kernel_code *code, const tsm_block_launch *block,
                        const tsm_run_options *options, tsm_block_run *run, tsm_error *error) {
    const size_t threads = (size_t)tsm_volume(block->launch.block);
    size_t loops = 0;
    *run = (tsm_block_run){.executions = calloc(code->count, sizeof *run->executions)};
    interpreter self = {.code = code,
                        .options = options,
                        .run = run,
                        .ranks = tsm_code_rank(code, &loops),
                        .memory = {code->parameters, threads, options->read_global, options->data},
                        .warp_count = (threads + block->lanes - 1) / block->lanes};
    self.warps = calloc(self.warp_count, sizeof *self.warps);
    bool ready = run->executions && self.ranks && self.warps;
    for (size_t i = 0; ready && i < self.warp_count; i++)
        ready = start_warp(&self, block, i, loops);
    if (ready) run_warps(&self);
    for (size_t i = 0; self.warps && i < self.warp_count; i++) {
        tsm_registers_free(&self.warps[i].registers);
        tsm_loops_free(&self.warps[i].loops);
    }
    tsm_block_memory_free(&self.memory);
    free(self.warps);
    free(self.ranks);
    return ready ? TSM_OK : tsm_fail_memory(error);
}

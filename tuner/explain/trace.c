#include "tuner/explain/trace.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/explain/code/readers.h"

/* About half a second. */
enum { WORK = 100 * 1000 * 1000 };

void tsm_trace_free(tsm_trace *trace) {
    tsm_code_free(&trace->code);
    tsm_tally_free(&trace->tally);
    free(trace->lines);
}

tsm_totals tsm_totals_in(const tsm_line_counts *counts, tsm_memory_space space) {
    tsm_totals sum = counts->accesses[space][0];
    tsm_totals_add(&sum, &counts->accesses[space][1]);
    return sum;
}

static void add_instruction(const tsm_trace *self, size_t at, const tsm_executions *executions,
                            tsm_line_counts *line) {
    const tsm_instruction *instruction = &self->code.instructions[at];
    for (int space = 0; space <= TSM_SPACE_LOCAL; space++) {
        const tsm_totals *totals = &self->tally.instructions[at].in[space];
        tsm_totals_add(&line->accesses[space][instruction->opcode == TSM_OP_STORE], totals);
        line->is_guess |= totals->unknown > 0 && space != TSM_SPACE_LOCAL;
    }
    line->is_guess |= executions->guessed;
    if (executions->warps > 0) {
        line->features[instruction->feature] += executions->warps;
        line->mnemonics[instruction->feature] = instruction->mnemonic;
    }
    if (instruction->is_scalar || instruction->is_matrix_access ||
        instruction->opcode > TSM_OP_UNKNOWN)
        return;
    line->warps += executions->warps;
    line->lanes += executions->lanes;
}

/* A line's stores, which unrolling makes several instructions, are taken to fill one array. */
static void join_stores(tsm_trace *self) {
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < self->code.count; i++) {
            const tsm_instruction *instruction = &self->code.instructions[i];
            tsm_shared_array *own = &self->tally.instructions[i].span;
            tsm_shared_array *line = &self->lines[instruction->place].stored;
            if (instruction->opcode == TSM_OP_STORE && own->end)
                *own = *line = tsm_arrays_joined(*line, *own);
        }
    }
}

static tsm_status run_once(tsm_trace *self, const tsm_memory_rules *rules,
                           const tsm_block_launch *block, tsm_run_options options,
                           tsm_error *error) {
    tsm_tally_free(&self->tally);
    TSM_TRY(tsm_tally_create(&self->tally, rules, self->code.count, error));
    self->lines = calloc(self->code.place_count, sizeof *self->lines);
    if (!self->lines) return tsm_fail_memory(error);
    options.work = WORK;
    options.observe = tsm_tally_observe;
    options.observer = &self->tally;
    tsm_block_run run;
    const tsm_status status = tsm_code_run(&self->code, block, &options, &run, error);
    self->all = (tsm_line_counts){0};
    for (size_t i = 0; status == TSM_OK && i < self->code.count; i++) {
        add_instruction(self, i, &run.executions[i],
                        &self->lines[self->code.instructions[i].place]);
        add_instruction(self, i, &run.executions[i], &self->all);
    }
    join_stores(self);
    self->skipped_trips = run.skipped_trips;
    self->unfinished = run.unfinished;
    free(run.executions);
    return status;
}

static bool same_costs(const tsm_line_counts *a, const tsm_line_counts *b) {
    for (int space = 0; space <= TSM_SPACE_SHARED; space++)
        if (tsm_totals_in(a, space).taken != tsm_totals_in(b, space).taken) return false;
    return a->lanes == b->lanes;
}

/* The first run takes every value in a buffer for unknown, which is quick and shows what depends on
 * them. A line that comes out otherwise with made-up values is a guess. */
tsm_status tsm_trace_block(const char *listing, tsm_vendor vendor, const tsm_memory_rules *rules,
                           const tsm_block_launch *block, tsm_global_reader *read_global,
                           const void *data, tsm_trace *trace, tsm_error *error) {
    if (vendor == TSM_VENDOR_AMD)
        TSM_TRY(tsm_code_read_amd(listing, block, &trace->code, error));
    else
        TSM_TRY(tsm_code_read_ptx(listing, block, &trace->code, error));
    TSM_TRY(run_once(trace, rules, block, (tsm_run_options){0}, error));
    if (!trace->all.is_guess || !read_global) return TSM_OK;
    tsm_line_counts *first = trace->lines;
    trace->lines = NULL;
    const tsm_status status = run_once(
        trace, rules, block, (tsm_run_options){.read_global = read_global, .data = data}, error);
    for (size_t i = 0; status == TSM_OK && i < trace->code.place_count; i++)
        trace->lines[i].is_guess |= first[i].is_guess || !same_costs(&first[i], &trace->lines[i]);
    trace->all.is_guess = true;
    free(first);
    return status;
}

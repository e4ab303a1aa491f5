#include "tuner/explain/findings.h"

#include <math.h>

/* Smaller losses are left to the figures. */
static const double notable_sectors = 1.2, notable_idleness = 0.25, notable_share = 0.05,
                    notable_waste = 0.1;

#define PHRASE(...) tsm_phrase(&explanation->phrases, __VA_ARGS__)

tsm_code_place tsm_step_place(const tsm_step_explanation *step, size_t place) {
    const tsm_code_place own = step->trace->code.places[place];
    return own.line ? own : step->place;
}

/* "4-byte", or "4- and 16-byte". */
static const char *widths_of(tsm_explanation *explanation, uint64_t widths) {
    const char *text = "";
    TSM_FOR_LANES(bytes, widths) text = PHRASE("%s%s%d-", text, *text ? " and " : "", (int)bytes);
    return PHRASE("%sbyte", text);
}

static void describe_accesses(tsm_explanation *explanation, const tsm_memory_rules *rules,
                              const tsm_line_counts *line, size_t is_write,
                              tsm_line_finding finding) {
    const tsm_totals *shared = &line->accesses[TSM_SPACE_SHARED][is_write];
    const tsm_totals *global = &line->accesses[TSM_SPACE_GLOBAL][is_write];
    const tsm_totals *local = &line->accesses[TSM_SPACE_LOCAL][is_write];
    const char *verb = is_write ? "writes" : "reads";
    finding.is_loss = true;
    finding.kind = TSM_FINDING_BANK_CONFLICT;
    const double passes = shared->taken - shared->at_source;
    if (passes > shared->fewest)
        tsm_explanation_add(
            explanation, finding,
            PHRASE("bank conflicts: %s %s of shared memory take %.3g passes where %.3g would do, "
                   "%.0f extra in a block",
                   widths_of(explanation, shared->widths), verb, passes / shared->requests,
                   shared->fewest / shared->requests, passes - shared->fewest));
    if (shared->at_source > 0)
        tsm_explanation_add(
            explanation, finding,
            PHRASE("scattered copies: lanes of an asynchronous copy read global words that share a "
                   "bank of the cache, %.0f extra passes in a block",
                   shared->at_source));
    finding.kind = TSM_FINDING_COALESCING;
    if (global->taken > notable_sectors * global->fewest)
        tsm_explanation_add(explanation, finding,
                            PHRASE("not coalesced: a warp's %s %s of global memory touch %.3g "
                                   "sectors of %u bytes where %.3g would do",
                                   widths_of(explanation, global->widths), verb,
                                   global->taken / global->requests, rules->sector_bytes,
                                   global->fewest / global->requests));
    finding.kind = TSM_FINDING_SPILLS;
    if (local->bytes > 0)
        tsm_explanation_add(explanation, finding,
                            PHRASE("%s local memory %.0f times in a block: a spill, or an array "
                                   "that is not in registers",
                                   verb, local->requests + local->unknown));
}

static void describe_features(tsm_explanation *explanation, const tsm_line_counts *line,
                              tsm_line_finding finding) {
    static const char *const left_out[TSM_FEATURE_COUNT] = {
        [TSM_FEATURE_BULK_COPY] = "what this bulk copy moves",
        [TSM_FEATURE_CALL] = "the function that is called here and not inlined",
        [TSM_FEATURE_OTHER_ACCESS] = "this instruction's accesses"};
    const double unknown = tsm_totals_in(line, TSM_SPACE_SHARED).unknown +
                           tsm_totals_in(line, TSM_SPACE_GLOBAL).unknown;
    finding.kind = TSM_FINDING_MATRIX;
    if (line->features[TSM_FEATURE_MATRIX] > 0)
        tsm_explanation_add(explanation, finding,
                            PHRASE("matrix instructions: %s, %.0f times in a block",
                                   line->mnemonics[TSM_FEATURE_MATRIX],
                                   line->features[TSM_FEATURE_MATRIX]));
    finding.kind = TSM_FINDING_LIMITATION;
    for (size_t i = 0; i < TSM_FEATURE_COUNT; i++)
        if (left_out[i] && line->features[i] > 0)
            tsm_explanation_add(explanation, finding, PHRASE("not counted: %s", left_out[i]));
    if (unknown > 0)
        tsm_explanation_add(
            explanation, finding,
            PHRASE("not counted: %.0f accesses whose addresses could not be worked out", unknown));
    finding.kind = TSM_FINDING_SPILLS;
    finding.is_loss = true;
    if (line->features[TSM_FEATURE_SPILL] > 0)
        tsm_explanation_add(explanation, finding, "registers spill to local memory here");
}

static void describe_line(tsm_explanation *explanation, const tsm_step_explanation *step,
                          size_t place) {
    const tsm_trace *trace = step->trace;
    const tsm_line_counts *line = &trace->lines[place];
    tsm_line_finding finding = {.place = tsm_step_place(step, place), .is_guess = line->is_guess};
    for (size_t is_write = 0; is_write < 2; is_write++)
        describe_accesses(explanation, trace->tally.rules, line, is_write, finding);
    describe_features(explanation, line, finding);
    const double size = (double)explanation->problem.device.warp_size,
                 active = line->lanes / line->warps;
    const double threads = tsm_volume(step->launch.block), filled = threads / ceil(threads / size);
    finding.kind = TSM_FINDING_IDLE_LANES;
    finding.is_loss = true;
    if (line->warps > notable_share * trace->all.warps && active < (1 - notable_idleness) * filled)
        tsm_explanation_add(
            explanation, finding,
            PHRASE("idle lanes: on average %.3g of a warp's %.0f run this line", active, size));
}

static void describe_trace(tsm_explanation *explanation, const tsm_step_explanation *step) {
    const tsm_trace *trace = step->trace;
    const tsm_totals global = tsm_totals_in(&trace->all, TSM_SPACE_GLOBAL);
    tsm_line_finding finding = {TSM_FINDING_ACCESS_WIDTH, step->place};
    if (global.wide_bytes > 0)
        tsm_explanation_add(
            explanation, finding,
            PHRASE("wide accesses (16 bytes a lane) move %.0f%% of the bytes of global memory",
                   100 * global.wide_bytes / global.bytes));
    else if (global.bytes > 0)
        tsm_explanation_add(explanation, finding,
                            PHRASE("no wide loads or stores: global memory moves in %s accesses",
                                   widths_of(explanation, global.widths)));
    finding.kind = TSM_FINDING_MATRIX;
    if (trace->all.features[TSM_FEATURE_MATRIX] == 0)
        tsm_explanation_add(explanation, finding, "no matrix instructions");
    finding = (tsm_line_finding){TSM_FINDING_LIMITATION, step->place, .is_guess = true};
    if (trace->skipped_trips)
        tsm_explanation_add(explanation, finding, "a long loop was counted from some of its trips");
    if (trace->unfinished)
        tsm_explanation_add(explanation, finding,
                            "the block was not followed to its end, so the counts are too low");
    if (trace->all.is_guess)
        tsm_explanation_add(explanation, finding,
                            "some addresses or branches depend on the data, which was made up from "
                            "the spec's fills");
    for (size_t i = 0; i < trace->code.place_count; i++) describe_line(explanation, step, i);
}

static const char *describe_lift(tsm_explanation *explanation, const tsm_step_explanation *step) {
    const tsm_residency *residency = &step->residency;
    const struct {
        int32_t most, now;
        const char *unit;
    } changes[] = {
        {residency->registers, step->resources.registers, "registers a thread"},
        {residency->scalar_registers, step->resources.scalar_registers, "scalar registers"},
        {residency->shared_bytes, step->resources.shared_bytes, "bytes of shared memory"}};
    const char *text =
        residency->threads >= 0 ? PHRASE("blocks of %d threads", residency->threads) : "";
    for (size_t i = 0; i < TSM_COUNT(changes); i++)
        if (changes[i].most >= 0)
            text = PHRASE("%s%s%d %s (now %d)", text, *text ? " and " : "", changes[i].most,
                          changes[i].unit, changes[i].now);
    return *text ? PHRASE("; %s would lift it to %.0f%%", text, 100 * residency->lifted) : "";
}

static void describe_residency(tsm_explanation *explanation, const tsm_step_explanation *step) {
    const tsm_residency *residency = &step->residency;
    const tsm_occupancy *occupancy = &residency->occupancy;
    const tsm_device *device = &explanation->problem.device;
    tsm_explanation_add(
        explanation,
        (tsm_line_finding){TSM_FINDING_OCCUPANCY, step->place, occupancy->fraction < 0.5},
        PHRASE("occupancy is %.0f%%, %d block%s on a compute unit, limited by %s%s",
               100 * occupancy->fraction, occupancy->blocks, occupancy->blocks == 1 ? "" : "s",
               occupancy->limit, describe_lift(explanation, step)));
    if (!residency->waves) return;
    const long long last = residency->last_wave_blocks, units = device->compute_units;
    const char *text =
        PHRASE("%lld wave%s of %lld blocks on %lld compute units; the last wave has %lld, which "
               "leaves %.1f%% of all places empty",
               (long long)residency->waves, residency->waves == 1 ? "" : "s",
               (long long)residency->wave_blocks, units, last, 100 * residency->wave_waste);
    if (residency->waves == 1 && last < units)
        text = PHRASE("%s and %lld units idle", text, units - last);
    tsm_explanation_add(explanation,
                        (tsm_line_finding){TSM_FINDING_LAST_WAVE, step->place,
                                           residency->wave_waste > notable_waste},
                        text);
}

void tsm_add_findings(tsm_explanation *explanation, const tsm_step_explanation *step) {
    const long long threads = (long long)tsm_volume(step->launch.block);
    const bool idles_here = tsm_idle_lanes(threads, explanation->problem.device.warp_size) > 0;
    if (step->residency.is_known) describe_residency(explanation, step);
    if (tsm_idle_lanes(threads, 64))
        tsm_explanation_add(
            explanation, (tsm_line_finding){TSM_FINDING_IDLE_LANES, step->place, idles_here},
            PHRASE("idle lanes: a block of %lld threads leaves %d in warps of 32, and %d in warps "
                   "of 64",
                   threads, (int)tsm_idle_lanes(threads, 32), (int)tsm_idle_lanes(threads, 64)));
    if (step->resources.spill_bytes > 0)
        tsm_explanation_add(explanation, (tsm_line_finding){TSM_FINDING_SPILLS, step->place, true},
                            PHRASE("spills %d bytes a thread, at %d registers",
                                   step->resources.spill_bytes, step->resources.registers));
    if (step->trace)
        describe_trace(explanation, step);
    else
        tsm_explanation_add(explanation, (tsm_line_finding){TSM_FINDING_LIMITATION, step->place},
                            PHRASE("not counted: accesses to memory, for which %s has no rules",
                                   explanation->problem.device.arch));
}

#include "tuner/explain/explanation.h"

#include <math.h>
#include <string.h>

#include "tuner/base/json.h"

void tsm_explanation_free(tsm_explanation *explanation) {
    for (size_t i = 0; i < explanation->step_count; i++)
        if (explanation->steps[i].trace) tsm_trace_free(explanation->steps[i].trace);
    tsm_arena_free(&explanation->arena);
    *explanation = (tsm_explanation){0};
}

static tsm_explained_figures figures_of(const tsm_step_explanation *steps, size_t count,
                                        double lanes) {
    tsm_totals shared = {0}, global = {0};
    double warps = 0, active = 0, matrix = 0;
    double occupancy = 1, spill_bytes = 0, wave_waste = 0;
    bool is_exact = true, is_partial = false;
    if (!count || !steps->trace)
        return (tsm_explained_figures){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    for (size_t i = 0; i < count; i++) {
        const tsm_trace *trace = steps[i].trace;
        const tsm_line_counts *all = &trace->all;
        for (size_t is_write = 0; is_write < 2; is_write++) {
            tsm_totals_add(&shared, &all->accesses[TSM_SPACE_SHARED][is_write]);
            tsm_totals_add(&global, &all->accesses[TSM_SPACE_GLOBAL][is_write]);
        }
        occupancy = fmin(occupancy, steps[i].residency.occupancy.fraction);
        spill_bytes = fmax(spill_bytes, steps[i].resources.spill_bytes);
        wave_waste = fmax(wave_waste, steps[i].residency.wave_waste);
        warps += all->warps;
        active += all->lanes;
        matrix += all->features[TSM_FEATURE_MATRIX];
        const double left_out = all->features[TSM_FEATURE_BULK_COPY] +
                                all->features[TSM_FEATURE_CALL] +
                                all->features[TSM_FEATURE_OTHER_ACCESS];
        is_partial |= trace->unfinished || left_out + shared.unknown + global.unknown > 0;
        is_exact &= !is_partial && !trace->skipped_trips && !all->is_guess;
    }
    return (tsm_explained_figures){.bank_conflicts = shared.taken - shared.fewest,
                                   .shared_passes = shared.taken,
                                   .global_sectors = global.taken,
                                   .fewest_global_sectors = global.fewest,
                                   .wide_fraction = global.wide_bytes / global.bytes,
                                   .active_lane_fraction = active / (warps * lanes),
                                   .matrix_instructions = matrix,
                                   .occupancy = occupancy,
                                   .spill_bytes = spill_bytes,
                                   .wave_waste = wave_waste,
                                   .is_partial = is_partial,
                                   .is_exact = is_exact};
}

tsm_explained_figures tsm_explanation_figures(const tsm_explanation *explanation) {
    const size_t count = explanation->verdict == TSM_TRIAL_OK ? explanation->step_count : 0;
    return figures_of(explanation->steps, count, (double)explanation->problem.device.warp_size);
}

bool tsm_place_comes_before(const tsm_explanation *explanation, tsm_code_place a,
                            tsm_code_place b) {
    const char *own = explanation->problem.spec->source.path;
    const int order = strcmp(a.file, b.file);
    if (order == 0) return a.line < b.line;
    return strcmp(a.file, own) == 0 || (strcmp(b.file, own) != 0 && order < 0);
}

void tsm_explanation_add(tsm_explanation *explanation, tsm_line_finding finding, const char *text) {
    tsm_line_finding **link = &explanation->findings;
    for (; *link && !tsm_place_comes_before(explanation, finding.place, (*link)->place);
         link = &(*link)->next)
        if ((*link)->place.line == finding.place.line && strcmp((*link)->text, text) == 0 &&
            strcmp((*link)->place.file, finding.place.file) == 0)
            return;
    tsm_line_finding *copy = tsm_arena_array(&explanation->arena, 1, sizeof *copy);
    explanation->phrases.failed |= !copy;
    if (!copy) return;
    *copy = finding;
    copy->text = text;
    copy->next = *link;
    *link = copy;
}

const char *tsm_finding_kind_name(tsm_finding_kind kind) {
    static const char *const names[TSM_FINDING_KINDS] = {
        "bank_conflict", "padding",   "padding_warning", "coalescing", "idle_lanes", "spills",
        "occupancy",     "last_wave", "access_width",    "matrix",     "limitation"};
    return names[kind];
}

static void add_figures(tsm_explained_figures figures, tsm_text *json) {
    tsm_json_number(json, "bank_conflicts", figures.bank_conflicts);
    tsm_json_number(json, "shared_passes", figures.shared_passes);
    tsm_json_number(json, "global_sectors", figures.global_sectors);
    tsm_json_number(json, "fewest_global_sectors", figures.fewest_global_sectors);
    tsm_json_number(json, "wide_fraction", figures.wide_fraction);
    tsm_json_number(json, "active_lane_fraction", figures.active_lane_fraction);
    tsm_json_number(json, "matrix_instructions", figures.matrix_instructions);
    tsm_json_number(json, "occupancy", figures.occupancy);
    tsm_json_number(json, "spill_bytes", figures.spill_bytes);
    tsm_json_number(json, "wave_waste", figures.wave_waste);
    tsm_json_bool(json, "exact", figures.is_exact);
}

static void add_sides(const char *key, const uint32_t sides[3], tsm_text *json) {
    tsm_json_open(json, key, '[');
    for (size_t i = 0; i < 3; i++) tsm_json_integer(json, NULL, sides[i]);
    tsm_json_close(json, ']');
}

static void add_known(const char *key, double value, tsm_text *json) {
    tsm_json_number(json, key, value < 0 ? NAN : value);
}

static void add_step(const tsm_step_explanation *step, double lanes, bool with_code,
                     tsm_text *json) {
    const int64_t threads = (int64_t)tsm_volume(step->launch.block);
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "kernel", step->kernel);
    tsm_json_integer(json, "launches", step->launch_count);
    add_sides("grid", step->launch.grid, json);
    add_sides("block", step->launch.block, json);
    add_sides("followed_block", step->block, json);
    add_known("registers", step->resources.registers, json);
    add_known("shared_bytes", step->resources.shared_bytes, json);
    tsm_json_string(json, "occupancy_limit", step->residency.occupancy.limit);
    add_known("waves", step->residency.is_known ? (double)step->residency.waves : NAN, json);
    tsm_json_integer(json, "idle_lanes_at_32", tsm_idle_lanes(threads, 32));
    tsm_json_integer(json, "idle_lanes_at_64", tsm_idle_lanes(threads, 64));
    add_figures(figures_of(step, 1, lanes), json);
    if (with_code) tsm_json_string(json, "code", step->listing);
    tsm_json_close(json, '}');
}

static void add_finding(const tsm_line_finding *finding, tsm_text *json) {
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "file", finding->place.file);
    tsm_json_integer(json, "line", finding->place.line);
    tsm_json_string(json, "finding", finding->text);
    tsm_json_string(json, "kind", tsm_finding_kind_name(finding->kind));
    tsm_json_bool(json, "loss", finding->is_loss);
    tsm_json_bool(json, "guess", finding->is_guess);
    tsm_json_close(json, '}');
}

void tsm_explanation_json(const tsm_explanation *explanation, bool with_code, tsm_text *json,
                          const char *key) {
    const tsm_problem *problem = &explanation->problem;
    tsm_json_open(json, key, '{');
    tsm_json_string(json, "kernel", problem->spec->name);
    tsm_json_string(json, "target", problem->device.target);
    tsm_config_json(&problem->spec->parameters, &explanation->config, json, "config");
    tsm_shape_json(problem->spec, &problem->shape, json, "shape");
    tsm_json_string(json, "device", problem->device.name);
    tsm_json_string(json, "compiler", explanation->compiler);
    tsm_json_string(json, "status", tsm_verdict_name(explanation->verdict));
    tsm_json_string(json, "message", explanation->message);
    add_figures(tsm_explanation_figures(explanation), json);
    tsm_json_open(json, "steps", '[');
    for (size_t i = 0; i < explanation->step_count; i++)
        add_step(&explanation->steps[i], (double)problem->device.warp_size, with_code, json);
    tsm_json_close(json, ']');
    tsm_json_open(json, "lines", '[');
    for (const tsm_line_finding *finding = explanation->findings; finding; finding = finding->next)
        add_finding(finding, json);
    tsm_json_close(json, ']');
    tsm_json_close(json, '}');
}

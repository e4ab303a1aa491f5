#include "tuner/explain/target.h"

#include <stdio.h>
#include <string.h>

#include "tuner/evaluator/compile_request.h"
#include "tuner/explain/findings.h"
#include "tuner/explain/inputs.h"
#include "tuner/explain/source_lines.h"

tsm_status tsm_explain_target_open(const tsm_evaluator_options *options, tsm_explain_target *target,
                                   tsm_error *error) {
    *target = (tsm_explain_target){0};
    TSM_TRY(tsm_arch_device(options->target, &target->device, error));
    TSM_TRY(tsm_memory_rules_of(target->device.arch, &target->rules, error));
    return tsm_evaluator_open(options, &target->evaluator, error);
}

void tsm_explain_target_close(tsm_explain_target *target) {
    tsm_evaluator_close(target->evaluator);
    target->evaluator = NULL;
}

/* The spec's files are its own, but for the helpers that come with the program. */
static bool is_own_file(const void *user, const char *path) {
    const tsm_spec *spec = user;
    if (strcmp(path, spec->source.path) == 0) return true;
    if (strstr(path, "/templates/tilesmith/")) return false;
    for (size_t i = 0; i < spec->dependency_count; i++)
        if (strcmp(path, spec->dependencies[i].path) == 0) return true;
    return false;
}

/* A binary's resources are those of its first kernel, so each step is compiled by itself. */
static tsm_status compile_step(tsm_explain_target *target, const tsm_explanation *explanation,
                               const tsm_call *call, const char *const *kernel, tsm_binary *binary,
                               tsm_error *error) {
    tsm_compile_input input;
    tsm_status status = tsm_compile_input_of(&explanation->problem, TSM_PART_TUNED,
                                             &explanation->config, call, &input, error);
    input.request.kernels = (tsm_strings){kernel, 1};
    input.request.wants_listing = target->rules.bank_rule_count > 0;
    if (status == TSM_OK && !target->uses_older_code) {
        status = tsm_evaluator_compile(target->evaluator, &input.request, input.source_hash, binary,
                                       error);
        target->uses_older_code = status == TSM_ERROR_UNAVAILABLE && *target->rules.older_target;
    }
    input.request.target = target->rules.older_target;
    if (target->uses_older_code && (status == TSM_OK || status == TSM_ERROR_UNAVAILABLE))
        status = tsm_evaluator_compile(target->evaluator, &input.request, input.source_hash, binary,
                                       error);
    tsm_arena_free(&input.arena);
    return status;
}

static void choose_block(uint64_t number, tsm_step_explanation *step) {
    const uint32_t *grid = step->launch.grid;
    const uint64_t last = (uint64_t)grid[0] * grid[1] * grid[2] - 1;
    if (number > last) number = last;
    for (size_t axis = 0; axis < 3; number /= grid[axis++])
        step->block[axis] = (uint32_t)(number % grid[axis]);
}

/* AMD's line tables start at the first statement, some way below the kernel's name. */
static tsm_code_place find_declaration(const char *kernel, tsm_code_place start) {
    enum { MOST_LINES = 60 };
    char name[128];
    const char *end = kernel + strcspn(kernel, "<"),
               *scope = memrchr(kernel, ':', (size_t)(end - kernel));
    if (scope) kernel = scope + 1;
    snprintf(name, sizeof name, "%.*s(", (int)(end - kernel), kernel);
    tsm_source_lines lines = {0};
    tsm_code_place found = start;
    for (int number = start.line; number > 0 && number > start.line - MOST_LINES; number--) {
        const char *line = tsm_source_line(&lines, start.file, number);
        if (!line || !strstr(line, name)) continue;
        found.line = number;
        break;
    }
    tsm_source_lines_free(&lines);
    return found;
}

static tsm_status trace_step(const tsm_explain_target *target, tsm_explanation *explanation,
                             const tsm_inputs *inputs, const tsm_binary *binary,
                             tsm_step_explanation *step, tsm_error *error) {
    const tsm_step_inputs *given = &inputs->steps[step->step];
    tsm_block_launch block = {.kernel = binary->names.data,
                              .launch = step->launch,
                              .lanes = (unsigned)target->device.warp_size,
                              .arguments = given->arguments,
                              .argument_count = given->argument_count,
                              .is_own_file = is_own_file,
                              .user = explanation->problem.spec};
    memcpy(block.index, step->block, sizeof block.index);
    tsm_memory_rules *rules = tsm_arena_array(&explanation->arena, 1, sizeof *rules);
    step->trace = tsm_arena_array(&explanation->arena, 1, sizeof *step->trace);
    step->listing = tsm_arena_copy(&explanation->arena, binary->listing.data);
    if (!rules || !step->trace || !step->listing) return tsm_fail_memory(error);
    *rules = target->rules;
    TSM_TRY(tsm_trace_block(step->listing, target->device.vendor, rules, &block, tsm_inputs_read,
                            inputs, step->trace, error));
    if (step->trace->code.start.line)
        step->place = find_declaration(step->kernel, step->trace->code.start);
    return TSM_OK;
}

static void fail_to(tsm_explanation *explanation, tsm_verdict verdict, const char *message) {
    explanation->verdict = verdict;
    explanation->message = tsm_phrase(&explanation->phrases, "%s", message);
}

static tsm_status explain_binary(const tsm_explain_target *target, tsm_explanation *explanation,
                                 const tsm_inputs *inputs, const tsm_binary *binary,
                                 tsm_step_explanation *step, tsm_error *error) {
    const tsm_launch *launch = &step->launch;
    const int64_t threads = (int64_t)tsm_volume(launch->block);
    const tsm_device *device = &explanation->problem.device;
    step->resources = binary->resources;
    step->resources.shared_bytes += (int32_t)launch->shared_bytes;
    step->residency =
        tsm_residency_of(device, &step->resources, threads, (int64_t)tsm_volume(launch->grid));
    if (binary->listing.length)
        TSM_TRY(trace_step(target, explanation, inputs, binary, step, error));
    tsm_add_findings(explanation, step);
    if (step->residency.is_known && !step->residency.occupancy.blocks)
        fail_to(explanation, TSM_TRIAL_LAUNCH_FAILED,
                tsm_phrase(&explanation->phrases,
                           "a block of %s does not fit a compute unit, for its %s", step->kernel,
                           step->residency.occupancy.limit));
    if (target->uses_older_code)
        tsm_explanation_add(
            explanation, (tsm_line_finding){TSM_FINDING_LIMITATION, step->place, .is_guess = true},
            tsm_phrase(&explanation->phrases,
                       "%s cannot compile for %s, so this is %s's code under %s's rules",
                       explanation->compiler, device->arch, target->rules.older_target,
                       device->arch));
    return TSM_OK;
}

static tsm_status explain_steps(tsm_explain_target *target, tsm_explanation *explanation,
                                const tsm_inputs *inputs, uint64_t block, tsm_error *error) {
    explanation->steps =
        tsm_arena_array(&explanation->arena, inputs->step_count, sizeof *explanation->steps);
    if (!explanation->steps) return tsm_fail_memory(error);
    tsm_status status = TSM_OK;
    tsm_binary binary = {0};
    for (size_t i = 0; status == TSM_OK && !explanation->message && i < inputs->step_count; i++) {
        const tsm_step_inputs *given = &inputs->steps[i];
        if (!given->launch_count) continue;
        status = compile_step(target, explanation, &inputs->call, &given->kernel, &binary, error);
        if (status == TSM_OK && !binary.compiled)
            fail_to(explanation, TSM_TRIAL_COMPILE_FAILED, tsm_text_string(&binary.log));
        if (status != TSM_OK || !binary.compiled) break;
        tsm_step_explanation *step = &explanation->steps[explanation->step_count++];
        *step = (tsm_step_explanation){given->kernel, i, given->launch, given->launch_count,
                                       .place = {explanation->problem.spec->source.path, 1}};
        choose_block(block, step);
        status = explain_binary(target, explanation, inputs, &binary, step, error);
    }
    tsm_binary_free(&binary);
    return status;
}

tsm_status tsm_explain_on(tsm_explain_target *target, const tsm_problem *problem,
                          const tsm_config *config, uint64_t block, tsm_explanation *explanation,
                          tsm_error *error) {
    *explanation =
        (tsm_explanation){.phrases = {&explanation->arena}, .problem = *problem, .config = *config};
    explanation->compiler =
        tsm_phrase(&explanation->phrases, "%s", tsm_evaluator_compiler(target->evaluator));
    const tsm_formula *broken = tsm_problem_forbids(problem, config);
    if (broken) {
        fail_to(explanation, TSM_TRIAL_LAUNCH_FAILED,
                tsm_phrase(&explanation->phrases, "it breaks the constraint '%s' (%s:%d)",
                           broken->text, broken->file, broken->line));
        return tsm_phrases_status(&explanation->phrases, error);
    }
    tsm_inputs inputs = {0};
    tsm_status status = tsm_inputs_make(&explanation->problem, config, &inputs, error);
    if (status == TSM_ERROR_REFUSED) {
        fail_to(explanation, TSM_TRIAL_LAUNCH_FAILED, error->message);
        status = TSM_OK;
    } else if (status == TSM_OK) {
        status = explain_steps(target, explanation, &inputs, block, error);
    }
    tsm_inputs_free(&inputs);
    return status == TSM_OK ? tsm_phrases_status(&explanation->phrases, error) : status;
}

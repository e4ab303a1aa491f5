#include "tuner/check/file.h"

#include <string.h>

#include "tuner/evaluator/evaluator.h"
#include "tuner/source/advice.h"
#include "tuner/source/names.h"
#include "tuner/source/render.h"
#include "tuner/source/switches.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/header_hash.h"

enum { LONGEST_MESSAGE = 2400, LEAST_WEIGHT = 3 };

/* A kernel as the compilers get it. */
typedef struct sliced_kernel {
    const char *text;
    tsm_hash hash;
    const char *switches[TSM_MAX_SWITCHES];
    size_t switch_count;
} sliced_kernel;

typedef struct file_checker {
    const tsm_program *program;
    const tsm_file_check_options *options;
    tsm_arena *arena;
    tsm_file_check *check;
    sliced_kernel *sliced;
    tsm_hash headers; /* of the libraries in the user's folders */
} file_checker;

/* With no run to go by, a line that only works across lanes is no finding. */
static void keep_likely_lines(tsm_lane_diagnosis *diagnosis) {
    while (diagnosis->line_count &&
           diagnosis->lines[diagnosis->line_count - 1].weight < LEAST_WEIGHT)
        diagnosis->line_count--;
}

static tsm_status slice_kernel(file_checker *self, size_t index, tsm_error *error) {
    sliced_kernel *sliced = &self->sliced[index];
    const tsm_slice_request request = {.kernels = {&self->check->kernels.items[index].instance, 1},
                                       .values = &(tsm_settings){0}};
    tsm_slice slice;
    tsm_text defines = {0}, text = {0};
    sliced->hash = self->headers;
    tsm_status status = tsm_slice_make(self->program, &request, &slice, error);
    if (!status) status = tsm_slice_hash(&slice, &sliced->hash, error);
    if (!status) status = tsm_render(self->program, &request, &defines, &text, error);
    if (!status)
        status = tsm_check_find_slice_lines(&slice, &(tsm_parameters){0}, self->arena,
                                            &self->check->lanes[index], error);
    if (!status)
        sliced->switch_count = tsm_find_amd_switches(&slice, self->arena, sliced->switches);
    keep_likely_lines(&self->check->lanes[index]);
    tsm_slice_free(&slice);
    tsm_text_free(&defines);
    sliced->text = tsm_keep_text(self->arena, &text);
    TSM_TRY(status);
    return sliced->text ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status compile(file_checker *self, tsm_evaluator *evaluator, size_t index,
                          tsm_strings switches, tsm_file_result *result, tsm_error *error) {
    const tsm_strings given = self->options->options;
    const char **options =
        tsm_arena_array(self->arena, given.count + switches.count, sizeof *options);
    if (!options) return tsm_fail_memory(error);
    for (size_t i = 0; i < given.count; i++) options[i] = given.items[i];
    for (size_t i = 0; i < switches.count; i++) options[given.count + i] = switches.items[i];
    const tsm_compile_request request = {
        .target = tsm_evaluator_device(evaluator)->target,
        .path = self->program->files.items[self->program->source_file].path,
        .source = self->sliced[index].text,
        .defines = "",
        .kernels = {&self->check->kernels.items[index].instance, 1},
        .include_dirs = self->options->include_dirs,
        .options = {options, given.count + switches.count}};
    tsm_binary binary = {0};
    tsm_text message = {0};
    const tsm_status status =
        tsm_evaluator_compile(evaluator, &request, self->sliced[index].hash, &binary, error);
    if (!binary.compiled)
        tsm_advise(self->program, tsm_text_string(&binary.log), LONGEST_MESSAGE, &message);
    *result = (tsm_file_result){binary.compiled,
                                binary.compiled ? binary.resources : TSM_RESOURCES_UNKNOWN,
                                tsm_keep_text(self->arena, &message), switches};
    tsm_binary_free(&binary);
    TSM_TRY(status);
    return result->message ? TSM_OK : tsm_fail_memory(error);
}

/* For AMD, a project's own switches are tried first, since its own build would set them. */
static tsm_status check_kernel(file_checker *self, tsm_evaluator *evaluator, size_t index,
                               tsm_file_result *result, tsm_error *error) {
    const sliced_kernel *sliced = &self->sliced[index];
    const bool is_amd = tsm_evaluator_device(evaluator)->vendor == TSM_VENDOR_AMD;
    const tsm_strings switches = {sliced->switches, is_amd ? sliced->switch_count : 0};
    TSM_TRY(compile(self, evaluator, index, switches, result, error));
    if (result->compiled || !switches.count) return TSM_OK;
    tsm_file_result plain;
    TSM_TRY(compile(self, evaluator, index, (tsm_strings){0}, &plain, error));
    if (plain.compiled) *result = plain;
    return TSM_OK;
}

static tsm_status check_target(file_checker *self, tsm_file_target *target, tsm_error *error) {
    const tsm_file_check_options *given = self->options;
    const size_t count = self->check->kernels.count;
    const tsm_evaluator_options options = {.target = target->name,
                                           .jobs = 1,
                                           .interrupt = given->interrupt,
                                           .warn = given->warn,
                                           .user = given->user};
    target->results = tsm_arena_array(self->arena, count, sizeof *target->results);
    if (!target->results) return tsm_fail_memory(error);
    tsm_evaluator *evaluator = NULL;
    tsm_status status = tsm_evaluator_open(&options, &evaluator, error);
    for (size_t i = 0; i < count && !status; i++) {
        status = check_kernel(self, evaluator, i, &target->results[i], error);
        if (given->progress) given->progress(given->user, target->name, i + 1, count);
    }
    tsm_evaluator_close(evaluator);
    if (status != TSM_ERROR_UNAVAILABLE) return status;
    target->unavailable = tsm_arena_copy(self->arena, error->message);
    return target->unavailable ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status list_targets(file_checker *self, tsm_error *error) {
    const tsm_strings names = self->options->targets;
    tsm_file_check *check = self->check;
    check->targets = tsm_arena_array(self->arena, names.count, sizeof *check->targets);
    if (!check->targets) return tsm_fail_memory(error);
    for (size_t i = 0; i < names.count; i++) {
        tsm_device device;
        TSM_TRY(tsm_arch_device(names.items[i], &device, error));
        size_t first = 0;
        while (strcmp(names.items[first], names.items[i]) != 0) first++;
        if (first == i) check->targets[check->target_count++].name = names.items[i];
    }
    return TSM_OK;
}

tsm_status tsm_check_file(const tsm_program *program, const tsm_file_check_options *options,
                          tsm_arena *arena, tsm_file_check *check, tsm_error *error) {
    *check = (tsm_file_check){0};
    file_checker self = {program, options, arena, check};
    TSM_TRY(list_targets(&self, error));
    TSM_TRY(tsm_find_kernels(program, options->kernel, arena, &check->kernels, error));
    TSM_TRY(tsm_hash_libraries(program, &(tsm_header_search){.include_dirs = options->include_dirs},
                               &self.headers, error));
    self.sliced = tsm_arena_array(arena, check->kernels.count, sizeof *self.sliced);
    check->lanes = tsm_arena_array(arena, check->kernels.count, sizeof *check->lanes);
    if (!self.sliced || !check->lanes) return tsm_fail_memory(error);
    for (size_t i = 0; i < check->kernels.count; i++) TSM_TRY(slice_kernel(&self, i, error));
    for (size_t i = 0; i < check->target_count; i++)
        TSM_TRY(check_target(&self, &check->targets[i], error));
    return TSM_OK;
}

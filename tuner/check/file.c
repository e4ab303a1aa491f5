#include "tuner/check/file.h"

#include <string.h>

#include "tuner/evaluator/evaluator.h"
#include "tuner/source/advice.h"
#include "tuner/source/includer.h"
#include "tuner/source/names.h"
#include "tuner/source/render.h"
#include "tuner/source/switches.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/header_hash.h"

enum { LONGEST_MESSAGE = 2400, LEAST_WEIGHT = 3 };

typedef struct file_checker {
    const tsm_program *program;
    const tsm_file_check_options *options;
    tsm_arena *arena;
    tsm_file_check *check;
    tsm_evaluator *evaluator;    /* of the target in hand */
    tsm_hash libraries;          /* those in the user's folders */
    const tsm_program *includer; /* a program that has this file as a part */
    bool sought_includer;
} file_checker;

static tsm_slice_request request_for(const file_checker *self, size_t index) {
    static const tsm_settings no_values = {0};
    return (tsm_slice_request){.kernels = {&self->check->kernels.items[index].instance, 1},
                               .values = &no_values};
}

/* With no run to go by, a line that only works across lanes is no finding. */
static tsm_status find_lanes(file_checker *self, size_t index, tsm_error *error) {
    tsm_lane_diagnosis *lanes = &self->check->lanes[index];
    const tsm_slice_request request = request_for(self, index);
    tsm_slice slice;
    tsm_status status = tsm_slice_make(self->program, &request, &slice, error);
    if (!status)
        status = tsm_check_find_lines(&slice, &(tsm_parameters){0}, self->arena, lanes, error);
    while (lanes->line_count && lanes->lines[lanes->line_count - 1].weight < LEAST_WEIGHT)
        lanes->line_count--;
    tsm_slice_free(&slice);
    return status;
}

/* `request` has the user's options, to which `added` are joined. */
static tsm_status compile(file_checker *self, const tsm_program *program,
                          tsm_compile_request request, tsm_strings added, tsm_file_result *result,
                          tsm_error *error) {
    const size_t count = request.options.count;
    const char **options = tsm_arena_array(self->arena, count + added.count, sizeof *options);
    if (!options) return tsm_fail_memory(error);
    for (size_t i = 0; i < count; i++) options[i] = request.options.items[i];
    for (size_t i = 0; i < added.count; i++) options[count + i] = added.items[i];
    request.options = (tsm_strings){options, count + added.count};
    tsm_hash files = self->libraries;
    for (size_t i = 0; program->unsliced && i < program->files.count; i++)
        tsm_hash_add_string(&files, program->files.items[i].text);
    tsm_binary binary = {0};
    tsm_text message = {0};
    const tsm_status status =
        tsm_evaluator_compile(self->evaluator, &request, files, &binary, error);
    if (!binary.compiled)
        tsm_advise(program, tsm_text_string(&binary.log), LONGEST_MESSAGE, &message);
    *result = (tsm_file_result){binary.compiled,
                                binary.compiled ? binary.resources : TSM_RESOURCES_UNKNOWN,
                                tsm_keep_text(self->arena, &message),
                                {options + count, added.count}};
    tsm_binary_free(&binary);
    TSM_TRY(status);
    return result->message ? TSM_OK : tsm_fail_memory(error);
}

/* A failure leaves `result` alone. */
static tsm_status try_instead(file_checker *self, const tsm_program *program,
                              const tsm_compile_request *request, tsm_strings added,
                              tsm_file_result *result, tsm_error *error) {
    tsm_file_result other;
    TSM_TRY(compile(self, program, *request, added, &other, error));
    if (other.compiled) *result = other;
    return TSM_OK;
}

/* Each round may show another name that a switch would define. A failure leaves `result` alone. */
static tsm_status try_lacking_switches(file_checker *self, const tsm_program *program,
                                       const tsm_compile_request *request, tsm_file_result *result,
                                       tsm_error *error) {
    if (result->added_options.count > TSM_MAX_SWITCHES) return TSM_OK;
    tsm_switches switches = {.count = result->added_options.count};
    for (size_t i = 0; i < switches.count; i++)
        switches.options[i] = result->added_options.items[i];
    tsm_file_result other = *result;
    uint32_t word;
    while (!other.compiled &&
           tsm_add_lacking_switches(program, other.message, self->arena, &switches, &word))
        TSM_TRY(compile(self, program, *request, (tsm_strings){switches.options, switches.count},
                        &other, error));
    if (other.compiled) *result = other;
    return TSM_OK;
}

/* The options that the project's own build would have are not known, so the likely ones are tried:
 * those that the kernel lies under; for AMD its switches and then none, for NVIDIA the other way
 * round; a later standard where the compiler asks for it; and for AMD, what is kept for nvcc. */
static tsm_status try_options(file_checker *self, size_t index, const tsm_slice *slice,
                              const tsm_compile_request *request, tsm_file_result *result,
                              tsm_error *error) {
    const tsm_program *program = slice->program;
    tsm_switches switches = {0};
    tsm_add_kernel_switches(self->program, self->check->kernels.items[index].declaration,
                            self->arena, &switches);
    const size_t needed = switches.count;
    const bool is_amd = tsm_evaluator_device(self->evaluator)->vendor == TSM_VENDOR_AMD;
    if (is_amd) tsm_add_amd_switches(slice, self->arena, &switches);
    const char *added[TSM_MAX_SWITCHES + 1];
    size_t count = switches.count;
    memcpy(added, switches.options, sizeof switches.options);
    TSM_TRY(compile(self, program, *request, (tsm_strings){added, count}, result, error));
    if (result->compiled) return TSM_OK;
    if (strstr(result->message, "C++20") || tsm_slice_reads(slice, "concept") ||
        tsm_slice_reads(slice, "requires")) {
        added[count++] = "-std=c++20";
        return compile(self, program, *request, (tsm_strings){added, count}, result, error);
    }
    switches.count = needed;
    if (!is_amd) tsm_add_nvidia_switches(slice, self->arena, &switches);
    if (switches.count != count)
        TSM_TRY(try_instead(self, program, request, (tsm_strings){switches.options, switches.count},
                            result, error));
    if (result->compiled || !is_amd || !tsm_slice_reads(slice, "__CUDACC__")) return TSM_OK;
    added[count++] = "-D__CUDACC__";
    return try_instead(self, program, request, (tsm_strings){added, count}, result, error);
}

static tsm_status compile_in(file_checker *self, const tsm_program *program, size_t index,
                             tsm_file_result *result, tsm_error *error) {
    const tsm_slice_request wanted = request_for(self, index);
    const tsm_device *device = tsm_evaluator_device(self->evaluator);
    tsm_slice slice;
    tsm_text defines = {0}, text = {0};
    tsm_status status = tsm_slice_make(program, &wanted, &slice, error);
    if (!status) status = tsm_render(program, &wanted, &defines, &text, error);
    const tsm_compile_request request = {.target = device->target,
                                         .path = program->files.items[program->source_file].path,
                                         .source = tsm_text_string(&text),
                                         .defines = "",
                                         .kernels = wanted.kernels,
                                         .include_dirs = self->options->reading->include_dirs,
                                         .options =
                                             self->options->reading->options[device->vendor]};
    if (!status) status = try_options(self, index, &slice, &request, result, error);
    if (!status) status = try_lacking_switches(self, program, &request, result, error);
    tsm_slice_free(&slice);
    tsm_text_free(&defines);
    tsm_text_free(&text);
    return status;
}

/* An includer that cannot be read is as good as none. */
static void seek_includer(file_checker *self) {
    if (self->sought_includer) return;
    self->sought_includer = true;
    tsm_program_request request = *self->options->reading;
    tsm_error ignored;
    request.path = tsm_find_includer(request.path, self->arena);
    if (request.path) tsm_program_read(&request, self->arena, &self->includer, &ignored);
}

static size_t count_guesses(const tsm_found_kernel *kernel) {
    size_t count = 0;
    for (size_t i = 0; i < kernel->argument_count; i++) count += kernel->arguments[i].is_guess;
    return count;
}

/* A guessed number seldom fits the known ones beside it. */
static bool is_better_instance(const tsm_found_kernel *found, const tsm_found_kernel *own) {
    for (size_t i = 0; i < found->argument_count; i++)
        if (found->arguments[i].is_guess && !found->arguments[i].is_type) return false;
    return found->argument_count == own->argument_count &&
           count_guesses(found) < count_guesses(own);
}

/* A header's templates are launched by the file that includes it. */
static void ask_includer_for_instance(file_checker *self, tsm_found_kernel *kernel) {
    if (!count_guesses(kernel)) return;
    const char *named = self->options->kernel;
    if (named && strchr(named, '<')) return;
    seek_includer(self);
    tsm_found_kernels found;
    tsm_error ignored;
    if (!self->includer ||
        tsm_find_kernels(self->includer, kernel->name, self->arena, &found, &ignored) != TSM_OK ||
        !is_better_instance(found.items, kernel))
        return;
    kernel->instance = found.items->instance;
    memcpy(kernel->arguments, found.items->arguments, sizeof kernel->arguments);
}

static tsm_status check_kernel(file_checker *self, size_t index, tsm_file_result *result,
                               tsm_error *error) {
    TSM_TRY(compile_in(self, self->program, index, result, error));
    if (result->compiled || !tsm_log_lacks_a_name(result->message)) return TSM_OK;
    seek_includer(self);
    if (!self->includer) return TSM_OK;
    tsm_file_result as_part;
    TSM_TRY(compile_in(self, self->includer, index, &as_part, error));
    as_part.includer = self->includer->files.items[self->includer->source_file].path;
    if (as_part.compiled || !tsm_log_lacks_a_name(as_part.message)) *result = as_part;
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
    self->evaluator = NULL;
    tsm_status status = tsm_evaluator_open(&options, &self->evaluator, error);
    for (size_t i = 0; i < count && !status; i++) {
        status = check_kernel(self, i, &target->results[i], error);
        if (given->progress) given->progress(given->user, target->name, i + 1, count);
    }
    tsm_evaluator_close(self->evaluator);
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
    const tsm_header_search search = {.include_dirs = options->reading->include_dirs};
    TSM_TRY(tsm_hash_libraries(program, &search, &self.libraries, error));
    check->lanes = tsm_arena_array(arena, check->kernels.count, sizeof *check->lanes);
    if (!check->lanes) return tsm_fail_memory(error);
    for (size_t i = 0; i < check->kernels.count; i++) {
        ask_includer_for_instance(&self, &check->kernels.items[i]);
        TSM_TRY(find_lanes(&self, i, error));
    }
    for (size_t i = 0; i < check->target_count; i++)
        TSM_TRY(check_target(&self, &check->targets[i], error));
    return TSM_OK;
}

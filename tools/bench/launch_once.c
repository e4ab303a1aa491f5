/* Launches configurations once each, as the tuner compiles them, for a profiler to watch.
 *
 *     bench_launch_once TARGET compile|launch [SPEC SHAPE CONFIG]...
 *
 * `compile` only fills the binary cache. `launch` uses the first device, which must be of that
 * target. Buffers hold zeros. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tuner/evaluator/evaluator.h"
#include "tuner/operation/queue.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/load.h"
#include "tuner/worker/worker.h"

typedef struct profiled_device {
    const tsm_driver *driver;
    tsm_context *context;
    tsm_device device;
    tsm_evaluator *compiler;
    tsm_function *functions[TSM_MAX_STEPS];
} profiled_device;

static tsm_status launch_step(void *user, size_t step, const tsm_launch *launch, void **arguments,
                              tsm_error *error) {
    const profiled_device *self = user;
    TSM_TRY(self->driver->prepare(self->context, self->functions[step], launch, NULL, error));
    return self->driver->launch(self->context, self->functions[step], launch, arguments, error);
}

static tsm_status encode_map(void *user, const tsm_tensor_map *map, tsm_address buffer,
                             void *encoded, tsm_error *error) {
    const profiled_device *self = user;
    return self->driver->encode_tensor_map
               ? self->driver->encode_tensor_map(self->context, map, buffer, encoded, error)
               : TSM_OK;
}

/* The shapes are small, so modules and buffers stay until the end. */
static tsm_status launch(profiled_device *self, tsm_call *call, const tsm_binary *binary,
                         tsm_error *error) {
    const tsm_driver *driver = self->driver;
    const tsm_operation *operation = call->operation;
    tsm_address buffers[TSM_MAX_ALL_ARGUMENTS];
    const void *given[TSM_MAX_ALL_ARGUMENTS] = {0};
    const char *name = binary->names.data;
    tsm_module *module;
    TSM_TRY(driver->load(self->context, binary->code.data, binary->code.length, &module, error));
    for (size_t step = 0; step < operation->step_count; step++) {
        if (!(call->compiled_steps >> step & 1)) continue;
        TSM_TRY(driver->function(self->context, module, name, &self->functions[step], error));
        name += strlen(name) + 1;
    }
    for (size_t i = 0; i < operation->argument_count; i++) {
        tsm_buffer_size size;
        if (operation->arguments[i].kind != TSM_ARGUMENT_BUFFER ||
            !tsm_call_size(call, i, &size, NULL))
            continue;
        const size_t bytes = (size.elements + 1) * tsm_type_size(tsm_call_type(call, i));
        TSM_TRY(driver->allocate(self->context, bytes, &buffers[i], error));
        TSM_TRY(driver->fill(self->context, buffers[i], 0, bytes, error));
        given[i] = &buffers[i];
    }
    TSM_TRY(tsm_queue_call(call, given, &(tsm_launcher){launch_step, encode_map, self}, error));
    return driver->synchronize(self->context, error);
}

static tsm_status run_case(profiled_device *self, char **words, bool launches, tsm_error *error) {
    tsm_spec *spec;
    tsm_arena arena = {0};
    tsm_shape shape;
    tsm_problem problem;
    tsm_config config;
    tsm_call call;
    tsm_evaluation *evaluation;
    tsm_binary binary = {0};
    TSM_TRY(tsm_spec_load(words[0], &spec, error));
    TSM_TRY(tsm_shape_parse(spec, words[1], &arena, &shape, error));
    tsm_problem_init(&problem, spec, &shape, &self->device);
    TSM_TRY(tsm_config_parse(&spec->parameters, words[2], &config, error));
    TSM_TRY(tsm_problem_bind(&problem, &config, &call, error));
    TSM_TRY(tsm_evaluation_open(self->compiler, &problem, &config, &evaluation, error));
    TSM_TRY(tsm_evaluation_binary(evaluation, &config, &binary, error));
    if (!binary.compiled)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s", tsm_text_string(&binary.log));
    return launches ? launch(self, &call, &binary, error) : TSM_OK;
}

static tsm_status run(int count, char **words, tsm_error *error) {
    if (count < 2 || count % 3 != 2)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "usage: TARGET compile|launch [SPEC SHAPE CONFIG]...");
    const bool launches = strcmp(words[1], "launch") == 0;
    profiled_device self = {tsm_driver_for_target(words[0])};
    TSM_TRY(tsm_arch_device(words[0], &self.device, error));
    TSM_TRY(tsm_evaluator_open(&(tsm_evaluator_options){.target = words[0], .jobs = 1},
                               &self.compiler, error));
    if (launches) {
        TSM_TRY(self.driver->open(0, &self.context, &(tsm_device){0}, &(int){0}, error));
        TSM_TRY(self.driver->activate(self.context, error));
    }
    for (int i = 2; i < count; i += 3) TSM_TRY(run_case(&self, words + i, launches, error));
    tsm_evaluator_close(self.compiler);
    return TSM_OK;
}

int main(int argc, char **argv) {
    /* The evaluator starts this program again as its compile process. */
    if (argc > 3 && strcmp(argv[1], "worker") == 0)
        _exit(tsm_compile_worker(tsm_driver_named(argv[3])));
    tsm_error error;
    if (run(argc - 1, argv + 1, &error) == TSM_OK) return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}

/* How a workload crosses from the coordinator to the runner. Its operations go as recipes, which
 * the runner reads as the library does. */
#include <string.h>

#include "tuner/runner/workload.h"

void tsm_put_call(tsm_text *body, const tsm_call *call, const tsm_binary *binary) {
    TSM_PUT(body, *call);
    tsm_put_binary(body, binary);
}

void tsm_get_call(tsm_reader *reader, const tsm_workload *workload, tsm_part part,
                  tsm_compiled_call *compiled) {
    TSM_GET(reader, compiled->call);
    tsm_get_binary(reader, &compiled->binary);
    compiled->call.operation = &workload->recipes[part].operation;
    compiled->call.arch = workload->support->device.arch;
}

static void put_text(tsm_text *body, tsm_text *text) {
    tsm_put_string(body, tsm_text_string(text));
    body->failed |= text->failed;
    tsm_text_free(text);
}

static void put_path(tsm_text *body, const tsm_problem *problem, const char *pattern) {
    tsm_text path = {0};
    if (pattern) tsm_shape_path(problem->spec, &problem->shape, pattern, &path);
    put_text(body, &path);
}

tsm_status tsm_put_workload(tsm_text *body, const tsm_problem *problem,
                            const tsm_workload_options *options, const tsm_compiled_call *setup,
                            const tsm_compiled_call *reference, tsm_error *error) {
    const tsm_spec *spec = problem->spec;
    TSM_PUT(body, *options);
    tsm_put_string(body, spec->shown_path);
    tsm_put_string(body, spec->caller_socket ? spec->caller_socket : "");
    tsm_text shape = {0};
    tsm_shape_json(spec, &problem->shape, &shape, NULL);
    put_text(body, &shape);
    for (tsm_part part = 0; part < TSM_PARTS; part++) {
        tsm_text recipe = {0};
        if (tsm_spec_operation(spec, part)->step_count) tsm_problem_recipe(problem, part, &recipe);
        put_text(body, &recipe);
    }
    tsm_put_call(body, &setup->call, &setup->binary);
    tsm_put_call(body, &reference->call, &reference->binary);
    for (size_t i = 0; i < spec->operation.argument_count; i++) {
        const tsm_argument *argument = &spec->operation.arguments[i];
        double low, high;
        if (!tsm_argument_is_array(argument)) continue;
        TSM_TRY(tsm_problem_fill(problem, i, &low, &high, error));
        TSM_PUT(body, low);
        TSM_PUT(body, high);
        put_path(body, problem, argument->fill.path);
        put_path(body, problem, argument->expected_path);
    }
    return tsm_text_status(body, error);
}

static tsm_status get_buffers(tsm_reader *reader, tsm_workload *workload, tsm_error *error) {
    const tsm_operation *operation = &workload->recipes[TSM_PART_TUNED].operation;
    workload->buffers =
        tsm_arena_array(&workload->arena, operation->argument_count, sizeof(tsm_buffer));
    if (!workload->buffers) return tsm_fail_memory(error);
    for (size_t i = 0; i < operation->argument_count; i++) {
        const tsm_argument *argument = &operation->arguments[i];
        if (!tsm_argument_is_array(argument)) continue;
        tsm_buffer *buffer = &workload->buffers[workload->buffer_count++];
        *buffer = (tsm_buffer){argument, i, .live.type = argument->type};
        TSM_GET(reader, buffer->fill_low);
        TSM_GET(reader, buffer->fill_high);
        buffer->fill_path = tsm_get_string(reader);
        buffer->expected_path = tsm_get_string(reader);
    }
    return tsm_reader_status(reader, error);
}

tsm_status tsm_get_workload(tsm_reader *reader, tsm_workload *workload, tsm_error *error) {
    TSM_GET(reader, workload->options);
    workload->spec_path = tsm_get_string(reader);
    workload->caller_socket = tsm_get_string(reader);
    workload->shape_json = tsm_get_string(reader);
    for (tsm_part part = 0; part < TSM_PARTS; part++) {
        const char *text = tsm_get_string(reader);
        if (*text)
            TSM_TRY(tsm_recipe_parse(text, strlen(text), &workload->arena, &workload->recipes[part],
                                     error));
    }
    const bool has_own = workload->options.verify == TSM_VERIFY_REFERENCE;
    tsm_get_call(reader, workload, TSM_PART_SETUP, &workload->setup);
    tsm_get_call(reader, workload, has_own ? TSM_PART_REFERENCE : TSM_PART_TUNED,
                 &workload->reference);
    return get_buffers(reader, workload, error);
}

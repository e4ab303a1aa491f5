#include "tuner/evaluator/compile_request.h"

#include <string.h>

#include "tuner/evaluator/signatures.h"
#include "tuner/runner/support.h"
#include "tuner/source/names.h"
#include "tuner/source/render.h"

static tsm_settings list_values(const tsm_problem *problem, const tsm_config *config,
                                tsm_setting items[TSM_MAX_DIMENSIONS + TSM_MAX_PARAMETERS]) {
    const tsm_spec *spec = problem->spec;
    size_t count = 0;
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const tsm_dimension *dimension = &spec->dimensions[i];
        tsm_value value = problem->shape.values[i];
        value.is_real = dimension->is_real;
        if (dimension->is_define) items[count++] = (tsm_setting){dimension->name, value};
    }
    for (size_t i = 0; i < spec->parameters.count; i++) {
        const tsm_parameter *parameter = &spec->parameters.items[i];
        items[count++] = (tsm_setting){parameter->name, parameter->values[config->index[i]]};
    }
    return (tsm_settings){items, count};
}

/* Values are lines of source and not -D options, which would also reach the compiler's own headers:
 * a parameter named T or x would break those. `call` is the part's own. */
static tsm_status write_source(const tsm_problem *problem, tsm_part part, const tsm_config *config,
                               const tsm_call *call, tsm_compile_input *input, tsm_error *error) {
    tsm_compile_request *request = &input->request;
    tsm_setting items[TSM_MAX_DIMENSIONS + TSM_MAX_PARAMETERS];
    const tsm_settings values = list_values(problem, config, items);
    const tsm_slice_request wanted = {request->kernels, request->symbols, &values};
    tsm_text defines = {0}, text = {0};
    const tsm_status status =
        tsm_render(tsm_spec_source(problem->spec, part)->program, &wanted, &defines, &text, error);
    tsm_text_format(&defines, "#define TSM_BLOCK_THREADS %u\n#define TSM_REGISTER_BUDGET %u\n",
                    request->block_threads, request->register_budget);
    tsm_add_signature_probes(call, part, &text);
    request->defines = tsm_keep_text(&input->arena, &defines);
    request->source = tsm_keep_text(&input->arena, &text);
    TSM_TRY(status);
    return request->defines && request->source ? TSM_OK : tsm_fail_memory(error);
}

static bool has_symbol(const tsm_spec *spec, tsm_part part, const char *name) {
    const tsm_strings symbols = tsm_spec_source(spec, part)->symbols;
    for (size_t i = 0; i < symbols.count; i++)
        if (strcmp(symbols.items[i], name) == 0) return true;
    return false;
}

static tsm_strings list_kernels(const tsm_call *call, tsm_arena *arena) {
    const tsm_operation *operation = call->operation;
    const char **kernels = tsm_arena_array(arena, operation->step_count, sizeof *kernels);
    size_t count = 0;
    for (size_t i = 0; kernels && i < operation->step_count; i++)
        if (call->compiled_steps >> i & 1) kernels[count++] = operation->steps[i].kernel;
    return (tsm_strings){kernels, count};
}

tsm_status tsm_compile_input_of(const tsm_problem *problem, tsm_part part, const tsm_config *config,
                                const tsm_call *call, tsm_compile_input *input, tsm_error *error) {
    const tsm_spec *spec = problem->spec;
    const bool is_tuned = part == TSM_PART_TUNED;
    const tsm_source *source = tsm_spec_source(spec, part);
    tsm_call own = *call;
    *input = (tsm_compile_input){.spec = spec, .source_hash = source->hash};
    if (!is_tuned) TSM_TRY(tsm_problem_bind_part(problem, part, config, &own, error));
    tsm_compile_request *request = &input->request;
    *request =
        (tsm_compile_request){.target = tsm_arena_copy(&input->arena, problem->device.target),
                              .path = source->path,
                              .kernels = list_kernels(&own, &input->arena),
                              .symbols = source->symbols,
                              .include_dirs = spec->include_dirs,
                              .options = spec->options[problem->device.vendor],
                              .block_threads = call->block_threads,
                              .register_budget = own.register_budget};
    if (!request->target || !request->kernels.items) return tsm_fail_memory(error);
    TSM_TRY(write_source(problem, part, config, &own, input, error));
    if (!is_tuned) request->block_threads = 0;
    return TSM_OK;
}

tsm_status tsm_support_input(const tsm_driver *driver, const char *target, tsm_compile_input *input,
                             tsm_error *error) {
    *input = (tsm_compile_input){0};
    if (tsm_support_request(driver, target, &input->arena, &input->request)) return TSM_OK;
    tsm_arena_free(&input->arena);
    return tsm_fail_memory(error);
}

void tsm_name_missing_symbols(const tsm_spec *spec, tsm_part part, const tsm_call *call,
                              tsm_binary *binary) {
    const tsm_operation *operation = call->operation;
    const size_t kernels = tsm_kernels_before(call->compiled_steps, operation->step_count);
    const tsm_argument *symbols = operation->arguments + operation->passed_count;
    const char *name = tsm_text_string(&binary->names);
    tsm_text names = {0};
    for (size_t i = 0; i < kernels + operation->symbol_count; i++) {
        if (i < kernels || has_symbol(spec, part, symbols[i - kernels].name)) {
            tsm_text_add(&names, name);
            name += strlen(name) + 1;
        }
        tsm_text_add_bytes(&names, "", 1);
    }
    tsm_text_free(&binary->names);
    binary->names = names;
}

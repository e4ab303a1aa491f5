#include "tuner/evaluator/compile_request.h"

#include <string.h>

#include "tuner/runner/support.h"

static bool source_names(const tsm_source *source, const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const size_t length = strlen(name);
    for (const char *at = source->text; (at = strstr(at, name)); at++) {
        const bool starts_word = at == source->text || !strchr(letters, at[-1]);
        if (starts_word && !strspn(at + length, letters)) return true;
    }
    return false;
}

static void add_define(tsm_text *defines, const char *name, tsm_value value) {
    tsm_text_format(defines, "#define %s ", name);
    tsm_value_format(value, defines);
    tsm_text_add(defines, "\n");
}

/* They are lines of source and not -D options, which would also reach the compiler's own headers:
 * a parameter named T or x would break those. */
static const char *make_defines(const tsm_problem *problem, const tsm_config *config,
                                tsm_compile_input *input) {
    const tsm_spec *spec = problem->spec;
    tsm_text defines = {0};
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (spec->dimensions[i].is_define)
            add_define(&defines, spec->dimensions[i].name, problem->shape.values[i]);
    for (size_t i = 0; i < spec->parameters.count; i++) {
        const tsm_parameter *parameter = &spec->parameters.items[i];
        add_define(&defines, parameter->name, parameter->values[config->index[i]]);
    }
    add_define(&defines, "TSM_BLOCK_THREADS", (tsm_value){input->request.block_threads});
    add_define(&defines, "TSM_REGISTER_BUDGET", (tsm_value){input->request.register_budget});
    const char *copy = defines.failed ? NULL : tsm_arena_copy(&input->arena, defines.data);
    tsm_text_free(&defines);
    return copy;
}

static bool has_symbol(const tsm_spec *spec, tsm_part part, const char *name) {
    const tsm_source *source = tsm_spec_source(spec, part);
    return source->text == spec->source.text || source_names(source, name);
}

static tsm_strings list_symbols(const tsm_spec *spec, tsm_part part, tsm_arena *arena) {
    const tsm_operation *operation = &spec->operation;
    const char **symbols = tsm_arena_array(arena, operation->symbol_count + 1, sizeof *symbols);
    size_t count = 0;
    for (size_t i = 0; symbols && i < operation->symbol_count; i++) {
        const char *name = operation->arguments[operation->passed_count + i].name;
        if (has_symbol(spec, part, name)) symbols[count++] = name;
    }
    return (tsm_strings){symbols, count};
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
                              .source = source->text,
                              .kernels = list_kernels(&own, &input->arena),
                              .symbols = list_symbols(spec, part, &input->arena),
                              .include_dirs = spec->include_dirs,
                              .options = spec->options[problem->device.vendor],
                              .block_threads = call->block_threads,
                              .register_budget = own.register_budget};
    request->defines = make_defines(problem, config, input);
    if (!is_tuned) request->block_threads = 0;
    const bool complete =
        request->target && request->kernels.items && request->symbols.items && request->defines;
    return complete ? TSM_OK : tsm_fail_memory(error);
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

#include "tuner/evaluator/compile_request.h"

#include <string.h>

#include "tuner/runner/service.h"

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

static tsm_strings list_symbols(const tsm_spec *spec, tsm_compile_kind kind, tsm_arena *arena) {
    const char **symbols = tsm_arena_array(arena, spec->argument_count + 1, sizeof *symbols);
    size_t count = 0;
    for (size_t i = 0; symbols && i < spec->argument_count; i++) {
        const tsm_argument *argument = &spec->arguments[i];
        if (argument->kind != TSM_ARGUMENT_SYMBOL) continue;
        if (kind != TSM_COMPILE_BARE_REFERENCE ||
            source_names(&spec->verify.source, argument->name))
            symbols[count++] = argument->name;
    }
    return (tsm_strings){symbols, count};
}

tsm_status tsm_compile_input_of(const tsm_problem *problem, tsm_compile_kind kind,
                                const tsm_config *config, const tsm_call *call,
                                tsm_compile_input *input, tsm_error *error) {
    const tsm_spec *spec = problem->spec;
    const bool is_kernel = kind == TSM_COMPILE_KERNEL;
    const tsm_source *source = is_kernel ? &spec->source : &spec->verify.source;
    const uint32_t *block = call->launch.block;
    *input = (tsm_compile_input){.spec = spec, .source_hash = source->hash};
    tsm_compile_request *request = &input->request;
    *request =
        (tsm_compile_request){.target = tsm_arena_copy(&input->arena, problem->device.target),
                              .path = source->path,
                              .source = source->text,
                              .kernels = {is_kernel ? &spec->kernel : &spec->verify.reference, 1},
                              .symbols = list_symbols(spec, kind, &input->arena),
                              .include_dirs = spec->include_dirs,
                              .options = spec->options[problem->device.vendor],
                              .block_threads = block[0] * block[1] * block[2],
                              .register_budget = is_kernel ? call->register_budget : 0};
    request->defines = make_defines(problem, config, input);
    if (!is_kernel) request->block_threads = 0;
    const bool complete = request->target && request->symbols.items && request->defines;
    return complete ? TSM_OK : tsm_fail_memory(error);
}

void tsm_support_input(const tsm_driver *driver, const char *target, tsm_compile_input *input) {
    *input = (tsm_compile_input){0};
    tsm_service_request(driver, target, &input->request);
}

bool tsm_reference_may_lack_symbols(const tsm_spec *spec) {
    const size_t count = spec->argument_count;
    return count && spec->arguments[count - 1].kind == TSM_ARGUMENT_SYMBOL;
}

void tsm_name_missing_symbols(const tsm_spec *spec, tsm_binary *bare_reference) {
    tsm_text names = {0};
    const char *name = bare_reference->names.data;
    tsm_text_add_bytes(&names, name, strlen(name) + 1);
    for (size_t i = 0; i < spec->argument_count; i++) {
        if (spec->arguments[i].kind != TSM_ARGUMENT_SYMBOL) continue;
        if (source_names(&spec->verify.source, spec->arguments[i].name)) {
            name += strlen(name) + 1;
            tsm_text_add(&names, name);
        }
        tsm_text_add_bytes(&names, "", 1);
    }
    tsm_text_free(&bare_reference->names);
    bare_reference->names = names;
}

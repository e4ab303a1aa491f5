/* A problem's recipe: what is left of its spec once the test data and the search are taken away. */
#include "tuner/model/problem.h"
#include "tuner/operation/recipe.h"

static void name_slots(const tsm_spec *spec, tsm_recipe *recipe) {
    recipe->dimension_count = spec->dimension_count;
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const tsm_dimension *dimension = &spec->dimensions[i];
        recipe->dimensions[i] = dimension->name;
        recipe->word_dimensions |= (uint32_t)dimension->is_word << i;
        recipe->fixed_dimensions |= (uint32_t)(dimension->is_word || dimension->is_define) << i;
    }
    recipe->parameter_count = spec->parameters.count;
    for (size_t i = 0; i < spec->parameters.count; i++) {
        const tsm_parameter *parameter = &spec->parameters.items[i];
        recipe->parameters[i] = parameter->name;
        for (size_t j = 0; j < parameter->count; j++)
            if (parameter->values[j].word) recipe->word_parameters |= UINT64_C(1) << i;
    }
}

static bool name_defaults(const tsm_spec *spec, tsm_arena *arena, tsm_recipe *recipe) {
    for (tsm_vendor vendor = 0; spec->has_default && vendor < TSM_VENDOR_COUNT; vendor++) {
        tsm_text config = {0};
        tsm_config_format(&spec->parameters, &spec->defaults[vendor], &config);
        if (!config.failed)
            recipe->defaults[vendor] = tsm_arena_copy(arena, tsm_text_string(&config));
        tsm_text_free(&config);
        if (!recipe->defaults[vendor]) return false;
    }
    return true;
}

/* A word that names a type is fixed, so the type holds wherever a winner serves. */
static bool resolve_types(const tsm_problem *problem, tsm_arena *arena, tsm_operation *operation) {
    tsm_argument *arguments = tsm_arena_array(arena, operation->argument_count, sizeof *arguments);
    if (!arguments) return false;
    for (size_t i = 0; i < operation->argument_count; i++) {
        arguments[i] = operation->arguments[i];
        const int dimension = arguments[i].type_dimension;
        if (dimension >= 0)
            tsm_type_parse(problem->shape.values[dimension].word, &arguments[i].type);
    }
    operation->arguments = arguments;
    return true;
}

void tsm_problem_recipe(const tsm_problem *problem, tsm_part part, tsm_text *text) {
    const tsm_spec *spec = problem->spec;
    tsm_arena arena = {0};
    tsm_recipe recipe = {.vendor = problem->device.vendor,
                         .warp_size = problem->device.warp_size,
                         .max_threads = problem->device.max_threads,
                         .max_shared_bytes = problem->device.max_shared_bytes,
                         .constraints = spec->constraints,
                         .constraint_count = spec->constraint_count,
                         .operation = *tsm_spec_operation(spec, part)};
    name_slots(spec, &recipe);
    if (name_defaults(spec, &arena, &recipe) && resolve_types(problem, &arena, &recipe.operation))
        tsm_recipe_format(&recipe, text);
    else
        text->failed = true;
    tsm_arena_free(&arena);
}

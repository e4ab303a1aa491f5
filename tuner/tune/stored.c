#include "tuner/tune/stored.h"

static const char *keep(tsm_text *text, tsm_arena *arena) {
    const char *copy = text->failed ? NULL : tsm_arena_copy(arena, tsm_text_string(text));
    tsm_text_free(text);
    return copy;
}

const char *tsm_config_text(const tsm_spec *spec, const tsm_config *config, tsm_arena *arena) {
    tsm_text text = {0};
    tsm_config_format(&spec->parameters, config, &text);
    return keep(&text, arena);
}

/* A file that cannot be read is left for the runner to report. */
static void hash_data_file(const tsm_problem *problem, const char *pattern, tsm_hash *hash) {
    tsm_text path = {0};
    if (pattern && tsm_shape_path(problem->spec, &problem->shape, pattern, &path))
        tsm_hash_add_file(hash, 1, tsm_text_string(&path), NULL);
    tsm_text_free(&path);
}

/* The key's hash serves every shape, so it cannot cover a data file that is named by the shape. */
static void add_data_files(const tsm_problem *problem, tsm_text *check) {
    const tsm_operation *operation = &problem->spec->operation;
    tsm_hash hash = {0};
    char text[TSM_HASH_TEXT_SIZE];
    for (size_t i = 0; i < operation->argument_count; i++) {
        hash_data_file(problem, operation->arguments[i].fill.path, &hash);
        hash_data_file(problem, operation->arguments[i].expected_path, &hash);
    }
    if (tsm_hash_equal(hash, (tsm_hash){0})) return;
    tsm_hash_format(hash, text);
    tsm_text_format(check, "+%s", text);
}

tsm_status tsm_provenance_of(const tsm_evaluator *evaluator, const tsm_problem *problem,
                             tsm_arena *arena, tsm_provenance *provenance, tsm_error *error) {
    const tsm_spec *spec = problem->spec;
    tsm_text check = {0};
    tsm_text_format(&check, "%d", TSM_CHECK_VERSION);
    add_data_files(problem, &check);
    if (spec->verify.kind == TSM_VERIFY_DEFAULT) {
        tsm_text_add(&check, " ");
        tsm_config_format(&spec->parameters, &spec->defaults[problem->device.vendor], &check);
    }
    *provenance = (tsm_provenance){.compiler = tsm_evaluator_compiler(evaluator),
                                   .driver = problem->device.driver,
                                   .method = tsm_evaluator_method(evaluator),
                                   .origin = TSM_MEASURED,
                                   .verified = spec->verify.kind != TSM_VERIFY_NONE,
                                   .check = keep(&check, arena)};
    return provenance->check ? TSM_OK : tsm_fail_memory(error);
}

static const char *work_type(const tsm_problem *problem, const tsm_config *config) {
    tsm_call call = {0};
    tsm_problem_bind(problem, config, &call, NULL);
    for (size_t i = 0; i < call.operation->argument_count; i++) {
        const tsm_type type = tsm_call_type(&call, i);
        if (call.operation->arguments[i].kind == TSM_ARGUMENT_BUFFER && tsm_type_is_float(type))
            return tsm_type_facts_of(type)->name;
    }
    return "";
}

tsm_status tsm_store_problem(tsm_db *db, const tsm_problem *problem, const tsm_key *key,
                             const tsm_config *sample, bool is_default, int64_t *id,
                             tsm_error *error) {
    tsm_text text = {0};
    tsm_config_format(&problem->spec->parameters, sample, &text);
    tsm_db_problem row = {.key = *key,
                          .work_type = work_type(problem, sample),
                          .spec_path = problem->spec->path,
                          .default_config = is_default ? text.data : NULL};
    tsm_problem_work(problem, sample, &row.flops, &row.bytes);
    tsm_status status = tsm_text_status(&text, error);
    if (status == TSM_OK) status = tsm_db_put_problem(db, &row, id, error);
    tsm_text_free(&text);
    return status;
}

tsm_status tsm_fetch_code(tsm_evaluation *evaluation, const tsm_config *config, tsm_arena *arena,
                          tsm_db_code *code, tsm_error *error) {
    tsm_binary binary = {0};
    tsm_status status = tsm_evaluation_binary(evaluation, config, &binary, error);
    if (status == TSM_OK && binary.compiled) {
        code->bytes = tsm_arena_text(arena, binary.code.data, binary.code.length);
        code->size = binary.code.length;
        code->names = tsm_arena_text(arena, binary.names.data, binary.names.length);
        code->names_size = binary.names.length;
        if (!code->bytes || !code->names) status = tsm_fail_memory(error);
    }
    tsm_binary_free(&binary);
    return status;
}

bool tsm_range_in_spec_order(const tsm_winner_scope *scope, const tsm_spec *spec,
                             tsm_dimension_range *dimensions) {
    const size_t count = spec->dimension_count;
    if (!scope->recipe || scope->range.dimension_count != count) return false;
    for (size_t i = 0; i < count; i++) {
        size_t j = 0;
        while (j < count && strcmp(spec->dimensions[i].name, scope->recipe->dimensions[j]) != 0)
            j++;
        if (j == count) return false;
        dimensions[i] = scope->range.dimensions[j];
    }
    return true;
}

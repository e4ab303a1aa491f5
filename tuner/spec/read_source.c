/* Reads a spec's sources, and hashes what each operation's kernels reach in them. */
#include <string.h>

#include "tuner/source/names.h"
#include "tuner/source/read.h"
#include "tuner/source/slice_text.h"
#include "tuner/spec/header_hash.h"
#include "tuner/spec/reader.h"

/* The listed shapes' values stand for those of a shape value that reaches the source. */
static tsm_status list_shape_values(tsm_spec_reader *reader, size_t dimension,
                                    tsm_parameter *list) {
    enum { MOST_SHAPES = 256 };
    const tsm_spec *spec = reader->spec;
    const tsm_shapes both[] = {spec->shapes, spec->check_shapes};
    tsm_value *values;
    TSM_READER_ALLOCATE(reader, values, TSM_COUNT(both) * MOST_SHAPES);
    *list = (tsm_parameter){spec->dimensions[dimension].name, values, 0};
    for (size_t i = 0; i < TSM_COUNT(both); i++) {
        for (size_t j = 0; j < both[i].count && j < MOST_SHAPES; j++) {
            const tsm_value value = both[i].items[j].values[dimension];
            if (tsm_parameter_find(list, value) == list->count) values[list->count++] = value;
        }
    }
    return TSM_OK;
}

static tsm_status list_parameters(tsm_spec_reader *reader, tsm_program_request *request) {
    const tsm_spec *spec = reader->spec;
    tsm_parameter *items;
    size_t count = 0;
    TSM_READER_ALLOCATE(reader, items, spec->parameters.count + spec->dimension_count);
    for (; count < spec->parameters.count; count++) items[count] = spec->parameters.items[count];
    request->first_shape_value = count;
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (spec->dimensions[i].is_define) TSM_TRY(list_shape_values(reader, i, &items[count++]));
    request->parameters = (tsm_parameters){items, count};
    return TSM_OK;
}

tsm_status tsm_read_source(tsm_spec_reader *reader, const tsm_yaml *node, tsm_source *source) {
    tsm_spec *spec = reader->spec;
    TSM_TRY(tsm_read_path(reader, node, "source", &source->path));
    tsm_program_request request = {source->path, .include_dirs = spec->include_dirs};
    memcpy(request.options, spec->options, sizeof request.options);
    TSM_TRY(list_parameters(reader, &request));
    TSM_TRY(tsm_reader_depend_on(reader, source->path));
    const tsm_status status =
        tsm_program_read(&request, &spec->arena, &source->program, reader->error);
    if (status != TSM_OK) {
        tsm_error_prefix(reader->error, "%s:%d: ", node->file, node->line);
        return status;
    }
    const tsm_program *program = source->program;
    source->text = program->files.items[program->source_file].text;
    for (size_t i = 1; i < program->files.count; i++)
        TSM_TRY(tsm_reader_depend_on(reader, program->files.items[i].path));
    return TSM_OK;
}

static tsm_status list_roots(tsm_spec_reader *reader, const tsm_operation *operation,
                             tsm_source *source) {
    const tsm_spec *spec = reader->spec;
    const tsm_operation *tuned = &spec->operation;
    const char **kernels, **symbols;
    TSM_READER_ALLOCATE(reader, kernels, operation->step_count);
    TSM_READER_ALLOCATE(reader, symbols, tuned->symbol_count);
    for (size_t i = 0; i < operation->step_count; i++) kernels[i] = operation->steps[i].kernel;
    source->kernels = (tsm_strings){kernels, operation->step_count};
    source->symbols = (tsm_strings){symbols, 0};
    for (size_t i = 0; i < tuned->symbol_count; i++) {
        const char *name = reader->arguments[tuned->passed_count + i].name;
        if (source->program == spec->source.program || tsm_program_has_name(source->program, name))
            symbols[source->symbols.count++] = name;
    }
    return TSM_OK;
}

static tsm_status note_library_file(void *user, const char *path) {
    tsm_spec_reader *reader = user;
    const char *kept;
    TSM_TRY(tsm_reader_keep(reader, path, &kept));
    return tsm_reader_depend_on(reader, kept);
}

/* Release 0.1 let the source's own definition of a parameter stand, so it timed other code. */
static bool replaces_a_definition(const tsm_slice *slice) {
    const tsm_program *program = slice->program;
    for (size_t i = 0; i < program->edits.count; i++) {
        const tsm_edit *edit = &program->edits.items[i];
        if (edit->kind == TSM_EDIT_VALUE && slice->tokens[edit->anchor]) return true;
    }
    return false;
}

static tsm_status hash_slice(tsm_spec_reader *reader, const tsm_slice *slice, tsm_source *source) {
    const tsm_spec *spec = reader->spec;
    tsm_header_search search = {.include_dirs = spec->include_dirs};
    memcpy(search.options, spec->options, sizeof search.options);
    source->hash = source->former_hash = (tsm_hash){0};
    const bool is_covered = tsm_hash_whole_source(slice, &search, &source->former_hash);
    TSM_TRY(tsm_slice_hash(slice, &source->hash, reader->error));
    /* The compilers find an unsliced source's headers themselves, perhaps in more places. */
    if (source->program->unsliced)
        tsm_hash_add(&source->hash, &source->former_hash, sizeof source->former_hash);
    if (!is_covered || replaces_a_definition(slice)) source->former_hash = (tsm_hash){0};
    search.note_file = note_library_file;
    search.user = reader;
    return tsm_hash_libraries(source->program, &search, &source->hash, reader->error);
}

static tsm_status slice_source(tsm_spec_reader *reader, const tsm_operation *operation,
                               tsm_source *source, tsm_slice *slice) {
    if (!source->program || !operation->step_count) return TSM_OK;
    TSM_TRY(list_roots(reader, operation, source));
    const tsm_slice_request request = {source->kernels, source->symbols};
    TSM_TRY(tsm_slice_make(source->program, &request, slice, reader->error));
    return hash_slice(reader, slice, source);
}

tsm_status tsm_slice_sources(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    tsm_source *const sources[TSM_PARTS] = {[TSM_PART_TUNED] = &spec->source,
                                            [TSM_PART_SETUP] = &spec->setup_source,
                                            [TSM_PART_REFERENCE] = &spec->verify.source};
    tsm_slice slices[TSM_PARTS] = {0};
    tsm_status status = TSM_OK;
    for (tsm_part part = 0; part < TSM_PARTS && status == TSM_OK; part++)
        status = slice_source(reader, tsm_spec_operation(spec, part), sources[part], &slices[part]);
    if (status == TSM_OK && slices[TSM_PART_TUNED].program)
        status = tsm_remark_on_source(reader, &slices[TSM_PART_TUNED]);
    for (tsm_part part = 0; part < TSM_PARTS; part++) tsm_slice_free(&slices[part]);
    return status;
}

#include "tuner/spec/load.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"
#include "tuner/model/problem.h"
#include "tuner/source/program.h"
#include "tuner/spec/cover.h"
#include "tuner/spec/draft_yaml.h"
#include "tuner/spec/reader.h"
#include "tuner/spec/t1.h"

static void declare_device_facts(tsm_spec_reader *reader) {
    static const char *const facts[] = TSM_DEVICE_SLOT_NAMES;
    static const char *const vendors[] = {"nvidia", "amd", "cpu", NULL};
    for (size_t i = 0; i < TSM_COUNT(facts); i++)
        reader->names[i] = (tsm_expr_name){facts[i], i == TSM_SLOT_VENDOR || i == TSM_SLOT_ARCH};
    reader->names[TSM_SLOT_VENDOR].words = vendors;
}

static tsm_status read_work(tsm_spec_reader *reader) {
    const tsm_yaml *node = tsm_yaml_get(reader->root, "work");
    if (!node) return TSM_OK;
    TSM_TRY(tsm_yaml_check_keys(node, "work", TSM_KEYS("flops", "bytes"), reader->error));
    TSM_TRY(tsm_read_formula(reader, tsm_yaml_get(node, "flops"), "flops", TSM_FORMULA_REAL,
                             &reader->spec->flops));
    return tsm_read_formula(reader, tsm_yaml_get(node, "bytes"), "bytes", TSM_FORMULA_REAL,
                            &reader->spec->bytes);
}

static tsm_status read_name(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    spec->name = spec->operation.steps[0].kernel;
    return tsm_read_text(reader, tsm_yaml_get(reader->root, "name"), "name", &spec->name);
}

/* Other tuners never run a T1 file's defaults, so real ones break their own conditions. Outputs are
 * verified against the default, so the first valid configuration then takes its place. */
static tsm_status mend_default(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    tsm_problem problem;
    tsm_space *space;
    tsm_problem_init(&problem, spec, &spec->shapes.items[0], &(tsm_device){0});
    if (tsm_problem_allows(&problem, &spec->defaults[0])) return TSM_OK;
    const tsm_status status = tsm_problem_space(&problem, &space, NULL);
    if (status != TSM_OK)
        return status == TSM_ERROR_MEMORY ? tsm_fail_memory(reader->error) : TSM_OK;
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        tsm_space_first(space, &spec->defaults[vendor]);
    tsm_space_free(space);
    return TSM_OK;
}

static tsm_status keep_dependencies(tsm_spec_reader *reader) {
    tsm_dependency *kept;
    TSM_READER_ALLOCATE(reader, kept, reader->spec->dependency_count);
    for (size_t i = 0; i < reader->spec->dependency_count; i++) kept[i] = reader->dependencies[i];
    reader->spec->dependencies = kept;
    return TSM_OK;
}

/* Kernel Tuner always defines this macro. Options are hashed, so a source that cannot tell goes
 * without. One that can is read again, since the macro decides which branches are likely. */
static tsm_status define_kernel_tuner(tsm_spec_reader *reader, const tsm_yaml *node) {
    static const char name[] = "kernel_tuner";
    tsm_source *source = &reader->spec->source;
    if (!tsm_word_find(&source->program->words, name, strlen(name))) return TSM_OK;
    TSM_TRY(tsm_reader_add_macro(reader, "-Dkernel_tuner=1"));
    return tsm_read_source(reader, node, source);
}

static tsm_status read_spec(tsm_spec_reader *reader, const char *path, const char *bytes,
                            size_t size) {
    static const char *const keys[] = {"kernel",     "name",        "source",      "include_dirs",
                                       "options",    "defines",     "shapes",      "check_shapes",
                                       "parameters", "default",     "constraints", "hints",
                                       "launch",     "arguments",   "symbols",     "verify",
                                       "work",       "description", "cover",       "steps",
                                       "setup",      NULL};
    tsm_spec *spec = reader->spec;
    const tsm_yaml *source;
    TSM_TRY(tsm_reader_keep(reader, path, &spec->shown_path));
    TSM_TRY(tsm_reader_absolute(reader, path, &spec->path));
    TSM_TRY(tsm_yaml_parse(path, bytes, size, &reader->scratch, &reader->root, reader->error));
    TSM_TRY(tsm_refuse_unfilled(reader->root, reader->error));
    const bool is_t1 = tsm_is_t1(reader->root);
    if (is_t1)
        TSM_TRY(tsm_t1_translate(reader->root, reader->space_only, &reader->scratch, &reader->root,
                                 reader->error));
    TSM_TRY(tsm_yaml_check_keys(reader->root, "the spec", keys, reader->error));
    declare_device_facts(reader);
    TSM_TRY(tsm_read_shapes(reader));
    TSM_TRY(tsm_read_parameters(reader));
    if (is_t1 && spec->has_default) TSM_TRY(mend_default(reader));
    TSM_TRY(tsm_read_arguments(reader));
    TSM_TRY(tsm_read_steps(reader));
    TSM_TRY(read_name(reader));
    TSM_TRY(tsm_read_cover(spec, tsm_yaml_get(reader->root, "cover"), &spec->cover, reader->error));
    TSM_TRY(read_work(reader));
    TSM_TRY(tsm_read_options(reader));
    if (!(source = tsm_yaml_get(reader->caller, "source")))
        TSM_TRY(tsm_reader_section(reader, "source", &source));
    if (source) TSM_TRY(tsm_read_source(reader, source, &spec->source));
    if (source && is_t1) TSM_TRY(define_kernel_tuner(reader, source));
    TSM_TRY(tsm_read_setup(reader));
    TSM_TRY(tsm_read_verify(reader));
    TSM_TRY(tsm_read_caller(reader));
    TSM_TRY(tsm_slice_sources(reader));
    TSM_TRY(tsm_reader_hash(reader));
    return keep_dependencies(reader);
}

static tsm_status parse(const char *path, const char *bytes, size_t size, bool space_only,
                        const tsm_yaml *caller, tsm_spec **spec, tsm_error *error) {
    tsm_spec_reader reader = {.spec = calloc(1, sizeof **spec),
                              .caller = caller,
                              .space_only = space_only,
                              .error = error};
    const tsm_status status =
        reader.spec ? read_spec(&reader, path, bytes, size) : tsm_fail_memory(error);
    tsm_arena_free(&reader.scratch);
    free(reader.dependencies);
    if (status != TSM_OK) tsm_spec_free(reader.spec);
    *spec = status == TSM_OK ? reader.spec : NULL;
    return status;
}

tsm_status tsm_spec_parse(const char *path, const char *bytes, size_t size, bool space_only,
                          tsm_spec **spec, tsm_error *error) {
    return parse(path, bytes, size, space_only, NULL, spec, error);
}

static bool is_file(const char *path) {
    struct stat facts;
    return !stat(path, &facts) && !S_ISDIR(facts.st_mode);
}

bool tsm_find_shipped(const char *path, const char *name, tsm_text *found) {
    static const char *const endings[] = {"", ".yaml"};
    if (!strncmp(name, "configs/", strlen("configs/"))) name += strlen("configs/");
    if (is_file(path) || strchr(name, '/') || tsm_data_folder(found, NULL) != TSM_OK) return false;
    const size_t folder_length = found->length;
    for (size_t i = 0; i < TSM_COUNT(endings); i++) {
        tsm_text_truncate(found, folder_length);
        tsm_text_format(found, "/configs/%s%s", name, endings[i]);
        if (!found->failed && is_file(found->data)) return true;
    }
    return false;
}

static tsm_status load(const char *path, bool space_only, const tsm_yaml *caller, tsm_spec **spec,
                       tsm_error *error) {
    tsm_text shipped = {0}, bytes = {0};
    const tsm_yaml *stand_in = tsm_yaml_get(caller, "spec");
    *spec = NULL;
    if (!stand_in && tsm_find_shipped(path, path, &shipped)) path = shipped.data;
    tsm_status status =
        tsm_file_read(stand_in ? stand_in->text : path, TSM_YAML_MAX_BYTES, &bytes, error);
    if (status == TSM_OK)
        status = parse(path, bytes.data, bytes.length, space_only, caller, spec, error);
    tsm_text_free(&shipped);
    tsm_text_free(&bytes);
    return status;
}

tsm_status tsm_spec_load(const char *path, tsm_spec **spec, tsm_error *error) {
    return load(path, false, NULL, spec, error);
}

tsm_status tsm_spec_load_space(const char *path, tsm_spec **spec, tsm_error *error) {
    return load(path, true, NULL, spec, error);
}

tsm_status tsm_spec_load_for_caller(const char *path, const char *request, tsm_spec **spec,
                                    tsm_error *error) {
    tsm_arena arena = {0};
    const tsm_yaml *caller = NULL;
    tsm_status status = request ? tsm_yaml_load(request, &arena, &caller, error) : TSM_OK;
    if (status == TSM_OK) status = load(path, false, caller, spec, error);
    tsm_arena_free(&arena);
    return status;
}

#include "tuner/spec/sweep.h"

#include <string.h>

#include "tuner/base/file.h"
#include "tuner/base/number.h"
#include "tuner/spec/cover.h"
#include "tuner/spec/load.h"
#include "tuner/spec/reader.h"

#define LIST_KEYS "specs", "sweep", "kernels", "jobs"
#define SHAPE_KEYS "shapes", "shape", "shapes_csv", "csv"
#define SHARED_KEYS                                                                                \
    SHAPE_KEYS, "budget", "time", "strategy", "seed", "patience", "timeout", "compile_timeout",    \
        "cover", "max_binaries", "cache", "name", "description"

/* What an entry inherits, and may replace. */
typedef struct heritage {
    tsm_sweep_settings settings;
    int strategy_line;
    const tsm_yaml *shapes, *cover; /* they are replaced together */
} heritage;

static tsm_status read_count(const tsm_yaml *mapping, const char *key, int least, int64_t *value,
                             tsm_error *error) {
    const tsm_yaml *node = tsm_yaml_get(mapping, key);
    TSM_TRY(tsm_yaml_integer(node, key, value, error));
    if (!node || *value >= least) return TSM_OK;
    return tsm_yaml_fail(node, error, "%s must be at least %d", key, least);
}

static tsm_status read_time(const tsm_yaml *mapping, const char *key, double *seconds,
                            tsm_error *error) {
    const tsm_yaml *node = tsm_yaml_get(mapping, key);
    if (!node || tsm_parse_seconds(node->text, seconds)) return TSM_OK;
    return tsm_yaml_fail(node, error, "%s must be a time such as 500ms, 60s or 5m", key);
}

static tsm_status inherit(const tsm_yaml *mapping, heritage *own, tsm_error *error) {
    static const char *const caches[] = {"cold", "warm", NULL};
    tsm_sweep_settings *settings = &own->settings;
    const tsm_yaml *strategy = tsm_yaml_get(mapping, "strategy");
    int cache = -1;
    TSM_TRY(tsm_yaml_text(strategy, "strategy", &settings->strategy, error));
    if (strategy) own->strategy_line = strategy->line;
    TSM_TRY(tsm_yaml_choice(tsm_yaml_get(mapping, "cache"), "cache", caches, &cache, error));
    if (cache >= 0) settings->cache = caches[cache];
    TSM_TRY(read_count(mapping, "budget", 1, &settings->budget, error));
    TSM_TRY(read_count(mapping, "patience", 1, &settings->patience, error));
    TSM_TRY(read_count(mapping, "max_binaries", 1, &settings->most_binaries, error));
    TSM_TRY(read_count(mapping, "seed", 0, &settings->seed, error));
    TSM_TRY(read_time(mapping, "time", &settings->seconds, error));
    TSM_TRY(read_time(mapping, "timeout", &settings->timeout, error));
    TSM_TRY(read_time(mapping, "compile_timeout", &settings->compile_timeout, error));
    const tsm_yaml *shapes = NULL;
    for (const char *const *key = TSM_KEYS(SHAPE_KEYS); *key; key++) {
        const tsm_yaml *node = tsm_yaml_get(mapping, *key);
        if (node && shapes)
            return tsm_yaml_fail(node, error, "shapes are given twice; 'shapes' can list them all");
        if (node) shapes = node;
    }
    const tsm_yaml *cover = tsm_yaml_get(mapping, "cover");
    if (!shapes && !cover) return TSM_OK;
    own->shapes = shapes;
    own->cover = cover;
    return TSM_OK;
}

/* Beside `file` if it is there, and otherwise among the shipped configs if it is there. */
static tsm_status locate(const char *file, const char *path, tsm_arena *arena, const char **found,
                         tsm_error *error) {
    tsm_text beside = {0}, shipped = {0};
    tsm_path_beside(&beside, file, path);
    const bool is_shipped = !beside.failed && tsm_find_shipped(beside.data, path, &shipped);
    *found = beside.failed ? NULL : tsm_arena_copy(arena, is_shipped ? shipped.data : beside.data);
    tsm_text_free(&beside);
    tsm_text_free(&shipped);
    return *found ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status load_entry(tsm_sweep_file *file, const tsm_yaml *node, const heritage *own,
                             tsm_sweep_entry *entry, tsm_error *error) {
    const char *path;
    TSM_TRY(locate(file->path, entry->path, &file->arena, &path, error));
    tsm_status status = tsm_file_exists(path)
                            ? tsm_spec_load(path, &entry->spec, error)
                            : tsm_yaml_fail(node, error, "there is no spec %s", path);
    if (status == TSM_OK && own->shapes)
        status = tsm_sweep_read_shapes(entry->spec, own->shapes, &entry->shapes, error);
    if (status == TSM_OK) status = tsm_read_cover(entry->spec, own->cover, &entry->cover, error);
    if (status == TSM_OK || status == TSM_ERROR_MEMORY) return status;
    entry->trouble = tsm_arena_copy(&file->arena, error->message);
    return entry->trouble ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status read_entry(tsm_sweep_file *file, const tsm_yaml *node, heritage own,
                             tsm_sweep_entry *entry, tsm_error *error) {
    const tsm_yaml *path = node;
    if (node->kind != TSM_YAML_SCALAR) {
        TSM_TRY(tsm_yaml_check_keys(node, "an entry",
                                    TSM_KEYS("spec", SHARED_KEYS, "device", "devices"), error));
        TSM_TRY(tsm_yaml_require(node, "an entry", "spec", &path, error));
        TSM_TRY(inherit(node, &own, error));
    }
    TSM_TRY(tsm_yaml_text(path, "spec", &entry->path, error));
    entry->settings = own.settings;
    entry->line = path->line;
    entry->strategy_line = own.strategy_line;
    return load_entry(file, path, &own, entry, error);
}

static tsm_status read_devices(tsm_sweep_file *file, const tsm_yaml *mapping, tsm_error *error) {
    const tsm_yaml *node = tsm_reader_either(mapping, TSM_KEYS("device", "devices"));
    const size_t count = tsm_yaml_length(node);
    if (!count) return TSM_OK;
    const char **names = tsm_arena_array(&file->arena, count, sizeof *names);
    if (!names) return tsm_fail_memory(error);
    bool same = count == file->devices.count;
    for (size_t i = 0; i < count; i++) {
        TSM_TRY(tsm_yaml_text(tsm_yaml_item(node, i), "a device", &names[i], error));
        same = same && !strcmp(names[i], file->devices.items[i]);
    }
    if (file->devices.count && !same)
        return tsm_yaml_fail(node, error, "all of a sweep runs on the same devices");
    file->devices = (tsm_strings){names, count};
    return TSM_OK;
}

/* Leaves in `list` the entries, and in `shared` what they all inherit. */
static tsm_status read_head(tsm_sweep_file *file, const tsm_yaml *root, const tsm_yaml **list,
                            heritage *shared, tsm_error *error) {
    *list = root;
    if (root->kind != TSM_YAML_MAPPING || tsm_yaml_get(root, "spec")) return TSM_OK;
    if (tsm_yaml_get(root, "parameters"))
        return tsm_yaml_fail(root, error,
                             "this is a spec, for 'tilesmith tune'; a sweep is a list of specs");
    TSM_TRY(tsm_yaml_check_keys(root, "the sweep",
                                TSM_KEYS(LIST_KEYS, SHARED_KEYS, "defaults", "device", "devices"),
                                error));
    *list = NULL;
    for (const char *const *key = TSM_KEYS(LIST_KEYS); *key; key++) {
        const tsm_yaml *node = tsm_yaml_get(root, *key);
        if (node && *list)
            return tsm_yaml_fail(node, error, "'%s' would be a second list of specs", *key);
        if (node) *list = node;
    }
    const tsm_yaml *defaults = tsm_yaml_get(root, "defaults");
    if (defaults)
        TSM_TRY(tsm_yaml_check_keys(defaults, "defaults",
                                    TSM_KEYS(SHARED_KEYS, "device", "devices"), error));
    TSM_TRY(read_devices(file, root, error));
    TSM_TRY(read_devices(file, defaults, error));
    TSM_TRY(inherit(root, shared, error));
    return inherit(defaults, shared, error);
}

tsm_status tsm_sweep_file_load(const char *path, tsm_sweep_file *file, tsm_error *error) {
    const tsm_yaml *root, *list;
    heritage shared = {.settings.seed = -1};
    *file = (tsm_sweep_file){0};
    TSM_TRY(locate("", path, &file->arena, &file->path, error));
    TSM_TRY(tsm_yaml_load(file->path, &file->arena, &root, error));
    TSM_TRY(read_head(file, root, &list, &shared, error));
    const size_t count = tsm_yaml_length(list);
    if (!count) return tsm_yaml_fail(root, error, "the sweep lists nothing under 'specs'");
    if (count > TSM_SWEEP_MAX_ENTRIES)
        return tsm_yaml_fail(list, error, "more than the limit of %d specs", TSM_SWEEP_MAX_ENTRIES);
    file->entries = tsm_arena_array(&file->arena, count, sizeof *file->entries);
    if (!file->entries) return tsm_fail_memory(error);
    for (size_t shapes = 0; file->count < count;) {
        const tsm_yaml *node = tsm_yaml_item(list, file->count);
        tsm_sweep_entry *entry = &file->entries[file->count++];
        TSM_TRY(read_entry(file, node, shared, entry, error));
        TSM_TRY(read_devices(file, node, error));
        shapes += entry->shapes.count + (entry->spec ? entry->spec->shapes.count - 1 : 0);
        if (shapes > TSM_SWEEP_MAX_SHAPES)
            return tsm_yaml_fail(node, error, "more than the limit of %d shapes in one sweep",
                                 TSM_SWEEP_MAX_SHAPES);
    }
    return TSM_OK;
}

bool tsm_is_sweep_file(const char *path) {
    tsm_arena arena = {0};
    tsm_error ignored;
    const tsm_yaml *root;
    bool is_sweep = false;
    if (locate("", path, &arena, &path, &ignored) == TSM_OK &&
        tsm_yaml_load(path, &arena, &root, &ignored) == TSM_OK)
        is_sweep =
            root->kind == TSM_YAML_LIST || tsm_reader_either(root, TSM_KEYS(LIST_KEYS, "spec"));
    tsm_arena_free(&arena);
    return is_sweep;
}

tsm_status tsm_sweep_file_of_spec(const char *path, tsm_strings shapes, tsm_sweep_file *file,
                                  tsm_error *error) {
    *file = (tsm_sweep_file){.path = path};
    tsm_sweep_entry *entry = tsm_arena_array(&file->arena, 1, sizeof *entry);
    tsm_shape *items = tsm_arena_array(&file->arena, shapes.count, sizeof *items);
    if (!entry || !items) return tsm_fail_memory(error);
    *entry = (tsm_sweep_entry){.path = path, .shapes = {items, shapes.count}, .settings.seed = -1};
    file->entries = entry;
    file->count = 1;
    TSM_TRY(tsm_spec_load(path, &entry->spec, error));
    for (size_t i = 0; i < shapes.count; i++)
        TSM_TRY(tsm_shape_parse(entry->spec, shapes.items[i], &file->arena, &items[i], error));
    return TSM_OK;
}

void tsm_sweep_file_free(tsm_sweep_file *file) {
    for (size_t i = 0; i < file->count; i++) tsm_spec_free(file->entries[i].spec);
    tsm_arena_free(&file->arena);
    *file = (tsm_sweep_file){0};
}

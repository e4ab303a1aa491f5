#include "tuner/exchange/import.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/map.h"
#include "tuner/exchange/destination.h"
#include "tuner/exchange/reader.h"

/* One file on its way into the database. */
typedef struct intake {
    tsm_naming naming;
    tsm_import_reader reader;
    tsm_destination **destinations;
    size_t count, capacity;
    tsm_map by_stated_key, by_key;
} intake;

static tsm_hash hash_of(const tsm_key *key) {
    const char *const strings[] = {key->kernel, key->hash, key->shape, key->arch, key->device};
    tsm_hash hash = {0};
    for (size_t i = 0; i < TSM_COUNT(strings); i++) tsm_hash_add_string(&hash, strings[i]);
    tsm_hash_add_number(&hash, key->compute_units);
    return hash;
}

static tsm_status add_destination(intake *self, const tsm_record *record, tsm_error *error) {
    tsm_destination *destination = tsm_arena_array(self->naming.arena, 1, sizeof *destination);
    if (!destination || !TSM_RESERVE(self->destinations, self->capacity, self->count + 1))
        return tsm_fail_memory(error);
    destination->summary = (tsm_imported){.path = self->naming.path, .format = self->reader.format};
    self->naming.format = self->reader.format;
    tsm_key *key = &destination->summary.key;
    TSM_TRY(tsm_naming_key(&self->naming, record, key, error));
    if (tsm_map_get(&self->by_key, hash_of(key), NULL))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "two of the file's problems would both become '%s' %s on %s", key->kernel,
                        key->shape, key->device);
    if (!self->count && !record->problem.key.hash)
        TSM_TRY(tsm_naming_claim(&self->naming, key, record->config, error));
    if (!tsm_map_put(&self->by_key, hash_of(key), self->count) ||
        !tsm_map_put(&self->by_stated_key, hash_of(&record->problem.key), self->count))
        return tsm_fail_memory(error);
    self->destinations[self->count++] = destination;
    return tsm_destination_open(destination, &self->naming, record, error);
}

static tsm_status accept(void *user, const tsm_record *record, tsm_error *error) {
    intake *self = user;
    size_t position = self->count;
    if (!tsm_map_get(&self->by_stated_key, hash_of(&record->problem.key), &position))
        TSM_TRY(add_destination(self, record, error));
    return tsm_destination_add(self->destinations[position], &self->naming, record, error);
}

/* The contents tell the format, since a name such as results.txt or /dev/stdin does not. */
static tsm_status read_any(tsm_import_reader *reader, tsm_error *error) {
    const char *bytes, *name = tsm_input_name(reader->input);
    size_t size;
    do {
        TSM_TRY(tsm_input_next(reader->input, &bytes, &size, error));
        if (!size) return tsm_fail(error, TSM_ERROR_INPUT, "%s is empty", name);
    } while (strspn(bytes, " \t\n") == size);
    if (!strncmp(bytes, "SQLite format 3", strlen("SQLite format 3")))
        return tsm_fail(error, TSM_ERROR_INPUT, "%s is a database; 'merge' reads those", name);
    if (bytes[strspn(bytes, " \t\n")] == '<' && strstr(bytes, "<TuningData"))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s is KTT's XML; have KTT save the results with OutputFormat::JSON", name);
    const bool is_json = bytes[strspn(bytes, " \t\n")] == '{';
    TSM_TRY(tsm_input_rewind(reader->input, error));
    return is_json ? tsm_read_json(reader, error) : tsm_read_csv(reader, error);
}

static tsm_status take_in(intake *self, tsm_imported ***tail, tsm_error *error) {
    TSM_TRY(tsm_input_open(self->naming.path, &self->reader.input, error));
    self->naming.path = tsm_input_name(self->reader.input);
    TSM_TRY(read_any(&self->reader, error));
    if (!self->count)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s holds no trials", self->naming.path);
    if (self->reader.warning) tsm_naming_warn(&self->naming, "%s", self->reader.warning);
    for (size_t i = 0; i < self->count; i++) {
        TSM_TRY(tsm_destination_close(self->destinations[i], &self->naming, error));
        **tail = &self->destinations[i]->summary;
        *tail = &(**tail)->next;
    }
    return TSM_OK;
}

static tsm_status import_file(const tsm_naming *naming, tsm_imported ***tail, tsm_error *error) {
    intake self = {.naming = *naming, .reader = {.accept = accept, .user = &self}};
    const tsm_status status = take_in(&self, tail, error);
    tsm_input_close(self.reader.input);
    tsm_text_free(&self.reader.config);
    tsm_text_free(&self.reader.shape);
    tsm_text_free(&self.reader.default_config);
    tsm_map_free(&self.by_stated_key);
    tsm_map_free(&self.by_key);
    free(self.destinations);
    return status;
}

static tsm_status check_options(const tsm_import_options *options, tsm_arena *arena,
                                tsm_error *error) {
    const char *const names[] = {options->kernel, options->device, options->arch};
    for (size_t i = 0; i < TSM_COUNT(names); i++)
        if (names[i] && !*names[i])
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "a kernel, device or architecture needs a name");
    tsm_type type;
    if (options->work_type && !tsm_type_parse(options->work_type, &type))
        return tsm_fail(error, TSM_ERROR_INPUT, "'%s' is not a type such as f32 or bf16",
                        options->work_type);
    const char *shape;
    return options->shape ? tsm_naming_canonical(options->shape, arena, &shape, error) : TSM_OK;
}

tsm_status tsm_import(tsm_db *db, const char *const *paths, size_t count,
                      const tsm_import_options *options, tsm_arena *arena, tsm_imported **imported,
                      tsm_error *error) {
    tsm_imported **tail = imported;
    *imported = NULL;
    TSM_TRY(check_options(options, arena, error));
    TSM_TRY(tsm_db_begin(db, error));
    tsm_status status = TSM_OK;
    for (size_t i = 0; i < count && status == TSM_OK; i++)
        status = import_file(&(tsm_naming){db, options, paths[i], .arena = arena}, &tail, error);
    if (status == TSM_OK) status = tsm_db_commit(db, error);
    if (status != TSM_OK) {
        tsm_db_rollback(db);
        *imported = NULL;
    }
    return status;
}

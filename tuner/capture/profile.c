#include "tuner/capture/profile.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/csv.h"
#include "tuner/base/file.h"
#include "tuner/base/json.h"
#include "tuner/base/map.h"

enum { LARGEST_FILE = 1 << 30, SUFFIX_DIGITS = 6 };

typedef struct profile_reader {
    tsm_profile *profile;
    tsm_map kernels, geometries; /* positions, by name, and by name and geometry */
} profile_reader;

static tsm_hash hash_of(const char *name) {
    tsm_hash hash = {0};
    tsm_hash_add_string(&hash, name);
    return hash;
}

static tsm_profiled_kernel *kernel_named(profile_reader *reader, const char *linker) {
    tsm_profile *profile = reader->profile;
    size_t position = profile->kernel_count;
    if (tsm_map_get(&reader->kernels, hash_of(linker), &position))
        return &profile->kernels[position];
    tsm_profiled_kernel kernel = {0};
    if (!tsm_kernel_name_of(linker, &profile->arena, &kernel.source) ||
        !TSM_RESERVE(profile->kernels, profile->kernel_capacity, position + 1) ||
        !tsm_map_put(&reader->kernels, hash_of(linker), position))
        return NULL;
    profile->kernels[profile->kernel_count++] = kernel;
    return &profile->kernels[position];
}

static bool add_record(profile_reader *reader, const tsm_tally_record *record, const char *linker) {
    tsm_profiled_kernel *kernel = kernel_named(reader, linker);
    if (!kernel) return false;
    kernel->count += record->count;
    kernel->nanoseconds += record->nanoseconds;
    reader->profile->count += record->count;
    reader->profile->nanoseconds += record->nanoseconds;
    tsm_hash key = hash_of(linker);
    tsm_hash_add(&key, &record->launch, sizeof record->launch);
    size_t position = kernel->geometry_count;
    if (tsm_map_get(&reader->geometries, key, &position)) {
        tsm_tally_record *known = &kernel->geometries[position];
        known->count += record->count;
        known->nanoseconds += record->nanoseconds;
        if (record->first < known->first) known->first = record->first;
        return true;
    }
    if (!TSM_RESERVE(kernel->geometries, kernel->geometry_capacity, position + 1)) return false;
    kernel->geometries[kernel->geometry_count++] = *record;
    return tsm_map_put(&reader->geometries, key, position);
}

static tsm_status add_records(profile_reader *reader, const tsm_text *file, tsm_error *error) {
    tsm_tally_record record;
    for (size_t at = 0; at + sizeof record <= file->length;
         at += sizeof record + record.name_size) {
        memcpy(&record, file->data + at, sizeof record);
        if (!add_record(reader, &record, file->data + at + sizeof record))
            return tsm_fail_memory(error);
    }
    return TSM_OK;
}

/* A killed process may have left a file that it was still writing. */
static tsm_status read_files(profile_reader *reader, const char *folder, tsm_error *error) {
    DIR *listing = opendir(folder);
    if (!listing) return tsm_fail_errno(error, "cannot read %s", folder);
    tsm_status status = TSM_OK;
    for (const struct dirent *entry; status == TSM_OK && (entry = readdir(listing));) {
        if (strncmp(entry->d_name, "profile-", 8) != 0 || strstr(entry->d_name, ".tmp")) continue;
        tsm_text path = {0}, file = {0};
        tsm_text_format(&path, "%s/%s", folder, entry->d_name);
        status = tsm_file_read(tsm_text_string(&path), LARGEST_FILE, &file, error);
        if (status == TSM_OK) status = add_records(reader, &file, error);
        tsm_text_free(&file);
        tsm_text_free(&path);
    }
    closedir(listing);
    return status;
}

static int by_geometry_time(const void *left, const void *right) {
    const tsm_tally_record *a = left, *b = right;
    if (a->nanoseconds != b->nanoseconds) return a->nanoseconds > b->nanoseconds ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static int by_kernel_time(const void *left, const void *right) {
    const tsm_profiled_kernel *a = left, *b = right;
    if (a->nanoseconds != b->nanoseconds) return a->nanoseconds > b->nanoseconds ? -1 : 1;
    return strcmp(a->source.linker, b->source.linker);
}

/* A name becomes a file's, so it keeps to letters, digits and underscores. The suffix comes from
 * the linker name, and is the same in every run. */
static const char *unique_name(tsm_profile *profile, const tsm_kernel_name *source) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    enum { LONGEST = 120 };
    size_t sharers = 0, length = strspn(source->plain, allowed);
    for (size_t i = 0; i < profile->kernel_count; i++)
        sharers += !strcmp(profile->kernels[i].source.plain, source->plain);
    if (length > LONGEST) length = LONGEST;
    if (sharers == 1 && length && !source->plain[length]) return source->plain;
    char digits[TSM_HASH_TEXT_SIZE], name[LONGEST + 1 + SUFFIX_DIGITS + 1];
    tsm_hash_format(hash_of(source->linker), digits);
    snprintf(name, sizeof name, "%.*s_%.*s", (int)length, source->plain, SUFFIX_DIGITS, digits);
    return tsm_arena_copy(&profile->arena, name);
}

tsm_status tsm_profile_read(const char *folder, tsm_profile *profile, tsm_error *error) {
    *profile = (tsm_profile){0};
    profile_reader reader = {profile};
    const tsm_status status = read_files(&reader, folder, error);
    tsm_map_free(&reader.kernels);
    tsm_map_free(&reader.geometries);
    if (status != TSM_OK || !profile->kernel_count) return status;
    qsort(profile->kernels, profile->kernel_count, sizeof *profile->kernels, by_kernel_time);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        tsm_profiled_kernel *kernel = &profile->kernels[i];
        qsort(kernel->geometries, kernel->geometry_count, sizeof *kernel->geometries,
              by_geometry_time);
        if (profile->nanoseconds)
            kernel->share = (double)kernel->nanoseconds / (double)profile->nanoseconds;
        if (!(kernel->name = unique_name(profile, &kernel->source))) return tsm_fail_memory(error);
    }
    return TSM_OK;
}

void tsm_profile_free(tsm_profile *profile) {
    for (size_t i = 0; i < profile->kernel_count; i++) free(profile->kernels[i].geometries);
    free(profile->kernels);
    tsm_arena_free(&profile->arena);
}

void tsm_profile_csv(const tsm_profile *profile, tsm_text *csv) {
    tsm_text_add(csv, "kernel,shape,share,time_us,launches,function\n");
    for (size_t i = 0; i < profile->kernel_count; i++) {
        const tsm_profiled_kernel *kernel = &profile->kernels[i];
        tsm_csv_add_cell(csv, kernel->name);
        tsm_text_add(csv, ",");
        tsm_csv_add_cell(csv, kernel->shape ? kernel->shape : "");
        tsm_text_format(csv, ",%.6g,%.3f,%" PRIu64 ",", kernel->share,
                        (double)kernel->nanoseconds / 1e3, kernel->count);
        tsm_csv_add_cell(csv, kernel->source.instance);
        tsm_text_add(csv, "\n");
    }
}

static void sides_json(const uint32_t sides[3], tsm_text *json, const char *key) {
    tsm_json_open(json, key, '[');
    for (int i = 0; i < 3; i++) tsm_json_integer(json, NULL, sides[i]);
    tsm_json_close(json, ']');
}

void tsm_profiled_kernel_json(const tsm_profiled_kernel *kernel, tsm_text *json) {
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "kernel", kernel->name);
    tsm_json_string(json, "function", kernel->source.instance);
    tsm_json_string(json, "linker_name", kernel->source.linker);
    tsm_json_number(json, "share", kernel->share);
    tsm_json_number(json, "time_us", (double)kernel->nanoseconds / 1e3);
    tsm_json_integer(json, "launches", (int64_t)kernel->count);
    tsm_json_open(json, "geometries", '[');
    for (size_t i = 0; i < kernel->geometry_count; i++) {
        const tsm_tally_record *geometry = &kernel->geometries[i];
        tsm_json_open(json, NULL, '{');
        sides_json(geometry->launch.grid, json, "grid");
        sides_json(geometry->launch.block, json, "block");
        tsm_json_integer(json, "shared_bytes", geometry->launch.shared_bytes);
        tsm_json_integer(json, "launches", (int64_t)geometry->count);
        tsm_json_number(json, "time_us", (double)geometry->nanoseconds / 1e3);
        tsm_json_integer(json, "first", (int64_t)geometry->first);
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
    tsm_json_string(json, "spec", kernel->spec_path);
    tsm_json_string(json, "not_saved", kernel->refusal);
    tsm_json_close(json, '}');
}

#include "tuner/report/catalog.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/array.h"
#include "tuner/base/number.h"
#include "tuner/base/phrase.h"

typedef struct gathering {
    tsm_catalog *catalog;
    tsm_db *db;
    const char *path;
} gathering;

static size_t device_of(const tsm_catalog *catalog, const tsm_key *key) {
    size_t at = 0;
    for (; at < catalog->device_count; at++) {
        const tsm_catalog_device *device = &catalog->devices[at];
        if (!strcmp(device->name, key->device) && !strcmp(device->arch, key->arch) &&
            device->compute_units == key->compute_units)
            break;
    }
    return at;
}

static tsm_status gather(void *user, const tsm_db_problem *problem, tsm_error *error) {
    const gathering *self = user;
    tsm_catalog *catalog = self->catalog;
    if (!TSM_RESERVE(catalog->entries, catalog->entry_capacity, catalog->entry_count + 1) ||
        !TSM_RESERVE(catalog->devices, catalog->device_capacity, catalog->device_count + 1))
        return tsm_fail_memory(error);
    tsm_catalog_entry entry = {*problem, self->db, self->path};
    tsm_key *key = &entry.problem.key;
    const char **strings[] = {&key->kernel,
                              &key->hash,
                              &key->shape,
                              &key->arch,
                              &key->device,
                              &entry.problem.work_type,
                              &entry.problem.spec_path,
                              &entry.problem.default_config};
    for (size_t i = 0; i < TSM_COUNT(strings); i++)
        if (*strings[i] && !(*strings[i] = tsm_arena_copy(&catalog->arena, *strings[i])))
            return tsm_fail_memory(error);
    if (device_of(catalog, key) == catalog->device_count)
        catalog->devices[catalog->device_count++] =
            (tsm_catalog_device){.label = key->device,
                                 .name = key->device,
                                 .arch = key->arch,
                                 .compute_units = key->compute_units,
                                 .price = NAN};
    catalog->entries[catalog->entry_count++] = entry;
    return TSM_OK;
}

static tsm_status label_devices(tsm_catalog *catalog, tsm_error *error) {
    tsm_phrases phrases = {&catalog->arena};
    for (size_t i = 0; i < catalog->device_count; i++) {
        tsm_catalog_device *device = &catalog->devices[i];
        size_t namesakes = 0, twins = 0;
        for (size_t j = 0; j < catalog->device_count; j++) {
            if (j == i || strcmp(device->name, catalog->devices[j].name) != 0) continue;
            namesakes++;
            twins += !strcmp(device->arch, catalog->devices[j].arch);
        }
        if (!namesakes) continue;
        const char *size = !twins                  ? ""
                           : device->compute_units ? tsm_phrase(&phrases, ", %lld units",
                                                                (long long)device->compute_units)
                                                   : ", imported";
        device->label = tsm_phrase(&phrases, "%s (%s%s)", device->name, device->arch, size);
    }
    return tsm_phrases_status(&phrases, error);
}

const char *tsm_without_brands(const char *label) {
    static const char *const brands[] = {"NVIDIA ",   "GeForce ", "Tesla ", "AMD ",
                                         "Instinct ", "Radeon ",  "PRO "};
    for (size_t i = 0; i < TSM_COUNT(brands); i++)
        if (!strncasecmp(label, brands[i], strlen(brands[i])) && label[strlen(brands[i])])
            label += strlen(brands[i]);
    return label;
}

static void abbreviate_devices(tsm_catalog *catalog) {
    for (size_t i = 0; i < catalog->device_count; i++) {
        tsm_catalog_device *device = &catalog->devices[i];
        const char *brief = tsm_without_brands(device->label);
        size_t alike = 0;
        for (size_t j = 0; j < catalog->device_count; j++)
            alike += !strcmp(brief, tsm_without_brands(catalog->devices[j].label));
        device->brief = alike == 1 ? brief : device->label;
    }
}

static bool fits(const tsm_catalog_device *device, const char *text, int looseness) {
    return looseness == 0   ? !strcmp(device->label, text)
           : looseness == 1 ? !strcasecmp(device->label, text) || !strcasecmp(device->arch, text)
                            : *text && strcasestr(device->label, text);
}

/* By its name, its architecture or a part of its name. */
static tsm_status find_device(const tsm_catalog *catalog, const char *text, size_t *found,
                              tsm_error *error) {
    size_t matches = 0;
    for (int looseness = 0; looseness < 3 && !matches; looseness++)
        for (size_t i = 0; i < catalog->device_count; i++)
            if (fits(&catalog->devices[i], text, looseness) && !matches++) *found = i;
    if (matches == 1) return TSM_OK;
    tsm_text labels = {0};
    for (size_t i = 0; i < catalog->device_count; i++)
        tsm_text_format(&labels, "%s'%s'", i ? ", " : "", catalog->devices[i].label);
    tsm_error_set(error, TSM_ERROR_INPUT, "'%s' is %s of the devices: %s", text,
                  matches ? "more than one" : "none", tsm_text_string(&labels));
    tsm_text_free(&labels);
    return TSM_ERROR_INPUT;
}

static tsm_status set_price(tsm_catalog *catalog, const char *text, tsm_error *error) {
    const char *equals = strrchr(text, '=');
    double price;
    if (!equals || !tsm_parse_real(equals + 1 + (equals[1] == '$'), &price) || price <= 0)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "a price is DEVICE=RATE, with a rate per hour above 0, not '%s'", text);
    const char *name = tsm_arena_text(&catalog->arena, text, (size_t)(equals - text));
    if (!name) return tsm_fail_memory(error);
    size_t device;
    TSM_TRY(find_device(catalog, name, &device, error));
    catalog->devices[device].price = price;
    return TSM_OK;
}

/* Kernels are ported from CUDA, so its architectures lead, and the CPU's stand-ins come last. */
static int rank_of(const char *arch) {
    return !strncmp(arch, "sm_", 3) ? 0 : !strncmp(arch, "cpu", 3) ? 2 : 1;
}

static int compare_devices(const void *left, const void *right) {
    const tsm_catalog_device *a = left, *b = right;
    const int by_rank = rank_of(a->arch) - rank_of(b->arch);
    const int by_name = by_rank ? by_rank : rank_of(a->arch) == 2 ? strcmp(a->arch, b->arch) : 0;
    return by_name ? by_name : strverscmp(a->label, b->label);
}

static int compare_entries(const void *left, const void *right) {
    const tsm_catalog_entry *a = left, *b = right;
    const tsm_db_problem *p = &a->problem, *q = &b->problem;
    int order = strcmp(p->key.kernel, q->key.kernel);
    if (!order) order = strverscmp(p->key.shape, q->key.shape);
    if (!order) order = (a->device > b->device) - (a->device < b->device);
    if (!order) order = !*p->spec_path - !*q->spec_path;
    if (!order) order = p->superseded - q->superseded;
    if (!order) order = (p->updated < q->updated) - (p->updated > q->updated);
    return order ? order : strcmp(a->path, b->path);
}

static tsm_status arrange(tsm_catalog *catalog, const char *baseline, tsm_error *error) {
    TSM_TRY(label_devices(catalog, error));
    abbreviate_devices(catalog);
    qsort(catalog->devices, catalog->device_count, sizeof *catalog->devices, compare_devices);
    size_t first = 0;
    if (baseline) TSM_TRY(find_device(catalog, baseline, &first, error));
    const tsm_catalog_device chosen = catalog->devices[first];
    memmove(catalog->devices + 1, catalog->devices, first * sizeof chosen);
    catalog->devices[0] = chosen;
    for (size_t i = 0; i < catalog->entry_count; i++)
        catalog->entries[i].device = device_of(catalog, &catalog->entries[i].problem.key);
    qsort(catalog->entries, catalog->entry_count, sizeof *catalog->entries, compare_entries);
    return TSM_OK;
}

tsm_status tsm_catalog_open(const tsm_catalog_options *options, tsm_catalog *catalog,
                            tsm_error *error) {
    *catalog = (tsm_catalog){.objective = options->objective};
    catalog->databases = tsm_arena_array(&catalog->arena, options->path_count, sizeof(tsm_db *));
    if (!catalog->databases) return tsm_fail_memory(error);
    for (size_t i = 0; i < options->path_count; i++) {
        gathering source = {.catalog = catalog, .path = options->paths[i]};
        TSM_TRY(tsm_db_open(source.path, TSM_DB_READ, &source.db, error));
        catalog->databases[catalog->database_count++] = source.db;
        TSM_TRY(tsm_db_each_problem(source.db, &options->filter, gather, &source, error));
    }
    if (!catalog->entry_count) return tsm_fail(error, TSM_ERROR_NOT_FOUND, "there are no results");
    TSM_TRY(arrange(catalog, options->baseline, error));
    for (size_t i = 0; i < options->price_count; i++)
        TSM_TRY(set_price(catalog, options->prices[i], error));
    return TSM_OK;
}

void tsm_catalog_close(tsm_catalog *catalog) {
    for (size_t i = 0; i < catalog->database_count; i++) tsm_db_close(catalog->databases[i]);
    free(catalog->devices);
    free(catalog->entries);
    tsm_arena_free(&catalog->arena);
}

size_t tsm_catalog_group_end(const tsm_catalog *catalog, size_t first) {
    const tsm_key *key = &catalog->entries[first].problem.key;
    size_t end = first + 1;
    while (end < catalog->entry_count &&
           !strcmp(catalog->entries[end].problem.key.kernel, key->kernel) &&
           !strcmp(catalog->entries[end].problem.key.shape, key->shape))
        end++;
    return end;
}

#include "tuner/sweep/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/number.h"

enum { EVERY = -1 };

/* A survey starts a driver for each GPU, so the last one is kept for the next name. */
typedef struct finding {
    tsm_sweep_devices *devices;
    const tsm_driver *surveyed;
    tsm_survey survey;
} finding;

bool tsm_same_model(const tsm_device *a, const tsm_device *b) {
    return !strcmp(a->name, b->name) && !strcmp(a->arch, b->arch) &&
           a->compute_units == b->compute_units;
}

static tsm_status add(finding *self, size_t position, tsm_error *error) {
    tsm_sweep_devices *devices = self->devices;
    const char *id = self->survey.devices[position].id;
    const char *card = self->survey.devices[position].facts.bus_id;
    for (size_t i = 0; i < devices->count && !self->surveyed->is_host; i++) {
        if (!strcmp(devices->items[i].id, id)) return TSM_OK;
        /* Two partitions of a card would disturb each other's timings. */
        if (*card && !strcmp(devices->items[i].facts.bus_id, card)) return TSM_OK;
    }
    if (devices->count == TSM_MAX_DEVICES)
        return tsm_fail(error, TSM_ERROR_INPUT, "more than the limit of %d devices",
                        TSM_MAX_DEVICES);
    tsm_sweep_device *device = &devices->items[devices->count++];
    tsm_copy_string(device->id, sizeof device->id, id);
    device->facts = self->survey.devices[position].facts;
    return TSM_OK;
}

/* `number` is a GPU's index or the host's lanes. */
static tsm_status add_from(finding *self, const tsm_driver *driver, int64_t number,
                           tsm_error *error) {
    tsm_survey *survey = &self->survey;
    if (self->surveyed != driver) TSM_TRY(tsm_survey_driver(driver, survey, error));
    self->surveyed = driver;
    if (!survey->device_count || !*survey->compiler)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "%s",
                        (survey->device_count ? survey->no_compiler : survey->no_devices).message);
    if (driver->is_host && number == EVERY) return add(self, 0, error);
    char id[32];
    snprintf(id, sizeof id, "%s:%lld", driver->name, (long long)number);
    for (size_t i = 0; i < survey->device_count; i++) {
        if (number == EVERY)
            TSM_TRY(add(self, i, error));
        else if (driver->is_host ? survey->devices[i].facts.warp_size == number
                                 : !strcmp(survey->devices[i].id, id))
            return add(self, i, error);
    }
    if (number == EVERY) return TSM_OK;
    if (driver->is_host) return tsm_fail(error, TSM_ERROR_INPUT, "the lanes are 32 or 64");
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "it is not among 'tilesmith devices'");
}

static tsm_status add_best(finding *self, tsm_error *error) {
    for (int host = 0; host < 2 && !(host && self->devices->count); host++) {
        const tsm_driver *driver;
        self->devices->fell_back = host;
        for (size_t i = 0; (driver = tsm_driver_at(i)); i++) {
            if (driver->is_host != host) continue;
            const tsm_status status = add_from(self, driver, EVERY, error);
            if (status != TSM_ERROR_UNAVAILABLE || host) TSM_TRY(status);
        }
    }
    return TSM_OK;
}

static tsm_status add_named(finding *self, const char *name, tsm_error *error) {
    if (!strcmp(name, "auto") || !strcmp(name, "all")) return add_best(self, error);
    char kind[16];
    snprintf(kind, sizeof kind, "%.*s", (int)strcspn(name, ":"), name);
    const tsm_driver *driver = tsm_driver_named(kind);
    const char *colon = strchr(name, ':');
    int64_t number = EVERY;
    const tsm_status status =
        driver && (!colon || (tsm_parse_integer(colon + 1, &number) && number >= 0))
            ? add_from(self, driver, number, error)
            : tsm_fail(error, TSM_ERROR_INPUT, "a device is auto, cuda:N, hip:N, cpu or cpu:64");
    if (status != TSM_OK) tsm_error_prefix(error, "cannot use '%s': ", name);
    return status;
}

static tsm_status add_list(finding *self, const char *list, tsm_error *error) {
    for (const char *next = list;; next += strcspn(next, ",") + 1) {
        char name[64];
        next += strspn(next, " ");
        snprintf(name, sizeof name, "%.*s", (int)strcspn(next, ","), next);
        TSM_TRY(add_named(self, name, error));
        if (!strchr(next, ',')) return TSM_OK;
    }
}

tsm_status tsm_sweep_find_devices(tsm_strings names, tsm_sweep_devices *devices, tsm_error *error) {
    finding *self = calloc(1, sizeof *self);
    if (!self) return tsm_fail_memory(error);
    *devices = (tsm_sweep_devices){0};
    self->devices = devices;
    tsm_status status = names.count ? TSM_OK : add_best(self, error);
    for (size_t i = 0; status == TSM_OK && i < names.count; i++)
        status = add_list(self, names.items[i], error);
    free(self);
    return status;
}

#include "tuner/evaluator/station.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tuner/base/number.h"
#include "tuner/spec/arch.h"
#include "tuner/worker/worker.h"

static void warn(const tsm_pipeline_options *options, const tsm_error *trouble) {
    if (options->warn) options->warn(options->user, trouble->message);
}

/* The host's devices are named by their lanes, and a GPU by its index. */
static tsm_status parse_device(const char *name, const tsm_driver **driver, int *index,
                               tsm_error *error) {
    char kind[16];
    const char *colon = strchr(name, ':');
    snprintf(kind, sizeof kind, "%.*s", (int)strcspn(name, ":"), name);
    *driver = tsm_driver_named(kind);
    const bool is_host = *driver && (*driver)->is_host;
    int64_t number = is_host ? 32 : 0;
    if (!*driver || (colon && !tsm_parse_integer(colon + 1, &number)) || number < 0 ||
        number > 9999 || (is_host && number != 32 && number != 64))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "'%s' is not a device: use auto, cuda:N, hip:N, cpu or cpu:64", name);
    *index = is_host ? number == 64 : (int)number;
    return TSM_OK;
}

/* The compiler and the driver load at the same time. `found` says that the device is there. */
static tsm_status open_device(tsm_station *station, tsm_builder *builder, const tsm_driver *driver,
                              int index, const tsm_pipeline_options *options, bool *found,
                              tsm_error *error) {
    *found = false;
    TSM_TRY(tsm_crew_open(&station->crew, "run", driver->name, index, 1, 2, error));
    TSM_TRY(tsm_builder_open(builder, driver, options, error));
    TSM_TRY(tsm_crew_await_greeting(&station->crew, options->interrupt, error));
    *found = true;
    tsm_reader reader = tsm_reader_of(&station->crew.greeting);
    tsm_runner_greeting greeting;
    TSM_GET(&reader, greeting);
    TSM_TRY(tsm_reader_status(&reader, error));
    station->device = greeting.device;
    tsm_arch_complete(&station->device);
    return tsm_builder_await(builder, options, error);
}

static tsm_status open_best(tsm_station *station, tsm_builder *builder,
                            const tsm_pipeline_options *options, tsm_error *error) {
    tsm_status status = tsm_fail(error, TSM_ERROR_UNAVAILABLE, "there is no device");
    for (int host = 0; host < 2; host++) {
        const tsm_driver *driver;
        for (size_t i = 0; (driver = tsm_driver_at(i)); i++) {
            bool found;
            if (driver->is_host != host) continue;
            status = open_device(station, builder, driver, 0, options, &found, error);
            if (status != TSM_ERROR_UNAVAILABLE || host) return status;
            if (found) {
                tsm_error_prefix(error, "%s is passed over: ", station->device.name);
                warn(options, error);
            }
            tsm_crew_close(&station->crew);
            tsm_builder_close(builder);
        }
    }
    return status;
}

/* Every user's tuners share the lock file, so it is opened only to read. */
static int open_lock(const char *bus_id) {
    const char *folder = getenv("TILESMITH_LOCK_DIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tilesmith-gpu-%s.lock", folder && *folder ? folder : "/tmp",
             bus_id);
    const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int file = open(path, flags | O_CREAT | O_EXCL, 0444);
    if (file >= 0) fchmod(file, 0444);
    return file >= 0 || errno != EEXIST ? file : open(path, flags);
}

static tsm_status take_lock(tsm_station *station, const tsm_pipeline_options *options,
                            tsm_error *error) {
    const char *name = station->device.name;
    tsm_error notice;
    station->lock = open_lock(station->device.bus_id);
    station->locked = station->lock >= 0;
    if (!station->locked) {
        tsm_fail_errno(&notice, "cannot lock %s against other tuners", name);
        warn(options, &notice);
        return TSM_OK;
    }
    for (bool told = false; flock(station->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         told = true) {
        if (options->interrupt && *options->interrupt)
            return tsm_fail(error, TSM_ERROR_INTERRUPTED, "interrupted");
        tsm_error_set(&notice, TSM_OK, "another tuner is using %s; waiting for it", name);
        if (!told) warn(options, &notice);
        usleep(50000);
    }
    return TSM_OK;
}

tsm_status tsm_station_open(tsm_station *station, tsm_builder *builder,
                            const tsm_pipeline_options *options, tsm_error *error) {
    const tsm_driver *driver;
    if (!options->device) {
        driver = tsm_driver_for_target(options->target);
        if (!driver)
            return tsm_fail(error, TSM_ERROR_INPUT, "'%s' is not a target, such as sm_90 or gfx942",
                            options->target);
        TSM_TRY(tsm_arch_device(options->target, &station->device, error));
        TSM_TRY(tsm_builder_open(builder, driver, options, error));
        return tsm_builder_await(builder, options, error);
    }
    if (!strcmp(options->device, "auto")) {
        TSM_TRY(open_best(station, builder, options, error));
    } else {
        int index;
        bool found;
        TSM_TRY(parse_device(options->device, &driver, &index, error));
        const tsm_status status =
            open_device(station, builder, driver, index, options, &found, error);
        if (status == TSM_ERROR_UNAVAILABLE)
            tsm_error_prefix(error, "cannot use %s: ", options->device);
        TSM_TRY(status);
    }
    return *station->device.bus_id ? take_lock(station, options, error) : TSM_OK;
}

void tsm_station_close(tsm_station *station) {
    tsm_crew_close(&station->crew);
    if (station->locked) close(station->lock);
    station->locked = false;
}

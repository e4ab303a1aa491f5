#include "tuner/evaluator/device_lease.h"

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
#include "tuner/evaluator/runner_messages.h"
#include "tuner/spec/arch.h"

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
static tsm_status open_device(tsm_device_lease *lease, tsm_compile_queue *compiles,
                              const tsm_driver *driver, int index,
                              const tsm_evaluator_options *options, bool *found, tsm_error *error) {
    *found = false;
    TSM_TRY(tsm_pool_open(&lease->runner, "run", driver->name, index, 1, 2, error));
    TSM_TRY(tsm_compile_queue_open(compiles, driver, options, error));
    TSM_TRY(tsm_pool_await_greeting(&lease->runner, options->interrupt, error));
    *found = true;
    int device_count;
    TSM_TRY(
        tsm_read_runner_greeting(&lease->runner.greeting, &lease->device, &device_count, error));
    return tsm_compile_queue_await(compiles, options, error);
}

static tsm_status open_best(tsm_device_lease *lease, tsm_compile_queue *compiles,
                            const tsm_evaluator_options *options, tsm_error *error) {
    tsm_status status = tsm_fail(error, TSM_ERROR_UNAVAILABLE, "there is no device");
    for (int host = 0; host < 2; host++) {
        const tsm_driver *driver;
        for (size_t i = 0; (driver = tsm_driver_at(i)); i++) {
            bool found;
            if (driver->is_host != host) continue;
            status = open_device(lease, compiles, driver, 0, options, &found, error);
            if (status != TSM_ERROR_UNAVAILABLE || host) return status;
            if (found) {
                tsm_error_prefix(error, "%s is passed over: ", lease->device.name);
                tsm_evaluator_warn(options, error->message);
            }
            tsm_pool_close(&lease->runner);
            tsm_compile_queue_close(compiles);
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

static tsm_status take_lock(tsm_device_lease *lease, const tsm_evaluator_options *options,
                            tsm_error *error) {
    const char *name = lease->device.name;
    tsm_error notice;
    lease->lock = open_lock(lease->device.bus_id);
    lease->locked = lease->lock >= 0;
    if (!lease->locked) {
        tsm_fail_errno(&notice, "cannot lock %s against other tuners", name);
        tsm_evaluator_warn(options, notice.message);
        return TSM_OK;
    }
    for (bool told = false; flock(lease->lock, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK;
         told = true) {
        if (options->interrupt && *options->interrupt)
            return tsm_fail(error, TSM_ERROR_INTERRUPTED, "interrupted");
        tsm_error_set(&notice, TSM_OK, "another tuner is using %s; waiting for it", name);
        if (!told) tsm_evaluator_warn(options, notice.message);
        usleep(50000);
    }
    return TSM_OK;
}

tsm_status tsm_device_lease_open(tsm_device_lease *lease, tsm_compile_queue *compiles,
                                 const tsm_evaluator_options *options, tsm_error *error) {
    const tsm_driver *driver;
    if (!options->device) {
        driver = tsm_driver_for_target(options->target);
        if (!driver)
            return tsm_fail(error, TSM_ERROR_INPUT, "'%s' is not a target, such as sm_90 or gfx942",
                            options->target);
        TSM_TRY(tsm_arch_device(options->target, &lease->device, error));
        TSM_TRY(tsm_compile_queue_open(compiles, driver, options, error));
        return tsm_compile_queue_await(compiles, options, error);
    }
    if (!strcmp(options->device, "auto")) {
        TSM_TRY(open_best(lease, compiles, options, error));
    } else {
        int index;
        bool found;
        TSM_TRY(parse_device(options->device, &driver, &index, error));
        const tsm_status status =
            open_device(lease, compiles, driver, index, options, &found, error);
        if (status == TSM_ERROR_UNAVAILABLE)
            tsm_error_prefix(error, "cannot use %s: ", options->device);
        TSM_TRY(status);
    }
    return *lease->device.bus_id ? take_lock(lease, options, error) : TSM_OK;
}

void tsm_device_lease_close(tsm_device_lease *lease) {
    tsm_pool_close(&lease->runner);
    if (lease->locked) close(lease->lock);
    lease->locked = false;
}

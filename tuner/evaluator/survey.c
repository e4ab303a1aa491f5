#include "tuner/evaluator/survey.h"

#include <stdio.h>

#include "tuner/evaluator/runner_messages.h"
#include "tuner/worker/message.h"
#include "tuner/worker/pool.h"

/* What is missing is an answer, and goes to `why`. Only other failures are errors. */
static tsm_status ask(const char *role, const tsm_driver *driver, int index, tsm_text *greeting,
                      tsm_error *why, tsm_error *error) {
    tsm_worker_pool pool;
    tsm_status status = tsm_pool_open(&pool, role, driver->name, index, 1, 1, error);
    if (status == TSM_OK && tsm_pool_await_greeting(&pool, NULL, why) == TSM_OK)
        tsm_text_add_bytes(greeting, pool.greeting.data, pool.greeting.length);
    tsm_pool_close(&pool);
    return status == TSM_OK ? tsm_text_status(greeting, error) : status;
}

tsm_status tsm_survey_driver(const tsm_driver *driver, tsm_survey *survey, tsm_error *error) {
    tsm_text greeting = {0};
    *survey = (tsm_survey){0};
    tsm_status status = ask("compile", driver, 0, &greeting, &survey->no_compiler, error);
    tsm_reader reader = tsm_reader_of(&greeting);
    tsm_copy_string(survey->compiler, sizeof survey->compiler, tsm_get_string(&reader));
    int device_count = 1;
    for (int i = 0; status == TSM_OK && i < device_count && i < TSM_MAX_DEVICES; i++) {
        tsm_text_truncate(&greeting, 0);
        status = ask("run", driver, i, &greeting, &survey->no_devices, error);
        if (!greeting.length) continue;
        char *id = survey->devices[survey->device_count].id;
        tsm_device *device = &survey->devices[survey->device_count++].facts;
        status = tsm_read_runner_greeting(&greeting, device, &device_count, error);
        if (driver->is_host && !i)
            snprintf(id, sizeof survey->devices->id, "%s", driver->name);
        else
            snprintf(id, sizeof survey->devices->id, "%s:%d", driver->name,
                     driver->is_host ? (int)device->warp_size : i);
    }
    tsm_text_free(&greeting);
    return status;
}

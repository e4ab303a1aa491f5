/* Watches a CUDA program. The driver loads the library that CUDA_INJECTION64_PATH names, and calls
 * InitializeInjection. CUPTI's activity records then give each kernel's time on the GPU, and its
 * callbacks the launches to save. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/capture/injected/cuda_save.h"
#include "tuner/capture/injected/session.h"
#include "tuner/capture/injected/tally.h"
#include "tuner/driver/library.h"

enum { BUFFER_BYTES = 1 << 20 };

typedef struct cupti_functions {
#define MEMBER(name, ...) int (*(name))(__VA_ARGS__);
    TSM_CUPTI_FUNCTIONS(MEMBER)
#undef MEMBER
} cupti_functions;

static cupti_functions cupti;
static pid_t watched;

static void give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)size;
    tsm_cupti_kernel *record = NULL;
    while (used && !cupti.cuptiActivityGetNextRecord(buffer, used, &record)) {
        if (record->kind != TSM_CUPTI_CONCURRENT_KERNEL || !record->name) continue;
        tsm_launch launch = {.shared_bytes = record->dynamic_shared_bytes};
        memcpy(launch.grid, record->grid, sizeof launch.grid);
        memcpy(launch.block, record->block, sizeof launch.block);
        const bool has_ended = record->start && record->end > record->start;
        tsm_tally_add(record->name, &launch, has_ended ? record->end - record->start : 0);
    }
    free(buffer);
    size_t dropped = 0;
    if (!cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped) && dropped)
        tsm_session_report("CUPTI dropped some of its records of launches");
    tsm_tally_write();
}

static void flush(void) {
    if (getpid() == watched) cupti.cuptiActivityFlushAll(TSM_CUPTI_FLUSH_FORCED);
}

/* A process can use one CUPTI only, so one that it has loaded comes first. A toolkit may keep it
 * under extras/. */
static tsm_status find_cupti(void **library, tsm_error *error) {
    static const char *const files[] = {"libcupti.so.13", "libcupti.so.12", "libcupti.so", NULL};
    static const char *const variables[] = {"TILESMITH_CUDA_PATH", "CUDA_PATH", "CUDA_HOME",
                                            "CONDA_PREFIX", NULL};
    for (const char *const *file = files; *file; file++)
        if ((*library = dlopen(*file, RTLD_LAZY | RTLD_NOLOAD))) return TSM_OK;
    const char *toolkit = getenv("CUDA_HOME") ? getenv("CUDA_HOME") : getenv("CUDA_PATH");
    tsm_text extras = {0};
    tsm_text_format(&extras, "%s/extras/CUPTI", toolkit ? toolkit : "/usr/local/cuda");
    const char *const prefixes[] = {tsm_text_string(&extras),         "/usr/local/cuda",
                                    "/usr/local/cuda-*/extras/CUPTI", "/usr/local/cuda-*",
                                    "/opt/cuda/extras/CUPTI",         NULL};
    const tsm_library_search search = {"CUPTI", files, "TILESMITH_CUPTI_PATH", variables, prefixes};
    const tsm_status status = tsm_library_load(&search, library, NULL, error);
    tsm_text_free(&extras);
    return status;
}

static tsm_status check(int result, const char *doing, tsm_error *error) {
    if (!result) return TSM_OK;
    const char *text = "an unknown error";
    cupti.cuptiGetResultString(result, &text);
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "CUPTI cannot %s: %s", doing, text);
}

static tsm_status watch_launches(tsm_error *error) {
    static const uint32_t calls[] = {TSM_CUPTI_LAUNCH,
                                     TSM_CUPTI_LAUNCH_PER_THREAD,
                                     TSM_CUPTI_LAUNCH_COOPERATIVE,
                                     TSM_CUPTI_LAUNCH_EX,
                                     TSM_CUPTI_LAUNCH_EX_PER_THREAD,
                                     TSM_CUPTI_LAUNCH_COOPERATIVE_PER_THREAD};
    void *subscriber;
    TSM_TRY(tsm_cuda_save_prepare(error));
    int result = cupti.cuptiSubscribe(&subscriber, tsm_cuda_save_callback, NULL);
    if (!result)
        result =
            cupti.cuptiEnableCallback(1, subscriber, TSM_CUPTI_RESOURCE, TSM_CUPTI_MODULE_LOADED);
    for (size_t i = 0; i < TSM_COUNT(calls) && !result; i++)
        result = cupti.cuptiEnableCallback(1, subscriber, TSM_CUPTI_DRIVER_API, calls[i]);
    return check(result, "watch launches", error);
}

static tsm_status start(tsm_error *error) {
#define ROW(name, ...) {#name, offsetof(cupti_functions, name), true},
    static const tsm_library_symbol symbols[] = {TSM_CUPTI_FUNCTIONS(ROW)};
#undef ROW
    void *library;
    TSM_TRY(find_cupti(&library, error));
    TSM_TRY(tsm_library_bind(library, "CUPTI", symbols, TSM_COUNT(symbols), &cupti, error));
    int result = cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
    if (!result) result = cupti.cuptiActivityEnable(TSM_CUPTI_CONCURRENT_KERNEL);
    TSM_TRY(check(result, "time kernels", error));
    watched = getpid();
    atexit(flush);
    return tsm_session_saves() ? watch_launches(error) : TSM_OK;
}

TSM_EXPORT int InitializeInjection(void);

int InitializeInjection(void) {
    tsm_error error;
    if (tsm_session_folder() && !watched && start(&error)) tsm_session_report(error.message);
    return 1;
}

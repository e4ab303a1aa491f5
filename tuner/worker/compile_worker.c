/* A compile process. */
#include <malloc.h>
#include <sys/resource.h>

#include "tuner/base/process.h"
#include "tuner/worker/worker.h"

void tsm_put_compile_request(tsm_text *body, const tsm_compile_request *request) {
    tsm_put_string(body, request->target);
    tsm_put_string(body, request->path);
    tsm_put_string(body, request->source);
    tsm_put_string(body, request->defines);
    tsm_put_strings(body, &request->kernels);
    tsm_put_strings(body, &request->symbols);
    tsm_put_strings(body, &request->include_dirs);
    tsm_put_strings(body, &request->options);
    TSM_PUT(body, request->block_threads);
    TSM_PUT(body, request->register_budget);
    TSM_PUT(body, request->wants_listing);
}

static void get_request(tsm_reader *reader, tsm_arena *arena, tsm_compile_request *request) {
    request->target = tsm_get_string(reader);
    request->path = tsm_get_string(reader);
    request->source = tsm_get_string(reader);
    request->defines = tsm_get_string(reader);
    request->kernels = tsm_get_strings(reader, arena);
    request->symbols = tsm_get_strings(reader, arena);
    request->include_dirs = tsm_get_strings(reader, arena);
    request->options = tsm_get_strings(reader, arena);
    TSM_GET(reader, request->block_threads);
    TSM_GET(reader, request->register_budget);
    TSM_GET(reader, request->wants_listing);
}

/* Ours and our children's, since a back end may run its compiler as one. */
static double cpu_seconds(void) {
    static const int whose[] = {RUSAGE_SELF, RUSAGE_CHILDREN};
    double seconds = 0;
    for (size_t i = 0; i < TSM_COUNT(whose); i++) {
        struct rusage used = {0};
        getrusage(whose[i], &used);
        seconds += (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
                   (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) * 1e-6;
    }
    return seconds;
}

static tsm_status answer(const tsm_driver *driver, tsm_compiler *compiler, const tsm_text *body,
                         tsm_text *reply, tsm_error *error) {
    tsm_arena arena = {0};
    tsm_binary binary = {0};
    tsm_compile_request request;
    tsm_reader reader = tsm_reader_of(body);
    get_request(&reader, &arena, &request);
    tsm_status status = tsm_reader_status(&reader, error);
    if (status == TSM_OK)
        status = tsm_toolchain_of(driver)->compile(compiler, &request, &binary, error);
    tsm_put_binary(reply, &binary);
    tsm_binary_free(&binary);
    tsm_arena_free(&arena);
    return status;
}

int tsm_compile_worker(const tsm_driver *driver) {
    tsm_process_become_worker("tilesmith-cc");
    /* The runner must get a core the moment it wants one, or its timings suffer. */
    if (!driver->is_host) setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
    /* A compiler frees its whole heap after each program. Keeping it saves the page faults. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 512 << 20);

    tsm_compiler *compiler = NULL;
    tsm_text body = {0}, reply = {0};
    tsm_error error;
    char version[64] = "";
    tsm_status status = tsm_toolchain_of(driver)->open(&compiler, version, &error);
    const bool opened = status == TSM_OK;
    tsm_put_string(&reply, version);
    for (double counted = 0; tsm_worker_send(TSM_MESSAGE_REPLY, &reply, status, &error) &&
                             status == TSM_OK && tsm_worker_receive(&body);) {
        tsm_text_truncate(&reply, 0);
        status = answer(driver, compiler, &body, &reply, &error);
        const double seconds = cpu_seconds() - counted;
        counted += seconds;
        TSM_PUT(&reply, seconds);
    }
    if (opened) tsm_toolchain_of(driver)->close(compiler);
    tsm_text_free(&body);
    tsm_text_free(&reply);
    return status != TSM_OK;
}

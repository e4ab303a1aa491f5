/* A compile process. */
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

#include "tuner/base/process.h"
#include "tuner/compiler/batch.h"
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
    TSM_PUT(body, request->stands_alone);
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
    TSM_GET(reader, request->stands_alone);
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

/* Waits for a request, and takes those that came with it. Returns 0 when there will be no more. */
static size_t receive_requests(tsm_text bodies[TSM_MAX_SHARING]) {
    struct pollfd socket = {TSM_WORKER_SOCKET, POLLIN};
    size_t count = 0;
    while (count < TSM_MAX_SHARING && (!count || poll(&socket, 1, 0) > 0))
        if (!tsm_worker_receive(&bodies[count++])) return 0;
    return count;
}

/* False if this worker must end. `counted` is the CPU time that earlier replies have reported. */
static bool answer(tsm_batcher *batcher, const tsm_text *bodies, size_t count, double *counted) {
    tsm_arena arena = {0};
    tsm_compile_request requests[TSM_MAX_SHARING];
    tsm_binary binaries[TSM_MAX_SHARING] = {0};
    tsm_error error;
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < count; i++) {
        tsm_reader reader = tsm_reader_of(&bodies[i]);
        get_request(&reader, &arena, &requests[i]);
        status = tsm_reader_status(&reader, &error);
    }
    if (status == TSM_OK) status = tsm_batch_compile(batcher, requests, count, binaries, &error);
    const double seconds = (cpu_seconds() - *counted) / (double)count;
    *counted += seconds * (double)count;
    bool goes_on = true;
    for (size_t i = 0; i < count; i++) {
        tsm_text reply = {0};
        tsm_put_binary(&reply, &binaries[i]);
        TSM_PUT(&reply, seconds);
        goes_on = goes_on && tsm_worker_send(TSM_MESSAGE_REPLY, &reply, status, &error) &&
                  status == TSM_OK;
        tsm_text_free(&reply);
        tsm_binary_free(&binaries[i]);
    }
    tsm_arena_free(&arena);
    return goes_on;
}

int tsm_compile_worker(const tsm_driver *driver) {
    tsm_process_become_worker("tilesmith-cc");
    /* The runner must get a core the moment it wants one, or its timings suffer. */
    if (!driver->is_host) setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
    /* A compiler frees its whole heap after each program. Keeping it saves the page faults. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 512 << 20);

    tsm_batcher batcher = {tsm_toolchain_of(driver)};
    tsm_text bodies[TSM_MAX_SHARING] = {0}, greeting = {0};
    tsm_error error;
    char version[64] = "";
    const tsm_status status = batcher.toolchain->open(&batcher.compiler, version, &error);
    tsm_put_string(&greeting, version);
    bool goes_on = tsm_worker_send(TSM_MESSAGE_REPLY, &greeting, status, &error) && !status;
    double counted = 0;
    for (size_t count; goes_on && (count = receive_requests(bodies));)
        goes_on = answer(&batcher, bodies, count, &counted);
    if (status == TSM_OK) batcher.toolchain->close(batcher.compiler);
    for (size_t i = 0; i < TSM_MAX_SHARING; i++) tsm_text_free(&bodies[i]);
    tsm_text_free(&greeting);
    return !goes_on;
}

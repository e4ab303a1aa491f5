#include "tuner/capture/injected/hip_timer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "tuner/base/clock.h"
#include "tuner/capture/injected/hip_api.h"
#include "tuner/capture/injected/tally.h"

enum { TIMINGS = 1024, NO_SYSTEM_FENCE = 0x20000000, CAPTURE_MODE_RELAXED = 2 };

typedef enum timing_state { IDLE, LAUNCHING, QUEUED } timing_state;

struct tsm_hip_timing {
    _Atomic timing_state state;
    int device;
    void *start, *stop;
    const char *name;
    tsm_launch launch;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tsm_hip_timing timings[TIMINGS]; /* a ring */
static size_t started_count;
static pid_t watched;
static double last_written;

/* Another thread may be recording a graph, in the mode that forbids any thread to wait. */
static void collect(tsm_hip_timing *timing) {
    const tsm_real_hip *hip = tsm_real_hip_get();
    if (timing->state != QUEUED) return;
    float milliseconds = 0;
    int mode = CAPTURE_MODE_RELAXED;
    hip->hipThreadExchangeStreamCaptureMode(&mode);
    if (hip->hipEventSynchronize(timing->stop) ||
        hip->hipEventElapsedTime(&milliseconds, timing->start, timing->stop) || milliseconds < 0)
        milliseconds = 0;
    hip->hipThreadExchangeStreamCaptureMode(&mode);
    tsm_tally_add(timing->name, &timing->launch, (uint64_t)(milliseconds * 1e6));
    timing->state = IDLE;
}

static void destroy_events(tsm_hip_timing *timing) {
    if (timing->start) tsm_real_hip_get()->hipEventDestroy(timing->start);
    if (timing->stop) tsm_real_hip_get()->hipEventDestroy(timing->stop);
    timing->start = timing->stop = NULL;
}

/* An event belongs to the device that was current when it was made. */
static bool provide_events(tsm_hip_timing *timing) {
    const tsm_real_hip *hip = tsm_real_hip_get();
    int device;
    if (hip->hipGetDevice(&device)) return false;
    if (timing->stop && timing->device == device) return true;
    destroy_events(timing);
    timing->device = device;
    return !hip->hipEventCreateWithFlags(&timing->start, NO_SYSTEM_FENCE) &&
           !hip->hipEventCreateWithFlags(&timing->stop, NO_SYSTEM_FENCE);
}

/* A program that is killed leaves the profile as it was last written. */
static void write_now_and_then(void) {
    if (started_count % TIMINGS || tsm_now() < last_written + 1) return;
    tsm_tally_write();
    last_written = tsm_now();
}

tsm_hip_timing *tsm_hip_timer_start(const char *linker_name, const tsm_launch *launch,
                                    void *stream) {
    pthread_mutex_lock(&lock);
    tsm_hip_timing *timing = &timings[started_count++ % TIMINGS];
    collect(timing);
    write_now_and_then();
    const bool is_ready = timing->state == IDLE && provide_events(timing) &&
                          !tsm_real_hip_get()->hipEventRecord(timing->start, stream);
    if (is_ready) {
        timing->state = LAUNCHING;
        timing->name = linker_name;
        timing->launch = *launch;
    }
    if (!watched) { /* after the runtime's own handlers, so that it runs before them */
        watched = getpid();
        atexit(tsm_hip_timer_drain);
    }
    pthread_mutex_unlock(&lock);
    return is_ready ? timing : NULL;
}

void tsm_hip_timer_stop(tsm_hip_timing *timing, void *stream, bool is_launched) {
    const bool is_queued = is_launched && !tsm_real_hip_get()->hipEventRecord(timing->stop, stream);
    timing->state = is_queued ? QUEUED : IDLE;
}

void tsm_hip_timer_drain(void) {
    if (watched != getpid()) return;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < TIMINGS; i++) {
        tsm_hip_timing *timing = &timings[(started_count + i) % TIMINGS];
        collect(timing);
        if (timing->state == IDLE) destroy_events(timing);
    }
    tsm_tally_write();
    pthread_mutex_unlock(&lock);
}

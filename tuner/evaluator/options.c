#include "tuner/evaluator/options.h"

#include <sched.h>
#include <string.h>

#include "tuner/base/file.h"
#include "tuner/base/number.h"
#include "tuner/worker/pool.h"

/* A container may be shown every core and be allowed the time of a few. */
static int core_quota(void) {
    tsm_text limit = {0};
    int64_t quota = 0, period = 1;
    char *space = tsm_file_read("/sys/fs/cgroup/cpu.max", 64, &limit, NULL) == TSM_OK
                      ? strchr(limit.data, ' ')
                      : NULL;
    if (space) *space = '\0';
    const bool limited = space && tsm_parse_integer(limit.data, &quota) &&
                         tsm_parse_integer(space + 1, &period) && quota > 0 && period > 0;
    tsm_text_free(&limit);
    return limited ? (int)((quota + period - 1) / period) : TSM_MAX_WORKERS;
}

int tsm_evaluator_default_jobs(void) {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
    const int quota = core_quota();
    return cores < quota ? cores : quota;
}

void tsm_evaluator_warn(const tsm_evaluator_options *options, const char *message) {
    if (options->warn) options->warn(options->user, message);
}

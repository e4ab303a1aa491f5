#include "tuner/capture/injected/tally.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/clock.h"
#include "tuner/base/file.h"
#include "tuner/base/map.h"
#include "tuner/capture/injected/session.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tsm_text profile;      /* the file's bytes, in which a record may not be aligned */
static tsm_map places;        /* of the records, by name and geometry */
static tsm_map launch_counts; /* by name */
static pid_t owner;           /* a forked child has its parent's sums, and must not write them */
static double started;

void tsm_tally_add(const char *linker_name, const tsm_launch *launch, uint64_t nanoseconds) {
    tsm_hash kernel = {0};
    tsm_hash_add_string(&kernel, linker_name);
    tsm_hash key = kernel;
    tsm_hash_add(&key, launch, sizeof *launch);
    size_t count = 0, place;
    pthread_mutex_lock(&lock);
    if (!owner) {
        owner = getpid();
        started = tsm_now();
    }
    tsm_map_get(&launch_counts, kernel, &count);
    tsm_map_put(&launch_counts, kernel, ++count);
    tsm_tally_record record = {*launch, .count = 1, .nanoseconds = nanoseconds, .first = count};
    if (tsm_map_get(&places, key, &place) && !profile.failed) {
        memcpy(&record, profile.data + place, sizeof record);
        record.count++;
        record.nanoseconds += nanoseconds;
        memcpy(profile.data + place, &record, sizeof record);
    } else {
        record.name_size = (uint32_t)strlen(linker_name) + 1;
        tsm_map_put(&places, key, profile.length);
        tsm_text_add_bytes(&profile, &record, sizeof record);
        tsm_text_add_bytes(&profile, linker_name, record.name_size);
    }
    pthread_mutex_unlock(&lock);
}

void tsm_tally_write(void) {
    if (owner != getpid()) return;
    tsm_text path = {0};
    tsm_error error;
    pthread_mutex_lock(&lock);
    tsm_text_format(&path, "%s/profile-%d-%.6f", tsm_session_folder(), (int)owner, started);
    if (tsm_text_status(&profile, &error) ||
        tsm_file_write(tsm_text_string(&path), profile.data, profile.length, &error))
        tsm_session_report(error.message);
    pthread_mutex_unlock(&lock);
    tsm_text_free(&path);
}

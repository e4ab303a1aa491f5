/* Forms the groups, starts their threads and watches over them. */
#include "tuner/sweep/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/sweep/device_thread.h"

enum { TICK_NANOSECONDS = 25000000, NANOSECONDS = 1000000000 };

typedef struct finding {
    const tsm_problem *problem;
    int64_t id, trials;
} finding;

static tsm_status match_problem(void *user, const tsm_db_problem *problem, tsm_error *error) {
    (void)error;
    finding *self = user;
    const tsm_spec *spec = self->problem->spec;
    const bool is_former = !self->id && !strcmp(problem->key.hash, spec->former_hash);
    if (strcmp(problem->key.hash, spec->hash) != 0 && !is_former) return TSM_OK;
    if (problem->key.compute_units != self->problem->device.compute_units) return TSM_OK;
    self->id = problem->id;
    self->trials = problem->trial_count;
    return TSM_OK;
}

static bool is_allowed(const tsm_problem *problem, const char *text) {
    tsm_config config;
    return tsm_config_parse(&problem->spec->parameters, text, &config, NULL) == TSM_OK &&
           tsm_problem_allows(problem, &config);
}

/* A winner counts if it was measured by this method, raced, and may still be served. */
static tsm_status look_up(tsm_db *db, const tsm_problem *problem, const char *cache,
                          tsm_arena *arena, tsm_sweep_stored *stored, tsm_error *error) {
    tsm_key key;
    tsm_db_winner winner;
    finding found = {problem};
    TSM_TRY(tsm_problem_key(problem, arena, &key, error));
    const tsm_db_filter filter = {key.kernel, key.shape, key.arch, key.device};
    TSM_TRY(tsm_db_each_problem(db, &filter, match_problem, &found, error));
    stored->trials = (size_t)found.trials;
    const tsm_status status = tsm_db_get_winner(db, found.id, arena, &winner, error);
    if (status == TSM_ERROR_NOT_FOUND) return TSM_OK;
    TSM_TRY(status);
    if (!winner.raced || winner.stale || !tsm_is_measured(&winner.provenance)) return TSM_OK;
    stored->has_winner = !strncmp(winner.provenance.method, cache, strlen(cache)) &&
                         is_allowed(problem, winner.config);
    return TSM_OK;
}

/* `db` may be NULL. */
static tsm_status read_job(tsm_db *db, const tsm_problem *problem, const char *cache,
                           tsm_sweep_stored *stored, tsm_error *error) {
    tsm_arena arena = {0};
    *stored = (tsm_sweep_stored){0};
    if (!db) return TSM_OK;
    const tsm_status status = look_up(db, problem, cache ? cache : "cold", &arena, stored, error);
    tsm_arena_free(&arena);
    return status;
}

/* Every spec holds from the start, also one whose shapes the time or the shard does not reach. */
static tsm_status note_specs(const tsm_sweep *sweep, const tsm_sweep_file *file, tsm_db *db,
                             tsm_error *error) {
    for (size_t i = 0; i < sweep->group_count; i++) {
        const tsm_key key = {.shape = "", .arch = sweep->groups[i].first->facts.arch};
        for (const tsm_sweep_entry *entry = file->entries; entry < file->entries + file->count;
             entry++)
            if (!entry->trouble) TSM_TRY(tsm_db_put_spec(db, entry->spec, &key, error));
    }
    return TSM_OK;
}

static tsm_status form_groups(tsm_sweep *sweep, const tsm_sweep_file *file, tsm_error *error) {
    const tsm_sweep_devices *devices = sweep->options->devices;
    for (size_t i = 0; i < devices->count; i++) {
        const tsm_sweep_device *device = &devices->items[i];
        tsm_device_group *group = sweep->groups;
        while (group->first && !tsm_same_model(&group->first->facts, &device->facts)) group++;
        if (!group->first) sweep->groups[sweep->group_count++].first = device;
        sweep->threads[i] = (tsm_device_thread){sweep, group, group->size++, device};
        group->working++;
    }
    for (tsm_device_group *group = sweep->groups; group < sweep->groups + sweep->group_count;
         group++) {
        tsm_sweep_plan plan;
        TSM_TRY(tsm_sweep_plan_create(file, group->first->facts.vendor, sweep->options->shard,
                                      &plan, error));
        TSM_TRY(tsm_work_list_create(&group->list, plan, group->size, error));
        sweep->totals.problems += plan.count;
    }
    return TSM_OK;
}

static bool is_interrupted(const tsm_sweep *sweep, tsm_error *error) {
    if (!sweep->options->interrupt || !*sweep->options->interrupt) return false;
    tsm_error_set(error, TSM_ERROR_INTERRUPTED, "interrupted; the same command resumes");
    return true;
}

/* Notes which jobs have a winner already, since they give the others a warm start. */
static tsm_status read_stored(tsm_sweep *sweep, tsm_db *db, bool report, tsm_error *error) {
    const tsm_sweep_options *options = sweep->options;
    for (tsm_device_group *group = sweep->groups; group < sweep->groups + sweep->group_count;
         group++)
        for (size_t i = 0; i < group->list.plan.count; i++) {
            const tsm_sweep_job *job = &group->list.plan.jobs[i];
            tsm_problem problem;
            tsm_sweep_report line = {job->entry, &problem, group->first->id, .range = job->range};
            if (is_interrupted(sweep, error)) return TSM_ERROR_INTERRUPTED;
            tsm_problem_init(&problem, job->entry->spec, job->shape, &group->first->facts);
            if (!job->range)
                TSM_TRY(read_job(db, &problem, job->entry->settings.cache, &line.stored, error));
            group->list.tuned[i] = line.stored.has_winner;
            if (report) TSM_TRY(options->report(options->user, &line, &sweep->totals, error));
        }
    return TSM_OK;
}

/* A device that is still waiting for another tuner's lock is called off when its work has gone. */
static void pass_on_stops(tsm_sweep *sweep) {
    const tsm_sweep_options *options = sweep->options;
    const bool late = options->seconds > 0 && tsm_now() > sweep->start + options->seconds;
    tsm_error error;
    if (is_interrupted(sweep, &error)) tsm_sweep_fail(sweep, &error, true);
    for (size_t i = 0; i < options->devices->count; i++) {
        tsm_device_thread *thread = &sweep->threads[i];
        const bool idle = !thread->group->list.stretches[thread->taker].busy;
        if (sweep->stopping || thread->group->is_done || (late && idle)) thread->stop = 1;
    }
}

static void wait_a_tick(tsm_sweep *sweep) {
    struct timespec until = {0};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + TICK_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + TICK_NANOSECONDS) % NANOSECONDS;
    pthread_cond_timedwait(&sweep->changed, &sweep->lock, &until);
}

static tsm_status run_threads(tsm_sweep *sweep, tsm_error *error) {
    const tsm_sweep_options *options = sweep->options;
    pthread_mutex_lock(&sweep->lock);
    for (; sweep->running < options->devices->count; sweep->running++) {
        tsm_device_thread *thread = &sweep->threads[sweep->running];
        if (!pthread_create(&thread->id, NULL, tsm_device_thread_run, thread)) continue;
        tsm_error_set(error, TSM_ERROR_MEMORY, "cannot start a thread for %s", thread->device->id);
        tsm_sweep_fail(sweep, error, true);
        break;
    }
    const size_t started = sweep->running;
    for (; sweep->running; wait_a_tick(sweep)) {
        pass_on_stops(sweep);
        if (options->progress) options->progress(options->user, tsm_sweep_count(sweep));
    }
    pthread_mutex_unlock(&sweep->lock);
    for (size_t i = 0; i < started; i++) pthread_join(sweep->threads[i].id, NULL);
    *error = sweep->failure;
    return error->status;
}

static tsm_status run_or_preview(const tsm_sweep_file *file, const tsm_sweep_options *options,
                                 bool preview, tsm_sweep_totals *totals, tsm_error *error) {
    tsm_sweep *sweep = calloc(1, sizeof *sweep);
    tsm_db *db = NULL;
    *totals = (tsm_sweep_totals){0};
    if (!sweep) return tsm_fail_memory(error);
    sweep->options = options;
    sweep->start = tsm_now();
    pthread_mutex_init(&sweep->lock, NULL);
    pthread_cond_init(&sweep->changed, NULL);
    tsm_status status = form_groups(sweep, file, error);
    if (status == TSM_OK && (!preview || tsm_dependency_of(options->database).size > 0))
        status = tsm_db_open(options->database, preview ? TSM_DB_READ : TSM_DB_WRITE, &db, error);
    if (status == TSM_OK && !preview) status = note_specs(sweep, file, db, error);
    if (status == TSM_OK) status = read_stored(sweep, db, preview, error);
    if (status == TSM_OK && !preview) status = run_threads(sweep, error);
    tsm_db_close(db); /* last, so that it finds the file unused and can fold the log into it */
    *totals = *tsm_sweep_count(sweep);
    for (size_t i = 0; i < sweep->group_count; i++) tsm_work_list_free(&sweep->groups[i].list);
    pthread_cond_destroy(&sweep->changed);
    pthread_mutex_destroy(&sweep->lock);
    free(sweep);
    return status;
}

tsm_status tsm_sweep_run(const tsm_sweep_file *file, const tsm_sweep_options *options,
                         tsm_sweep_totals *totals, tsm_error *error) {
    return run_or_preview(file, options, false, totals, error);
}

tsm_status tsm_sweep_preview(const tsm_sweep_file *file, const tsm_sweep_options *options,
                             tsm_sweep_totals *totals, tsm_error *error) {
    return run_or_preview(file, options, true, totals, error);
}

/* Forms the teams, starts their threads and watches over them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/sweep/run.h"

enum { TICK_NANOSECONDS = 25000000, NANOSECONDS = 1000000000 };

typedef struct finding {
    const tsm_key *key;
    int64_t id, trials;
} finding;

static tsm_status match_problem(void *user, const tsm_db_problem *problem, tsm_error *error) {
    (void)error;
    finding *self = user;
    if (strcmp(problem->key.hash, self->key->hash) != 0 ||
        problem->key.compute_units != self->key->compute_units)
        return TSM_OK;
    self->id = problem->id;
    self->trials = problem->trial_count;
    return TSM_OK;
}

static tsm_status look_up(tsm_db *db, const tsm_problem *problem, const char *cache,
                          tsm_arena *arena, tsm_sweep_stored *stored, tsm_error *error) {
    tsm_key key;
    tsm_db_winner winner;
    finding found = {&key};
    TSM_TRY(tsm_problem_key(problem, arena, &key, error));
    const tsm_db_filter filter = {key.kernel, key.shape, key.arch, key.device};
    TSM_TRY(tsm_db_each_problem(db, &filter, match_problem, &found, error));
    stored->trials = (size_t)found.trials;
    const tsm_status status = tsm_db_get_winner(db, found.id, arena, &winner, error);
    stored->has_winner = status == TSM_OK && winner.raced && !winner.stale &&
                         tsm_is_measured(&winner.provenance) &&
                         !strncmp(winner.provenance.method, cache, strlen(cache));
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

tsm_status tsm_sweep_look_up(tsm_db *db, const tsm_problem *problem, const char *cache,
                             tsm_sweep_stored *stored, tsm_error *error) {
    tsm_arena arena = {0};
    *stored = (tsm_sweep_stored){0};
    if (!db) return TSM_OK;
    const tsm_status status = look_up(db, problem, cache ? cache : "cold", &arena, stored, error);
    tsm_arena_free(&arena);
    return status;
}

const tsm_sweep_totals *tsm_sweep_count(tsm_sweep *sweep) {
    tsm_sweep_totals *totals = &sweep->totals;
    const size_t worked = totals->tuned + totals->failed;
    const size_t left = totals->problems - worked - totals->skipped;
    totals->seconds = tsm_now() - sweep->start;
    totals->seconds_left = worked ? totals->seconds * (double)left / (double)worked : NAN;
    if (sweep->options->seconds > 0)
        totals->seconds_left =
            fmin(totals->seconds_left, fmax(0, sweep->options->seconds - totals->seconds));
    return totals;
}

void tsm_sweep_fail(tsm_sweep *sweep, const tsm_error *error, bool stop_all) {
    if (sweep->failure.status == TSM_OK) sweep->failure = *error;
    sweep->stopping |= stop_all;
    pthread_cond_broadcast(&sweep->changed);
}

static tsm_status form_teams(tsm_sweep *sweep, const tsm_sweep_file *file, tsm_error *error) {
    const tsm_sweep_devices *devices = sweep->options->devices;
    for (size_t i = 0; i < devices->count; i++) {
        const tsm_sweep_device *device = &devices->items[i];
        tsm_sweep_team *team = sweep->teams;
        while (team->first && !tsm_same_model(&team->first->facts, &device->facts)) team++;
        if (!team->first) sweep->teams[sweep->team_count++].first = device;
        sweep->hands[i] = (tsm_sweep_hand){sweep, team, team->size++, device};
        team->working++;
    }
    for (tsm_sweep_team *team = sweep->teams; team < sweep->teams + sweep->team_count; team++) {
        tsm_sweep_plan plan;
        TSM_TRY(tsm_sweep_plan_create(file, team->first->facts.vendor, sweep->options->shard, &plan,
                                      error));
        TSM_TRY(tsm_work_list_create(&team->list, plan, team->size, error));
        sweep->totals.problems += plan.count;
    }
    return TSM_OK;
}

static bool is_interrupted(const tsm_sweep *sweep, tsm_error *error) {
    if (!sweep->options->interrupt || !*sweep->options->interrupt) return false;
    tsm_error_set(error, TSM_ERROR_INTERRUPTED, "interrupted; the same command resumes");
    return true;
}

/* Notes which jobs have a winner already, since they can teach the others. */
static tsm_status take_stock(tsm_sweep *sweep, tsm_db *db, bool report, tsm_error *error) {
    const tsm_sweep_options *options = sweep->options;
    for (tsm_sweep_team *team = sweep->teams; team < sweep->teams + sweep->team_count; team++)
        for (size_t i = 0; i < team->list.plan.count; i++) {
            const tsm_sweep_job *job = &team->list.plan.jobs[i];
            tsm_problem problem;
            tsm_sweep_report line = {job->entry, &problem, team->first->id};
            if (is_interrupted(sweep, error)) return TSM_ERROR_INTERRUPTED;
            tsm_problem_init(&problem, job->entry->spec, job->shape, &team->first->facts);
            TSM_TRY(
                tsm_sweep_look_up(db, &problem, job->entry->settings.cache, &line.stored, error));
            team->list.tuned[i] = line.stored.has_winner;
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
        tsm_sweep_hand *hand = &sweep->hands[i];
        const bool idle = !hand->team->list.stretches[hand->taker].busy;
        if (sweep->stopping || hand->team->dismissed || (late && idle)) hand->stop = 1;
    }
}

static void wait_a_tick(tsm_sweep *sweep) {
    struct timespec until = {0};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + TICK_NANOSECONDS) / NANOSECONDS;
    until.tv_nsec = (until.tv_nsec + TICK_NANOSECONDS) % NANOSECONDS;
    pthread_cond_timedwait(&sweep->changed, &sweep->lock, &until);
}

static tsm_status oversee(tsm_sweep *sweep, tsm_error *error) {
    const tsm_sweep_options *options = sweep->options;
    pthread_mutex_lock(&sweep->lock);
    for (; sweep->running < options->devices->count; sweep->running++) {
        tsm_sweep_hand *hand = &sweep->hands[sweep->running];
        if (!pthread_create(&hand->thread, NULL, tsm_sweep_work, hand)) continue;
        tsm_error_set(error, TSM_ERROR_MEMORY, "cannot start a thread for %s", hand->device->id);
        tsm_sweep_fail(sweep, error, true);
        break;
    }
    const size_t started = sweep->running;
    for (; sweep->running; wait_a_tick(sweep)) {
        pass_on_stops(sweep);
        if (options->progress) options->progress(options->user, tsm_sweep_count(sweep));
    }
    pthread_mutex_unlock(&sweep->lock);
    for (size_t i = 0; i < started; i++) pthread_join(sweep->hands[i].thread, NULL);
    *error = sweep->failure;
    return error->status;
}

static tsm_status conduct(const tsm_sweep_file *file, const tsm_sweep_options *options,
                          bool preview, tsm_sweep_totals *totals, tsm_error *error) {
    tsm_sweep *sweep = calloc(1, sizeof *sweep);
    tsm_db *db = NULL;
    *totals = (tsm_sweep_totals){0};
    if (!sweep) return tsm_fail_memory(error);
    sweep->options = options;
    sweep->start = tsm_now();
    pthread_mutex_init(&sweep->lock, NULL);
    pthread_cond_init(&sweep->changed, NULL);
    tsm_status status = form_teams(sweep, file, error);
    if (status == TSM_OK && (!preview || tsm_dependency_of(options->database).size > 0))
        status = tsm_db_open(options->database, preview ? TSM_DB_READ : TSM_DB_WRITE, &db, error);
    if (status == TSM_OK) status = take_stock(sweep, db, preview, error);
    if (status == TSM_OK && !preview) status = oversee(sweep, error);
    tsm_db_close(db); /* last, so that it finds the file unused and can fold the log into it */
    *totals = *tsm_sweep_count(sweep);
    for (size_t i = 0; i < sweep->team_count; i++) tsm_work_list_free(&sweep->teams[i].list);
    pthread_cond_destroy(&sweep->changed);
    pthread_mutex_destroy(&sweep->lock);
    free(sweep);
    return status;
}

tsm_status tsm_sweep_run(const tsm_sweep_file *file, const tsm_sweep_options *options,
                         tsm_sweep_totals *totals, tsm_error *error) {
    return conduct(file, options, false, totals, error);
}

tsm_status tsm_sweep_preview(const tsm_sweep_file *file, const tsm_sweep_options *options,
                             tsm_sweep_totals *totals, tsm_error *error) {
    return conduct(file, options, true, totals, error);
}

#include "tuner/sweep/device_thread.h"

#include <math.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/cover/cover.h"

/* A shape with a tuned neighbour this near, in doublings, gets the short search. */
static const double near_enough = 3;
enum { SUGGESTIONS = 24, PATIENCE = 40 };

/* Under a limit for the whole sweep, a full search gets this many shares of the time. A shape that
 * cannot have a few seconds would end with no winner, so the later ones go without instead. */
static const double full_search_shares = 4, range_shares = 16, least_seconds = 3;

typedef struct taken_job {
    tsm_sweep_job job;
    bool tuned_before;
    tsm_shape neighbours[TSM_MOST_NEIGHBOURS];
    size_t neighbour_count;
    double rounds_after; /* the jobs that each device still has before it */
} taken_job;

static void on_warning(void *user, const char *message) {
    tsm_sweep *sweep = ((tsm_device_thread *)user)->sweep;
    pthread_mutex_lock(&sweep->lock);
    if (sweep->options->warn) sweep->options->warn(sweep->options->user, message);
    pthread_mutex_unlock(&sweep->lock);
}

static void on_progress(void *user, const tsm_problem *problem, const tsm_tune_progress *progress) {
    (void)problem;
    tsm_sweep *sweep = ((tsm_device_thread *)user)->sweep;
    pthread_mutex_lock(&sweep->lock);
    sweep->totals.measured += progress->outcome != NULL;
    pthread_mutex_unlock(&sweep->lock);
}

static double seconds_left(const tsm_sweep *sweep) {
    const double limit = sweep->options->seconds;
    return limit > 0 ? sweep->start + limit - tsm_now() : INFINITY;
}

static void close_evaluator(tsm_device_thread *thread) {
    if (!thread->evaluator) return;
    const tsm_evaluator_load load = tsm_evaluator_load_of(thread->evaluator);
    tsm_evaluator_close(thread->evaluator);
    thread->evaluator = NULL;
    pthread_mutex_lock(&thread->sweep->lock);
    thread->sweep->totals.compiled += load.compiled;
    thread->sweep->totals.cache_hits += load.cache_hits;
    pthread_mutex_unlock(&thread->sweep->lock);
}

/* An evaluator serves on until an entry asks for other limits or another method. */
static tsm_status open_evaluator(tsm_device_thread *thread, const tsm_sweep_settings *settings,
                                 tsm_error *error) {
    const tsm_sweep_options *options = thread->sweep->options;
    const int cores = options->jobs ? options->jobs : tsm_evaluator_default_jobs();
    const int devices = (int)options->devices->count,
              number = (int)(thread - thread->sweep->threads);
    const tsm_evaluator_options wanted = {
        .device = thread->device->id,
        .jobs = cores > devices ? cores / devices + (number < cores % devices) : 1,
        .timeout = settings->timeout,
        .compile_timeout = settings->compile_timeout,
        .warm_cache = settings->cache && !strcmp(settings->cache, "warm"),
        .interrupt = &thread->stop,
        .warn = on_warning,
        .user = thread};
    const tsm_evaluator_options *had = &thread->opened_with;
    if (thread->evaluator && had->timeout == wanted.timeout &&
        had->compile_timeout == wanted.compile_timeout && had->warm_cache == wanted.warm_cache)
        return TSM_OK;
    close_evaluator(thread);
    thread->opened_with = wanted;
    return tsm_evaluator_open(&wanted, &thread->evaluator, error);
}

static bool take(tsm_device_thread *thread, taken_job *taken) {
    tsm_sweep *sweep = thread->sweep;
    tsm_work_list *list = &thread->group->list;
    tsm_offer offer = TSM_OFFER_NONE;
    size_t job = 0;
    pthread_mutex_lock(&sweep->lock);
    while (!sweep->stopping && seconds_left(sweep) > 0 &&
           (offer = tsm_work_list_take(list, thread->taker, &job)) == TSM_OFFER_WAIT)
        pthread_cond_wait(&sweep->changed, &sweep->lock);
    if (offer == TSM_OFFER_JOB) {
        taken->job = list->plan.jobs[job];
        taken->tuned_before = list->tuned[job];
        taken->neighbour_count = tsm_work_list_neighbours(list, job, taken->neighbours);
        taken->rounds_after = (double)tsm_work_list_waiting(list) / (double)thread->group->working;
    }
    thread->group->is_done |= offer == TSM_OFFER_NONE;
    pthread_mutex_unlock(&sweep->lock);
    return offer == TSM_OFFER_JOB;
}

/* Gives a job its shares of what is left of the whole sweep's time. */
static void limit_time(const tsm_sweep *sweep, const taken_job *taken, double shares,
                       tsm_tune_options *options) {
    const double left = seconds_left(sweep);
    if (isinf(left)) return;
    const double share = left * shares / (shares + taken->rounds_after);
    const double limit = fmax(1e-3, fmax(share, fmin(left, least_seconds)));
    options->seconds = options->seconds > 0 ? fmin(options->seconds, limit) : limit;
}

static tsm_tune_options options_for(tsm_device_thread *thread, const taken_job *taken) {
    const tsm_sweep_settings *settings = &taken->job.entry->settings;
    tsm_tune_options options = {.strategy = settings->strategy,
                                .budget = (size_t)settings->budget,
                                .seconds = settings->seconds,
                                .seed = settings->seed < 0 ? 0 : (uint64_t)settings->seed,
                                .objective = thread->sweep->options->objective,
                                .sustained = thread->sweep->options->sustained,
                                .no_prior = thread->sweep->options->no_prior,
                                .time_is_a_cap = !settings->seconds,
                                .progress = on_progress,
                                .warn = on_warning,
                                .user = thread};
    if (taken->job.range) {
        options.patience = (size_t)settings->patience;
        limit_time(thread->sweep, taken, range_shares, &options);
        return options;
    }
    /* With fewer, the database may know of other shapes that are worth a look. */
    if (taken->neighbour_count == TSM_MOST_NEIGHBOURS)
        options.neighbours = (tsm_shapes){taken->neighbours, taken->neighbour_count};
    if (taken->neighbour_count && tsm_sweep_distance(taken->job.entry->spec, taken->job.shape,
                                                     taken->neighbours) <= near_enough) {
        const bool limited = options.budget || options.seconds > 0;
        options.patience = settings->patience ? (size_t)settings->patience : limited ? 0 : PATIENCE;
        options.suggestions =
            options.budget && options.budget / 2 < SUGGESTIONS ? options.budget / 2 : SUGGESTIONS;
    }
    /* A time limit alone would be spent again by every run, so a winner marks the shape as done. */
    if (taken->tuned_before && !options.budget && options.seconds > 0) options.budget = 1;
    limit_time(thread->sweep, taken, options.patience ? 1 : full_search_shares, &options);
    return options;
}

static tsm_status conclude(tsm_device_thread *thread, const tsm_sweep_report *report,
                           tsm_error *error) {
    tsm_sweep *sweep = thread->sweep;
    const tsm_tune_result *result = report->result;
    const bool found = result->found && !report->trouble;
    pthread_mutex_lock(&sweep->lock);
    tsm_work_list_end(&thread->group->list, thread->taker, found);
    if (!result->interrupted)
        ++*(!found             ? &sweep->totals.failed
            : result->measured ? &sweep->totals.tuned
                               : &sweep->totals.skipped);
    const tsm_status status =
        sweep->options->report(sweep->options->user, report, tsm_sweep_count(sweep), error);
    pthread_cond_broadcast(&sweep->changed);
    pthread_mutex_unlock(&sweep->lock);
    return status;
}

/* What would strike the next job too is returned. Anything else is this job's own trouble, even a
 * want of memory: a smaller shape may fit. */
static tsm_status tune(tsm_device_thread *thread, const taken_job *taken, tsm_error *error) {
    const tsm_sweep_entry *entry = taken->job.entry;
    tsm_problem problem;
    tsm_cover_result covered;
    tsm_error trouble;
    TSM_TRY(open_evaluator(thread, &entry->settings, error));
    const tsm_device *device = tsm_evaluator_device(thread->evaluator);
    const tsm_cover_options options = {options_for(thread, taken),
                                       (size_t)entry->settings.most_binaries};
    tsm_sweep_report report = {entry, &problem, thread->device->id, &covered.tune,
                               .range = taken->job.range};
    tsm_problem_init(&problem, entry->spec, taken->job.shape, device);
    tsm_status status;
    if (report.range)
        status = tsm_cover(thread->evaluator, thread->db, entry->spec, report.range, &options,
                           &covered, &trouble);
    else
        status = tsm_tune(thread->evaluator, thread->db, &problem, &options.tune, &covered.tune,
                          &trouble);
    if (status == TSM_ERROR_IO || status == TSM_ERROR_DEVICE || status == TSM_ERROR_INTERRUPTED) {
        *error = trouble;
        return status;
    }
    if (status != TSM_OK) report.trouble = trouble.message;
    if (report.range && covered.tune.found) {
        report.cover = &covered;
        tsm_problem_init(&problem, entry->spec, &covered.winners[0].shape, device);
    }
    return conclude(thread, &report, error);
}

/* The device is opened before a job is taken, so that no job waits for another tuner's lock. */
static tsm_status work(tsm_device_thread *thread, tsm_error *error) {
    const tsm_sweep_plan *plan = &thread->group->list.plan;
    if (!plan->count) return TSM_OK;
    TSM_TRY(tsm_db_open(thread->sweep->options->database, TSM_DB_WRITE, &thread->db, error));
    TSM_TRY(open_evaluator(thread, &plan->jobs->entry->settings, error));
    for (taken_job taken; take(thread, &taken);) TSM_TRY(tune(thread, &taken, error));
    return TSM_OK;
}

static void leave_sweep(tsm_device_thread *thread, tsm_status status, tsm_error *error) {
    tsm_sweep *sweep = thread->sweep;
    tsm_device_group *group = thread->group;
    group->working--;
    if (group->list.stretches[thread->taker].busy)
        tsm_work_list_return(&group->list, thread->taker);
    if (status == TSM_OK || status == TSM_ERROR_INTERRUPTED) return;
    if (status == TSM_ERROR_IO) {
        tsm_sweep_fail(sweep, error, true);
        return;
    }
    sweep->totals.lost_devices++;
    tsm_error_prefix(error, "%s has left the sweep: ", thread->device->id);
    if (!group->working && !group->is_done)
        tsm_sweep_fail(sweep, error, false);
    else if (sweep->options->warn)
        sweep->options->warn(sweep->options->user, error->message);
}

void *tsm_device_thread_run(void *argument) {
    tsm_device_thread *thread = argument;
    tsm_sweep *sweep = thread->sweep;
    tsm_error error;
    const tsm_status status = work(thread, &error);
    pthread_mutex_lock(&sweep->lock);
    leave_sweep(thread, status, &error);
    pthread_cond_broadcast(&sweep->changed);
    pthread_mutex_unlock(&sweep->lock);
    close_evaluator(thread);
    tsm_db_close(thread->db);
    pthread_mutex_lock(&sweep->lock);
    sweep->running--;
    pthread_cond_broadcast(&sweep->changed);
    pthread_mutex_unlock(&sweep->lock);
    return NULL;
}

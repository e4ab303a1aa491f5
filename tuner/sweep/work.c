/* One device's thread: takes jobs from its team's list, and tunes them. */
#include <math.h>
#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/sweep/run.h"

/* A shape with a tuned neighbour this near, in doublings, gets the short search. */
static const double near_enough = 3;
enum { FAVOURITES = 24, PATIENCE = 40 };

/* Under a limit for the whole sweep, a full search gets this many shares of the time. A shape that
 * cannot have a few seconds would end with no winner, so the later ones go without instead. */
static const double full_search_shares = 4, least_seconds = 3;

typedef struct assignment {
    tsm_sweep_job job;
    bool tuned_before;
    tsm_shape neighbours[TSM_MOST_NEIGHBOURS];
    size_t neighbour_count;
    double rounds_after; /* the jobs that each device still has before it */
} assignment;

static void on_warning(void *user, const char *message) {
    tsm_sweep *sweep = ((tsm_sweep_hand *)user)->sweep;
    pthread_mutex_lock(&sweep->lock);
    if (sweep->options->warn) sweep->options->warn(sweep->options->user, message);
    pthread_mutex_unlock(&sweep->lock);
}

static void on_progress(void *user, const tsm_problem *problem, const tsm_tune_progress *progress) {
    (void)problem;
    tsm_sweep *sweep = ((tsm_sweep_hand *)user)->sweep;
    pthread_mutex_lock(&sweep->lock);
    sweep->totals.measured += progress->outcome != NULL;
    pthread_mutex_unlock(&sweep->lock);
}

static double seconds_left(const tsm_sweep *sweep) {
    const double limit = sweep->options->seconds;
    return limit > 0 ? sweep->start + limit - tsm_now() : INFINITY;
}

static void close_evaluator(tsm_sweep_hand *hand) {
    if (!hand->evaluator) return;
    const tsm_evaluator_load load = tsm_evaluator_load_of(hand->evaluator);
    tsm_evaluator_close(hand->evaluator);
    hand->evaluator = NULL;
    pthread_mutex_lock(&hand->sweep->lock);
    hand->sweep->totals.compiled += load.compiled;
    hand->sweep->totals.cache_hits += load.cache_hits;
    pthread_mutex_unlock(&hand->sweep->lock);
}

/* An evaluator serves on until an entry asks for other limits or another method. */
static tsm_status equip(tsm_sweep_hand *hand, const tsm_sweep_settings *settings,
                        tsm_error *error) {
    const tsm_sweep_options *options = hand->sweep->options;
    const int cores = options->jobs ? options->jobs : tsm_evaluator_default_jobs();
    const int devices = (int)options->devices->count, number = (int)(hand - hand->sweep->hands);
    const tsm_evaluator_options wanted = {
        .device = hand->device->id,
        .jobs = cores > devices ? cores / devices + (number < cores % devices) : 1,
        .timeout = settings->timeout,
        .compile_timeout = settings->compile_timeout,
        .warm_cache = settings->cache && !strcmp(settings->cache, "warm"),
        .interrupt = &hand->stop,
        .warn = on_warning,
        .user = hand};
    const tsm_evaluator_options *had = &hand->opened_with;
    if (hand->evaluator && had->timeout == wanted.timeout &&
        had->compile_timeout == wanted.compile_timeout && had->warm_cache == wanted.warm_cache)
        return TSM_OK;
    close_evaluator(hand);
    hand->opened_with = wanted;
    return tsm_evaluator_open(&wanted, &hand->evaluator, error);
}

static bool take(tsm_sweep_hand *hand, assignment *taken) {
    tsm_sweep *sweep = hand->sweep;
    tsm_work_list *list = &hand->team->list;
    tsm_offer offer = TSM_OFFER_NONE;
    size_t job = 0;
    pthread_mutex_lock(&sweep->lock);
    while (!sweep->stopping && seconds_left(sweep) > 0 &&
           (offer = tsm_work_list_take(list, hand->taker, &job)) == TSM_OFFER_WAIT)
        pthread_cond_wait(&sweep->changed, &sweep->lock);
    if (offer == TSM_OFFER_JOB) {
        taken->job = list->plan.jobs[job];
        taken->tuned_before = list->tuned[job];
        taken->neighbour_count = tsm_work_list_neighbours(list, job, taken->neighbours);
        taken->rounds_after = (double)tsm_work_list_waiting(list) / (double)hand->team->working;
    }
    hand->team->dismissed |= offer == TSM_OFFER_NONE;
    pthread_mutex_unlock(&sweep->lock);
    return offer == TSM_OFFER_JOB;
}

static tsm_tune_options options_for(tsm_sweep_hand *hand, const assignment *taken) {
    const tsm_sweep_settings *settings = &taken->job.entry->settings;
    tsm_tune_options options = {.strategy = settings->strategy,
                                .budget = (size_t)settings->budget,
                                .seconds = settings->seconds,
                                .seed = settings->seed < 0 ? 0 : (uint64_t)settings->seed,
                                .no_prior = hand->sweep->options->no_prior,
                                .time_is_a_cap = !settings->seconds,
                                .progress = on_progress,
                                .warn = on_warning,
                                .user = hand};
    /* With fewer, the database may know of other shapes that are worth a look. */
    if (taken->neighbour_count == TSM_MOST_NEIGHBOURS)
        options.neighbours = (tsm_shapes){taken->neighbours, taken->neighbour_count};
    if (taken->neighbour_count && tsm_sweep_distance(taken->job.entry->spec, taken->job.shape,
                                                     taken->neighbours) <= near_enough) {
        const bool limited = options.budget || options.seconds > 0;
        options.patience = settings->patience ? (size_t)settings->patience : limited ? 0 : PATIENCE;
        options.favourites =
            options.budget && options.budget / 2 < FAVOURITES ? options.budget / 2 : FAVOURITES;
    }
    /* A time limit alone would be spent again by every run, so a winner marks the shape as done. */
    if (taken->tuned_before && !options.budget && options.seconds > 0) options.budget = 1;
    const double left = seconds_left(hand->sweep);
    if (isinf(left)) return options;
    const double shares = options.patience ? 1 : full_search_shares;
    const double share = left * shares / (shares + taken->rounds_after);
    const double limit = fmax(1e-3, fmax(share, fmin(left, least_seconds)));
    options.seconds = options.seconds > 0 ? fmin(options.seconds, limit) : limit;
    return options;
}

static tsm_status conclude(tsm_sweep_hand *hand, const tsm_sweep_report *report, tsm_error *error) {
    tsm_sweep *sweep = hand->sweep;
    const tsm_tune_result *result = report->result;
    const bool found = result->found && !report->trouble;
    pthread_mutex_lock(&sweep->lock);
    tsm_work_list_end(&hand->team->list, hand->taker, found);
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
static tsm_status tune(tsm_sweep_hand *hand, const assignment *taken, tsm_error *error) {
    const tsm_sweep_entry *entry = taken->job.entry;
    tsm_problem problem;
    tsm_tune_result result;
    tsm_error trouble;
    TSM_TRY(equip(hand, &entry->settings, error));
    tsm_problem_init(&problem, entry->spec, taken->job.shape,
                     tsm_evaluator_device(hand->evaluator));
    const tsm_tune_options options = options_for(hand, taken);
    const tsm_status status =
        tsm_tune(hand->evaluator, hand->db, &problem, &options, &result, &trouble);
    if (status == TSM_ERROR_IO || status == TSM_ERROR_DEVICE || status == TSM_ERROR_INTERRUPTED) {
        *error = trouble;
        return status;
    }
    const tsm_sweep_report report = {entry, &problem, hand->device->id, &result,
                                     status == TSM_OK ? NULL : trouble.message};
    return conclude(hand, &report, error);
}

/* The device is opened before a job is taken, so that no job waits for another tuner's lock. */
static tsm_status work(tsm_sweep_hand *hand, tsm_error *error) {
    const tsm_sweep_plan *plan = &hand->team->list.plan;
    if (!plan->count) return TSM_OK;
    TSM_TRY(tsm_db_open(hand->sweep->options->database, TSM_DB_WRITE, &hand->db, error));
    TSM_TRY(equip(hand, &plan->jobs->entry->settings, error));
    for (assignment taken; take(hand, &taken);) TSM_TRY(tune(hand, &taken, error));
    return TSM_OK;
}

static void retire(tsm_sweep_hand *hand, tsm_status status, tsm_error *error) {
    tsm_sweep *sweep = hand->sweep;
    tsm_sweep_team *team = hand->team;
    team->working--;
    if (team->list.stretches[hand->taker].busy) tsm_work_list_return(&team->list, hand->taker);
    if (status == TSM_OK || status == TSM_ERROR_INTERRUPTED) return;
    if (status == TSM_ERROR_IO) {
        tsm_sweep_fail(sweep, error, true);
        return;
    }
    sweep->totals.lost_devices++;
    tsm_error_prefix(error, "%s has left the sweep: ", hand->device->id);
    if (!team->working && !team->dismissed)
        tsm_sweep_fail(sweep, error, false);
    else if (sweep->options->warn)
        sweep->options->warn(sweep->options->user, error->message);
}

void *tsm_sweep_work(void *argument) {
    tsm_sweep_hand *hand = argument;
    tsm_sweep *sweep = hand->sweep;
    tsm_error error;
    const tsm_status status = work(hand, &error);
    pthread_mutex_lock(&sweep->lock);
    retire(hand, status, &error);
    pthread_cond_broadcast(&sweep->changed);
    pthread_mutex_unlock(&sweep->lock);
    close_evaluator(hand);
    tsm_db_close(hand->db);
    pthread_mutex_lock(&sweep->lock);
    sweep->running--;
    pthread_cond_broadcast(&sweep->changed);
    pthread_mutex_unlock(&sweep->lock);
    return NULL;
}

#include "tuner/explain/batch.h"

#include <pthread.h>
#include <stdlib.h>

enum { MAX_THREADS = 256 };

typedef struct batch_progress {
    const tsm_explain_batch *batch;
    pthread_mutex_t lock;
    pthread_cond_t turn_changed;
    size_t taken, visited; /* rows */
    uint32_t missing;      /* targets that have been warned of */
    tsm_error failure;
} batch_progress;

typedef struct batch_worker {
    tsm_explain_target targets[TSM_MAX_EXPLAINED_TARGETS];
    tsm_explain_request requests[TSM_MAX_EXPLAINED_TARGETS];
    tsm_explanation explanations[TSM_MAX_EXPLAINED_TARGETS];
    size_t count;
} batch_worker;

static tsm_status open_targets(batch_progress *progress, batch_worker *self, tsm_error *error) {
    const tsm_explain_batch *batch = progress->batch;
    tsm_evaluator_options options = batch->compiling;
    size_t opened = 0;
    options.jobs = 1;
    for (size_t i = 0; i < batch->target_count; i++) {
        options.target = batch->problems[i].device.target;
        const tsm_status status = tsm_explain_target_open(&options, &self->targets[i], error);
        opened += status == TSM_OK;
        if (status == TSM_OK) continue;
        if (status != TSM_ERROR_UNAVAILABLE || !batch->skips_missing) return status;
        if (i + 1 == batch->target_count && !opened) return status;
        pthread_mutex_lock(&progress->lock);
        tsm_error_prefix(error, "%s is left out: ", options.target);
        if (!(progress->missing >> i & 1)) tsm_evaluator_warn(&options, error->message);
        progress->missing |= 1u << i;
        pthread_mutex_unlock(&progress->lock);
    }
    return TSM_OK;
}

static tsm_status explain_row(const tsm_explain_batch *batch, const tsm_batch_row *row,
                              batch_worker *self, tsm_error *error) {
    self->count = 0;
    for (size_t i = 0; i < batch->target_count; i++)
        if (row->targets >> i & 1 && self->targets[i].evaluator)
            self->requests[self->count++] =
                (tsm_explain_request){&self->targets[i], batch->problems[i], row->configs[i]};
    return tsm_explain(self->requests, self->count, &batch->options, self->explanations, error);
}

/* The lock is held on entry and on return. */
static tsm_status work_on_rows(batch_progress *progress, batch_worker *self, tsm_error *error) {
    const tsm_explain_batch *batch = progress->batch;
    while (!progress->failure.status && progress->taken < batch->row_count) {
        const size_t row = progress->taken++;
        pthread_mutex_unlock(&progress->lock);
        tsm_status status = explain_row(batch, &batch->rows[row], self, error);
        pthread_mutex_lock(&progress->lock);
        while (!progress->failure.status && progress->visited < row)
            pthread_cond_wait(&progress->turn_changed, &progress->lock);
        if (status == TSM_OK && !progress->failure.status && self->count)
            status = batch->visit(batch->user, self->explanations, self->count, error);
        for (size_t i = 0; i < self->count; i++) tsm_explanation_free(&self->explanations[i]);
        TSM_TRY(status);
        progress->visited++;
        pthread_cond_broadcast(&progress->turn_changed);
    }
    return TSM_OK;
}

static void *work(void *shared) {
    batch_progress *progress = shared;
    batch_worker *self = calloc(1, sizeof *self);
    tsm_error error;
    tsm_status status = self ? open_targets(progress, self, &error) : tsm_fail_memory(&error);
    pthread_mutex_lock(&progress->lock);
    if (status == TSM_OK) status = work_on_rows(progress, self, &error);
    if (status != TSM_OK && !progress->failure.status) {
        progress->failure = error;
        progress->failure.status = status;
    }
    pthread_cond_broadcast(&progress->turn_changed);
    pthread_mutex_unlock(&progress->lock);
    for (size_t i = 0; self && i < TSM_MAX_EXPLAINED_TARGETS; i++)
        tsm_explain_target_close(&self->targets[i]);
    free(self);
    return NULL;
}

tsm_status tsm_explain_each(const tsm_explain_batch *batch, tsm_error *error) {
    batch_progress progress = {batch, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    size_t wanted =
        (size_t)(batch->compiling.jobs ? batch->compiling.jobs : tsm_evaluator_default_jobs());
    if (wanted > batch->row_count) wanted = batch->row_count;
    pthread_t others[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < wanted && started < MAX_THREADS &&
           !pthread_create(&others[started], NULL, work, &progress))
        started++;
    work(&progress);
    while (started) pthread_join(others[--started], NULL);
    if (progress.failure.status) *error = progress.failure;
    return progress.failure.status;
}

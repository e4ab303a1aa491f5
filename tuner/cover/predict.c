/* A Gaussian process for each candidate, over the log of its time. Time is not smooth in size: it
 * steps where another tile or another wave of blocks begins, and differs with alignment. Those are
 * known at every size without measuring, so they are features, and what is learned is how much each
 * one matters. That may change slowly along the range, as a kernel goes from waiting for memory to
 * being limited by arithmetic. */
#include "tuner/cover/predict.h"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>

enum { LEVEL, PADDING, PADDING_IN_ONE_WAVE, UNIT_WAVES, RESIDENT_WAVES, SHARED_FEATURES };

/* Each axis has its size, and whether 2, 4, ... divides it. */
enum {
    ALIGNMENTS = 6,
    MOST_FEATURES = SHARED_FEATURES + TSM_MAX_AXES * (1 + ALIGNMENTS),
    REFITS = 3
};

/* The variance of a feature's effect over the whole range, and of its changes along the range. */
typedef struct variances {
    double overall, local;
} variances;

static const variances of_level = {100, 0.5}, of_size = {1, 0}, of_steps = {0.5, 0.1};
static const variances of_alignment = {0.05, 0.02};

/* Effects keep this much of their correlation across one doubling of a size. */
static const double correlation_per_doubling = 0.9;
static const double noise_variance = 0.01 * 0.01;

typedef struct model {
    const tsm_evidence *evidence;
    const tsm_candidate *candidate;
    const double *nearness; /* of each size to each measured one */
    size_t feature_count;
    variances priors[MOST_FEATURES];

    size_t count;  /* of the sizes at which this candidate has a time */
    size_t *known; /* their positions */
    double (*features)[MOST_FEATURES];
    double *covariance, *log_times, *solved;
} model;

/* How much longer whole waves take than their share. Within one wave the time does not step. */
static double wave_waste(double tiles, double wave) {
    return tiles > wave ? log(ceil(tiles / wave) * wave / tiles) : 0;
}

static void describe(const model *self, size_t position, double *features) {
    const tsm_evidence *evidence = self->evidence;
    const tsm_cell *cell = &self->candidate->cells[position];
    const bool is_one_wave = cell->tiles <= evidence->compute_units;
    features[LEVEL] = 1;
    features[PADDING] = is_one_wave ? 0 : log(cell->padding);
    features[PADDING_IN_ONE_WAVE] = is_one_wave ? log(cell->padding) : 0;
    features[UNIT_WAVES] = wave_waste(cell->tiles, evidence->compute_units);
    features[RESIDENT_WAVES] = wave_waste(cell->tiles, self->candidate->resident_blocks);
    double *next = features + SHARED_FEATURES;
    for (size_t axis = 0; axis < evidence->axis_count; axis++) {
        const int64_t value = evidence->sizes[position].values[axis];
        *next++ = log((double)value);
        for (int i = 0; i < ALIGNMENTS; i++) *next++ = tsm_alignment_of(value) > i;
    }
}

static void set_priors(model *self) {
    variances *next = self->priors;
    *next++ = of_level;
    while (next < self->priors + SHARED_FEATURES) *next++ = of_steps;
    for (size_t axis = 0; axis < self->evidence->axis_count; axis++) {
        *next++ = of_size;
        for (int i = 0; i < ALIGNMENTS; i++) *next++ = of_alignment;
    }
    self->feature_count = (size_t)(next - self->priors);
}

static double nearness_of(const model *self, size_t position, size_t known) {
    return self->nearness[position * self->evidence->measured_count + self->known[known]];
}

static double covariance_with(const model *self, size_t position, const double *features,
                              size_t known) {
    const double nearness = nearness_of(self, position, known);
    double sum = 0;
    for (size_t f = 0; f < self->feature_count; f++)
        sum += features[f] * self->features[known][f] *
               (self->priors[f].overall + self->priors[f].local * nearness);
    return sum;
}

/* Leaves the Cholesky factor in `covariance`. */
static bool solve(model *self) {
    const size_t count = self->count;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j <= i; j++)
            self->covariance[i * count + j] =
                covariance_with(self, self->known[i], self->features[i], j);
        self->covariance[i * count + i] += noise_variance;
    }
    gsl_matrix_view matrix = gsl_matrix_view_array(self->covariance, count, count);
    gsl_vector_view times = gsl_vector_view_array(self->log_times, count);
    gsl_vector_view solved = gsl_vector_view_array(self->solved, count);
    return gsl_linalg_cholesky_decomp1(&matrix.matrix) == GSL_SUCCESS &&
           gsl_linalg_cholesky_solve(&matrix.matrix, &times.vector, &solved.vector) == GSL_SUCCESS;
}

/* Scales a local variance by the effect that the times show over the one that it predicts. Without
 * this, noise would be explained by features that do not matter to this kernel. */
static void refit_variances(model *self) {
    const size_t count = self->count;
    gsl_matrix_view inverse = gsl_matrix_view_array(self->covariance, count, count);
    gsl_linalg_cholesky_invert(&inverse.matrix);
    for (size_t f = 0; f < self->feature_count; f++) {
        double shown = 0, predicted = 0;
        for (size_t i = 0; i < count; i++) {
            for (size_t j = 0; self->features[i][f] != 0 && j < count; j++) {
                const double part = self->features[i][f] * self->features[j][f] *
                                    nearness_of(self, self->known[i], j);
                shown += self->solved[i] * self->solved[j] * part;
                predicted += self->covariance[i * count + j] * part;
            }
        }
        if (predicted > 0) self->priors[f].local *= fmin(fmax(shown / predicted, 0.1), 10);
    }
}

static void predict_candidate(model *self) {
    const tsm_evidence *evidence = self->evidence;
    tsm_cell *cells = self->candidate->cells;
    set_priors(self);
    self->count = 0;
    for (size_t i = 0; i < evidence->measured_count; i++) {
        if (!cells[i].usable || !(cells[i].time > 0)) continue;
        describe(self, i, self->features[self->count]);
        self->log_times[self->count] = log(cells[i].time);
        self->known[self->count++] = i;
    }
    if (!self->count || !solve(self)) return;
    for (int i = 0; i < REFITS; i++) {
        refit_variances(self);
        if (!solve(self)) return;
    }
    for (size_t i = evidence->measured_count; i < evidence->size_count; i++) {
        if (!cells[i].usable) continue;
        double features[MOST_FEATURES] = {0}, log_time = 0;
        describe(self, i, features);
        for (size_t j = 0; j < self->count; j++)
            log_time += self->solved[j] * covariance_with(self, i, features, j);
        cells[i].time = exp(log_time);
    }
}

static void fill_nearness(const tsm_evidence *evidence, double *nearness) {
    for (size_t i = 0; i < evidence->size_count; i++) {
        for (size_t j = 0; j < evidence->measured_count; j++) {
            const double doublings = tsm_doublings_between(
                evidence->axis_count, &evidence->sizes[i], &evidence->sizes[j]);
            *nearness++ = pow(correlation_per_doubling, doublings);
        }
    }
}

tsm_status tsm_predict_times(tsm_evidence *evidence, tsm_error *error) {
    const size_t most = evidence->measured_count;
    tsm_arena arena = {0};
    double *nearness = tsm_arena_array(&arena, evidence->size_count * most, sizeof(double));
    model self = {.evidence = evidence,
                  .nearness = nearness,
                  .known = tsm_arena_array(&arena, most, sizeof *self.known),
                  .features = tsm_arena_array(&arena, most, sizeof *self.features),
                  .covariance = tsm_arena_array(&arena, most * most, sizeof(double)),
                  .log_times = tsm_arena_array(&arena, most, sizeof(double)),
                  .solved = tsm_arena_array(&arena, most, sizeof(double))};
    const bool allocated =
        nearness && self.known && self.features && self.covariance && self.log_times && self.solved;
    gsl_set_error_handler_off(); /* GSL's own handler aborts */
    if (allocated) fill_nearness(evidence, nearness);
    for (size_t i = 0; allocated && i < evidence->candidate_count; i++) {
        self.candidate = &evidence->candidates[i];
        predict_candidate(&self);
    }
    tsm_arena_free(&arena);
    return allocated ? TSM_OK : tsm_fail_memory(error);
}

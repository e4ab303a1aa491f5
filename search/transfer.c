#include "search/transfer.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "search/fit.h"
#include "search/gp.h"
#include "search/scores.h"
#include "tuner/base/map.h"

enum { FEWEST_PASSED = 3, MODEL_POINTS = 192, MOST_FASTEST = 64, FEWEST_SHARED = 10 };

/* An opinion is the source's model's mean, moved this far towards the source's own measurement:
 * broad trends carry over to another device better than one point's luck does. */
static const float measured_share = 0.3f;

/* Opinions count from this much of the best one, as the trials that follow them will be good. */
static const float origin_share = 0.5f;

/* A score's expected slope on the opinions, and its variance, which the sources share out. */
static const float usual_slope = 1, slope_variance = 0.025f;

/* How far, in log, the usual weights move towards the sources' fitted ones. */
static const float inheritance = 0.8f;

/* The kernel's doubt. A search's own trials crowd into one basin, so weights fitted to them alone
 * say little of the others. With priors, more doubt would only repeat the inherited weights. */
static const float doubt_alone = 1.5f, doubt_with_priors = 0.5f;

/* A source is wholly alike while the log of its times over ours strays this little from its mean,
 * and not at all from the second figure on. */
static const double alike_spread = 0.04, unlike_spread = 0.12;

typedef struct tsm_prior_model {
    tsm_gp model; /* predicts what was not measured */
    tsm_ranked *ranked;
    tsm_map measured; /* a configuration's place in `ranked` */
    tsm_config fastest[MOST_FASTEST];
    size_t fastest_count;
} tsm_prior_model;

static bool is_time(double time) {
    return isfinite(time) && time > 0;
}

/* Thins the observations to `limit`, and writes them to the model's points and `results`. */
static size_t load(tsm_prior_model *source, const tsm_space_encoding *encoding,
                   const tsm_prior *prior, size_t limit, tsm_random *random, double *results) {
    tsm_rank(source->ranked, prior->count);
    const size_t count = tsm_thin(source->ranked, prior->count, limit, random);
    for (size_t i = 0; i < count; i++) {
        tsm_encode(encoding, &prior->observations[source->ranked[i].index].config,
                   source->model.points + tsm_point_offset(&encoding->kernel, i));
        results[i] = source->ranked[i].score;
    }
    return count;
}

static tsm_status learn(tsm_prior_model *source, const tsm_space_encoding *encoding,
                        const tsm_prior *prior, tsm_random *random, tsm_error *error) {
    tsm_gp *model = &source->model;
    double results[TSM_GP_LIMIT];
    TSM_TRY(tsm_gp_create(model, &encoding->kernel, error));
    model->kernel.doubt = doubt_with_priors;
    source->ranked = calloc(prior->count, sizeof *source->ranked);
    if (!source->ranked) return tsm_fail_memory(error);
    for (size_t i = 0; i < prior->count; i++) {
        const double time = prior->observations[i].time;
        source->ranked[i] = (tsm_ranked){is_time(time) ? time : NAN, i};
    }
    size_t count = load(source, encoding, prior, TSM_FIT_LIMIT, random, results);
    TSM_TRY(tsm_kernel_fit(&model->kernel, model->points, results, count, error));
    count = load(source, encoding, prior, MODEL_POINTS, random, results);
    for (size_t i = 0; i < count; i++) {
        tsm_gp_add(model);
        tsm_gp_reveal(model, i);
    }
    tsm_gp_solve(model, results);
    for (size_t i = 0; i < count && i < MOST_FASTEST && !isnan(source->ranked[i].time); i++)
        source->fastest[source->fastest_count++] =
            prior->observations[source->ranked[i].index].config;
    for (size_t i = prior->count; i--;) {
        const tsm_config *config = &prior->observations[source->ranked[i].index].config;
        if (!tsm_map_put(&source->measured, tsm_config_hash(config), i))
            return tsm_fail_memory(error);
    }
    return TSM_OK;
}

static bool has_enough(const tsm_prior *prior) {
    size_t passed = 0;
    for (size_t i = 0; i < prior->count; i++) passed += is_time(prior->observations[i].time);
    return passed >= FEWEST_PASSED;
}

/* Which parameters matter carries over too. What the sources measured replaces the guess that odd
 * values are slow. Products are left to the sources' own models: on top of those they keep a misled
 * search in the wrong basin for longer. */
static void adapt_kernel(tsm_transfer *transfer) {
    tsm_kernel *kernel = &transfer->kernel;
    const float share = 1 / (float)transfer->count;
    kernel->term_count = transfer->encoding->first_product;
    for (size_t t = 0; t < kernel->term_count; t++) {
        tsm_term *term = &kernel->terms[t];
        term->slope = 0;
        if (term->kind != TSM_TERM_GAP && term->kind != TSM_TERM_DIFFERS) continue;
        for (size_t s = 0; s < transfer->count; s++)
            term->weight *= powf(transfer->sources[s].model.kernel.terms[t].weight / term->usual,
                                 share * inheritance);
        term->usual = term->weight;
    }
    for (size_t s = 0; s < transfer->count; s++)
        tsm_kernel_add(kernel, (tsm_term){TSM_TERM_TREND, kernel->input_count,
                                          share * slope_variance, share * usual_slope});
}

tsm_status tsm_transfer_create(tsm_transfer *transfer, const tsm_space_encoding *encoding,
                               const tsm_prior *priors, size_t prior_count, tsm_random *random,
                               tsm_error *error) {
    transfer->encoding = encoding;
    transfer->kernel = encoding->kernel;
    transfer->sources = calloc(TSM_MAX_SOURCES, sizeof *transfer->sources);
    if (!transfer->sources) return tsm_fail_memory(error);
    for (size_t i = 0; i < prior_count && transfer->count < TSM_MAX_SOURCES; i++) {
        if (!has_enough(&priors[i])) continue;
        tsm_prior_model *source = &transfer->sources[transfer->count++];
        TSM_TRY(learn(source, encoding, &priors[i], random, error));
    }
    transfer->kernel.doubt = transfer->count ? doubt_with_priors : doubt_alone;
    if (transfer->count) adapt_kernel(transfer);
    return TSM_OK;
}

void tsm_transfer_free(tsm_transfer *transfer) {
    for (size_t s = 0; s < transfer->count; s++) {
        tsm_gp_free(&transfer->sources[s].model);
        tsm_map_free(&transfer->sources[s].measured);
        free(transfer->sources[s].ranked);
    }
    free(transfer->sources);
    tsm_code_inputs_free(&transfer->code);
}

static void encode_block(const tsm_transfer *transfer, const tsm_config *configs, size_t count,
                         float *block) {
    tsm_hash keys[TSM_BLOCK];
    for (size_t p = 0; p < count; p++) {
        tsm_encode(transfer->encoding, &configs[p], block + p);
        tsm_code_inputs_encode(&transfer->code, &configs[p], block + p);
        if (transfer->count) keys[p] = tsm_config_hash(&configs[p]);
    }
    for (size_t s = 0; s < transfer->count; s++) {
        const tsm_prior_model *source = &transfer->sources[s];
        float *opinions = &block[(transfer->encoding->kernel.input_count + s) * TSM_BLOCK];
        tsm_gp_mean(&source->model, block, opinions);
        for (size_t p = 0; p < count; p++) {
            size_t at = 0;
            if (tsm_map_get(&source->measured, keys[p], &at))
                opinions[p] += measured_share * ((float)source->ranked[at].score - opinions[p]);
            opinions[p] -= origin_share * (float)source->ranked[0].score;
        }
    }
}

void tsm_transfer_encode(const tsm_transfer *transfer, const tsm_config *configs, size_t count,
                         float *blocks) {
    for (size_t first = 0; first < count; first += TSM_BLOCK)
        encode_block(transfer, configs + first,
                     count - first < TSM_BLOCK ? count - first : TSM_BLOCK,
                     blocks + tsm_point_offset(&transfer->kernel, first));
}

bool tsm_transfer_fastest(const tsm_transfer *transfer, size_t place, tsm_config *config) {
    if (!transfer->count) return false;
    const tsm_prior_model *source = &transfer->sources[place % transfer->count];
    if (place / transfer->count >= source->fastest_count) return false;
    *config = source->fastest[place / transfer->count];
    return true;
}

static double likeness(const tsm_prior_model *source, const tsm_observation *leaders,
                       size_t count) {
    double ratios[TSM_MAX_LEADERS];
    size_t shared = 0;
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        if (!tsm_map_get(&source->measured, tsm_config_hash(&leaders[i].config), &at)) continue;
        const double theirs = source->ranked[at].time;
        if (!isnan(theirs)) ratios[shared++] = log(theirs) - log(leaders[i].time);
    }
    if (shared < FEWEST_SHARED) return 0;
    const double spread = gsl_stats_absdev(ratios, 1, shared);
    return fmin((unlike_spread - spread) / (unlike_spread - alike_spread), 1);
}

double tsm_transfer_vouched(const tsm_transfer *transfer, const tsm_observation *leaders,
                            size_t leader_count, size_t most) {
    double vouched = 0;
    for (size_t s = 0; s < transfer->count; s++) {
        const tsm_prior_model *source = &transfer->sources[s];
        const size_t trials = source->measured.count < most ? source->measured.count : most;
        vouched = fmax(vouched, likeness(source, leaders, leader_count) * (double)trials);
    }
    return vouched;
}

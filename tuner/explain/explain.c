#include "tuner/explain/explain.h"

#include <string.h>

#include "tuner/base/clock.h"
#include "tuner/explain/advice.h"

enum { MAX_VALUES_TRIED = 8 };

typedef struct padding_search {
    const tsm_explain_request *requests;
    size_t count;
    uint64_t block;
    double deadline, round_seconds; /* a round explains one value on every target */
} padding_search;

static tsm_status try_value(const padding_search *self, size_t parameter, size_t value,
                            tsm_variant *variants, tsm_error *error) {
    for (size_t i = 0; i < self->count; i++) {
        const tsm_explain_request *request = &self->requests[i];
        tsm_config config = request->config;
        tsm_explanation other;
        config.index[parameter] = (uint16_t)value;
        const tsm_status status =
            tsm_explain_on(request->target, &request->problem, &config, self->block, &other, error);
        if (status == TSM_OK)
            variants[i] = (tsm_variant){parameter, value, tsm_explanation_figures(&other)};
        tsm_explanation_free(&other);
        TSM_TRY(status);
    }
    return TSM_OK;
}

static tsm_status try_parameter(padding_search *self, size_t parameter,
                                tsm_explanation *explanations, tsm_error *error) {
    const size_t values = self->requests->problem.spec->parameters.items[parameter].count;
    tsm_variant variants[MAX_VALUES_TRIED * TSM_MAX_EXPLAINED_TARGETS];
    size_t tried = 0;
    for (size_t value = 0; value < values && tried < MAX_VALUES_TRIED; value++) {
        const double start = tsm_now();
        if (value == self->requests->config.index[parameter]) continue;
        if (start + self->round_seconds > self->deadline) break;
        TSM_TRY(try_value(self, parameter, value, &variants[tried++ * self->count], error));
        self->round_seconds = tsm_now() - start;
    }
    tsm_advise_parameter(explanations, self->count, variants, tried);
    return TSM_OK;
}

tsm_status tsm_explain(const tsm_explain_request *requests, size_t count,
                       const tsm_explain_options *options, tsm_explanation *explanations,
                       tsm_error *error) {
    const double start = tsm_now();
    bool has_conflicts = false;
    memset(explanations, 0, count * sizeof *explanations);
    for (size_t i = 0; i < count; i++) {
        const tsm_explain_request *request = &requests[i];
        TSM_TRY(tsm_explain_on(request->target, &request->problem, &request->config, options->block,
                               &explanations[i], error));
        has_conflicts |= tsm_explanation_figures(&explanations[i]).bank_conflicts > 0;
    }
    if (!has_conflicts) return TSM_OK;
    padding_search search = {requests, count, options->block, start + options->seconds,
                             tsm_now() - start};
    const tsm_parameters *parameters = &requests->problem.spec->parameters;
    tsm_advise_padding(explanations, count);
    for (size_t i = 0; i < parameters->count; i++)
        if (strcasestr(parameters->items[i].name, "pad"))
            TSM_TRY(try_parameter(&search, i, explanations, error));
    for (size_t i = 0; i < count; i++) TSM_TRY(tsm_phrases_status(&explanations[i].phrases, error));
    return TSM_OK;
}

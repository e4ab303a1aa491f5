#include "tuner/tune/under_load.h"

/* Any shorter, and the device has not settled and its energy counter has hardly moved. */
static const double shortest_seconds = 0.6;

bool tsm_run_wants_load(const tsm_run *run) {
    return run->options->sustained || run->options->objective != TSM_OBJECTIVE_TIME;
}

static const tsm_finalist *find_measured(const tsm_tune_result *result, const tsm_config *config) {
    for (size_t i = 0; i < result->finalist_count; i++)
        if (!memcmp(&result->finalists[i].config, config, sizeof *config))
            return &result->finalists[i];
    return NULL;
}

static tsm_status measure(tsm_run *run, const tsm_config *config, double seconds, tsm_trial *trial,
                          tsm_error *error) {
    tsm_tune_result *result = run->result;
    const tsm_finalist *known = find_measured(result, config);
    if (known) {
        tsm_metrics metrics = known->metrics;
        tsm_metrics_add(&metrics, &trial->metrics);
        trial->metrics = metrics;
        return TSM_OK;
    }
    tsm_trial loaded;
    TSM_TRY(tsm_evaluation_sustain(run->evaluation, config, seconds, &loaded, error));
    if (!tsm_trial_can_win(&loaded)) {
        *trial = loaded;
        return TSM_OK;
    }
    tsm_metrics_add(&trial->metrics, &loaded.metrics);
    if (result->finalist_count < TSM_COUNT(result->finalists))
        result->finalists[result->finalist_count++] =
            (tsm_finalist){*config, trial->timing.time_us, trial->metrics};
    return TSM_OK;
}

tsm_status tsm_run_measure_under_load(tsm_run *run, const tsm_config *configs, tsm_trial *trials,
                                      size_t count, tsm_error *error) {
    const double share = tsm_run_seconds_left(run) / (double)count;
    const double seconds = fmax(shortest_seconds, fmin(share, TSM_USUAL_SUSTAINED_SECONDS));
    for (size_t i = 0; i < count; i++)
        if (tsm_trial_can_win(&trials[i]))
            TSM_TRY(measure(run, &configs[i], seconds, &trials[i], error));
    return TSM_OK;
}

#include "tuner/model/metrics.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/json.h"
#include "tuner/base/number.h"

const char *tsm_metric_name(tsm_metric metric) {
    static const char *const names[TSM_METRIC_COUNT] = {"net_time_us", "sustained_time_us",
                                                        "clock_mhz", "power_w", "energy_uj"};
    return names[metric];
}

double tsm_metric_value(const tsm_metrics *metrics, tsm_metric metric) {
    const double value = metrics->values[metric];
    return value > 0 && isfinite(value) ? value : NAN;
}

static void show_energy(double microjoules, char text[32]) {
    static const char *const units[] = {"uJ", "mJ", "J"};
    size_t unit = 0;
    for (; microjoules >= 999.95 && unit + 1 < TSM_COUNT(units); unit++) microjoules /= 1e3;
    snprintf(text, 32, "%#.4g %s", microjoules, units[unit]);
}

bool tsm_metric_show(const tsm_metrics *metrics, tsm_metric metric, char text[32]) {
    const double value = tsm_metric_value(metrics, metric);
    if (isnan(value)) return false;
    switch (metric) {
    case TSM_CLOCK: snprintf(text, 32, "%.0f MHz", value); break;
    case TSM_POWER: snprintf(text, 32, "%.1f W", value); break;
    case TSM_ENERGY: show_energy(value, text); break;
    default: tsm_format_time(value, text);
    }
    return true;
}

void tsm_metrics_add(tsm_metrics *metrics, const tsm_metrics *more) {
    for (tsm_metric i = 0; i < TSM_METRIC_COUNT; i++)
        if (!isnan(tsm_metric_value(more, i))) metrics->values[i] = more->values[i];
}

void tsm_metrics_format(const tsm_metrics *metrics, tsm_text *text) {
    const char *comma = "";
    for (tsm_metric i = 0; i < TSM_METRIC_COUNT; i++) {
        if (isnan(tsm_metric_value(metrics, i))) continue;
        tsm_text_format(text, "%s%s=%.17g", comma, tsm_metric_name(i), metrics->values[i]);
        comma = ",";
    }
}

tsm_metrics tsm_metrics_parse(const char *text) {
    tsm_metrics metrics = {{0}};
    for (; *text; text += strcspn(text, ","), text += *text == ',') {
        for (tsm_metric i = 0; i < TSM_METRIC_COUNT; i++) {
            const size_t length = strlen(tsm_metric_name(i));
            if (strncmp(text, tsm_metric_name(i), length) == 0 && text[length] == '=')
                metrics.values[i] = strtod(text + length + 1, NULL);
        }
    }
    return metrics;
}

void tsm_metrics_json(const tsm_metrics *metrics, tsm_text *json) {
    for (tsm_metric i = 0; i < TSM_METRIC_COUNT; i++)
        tsm_json_number(json, tsm_metric_name(i), tsm_metric_value(metrics, i));
}

const char *tsm_objective_name(tsm_objective objective) {
    static const char *const names[TSM_OBJECTIVE_COUNT] = {"time", "sustained", "energy"};
    return names[objective];
}

tsm_status tsm_objective_parse(const char *name, tsm_objective *objective, tsm_error *error) {
    for (*objective = 0; *objective < TSM_OBJECTIVE_COUNT; ++*objective)
        if (!name || strcmp(name, tsm_objective_name(*objective)) == 0) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "the objective is time, sustained or energy, not '%s'",
                    name);
}

/* What is measured of a finalist beside its time, and the objectives that choose winners by it. */
#ifndef TSM_MODEL_METRICS_H
#define TSM_MODEL_METRICS_H

#include "tuner/base/text.h"

typedef enum tsm_metric {
    TSM_NET_TIME,       /* the time, less what the timer adds to a launch */
    TSM_SUSTAINED_TIME, /* of a call under continuous load, as are the rest */
    TSM_CLOCK,
    TSM_POWER,
    TSM_ENERGY,
    TSM_METRIC_COUNT
} tsm_metric;

/* Zero is not measured. Plain data: it crosses pipes. */
typedef struct tsm_metrics {
    double values[TSM_METRIC_COUNT];
} tsm_metrics;

/* With its unit, such as "energy_uj". */
const char *tsm_metric_name(tsm_metric metric);

/* NaN if it was not measured. */
double tsm_metric_value(const tsm_metrics *metrics, tsm_metric metric);

/* Writes the value for people, such as "412.3 W". False if it was not measured. */
bool tsm_metric_show(const tsm_metrics *metrics, tsm_metric metric, char text[32]);

/* Takes what `more` has measured. */
void tsm_metrics_add(tsm_metrics *metrics, const tsm_metrics *more);

/* NAME=VALUE,... of those that were measured. Reading passes over names that it does not know. */
void tsm_metrics_format(const tsm_metrics *metrics, tsm_text *text);
tsm_metrics tsm_metrics_parse(const char *text);

/* Adds a key for each metric to an open object. */
void tsm_metrics_json(const tsm_metrics *metrics, tsm_text *json);

/* Winners are stored under these values, so new ones go last. */
typedef enum tsm_objective {
    TSM_OBJECTIVE_TIME,
    TSM_OBJECTIVE_SUSTAINED,
    TSM_OBJECTIVE_ENERGY,
    TSM_OBJECTIVE_COUNT
} tsm_objective;

const char *tsm_objective_name(tsm_objective objective);

/* NULL is the time. */
tsm_status tsm_objective_parse(const char *name, tsm_objective *objective, tsm_error *error);

/* What any objective but the time minimises. */
static inline tsm_metric tsm_objective_metric(tsm_objective objective) {
    return objective == TSM_OBJECTIVE_ENERGY ? TSM_ENERGY : TSM_SUSTAINED_TIME;
}

#endif

/* Metrics for a terminal. */
#ifndef TSM_CLI_METRICS_OUTPUT_H
#define TSM_CLI_METRICS_OUTPUT_H

#include "tools/cli/table.h"
#include "tuner/model/metrics.h"

/* The net time's column, and with `sustained` those of continuous load. */
void tsm_metrics_headings(tsm_table *table, bool sustained);
void tsm_metrics_cells(tsm_table *table, const tsm_metrics *metrics, bool sustained);

/* Appends those of continuous load that were measured, with commas between. */
void tsm_metrics_describe_load(const tsm_metrics *metrics, tsm_text *text);

#endif

#include "tools/cli/metrics_output.h"

static tsm_metric end_of(bool sustained) {
    return sustained ? TSM_METRIC_COUNT : TSM_SUSTAINED_TIME;
}

void tsm_metrics_headings(tsm_table *table, bool sustained) {
    static const char *const headings[TSM_METRIC_COUNT] = {"net", "sustained", "clock", "power",
                                                           "energy"};
    for (tsm_metric i = 0; i < end_of(sustained); i++) tsm_table_cell(table, "%s", headings[i]);
}

void tsm_metrics_cells(tsm_table *table, const tsm_metrics *metrics, bool sustained) {
    char shown[32];
    for (tsm_metric i = 0; i < end_of(sustained); i++)
        tsm_table_cell(table, "%s", tsm_metric_show(metrics, i, shown) ? shown : "-");
}

void tsm_metrics_describe_load(const tsm_metrics *metrics, tsm_text *text) {
    char shown[32];
    for (tsm_metric i = TSM_SUSTAINED_TIME; i < TSM_METRIC_COUNT; i++)
        if (tsm_metric_show(metrics, i, shown))
            tsm_text_format(text, "%s%s", i > TSM_SUSTAINED_TIME ? ", " : "", shown);
}

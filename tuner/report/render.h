/* Comparisons as text. Each function appends; check the text's status afterwards. */
#ifndef TSM_REPORT_RENDER_H
#define TSM_REPORT_RENDER_H

#include "tuner/report/explainer.h"
#include "tuner/report/sheet.h"

/* One object, on one line. `key` is NULL at the top level. */
void tsm_comparison_json(const tsm_comparison *comparison, tsm_text *json, const char *key);

/* A row for each device. Rows are separated by newlines, and the last has none. */
void tsm_comparison_csv_header(const tsm_catalog *catalog, tsm_text *csv);
void tsm_comparison_csv(const tsm_comparison *comparison, tsm_text *csv);

void tsm_comparison_markdown(const tsm_comparison *comparison, const tsm_sheet_section *sections,
                             tsm_text *markdown);

/* One object on one line; and a header with a row for each device. */
void tsm_total_json(const tsm_total *total, tsm_text *json);
void tsm_total_csv(const tsm_total *total, tsm_text *csv);

/* The whole report: one page that loads nothing else. `total` may be NULL. */
tsm_status tsm_report_html(const tsm_catalog *catalog, const tsm_explainer_options *explaining,
                           const tsm_total *total, tsm_text *html, tsm_error *error);

/* The trials that the report's charts are drawn from, column by column. */
void tsm_comparison_trials_json(const tsm_comparison *comparison, tsm_text *json, const char *key);

#endif

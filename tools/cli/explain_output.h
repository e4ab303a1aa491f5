/* Explanations for a terminal. */
#ifndef TSM_CLI_EXPLAIN_OUTPUT_H
#define TSM_CLI_EXPLAIN_OUTPUT_H

#include "tools/cli/table.h"
#include "tuner/explain/explanation.h"

/* The figures, and then the findings under their source lines. */
tsm_status tsm_explanation_print(const tsm_explanation *explanation, bool with_code,
                                 tsm_error *error);

/* A table with a row for each explanation. */
void tsm_explanation_headings(tsm_table *table);
void tsm_explanation_row(const tsm_explanation *explanation, tsm_table *table);

#endif

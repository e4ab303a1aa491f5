/* Says in words why winners differ, from what explain counted of them. */
#ifndef TSM_REPORT_REASONS_H
#define TSM_REPORT_REASONS_H

#include "tuner/report/comparison.h"

/* Each puts its remarks before the comparison's others. */
void tsm_add_reasons(tsm_comparison *comparison, tsm_phrases *phrases);
void tsm_add_unexplained(tsm_comparison *comparison, tsm_phrases *phrases, const char *cause);

#endif

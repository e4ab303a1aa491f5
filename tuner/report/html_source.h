/* The report's table of findings beside their source lines, with a column for each device. */
#ifndef TSM_REPORT_HTML_SOURCE_H
#define TSM_REPORT_HTML_SOURCE_H

#include "tuner/report/explained.h"

void tsm_html_add_source(const tsm_explained *explained, tsm_text *html);

#endif

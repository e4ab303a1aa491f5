/* Users' text in HTML. */
#ifndef TSM_REPORT_HTML_TEXT_H
#define TSM_REPORT_HTML_TEXT_H

#include "tuner/base/text.h"

enum { TSM_DEVICE_COLORS = 8 }; /* the style sheet's classes, from color0 on */

void tsm_html_text(tsm_text *html, const char *text);

/* `before` and `after` are markup, and `text` is not. */
void tsm_html_between(tsm_text *html, const char *before, const char *text, const char *after);

#endif

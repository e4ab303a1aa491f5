#include "tuner/report/html_text.h"

#include <string.h>

void tsm_html_text(tsm_text *html, const char *text) {
    for (;; text++) {
        const size_t plain = strcspn(text, "<>&\"'");
        tsm_text_add_bytes(html, text, plain);
        if (!*(text += plain)) return;
        const char *name = *text == '<' ? "lt" : *text == '>' ? "gt" : *text == '&' ? "amp" : NULL;
        tsm_text_format(html, "&%s;", name ? name : *text == '"' ? "quot" : "#39");
    }
}

void tsm_html_between(tsm_text *html, const char *before, const char *text, const char *after) {
    tsm_text_add(html, before);
    tsm_html_text(html, text);
    tsm_text_add(html, after);
}

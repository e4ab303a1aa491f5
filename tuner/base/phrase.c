#include "tuner/base/phrase.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tuner/base/number.h"

const char *tsm_phrase(tsm_phrases *phrases, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *text = length < 0 ? NULL : tsm_arena_array(phrases->arena, (size_t)length + 1, 1);
    phrases->failed |= !text;
    if (!text) return "";
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return text;
}

const char *tsm_phrase_quoted(tsm_phrases *phrases, const char *word) {
    const char *next = word;
    while (*next && (isalnum((unsigned char)*next) || strchr("_-+=,./:@%", *next))) next++;
    if (!*next && *word && *word != '=') return word;
    tsm_text inner = {0};
    for (next = word; *next; next++)
        tsm_text_add_bytes(&inner, *next == '\'' ? "'\\''" : next, *next == '\'' ? 4 : 1);
    const char *quoted = tsm_phrase(phrases, "'%s'", tsm_text_string(&inner));
    phrases->failed |= inner.failed;
    tsm_text_free(&inner);
    return quoted;
}

const char *tsm_phrase_time(tsm_phrases *phrases, double microseconds) {
    if (!(microseconds >= 0)) return NULL;
    char text[32];
    return tsm_phrase(phrases, "%s", tsm_format_time(microseconds, text));
}

const char *tsm_phrase_percent(tsm_phrases *phrases, double fraction) {
    if (!(fraction >= 0)) return NULL;
    return tsm_phrase(phrases, "%.*f%%", fraction < 0.9995 ? 1 : 0, fraction * 100);
}

const char *tsm_phrase_amount(tsm_phrases *phrases, double amount) {
    if (!(amount >= 0)) return NULL;
    const int decimals = amount > 0 && amount < 1 ? 2 - (int)floor(log10(amount)) : 2;
    return tsm_phrase(phrases, "%.*f", decimals < 12 ? decimals : 12, amount);
}

const char *tsm_phrase_rate(tsm_phrases *phrases, double per_second, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P"};
    if (!(per_second >= 0)) return NULL;
    size_t step = 0;
    for (; per_second >= 999.95 && step + 1 < TSM_COUNT(prefixes); step++) per_second /= 1e3;
    return tsm_phrase(phrases, "%#.4g %s%s", per_second, prefixes[step], unit);
}

tsm_status tsm_phrases_status(const tsm_phrases *phrases, tsm_error *error) {
    return phrases->failed ? tsm_fail_memory(error) : TSM_OK;
}

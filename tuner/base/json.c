#include "tuner/base/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/decode.h"

static size_t count_non_ascii(const char *string) {
    size_t count = 0;
    while (string[count] & 0x80) count++;
    return count;
}

static void add_quoted(tsm_text *json, const char *string) {
    tsm_text_add(json, "\"");
    for (const char *next = string; *next;) {
        const size_t non_ascii = count_non_ascii(next);
        if (non_ascii)
            tsm_decode_utf8(next, non_ascii, json);
        else if (*next == '"' || *next == '\\')
            tsm_text_format(json, "\\%c", *next);
        else if (*next < ' ' || *next == '<')
            tsm_text_format(json, "\\u%04x", *next);
        else
            tsm_text_add_bytes(json, next, 1);
        next += non_ascii ? non_ascii : 1;
    }
    tsm_text_add(json, "\"");
}

static void begin_value(tsm_text *json, const char *key) {
    if (json->length && !strchr("{[\n", json->data[json->length - 1])) tsm_text_add(json, ",");
    if (!key) return;
    add_quoted(json, key);
    tsm_text_add(json, ":");
}

void tsm_json_open(tsm_text *json, const char *key, char bracket) {
    begin_value(json, key);
    tsm_text_add_bytes(json, &bracket, 1);
}

void tsm_json_close(tsm_text *json, char bracket) {
    tsm_text_add_bytes(json, &bracket, 1);
}

void tsm_json_raw(tsm_text *json, const char *key, const char *value) {
    begin_value(json, key);
    tsm_text_add(json, value);
}

void tsm_json_string(tsm_text *json, const char *key, const char *value) {
    begin_value(json, key);
    if (value)
        add_quoted(json, value);
    else
        tsm_text_add(json, "null");
}

void tsm_json_integer(tsm_text *json, const char *key, int64_t value) {
    begin_value(json, key);
    tsm_text_format(json, "%" PRId64, value);
}

void tsm_json_number(tsm_text *json, const char *key, double value) {
    char digits[32] = "null";
    if (isfinite(value)) {
        snprintf(digits, sizeof digits, "%.15g", value);
        if (strtod(digits, NULL) != value) snprintf(digits, sizeof digits, "%.17g", value);
    }
    tsm_json_raw(json, key, digits);
}

void tsm_json_bool(tsm_text *json, const char *key, bool value) {
    tsm_json_raw(json, key, value ? "true" : "false");
}

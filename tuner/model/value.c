#include "tuner/model/value.h"

#include <inttypes.h>
#include <string.h>

#include "tuner/base/json.h"
#include "tuner/base/number.h"
#include "tuner/expr/expr.h"

tsm_value tsm_value_of(const char *text) {
    int64_t number;
    if (tsm_parse_integer(text, &number)) return (tsm_value){number, NULL};
    return (tsm_value){tsm_word_code(text), text};
}

void tsm_value_format(tsm_value value, tsm_text *text) {
    if (value.word)
        tsm_text_add(text, value.word);
    else
        tsm_text_format(text, "%" PRId64 "%s", value.number, value.is_real ? ".0" : "");
}

static const char *flaw_of(const char *word) {
    size_t length = strlen(word);
    while (length && word[length - 1] == ' ') length--;
    if (length && word[length - 1] == '\\') return "ends in a backslash";
    if (strpbrk(word, "\r\n")) return "has a line break";
    const bool is_string = *word == '"' && strchr(word + 1, '"') == word + length - 1;
    const char *comment = is_string ? NULL : strstr(word, "/*");
    for (; comment; comment = strstr(comment + 2, "/*")) {
        comment = strstr(comment + 2, "*/");
        if (!comment) return "leaves a comment open";
    }
    return NULL;
}

tsm_status tsm_value_check_word(const char *name, const char *word, tsm_error *error) {
    const char *flaw = word ? flaw_of(word) : NULL;
    if (!flaw) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "'%.100s' %s, so it cannot be the value of %s in the source", word, flaw, name);
}

/* Unescapes and trims, in place, the field at *cursor, up to a comma or `ender`. Returns it, and
 * the character that ended it in `stop`. */
static char *take_field(char **cursor, char ender, char *stop) {
    char *next = *cursor;
    while (*next == ' ') next++;
    char *field = next, *end = next;
    while (*next && *next != ',' && *next != ender) {
        if (*next == '\\' && next[1]) next++;
        *end++ = *next++;
    }
    *stop = *next;
    *cursor = next + (*next != '\0');
    while (end > field && end[-1] == ' ') end--;
    *end = '\0';
    return field;
}

tsm_status tsm_settings_parse(const char *text, tsm_arena *arena, tsm_settings *settings,
                              tsm_error *error) {
    size_t most = 1;
    for (const char *next = text; *next; next++) most += *next == ',';
    char *cursor = tsm_arena_copy(arena, text), stop;
    *settings = (tsm_settings){tsm_arena_array(arena, most, sizeof(tsm_setting)), 0};
    if (!cursor || !settings->items) return tsm_fail_memory(error);
    while (*cursor) {
        const char *name = take_field(&cursor, '=', &stop);
        if (stop != '=' || !*name)
            return tsm_fail(error, TSM_ERROR_INPUT, "'%s' is not a list of name=value", text);
        if (tsm_settings_find(settings, name))
            return tsm_fail(error, TSM_ERROR_INPUT, "'%s' gives %s twice", text, name);
        const tsm_value value = tsm_value_of(take_field(&cursor, ',', &stop));
        settings->items[settings->count++] = (tsm_setting){name, value};
    }
    return TSM_OK;
}

const tsm_value *tsm_settings_find(const tsm_settings *settings, const char *name) {
    for (size_t i = 0; i < settings->count; i++)
        if (*settings->items[i].name == *name && !strcmp(settings->items[i].name, name))
            return &settings->items[i].value;
    return NULL;
}

static void add_escaped(tsm_text *text, const char *string) {
    for (;;) {
        const size_t plain = strcspn(string, ",=\\");
        tsm_text_add_bytes(text, string, plain);
        if (!string[plain]) return;
        tsm_text_format(text, "\\%c", string[plain]);
        string += plain + 1;
    }
}

/* Lists are short, so the next name is found by a scan, which needs no memory. */
static const tsm_setting *next_by_name(const tsm_settings *settings, const tsm_setting *previous) {
    const tsm_setting *next = NULL;
    for (size_t i = 0; i < settings->count; i++) {
        const tsm_setting *item = &settings->items[i];
        if (previous && strcmp(item->name, previous->name) <= 0) continue;
        if (!next || strcmp(item->name, next->name) < 0) next = item;
    }
    return next;
}

void tsm_settings_format(const tsm_settings *settings, tsm_text *text) {
    const char *joint = "";
    tsm_text_add(text, "");
    for (const tsm_setting *item = NULL; (item = next_by_name(settings, item)); joint = ",") {
        tsm_text_add(text, joint);
        add_escaped(text, item->name);
        tsm_text_add(text, "=");
        if (item->value.word)
            add_escaped(text, item->value.word);
        else
            tsm_text_format(text, "%" PRId64, item->value.number);
    }
}

void tsm_settings_json(const tsm_settings *settings, tsm_text *json, const char *key) {
    tsm_json_open(json, key, '{');
    for (size_t i = 0; i < settings->count; i++) {
        const tsm_setting *item = &settings->items[i];
        if (item->value.word)
            tsm_json_string(json, item->name, item->value.word);
        else
            tsm_json_integer(json, item->name, item->value.number);
    }
    tsm_json_close(json, '}');
}

void tsm_settings_text_json(const char *text, tsm_text *json, const char *key) {
    tsm_arena arena = {0};
    tsm_settings settings;
    const tsm_status status =
        text ? tsm_settings_parse(text, &arena, &settings, NULL) : TSM_ERROR_INPUT;
    if (status == TSM_OK)
        tsm_settings_json(&settings, json, key);
    else
        tsm_json_string(json, key, text);
    if (status == TSM_ERROR_MEMORY) json->failed = true;
    tsm_arena_free(&arena);
}

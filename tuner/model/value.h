/* Named values: a shape, or a configuration apart from any space. Their canonical text, such as
 * "BK=8,BM=64,LAYOUT=row", is how the database holds them: names sorted by strcmp, and a backslash
 * before any ',', '=' or '\' inside a name or word. */
#ifndef TSM_MODEL_VALUE_H
#define TSM_MODEL_VALUE_H

#include <stdint.h>

#include "tuner/base/arena.h"
#include "tuner/base/text.h"

typedef struct tsm_value {
    int64_t number;   /* the integer, or the word's code */
    const char *word; /* NULL for an integer */
    bool is_real;     /* a parameter's integer that was written as 2.0, and reaches the source so */
} tsm_value;

typedef struct tsm_setting {
    const char *name;
    tsm_value value;
} tsm_setting;

typedef struct tsm_settings {
    tsm_setting *items;
    size_t count;
} tsm_settings;

/* An integer if `text` reads as one, else a word that borrows `text`. */
tsm_value tsm_value_of(const char *text);

/* Appends the value as a kernel's source gets it. */
void tsm_value_format(tsm_value value, tsm_text *text);

/* Refuses a word that would change the source around it, as by taking the next line with it. */
tsm_status tsm_value_check_word(const char *name, const char *word, tsm_error *error);

/* Reads canonical text, or what a user typed after --shape. Items keep their order. */
tsm_status tsm_settings_parse(const char *text, tsm_arena *arena, tsm_settings *settings,
                              tsm_error *error);

const tsm_value *tsm_settings_find(const tsm_settings *settings, const char *name);

/* Append the canonical text, and a JSON object. */
void tsm_settings_format(const tsm_settings *settings, tsm_text *text);
void tsm_settings_json(const tsm_settings *settings, tsm_text *json, const char *key);

/* The same object, from canonical text. NULL is written as null. */
void tsm_settings_text_json(const char *text, tsm_text *json, const char *key);

#endif

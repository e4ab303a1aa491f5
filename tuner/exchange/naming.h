/* Finds the key for results whose file leaves part of it out. The options come first, then the
 * file, then what the database holds of the same kernel, and last the file's name. */
#ifndef TSM_EXCHANGE_NAMING_H
#define TSM_EXCHANGE_NAMING_H

#include "tuner/exchange/import_types.h"
#include "tuner/exchange/record.h"

typedef struct tsm_naming {
    tsm_db *db;
    const tsm_import_options *options;
    const char *path, *format;
    tsm_arena *arena;
} tsm_naming;

/* The key's strings live in the arena. */
tsm_status tsm_naming_key(const tsm_naming *naming, const tsm_record *record, tsm_key *key,
                          tsm_error *error);

/* Gives this key's kernel and shape to earlier imports of the kernel that lacked them, so that the
 * order of imports does not matter. */
tsm_status tsm_naming_claim(const tsm_naming *naming, const tsm_key *key, const char *config,
                            tsm_error *error);

/* Respells settings that a person may have typed, such as a shape. */
tsm_status tsm_naming_canonical(const char *text, tsm_arena *arena, const char **canonical,
                                tsm_error *error);

void tsm_naming_warn(const tsm_naming *naming, const char *format, ...) TSM_PRINTF(2);

#endif

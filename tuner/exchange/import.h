/* Stores other tuners' results, and our own exports, as imported and unverified trials. */
#ifndef TSM_EXCHANGE_IMPORT_H
#define TSM_EXCHANGE_IMPORT_H

#include "db/db.h"
#include "tuner/exchange/import_types.h"

/* Stores all of the files or, on any failure, nothing. The list lives in `arena`. */
tsm_status tsm_import(tsm_db *db, const char *const *paths, size_t count,
                      const tsm_import_options *options, tsm_arena *arena, tsm_imported **imported,
                      tsm_error *error);

#endif

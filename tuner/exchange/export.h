/* Writes stored trials, or just the winners, in a form that import reads back. */
#ifndef TSM_EXCHANGE_EXPORT_H
#define TSM_EXCHANGE_EXPORT_H

#include "db/db.h"

typedef struct tsm_export_options {
    const char *format; /* "csv", "t4" or "json" */
    tsm_db_filter filter;
    bool winners; /* only the newest usable winner of each kernel, shape and device */

    /* Takes the output piece by piece. It is not called if nothing matches. */
    tsm_status (*write)(void *user, const char *bytes, size_t size, tsm_error *error);
    void *user;
} tsm_export_options;

/* Gives the number of problems written; TSM_ERROR_NOT_FOUND if there are none. */
tsm_status tsm_export(tsm_db *db, const tsm_export_options *options, size_t *problem_count,
                      tsm_error *error);

#endif

/* Opening a database for its winners, from a file or from memory, and the ways that it is refused.
 */
#ifndef TSM_DB_OPENING_H
#define TSM_DB_OPENING_H

#include "db/db.h"

typedef struct tsm_db_source {
    const char *path;  /* or NULL, for */
    const void *image; /* a file's bytes, which must outlive the connection */
    size_t size;
} tsm_db_source;

/* What kind of TSM_ERROR_INPUT an open ended in. */
typedef enum tsm_db_refusal {
    TSM_DB_UNREACHABLE, /* missing or forbidden */
    TSM_DB_UNUSABLE,    /* empty, damaged or foreign */
    TSM_DB_NEWER
} tsm_db_refusal;

/* Opens for db/served.h and db/scope.h alone. Every query sees the database as the first one did.
 */
tsm_status tsm_db_open_served(const tsm_db_source *source, tsm_db **db, tsm_db_refusal *refusal,
                              tsm_error *error);

/* TSM_ERROR_INPUT, with a message that names the database. */
tsm_status tsm_db_fail_damaged(const tsm_db *db, const char *why, tsm_error *error);

#endif

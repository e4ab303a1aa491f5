/* What the runtime library reads of a database: the winners that may be served, and their code. */
#ifndef TSM_DB_SERVED_H
#define TSM_DB_SERVED_H

#include "db/db.h"
#include "db/opening.h"

/* A configuration and its binary. */
typedef struct tsm_db_build {
    const char *config; /* "" also where there is none: see code_id */
    int64_t code_id;    /* 0 where there is none */
    const char *names;
    size_t names_size;
} tsm_db_build;

typedef struct tsm_db_served {
    tsm_key key;
    int64_t updated; /* microseconds of Unix time */
    int64_t recipe_id;
    tsm_db_build winner, fallback; /* the second is the spec's default */
    double time_us;
    int64_t shared_bytes; /* static plus dynamic, or 0 */
    bool verified, exact_only, stale;
    tsm_winner_kind kind;
    const char *check, *arguments, *region, *spec_path;
} tsm_db_served;

typedef struct tsm_db_content {
    const void *bytes;
    size_t size;
    uint64_t checksum;
} tsm_db_content;

/* What these are given is valid during the call alone. */
typedef tsm_status tsm_db_served_visitor(void *user, const tsm_db_served *row, tsm_error *error);
typedef tsm_status tsm_db_content_visitor(void *user, const tsm_db_content *content,
                                          tsm_error *error);

/* The winners that are neither imported nor superseded, stale ones included: a problem's for this
 * objective, or for the time where it has none or that is stale. The visitor may read content,
 * rules and probes. A row that fails its checksum is an error. */
tsm_status tsm_db_each_served(tsm_db *db, tsm_objective objective, tsm_db_served_visitor *visit,
                              void *user, tsm_error *error);

/* Visits a binary or a recipe once. One that is missing or fails its checksum is an error. */
tsm_status tsm_db_read_content(tsm_db *db, int64_t id, tsm_db_content_visitor *visit, void *user,
                               tsm_error *error);

#endif

/* The results database: trials and winners, each under a problem's key. A connection belongs to
 * one thread; any number of processes on one host may write at once. */
#ifndef TSM_DB_DB_H
#define TSM_DB_DB_H

#include <stdlib.h>
#include <string.h>

#include "tuner/model/problem.h"
#include "tuner/model/trial.h"

enum { TSM_DB_FORMAT = 2 };

typedef struct tsm_db tsm_db;

typedef enum tsm_db_mode {
    TSM_DB_READ,  /* creates nothing; a missing file is TSM_ERROR_INPUT */
    TSM_DB_WRITE, /* creates or migrates the file */
} tsm_db_mode;

/* How a time came about. Recorded beside a result, and no part of its key. */
typedef struct tsm_provenance {
    const char *compiler, *driver;
    const char *method; /* such as "cold/1" or "warm/1"; times of two methods do not compare */
    const char *origin; /* one of the two below */
    bool verified;
    /* The version of the verification; a plus and a hash, where data files are named by the shape;
     * and a space and the default, where that gave the expected outputs. Empty for what was
     * imported, or measured by release 0.1. */
    const char *check;
} tsm_provenance;

static inline int tsm_check_version(const char *check) {
    return check ? (int)strtol(check, NULL, 10) : 0;
}

/* The configuration that gave the expected outputs, or NULL. */
static inline const char *tsm_check_reference(const char *check) {
    const char *space = check ? strchr(check, ' ') : NULL;
    return space ? space + 1 : NULL;
}

#define TSM_MEASURED "measured"
#define TSM_IMPORTED "imported"

static inline bool tsm_is_measured(const tsm_provenance *provenance) {
    return !strcmp(provenance->origin, TSM_MEASURED);
}

typedef struct tsm_db_problem {
    int64_t id;
    tsm_key key;
    double flops, bytes;        /* the spec's work, or NaN */
    const char *work_type;      /* of the first floating-point buffer, for the roofline, or "" */
    const char *spec_path;      /* absolute, or "" for imported results */
    const char *default_config; /* or NULL */
    int64_t trial_count;
    int64_t updated; /* Unix time of the last run */
    bool superseded; /* another source was tuned later at this shape on this device, and serves */
} tsm_db_problem;

typedef struct tsm_db_trial {
    const char *config; /* canonical text */
    tsm_trial trial;
    tsm_provenance provenance;
    int64_t identity; /* the same for trials of the same code and launch; 0 is unknown */
} tsm_db_trial;

typedef struct tsm_db_code {
    const void *bytes; /* NULL where there is none, as for imported results */
    size_t size;
    const char *names; /* linker names of the kernel and then its symbols, each ending in NUL */
    size_t names_size;
} tsm_db_code;

/* A problem has a winner for each objective that it was tuned for. Where that is no plain launch,
 * it also keeps the best one that is. These two are the time's; each further objective has two
 * more. */
typedef enum tsm_winner_kind {
    TSM_WINNER_BEST,
    TSM_WINNER_PLAIN,
    TSM_WINNER_KINDS = 2 * TSM_OBJECTIVE_COUNT
} tsm_winner_kind;

static inline tsm_winner_kind tsm_winner_kind_of(tsm_objective objective, bool is_plain) {
    return (tsm_winner_kind)(2 * objective + is_plain);
}

static inline tsm_objective tsm_winner_objective(tsm_winner_kind kind) {
    return (tsm_objective)(kind / 2);
}

static inline bool tsm_winner_is_plain(tsm_winner_kind kind) {
    return kind % 2;
}

typedef struct tsm_db_winner {
    const char *config;
    tsm_timing timing;
    tsm_resources resources;
    tsm_provenance provenance;
    tsm_db_code code;
    const char *ties; /* configurations whose intervals overlap the winner's, one a line */
    tsm_metrics metrics;
    tsm_winner_kind kind;
    bool raced;                 /* false for the best so far of a run that was cut short */
    bool exact_only;            /* no other shape could be verified */
    bool stale;                 /* a recheck found it wrong or slower; it is not served */
    bool damaged;               /* the row that was read fails its checksum */
    const char *default_config; /* NULL where there is none */
    double default_time_us;     /* NaN if the default failed */
    tsm_db_code default_code;
    const char *weak_check; /* what wrong output the verification would pass; NULL or "" is none */
    const char *region;     /* where it is preferred; NULL keeps that of the same configuration */

    /* These are worked out when it is stored with a problem. */
    const char *recipe;     /* NULL for an imported winner */
    const char *arguments;  /* a hash of the spec's, or "" */
    int64_t rules_checksum; /* of the rules under which it won, or 0; one that is set stays */

    /* These are only read. */
    int64_t updated, doubted; /* microseconds of Unix time: see db/format_1.sql */
} tsm_db_winner;

/* NULL matches anything. `shape` is canonical text. */
typedef struct tsm_db_filter {
    const char *kernel, *shape, *arch, *device;
} tsm_db_filter;

/* A row is valid during the call alone. No lock is held meanwhile, so a visitor may read, write or
 * take its time. Its failure ends the walk and is returned. */
typedef tsm_status tsm_db_problem_visitor(void *user, const tsm_db_problem *problem,
                                          tsm_error *error);
typedef tsm_status tsm_db_trial_visitor(void *user, const tsm_db_trial *trial, tsm_error *error);

tsm_status tsm_db_open(const char *path, tsm_db_mode mode, tsm_db **db, tsm_error *error);
void tsm_db_close(tsm_db *db);

/* Microseconds of Unix time, as rows are stamped with. */
int64_t tsm_db_now(void);

/* Each write below commits by itself, unless it stands between begin and commit. */
tsm_status tsm_db_begin(tsm_db *db, tsm_error *error);
tsm_status tsm_db_commit(tsm_db *db, tsm_error *error);
void tsm_db_rollback(tsm_db *db);

/* Finds or adds the problem with this key and updates the rest of its row, but for the id and the
 * count. `updated` 0 means now. */
tsm_status tsm_db_put_problem(tsm_db *db, const tsm_db_problem *problem, int64_t *id,
                              tsm_error *error);

/* TSM_ERROR_NOT_FOUND if there is none. */
tsm_status tsm_db_find_problem(tsm_db *db, const tsm_key *key, int64_t *id, tsm_error *error);

/* Gives a problem, with its trials and winner, another key. TSM_ERROR_INPUT if that one is taken.
 */
tsm_status tsm_db_rename_problem(tsm_db *db, int64_t id, const tsm_key *key, tsm_error *error);

/* A problem has one trial per configuration and method. A measured trial replaces an earlier one,
 * in its place in the order; an imported one never replaces a measured one. */
tsm_status tsm_db_put_trial(tsm_db *db, int64_t problem_id, const tsm_db_trial *trial,
                            tsm_error *error);

/* Notes that a stored trial's verdict still held under this check. It then counts as later than any
 * failure by another method. */
tsm_status tsm_db_confirm_trial(tsm_db *db, int64_t problem_id, const char *config,
                                const tsm_provenance *provenance, tsm_error *error);

/* Notes the spec as the last one tuned, so that the kernel's winners obey its rules (db/rules.h).
 * Results that release 0.1 stored for it move to today's hash. `key` is the problem at hand. */
tsm_status tsm_db_put_spec(tsm_db *db, const tsm_spec *spec, const tsm_key *key, tsm_error *error);

/* Whether the kernel was last tuned from this very source and these rules. */
tsm_status tsm_db_is_last_spec(tsm_db *db, const tsm_spec *spec, bool *is_last, tsm_error *error);

/* Stores a problem's winner, with all that a lookup needs of `problem`; without one, the winner's
 * own recipe is kept, if it has any. Unless `supersede` is set, which says that it was just
 * compared with the stored winner, db/selection.h decides between the two. An imported winner never
 * replaces a measured one. A time that cannot win is refused. */
tsm_status tsm_db_put_winner(tsm_db *db, int64_t problem_id, const tsm_problem *problem,
                             const tsm_db_winner *winner, bool supersede, tsm_error *error);

/* Strings and code live in `arena`. TSM_ERROR_NOT_FOUND if the problem has no such winner. */
tsm_status tsm_db_get_winner_of_kind(tsm_db *db, int64_t problem_id, tsm_winner_kind kind,
                                     tsm_arena *arena, tsm_db_winner *winner, tsm_error *error);

static inline tsm_status tsm_db_get_winner(tsm_db *db, int64_t problem_id, tsm_arena *arena,
                                           tsm_db_winner *winner, tsm_error *error) {
    return tsm_db_get_winner_of_kind(db, problem_id, TSM_WINNER_BEST, arena, winner, error);
}

tsm_status tsm_db_mark_stale(tsm_db *db, int64_t problem_id, tsm_winner_kind kind,
                             tsm_error *error);
tsm_status tsm_db_drop_winner(tsm_db *db, int64_t problem_id, tsm_winner_kind kind,
                              tsm_error *error);

/* In the order of kernel, shape, architecture and device, and then the newest first. */
tsm_status tsm_db_each_problem(tsm_db *db, const tsm_db_filter *filter,
                               tsm_db_problem_visitor *visit, void *user, tsm_error *error);

/* In the order in which they were first stored. */
tsm_status tsm_db_each_trial(tsm_db *db, int64_t problem_id, tsm_db_trial_visitor *visit,
                             void *user, tsm_error *error);

/* Adds the sources' rows to `target`, which may be new: all of them, or on failure none. The result
 * does not depend on the sources' order, nor on how often each is merged. */
tsm_status tsm_db_merge(const char *const *sources, size_t count, const char *target,
                        tsm_error *error);

/* Replaces `target`, by rename, with a database of what the runtime library reads of `source`.
 * TSM_ERROR_NOT_FOUND if that has no tuned winner. A target that holds trials is refused. `format`
 * is 1 for the library of release 0.1, or else TSM_DB_FORMAT. */
tsm_status tsm_db_publish(const char *source, const tsm_db_filter *filter, const char *target,
                          int64_t format, size_t *winner_count, tsm_error *error);

#endif

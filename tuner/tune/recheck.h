/* Verifies and times the stored winners again, with today's source, compiler and driver. */
#ifndef TSM_TUNE_RECHECK_H
#define TSM_TUNE_RECHECK_H

#include "db/db.h"
#include "tuner/evaluator/evaluator.h"

typedef enum tsm_recheck_finding {
    TSM_RECHECK_OK,
    TSM_RECHECK_SLOWER,
    TSM_RECHECK_FAILED,    /* the trial's verdict says how */
    TSM_RECHECK_FORBIDDEN, /* by today's constraints or lists of values */
    TSM_RECHECK_UNCHECKED  /* it could not be put to the test, and stays as it was */
} tsm_recheck_finding;

typedef struct tsm_recheck_report {
    const tsm_db_problem *problem;
    const tsm_db_winner *winner; /* as it was stored */
    tsm_recheck_finding finding;
    tsm_trial trial; /* today's; its message gives the reason for any finding but OK */
    bool source_changed;
    bool renewed; /* it passed, and was stored again with today's code */
} tsm_recheck_report;

typedef struct tsm_recheck_options {
    const char *kernel, *shape; /* NULL is every one; `shape` is canonical text */
    const char *spec_path;      /* if set, it replaces the stored path, and names the kernel */
    double tolerance;           /* a fraction of the stored time; negative is the default */
    bool dry_run;
    tsm_evaluator_options evaluator; /* each winner's own method replaces `warm_cache` */
    tsm_status (*report)(void *user, const tsm_recheck_report *report, tsm_error *error);
    void *user;
} tsm_recheck_options;

/* Goes through the winners that were measured on this model of device, but for those that a later
 * source has superseded. One that is slower, failed or forbidden is marked stale.
 * TSM_ERROR_NOT_FOUND if there is none to check. */
tsm_status tsm_recheck(tsm_db *db, const tsm_recheck_options *options, tsm_error *error);

/* The finding as a word: a failed trial's is its status. */
const char *tsm_recheck_status(const tsm_recheck_report *report);

#endif

/* Tunes one problem: resumes from the database, searches within the budget, races the finalists,
 * and stores the winner. */
#ifndef TSM_TUNE_TUNE_H
#define TSM_TUNE_TUNE_H

#include "db/db.h"
#include "tuner/tune/options.h"

/* The shapes to tune where the user names none. The CPU is too slow for a GPU's. */
static inline tsm_shapes tsm_spec_shapes_for(const tsm_spec *spec, tsm_vendor vendor) {
    return vendor == TSM_VENDOR_CPU && spec->check_shapes.count ? spec->check_shapes : spec->shapes;
}

/* A problem whose search and race are already done returns its stored winner at once. An empty
 * space is TSM_ERROR_NOT_FOUND. Whatever the status, every finished trial has been stored. */
tsm_status tsm_tune(tsm_evaluator *evaluator, tsm_db *db, const tsm_problem *problem,
                    const tsm_tune_options *options, tsm_tune_result *result, tsm_error *error);

#endif

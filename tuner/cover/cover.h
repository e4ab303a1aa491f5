/* Tunes a range of shapes. It searches at a few shapes, measures the best that those gave at many,
 * learns a rule from that, and stores the few binaries that the rule uses, each with its region. */
#ifndef TSM_COVER_COVER_H
#define TSM_COVER_COVER_H

#include "db/db.h"
#include "tuner/cover/options.h"

/* A range that is covered already, under the same spec and options, is reported at once. Every
 * trial is stored as it ends, so the same call resumes after an error or an interrupt.
 * TSM_ERROR_NOT_FOUND if no configuration can serve. */
tsm_status tsm_cover(tsm_evaluator *evaluator, tsm_db *db, const tsm_spec *spec,
                     const tsm_cover_range *range, const tsm_cover_options *options,
                     tsm_cover_result *result, tsm_error *error);

#endif

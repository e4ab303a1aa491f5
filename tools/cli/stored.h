/* What the commands that list stored results share: their filters and their JSON. */
#ifndef TSM_CLI_STORED_H
#define TSM_CLI_STORED_H

#include "db/db.h"
#include "db/range.h"
#include "tools/cli/cli.h"

#define TSM_OPTIONS_FILTER(filter)                                                                 \
    {"--shape", TSM_OPTION_TEXT, &(filter)->shape, "n=4096,...", "only this shape"},               \
        {"--arch", TSM_OPTION_TEXT, &(filter)->arch, "ARCH", "only this architecture"}, {          \
        "--device-name", TSM_OPTION_TEXT, &(filter)->device, "NAME", "only this device"            \
    }

/* Replaces the shape as the user typed it with its canonical text, which lives in `text`. */
tsm_status tsm_stored_tidy_filter(tsm_db_filter *filter, tsm_text *text, tsm_error *error);

/* TSM_ERROR_NOT_FOUND: says that the database has no `what` for the filter, and suggests a kernel
 * if that one is unknown. */
tsm_status tsm_stored_fail_none(tsm_db *db, const char *path, const tsm_db_filter *filter,
                                const char *what, tsm_error *error);

/* These add keys to an open object. */
void tsm_stored_problem_json(const tsm_db_problem *problem, tsm_text *json);
void tsm_stored_measurement_json(const tsm_timing *timing, const tsm_resources *resources,
                                 const tsm_provenance *provenance, tsm_text *json);

/* A winner's range. A dimension whose name is NULL is left out, as a word is. */
typedef struct tsm_named_range {
    const char *names[TSM_MAX_DIMENSIONS];
    const tsm_dimension_range *dimensions; /* NULL where the winner has no range */
    size_t count;
} tsm_named_range;

/* Adds the keys `range` and `limits`, and text such as "m=1..8197,n=1..4099". */
void tsm_stored_range_json(const tsm_named_range *range, tsm_text *json);
void tsm_stored_range_text(const tsm_named_range *range, tsm_text *text);

/* Text such as "n>=4,n<=4096", or none where no failure limits the range. */
void tsm_stored_limits_text(const tsm_named_range *range, tsm_text *text);

#endif

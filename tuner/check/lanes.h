/* Explains a kernel that is right at 32 lanes and wrong at 64: which parameters decide it, and
 * which lines look as if they assume 32. The lines are found by pattern, so they are leads and no
 * proof. */
#ifndef TSM_CHECK_LANES_H
#define TSM_CHECK_LANES_H

#include "tuner/check/check.h"
#include "tuner/source/slice.h"

enum { TSM_MAX_SUSPECTS = 8 };

typedef struct tsm_suspect_line {
    const char *file, *text, *reason;
    int line, weight;
} tsm_suspect_line;

/* Its strings live in the check's arena. */
typedef struct tsm_lane_diagnosis {
    size_t affected, compared; /* configurations: right only at 32, and those plus right at both */
    bool decides[TSM_MAX_PARAMETERS]; /* no value of it is both among the good and the affected */
    const char *condition;            /* such as "OFFSET=16", or "" if no parameter decides */
    tsm_suspect_line lines[TSM_MAX_SUSPECTS]; /* the likeliest first */
    size_t line_count;
} tsm_lane_diagnosis;

/* Whether the configuration at this position is right at 32 lanes and wrong at 64. */
bool tsm_check_assumes_32_lanes(const tsm_check *check, size_t position);

tsm_status tsm_check_diagnose_lanes(tsm_check *check, tsm_lane_diagnosis *diagnosis,
                                    tsm_error *error);

/* Adds the slice's likely lines to the diagnosis, which says what parameters decide. */
tsm_status tsm_check_find_lines(const tsm_slice *slice, const tsm_parameters *parameters,
                                tsm_arena *arena, tsm_lane_diagnosis *diagnosis, tsm_error *error);

#endif

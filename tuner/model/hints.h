/* Hints narrow the space that a search tries. Unlike constraints they forbid nothing: a
 * configuration that breaks one may still be named, verified or served. */
#ifndef TSM_MODEL_HINTS_H
#define TSM_MODEL_HINTS_H

#include "tuner/model/problem.h"

/* The configurations that meet the constraints and the hints, and the default where the space can
 * be listed. Hints are dropped from the last until something meets them. It fails as
 * tsm_problem_space does. */
tsm_status tsm_problem_search_space(const tsm_problem *problem, tsm_space **space,
                                    tsm_error *error);

#endif

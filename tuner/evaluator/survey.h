/* What each back end finds on this machine, asked of worker processes. */
#ifndef TSM_EVALUATOR_SURVEY_H
#define TSM_EVALUATOR_SURVEY_H

#include "tuner/compiler/compiler.h"

enum { TSM_MAX_DEVICES = 64 };

typedef struct tsm_survey {
    char compiler[64];     /* empty if it is missing */
    tsm_error no_compiler; /* why */
    tsm_error no_devices;  /* why `device_count` is 0 */
    size_t device_count;
    struct {
        char id[32]; /* what --device takes */
        tsm_device facts;
    } devices[TSM_MAX_DEVICES];
} tsm_survey;

tsm_status tsm_survey_driver(const tsm_driver *driver, tsm_survey *survey, tsm_error *error);

#endif

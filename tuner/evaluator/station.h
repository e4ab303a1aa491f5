/* The coordinator's hold on one device: which one it is, its runner process, and its lock. */
#ifndef TSM_EVALUATOR_STATION_H
#define TSM_EVALUATOR_STATION_H

#include "tuner/evaluator/build.h"

typedef struct tsm_station {
    tsm_crew crew;
    tsm_device device;
    bool locked;
    int lock;
} tsm_station;

/* Opens the device that the options name, or the best one present, and a builder for it. With no
 * device named, there is no runner, and the device is the target's typical one. Whatever the
 * status, close both afterwards. */
tsm_status tsm_station_open(tsm_station *station, tsm_builder *builder,
                            const tsm_pipeline_options *options, tsm_error *error);
void tsm_station_close(tsm_station *station);

#endif

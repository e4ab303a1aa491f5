/* The shapes and the ranges at which a spec is to be tuned. */
#ifndef TSM_COVER_AGENDA_H
#define TSM_COVER_AGENDA_H

#include "tuner/model/cover.h"

typedef struct tsm_agenda {
    tsm_shapes shapes;
    tsm_cover_ranges ranges; /* they live in the arena */
} tsm_agenda;

/* Those that were asked for, or the spec's own if there are none of either. */
tsm_status tsm_agenda_of(const tsm_spec *spec, tsm_vendor vendor, tsm_shapes shapes,
                         tsm_strings ranges, tsm_arena *arena, tsm_agenda *agenda,
                         tsm_error *error);

#endif

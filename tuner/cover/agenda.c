#include "tuner/cover/agenda.h"

#include "tuner/tune/tune.h"

tsm_status tsm_agenda_of(const tsm_spec *spec, tsm_vendor vendor, tsm_shapes shapes,
                         tsm_strings ranges, tsm_arena *arena, tsm_agenda *agenda,
                         tsm_error *error) {
    const tsm_shapes own = tsm_spec_shapes_for(spec, vendor);
    if (!shapes.count && !ranges.count) {
        if (!spec->only_covers) shapes = own;
        ranges = spec->cover;
    }
    agenda->shapes = shapes;
    return tsm_cover_parse(spec, ranges, own, arena, &agenda->ranges, error);
}

/* The key `cover` of a spec or a sweep. It is a range or a list of them. A range is text, as
 * --cover takes it, or a mapping whose values are numbers, words, 1..8192, {from: 1, to: 8192}, or
 * lists of those, which stand for each combination. */
#ifndef TSM_SPEC_COVER_H
#define TSM_SPEC_COVER_H

#include "tuner/model/cover.h"
#include "tuner/spec/yaml.h"

/* Gives each range as text, in the spec's arena, and checks it against the spec's dimensions. */
tsm_status tsm_read_cover(tsm_spec *spec, const tsm_yaml *node, tsm_strings *texts,
                          tsm_error *error);

/* A shape, as YAML, at the first range's high corner: it names the dimensions of a spec that lists
 * no shapes. */
tsm_status tsm_cover_first_corner(const tsm_yaml *node, tsm_arena *arena, const tsm_yaml **shape,
                                  tsm_error *error);

#endif

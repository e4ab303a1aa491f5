#include "tuner/check/lanes.h"

#include <stdlib.h>
#include <string.h>

enum { GOOD = 1, AFFECTED = 2 };

/* GOOD or AFFECTED for a configuration that is right at 32 lanes and ran at 64, and otherwise 0. */
static int side_of(const tsm_check *check, size_t position) {
    if (check->column_count < 2 || check->columns[1].lanes != 64) return 0;
    const tsm_check_result *narrow = &check->columns[0].results[position];
    const tsm_check_result *wide = &check->columns[1].results[position];
    if (!narrow->shape || !wide->shape || narrow->verdict != TSM_TRIAL_OK) return 0;
    return tsm_check_is_fault(wide) ? AFFECTED : wide->verdict == TSM_TRIAL_OK ? GOOD : 0;
}

bool tsm_check_assumes_32_lanes(const tsm_check *check, size_t position) {
    return side_of(check, position) == AFFECTED;
}

/* Marks the sides that each of a parameter's values is on. Returns how many values were tried, or 0
 * if one is on both. */
static size_t mark_sides(const tsm_check *check, size_t parameter, unsigned char *sides) {
    const size_t count = check->spec->parameters.items[parameter].count;
    size_t tried = 0;
    memset(sides, 0, count);
    for (size_t i = 0; i < check->config_count; i++)
        sides[check->configs[i].index[parameter]] |= side_of(check, i);
    for (size_t i = 0; i < count; i++) {
        if (sides[i] == (GOOD | AFFECTED)) return 0;
        tried += sides[i] != 0;
    }
    return tried;
}

/* In a small sample, a parameter of many values parts the sides by chance. So of those that part
 * them, the ones with the fewest values are taken. */
static void find_deciders(const tsm_check *check, unsigned char *sides,
                          tsm_lane_diagnosis *diagnosis, tsm_text *condition) {
    const tsm_parameters *parameters = &check->spec->parameters;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < parameters->count; i++) {
        const size_t tried = mark_sides(check, i, sides);
        if (tried && tried < fewest) fewest = tried;
    }
    for (size_t i = 0; i < parameters->count; i++) {
        diagnosis->decides[i] = mark_sides(check, i, sides) == fewest;
        if (!diagnosis->decides[i]) continue;
        const tsm_parameter *parameter = &parameters->items[i];
        tsm_text_format(condition, "%s%s", condition->length ? " and " : "", parameter->name);
        const char *joint = "=";
        for (size_t j = 0; j < parameter->count; j++) {
            if (sides[j] != AFFECTED) continue;
            tsm_text_add(condition, joint);
            tsm_value_format(parameter->values[j], condition);
            joint = " or ";
        }
    }
}

static tsm_status search_sources(tsm_check *check, tsm_lane_diagnosis *diagnosis,
                                 tsm_error *error) {
    const tsm_source *source = &check->spec->source;
    const tsm_slice_request request = {source->kernels, source->symbols};
    tsm_slice slice;
    tsm_status status = tsm_slice_make(source->program, &request, &slice, error);
    if (!status)
        status =
            tsm_check_find_lines(&slice, &check->spec->parameters, &check->arena, diagnosis, error);
    tsm_slice_free(&slice);
    return status;
}

tsm_status tsm_check_diagnose_lanes(tsm_check *check, tsm_lane_diagnosis *diagnosis,
                                    tsm_error *error) {
    *diagnosis = (tsm_lane_diagnosis){.condition = ""};
    for (size_t i = 0; i < check->config_count; i++) {
        diagnosis->affected += side_of(check, i) == AFFECTED;
        diagnosis->compared += side_of(check, i) != 0;
    }
    if (!diagnosis->affected) return TSM_OK;
    if (diagnosis->affected < diagnosis->compared) {
        unsigned char *sides = tsm_arena_array(&check->arena, TSM_MAX_VALUES, 1);
        if (!sides) return tsm_fail_memory(error);
        tsm_text condition = {0};
        find_deciders(check, sides, diagnosis, &condition);
        diagnosis->condition =
            condition.failed ? NULL : tsm_arena_copy(&check->arena, tsm_text_string(&condition));
        tsm_text_free(&condition);
        if (!diagnosis->condition) return tsm_fail_memory(error);
    }
    return search_sources(check, diagnosis, error);
}

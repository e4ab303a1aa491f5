#include "tuner/report/explained.h"

#include <math.h>

#include "tuner/base/json.h"

enum { CONFIGURATION, CONFLICTS, COALESCING, WIDE, LANES, OCCUPANCY, SPILLS, WASTE, MATRIX, ROWS };

const char *tsm_explained_row_label(size_t row) {
    static const char *const labels[ROWS] = {
        "Configuration", "Bank conflicts",        "Coalescing",
        "Wide accesses", "Active lanes",          "Occupancy",
        "Spills",        "Empty places in waves", "Matrix instructions"};
    return row < ROWS ? labels[row] : NULL;
}

const char *tsm_explained_cell(tsm_phrases *phrases, const tsm_explained_device *device,
                               size_t row) {
    if (!device->own) return NULL;
    if (row == CONFIGURATION) return device->own_title;
    const tsm_explained_figures figures = tsm_explanation_figures(device->own);
    if (isnan(figures.bank_conflicts)) return NULL;
    switch (row) {
    case CONFLICTS:
        if (figures.bank_conflicts == 0) return "none";
        return tsm_phrase(phrases, "%.0f%% of passes",
                          100 * figures.bank_conflicts / figures.shared_passes);
    case COALESCING:
        return tsm_phrase_percent(phrases, figures.fewest_global_sectors / figures.global_sectors);
    case WIDE: return tsm_phrase_percent(phrases, figures.wide_fraction);
    case LANES: return tsm_phrase_percent(phrases, figures.active_lane_fraction);
    case OCCUPANCY: return tsm_phrase_percent(phrases, figures.occupancy);
    case SPILLS: return tsm_phrase(phrases, "%.0f B", figures.spill_bytes);
    case WASTE: return tsm_phrase_percent(phrases, figures.wave_waste);
    default: return figures.matrix_instructions > 0 ? "yes" : "no";
    }
}

static void add_explanation(const tsm_explained_device *device, const char *winner_of,
                            const tsm_explanation *explanation, tsm_text *json) {
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "device", device->label);
    tsm_json_bool(json, "measured", device->is_measured);
    tsm_json_string(json, "winner_of", winner_of);
    tsm_explanation_json(explanation, false, json, "explanation");
    tsm_json_close(json, '}');
}

void tsm_explained_json(const tsm_explained *explained, tsm_text *json, const char *key) {
    tsm_json_open(json, key, '[');
    for (size_t on = 0; explained && on < explained->count; on++) {
        const tsm_explained_device *device = &explained->devices[on];
        for (size_t i = 0; i < explained->measured_count; i++)
            if (device->winners[i])
                add_explanation(device, explained->devices[i].label, device->winners[i], json);
        if (!device->is_measured && device->own && device->own != device->winners[0])
            add_explanation(device, NULL, device->own, json);
    }
    tsm_json_close(json, ']');
}

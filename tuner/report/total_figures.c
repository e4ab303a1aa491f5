/* A workload's total for programs. */
#include <math.h>

#include "tuner/base/csv.h"
#include "tuner/base/json.h"
#include "tuner/report/render.h"

/* `it` is the recovery. */
#define FIGURES(ROW)                                                                               \
    ROW("recovered_ported", tsm_recovered(it->ported))                                             \
    ROW("recovered_tuned", tsm_recovered(it->tuned))                                               \
    ROW("covered_ported", it->ported.covered)                                                      \
    ROW("covered_tuned", it->tuned.covered)

static void devices_json(const tsm_catalog *catalog, const tsm_recovery *it, tsm_text *json) {
    tsm_json_open(json, "devices", '[');
    for (size_t i = 0; i < catalog->device_count; i++, it++) {
        tsm_json_open(json, NULL, '{');
        tsm_json_string(json, "name", catalog->devices[i].label);
        tsm_json_string(json, "arch", catalog->devices[i].arch);
#define ROW(name, value) tsm_json_number(json, name, value);
        FIGURES(ROW)
#undef ROW
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
}

void tsm_total_json(const tsm_total *total, tsm_text *json) {
    const tsm_catalog *catalog = total->catalog;
    tsm_json_open(json, NULL, '{');
    tsm_json_bool(json, "workload", true);
    tsm_json_string(json, "baseline", catalog->devices->label);
    tsm_json_bool(json, "comparable", total->comparable);
    devices_json(catalog, total->devices, json);
    tsm_json_open(json, "kernels", '[');
    for (size_t w = 0; w < total->weights.count; w++) {
        tsm_json_open(json, NULL, '{');
        tsm_json_string(json, "kernel", total->weights.items[w].kernel);
        tsm_json_number(json, "share", total->weights.items[w].share);
        devices_json(catalog, &total->kernels[w * catalog->device_count], json);
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
    tsm_json_close(json, '}');
}

void tsm_total_csv(const tsm_total *total, tsm_text *csv) {
    const tsm_catalog *catalog = total->catalog;
#define ROW(name, value) "," name
    tsm_text_add(csv, "device,arch,baseline,comparable" FIGURES(ROW));
#undef ROW
    for (size_t i = 0; i < catalog->device_count; i++) {
        const tsm_recovery *it = &total->devices[i];
        const char *const cells[] = {catalog->devices[i].label, catalog->devices[i].arch,
                                     catalog->devices->label, total->comparable ? "true" : "false"};
        for (size_t cell = 0; cell < TSM_COUNT(cells); cell++) {
            tsm_text_add(csv, cell ? "," : "\n");
            tsm_csv_add_cell(csv, cells[cell]);
        }
#define ROW(name, value) tsm_text_format(csv, isnan(value) ? "," : ",%.6g", value);
        FIGURES(ROW)
#undef ROW
    }
}

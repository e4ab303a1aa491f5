/* Comparisons for programs. One list of figures makes both the JSON's keys and the CSV's columns.
 */
#include <math.h>

#include "tuner/base/csv.h"
#include "tuner/base/json.h"
#include "tuner/report/render.h"

static double known(double count) {
    return count < 0 ? NAN : count;
}

/* `it` is the standing. */
#define FIGURES(ROW)                                                                               \
    ROW("time_us", it->winner.timing.time_us)                                                      \
    ROW("low_us", it->winner.timing.low_us)                                                        \
    ROW("high_us", it->winner.timing.high_us)                                                      \
    ROW("default_time_us", it->winner.default_time_us)                                             \
    ROW("gain", it->gain)                                                                          \
    ROW("flops_per_second", it->flops_per_second)                                                  \
    ROW("bytes_per_second", it->bytes_per_second)                                                  \
    ROW("peak_flops_per_second", it->peak_flops)                                                   \
    ROW("peak_bytes_per_second", it->peak_bytes)                                                   \
    ROW("roofline_fraction", it->roofline_fraction)                                                \
    ROW("registers", known(it->winner.resources.registers))                                        \
    ROW("scalar_registers", known(it->winner.resources.scalar_registers))                          \
    ROW("spill_bytes", known(it->winner.resources.spill_bytes))                                    \
    ROW("shared_bytes", known(it->winner.resources.shared_bytes))                                  \
    ROW("occupancy", known(it->winner.resources.occupancy))                                        \
    ROW("recovered_ported", it->recovered_ported)                                                  \
    ROW("recovered_tuned", it->recovered_tuned)                                                    \
    ROW("portable_fraction", it->portable_fraction)                                                \
    ROW("price", it->device->price)                                                                \
    ROW("cost_per_million", it->cost_per_million)                                                  \
    ROW("break_even_price", it->break_even_price)                                                  \
    ROW("trials", (double)it->trial_count)                                                         \
    ROW("ok", (double)it->ok_count)

static void device_json(const tsm_standing *it, tsm_text *json) {
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "name", it->device->label);
    tsm_json_string(json, "arch", it->device->arch);
    tsm_settings_text_json(it->winner.config, json, "best");
#define ROW(name, value) tsm_json_number(json, name, value);
    FIGURES(ROW)
#undef ROW
    tsm_metrics_json(&it->winner.metrics, json);
    tsm_json_string(json, "objective", tsm_objective_name(tsm_winner_objective(it->winner.kind)));
    tsm_json_string(json, "bound", it->bound);
    tsm_json_string(json, "origin", it->winner.provenance.origin);
    tsm_json_string(json, "method", it->winner.provenance.method);
    tsm_json_bool(json, "verified", it->winner.provenance.verified);
    tsm_json_bool(json, "stale", it->winner.stale);
    tsm_json_close(json, '}');
}

static void transfers_json(const tsm_comparison *comparison, tsm_text *json) {
    tsm_json_open(json, "transfer", '[');
    for (size_t from = 0; from < comparison->count; from++) {
        for (size_t to = 0; to < comparison->count; to++) {
            const tsm_winner_transfer *transfer =
                &comparison->transfers[from * comparison->count + to];
            if (from == to) continue;
            tsm_json_open(json, NULL, '{');
            tsm_json_string(json, "from", comparison->standings[from].device->label);
            tsm_json_string(json, "to", comparison->standings[to].device->label);
            tsm_json_number(json, "fraction", transfer->fraction);
            tsm_json_number(json, "time_us", transfer->time_us);
            tsm_json_string(json, "status",
                            transfer->measured ? tsm_verdict_name(transfer->verdict) : "missing");
            tsm_json_string(json, "command", transfer->command);
            tsm_json_close(json, '}');
        }
    }
    tsm_json_close(json, ']');
}

static void remarks_json(const tsm_comparison *comparison, tsm_text *json) {
    tsm_json_open(json, "remarks", '[');
    for (const tsm_remark *remark = comparison->remarks; remark; remark = remark->next) {
        tsm_json_open(json, NULL, '{');
        tsm_json_string(json, "kind", tsm_remark_kind_name(remark->kind));
        tsm_json_string(json, "text", remark->text);
        tsm_json_string(json, "command", remark->command);
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
}

void tsm_comparison_json(const tsm_comparison *comparison, tsm_text *json, const char *key) {
    const tsm_standing *cheapest = comparison->cheapest;
    tsm_json_open(json, key, '{');
    tsm_json_string(json, "kernel", comparison->kernel);
    tsm_settings_text_json(comparison->shape, json, "shape");
    tsm_json_string(json, "baseline", comparison->standings->device->label);
    tsm_json_bool(json, "comparable", comparison->comparable);
    tsm_json_open(json, "devices", '[');
    for (size_t i = 0; i < comparison->count; i++) device_json(&comparison->standings[i], json);
    tsm_json_close(json, ']');
    tsm_json_open(json, "differing", '[');
    for (size_t i = 0; i < comparison->trials.parameter_count; i++)
        if (tsm_comparison_differs(comparison, i))
            tsm_json_string(json, NULL, comparison->trials.parameters[i].name);
    tsm_json_close(json, ']');
    transfers_json(comparison, json);
    tsm_json_open(json, "portable", '{');
    tsm_settings_text_json(comparison->portable, json, "config");
    tsm_json_number(json, "worst_fraction", comparison->worst_fraction);
    tsm_json_close(json, '}');
    tsm_json_string(json, "cost_basis", comparison->cost_basis);
    tsm_json_string(json, "cheapest", cheapest ? cheapest->device->label : NULL);
    remarks_json(comparison, json);
    tsm_explained_json(comparison->explained, json, "explanations");
    tsm_json_close(json, '}');
}

static void add_text(tsm_text *csv, const char *text) {
    tsm_text_add(csv, ",");
    if (text) tsm_csv_add_cell(csv, text);
}

static void add_number(tsm_text *csv, double value) {
    tsm_text_add(csv, ",");
    if (isfinite(value)) tsm_text_format(csv, "%.9g", value);
}

void tsm_comparison_csv_header(const tsm_catalog *catalog, tsm_text *csv) {
    tsm_text_add(csv, "kernel,shape,device,arch,best");
#define ROW(name, value) add_text(csv, name);
    FIGURES(ROW)
#undef ROW
    tsm_text_add(csv, ",origin,method,comparable,baseline,portable_config");
    tsm_text name = {0};
    for (size_t i = 0; i < catalog->device_count; i++) {
        tsm_text_truncate(&name, 0);
        tsm_text_format(&name, "fraction_from:%s", catalog->devices[i].label);
        add_text(csv, tsm_text_string(&name));
    }
    csv->failed |= name.failed;
    tsm_text_free(&name);
    tsm_text_add(csv, ",command,cost_basis");
    for (tsm_metric i = 0; i < TSM_METRIC_COUNT; i++) add_text(csv, tsm_metric_name(i));
}

static void add_transfers_to(const tsm_comparison *comparison, size_t to, tsm_text *csv) {
    const tsm_catalog *catalog = comparison->catalog;
    const char *command = NULL;
    for (size_t i = 0, from = 0; i < catalog->device_count; i++) {
        const bool present =
            from < comparison->count && comparison->standings[from].device == &catalog->devices[i];
        const tsm_winner_transfer *transfer =
            present ? &comparison->transfers[from++ * comparison->count + to] : NULL;
        add_number(csv, transfer ? transfer->fraction : NAN);
        if (transfer && !command) command = transfer->command;
    }
    add_text(csv, command);
}

void tsm_comparison_csv(const tsm_comparison *comparison, tsm_text *csv) {
    for (size_t i = 0; i < comparison->count; i++) {
        const tsm_standing *it = &comparison->standings[i];
        if (i) tsm_text_add(csv, "\n");
        tsm_csv_add_cell(csv, comparison->kernel);
        add_text(csv, comparison->shape);
        add_text(csv, it->device->label);
        add_text(csv, it->device->arch);
        add_text(csv, it->winner.config);
#define ROW(name, value) add_number(csv, value);
        FIGURES(ROW)
#undef ROW
        add_text(csv, it->winner.provenance.origin);
        add_text(csv, it->winner.provenance.method);
        add_text(csv, comparison->comparable ? "true" : "false");
        add_text(csv, comparison->standings->device->label);
        add_text(csv, comparison->portable);
        add_transfers_to(comparison, i, csv);
        add_text(csv, comparison->cost_basis);
        for (tsm_metric metric = 0; metric < TSM_METRIC_COUNT; metric++)
            add_number(csv, tsm_metric_value(&it->winner.metrics, metric));
    }
}

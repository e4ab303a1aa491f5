#include "tools/cli/summary.h"

#include <math.h>
#include <string.h>

#include "tools/cli/metrics_output.h"
#include "tools/cli/stored.h"
#include "tuner/base/json.h"
#include "tuner/base/number.h"

void tsm_summary_label(const tsm_problem *problem, tsm_text *text) {
    tsm_text_format(text, "%s%s", problem->spec->name, problem->spec->dimension_count ? " " : "");
    tsm_shape_format(problem->spec, &problem->shape, text);
}

static void add_winner(const tsm_problem *problem, const tsm_tune_result *result, tsm_text *text) {
    const tsm_parameters *parameters = &problem->spec->parameters;
    const tsm_timing *timing = &result->timing;
    char time[32], low[32], high[32];
    tsm_text_add(text, "\n  winner    ");
    for (size_t i = 0; i < parameters->count; i++) {
        tsm_text_format(text, " %s=", parameters->items[i].name);
        tsm_value_format(parameters->items[i].values[result->best.index[i]], text);
    }
    tsm_text_format(text, "\n  time       %s", tsm_format_time(timing->time_us, time));
    if (timing->samples > 1)
        tsm_text_format(text, " (%s to %s, %d samples, %zu %s)",
                        tsm_format_time(timing->low_us, low),
                        tsm_format_time(timing->high_us, high), timing->samples, result->ties,
                        result->ties == 1 ? "tie" : "ties");
    if (problem->device.vendor == TSM_VENDOR_CPU) tsm_text_add(text, ", a CPU time");
    if (isfinite(result->default_time_us))
        tsm_text_format(text, "\n  gain       %.2fx over the default's %s",
                        result->default_time_us / timing->time_us,
                        tsm_format_time(result->default_time_us, time));
    else
        tsm_text_add(text, "\n  gain       unknown: the default gave no time here");
}

static void add_rates(const tsm_tune_result *result, tsm_text *text) {
    const tsm_resources *resources = &result->resources;
    const double time_us = result->timing.time_us;
    if (result->flops > 0 || result->bytes > 0) tsm_text_add(text, "\n  rate       ");
    if (result->flops > 0)
        tsm_text_format(text, "%.4g TFLOP/s%s", result->flops / time_us / 1e6,
                        result->bytes > 0 ? ", " : "");
    if (result->bytes > 0) tsm_text_format(text, "%.4g GB/s", result->bytes / time_us / 1e3);
    if (resources->registers < 0) return;
    tsm_text_format(text, "\n  resources  %d registers, %d bytes spilled, %d bytes shared",
                    resources->registers, resources->spill_bytes, resources->shared_bytes);
    if (resources->occupancy >= 0)
        tsm_text_format(text, ", %.0f%% occupancy", 100 * resources->occupancy);
}

static void add_metrics(const tsm_spec *spec, const tsm_tune_result *result, tsm_text *text) {
    char time[32];
    const double sustained_us = tsm_metric_value(&result->metrics, TSM_SUSTAINED_TIME);
    if (tsm_metric_show(&result->metrics, TSM_NET_TIME, time))
        tsm_text_format(text, "\n  net time   %s, without the cost of timing a launch", time);
    if (isnan(sustained_us)) return;
    tsm_text_add(text, "\n  sustained  ");
    tsm_metrics_describe_load(&result->metrics, text);
    if (result->flops > 0)
        tsm_text_format(text, ", %.4g TFLOP/s", result->flops / sustained_us / 1e6);
    tsm_text_format(text, "\n  objective  %s", tsm_objective_name(result->objective));
    for (size_t i = 0; i < result->finalist_count; i++) {
        tsm_text_add(text, "\n  finalist   ");
        tsm_metrics_describe_load(&result->finalists[i].metrics, text);
        tsm_text_add(text, " with ");
        tsm_config_format(&spec->parameters, &result->finalists[i].config, text);
    }
}

static void add_metrics_json(const tsm_spec *spec, const tsm_tune_result *result, tsm_text *json) {
    const double sustained_us = tsm_metric_value(&result->metrics, TSM_SUSTAINED_TIME);
    tsm_json_string(json, "objective", tsm_objective_name(result->objective));
    tsm_metrics_json(&result->metrics, json);
    tsm_json_number(json, "sustained_tflop_per_s", result->flops / sustained_us / 1e6);
    tsm_json_number(json, "sustained_gb_per_s", result->bytes / sustained_us / 1e3);
    tsm_json_open(json, "finalists", '[');
    for (size_t i = 0; i < result->finalist_count; i++) {
        tsm_json_open(json, NULL, '{');
        tsm_config_json(&spec->parameters, &result->finalists[i].config, json, "config");
        tsm_json_number(json, "time_us", result->finalists[i].time_us);
        tsm_metrics_json(&result->finalists[i].metrics, json);
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
}

static tsm_named_range range_of(const tsm_spec *spec, const tsm_tune_result *result) {
    tsm_named_range range = {.dimensions = result->has_range ? result->range : NULL,
                             .count = spec->dimension_count};
    for (size_t i = 0; i < range.count; i++)
        if (!spec->dimensions[i].is_word && !spec->dimensions[i].is_define)
            range.names[i] = spec->dimensions[i].name;
    return range;
}

static void add_range(const tsm_spec *spec, const tsm_tune_result *result, tsm_text *text) {
    const tsm_named_range range = range_of(spec, result);
    tsm_text verified = {0}, limits = {0};
    tsm_stored_range_text(&range, &verified);
    tsm_stored_limits_text(&range, &limits);
    if (verified.length) tsm_text_format(text, "\n  range      %s", verified.data);
    if (verified.length && result->exact_only)
        tsm_text_add(text, "; it serves no other shape");
    else if (limits.length)
        tsm_text_format(text, "; it serves only %s", limits.data);
    tsm_text_free(&verified);
    tsm_text_free(&limits);
}

static void add_plain(const tsm_spec *spec, const tsm_tune_result *result, tsm_text *text) {
    char time[32];
    if (isnan(result->plain_time_us)) return;
    tsm_text_format(text, "\n  plain      %s with ", tsm_format_time(result->plain_time_us, time));
    tsm_config_format(&spec->parameters, &result->plain, text);
}

void tsm_summary_text(const tsm_problem *problem, const tsm_tune_result *result, tsm_text *text) {
    tsm_summary_label(problem, text);
    tsm_text_format(text, " on %s (%s)", problem->device.name, problem->device.arch);
    if (result->found) {
        add_winner(problem, result, text);
        add_rates(result, text);
        add_metrics(problem->spec, result, text);
        add_range(problem->spec, result, text);
        add_plain(problem->spec, result, text);
    } else {
        tsm_text_format(text, "\n  winner     none: %s",
                        result->trials ? "no configuration passed" : "no trial ended");
        if (result->trials > result->measured)
            tsm_text_add(text, "; 'tune --retry' tries stored failures again");
    }
    if (*result->weak_check) tsm_text_format(text, "\n  weak check %s", result->weak_check);
    if (!result->verified) tsm_text_add(text, "\n  unverified the spec says verify: none");
    tsm_text_format(text, "\n  trials     %zu, of which %zu new, in %.1f s\n  stopped    %s",
                    result->trials, result->measured, result->seconds, result->stop_reason);
    for (int verdict = TSM_TRIAL_OK + 1; verdict < TSM_VERDICT_COUNT; verdict++) {
        const char *example = result->examples[verdict];
        if (result->verdicts[verdict])
            tsm_text_format(text, "\n  failed     %zu %s, such as: %.*s", result->verdicts[verdict],
                            tsm_verdict_name((tsm_verdict)verdict), (int)strcspn(example, "\n"),
                            example);
    }
}

void tsm_summary_json(const tsm_problem *problem, const tsm_tune_result *result, tsm_text *json) {
    const tsm_spec *spec = problem->spec;
    const double time_us = result->timing.time_us;
    tsm_json_string(json, "kernel", spec->name);
    tsm_shape_json(spec, &problem->shape, json, "shape");
    tsm_json_string(json, "arch", problem->device.arch);
    tsm_json_string(json, "device", problem->device.name);
    tsm_json_string(json, "hash", spec->hash);
    if (result->found)
        tsm_config_json(&spec->parameters, &result->best, json, "best");
    else
        tsm_json_string(json, "best", NULL);
    tsm_json_number(json, "time_us", time_us);
    tsm_json_number(json, "low_us", result->timing.low_us);
    tsm_json_number(json, "high_us", result->timing.high_us);
    tsm_json_integer(json, "ties", (int64_t)result->ties);
    tsm_json_number(json, "default_time_us", result->default_time_us);
    tsm_json_number(json, "tflop_per_s", result->flops / time_us / 1e6);
    tsm_json_number(json, "gb_per_s", result->bytes / time_us / 1e3);
    add_metrics_json(spec, result, json);
    tsm_json_integer(json, "measured", (int64_t)result->measured);
    tsm_json_integer(json, "trials", (int64_t)result->trials);
    tsm_json_open(json, "statuses", '{');
    for (int verdict = 0; verdict < TSM_VERDICT_COUNT; verdict++)
        tsm_json_integer(json, tsm_verdict_name((tsm_verdict)verdict),
                         (int64_t)result->verdicts[verdict]);
    tsm_json_close(json, '}');
    tsm_json_bool(json, "verified", result->verified);
    tsm_json_bool(json, "exact_only", result->exact_only);
    const tsm_named_range range = range_of(spec, result);
    tsm_stored_range_json(&range, json);
    tsm_json_integer(json, "probes", (int64_t)result->probes);
    tsm_json_number(json, "probe_seconds", round(result->probe_seconds * 1e3) / 1e3);
    if (isnan(result->plain_time_us))
        tsm_json_string(json, "plain", NULL);
    else
        tsm_config_json(&spec->parameters, &result->plain, json, "plain");
    tsm_json_number(json, "plain_time_us", result->plain_time_us);
    tsm_json_string(json, "weak_check", *result->weak_check ? result->weak_check : NULL);
    tsm_json_bool(json, "interrupted", result->interrupted);
    tsm_json_string(json, "stop_reason", result->stop_reason);
    tsm_json_number(json, "seconds", round(result->seconds * 1e3) / 1e3);
}

#include "tools/cli/cover_summary.h"

#include "tuner/base/json.h"
#include "tuner/base/number.h"

void tsm_cover_label(const tsm_spec *spec, const tsm_cover_range *range, tsm_text *text) {
    tsm_text_format(text, "%s ", spec->name);
    tsm_cover_format(spec, range, text);
}

void tsm_cover_outline(const tsm_cover_result *result, tsm_text *text) {
    tsm_text_format(text, "%zu %s", result->winner_count,
                    result->winner_count == 1 ? "binary" : "binaries");
    if (result->held_back)
        tsm_text_format(text, ", losing %.1f%% on average and %.1f%% at worst at %zu %s held back",
                        100 * result->mean_loss, 100 * result->worst_loss, result->held_back,
                        result->held_back == 1 ? "shape" : "shapes");
    else
        tsm_text_add(text, "; no shape was held back");
}

void tsm_cover_text(const tsm_problem *problem, const tsm_cover_range *range,
                    const tsm_cover_result *result, tsm_text *text) {
    const tsm_spec *spec = problem->spec;
    tsm_cover_label(spec, range, text);
    tsm_text_format(text, " on %s (%s)\n  covered by ", problem->device.name, problem->device.arch);
    tsm_cover_outline(result, text);
    for (size_t i = 0; i < result->winner_count; i++) {
        const tsm_cover_winner *winner = &result->winners[i];
        char time[32];
        tsm_text_format(text, "\n  %5.1f%%     ", 100 * winner->share);
        tsm_config_format(&spec->parameters, &winner->config, text);
        tsm_text_format(text, ", %s at ", tsm_format_time(winner->time_us, time));
        tsm_shape_format(spec, &winner->shape, text);
    }
    if (problem->device.vendor == TSM_VENDOR_CPU) tsm_text_add(text, "\n  times      are a CPU's");
    if (!result->tune.verified) tsm_text_add(text, "\n  unverified the spec says verify: none");
    tsm_text_format(text, "\n  trials     %zu new, in %.1f s", result->tune.measured,
                    result->tune.seconds);
}

static void add_result(const tsm_spec *spec, const tsm_cover_result *result, tsm_text *json) {
    tsm_json_integer(json, "binaries", (int64_t)result->winner_count);
    tsm_json_open(json, "winners", '[');
    for (size_t i = 0; i < result->winner_count; i++) {
        const tsm_cover_winner *winner = &result->winners[i];
        tsm_json_open(json, NULL, '{');
        tsm_config_json(&spec->parameters, &winner->config, json, "config");
        tsm_shape_json(spec, &winner->shape, json, "shape");
        tsm_json_number(json, "time_us", winner->time_us);
        tsm_json_number(json, "share", winner->share);
        tsm_json_close(json, '}');
    }
    tsm_json_close(json, ']');
    tsm_json_integer(json, "held_back", (int64_t)result->held_back);
    tsm_json_number(json, "mean_loss", result->mean_loss);
    tsm_json_number(json, "worst_loss", result->worst_loss);
}

void tsm_cover_json(const tsm_spec *spec, const tsm_cover_range *range,
                    const tsm_cover_result *result, tsm_text *json) {
    tsm_text text = {0};
    tsm_cover_format(spec, range, &text);
    tsm_json_open(json, "cover", '{');
    tsm_json_string(json, "range", tsm_text_string(&text));
    if (result) add_result(spec, result, json);
    tsm_json_close(json, '}');
    tsm_text_free(&text);
}

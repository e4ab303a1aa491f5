/* tilesmith lookup: asks libtilesmith what an application would be given. */
#include <limits.h>

#include "db/runtime/include/tilesmith.h"
#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tuner/base/json.h"
#include "tuner/model/metrics.h"
#include "tuner/model/value.h"
#include "tuner/operation/formula.h"

typedef struct lookup_request {
    const char *kernel, *arch, *device, *shape, *path, *objective;
    int64_t compute_units;
    bool wants_default, strict, plain, json;
} lookup_request;

static const char *const match_names[] = {"none", "exact", "nearest", "default"};

static void add_triple(tsm_text *json, const char *key, const uint32_t *values) {
    tsm_json_open(json, key, '[');
    for (size_t i = 0; i < 3; i++) tsm_json_integer(json, NULL, values[i]);
    tsm_json_close(json, ']');
}

static void format_json(const lookup_request *request, const tsm_gpu *gpu, const tsm_choice *choice,
                        tsm_text *json) {
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "kernel", request->kernel);
    tsm_json_string(json, "arch", tsm_gpu_arch(gpu));
    tsm_settings_text_json(request->shape, json, "shape");
    tsm_json_string(json, "match", match_names[choice->match]);
    tsm_settings_text_json(choice->config, json, "config");
    add_triple(json, "grid", choice->grid);
    add_triple(json, "block", choice->block);
    tsm_json_integer(json, "shared_bytes", choice->shared_bytes);
    tsm_json_bool(json, "plain", choice->is_plain);
    tsm_json_integer(json, "launches", choice->launch_count);
    tsm_json_string(json, "function", choice->function);
    tsm_json_integer(json, "code_bytes", (int64_t)choice->code_size);
    tsm_settings_text_json(choice->code ? choice->tuned_shape : NULL, json, "tuned_shape");
    tsm_json_string(json, "device", choice->code ? choice->tuned_device : NULL);
    tsm_json_number(json, "time_us", choice->time_us > 0 ? choice->time_us : __builtin_nan(""));
    tsm_json_bool(json, "other_device", choice->notes & TSM_NOTE_OTHER_DEVICE);
    tsm_json_bool(json, "older_source", choice->notes & TSM_NOTE_OLDER_SOURCE);
    tsm_json_bool(json, "verified", choice->code && !(choice->notes & TSM_NOTE_UNVERIFIED));
    tsm_json_bool(json, "extrapolated", choice->notes & TSM_NOTE_EXTRAPOLATED);
    tsm_json_close(json, '}');
}

static void format_text(const tsm_choice *choice, tsm_text *text) {
    const uint32_t *grid = choice->grid, *block = choice->block;
    char time[32];
    tsm_text_format(text, "match   %s%s%s%s%s\n", match_names[choice->match],
                    choice->notes & TSM_NOTE_OTHER_DEVICE ? ", from another device" : "",
                    choice->notes & TSM_NOTE_OLDER_SOURCE ? ", from an older source" : "",
                    choice->notes & TSM_NOTE_UNVERIFIED ? ", unverified" : "",
                    choice->notes & TSM_NOTE_EXTRAPOLATED ? ", extrapolated" : "");
    tsm_text_format(text, "config  %s\n", choice->config);
    if (choice->launch_count > 1)
        tsm_text_format(text, "steps   %u launches, of which this is the first\n",
                        choice->launch_count);
    tsm_text_format(text, "grid    %u x %u x %u\n", grid[0], grid[1], grid[2]);
    tsm_text_format(text, "block   %u x %u x %u\n", block[0], block[1], block[2]);
    tsm_text_format(text, "shared  %u dynamic bytes\n", choice->shared_bytes);
    if (choice->code)
        tsm_text_format(text, "code    %s, %zu bytes", choice->function, choice->code_size);
    else
        tsm_text_add(text, "code    none");
    if (choice->time_us > 0)
        tsm_text_format(text, "\ntuned   %s at %s on %s", tsm_format_time(choice->time_us, time),
                        choice->tuned_shape, choice->tuned_device);
}

static tsm_status fail_with(tsm_result result, const tsm_message *message, tsm_error *error) {
    const bool is_input = result == TSM_BAD_ARGUMENT || result == TSM_NO_FILE ||
                          result == TSM_BAD_DATABASE || result == TSM_NEWER_DATABASE;
    const tsm_status status = is_input ? TSM_ERROR_INPUT : TSM_ERROR_NOT_FOUND;
    return tsm_fail(error, status, "%s", message->text);
}

/* Without --arch: the GPU that is here, and else the cpu device, as for `tune`. */
static tsm_result choose_gpu(tsm_store *store, const lookup_request *request, const tsm_gpu **gpu,
                             tsm_message *message) {
    if (!request->arch && tsm_gpu_detect(store, 0, gpu, message) == TSM_SUCCESS) return TSM_SUCCESS;
    return tsm_gpu_named(store, request->arch ? request->arch : "cpu32", request->device,
                         (int)request->compute_units, gpu, message);
}

static tsm_status answer(tsm_store *store, const lookup_request *request,
                         const tsm_settings *settings, tsm_error *error) {
    tsm_extent shape[TSM_MAX_DIMENSIONS];
    for (size_t i = 0; i < settings->count; i++) {
        const tsm_setting *item = &settings->items[i];
        shape[i] = (tsm_extent){item->name, item->value.number, item->value.word};
    }
    const tsm_gpu *gpu;
    tsm_message message;
    tsm_choice choice;
    tsm_result result = choose_gpu(store, request, &gpu, &message);
    if (result != TSM_SUCCESS) return fail_with(result, &message, error);
    result = (request->wants_default ? tsm_lookup_default : tsm_lookup)(
        store, request->kernel, gpu, shape, settings->count, &choice);
    if (result != TSM_SUCCESS && request->wants_default)
        return tsm_fail(error, TSM_ERROR_NOT_FOUND, "no stored default of %s suits this shape",
                        request->kernel);
    if (result != TSM_SUCCESS) {
        tsm_lookup_explain(store, request->kernel, gpu, shape, settings->count, &message);
        return fail_with(result, &message, error);
    }
    tsm_text text = {0};
    if (request->json)
        format_json(request, gpu, &choice, &text);
    else
        format_text(&choice, &text);
    const tsm_status status = tsm_cli_print(&text, error);
    tsm_text_free(&text);
    return status;
}

static tsm_status look_up(const lookup_request *request, tsm_arena *arena, tsm_error *error) {
    tsm_settings shape;
    TSM_TRY(tsm_settings_parse(request->shape, arena, &shape, error));
    if (shape.count > TSM_MAX_DIMENSIONS)
        return tsm_fail(error, TSM_ERROR_INPUT, "a shape has at most %d values",
                        TSM_MAX_DIMENSIONS);
    if (request->compute_units > INT_MAX)
        return tsm_fail(error, TSM_ERROR_INPUT, "--compute-units is too large");
    if (!request->arch && (request->device || request->compute_units))
        return tsm_fail(error, TSM_ERROR_INPUT, "--device-name and --compute-units need --arch");
    tsm_store *store;
    tsm_message message;
    unsigned flags = request->plain ? 0 : TSM_OPERATIONS;
    tsm_objective objective;
    TSM_TRY(tsm_objective_parse(request->objective, &objective, error));
    if (objective == TSM_OBJECTIVE_SUSTAINED) flags |= TSM_FOR_SUSTAINED;
    if (objective == TSM_OBJECTIVE_ENERGY) flags |= TSM_FOR_ENERGY;
    if (request->strict) flags |= TSM_STRICT;
    const tsm_result result =
        tsm_store_open(tsm_cli_database(request->path), flags, &store, &message);
    if (result != TSM_SUCCESS) return fail_with(result, &message, error);
    const tsm_status status = answer(store, request, &shape, error);
    tsm_store_close(store);
    return status;
}

static int run(const tsm_command *command, int argc, char **argv) {
    lookup_request request = {.shape = ""};
    const tsm_option options[] = {
        {"--shape", TSM_OPTION_TEXT, &request.shape, "n=4096,...", "the problem"},
        {"--arch", TSM_OPTION_TEXT, &request.arch, "ARCH",
         "such as sm_90 or gfx942 (the first GPU's, or else cpu32)"},
        {"--device-name", TSM_OPTION_TEXT, &request.device, "NAME", "prefer this device's winners"},
        {"--compute-units", TSM_OPTION_COUNT, &request.compute_units, "N", "the device's count"},
        {"--default", TSM_OPTION_FLAG, &request.wants_default, NULL, "ask for the spec's default"},
        {"--strict", TSM_OPTION_FLAG, &request.strict, NULL,
         "refuse a shape outside the verified range"},
        {"--objective", TSM_OPTION_TEXT, &request.objective, "NAME",
         "prefer the winners by sustained or energy, where they are stored"},
        {"--plain", TSM_OPTION_FLAG, &request.plain, NULL,
         "only a choice that is one plain launch"},
        TSM_OPTION_DB(&request.path),
        TSM_OPTION_JSON(&request.json),
        {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, options, 1, 1, &operands);
    request.kernel = operands.items[0];

    tsm_error error;
    tsm_arena arena = {0};
    const tsm_status status = look_up(&request, &arena, &error);
    tsm_arena_free(&arena);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_lookup = {
    "lookup", "KERNEL", "Find the winner for a shape, as an application would", 80, run};

#include "tools/cli/check_file_output.h"

#include <stdio.h>
#include <string.h>

#include "tools/cli/check_output.h"
#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tuner/base/json.h"

static const char *status_of(const tsm_file_result *result) {
    return tsm_verdict_name(result->compiled ? TSM_TRIAL_OK : TSM_TRIAL_COMPILE_FAILED);
}

static void add_json(const tsm_program *program, const tsm_file_check *check,
                     const tsm_file_target *target, size_t index, tsm_text *json) {
    const tsm_found_kernel *kernel = &check->kernels.items[index];
    const tsm_file_result *result = &target->results[index];
    const tsm_token *place = tsm_code_token(program, kernel->declaration->name);
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "kernel", kernel->instance);
    tsm_json_string(json, "target", target->name);
    tsm_json_raw(json, "config", "{}");
    tsm_json_string(json, "status", status_of(result));
    tsm_json_raw(json, "shape", "{}");
    tsm_check_resources_json(&result->resources, NULL, json);
    tsm_json_string(json, "message", *result->message ? result->message : NULL);
    tsm_json_string(json, "file", tsm_token_path(program, place));
    tsm_json_integer(json, "line", place->line);
    tsm_json_open(json, "added_options", '[');
    for (size_t i = 0; i < result->added_options.count; i++)
        tsm_json_string(json, NULL, result->added_options.items[i]);
    tsm_json_close(json, ']');
    tsm_json_string(json, "included_by", result->includer);
    const tsm_lane_diagnosis *lanes = &check->lanes[index];
    tsm_json_string(json, "finding", lanes->line_count ? "may assume 32 lanes" : NULL);
    tsm_check_lines_json(lanes, json);
    tsm_json_close(json, '}');
}

tsm_status tsm_file_check_print_json(const tsm_program *program, const tsm_file_check *check,
                                     tsm_error *error) {
    tsm_text line = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; i < check->target_count; i++) {
        const tsm_file_target *target = &check->targets[i];
        for (size_t j = 0; j < check->kernels.count && !target->unavailable && !status; j++) {
            add_json(program, check, target, j, &line);
            status = tsm_cli_print(&line, error);
        }
    }
    tsm_text_free(&line);
    return status;
}

static tsm_status print_table(const tsm_file_check *check, tsm_error *error) {
    static const char *const headings[] = {"kernel", "target", "status", "regs", "spill", "shared"};
    tsm_table table = {0};
    for (size_t i = 0; i < TSM_COUNT(headings); i++) tsm_table_cell(&table, "%s", headings[i]);
    tsm_table_end_row(&table);
    for (size_t i = 0; i < check->kernels.count; i++) {
        for (size_t j = 0; j < check->target_count; j++) {
            if (check->targets[j].unavailable) continue;
            const tsm_file_result *result = &check->targets[j].results[i];
            tsm_table_cell(&table, "%s", check->kernels.items[i].instance);
            tsm_table_cell(&table, "%s", check->targets[j].name);
            tsm_table_cell(&table, "%s", status_of(result));
            tsm_table_count(&table, result->resources.registers);
            tsm_table_count(&table, result->resources.spill_bytes);
            tsm_table_count(&table, result->resources.shared_bytes);
            tsm_table_end_row(&table);
        }
    }
    return tsm_table_print(&table, error);
}

static void add_guesses(const tsm_found_kernel *kernel, tsm_text *text) {
    size_t count = 0;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const tsm_template_argument *argument = &kernel->arguments[i];
        if (!argument->is_guess) continue;
        tsm_text_format(text, "%s%s%s%s", count++ ? ", " : "  guessed ",
                        argument->name ? argument->name : "", argument->name ? "=" : "",
                        argument->value);
    }
    if (count) tsm_text_format(text, "; give your own with --kernel '%s<...>'\n", kernel->name);
}

static void add_result(const char *target, const tsm_file_result *result, tsm_text *text) {
    if (result->compiled && !result->added_options.count && !result->includer) return;
    tsm_text_format(text, "  %s for %s", result->compiled ? "compiles" : "does not compile",
                    target);
    for (size_t i = 0; i < result->added_options.count; i++)
        tsm_text_format(text, "%s %s", i ? "" : " with", result->added_options.items[i]);
    if (result->includer) tsm_text_format(text, " as a part of %s", result->includer);
    tsm_check_add_message(result->message, text);
}

tsm_status tsm_file_check_print(const tsm_file_check *check, tsm_error *error) {
    TSM_TRY(print_table(check, error));
    tsm_text text = {0};
    for (size_t i = 0; i < check->kernels.count; i++) {
        tsm_text_truncate(&text, 0);
        add_guesses(&check->kernels.items[i], &text);
        for (size_t j = 0; j < check->target_count; j++)
            if (!check->targets[j].unavailable)
                add_result(check->targets[j].name, &check->targets[j].results[i], &text);
        if (check->lanes[i].line_count)
            tsm_text_add(&text, "  may assume 32 lanes, where an MI300X has 64:\n");
        tsm_check_add_lines(&check->lanes[i], "    ", &text);
        if (text.length) printf("\n%s\n%s", check->kernels.items[i].instance, text.data);
    }
    const tsm_status status = tsm_text_status(&text, error);
    tsm_text_free(&text);
    return status;
}

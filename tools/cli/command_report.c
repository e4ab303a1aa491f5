/* tilesmith report: writes the comparison and the charts as one HTML file. */
#include <stdio.h>

#include "tools/cli/comparing.h"
#include "tools/cli/output.h"
#include "tuner/base/json.h"
#include "tuner/report/render.h"

static tsm_status announce(const char *path, size_t size, bool as_json, tsm_error *error) {
    if (!as_json) {
        fprintf(stderr, "wrote %s (%zu kB)\n", path, (size + 999) / 1000);
        return TSM_OK;
    }
    tsm_text json = {0};
    tsm_json_open(&json, NULL, '{');
    tsm_json_string(&json, "path", path);
    tsm_json_integer(&json, "bytes", (int64_t)size);
    tsm_json_close(&json, '}');
    const tsm_status status = tsm_cli_print(&json, error);
    tsm_text_free(&json);
    return status;
}

static int run(const tsm_command *command, int argc, char **argv) {
    tsm_comparing comparing = TSM_USUAL_COMPARING;
    tsm_output output = {.path = "report.html"};
    bool json = false;
    const tsm_option options[] = {
        {"-o|--output", TSM_OPTION_TEXT, &output.path, "FILE", "the page to write (report.html)"},
        TSM_OPTIONS_COMPARING(&comparing),
        TSM_OPTION_JSON(&json),
        {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, options, 0, 1, &operands);

    tsm_error error;
    tsm_catalog catalog;
    tsm_total total = {0};
    tsm_text html = {0};
    tsm_status status =
        tsm_comparing_open(&comparing, operands.count ? operands.items[0] : NULL, &catalog, &error);
    if (status == TSM_OK && comparing.weights)
        status = tsm_total_build(&catalog, comparing.weights, &total, &error);
    if (status == TSM_OK)
        status = tsm_report_html(&catalog, &comparing.explaining, comparing.weights ? &total : NULL,
                                 &html, &error);
    if (status == TSM_OK) status = tsm_output_write(&output, html.data, html.length, &error);
    status = tsm_output_finish(&output, status, &error);
    if (status == TSM_OK && tsm_output_is_file(&output))
        status = announce(output.path, html.length, json, &error);
    tsm_total_free(&total);
    tsm_catalog_close(&catalog);
    tsm_text_free(&html);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_report = {"report", "[KERNEL]", "Write a self-contained HTML report",
                                        100, run};

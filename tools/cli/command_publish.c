/* tilesmith publish: writes the winners alone, for applications. */
#include <sys/stat.h>

#include "tools/cli/stored.h"
#include "tuner/base/json.h"

static tsm_status summarize(const char *path, size_t winners, bool json, tsm_error *error) {
    struct stat facts;
    if (stat(path, &facts)) return tsm_fail_errno(error, "cannot read %s", path);
    tsm_text line = {0};
    if (json) {
        tsm_json_open(&line, NULL, '{');
        tsm_json_string(&line, "output", path);
        tsm_json_integer(&line, "winners", (int64_t)winners);
        tsm_json_integer(&line, "bytes", facts.st_size);
        tsm_json_close(&line, '}');
    } else {
        tsm_text_format(&line, "%s holds %zu winner%s in %lld KiB", path, winners,
                        winners == 1 ? "" : "s", (long long)facts.st_size / 1024);
    }
    const tsm_status status = tsm_cli_print(&line, error);
    tsm_text_free(&line);
    return status;
}

static int run(const tsm_command *command, int argc, char **argv) {
    const char *path = NULL, *output = NULL;
    tsm_db_filter filter = {0};
    int64_t format = TSM_DB_FORMAT;
    bool json = false;
    const tsm_option options[] = {
        {"-o|--output", TSM_OPTION_TEXT, &output, "DB", "the file to write, or to replace"},
        {"--format", TSM_OPTION_COUNT, &format, "N", "2, or 1 for the library of release 0.1"},
        TSM_OPTIONS_FILTER(&filter),
        TSM_OPTION_DB(&path),
        TSM_OPTION_JSON(&json),
        {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, options, 0, 1, &operands);
    if (operands.count) filter.kernel = operands.items[0];

    tsm_error error;
    tsm_text shape = {0};
    size_t winners = 0;
    tsm_status status = output && *output
                            ? tsm_stored_tidy_filter(&filter, &shape, &error)
                            : tsm_fail(&error, TSM_ERROR_INPUT, "publish needs -o DB");
    if (status == TSM_OK)
        status = tsm_db_publish(tsm_cli_database(path), &filter, output, format, &winners, &error);
    if (status == TSM_OK) status = summarize(output, winners, json, &error);
    tsm_text_free(&shape);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_publish = {
    "publish", "[KERNEL] -o DB", "Write a small database of winners for applications", 140, run};

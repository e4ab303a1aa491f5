/* tilesmith export: writes trials or winners as CSV, T4 or JSON, or winners as a C header. */
#include <string.h>

#include "tools/cli/output.h"
#include "tools/cli/stored.h"
#include "tuner/exchange/c_header.h"
#include "tuner/exchange/export.h"

static const char *usual_format(const char *path, bool winners) {
    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *name = slash ? slash : path ? path : "";
    const char *extension = strrchr(name, '.');
    if (extension && (!strcmp(extension, ".h") || !strcmp(extension, ".hpp"))) return "c-header";
    if (strstr(name, ".t4")) return "t4";
    if (strstr(name, ".csv")) return "csv";
    return winners || strstr(name, ".json") ? "json" : "csv";
}

static tsm_status export(const char *path, const char *name, const tsm_export_options *wanted,
                         tsm_error *error) {
    if (!strcasecmp(wanted->format, "c-header"))
        return tsm_export_c_header(path, name ? name : "tilesmith_winners", wanted, error);
    if (name) return tsm_fail(error, TSM_ERROR_INPUT, "--name is for --format c-header");
    if (!wanted->filter.kernel && !wanted->winners)
        return tsm_fail(error, TSM_ERROR_INPUT, "export needs a KERNEL, or --winners");
    tsm_db *db;
    TSM_TRY(tsm_db_open(path, TSM_DB_READ, &db, error));
    size_t problems;
    tsm_status status = tsm_export(db, wanted, &problems, error);
    if (status == TSM_ERROR_NOT_FOUND)
        status = tsm_stored_fail_none(db, path, &wanted->filter,
                                      wanted->winners ? "winners" : "trials", error);
    if (status == TSM_OK && problems > 1 && !wanted->winners && strcmp(wanted->format, "json") != 0)
        tsm_cli_warn(NULL, "this holds several shapes, devices or versions of the kernel, which "
                           "replay and other tools take for one; --shape, --arch and "
                           "--device-name narrow it");
    tsm_db_close(db);
    return status;
}

static int run(const tsm_command *command, int argc, char **argv) {
    tsm_output output = {0};
    tsm_export_options wanted = {.write = tsm_output_write, .user = &output};
    const char *path = NULL, *name = NULL;
    const tsm_option options[] = {
        {"--format", TSM_OPTION_TEXT, &wanted.format, "FORMAT",
         "csv, t4, json or c-header (by the file's name, then csv, or json for winners)"},
        {"-o|--output", TSM_OPTION_TEXT, &output.path, "FILE",
         "the file to write, gzipped if it ends in .gz (standard output)"},
        {"--winners", TSM_OPTION_FLAG, &wanted.winners, NULL,
         "only the winners; of every kernel if none is named"},
        {"--name", TSM_OPTION_TEXT, &name, "NAME", "a C header's array (tilesmith_winners)"},
        TSM_OPTIONS_FILTER(&wanted.filter),
        TSM_OPTION_DB(&path),
        {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, options, 0, 1, &operands);
    wanted.filter.kernel = operands.count ? operands.items[0] : NULL;
    if (!wanted.format) wanted.format = usual_format(output.path, wanted.winners);

    tsm_error error;
    tsm_text shape = {0};
    tsm_status status = tsm_stored_tidy_filter(&wanted.filter, &shape, &error);
    if (status == TSM_OK) status = export(tsm_cli_database(path), name, &wanted, &error);
    status = tsm_output_finish(&output, status, &error);
    tsm_text_free(&shape);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_export = {
    "export", "KERNEL", "Write trials or winners as CSV, T4, JSON or a C header", 120, run};

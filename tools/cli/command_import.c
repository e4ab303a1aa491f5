/* tilesmith import: stores results from Kernel Tuner, KTT, T4 files and our own exports. */
#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tuner/base/json.h"
#include "tuner/exchange/import.h"

static void add_json(const tsm_imported *imported, tsm_text *json) {
    tsm_json_open(json, NULL, '{');
    tsm_json_string(json, "file", imported->path);
    tsm_json_string(json, "format", imported->format);
    tsm_json_string(json, "kernel", imported->key.kernel);
    tsm_settings_text_json(imported->key.shape, json, "shape");
    tsm_json_string(json, "arch", imported->key.arch);
    tsm_json_string(json, "device", imported->key.device);
    tsm_json_integer(json, "trials", imported->trials);
    tsm_json_integer(json, "ok", imported->ok);
    tsm_json_integer(json, "added", imported->added);
    tsm_settings_text_json(imported->best, json, "best");
    tsm_json_number(json, "time_us", imported->time_us);
    tsm_json_close(json, '}');
}

static tsm_status print_json(const tsm_imported *imported, tsm_error *error) {
    tsm_text json = {0};
    tsm_status status = TSM_OK;
    for (; imported && status == TSM_OK; imported = imported->next) {
        add_json(imported, &json);
        status = tsm_cli_print(&json, error);
    }
    tsm_text_free(&json);
    return status;
}

static tsm_status print_table(const tsm_imported *imported, tsm_error *error) {
    static const char *const headings[] = {"kernel", "shape", "arch", "device",
                                           "trials", "ok",    "new",  "best"};
    tsm_table table = {0};
    for (size_t i = 0; i < TSM_COUNT(headings); i++) tsm_table_cell(&table, "%s", headings[i]);
    tsm_table_end_row(&table);
    for (; imported; imported = imported->next) {
        const tsm_key *key = &imported->key;
        const char *const names[] = {key->kernel, key->shape, key->arch, key->device};
        for (size_t i = 0; i < TSM_COUNT(names); i++)
            tsm_table_cell(&table, "%s", *names[i] ? names[i] : "-");
        tsm_table_count(&table, imported->trials);
        tsm_table_count(&table, imported->ok);
        tsm_table_count(&table, imported->added);
        tsm_table_time(&table, imported->time_us);
        tsm_table_end_row(&table);
    }
    return tsm_table_print(&table, error);
}

static int run(const tsm_command *command, int argc, char **argv) {
    tsm_import_options wanted = {.warn = tsm_cli_warn};
    const char *path = NULL;
    bool json = false;
    const tsm_option options[] = {
        {"--device-name", TSM_OPTION_TEXT, &wanted.device, "NAME", "the device that was measured"},
        {"--arch", TSM_OPTION_TEXT, &wanted.arch, "ARCH", "its architecture, such as gfx90a"},
        {"--kernel", TSM_OPTION_TEXT, &wanted.kernel, "NAME", "the kernel's name in the database"},
        {"--shape", TSM_OPTION_TEXT, &wanted.shape, "n=4096,...", "the shape that was measured"},
        {"--default", TSM_OPTION_TEXT, &wanted.default_config, "NAME=VALUE,...",
         "the untuned configuration, for the gain"},
        {"--flops", TSM_OPTION_REAL, &wanted.flops, "N", "operations in one launch, for rates"},
        {"--bytes", TSM_OPTION_REAL, &wanted.bytes, "N", "bytes moved in one launch, for rates"},
        {"--type", TSM_OPTION_TEXT, &wanted.work_type, "TYPE",
         "the type computed in, such as f32, for the roofline"},
        TSM_OPTION_DB(&path),
        TSM_OPTION_JSON(&json),
        {0}};
    tsm_words files;
    tsm_cli_parse(command, argc, argv, options, 1, TSM_COUNT(files.items), &files);

    tsm_error error;
    tsm_db *db = NULL;
    tsm_arena arena = {0};
    tsm_imported *imported;
    tsm_status status = tsm_db_open(tsm_cli_database(path), TSM_DB_WRITE, &db, &error);
    if (status == TSM_OK)
        status = tsm_import(db, files.items, files.count, &wanted, &arena, &imported, &error);
    if (status == TSM_OK) status = (json ? print_json : print_table)(imported, &error);
    tsm_db_close(db);
    tsm_arena_free(&arena);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_import = {
    "import", "FILE...", "Store results from Kernel Tuner, KTT, T4 or an export", 110, run};

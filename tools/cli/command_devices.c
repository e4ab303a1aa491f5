/* tilesmith devices: the devices and compilers found, and why a missing one is missing. */
#include <stdio.h>

#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tuner/base/json.h"
#include "tuner/evaluator/survey.h"

static void add_facts(const tsm_device *facts, tsm_text *line) {
    tsm_json_string(line, "name", facts->name);
    tsm_json_string(line, "arch", facts->arch);
    tsm_json_string(line, "vendor", tsm_vendor_name(facts->vendor));
    tsm_json_string(line, "driver", facts->driver);
    tsm_json_integer(line, "warp_size", facts->warp_size);
    tsm_json_integer(line, "compute_units", facts->compute_units);
    tsm_json_integer(line, "max_threads", facts->max_threads);
    tsm_json_integer(line, "max_shared_bytes", facts->max_shared_bytes);
    tsm_json_integer(line, "cache_bytes", facts->cache_bytes);
    tsm_json_integer(line, "memory_bytes", facts->memory_bytes);
}

/* One line for each device, or one for a back end that has none. */
static tsm_status print_json(const tsm_driver *driver, const tsm_survey *survey, tsm_error *error) {
    tsm_text line = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && (!i || i < survey->device_count); i++) {
        const bool present = survey->device_count > 0;
        tsm_json_open(&line, NULL, '{');
        tsm_json_string(&line, "backend", driver->name);
        tsm_json_string(&line, "compiler", *survey->compiler ? survey->compiler : NULL);
        tsm_json_string(&line, "compiler_missing",
                        *survey->compiler ? NULL : survey->no_compiler.message);
        tsm_json_string(&line, "device", present ? survey->devices[i].id : NULL);
        tsm_json_string(&line, "device_missing", present ? NULL : survey->no_devices.message);
        if (present) add_facts(&survey->devices[i].facts, &line);
        tsm_json_close(&line, '}');
        status = tsm_cli_print(&line, error);
    }
    tsm_text_free(&line);
    return status;
}

static void add_rows(const tsm_driver *driver, const tsm_survey *survey, tsm_table *table,
                     tsm_text *notes) {
    for (size_t i = 0; i < survey->device_count; i++) {
        const tsm_device *facts = &survey->devices[i].facts;
        tsm_table_cell(table, "%s", survey->devices[i].id);
        tsm_table_cell(table, "%s", facts->name);
        tsm_table_cell(table, "%s", facts->arch);
        tsm_table_count(table, facts->warp_size);
        tsm_table_count(table, facts->compute_units);
        tsm_table_cell(table, "%s", *survey->compiler ? survey->compiler : "missing");
        tsm_table_end_row(table);
    }
    if (!survey->device_count)
        tsm_text_format(notes, "\n%s: no device: %s", driver->name, survey->no_devices.message);
    if (!*survey->compiler)
        tsm_text_format(notes, "\n%s: no compiler: %s", driver->name, survey->no_compiler.message);
    else if (!survey->device_count)
        tsm_text_format(notes, "\n%s: %s is here, so 'tilesmith check' can compile for its targets",
                        driver->name, survey->compiler);
}

static int run(const tsm_command *command, int argc, char **argv) {
    bool json = false;
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, (const tsm_option[]){TSM_OPTION_JSON(&json), {0}}, 0, 0,
                  &operands);
    static const char *const headings[] = {"device", "name", "arch", "lanes", "units", "compiler"};
    tsm_table table = {0};
    tsm_text notes = {0};
    tsm_error error;
    tsm_status status = TSM_OK;
    const tsm_driver *driver;
    for (size_t i = 0; !json && i < TSM_COUNT(headings); i++)
        tsm_table_cell(&table, "%s", headings[i]);
    if (!json) tsm_table_end_row(&table);
    for (size_t i = 0; status == TSM_OK && (driver = tsm_driver_at(i)); i++) {
        tsm_survey survey;
        status = tsm_survey_driver(driver, &survey, &error);
        if (status == TSM_OK && json) status = print_json(driver, &survey, &error);
        if (status == TSM_OK && !json) add_rows(driver, &survey, &table, &notes);
    }
    const tsm_status printed = tsm_table_print(&table, &error);
    if (status == TSM_OK) status = printed;
    if (status == TSM_OK && notes.length) status = tsm_cli_print(&notes, &error);
    tsm_text_free(&notes);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_devices = {
    "devices", "", "List the devices and compilers found, and say why one is missing", 10, run};

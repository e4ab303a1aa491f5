/* tilesmith compare: sets a kernel's results on several devices side by side. */
#include <stdio.h>
#include <string.h>

#include "tools/cli/comparing.h"
#include "tools/cli/table.h"
#include "tuner/report/render.h"

typedef enum format { TABLE, JSON, CSV, MARKDOWN } format;

typedef struct printing {
    format format;
    size_t printed;
    tsm_text text;
    const tsm_explainer_options *explaining;
} printing;

static void add_section(const tsm_comparison *comparison, const tsm_sheet_section *section,
                        bool is_first, tsm_table *table) {
    tsm_table_cell(table, "%s", section->title);
    const bool names_devices = is_first || section->extra_columns.count;
    for (size_t i = 0; names_devices && i < comparison->count; i++)
        tsm_table_cell(table, "%s", comparison->standings[i].device->label);
    for (size_t i = 0; i < section->extra_columns.count; i++)
        tsm_table_cell(table, "%s", section->extra_columns.items[i]);
    tsm_table_end_row(table);
    for (const tsm_sheet_row *row = section->rows; row; row = row->next) {
        tsm_table_cell(table, "%c %s", row->is_marked ? '*' : ' ', row->label);
        for (size_t i = 0; i < tsm_sheet_width(comparison, section); i++)
            tsm_table_cell(table, "%s", row->cells[i].text ? row->cells[i].text : "-");
        tsm_table_end_row(table);
    }
}

/* Lines of one cell go through a table too, which keeps control characters off the terminal. */
static tsm_status print_table(const tsm_comparison *comparison, const tsm_sheet_section *sections,
                              tsm_error *error) {
    tsm_table table = {0};
    tsm_table_cell(&table, "%s %s", comparison->kernel, comparison->shape);
    tsm_table_end_row(&table);
    tsm_table_end_row(&table);
    TSM_TRY(tsm_table_print(&table, error));
    for (const tsm_sheet_section *section = sections; section; section = section->next)
        add_section(comparison, section, section == sections, &table);
    tsm_table_end_row(&table);
    TSM_TRY(tsm_table_print(&table, error));
    if (comparison->transfers && comparison->count > 1)
        puts("* The winners differ in this parameter.");
    for (const tsm_remark *remark = comparison->remarks; remark; remark = remark->next) {
        tsm_table_cell(&table, "%s: %s", tsm_remark_title(remark->kind), remark->text);
        tsm_table_end_row(&table);
        if (!remark->command) continue;
        tsm_table_cell(&table, "    %s", remark->command);
        tsm_table_end_row(&table);
    }
    return tsm_table_print(&table, error);
}

static tsm_status print_sheet(printing *self, const tsm_comparison *comparison,
                              const tsm_sheet_section *sections, tsm_error *error) {
    if (self->format == MARKDOWN) {
        tsm_comparison_markdown(comparison, sections, &self->text);
        return tsm_cli_print(&self->text, error);
    }
    if (self->printed++) putchar('\n');
    return print_table(comparison, sections, error);
}

static tsm_status print(void *user, const tsm_comparison *comparison, tsm_error *error) {
    printing *self = user;
    if (self->format == JSON) tsm_comparison_json(comparison, &self->text, NULL);
    if (self->format == CSV) tsm_comparison_csv(comparison, &self->text);
    if (self->format == JSON || self->format == CSV) return tsm_cli_print(&self->text, error);
    tsm_arena arena = {0};
    tsm_sheet_section *sections;
    tsm_status status = tsm_sheet_build(comparison, &arena, &sections, error);
    if (status == TSM_OK) status = print_sheet(self, comparison, sections, error);
    tsm_arena_free(&arena);
    return status;
}

static tsm_status print_total(printing *self, const tsm_total *total, tsm_error *error) {
    if (self->format == JSON) tsm_total_json(total, &self->text);
    if (self->format == CSV) tsm_total_csv(total, &self->text);
    if (self->format == JSON || self->format == CSV) return tsm_cli_print(&self->text, error);
    tsm_arena arena = {0};
    tsm_comparison heading;
    tsm_sheet_section *sections;
    tsm_status status = tsm_sheet_build_total(total, &arena, &heading, &sections, error);
    if (status == TSM_OK) status = print_sheet(self, &heading, sections, error);
    tsm_arena_free(&arena);
    return status;
}

/* `total` may be NULL. A CSV file holds one table, so there the total stands alone. */
static tsm_status print_all(printing *self, const tsm_catalog *catalog, const tsm_total *total,
                            tsm_error *error) {
    if (self->format == CSV && total) return print_total(self, total, error);
    if (self->format == CSV) {
        tsm_comparison_csv_header(catalog, &self->text);
        TSM_TRY(tsm_cli_print(&self->text, error));
    }
    TSM_TRY(self->format == CSV
                ? tsm_compare_each(catalog, print, self, error)
                : tsm_compare_each_explained(catalog, self->explaining, print, self, error));
    return total ? print_total(self, total, error) : TSM_OK;
}

static tsm_status choose_format(const char *name, format *chosen, tsm_error *error) {
    static const char *const names[] = {"table", "json", "csv", "markdown"};
    if (!strcmp(name, "md")) name = names[MARKDOWN];
    for (*chosen = TABLE; *chosen < TSM_COUNT(names); ++*chosen)
        if (!strcmp(name, names[*chosen])) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "--format is table, json, csv or markdown, not '%s'",
                    name);
}

static int run(const tsm_command *command, int argc, char **argv) {
    tsm_comparing comparing = TSM_USUAL_COMPARING;
    const char *format_name = "table";
    bool json = false;
    const tsm_option options[] = {
        TSM_OPTIONS_COMPARING(&comparing),
        {"--format", TSM_OPTION_TEXT, &format_name, "FORMAT", "table, json, csv or markdown"},
        TSM_OPTION_JSON(&json),
        {0}};
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, options, 0, 1, &operands);

    tsm_error error;
    tsm_catalog catalog = {0};
    tsm_total total = {0};
    printing self = {.explaining = &comparing.explaining};
    tsm_status status = choose_format(json ? "json" : format_name, &self.format, &error);
    if (status == TSM_OK)
        status = tsm_comparing_open(&comparing, operands.count ? operands.items[0] : NULL, &catalog,
                                    &error);
    if (status == TSM_OK && comparing.weights)
        status = tsm_total_build(&catalog, comparing.weights, &total, &error);
    if (status == TSM_OK)
        status = print_all(&self, &catalog, comparing.weights ? &total : NULL, &error);
    tsm_total_free(&total);
    tsm_catalog_close(&catalog);
    tsm_text_free(&self.text);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_compare = {"compare", "[KERNEL]",
                                         "Compare a kernel's results across devices", 90, run};

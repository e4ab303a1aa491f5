#include "tools/cli/explain_output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tuner/compiler/listing.h"
#include "tuner/explain/source_lines.h"

static void add_source_line(tsm_source_lines *lines, const char *path, int number, tsm_text *text) {
    const char *line = tsm_source_line(lines, path, number), *slash = strrchr(path, '/');
    tsm_text_format(text, "%s:%d", slash ? slash + 1 : path, number);
    if (line) tsm_text_format(text, "  %s", line + strspn(line, " \t"));
    tsm_text_add(text, "\n");
}

static void add_figures(const tsm_explanation *explanation, tsm_text *text) {
    const tsm_explained_figures figures = tsm_explanation_figures(explanation);
    for (size_t i = 0; i < explanation->step_count; i++) {
        const tsm_step_explanation *step = &explanation->steps[i];
        const uint32_t *grid = step->launch.grid, *block = step->launch.block;
        tsm_text_format(text, "  %s: %ux%ux%u blocks of %ux%ux%u threads", step->kernel, grid[0],
                        grid[1], grid[2], block[0], block[1], block[2]);
        if (step->resources.registers >= 0)
            tsm_text_format(text, ", %d registers", step->resources.registers);
        tsm_text_format(text, ", %d bytes of shared memory", step->resources.shared_bytes);
        if (step->launch_count > 1)
            tsm_text_format(text, ", launched %u times", step->launch_count);
        tsm_text_add(text, "\n");
    }
    if (isnan(figures.bank_conflicts)) return;
    const uint32_t *block = explanation->steps->block;
    tsm_text_format(text, "  %s in block (%u, %u, %u)%s:\n",
                    figures.is_partial ? "Partly counted" : "Counted", block[0], block[1], block[2],
                    explanation->step_count > 1 ? " of each kernel" : "");
    tsm_text_format(text, "    shared memory  %.0f passes, of which %.0f are bank conflicts\n",
                    figures.shared_passes, figures.bank_conflicts);
    tsm_text_format(text, "    global memory  %.0f sectors, where %.0f would do\n",
                    figures.global_sectors, figures.fewest_global_sectors);
    tsm_text_format(text, "    active lanes   %.0f%%\n", 100 * figures.active_lane_fraction);
}

static void add_findings(const tsm_explanation *explanation, tsm_source_lines *lines,
                         tsm_text *text) {
    tsm_code_place last = {""};
    for (const tsm_line_finding *finding = explanation->findings; finding;
         finding = finding->next) {
        if (finding->place.line != last.line || strcmp(finding->place.file, last.file) != 0) {
            tsm_text_add(text, "\n");
            add_source_line(lines, finding->place.file, finding->place.line, text);
        }
        last = finding->place;
        tsm_text_format(text, "  %c %s%s\n", finding->is_loss ? '!' : '-', finding->text,
                        finding->is_guess ? " (a guess)" : "");
    }
}

/* The listing, with each mark of a place turned into the source line that findings would name. */
static void add_code(const tsm_step_explanation *step, tsm_source_lines *lines, tsm_text *text) {
    const tsm_kernel_code *code = &step->trace->code;
    const tsm_code_place *last = NULL;
    tsm_text_format(text, "\nThe code of %s:\n", step->kernel);
    for (const char *line = step->listing, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        if (!tsm_starts_with(line, TSM_LISTING_PLACE)) {
            tsm_text_format(text, "%.*s\n", (int)(end - line), line);
            continue;
        }
        const tsm_code_place *place = tsm_code_place_among(code, line + strlen(TSM_LISTING_PLACE));
        if (!place || place == last) continue;
        last = place;
        tsm_text_add(text, "// ");
        add_source_line(lines, place->file, place->line, text);
    }
}

tsm_status tsm_explanation_print(const tsm_explanation *explanation, bool with_code,
                                 tsm_error *error) {
    const tsm_problem *problem = &explanation->problem;
    tsm_source_lines lines = {0};
    tsm_text text = {0};
    tsm_text_format(&text, "%s on %s (%s, %s) at ", problem->spec->name, problem->device.target,
                    problem->device.name, explanation->compiler);
    tsm_shape_format(problem->spec, &problem->shape, &text);
    tsm_text_add(&text, "\n  ");
    tsm_config_format(&problem->spec->parameters, &explanation->config, &text);
    tsm_text_add(&text, "\n");
    if (explanation->message)
        tsm_text_format(&text, "  %s: %s\n", tsm_verdict_name(explanation->verdict),
                        explanation->message);
    add_figures(explanation, &text);
    add_findings(explanation, &lines, &text);
    for (size_t i = 0; with_code && i < explanation->step_count; i++)
        if (explanation->steps[i].trace) add_code(&explanation->steps[i], &lines, &text);
    const tsm_status status = tsm_cli_print(&text, error);
    tsm_source_lines_free(&lines);
    tsm_text_free(&text);
    return status;
}

void tsm_explanation_headings(tsm_table *table) {
    static const char *const headings[] = {"target",    "conflicts", "coalescing", "lanes",
                                           "occupancy", "spills",    "config",     "status"};
    for (size_t i = 0; i < TSM_COUNT(headings); i++) tsm_table_cell(table, "%s", headings[i]);
    tsm_table_end_row(table);
}

void tsm_explanation_row(const tsm_explanation *explanation, tsm_table *table) {
    const tsm_explained_figures figures = tsm_explanation_figures(explanation);
    tsm_text config = {0};
    tsm_config_format(&explanation->problem.spec->parameters, &explanation->config, &config);
    tsm_table_cell(table, "%s", explanation->problem.device.target);
    tsm_table_count(table, isnan(figures.bank_conflicts) ? -1 : llround(figures.bank_conflicts));
    tsm_table_percent(table, figures.fewest_global_sectors / figures.global_sectors);
    tsm_table_percent(table, figures.active_lane_fraction);
    tsm_table_percent(table, figures.occupancy);
    tsm_table_count(table, isnan(figures.spill_bytes) ? -1 : llround(figures.spill_bytes));
    tsm_table_cell(table, "%s", tsm_text_string(&config));
    tsm_table_cell(table, "%s", tsm_verdict_name(explanation->verdict));
    tsm_table_end_row(table);
    table->cells.failed |= config.failed;
    tsm_text_free(&config);
}

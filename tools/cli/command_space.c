/* tilesmith space: how many configurations a spec allows. */
#include <stdio.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tools/cli/table.h"
#include "tuner/base/json.h"
#include "tuner/model/hints.h"
#include "tuner/model/problem.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/load.h"

typedef struct census {
    tsm_words targets, shapes;
    bool json;
    tsm_spec *spec;
    tsm_arena arena;
    tsm_table table;
    tsm_text text;
    bool found_empty;
} census;

/* In full, since a count past 2^53 is still a whole number to its reader. */
static void add_count(tsm_text *json, const char *key, double count) {
    char digits[320];
    snprintf(digits, sizeof digits, "%.0f", count);
    tsm_json_raw(json, key, digits);
}

static tsm_status add_row(census *work, const tsm_problem *problem, tsm_space_size size,
                          tsm_error *error) {
    tsm_text *text = &work->text;
    tsm_text_truncate(text, 0);
    if (work->json) {
        tsm_json_open(text, NULL, '{');
        tsm_json_string(text, "kernel", work->spec->name);
        tsm_shape_json(work->spec, &problem->shape, text, "shape");
        tsm_json_string(text, "target", problem->device.arch);
        add_count(text, "valid", size.valid);
        add_count(text, "total", size.total);
        tsm_json_bool(text, "exact", size.exact);
        tsm_json_close(text, '}');
        return tsm_cli_print(text, error);
    }
    tsm_shape_format(work->spec, &problem->shape, text);
    tsm_table_cell(&work->table, "%s", text->length ? text->data : "-");
    tsm_table_cell(&work->table, "%s", problem->device.arch);
    tsm_table_cell(&work->table, size.exact ? "%.0f" : "about %.2g", size.valid);
    tsm_table_cell(&work->table, "%.0f", size.total);
    tsm_table_end_row(&work->table);
    return tsm_text_status(text, error);
}

static void check_default(const tsm_problem *problem) {
    tsm_config config;
    if (!problem->spec->has_default || tsm_problem_default(problem, &config)) return;
    const tsm_formula *broken = tsm_problem_forbids(problem, &config);
    tsm_error warning = {.message = "the default breaks this constraint"};
    tsm_problem_blame(problem, &config, broken, &warning);
    tsm_cli_warn(NULL, warning.message);
}

static tsm_status count_problem(census *work, const tsm_shape *shape, const tsm_device *device,
                                tsm_error *error) {
    tsm_problem problem;
    tsm_space *space;
    tsm_problem_init(&problem, work->spec, shape, device);
    tsm_space_size size = {tsm_parameters_total(&work->spec->parameters), 0, true};
    const tsm_status status = tsm_problem_search_space(&problem, &space, error);
    if (status == TSM_ERROR_NOT_FOUND) {
        work->found_empty = true;
        tsm_cli_finish(status, error);
    } else {
        TSM_TRY(status);
        size = tsm_space_size_of(space);
        tsm_space_free(space);
        check_default(&problem);
    }
    return add_row(work, &problem, size, error);
}

static tsm_status count_target(census *work, const char *target, tsm_error *error) {
    tsm_device device;
    if (tsm_arch_device(target, &device, error) != TSM_OK) return TSM_ERROR_INPUT;
    const tsm_shapes *shapes = &work->spec->shapes;
    for (size_t i = 0; !work->shapes.count && i < shapes->count; i++)
        TSM_TRY(count_problem(work, &shapes->items[i], &device, error));
    for (size_t i = 0; i < work->shapes.count; i++) {
        tsm_shape shape;
        TSM_TRY(tsm_shape_parse(work->spec, work->shapes.items[i], &work->arena, &shape, error));
        TSM_TRY(count_problem(work, &shape, &device, error));
    }
    return TSM_OK;
}

static tsm_status count_all(census *work, const char *path, tsm_error *error) {
    static const char *const headings[] = {"shape", "target", "valid", "total"};
    TSM_TRY(tsm_spec_load_space(path, &work->spec, error));
    for (size_t i = 0; i < TSM_COUNT(headings); i++)
        tsm_table_cell(&work->table, "%s", headings[i]);
    tsm_table_end_row(&work->table);
    if (!work->targets.count) work->targets.items[work->targets.count++] = "sm_90";
    for (size_t i = 0; i < work->targets.count; i++) {
        char *rest = tsm_arena_copy(&work->arena, work->targets.items[i]);
        if (!rest) return tsm_fail_memory(error);
        while (rest) TSM_TRY(count_target(work, strsep(&rest, ","), error));
    }
    return work->json ? TSM_OK : tsm_table_print(&work->table, error);
}

static int run(const tsm_command *command, int argc, char **argv) {
    census work = {0};
    tsm_words operands = {0};
    const tsm_option options[] = {
        {"--target", TSM_OPTION_LIST, &work.targets, "ARCH,...",
         "the architectures whose device facts apply (sm_90)"},
        {"--shape", TSM_OPTION_LIST, &work.shapes, "n=4096,...",
         "count this shape instead of the spec's; may be repeated"},
        TSM_OPTION_JSON(&work.json),
        {0},
    };
    tsm_cli_parse(command, argc, argv, options, 1, 1, &operands);
    tsm_error error = {0};
    const int exit_status = tsm_cli_finish(count_all(&work, operands.items[0], &error), &error);
    tsm_text_free(&work.table.cells);
    tsm_text_free(&work.text);
    tsm_arena_free(&work.arena);
    tsm_spec_free(work.spec);
    return exit_status == TSM_EXIT_DONE && work.found_empty ? TSM_EXIT_FAULT : exit_status;
}

const tsm_command tsm_command_space = {
    "space", "SPEC", "Count the configurations that a spec allows", 20, run,
};

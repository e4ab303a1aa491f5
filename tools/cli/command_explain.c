/* tilesmith explain: says why a configuration is fast or slow on a GPU, without one. */
#include <stdio.h>

#include "tools/cli/explain_output.h"
#include "tools/cli/targets.h"
#include "tuner/explain/batch.h"
#include "tuner/spec/load.h"

enum { MOST_CONFIGS = 100000, MOST_JOBS = 256 };

typedef struct explain_command {
    tsm_words targets, configs;
    const char *shape;
    int64_t block, jobs;
    double seconds;
    bool all, with_code, json;

    tsm_arena arena;
    tsm_spec *spec;
    tsm_problem *problems;
    tsm_batch_row *rows;
    tsm_explain_batch batch;
    tsm_table table;
    size_t printed, explained;
} explain_command;

static tsm_status make_problems(explain_command *self, tsm_error *error) {
    static const char *const usual[] = {"sm_90", "gfx942"};
    tsm_strings targets = {usual, TSM_COUNT(usual)};
    tsm_shape shape = self->spec->shapes.items[0];
    if (self->targets.count)
        TSM_TRY(tsm_cli_targets(&self->targets, &self->arena, &targets, error));
    if (targets.count > TSM_MAX_EXPLAINED_TARGETS)
        return tsm_fail(error, TSM_ERROR_INPUT, "--target takes at most %d",
                        TSM_MAX_EXPLAINED_TARGETS);
    if (self->shape) TSM_TRY(tsm_shape_parse(self->spec, self->shape, &self->arena, &shape, error));
    self->problems = tsm_arena_array(&self->arena, targets.count, sizeof *self->problems);
    if (!self->problems) return tsm_fail_memory(error);
    for (size_t i = 0; i < targets.count; i++) {
        tsm_device device;
        TSM_TRY(tsm_arch_device(targets.items[i], &device, error));
        tsm_problem_init(&self->problems[i], self->spec, &shape, &device);
    }
    self->batch.problems = self->problems;
    self->batch.target_count = targets.count;
    self->batch.skips_missing = !self->targets.count;
    return TSM_OK;
}

static tsm_status reserve_rows(explain_command *self, size_t count, tsm_error *error) {
    self->batch.rows = self->rows = tsm_arena_array(&self->arena, count, sizeof *self->rows);
    return self->rows ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status add_row(explain_command *self, uint32_t targets, tsm_config **configs,
                          tsm_error *error) {
    *configs = tsm_arena_array(&self->arena, self->batch.target_count, sizeof **configs);
    if (!*configs) return tsm_fail_memory(error);
    self->rows[self->batch.row_count++] = (tsm_batch_row){*configs, targets};
    return TSM_OK;
}

/* With neither a default nor --config, the first of the space. */
static tsm_status usual_config(const tsm_problem *problem, tsm_config *config, tsm_error *error) {
    if (tsm_problem_default(problem, config)) return TSM_OK;
    tsm_space *space;
    TSM_TRY(tsm_problem_space(problem, &space, error));
    tsm_space_first(space, config);
    tsm_space_free(space);
    return TSM_OK;
}

static tsm_status add_named(explain_command *self, const char *text, tsm_error *error) {
    tsm_config *configs;
    bool is_allowed = false;
    TSM_TRY(add_row(self, UINT32_MAX, &configs, error));
    for (size_t i = 0; i < self->batch.target_count; i++) {
        const tsm_problem *problem = &self->problems[i];
        const tsm_config *usual =
            self->spec->has_default ? &self->spec->defaults[problem->device.vendor] : NULL;
        TSM_TRY(text ? tsm_config_change(&self->spec->parameters, usual, text, &configs[i], error)
                     : usual_config(problem, &configs[i], error));
        is_allowed |= tsm_problem_allows(problem, &configs[i]);
    }
    if (is_allowed) return TSM_OK;
    const tsm_formula *broken = tsm_problem_forbids(self->problems, configs);
    return tsm_fail(error, TSM_ERROR_INPUT, "it breaks the constraint '%s' (%s:%d)", broken->text,
                    broken->file, broken->line);
}

/* A configuration is listed with the first target that allows it. */
static tsm_status add_space(explain_command *self, const tsm_space *space, size_t target,
                            tsm_error *error) {
    for (size_t position = 0; position < tsm_space_listed(space); position++) {
        tsm_config config, *configs;
        uint32_t targets = 0;
        tsm_space_get(space, position, &config);
        for (size_t i = 0; i < self->batch.target_count; i++)
            targets |= (uint32_t)tsm_problem_allows(&self->problems[i], &config) << i;
        if (targets & ((1u << target) - 1)) continue;
        TSM_TRY(add_row(self, targets, &configs, error));
        for (size_t i = 0; i < self->batch.target_count; i++) configs[i] = config;
    }
    return TSM_OK;
}

static tsm_status add_all(explain_command *self, tsm_error *error) {
    tsm_space *spaces[TSM_MAX_EXPLAINED_TARGETS] = {0};
    const size_t count = self->batch.target_count;
    size_t total = 0;
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < count; i++) {
        status = tsm_problem_space(&self->problems[i], &spaces[i], error);
        if (status != TSM_OK) break;
        const size_t listed = tsm_space_listed(spaces[i]);
        total += listed;
        if (!listed || listed > MOST_CONFIGS)
            status = tsm_fail(error, TSM_ERROR_INPUT,
                              "the space has %.3g configurations, and --all takes at most %d",
                              tsm_space_size_of(spaces[i]).valid, MOST_CONFIGS);
    }
    if (status == TSM_OK) status = reserve_rows(self, total, error);
    for (size_t i = 0; i < count; i++) {
        if (status == TSM_OK) status = add_space(self, spaces[i], i, error);
        tsm_space_free(spaces[i]);
    }
    return status;
}

static tsm_status choose_rows(explain_command *self, tsm_error *error) {
    if (self->all && self->configs.count)
        return tsm_fail(error, TSM_ERROR_INPUT, "give only one of --all and --config");
    if (self->all) return add_all(self, error);
    TSM_TRY(reserve_rows(self, self->configs.count + 1, error));
    if (!self->configs.count) return add_named(self, NULL, error);
    for (size_t i = 0; i < self->configs.count; i++) {
        const tsm_status status = add_named(self, self->configs.items[i], error);
        if (status != TSM_OK) tsm_error_prefix(error, "--config %s: ", self->configs.items[i]);
        TSM_TRY(status);
    }
    return TSM_OK;
}

static tsm_status print_one(explain_command *self, const tsm_explanation *explanation,
                            tsm_error *error) {
    self->explained += explanation->verdict == TSM_TRIAL_OK;
    if (self->json) {
        tsm_text line = {0};
        tsm_explanation_json(explanation, self->with_code, &line, NULL);
        const tsm_status status = tsm_cli_print(&line, error);
        tsm_text_free(&line);
        return status;
    }
    if (self->all && !self->with_code) {
        if (!self->printed++) tsm_explanation_headings(&self->table);
        tsm_explanation_row(explanation, &self->table);
        return TSM_OK;
    }
    return tsm_explanation_print(explanation, self->with_code, error);
}

static tsm_status print(void *user, const tsm_explanation *explanations, size_t count,
                        tsm_error *error) {
    for (size_t i = 0; i < count; i++) TSM_TRY(print_one(user, &explanations[i], error));
    return TSM_OK;
}

static tsm_status explain(explain_command *self, const char *path, tsm_error *error) {
    TSM_TRY(tsm_spec_load(path, &self->spec, error));
    TSM_TRY(make_problems(self, error));
    TSM_TRY(choose_rows(self, error));
    self->batch.options =
        (tsm_explain_options){(uint64_t)self->block, self->all ? 0 : self->seconds};
    self->batch.compiling =
        (tsm_evaluator_options){.jobs = self->jobs < MOST_JOBS ? (int)self->jobs : MOST_JOBS,
                                .interrupt = tsm_cli_catch_interrupts(),
                                .warn = tsm_cli_warn};
    self->batch.visit = print;
    self->batch.user = self;
    const tsm_status status = tsm_explain_each(&self->batch, error);
    if (self->printed) TSM_TRY(tsm_table_print(&self->table, status == TSM_OK ? error : NULL));
    TSM_TRY(status);
    return self->explained
               ? TSM_OK
               : tsm_fail(error, TSM_ERROR_FAULT, "no configuration works on any target");
}

static int run(const tsm_command *command, int argc, char **argv) {
    explain_command self = {.seconds = 2.5};
    const char *database = NULL;
    const tsm_option options[] = {
        {"--target", TSM_OPTION_LIST, &self.targets, "ARCH,...",
         "explain for these (sm_90,gfx942, where their compilers are found)"},
        {"--config", TSM_OPTION_LIST, &self.configs, "NAME=V,...",
         "the default with these values changed; may be repeated"},
        {"--all", TSM_OPTION_FLAG, &self.all, NULL, "every configuration, as a table"},
        {"--shape", TSM_OPTION_TEXT, &self.shape, "n=4096,...", "the shape (the spec's first)"},
        {"--block", TSM_OPTION_INTEGER, &self.block, "N",
         "the block to follow, counted along x, y and z (0)"},
        {"--disassemble", TSM_OPTION_FLAG, &self.with_code, NULL,
         "show the compiled code under its source lines"},
        {"--budget", TSM_OPTION_SECONDS, &self.seconds, "TIME",
         "the time within which other values of a padding parameter are tried (2.5s)"},
        {"-j|--jobs", TSM_OPTION_COUNT, &self.jobs, "J", "configurations at once (one a core)"},
        {"--db", TSM_OPTION_TEXT, &database, "FILE", "ignored: explain stores nothing"},
        TSM_OPTION_JSON(&self.json),
        {0}};
    tsm_words operands;
    tsm_error error;
    tsm_cli_parse(command, argc, argv, options, 1, 1, &operands);
    const tsm_status status = explain(&self, operands.items[0], &error);
    tsm_spec_free(self.spec);
    tsm_arena_free(&self.arena);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_explain = {
    "explain", "SPEC", "Say why a configuration is fast or slow on a GPU, without one", 45, run};

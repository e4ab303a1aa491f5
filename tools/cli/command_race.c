/* tilesmith race: verifies and times chosen configurations side by side, and stores nothing. */
#include "tools/cli/measuring.h"
#include "tools/cli/metrics_output.h"
#include "tuner/base/json.h"
#include "tuner/spec/load.h"
#include "tuner/tune/tune.h"

typedef struct racing {
    tsm_words given;
    tsm_measuring measuring;
    const char *shape;
    double seconds;
    bool sustained, json;

    tsm_arena arena;
    tsm_spec *spec;
    tsm_evaluator *evaluator;
    tsm_evaluation *evaluation;
    tsm_problem problem;
    tsm_config configs[TSM_MAX_RACERS];
    tsm_trial trials[TSM_MAX_RACERS];
} racing;

static tsm_status read_configs(racing *self, tsm_error *error) {
    for (size_t i = 0; i < self->given.count; i++) {
        const char *text = self->given.items[i];
        if (tsm_config_parse(&self->spec->parameters, text, &self->configs[i], error) != TSM_OK)
            return tsm_fail(error, TSM_ERROR_INPUT, "--config %s: %s", text, error->message);
        if (!tsm_problem_allows(&self->problem, &self->configs[i]))
            return tsm_fail(error, TSM_ERROR_INPUT, "--config %s: the constraints forbid it", text);
    }
    return TSM_OK;
}

static tsm_status print_json(const racing *self, tsm_error *error) {
    tsm_text line = {0};
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < self->given.count; i++) {
        const tsm_trial *trial = &self->trials[i];
        tsm_json_open(&line, NULL, '{');
        tsm_config_json(&self->spec->parameters, &self->configs[i], &line, "config");
        tsm_json_string(&line, "status", tsm_verdict_name(trial->verdict));
        tsm_json_number(&line, "time_us", trial->timing.time_us);
        tsm_json_number(&line, "low_us", trial->timing.low_us);
        tsm_json_number(&line, "high_us", trial->timing.high_us);
        tsm_metrics_json(&trial->metrics, &line);
        tsm_json_string(&line, "message", trial->message);
        tsm_json_close(&line, '}');
        status = tsm_cli_print(&line, error);
    }
    tsm_text_free(&line);
    return status;
}

static tsm_status print_table(const racing *self, tsm_error *error) {
    static const char *const headings[] = {"status", "time", "low", "high"};
    tsm_table table = {0};
    for (size_t i = 0; i < TSM_COUNT(headings); i++) tsm_table_cell(&table, "%s", headings[i]);
    tsm_metrics_headings(&table, self->sustained);
    tsm_table_cell(&table, "config");
    tsm_table_cell(&table, "message");
    tsm_table_end_row(&table);
    for (size_t i = 0; i < self->given.count; i++) {
        const tsm_trial *trial = &self->trials[i];
        tsm_table_cell(&table, "%s", tsm_verdict_name(trial->verdict));
        tsm_table_time(&table, trial->timing.time_us);
        tsm_table_time(&table, trial->timing.low_us);
        tsm_table_time(&table, trial->timing.high_us);
        tsm_metrics_cells(&table, &trial->metrics, self->sustained);
        tsm_table_cell(&table, "%s", self->given.items[i]);
        tsm_table_cell(&table, "%s", trial->message);
        tsm_table_end_row(&table);
    }
    return tsm_table_print(&table, error);
}

static tsm_status sustain(racing *self, size_t lane, tsm_error *error) {
    tsm_trial *trial = &self->trials[lane], loaded;
    if (!tsm_trial_can_win(trial)) return TSM_OK;
    TSM_TRY(tsm_evaluation_sustain(self->evaluation, &self->configs[lane],
                                   TSM_USUAL_SUSTAINED_SECONDS, &loaded, error));
    if (tsm_trial_can_win(&loaded))
        tsm_metrics_add(&trial->metrics, &loaded.metrics);
    else
        *trial = loaded;
    return TSM_OK;
}

static tsm_status race(racing *self, const char *spec_path, tsm_error *error) {
    const size_t count = self->given.count;
    tsm_evaluator_options options;
    if (!count || count > TSM_MAX_RACERS)
        return tsm_fail(error, TSM_ERROR_INPUT, "give --config from 1 to %d times", TSM_MAX_RACERS);
    TSM_TRY(tsm_measuring_options(&self->measuring, &options, error));
    TSM_TRY(tsm_spec_load(spec_path, &self->spec, error));
    TSM_TRY(tsm_evaluator_open(&options, &self->evaluator, error));
    const tsm_device *device = tsm_evaluator_device(self->evaluator);
    tsm_shape shape = tsm_spec_shapes_for(self->spec, device->vendor).items[0];
    if (self->shape) TSM_TRY(tsm_shape_parse(self->spec, self->shape, &self->arena, &shape, error));
    tsm_problem_init(&self->problem, self->spec, &shape, device);
    TSM_TRY(read_configs(self, error));
    TSM_TRY(tsm_evaluation_open(self->evaluator, &self->problem, self->configs, &self->evaluation,
                                error));
    TSM_TRY(tsm_evaluation_race(self->evaluation, self->configs, count, self->seconds, self->trials,
                                NULL, error));
    for (size_t i = 0; self->sustained && i < count; i++) TSM_TRY(sustain(self, i, error));
    TSM_TRY(self->json ? print_json(self, error) : print_table(self, error));
    for (size_t i = 0; i < count; i++)
        if (!tsm_trial_can_win(&self->trials[i]))
            return tsm_fail(error, TSM_ERROR_FAULT, "%s failed", self->given.items[i]);
    return TSM_OK;
}

static int run(const tsm_command *command, int argc, char **argv) {
    racing self = {.seconds = 0.5};
    const tsm_option options[] = {
        {"--config", TSM_OPTION_LIST, &self.given, "A=1,B=2",
         "a configuration; repeat it for each"},
        {"--shape", TSM_OPTION_TEXT, &self.shape, "n=4096,...", "the shape (the spec's first)"},
        {"--time", TSM_OPTION_SECONDS, &self.seconds, "TIME", "about how long to sample (500ms)"},
        {"--sustained", TSM_OPTION_FLAG, &self.sustained, NULL,
         "also measure each under continuous load: time, clock, power and energy"},
        TSM_OPTIONS_MEASURING(&self.measuring),
        TSM_OPTION_JSON(&self.json),
        {0}};
    tsm_words operands;
    tsm_error error;
    tsm_cli_parse(command, argc, argv, options, 1, 1, &operands);
    const tsm_status status = race(&self, operands.items[0], &error);
    tsm_evaluation_close(self.evaluation);
    tsm_evaluator_close(self.evaluator);
    tsm_spec_free(self.spec);
    tsm_arena_free(&self.arena);
    return tsm_cli_finish(status, &error);
}

const tsm_command tsm_command_race = {
    "race", "SPEC", "Verify and time chosen configurations side by side, storing nothing", 35, run};

#include "tuner/exchange/destination.h"

#include <math.h>
#include <string.h>

#include "db/selection.h"

/* Moves a borrowed string, if there is one, to the arena. */
static bool keep(const char **string, tsm_arena *arena) {
    return !*string || (*string = tsm_arena_copy(arena, *string));
}

static const char *or_empty(const char *string) {
    return string ? string : "";
}

typedef struct row_search {
    tsm_destination *destination;
    tsm_arena *arena;
} row_search;

static tsm_status take_row(void *user, const tsm_db_problem *row, tsm_error *error) {
    const row_search *search = user;
    tsm_db_problem *problem = &search->destination->problem;
    if (row->id != problem->id) return TSM_OK;
    *problem = *row;
    problem->key = search->destination->summary.key;
    search->destination->is_measured = *row->spec_path != '\0';
    const bool kept = keep(&problem->work_type, search->arena) &&
                      keep(&problem->spec_path, search->arena) &&
                      keep(&problem->default_config, search->arena);
    return kept ? TSM_OK : tsm_fail_memory(error);
}

tsm_status tsm_destination_open(tsm_destination *self, const tsm_naming *naming,
                                const tsm_record *first, tsm_error *error) {
    const tsm_key *key = &self->summary.key;
    tsm_db_problem *problem = &self->problem;
    *problem = (tsm_db_problem){.key = *key,
                                .flops = NAN,
                                .bytes = NAN,
                                .work_type = "",
                                .spec_path = "",
                                .updated = first->problem.updated};
    const tsm_status status = tsm_db_find_problem(naming->db, key, &problem->id, error);
    if (status == TSM_ERROR_NOT_FOUND)
        return tsm_db_put_problem(naming->db, problem, &problem->id, error);
    TSM_TRY(status);
    const tsm_db_filter filter = {key->kernel, key->shape, key->arch, key->device};
    return tsm_db_each_problem(naming->db, &filter, take_row, &(row_search){self, naming->arena},
                               error);
}

static tsm_status learn_problem(tsm_destination *self, const tsm_db_problem *stated,
                                tsm_arena *arena, tsm_error *error) {
    tsm_db_problem *problem = &self->problem;
    if (isnan(problem->flops) && stated->flops >= 0) problem->flops = stated->flops;
    if (isnan(problem->bytes) && stated->bytes >= 0) problem->bytes = stated->bytes;
    if (stated->updated > problem->updated) problem->updated = stated->updated;
    if (!*problem->work_type && stated->work_type) {
        problem->work_type = stated->work_type;
        if (!keep(&problem->work_type, arena)) return tsm_fail_memory(error);
    }
    if (problem->default_config || !stated->default_config) return TSM_OK;
    return tsm_naming_canonical(stated->default_config, arena, &problem->default_config, error);
}

static tsm_db_winner winner_of(const tsm_db_trial *trial) {
    return (tsm_db_winner){.config = trial->config,
                           .timing = trial->trial.timing,
                           .resources = trial->trial.resources,
                           .provenance = trial->provenance,
                           .ties = "",
                           .exact_only = true,
                           .default_time_us = NAN};
}

static bool keep_winner(tsm_db_winner *winner, tsm_arena *arena) {
    winner->provenance.origin = TSM_IMPORTED;
    winner->provenance.check = "";
    return keep(&winner->config, arena) && keep(&winner->ties, arena) &&
           keep(&winner->provenance.compiler, arena) && keep(&winner->provenance.driver, arena) &&
           keep(&winner->provenance.method, arena);
}

static bool is_warm(const tsm_provenance *provenance) {
    return !strncmp(provenance->method, "warm", strlen("warm"));
}

/* Other tools do not say how their cache stood, so only a time that is stated as warm stands apart.
 */
static bool outranks(const tsm_db_winner *challenger, const tsm_db_winner *held) {
    if (!held->config) return true;
    const tsm_contender contenders[] = {
        {.timing = held->timing, .method = is_warm(&held->provenance) ? "warm" : ""},
        {.timing = challenger->timing, .method = is_warm(&challenger->provenance) ? "warm" : ""}};
    return tsm_select_winner(contenders, TSM_COUNT(contenders)) == 1;
}

static tsm_status mark_winner(tsm_destination *self, const tsm_record *record,
                              const tsm_db_trial *trial, tsm_arena *arena, tsm_error *error) {
    tsm_db_winner winner = winner_of(trial);
    if (record->final_timing.time_us > 0)
        winner.timing = record->final_timing;
    else if (!tsm_trial_can_win(&trial->trial))
        return tsm_fail(error, TSM_ERROR_INPUT, "the winner has no time");
    winner.default_time_us = record->default_time_us;
    winner.raced = record->raced;
    winner.exact_only = record->exact_only;
    winner.stale = record->stale;
    winner.ties = or_empty(record->ties);
    if (!outranks(&winner, &self->winner)) return TSM_OK;
    self->winner = winner;
    return keep_winner(&self->winner, arena) ? TSM_OK : tsm_fail_memory(error);
}

tsm_status tsm_destination_add(tsm_destination *self, const tsm_naming *naming,
                               const tsm_record *record, tsm_error *error) {
    const tsm_provenance *stated = &record->provenance;
    tsm_db_trial trial = {
        .config = record->config,
        .trial = {record->verdict, record->timing, record->resources, record->compile_ms},
        .provenance = {or_empty(stated->compiler), or_empty(stated->driver),
                       stated->method ? stated->method : self->summary.format, TSM_IMPORTED, false},
    };
    tsm_copy_string(trial.trial.message, sizeof trial.trial.message, or_empty(record->message));
    TSM_TRY(tsm_db_put_trial(naming->db, self->problem.id, &trial, error));
    self->summary.trials++;
    self->summary.ok += record->verdict == TSM_TRIAL_OK;
    TSM_TRY(learn_problem(self, &record->problem, naming->arena, error));
    return record->is_winner ? mark_winner(self, record, &trial, naming->arena, error) : TSM_OK;
}

/* A pass over the stored trials, which count those of earlier files too. */
typedef struct tally {
    int64_t count;
    tsm_db_winner fastest;
    tsm_arena fastest_arena;
    const char *default_config; /* once it is known in full */
    tsm_settings default_part;  /* until then */
    double default_times_us[2]; /* by whether the cache was warm */
    tsm_arena *arena;
} tally;

static tsm_status match_default(tally *self, const char *config, tsm_error *error) {
    tsm_arena scratch = {0};
    tsm_settings settings;
    const tsm_status status = tsm_settings_parse(config, &scratch, &settings, error);
    bool matches = status == TSM_OK;
    for (size_t i = 0; matches && i < self->default_part.count; i++) {
        const tsm_value *value = tsm_settings_find(&settings, self->default_part.items[i].name);
        matches = value && value->number == self->default_part.items[i].value.number;
    }
    tsm_arena_free(&scratch);
    if (!matches) return status;
    if (self->default_config && strcmp(self->default_config, config) != 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "--default fits both %s and %s",
                        self->default_config, config);
    self->default_config = config;
    return keep(&self->default_config, self->arena) ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status count_trial(void *user, const tsm_db_trial *trial, tsm_error *error) {
    tally *self = user;
    self->count++;
    if (self->default_part.count) TSM_TRY(match_default(self, trial->config, error));
    if (tsm_is_measured(&trial->provenance) || !tsm_trial_can_win(&trial->trial)) return TSM_OK;
    const tsm_db_winner challenger = winner_of(trial);
    if (self->default_config && !strcmp(trial->config, self->default_config))
        self->default_times_us[is_warm(&trial->provenance)] = challenger.timing.time_us;
    if (!outranks(&challenger, &self->fastest)) return TSM_OK;
    tsm_arena_free(&self->fastest_arena);
    self->fastest = challenger;
    return keep_winner(&self->fastest, &self->fastest_arena) ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status store_winner(tsm_destination *self, const tsm_naming *naming,
                               const tally *counted, tsm_error *error) {
    tsm_db_winner winner = self->winner.config ? self->winner : counted->fastest, stored;
    if (!winner.config) return TSM_OK;
    winner.default_config = counted->default_config;
    if (isnan(winner.default_time_us) || naming->options->default_config)
        winner.default_time_us = counted->default_times_us[is_warm(&winner.provenance)];
    self->summary.best = winner.config;
    self->summary.time_us = winner.timing.time_us;
    if (!keep(&self->summary.best, naming->arena)) return tsm_fail_memory(error);

    tsm_arena scratch = {0};
    const tsm_status status =
        tsm_db_get_winner(naming->db, self->problem.id, &scratch, &stored, error);
    const bool is_ours = status == TSM_OK && tsm_is_measured(&stored.provenance);
    tsm_arena_free(&scratch);
    if (is_ours || (status != TSM_OK && status != TSM_ERROR_NOT_FOUND)) return status;
    return tsm_db_put_winner(naming->db, self->problem.id, NULL, &winner, true, error);
}

static tsm_status finish(tsm_destination *self, const tsm_naming *naming, tally *counted,
                         tsm_error *error) {
    const tsm_import_options *options = naming->options;
    tsm_db_problem *problem = &self->problem;
    if (options->default_config)
        TSM_TRY(tsm_settings_parse(options->default_config, naming->arena, &counted->default_part,
                                   error));
    else
        counted->default_config = problem->default_config;
    TSM_TRY(tsm_db_each_trial(naming->db, problem->id, count_trial, counted, error));
    if (options->default_config && !counted->default_config)
        return tsm_fail(error, TSM_ERROR_INPUT, "no trial of %s has --default %s", naming->path,
                        options->default_config);
    self->summary.added = counted->count - problem->trial_count;
    if (counted->count < self->summary.trials)
        tsm_naming_warn(naming, "%lld trials repeat a configuration; the last of each is kept",
                        (long long)(self->summary.trials - counted->count));
    TSM_TRY(store_winner(self, naming, counted, error));
    if (self->is_measured) return TSM_OK;
    problem->default_config = counted->default_config;
    if (options->flops > 0) problem->flops = options->flops;
    if (options->bytes > 0) problem->bytes = options->bytes;
    if (options->work_type) problem->work_type = options->work_type;
    return tsm_db_put_problem(naming->db, problem, &problem->id, error);
}

tsm_status tsm_destination_close(tsm_destination *self, const tsm_naming *naming,
                                 tsm_error *error) {
    tally counted = {.default_times_us = {NAN, NAN}, .arena = naming->arena};
    self->summary.time_us = NAN;
    const tsm_status status = finish(self, naming, &counted, error);
    tsm_arena_free(&counted.fastest_arena);
    return status;
}

#include "tuner/tune/warm_start.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"

enum {
    MOST_PRIORS = 8,
    MOST_SUGGESTING_PRIORS = 4,
    MOST_OTHER_WINNERS = 32,
    MOST_OBSERVATIONS = 50000
};

/* Distances count doublings of a dimension. Other differences are priced in the same unit. */
static const double other_source = 1, other_device = 2, other_arch = 4, other_word = 3;

typedef struct related_problem {
    int64_t id;
    double distance;
} related_problem;

typedef struct gathering {
    tsm_run *run;
    tsm_warm_start *found;
    related_problem nearest[MOST_PRIORS];
    size_t nearest_count;
    tsm_trial_time *times[MOST_PRIORS]; /* beside each prior's observations */
} gathering;

/* The trials of one problem that were timed by one method. */
typedef struct trial_list {
    tsm_observation *observations;
    tsm_trial_time *times;
    size_t count, observation_capacity, time_capacity;
} trial_list;

/* Times of two methods do not compare, so a prior has those of one: ours, where there are any. */
typedef struct prior_reading {
    const tsm_run *run;
    bool only_imported;
    trial_list ours, other;
    char other_method[64];
} prior_reading;

/* Matches by name. Names that we lack are ignored, and a parameter with one value may be absent,
 * because other tuners differ in which constants they list. */
static bool parse_foreign_config(const tsm_parameters *parameters, const char *text,
                                 tsm_config *config) {
    tsm_arena arena = {0};
    tsm_settings settings;
    bool fits = tsm_settings_parse(text, &arena, &settings, NULL) == TSM_OK;
    *config = (tsm_config){0};
    for (size_t i = 0; fits && i < parameters->count; i++) {
        const tsm_parameter *parameter = &parameters->items[i];
        const tsm_value *value = tsm_settings_find(&settings, parameter->name);
        const size_t index = value ? tsm_parameter_find(parameter, *value) : 0;
        fits = value ? index < parameter->count : parameter->count == 1;
        config->index[i] = (uint16_t)index;
    }
    tsm_arena_free(&arena);
    return fits;
}

static double shape_distance(const tsm_problem *problem, const char *text) {
    tsm_arena arena = {0};
    tsm_settings shape = {0};
    double distance = 0;
    tsm_settings_parse(text, &arena, &shape, NULL);
    for (size_t i = 0; i < problem->spec->dimension_count; i++) {
        const tsm_value ours = problem->shape.values[i];
        const tsm_value *theirs = tsm_settings_find(&shape, problem->spec->dimensions[i].name);
        if (theirs && theirs->number == ours.number) continue;
        const bool sizes =
            theirs && !theirs->word && !ours.word && theirs->number > 0 && ours.number > 0;
        distance += sizes ? fabs(log2((double)theirs->number / (double)ours.number)) : other_word;
    }
    tsm_arena_free(&arena);
    return distance;
}

static void keep_if_near(gathering *self, related_problem candidate) {
    size_t at = self->nearest_count;
    if (at == MOST_PRIORS && self->nearest[--at].distance <= candidate.distance) return;
    self->nearest_count = at + 1;
    for (; at && self->nearest[at - 1].distance > candidate.distance; at--)
        self->nearest[at] = self->nearest[at - 1];
    self->nearest[at] = candidate;
}

static tsm_status add_other_winner(gathering *self, int64_t id, tsm_error *error) {
    const tsm_run *run = self->run;
    tsm_warm_start *found = self->found;
    tsm_arena arena = {0};
    tsm_db_winner winner;
    tsm_config config;
    const tsm_status status = tsm_db_get_winner(run->db, id, &arena, &winner, error);
    if (status == TSM_OK && found->other_winner_count < MOST_OTHER_WINNERS &&
        parse_foreign_config(&run->problem->spec->parameters, winner.config, &config) &&
        tsm_space_contains(run->space, &config))
        found->other_winners[found->other_winner_count++] = config;
    tsm_arena_free(&arena);
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

static bool is_host(const char *arch) {
    const tsm_driver *driver = tsm_driver_for_target(arch);
    return driver && driver->is_host;
}

static tsm_status consider(void *user, const tsm_db_problem *other, tsm_error *error) {
    gathering *self = user;
    const tsm_key *ours = &self->run->key, *theirs = &other->key;
    /* A CPU's times say nothing about a GPU. */
    if (is_host(theirs->arch) && !is_host(ours->arch)) return TSM_OK;
    const bool same_arch = !strcmp(theirs->arch, ours->arch);
    const bool same_device = same_arch && !strcmp(theirs->device, ours->device) &&
                             theirs->compute_units == ours->compute_units;
    if (other->trial_count)
        keep_if_near(self,
                     (related_problem){other->id,
                                       shape_distance(self->run->problem, theirs->shape) +
                                           (same_device ? 0
                                            : same_arch ? other_device
                                                        : other_arch) +
                                           (strcmp(theirs->hash, ours->hash) ? other_source : 0)});
    const bool is_same_problem_elsewhere = !same_device && !strcmp(theirs->shape, ours->shape);
    return is_same_problem_elsewhere ? add_other_winner(self, other->id, error) : TSM_OK;
}

static tsm_status observe(void *user, const tsm_db_trial *row, tsm_error *error) {
    prior_reading *reading = user;
    const char *method = row->provenance.method;
    tsm_config config;
    if (reading->only_imported && tsm_is_measured(&row->provenance)) return TSM_OK;
    trial_list *list = &reading->ours;
    if (strcmp(method, reading->run->provenance.method) != 0) {
        list = &reading->other;
        if (!list->count)
            tsm_copy_string(reading->other_method, sizeof reading->other_method, method);
        if (strncmp(method, reading->other_method, sizeof reading->other_method - 1) != 0)
            return TSM_OK;
    }
    if (list->count == MOST_OBSERVATIONS ||
        !parse_foreign_config(&reading->run->problem->spec->parameters, row->config, &config))
        return TSM_OK;
    if (!TSM_RESERVE(list->observations, list->observation_capacity, list->count + 1) ||
        !TSM_RESERVE(list->times, list->time_capacity, list->count + 1))
        return tsm_fail_memory(error);
    const double time_us = tsm_trial_can_win(&row->trial) ? row->trial.timing.time_us : NAN;
    list->observations[list->count] = (tsm_observation){config, time_us};
    list->times[list->count++] = (tsm_trial_time){time_us, row->identity};
    return TSM_OK;
}

static tsm_status add_prior(gathering *self, const trial_list *list, tsm_error *error) {
    if (!list->count) return TSM_OK;
    tsm_arena *arena = &self->run->arena;
    tsm_observation *observations = tsm_arena_array(arena, list->count, sizeof *observations);
    tsm_trial_time *times = tsm_arena_array(arena, list->count, sizeof *times);
    if (!observations || !times) return tsm_fail_memory(error);
    memcpy(observations, list->observations, list->count * sizeof *observations);
    self->times[self->found->prior_count] = memcpy(times, list->times, list->count * sizeof *times);
    self->found->priors[self->found->prior_count++] = (tsm_prior){observations, list->count};
    return TSM_OK;
}

/* The run's own measured trials are told to the search directly, and are no prior. */
static tsm_status read_prior(gathering *self, int64_t id, tsm_error *error) {
    prior_reading reading = {self->run, id == self->run->problem_id};
    tsm_status status = tsm_db_each_trial(self->run->db, id, observe, &reading, error);
    if (status == TSM_OK)
        status = add_prior(self, reading.ours.count ? &reading.ours : &reading.other, error);
    free(reading.ours.observations);
    free(reading.ours.times);
    free(reading.other.observations);
    free(reading.other.times);
    return status;
}

static void suggest(const tsm_run *run, const tsm_config *config, tsm_warm_start *found) {
    if (found->suggestion_count == run->options->suggestions) return;
    if (!tsm_space_contains(run->space, config)) return;
    for (size_t i = 0; i < found->suggestion_count; i++)
        if (!memcmp(&found->suggestions[i], config, sizeof *config)) return;
    found->suggestions[found->suggestion_count++] = *config;
}

/* The nearest priors take turns to give their next best. */
static tsm_status choose_suggestions(gathering *self, tsm_error *error) {
    tsm_run *run = self->run;
    tsm_warm_start *found = self->found;
    const size_t wanted = run->options->suggestions, depth = 2 * wanted;
    size_t counts[MOST_SUGGESTING_PRIORS] = {0};
    size_t *ranks = tsm_arena_array(&run->arena, MOST_SUGGESTING_PRIORS * depth, sizeof *ranks);
    found->suggestions = tsm_arena_array(&run->arena, wanted, sizeof(tsm_config));
    if (!ranks || !found->suggestions) return tsm_fail_memory(error);
    for (size_t i = 0; i < MOST_SUGGESTING_PRIORS && i < found->prior_count; i++)
        counts[i] = tsm_select_fastest(self->times[i], found->priors[i].count, INFINITY, depth,
                                       ranks + i * depth);
    for (size_t rank = 0; rank < depth; rank++)
        for (size_t i = 0; i < MOST_SUGGESTING_PRIORS; i++)
            if (rank < counts[i])
                suggest(run, &found->priors[i].observations[ranks[i * depth + rank]].config, found);
    return TSM_OK;
}

/* Walking all of a kernel's problems for each of them would make a long sweep quadratic. */
static tsm_status consider_all(gathering *self, tsm_error *error) {
    const tsm_run *run = self->run;
    const tsm_shapes neighbours = run->options->neighbours;
    tsm_db_filter filter = {run->key.kernel, neighbours.count ? run->key.shape : NULL};
    tsm_text shape = {0};
    tsm_status status = tsm_db_each_problem(run->db, &filter, consider, self, error);
    for (size_t i = 0; status == TSM_OK && i < neighbours.count; i++) {
        tsm_text_truncate(&shape, 0);
        tsm_shape_format(run->problem->spec, &neighbours.items[i], &shape);
        filter.shape = shape.data;
        status = shape.failed ? tsm_fail_memory(error)
                              : tsm_db_each_problem(run->db, &filter, consider, self, error);
    }
    tsm_text_free(&shape);
    return status;
}

tsm_status tsm_warm_start_gather(tsm_run *run, tsm_warm_start *found, tsm_error *error) {
    *found =
        (tsm_warm_start){tsm_arena_array(&run->arena, MOST_PRIORS, sizeof(tsm_prior)), 0,
                         tsm_arena_array(&run->arena, MOST_OTHER_WINNERS, sizeof(tsm_config)), 0};
    if (!found->priors || !found->other_winners) return tsm_fail_memory(error);
    gathering self = {run, found};
    const size_t budget = run->options->budget;
    const bool wants_priors = !run->options->no_prior && (!budget || run->result->trials < budget);
    tsm_status status = consider_all(&self, error);
    for (size_t i = 0; wants_priors && status == TSM_OK && i < self.nearest_count; i++)
        status = read_prior(&self, self.nearest[i].id, error);
    return status == TSM_OK ? choose_suggestions(&self, error) : status;
}

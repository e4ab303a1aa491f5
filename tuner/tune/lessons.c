/* Finds, among a kernel's other problems, priors for the search and other devices' winners. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/tune/run.h"

enum { MOST_PRIORS = 8, MOST_VOICES = 4, MOST_RIVALS = 32, MOST_OBSERVATIONS = 50000 };

/* Distances count doublings of a dimension. Other differences are priced in the same unit. */
static const double other_source = 1, other_device = 2, other_arch = 4, other_word = 3;

typedef struct relative {
    int64_t id;
    double distance;
} relative;

typedef struct gathering {
    tsm_run *run;
    tsm_lessons *lessons;
    relative nearest[MOST_PRIORS];
    size_t nearest_count;
    tsm_observation *observations; /* of the problem being read */
    size_t count, capacity;
    bool only_imported;
} gathering;

/* Matches by name. Names that we lack are ignored, and a parameter with one value may be absent,
 * because other tuners differ in which constants they list. */
static bool adopt(const tsm_parameters *parameters, const char *text, tsm_config *config) {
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

static void keep_if_near(gathering *self, relative candidate) {
    size_t at = self->nearest_count;
    if (at == MOST_PRIORS && self->nearest[--at].distance <= candidate.distance) return;
    self->nearest_count = at + 1;
    for (; at && self->nearest[at - 1].distance > candidate.distance; at--)
        self->nearest[at] = self->nearest[at - 1];
    self->nearest[at] = candidate;
}

static tsm_status add_rival(gathering *self, int64_t id, tsm_error *error) {
    const tsm_run *run = self->run;
    tsm_lessons *lessons = self->lessons;
    tsm_arena arena = {0};
    tsm_db_winner winner;
    tsm_config config;
    const tsm_status status = tsm_db_get_winner(run->db, id, &arena, &winner, error);
    if (status == TSM_OK && lessons->rival_count < MOST_RIVALS &&
        adopt(&run->problem->spec->parameters, winner.config, &config) &&
        tsm_space_contains(run->space, &config))
        lessons->rivals[lessons->rival_count++] = config;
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
        keep_if_near(
            self, (relative){other->id, shape_distance(self->run->problem, theirs->shape) +
                                            (same_device ? 0
                                             : same_arch ? other_device
                                                         : other_arch) +
                                            (strcmp(theirs->hash, ours->hash) ? other_source : 0)});
    const bool is_rival = !same_device && !strcmp(theirs->shape, ours->shape);
    return is_rival ? add_rival(self, other->id, error) : TSM_OK;
}

static tsm_status observe(void *user, const tsm_db_trial *row, tsm_error *error) {
    gathering *self = user;
    tsm_config config;
    if (self->count == MOST_OBSERVATIONS ||
        (self->only_imported && tsm_is_measured(&row->provenance)) ||
        !adopt(&self->run->problem->spec->parameters, row->config, &config))
        return TSM_OK;
    if (!TSM_RESERVE(self->observations, self->capacity, self->count + 1))
        return tsm_fail_memory(error);
    self->observations[self->count++] =
        (tsm_observation){config, tsm_trial_can_win(&row->trial) ? row->trial.timing.time_us : NAN};
    return TSM_OK;
}

/* The run's own measured trials are told to the search directly, and are no prior. */
static tsm_status read_prior(gathering *self, int64_t id, tsm_error *error) {
    tsm_run *run = self->run;
    self->count = 0;
    self->only_imported = id == run->problem_id;
    TSM_TRY(tsm_db_each_trial(run->db, id, observe, self, error));
    if (!self->count) return TSM_OK;
    tsm_observation *copy = tsm_arena_array(&run->arena, self->count, sizeof *copy);
    if (!copy) return tsm_fail_memory(error);
    memcpy(copy, self->observations, self->count * sizeof *copy);
    self->lessons->priors[self->lessons->prior_count++] = (tsm_prior){copy, self->count};
    return TSM_OK;
}

/* The nearest priors take turns to name their next best. Twins have one time, and count once. */
static tsm_status choose_favourites(tsm_run *run, tsm_lessons *lessons, tsm_error *error) {
    const size_t wanted = run->options->favourites;
    const size_t voices = lessons->prior_count < MOST_VOICES ? lessons->prior_count : MOST_VOICES;
    double floors[MOST_VOICES] = {0};
    tsm_config *chosen = lessons->favourites = tsm_arena_array(&run->arena, wanted, sizeof *chosen);
    if (!chosen) return tsm_fail_memory(error);
    for (size_t turn = 0; turn < 2 * voices * wanted && lessons->favourite_count < wanted; turn++) {
        const tsm_prior *prior = &lessons->priors[turn % voices];
        const tsm_observation *next = NULL;
        for (size_t i = 0; i < prior->count; i++) {
            const tsm_observation *seen = &prior->observations[i];
            if (seen->time > floors[turn % voices] && (!next || seen->time < next->time))
                next = seen;
        }
        if (!next) continue;
        floors[turn % voices] = next->time;
        bool is_new = tsm_space_contains(run->space, &next->config);
        for (size_t i = 0; is_new && i < lessons->favourite_count; i++)
            is_new = memcmp(&chosen[i], &next->config, sizeof *chosen) != 0;
        if (is_new) chosen[lessons->favourite_count++] = next->config;
    }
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

tsm_status tsm_run_gather_lessons(tsm_run *run, tsm_lessons *lessons, tsm_error *error) {
    *lessons = (tsm_lessons){tsm_arena_array(&run->arena, MOST_PRIORS, sizeof(tsm_prior)), 0,
                             tsm_arena_array(&run->arena, MOST_RIVALS, sizeof(tsm_config)), 0};
    if (!lessons->priors || !lessons->rivals) return tsm_fail_memory(error);
    gathering self = {run, lessons};
    const size_t budget = run->options->budget;
    const bool wants_priors = !run->options->no_prior && (!budget || run->result->trials < budget);
    tsm_status status = consider_all(&self, error);
    for (size_t i = 0; wants_priors && status == TSM_OK && i < self.nearest_count; i++)
        status = read_prior(&self, self.nearest[i].id, error);
    free(self.observations);
    return status == TSM_OK ? choose_favourites(run, lessons, error) : status;
}

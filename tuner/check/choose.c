/* Picks the configurations to check. A spread is picked greedily from a pool, so that each
 * parameter's values are all tried, in every column and at every shape, before any is repeated. */
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/map.h"
#include "tuner/check/plan.h"

enum { FEWEST_DRAWS = 64 };

typedef struct chooser {
    tsm_check *check;
    const tsm_check_options *options;
    const tsm_problem **problems;
    size_t problem_count;
    tsm_map seen;
} chooser;

static tsm_status list_problems(chooser *self, tsm_error *error) {
    tsm_check *check = self->check;
    size_t most = 0;
    for (size_t i = 0; i < check->column_count; i++) most += check->columns[i].problem_count;
    self->problems = tsm_arena_array(&check->arena, most, sizeof(const tsm_problem *));
    if (!self->problems) return tsm_fail_memory(error);
    for (size_t i = 0; i < check->column_count; i++)
        for (size_t j = 0; j < check->columns[i].problem_count; j++)
            self->problems[self->problem_count++] = &check->columns[i].problems[j];
    return TSM_OK;
}

static tsm_status add(chooser *self, const tsm_config *config, tsm_error *error) {
    tsm_check *check = self->check;
    const tsm_hash hash = tsm_config_hash(config);
    if (tsm_map_get(&self->seen, hash, NULL)) return TSM_OK;
    if (!TSM_RESERVE(check->configs, check->config_capacity, check->config_count + 1) ||
        !tsm_map_put(&self->seen, hash, 0))
        return tsm_fail_memory(error);
    check->configs[check->config_count++] = *config;
    return TSM_OK;
}

static tsm_status add_named(chooser *self, const char *text, tsm_error *error) {
    const tsm_spec *spec = self->check->spec;
    const tsm_config *usual = &spec->defaults[self->problems[0]->device.vendor];
    tsm_config config;
    TSM_TRY(tsm_config_change(&spec->parameters, spec->has_default ? usual : NULL, text, &config,
                              error));
    for (size_t i = 0; i < self->problem_count; i++)
        if (tsm_problem_allows(self->problems[i], &config)) return add(self, &config, error);
    const tsm_formula *broken = tsm_problem_forbids(self->problems[0], &config);
    return tsm_fail(error, TSM_ERROR_INPUT, "it breaks the constraint '%s' (%s:%d)", broken->text,
                    broken->file, broken->line);
}

/* Adds all of a space, or for a spread, all of a small one and draws from a large one. */
static tsm_status add_space(chooser *self, const tsm_space *space, tsm_random *random,
                            tsm_error *error) {
    const size_t listed = tsm_space_listed(space), wanted = 2 * self->options->sample;
    if (self->options->all && (!listed || listed > TSM_CHECK_MAX_CONFIGS))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "the space has %.3g configurations, and --all takes at most %d: use "
                        "--sample",
                        tsm_space_size_of(space).valid, TSM_CHECK_MAX_CONFIGS);
    const bool whole = self->options->all || (listed && listed <= wanted + FEWEST_DRAWS);
    const size_t count = whole ? listed : FEWEST_DRAWS + wanted;
    for (size_t i = 0; i < count; i++) {
        tsm_config config;
        if (whole)
            tsm_space_get(space, i, &config);
        else
            tsm_space_sample(space, random, &config);
        TSM_TRY(add(self, &config, error));
    }
    return TSM_OK;
}

/* A shape at which nothing is valid is passed over, unless they all are such. */
static tsm_status add_spaces(chooser *self, tsm_error *error) {
    tsm_random random = {self->options->seed};
    for (size_t i = 0; i < self->problem_count; i++) {
        tsm_space *space = NULL;
        tsm_status status = tsm_problem_space(self->problems[i], &space, error);
        if (status == TSM_ERROR_NOT_FOUND) continue;
        if (!status) status = add_space(self, space, &random, error);
        tsm_space_free(space);
        if (status) return status;
    }
    return self->check->config_count ? TSM_OK : TSM_ERROR_NOT_FOUND;
}

/* How often each value has been picked for each problem, and where each candidate is valid. */
typedef struct coverage {
    size_t first_value[TSM_MAX_PARAMETERS + 1];
    unsigned *uses;
    bool *valid;
} coverage;

/* What a candidate would add. With `take`, it is counted as picked. */
static double novelty(const chooser *self, coverage *covered, size_t candidate, bool take) {
    const size_t count = self->check->spec->parameters.count;
    const tsm_config *config = &self->check->configs[candidate];
    double sum = 0;
    for (size_t i = 0; i < self->problem_count; i++) {
        unsigned *uses = covered->uses + i * covered->first_value[count];
        for (size_t j = 0; j < count && covered->valid[candidate * self->problem_count + i]; j++) {
            unsigned *use = &uses[covered->first_value[j] + config->index[j]];
            sum += *use ? 1e-3 / *use : 1;
            *use += take;
        }
    }
    return sum;
}

/* Keeps the first `fixed` of the pool, and the sample's worth of the rest, in the pool's order. */
static void keep_spread(chooser *self, coverage *covered, bool *picked, size_t fixed) {
    tsm_check *check = self->check;
    for (size_t i = 0; i < check->config_count; i++)
        for (size_t j = 0; j < self->problem_count; j++)
            covered->valid[i * self->problem_count + j] =
                tsm_problem_allows(self->problems[j], &check->configs[i]);
    for (size_t round = 0; round < fixed + self->options->sample; round++) {
        size_t best = round;
        double most = -1;
        for (size_t i = fixed; round >= fixed && i < check->config_count; i++) {
            const double gain = picked[i] ? -1 : novelty(self, covered, i, false);
            if (gain > most) most = gain, best = i;
        }
        novelty(self, covered, best, true);
        picked[best] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < check->config_count; i++)
        if (picked[i]) check->configs[kept++] = check->configs[i];
    check->config_count = kept;
}

static tsm_status choose_spread(chooser *self, tsm_error *error) {
    tsm_check *check = self->check;
    for (size_t i = 0; i < self->problem_count; i++) {
        tsm_config config;
        if (tsm_problem_default(self->problems[i], &config)) TSM_TRY(add(self, &config, error));
    }
    const size_t defaults = check->config_count;
    TSM_TRY(add_spaces(self, error));
    if (check->config_count <= defaults + self->options->sample) return TSM_OK;
    const tsm_parameters *parameters = &check->spec->parameters;
    coverage covered = {0};
    for (size_t i = 0; i < parameters->count; i++)
        covered.first_value[i + 1] = covered.first_value[i] + parameters->items[i].count;
    const size_t values = covered.first_value[parameters->count];
    covered.uses = tsm_arena_array(&check->arena, self->problem_count, values * sizeof(unsigned));
    covered.valid = tsm_arena_array(&check->arena, check->config_count, self->problem_count);
    bool *picked = tsm_arena_array(&check->arena, check->config_count, sizeof *picked);
    if (!covered.uses || !covered.valid || !picked) return tsm_fail_memory(error);
    keep_spread(self, &covered, picked, defaults);
    return TSM_OK;
}

tsm_status tsm_check_choose(tsm_check *check, const tsm_check_options *options, tsm_error *error) {
    chooser self = {check, options};
    tsm_status status = list_problems(&self, error);
    for (size_t i = 0; i < options->configs.count && !status; i++) {
        status = add_named(&self, options->configs.items[i], error);
        if (status) tsm_error_prefix(error, "--config %s: ", options->configs.items[i]);
    }
    if (!status && !options->configs.count)
        status = options->all ? add_spaces(&self, error) : choose_spread(&self, error);
    tsm_map_free(&self.seen);
    return status;
}

#include "tuner/report/explainer.h"

#include <string.h>

#include "tuner/report/reasons.h"
#include "tuner/spec/load.h"

enum { MOST = TSM_MAX_EXPLAINED_TARGETS };

/* For each device, the time in which other paddings may be tried. */
static const double seconds_for_padding = 1.5;

/* What lasts from one comparison to the next. */
typedef struct explainer {
    const tsm_explainer_options *options;
    tsm_comparison_visitor *visit;
    void *user;
    size_t explained;
    tsm_spec *spec;
    tsm_explain_target targets[MOST];
    size_t target_count;
} explainer;

/* One comparison's explanation under way. */
typedef struct explaining {
    tsm_comparison comparison; /* a copy, which gains remarks */
    tsm_arena arena;
    tsm_phrases phrases;
    tsm_explained result;
    tsm_explain_request requests[MOST];
    size_t device_of[MOST], request_count;
    tsm_explanation *explanations; /* `request_count` for each configuration */
    size_t explanation_count;
} explaining;

static bool has_rules(const char *arch) {
    tsm_memory_rules rules;
    return tsm_memory_rules_of(arch, &rules, NULL) == TSM_OK && rules.bank_rule_count;
}

static tsm_status find_target(explainer *self, const char *name, tsm_explain_target **found,
                              tsm_error *error) {
    for (*found = self->targets; *found < self->targets + self->target_count; ++*found)
        if (strcmp((*found)->device.target, name) == 0) return TSM_OK;
    if (self->target_count == MOST)
        return tsm_fail(error, TSM_ERROR_INPUT, "there are more than %d targets", MOST);
    tsm_evaluator_options compiling = self->options->compiling;
    compiling.target = name;
    compiling.jobs = 1;
    TSM_TRY(tsm_explain_target_open(&compiling, *found, error));
    self->target_count++;
    return TSM_OK;
}

static const char *stored_spec_path(const tsm_comparison *comparison) {
    for (size_t i = 0; i < comparison->count; i++)
        if (*comparison->standings[i].entry->problem.spec_path)
            return comparison->standings[i].entry->problem.spec_path;
    return NULL;
}

/* Other tuners' results have no hash, and are taken on trust. */
static tsm_status load_spec(explainer *self, const tsm_comparison *comparison, tsm_error *error) {
    const char *path =
        self->options->spec_path ? self->options->spec_path : stored_spec_path(comparison);
    if (!path)
        return tsm_fail(error, TSM_ERROR_INPUT, "the results name no spec; give one with --spec");
    if (!self->spec || strcmp(self->spec->shown_path, path) != 0) {
        tsm_spec_free(self->spec);
        self->spec = NULL;
        if (!self->options->spec_path && tsm_dependency_of(path).size < 0)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "the spec %s is gone; --spec says where it is now", path);
        TSM_TRY(tsm_spec_load(path, &self->spec, error));
    }
    const tsm_spec *spec = self->spec;
    if (strcmp(spec->name, comparison->kernel) != 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s describes %s", path, spec->name);
    for (size_t i = 0; i < comparison->count; i++) {
        const char *hash = comparison->standings[i].entry->problem.key.hash;
        if (strlen(hash) == TSM_HASH_TEXT_SIZE - 1 && strcmp(hash, spec->hash) != 0 &&
            strcmp(hash, spec->former_hash) != 0)
            return tsm_fail(error, TSM_ERROR_INPUT,
                            "%s or its source has changed since %s was tuned", path,
                            comparison->standings[i].device->label);
    }
    return TSM_OK;
}

/* `measured` is NULL for a target that stands for its typical device. */
static tsm_status add_device(explainer *owner, explaining *self, const char *arch,
                             const tsm_catalog_device *measured, const tsm_shape *shape,
                             tsm_error *error) {
    const tsm_catalog *catalog = self->comparison.catalog;
    const size_t position = self->result.count++;
    tsm_explained_device *device = &self->result.devices[position];
    tsm_device facts = {0};
    if (!measured || has_rules(arch)) TSM_TRY(tsm_arch_device(arch, &facts, error));
    if (measured) {
        *device = (tsm_explained_device){measured->label, measured->brief,
                                         (size_t)(measured - catalog->devices), true};
        if (measured->compute_units > 0) facts.compute_units = measured->compute_units;
        tsm_copy_string(facts.name, sizeof facts.name, measured->name);
    } else {
        const char *name = tsm_phrase(&self->phrases, "%s", facts.name);
        *device = (tsm_explained_device){name, tsm_without_brands(name),
                                         catalog->device_count + position - self->comparison.count};
    }
    device->winners =
        tsm_arena_array(&self->arena, self->comparison.count, sizeof(const tsm_explanation *));
    if (!device->winners) return tsm_fail_memory(error);
    if (!*facts.arch || self->request_count == MOST) return TSM_OK;
    tsm_explain_request *request = &self->requests[self->request_count];
    TSM_TRY(find_target(owner, arch, &request->target, error));
    tsm_problem_init(&request->problem, owner->spec, shape, &facts);
    self->device_of[self->request_count++] = position;
    return TSM_OK;
}

static bool is_measured(const tsm_comparison *comparison, const char *arch) {
    for (size_t i = 0; i < comparison->count; i++)
        if (strcmp(comparison->standings[i].device->arch, arch) == 0) return true;
    return false;
}

static tsm_status add_devices(explainer *owner, explaining *self, tsm_error *error) {
    const tsm_comparison *comparison = &self->comparison;
    const tsm_strings *targets = &owner->options->targets;
    const size_t most = comparison->count + targets->count;
    tsm_shape shape;
    TSM_TRY(tsm_shape_parse(owner->spec, comparison->shape, &self->arena, &shape, error));
    self->result.measured_count = comparison->count;
    self->result.devices = tsm_arena_array(&self->arena, most, sizeof *self->result.devices);
    self->explanations =
        tsm_arena_array(&self->arena, most * most + most, sizeof *self->explanations);
    if (!self->result.devices || !self->explanations) return tsm_fail_memory(error);
    for (size_t i = 0; i < comparison->count; i++) {
        const tsm_catalog_device *device = comparison->standings[i].device;
        TSM_TRY(add_device(owner, self, device->arch, device, &shape, error));
    }
    for (size_t i = 0; i < targets->count; i++)
        if (!is_measured(comparison, targets->items[i]))
            TSM_TRY(add_device(owner, self, targets->items[i], NULL, &shape, error));
    return TSM_OK;
}

static tsm_status run_requests(explaining *self, const tsm_explain_request *requests, size_t count,
                               const tsm_explanation **first, tsm_error *error) {
    tsm_explanation *explanations = self->explanations + self->explanation_count;
    const tsm_explain_options options = {.seconds = seconds_for_padding * (double)count};
    self->explanation_count += count;
    *first = explanations;
    return tsm_explain(requests, count, &options, explanations, error);
}

static tsm_status explain_winner(explaining *self, const tsm_spec *spec, size_t owner,
                                 tsm_error *error) {
    const tsm_standing *standings = self->comparison.standings;
    const char *text = standings[owner].winner.config;
    size_t same = 0;
    if (!text) return TSM_OK;
    while (!standings[same].winner.config || strcmp(standings[same].winner.config, text) != 0)
        same++;
    const tsm_explanation *first = NULL;
    for (size_t i = 0; same == owner && i < self->request_count; i++)
        TSM_TRY(tsm_config_change(&spec->parameters, NULL, text, &self->requests[i].config, error));
    if (same == owner)
        TSM_TRY(run_requests(self, self->requests, self->request_count, &first, error));
    for (size_t i = 0; i < self->request_count; i++) {
        tsm_explained_device *device = &self->result.devices[self->device_of[i]];
        device->winners[owner] = first ? &first[i] : device->winners[same];
    }
    return TSM_OK;
}

static tsm_status choose_own(explaining *self, size_t request, tsm_error *error) {
    const size_t position = self->device_of[request];
    tsm_explained_device *device = &self->result.devices[position];
    device->own = device->winners[device->is_measured ? position : 0];
    device->own_title = "its winner";
    if (device->is_measured) return TSM_OK;
    device->own_title = tsm_phrase(&self->phrases, "winner of %s", self->result.devices->brief);
    tsm_explain_request *usual = &self->requests[request];
    if (device->own && device->own->verdict == TSM_TRIAL_OK) return TSM_OK;
    if (!tsm_problem_default(&usual->problem, &usual->config)) return TSM_OK;
    device->own_title = "the default";
    return run_requests(self, usual, 1, &device->own, error);
}

static tsm_status explain(explainer *owner, explaining *self, tsm_error *error) {
    if (owner->explained == owner->options->most)
        return tsm_fail(
            error, TSM_ERROR_INPUT,
            "only the first %zu comparisons are; name a kernel or a shape, or raise --explain",
            owner->explained);
    TSM_TRY(load_spec(owner, &self->comparison, error));
    owner->explained++;
    TSM_TRY(add_devices(owner, self, error));
    for (size_t i = 0; i < self->comparison.count; i++)
        TSM_TRY(explain_winner(self, owner->spec, i, error));
    for (size_t i = 0; i < self->request_count; i++) TSM_TRY(choose_own(self, i, error));
    return TSM_OK;
}

static bool is_wanted(const tsm_explainer_options *options, const tsm_comparison *comparison) {
    bool has_gpu = false;
    if (!options->most || options->targets.count) return options->most;
    for (size_t i = 0; i < comparison->count; i++)
        has_gpu |= has_rules(comparison->standings[i].device->arch);
    return has_gpu && (options->spec_path || stored_spec_path(comparison));
}

static tsm_status visit_explained(void *user, const tsm_comparison *comparison, tsm_error *error) {
    explainer *owner = user;
    if (!is_wanted(owner->options, comparison)) return owner->visit(owner->user, comparison, error);
    explaining self = {.comparison = *comparison, .phrases = {&self.arena}};
    tsm_status status = explain(owner, &self, error);
    if (status == TSM_OK) {
        self.comparison.explained = &self.result;
        tsm_add_reasons(&self.comparison, &self.phrases);
    } else if (status == TSM_ERROR_INPUT || status == TSM_ERROR_UNAVAILABLE) {
        tsm_add_unexplained(&self.comparison, &self.phrases, error->message);
        status = TSM_OK;
    }
    if (status == TSM_OK) status = tsm_phrases_status(&self.phrases, error);
    if (status == TSM_OK) status = owner->visit(owner->user, &self.comparison, error);
    for (size_t i = 0; i < self.explanation_count; i++) tsm_explanation_free(&self.explanations[i]);
    tsm_arena_free(&self.arena);
    return status;
}

tsm_status tsm_compare_each_explained(const tsm_catalog *catalog,
                                      const tsm_explainer_options *options,
                                      tsm_comparison_visitor *visit, void *user, tsm_error *error) {
    explainer self = {options, visit, user};
    tsm_status status =
        options->spec_path ? tsm_spec_load(options->spec_path, &self.spec, error) : TSM_OK;
    if (status == TSM_OK) status = tsm_compare_each(catalog, visit_explained, &self, error);
    for (size_t i = 0; i < self.target_count; i++) tsm_explain_target_close(&self.targets[i]);
    tsm_spec_free(self.spec);
    return status;
}

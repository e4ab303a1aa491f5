#include "tuner/tune/verify_range.h"

#include <math.h>

#include "db/checksum.h"
#include "db/scope.h"
#include "tuner/base/array.h"
#include "tuner/base/clock.h"
#include "tuner/driver/driver.h"
#include "tuner/tune/probe_plan.h"

/* For the probes of one binary that soundness does not need. */
static const double allowance_seconds = 10;

/* Shapes near the tuned size get only this share of the tuning's time: a naive reference there may
 * take as long as hundreds of trials. The host, which tries no large buffer, may spend a little
 * more. */
static const double form_share = 0.02, host_form_seconds = 0.5;

typedef struct made_probe {
    tsm_probe probe;
    const char *message;
} made_probe;

typedef struct range_verifier {
    const tsm_range_request *request;
    tsm_range_findings *findings;
    tsm_shape_chooser chooser;
    const char *names[TSM_MAX_DIMENSIONS];
    tsm_probe_subject subject;
    tsm_probes probes;
    tsm_arena arena;
    made_probe *made; /* what is to be stored */
    size_t made_count, made_capacity;
} range_verifier;

static void start(range_verifier *self, const tsm_range_request *request) {
    const tsm_spec *spec = request->problem->spec;
    const tsm_db_winner *winner = request->winner;
    *self = (range_verifier){request,
                             .chooser = tsm_shape_chooser_of(request->problem, request->config)};
    for (size_t i = 0; i < spec->dimension_count; i++) self->names[i] = spec->dimensions[i].name;
    self->subject =
        (tsm_probe_subject){.key = *request->key,
                            .config = winner->config,
                            .check = winner->provenance.check,
                            .code = tsm_checksum(0, winner->code.bytes, winner->code.size),
                            .dimensions = self->names,
                            .dimension_count = spec->dimension_count,
                            .fixed_dimensions = self->chooser.fixed,
                            .point = self->chooser.own,
                            .since = request->since};
}

static tsm_probe_outcome passing_outcome(const tsm_spec *spec) {
    const tsm_verify_kind kind = spec->verify.kind;
    return kind == TSM_VERIFY_DEFAULT || kind == TSM_VERIFY_NONE ? TSM_PROBE_UNPROVEN
                                                                 : TSM_PROBE_PASSED;
}

static tsm_status keep(range_verifier *self, const tsm_probe *probe, const char *message,
                       tsm_error *error) {
    const char *copy = tsm_arena_copy(&self->arena, message);
    if (!copy || !TSM_RESERVE(self->made, self->made_capacity, self->made_count + 1))
        return tsm_fail_memory(error);
    self->made[self->made_count++] = (made_probe){*probe, copy};
    return TSM_OK;
}

static bool is_check_shape(const range_verifier *self, const tsm_point *point) {
    for (size_t i = 0; i < self->request->problem->spec->check_shapes.count; i++) {
        tsm_point listed;
        tsm_choose_check_shape(&self->chooser, i, &listed);
        if (!memcmp(&listed, point, sizeof listed)) return true;
    }
    return false;
}

static void note_failure(range_verifier *self, const tsm_problem *problem, const tsm_probe *probe,
                         const char *cause) {
    const tsm_shape_range *known = self->request->known;
    char *failure = self->findings->failure;
    if (*failure) return;
    if (known) {
        const tsm_probe *earlier = tsm_probe_at(&self->probes, &probe->point);
        if (earlier && earlier->outcome == TSM_PROBE_FAILED) return;
        if (probe->sizes.large & ~known->verified_sizes.large) return;
        if (!tsm_range_allows(known, probe->point.values, probe->sizes.elements) &&
            !is_check_shape(self, &probe->point))
            return;
    }
    tsm_text text = {0};
    tsm_text_add(&text, "at ");
    tsm_shape_format(problem->spec, &problem->shape, &text);
    tsm_text_format(&text, ", which the constraints allow, it fails: %s", cause);
    tsm_copy_string(failure, sizeof self->findings->failure, text.failed ? cause : text.data);
    tsm_text_free(&text);
}

static tsm_probe_outcome judge_trial(const tsm_spec *spec, const tsm_trial *trial, bool must_end) {
    if (trial->verdict == TSM_TRIAL_OK) return passing_outcome(spec);
    if (trial->verdict == TSM_TRIAL_TIMEOUT && !must_end) return TSM_PROBE_SKIPPED;
    return TSM_PROBE_FAILED;
}

/* A shape that has no reference, or does not fit in memory, shows nothing either way. But where the
 * reference is the kernel's own default, its failure is the kernel's. */
static tsm_probe_outcome judge_obstacle(const tsm_spec *spec, tsm_obstacle obstacle) {
    const bool is_own =
        obstacle == TSM_OBSTACLE_REFERENCE && spec->verify.kind == TSM_VERIFY_DEFAULT;
    return is_own ? TSM_PROBE_FAILED : TSM_PROBE_SKIPPED;
}

static tsm_status run_probe(void *user, tsm_probe *probe, bool must_end, double *seconds,
                            tsm_error *error) {
    range_verifier *self = user;
    const tsm_range_request *request = self->request;
    const double began = tsm_now();
    tsm_problem problem;
    tsm_evaluation *evaluation;
    tsm_outcome outcome;
    tsm_chooser_problem(&self->chooser, &probe->point, &problem);
    TSM_TRY(tsm_evaluation_open(request->evaluator, &problem, request->config, &evaluation, error));
    tsm_status status = tsm_evaluation_submit(evaluation, request->config, TSM_GOAL_VERIFY, error);
    if (status == TSM_OK) status = tsm_evaluation_await(evaluation, &outcome, error);
    const tsm_obstacle obstacle = tsm_evaluation_obstacle(evaluation);
    tsm_evaluation_close(evaluation);
    if (status != TSM_OK && obstacle == TSM_OBSTACLE_NONE) return status;
    *seconds = tsm_now() - began;
    self->findings->probes++;
    const char *message = status == TSM_OK ? outcome.trial.message : error->message;
    if (status == TSM_OK)
        probe->outcome = judge_trial(problem.spec, &outcome.trial, must_end);
    else
        probe->outcome = judge_obstacle(problem.spec, obstacle);
    if (probe->outcome == TSM_PROBE_FAILED) note_failure(self, &problem, probe, message);
    /* A shape that shows nothing now does not undo what it showed before. */
    if (probe->outcome == TSM_PROBE_SKIPPED && tsm_probe_at(&self->probes, &probe->point))
        return TSM_OK;
    return keep(self, probe, message, error);
}

/* Lookups wait for every check shape to be tried, so one that cannot be is stored as skipped. */
static tsm_status keep_unusable_check_shapes(range_verifier *self, tsm_error *error) {
    for (size_t i = 0; i < self->request->problem->spec->check_shapes.count; i++) {
        tsm_probe probe = {.outcome = TSM_PROBE_SKIPPED};
        if (tsm_choose_check_shape(&self->chooser, i, &probe.point)) continue;
        if (!memcmp(&probe.point, &self->chooser.own, sizeof probe.point)) continue;
        if (!tsm_probe_at(&self->probes, &probe.point))
            TSM_TRY(keep(self, &probe, "the spec rules this configuration out here", error));
    }
    return TSM_OK;
}

/* A pass at a tuned shape widens the range of the binary's other winners. One that would not is
 * left out, or a sweep would store, and read again, a probe for each of its shapes. */
static tsm_status keep_own_shape(range_verifier *self, tsm_error *error) {
    tsm_probe own = {self->chooser.own, .outcome = passing_outcome(self->request->problem->spec)};
    tsm_chooser_can_use(&self->chooser, &own.point, &own.sizes);
    const tsm_point *other = NULL;
    bool is_needed = tsm_probe_at(&self->probes, &own.point) != NULL;
    for (size_t i = 0; i < self->probes.count; i++) {
        const tsm_probe *probe = &self->probes.items[i];
        if (probe->outcome == TSM_PROBE_FAILED && !probe->sizes.large) is_needed = true;
        if (probe->outcome == TSM_PROBE_PASSED) other = &probe->point;
    }
    if (!is_needed && other) {
        tsm_dimension_range dimensions[TSM_MAX_DIMENSIONS];
        tsm_shape_range range = {dimensions, self->subject.dimension_count};
        tsm_range_derive(&range, &self->probes, other);
        is_needed = tsm_range_judge(&range, own.point.values, own.sizes) != TSM_RANGE_INSIDE;
    }
    return is_needed ? keep(self, &own, "", error) : TSM_OK;
}

static tsm_status keep_passed_shapes(range_verifier *self, tsm_error *error) {
    const tsm_spec *spec = self->request->problem->spec;
    tsm_probes *probes = &self->probes;
    for (size_t i = 0; i < self->request->passed.count; i++) {
        tsm_probe probe = {.outcome = passing_outcome(spec), .is_current = true};
        for (size_t j = 0; j < spec->dimension_count; j++)
            probe.point.values[j] = self->request->passed.items[i].values[j].number;
        if (tsm_probe_at(probes, &probe.point)) continue;
        if (!tsm_chooser_can_use(&self->chooser, &probe.point, &probe.sizes)) continue;
        if (!TSM_RESERVE(probes->items, probes->capacity, probes->count + 1))
            return tsm_fail_memory(error);
        probes->items[probes->count++] = probe;
        TSM_TRY(keep(self, &probe, "", error));
    }
    return TSM_OK;
}

static tsm_status store_probe(range_verifier *self, const made_probe *made, tsm_error *error) {
    tsm_problem problem;
    tsm_text shape = {0};
    tsm_chooser_problem(&self->chooser, &made->probe.point, &problem);
    tsm_shape_format(problem.spec, &problem.shape, &shape);
    tsm_status status = tsm_text_status(&shape, error);
    if (status == TSM_OK)
        status = tsm_db_put_probe(self->request->db, &self->subject, tsm_text_string(&shape),
                                  &made->probe, made->message, error);
    tsm_text_free(&shape);
    return status;
}

/* Passes are stored all together or not at all, since a part of them could vouch for too much. */
static tsm_status store_probes(range_verifier *self, bool only_failures, tsm_error *error) {
    tsm_db *db = self->request->db;
    if (self->request->dry_run || !self->made_count) return TSM_OK;
    TSM_TRY(tsm_db_begin(db, error));
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < self->made_count; i++)
        if (!only_failures || self->made[i].probe.outcome == TSM_PROBE_FAILED)
            status = store_probe(self, &self->made[i], error);
    if (status == TSM_OK) return tsm_db_commit(db, error);
    tsm_db_rollback(db);
    return status;
}

static tsm_status probe(range_verifier *self, tsm_error *error) {
    const tsm_range_request *request = self->request;
    const tsm_problem *problem = request->problem;
    const bool is_host = tsm_driver_for_target(problem->device.arch)->is_host;
    const tsm_probe_plan plan = {
        .chooser = self->chooser,
        .probes = &self->probes,
        .own_seconds = request->winner->timing.time_us * 1e-6,
        .allowance = fmin(allowance_seconds, request->seconds),
        .form_allowance =
            fmax(form_share * request->tuning_seconds, is_host ? host_form_seconds : 0),
        .tries_large = !is_host && passing_outcome(problem->spec) == TSM_PROBE_PASSED,
        .is_thorough = request->is_thorough,
        .run = run_probe,
        .user = self};
    TSM_TRY(tsm_db_read_probes(request->db, &self->subject, &self->probes, error));
    TSM_TRY(tsm_probe_plan_run(&plan, error));
    TSM_TRY(keep_passed_shapes(self, error));
    TSM_TRY(keep_unusable_check_shapes(self, error));
    return keep_own_shape(self, error);
}

tsm_status tsm_verify_range(const tsm_range_request *request, tsm_range_findings *findings,
                            tsm_error *error) {
    const double began = tsm_now();
    range_verifier self;
    start(&self, request);
    *findings = (tsm_range_findings){0};
    self.findings = findings;
    tsm_status status = probe(&self, error);
    if (status == TSM_OK)
        status = store_probes(&self, false, error);
    else
        store_probes(&self, true, NULL);
    tsm_dimension_range dimensions[TSM_MAX_DIMENSIONS];
    tsm_shape_range range = {dimensions, self.subject.dimension_count};
    tsm_range_derive(&range, &self.probes, &self.chooser.own);
    const tsm_probe *own = tsm_probe_at(&self.probes, &self.chooser.own);
    findings->has_other_shapes = range.has_other_shapes;
    findings->has_failed_trial = own && own->outcome == TSM_PROBE_FAILED && own->is_current;
    findings->seconds = tsm_now() - began;
    free(self.probes.items);
    free(self.made);
    tsm_arena_free(&self.arena);
    return status;
}

tsm_status tsm_store_own_failure(const tsm_range_request *request, const char *message,
                                 tsm_error *error) {
    range_verifier self;
    start(&self, request);
    made_probe failure = {{self.chooser.own, .outcome = TSM_PROBE_FAILED}, message};
    tsm_chooser_can_use(&self.chooser, &failure.probe.point, &failure.probe.sizes);
    return store_probe(&self, &failure, error);
}

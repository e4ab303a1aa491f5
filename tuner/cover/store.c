#include "tuner/cover/store.h"

#include <inttypes.h>
#include <math.h>

#include "tuner/base/array.h"
#include "tuner/tune/winner.h"

static const double million = 1e6;

/* The winners share this much time for the shapes outside the range that soundness does not need.
 */
static const double probing_seconds = 12;

/* A winner that is stored at a shape in the range. */
typedef struct stored_winner {
    int64_t problem_id;
    tsm_sizes sizes;
    const char *facts; /* its "cover" line, if it belongs to this range; otherwise NULL */
} stored_winner;

typedef struct stored_winners {
    tsm_covering *covering;
    const char *heading; /* how this range's regions begin */
    stored_winner *items;
    size_t count, capacity;
} stored_winners;

/* All that decides the rule, apart from the spec and the times. More time is no reason to redo it.
 */
static int64_t settings_of(const tsm_covering *covering) {
    const tsm_cover_options *options = covering->options;
    const tsm_tune_options *tune = &options->tune;
    const size_t numbers[] = {options->most_binaries, tune->budget, tune->seed, tune->patience};
    tsm_hash hash = {0};
    tsm_hash_add(&hash, numbers, sizeof numbers);
    tsm_hash_add_string(&hash, tune->strategy);
    tsm_hash_add(&hash, options->miss_counts, options->misses.count * sizeof(double));
    for (size_t i = 0; i < options->misses.count; i++)
        for (size_t j = 0; j < covering->spec->dimension_count; j++)
            tsm_hash_add_number(&hash, options->misses.items[i].values[j].number);
    return (int64_t)(hash.low >> 1);
}

static tsm_status note_winner(stored_winners *found, const tsm_db_problem *row, tsm_arena *scratch,
                              tsm_error *error) {
    tsm_covering *covering = found->covering;
    tsm_shape shape;
    tsm_db_winner winner;
    if (tsm_shape_parse(covering->spec, row->key.shape, scratch, &shape, error) != TSM_OK)
        return TSM_OK;
    if (!tsm_cover_holds(covering->spec, covering->range, &shape)) return TSM_OK;
    const tsm_status status = tsm_db_get_winner(covering->db, row->id, scratch, &winner, error);
    if (status != TSM_OK) return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
    if (!TSM_RESERVE(found->items, found->capacity, found->count + 1))
        return tsm_fail_memory(error);
    stored_winner *item = &found->items[found->count++];
    *item = (stored_winner){row->id, tsm_covering_sizes_of(covering, &shape)};
    const size_t length = strlen(found->heading);
    if (!winner.region || strncmp(winner.region, found->heading, length) != 0) return TSM_OK;
    const char *facts = winner.region + length;
    item->facts = tsm_arena_text(&covering->arena, facts, strcspn(facts, "\n"));
    return item->facts ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status visit_problem(void *user, const tsm_db_problem *row, tsm_error *error) {
    stored_winners *found = user;
    const tsm_covering *covering = found->covering;
    if (strcmp(row->key.hash, covering->spec->hash) != 0 || row->superseded) return TSM_OK;
    if (row->key.compute_units != tsm_evaluator_device(covering->evaluator)->compute_units)
        return TSM_OK;
    tsm_arena scratch = {0};
    const tsm_status status = note_winner(found, row, &scratch, error);
    tsm_arena_free(&scratch);
    return status;
}

/* Whatever the status, free `found->items` afterwards. */
static tsm_status list_winners(tsm_covering *covering, stored_winners *found, tsm_error *error) {
    const tsm_device *device = tsm_evaluator_device(covering->evaluator);
    const tsm_db_filter filter = {covering->spec->name, NULL, device->arch, device->name};
    tsm_text heading = {0};
    tsm_text_add(&heading, "range ");
    tsm_cover_format(covering->spec, covering->range, &heading);
    tsm_text_add(&heading, "\ncover ");
    *found = (stored_winners){
        covering, heading.failed ? NULL : tsm_arena_copy(&covering->arena, heading.data)};
    tsm_text_free(&heading);
    if (!found->heading) return tsm_fail_memory(error);
    return tsm_db_each_problem(covering->db, &filter, visit_problem, found, error);
}

static void add_to_result(tsm_cover_result *result, const tsm_shape_run *shape, double share) {
    size_t at = result->winner_count++;
    for (; at && result->winners[at - 1].share < share; at--)
        result->winners[at] = result->winners[at - 1];
    result->winners[at] = (tsm_cover_winner){shape->problem.shape, shape->result.best,
                                             shape->result.timing.time_us, share};
    if (!at) result->tune = shape->result;
}

/* ---- Reading ---- */

/* -1 if it is missing. */
static int64_t fact_of(const tsm_settings *facts, const char *name) {
    const tsm_value *value = tsm_settings_find(facts, name);
    return value && !value->word ? value->number : -1;
}

/* Adds the winner to the result if it stands. `binaries` is how many the range should have. */
static tsm_status read_winner(tsm_covering *covering, const stored_winner *stored,
                              int64_t *binaries, tsm_error *error) {
    tsm_cover_result *result = covering->result;
    tsm_settings facts;
    if (tsm_settings_parse(stored->facts, &covering->arena, &facts, error) != TSM_OK) return TSM_OK;
    if (fact_of(&facts, "settings") != settings_of(covering)) return TSM_OK;
    if (result->winner_count == TSM_MAX_CANDIDATES) return TSM_OK;
    *binaries = fact_of(&facts, "binaries");
    result->held_back = (size_t)fmax(0, (double)fact_of(&facts, "held_back"));
    result->mean_loss = result->held_back ? (double)fact_of(&facts, "mean_loss") / million : NAN;
    result->worst_loss = result->held_back ? (double)fact_of(&facts, "worst_loss") / million : NAN;
    tsm_shape_run shape;
    tsm_status status = tsm_shape_run_open(covering, &stored->sizes, &shape, error);
    if (status == TSM_OK) status = tsm_run_report_stored(&shape.run, error);
    if (status == TSM_OK && shape.result.found)
        add_to_result(result, &shape, (double)fact_of(&facts, "share") / million);
    tsm_shape_run_close(covering, &shape);
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

tsm_status tsm_read_stored_cover(tsm_covering *covering, tsm_error *error) {
    stored_winners found;
    int64_t binaries = 0;
    tsm_status status = list_winners(covering, &found, error);
    for (size_t i = 0; status == TSM_OK && i < found.count; i++)
        if (found.items[i].facts) status = read_winner(covering, &found.items[i], &binaries, error);
    free(found.items);
    if ((int64_t)covering->result->winner_count != binaries) covering->result->winner_count = 0;
    return status;
}

/* ---- Storing ---- */

typedef struct storing {
    tsm_covering *covering;
    const tsm_cover_rule *rule;
    stored_winners earlier;
    int64_t made;
} storing;

static bool is_assigned(const storing *self, tsm_box_kind kind, size_t candidate, size_t size) {
    const tsm_evidence *evidence = &self->covering->evidence;
    return tsm_partition_candidate(&self->rule->partitions[kind], evidence->axis_count,
                                   &evidence->sizes[size]) == candidate;
}

static stored_winner *earlier_at(const storing *self, const tsm_sizes *sizes) {
    for (size_t i = 0; i < self->earlier.count; i++)
        if (!memcmp(&self->earlier.items[i].sizes, sizes, sizeof *sizes))
            return &self->earlier.items[i];
    return NULL;
}

static bool is_taken(const storing *self, const tsm_sizes *sizes) {
    const tsm_cover_result *result = self->covering->result;
    for (size_t i = 0; i < result->winner_count; i++) {
        const tsm_sizes other = tsm_covering_sizes_of(self->covering, &result->winners[i].shape);
        if (!memcmp(&other, sizes, sizeof other)) return true;
    }
    return false;
}

/* Lower is better. Another winner must not be pushed out; an exact lookup should get what the rule
 * would give; and a later tuning of a round shape would take the region with it. */
static int64_t rank_home(const storing *self, size_t candidate, size_t size) {
    const tsm_evidence *evidence = &self->covering->evidence;
    const stored_winner *earlier = earlier_at(self, &evidence->sizes[size]);
    int64_t rank = earlier && !earlier->facts;
    rank = 2 * rank + !is_assigned(self, TSM_BOX_BEST, candidate, size);
    rank = 2 * rank + !is_assigned(self, TSM_BOX_PLAIN, candidate, size);
    rank = 2 * rank + !evidence->candidates[candidate].cells[size].is_measured;
    return (TSM_HIGHEST_ALIGNMENT + 1) * rank + tsm_alignment_of(evidence->sizes[size].values[0]);
}

/* The shape at which the candidate is stored as the winner. NULL if none is left. */
static const tsm_sizes *choose_home(const storing *self, size_t candidate) {
    const tsm_evidence *evidence = &self->covering->evidence;
    const tsm_sizes *home = NULL;
    int64_t best = INT64_MAX;
    for (size_t size = 0; size < evidence->size_count; size++) {
        const tsm_cell *cell = &evidence->candidates[candidate].cells[size];
        if (!cell->usable || !(cell->time > 0) || is_taken(self, &evidence->sizes[size])) continue;
        const int64_t rank = rank_home(self, candidate, size);
        if (rank >= best) continue;
        best = rank;
        home = &evidence->sizes[size];
    }
    return home;
}

static double share_of(const storing *self, size_t candidate) {
    const tsm_evidence *evidence = &self->covering->evidence;
    double own = 0, total = 0;
    for (size_t size = 0; size < evidence->size_count; size++) {
        total += evidence->weights[size];
        if (is_assigned(self, TSM_BOX_BEST, candidate, size)) own += evidence->weights[size];
    }
    return own / total;
}

static long long in_millionths(double share) {
    return isnan(share) ? 0 : llround(share * million);
}

static void format_region(const storing *self, size_t candidate, double share, tsm_text *text) {
    const tsm_covering *covering = self->covering;
    const tsm_cover_result *result = covering->result;
    tsm_text_format(text,
                    "%sbinaries=%zu,held_back=%zu,mean_loss=%lld,settings=%" PRId64
                    ",share=%lld,worst_loss=%lld\n",
                    self->earlier.heading, self->rule->chosen.count, result->held_back,
                    in_millionths(result->mean_loss), settings_of(covering), in_millionths(share),
                    in_millionths(result->worst_loss));
    tsm_box boxes[TSM_BOX_KINDS][TSM_MAX_BOXES];
    tsm_region region = {self->made, covering->evidence.axis_count};
    memcpy(region.axes, covering->axes, sizeof region.axes);
    for (size_t kind = 0; kind < TSM_BOX_KINDS; kind++) {
        const tsm_partition *partition = &self->rule->partitions[kind];
        region.boxes[kind] = boxes[kind];
        for (size_t i = 0; i < partition->count; i++)
            if (partition->candidates[i] == candidate)
                boxes[kind][region.box_counts[kind]++] = partition->boxes[i];
    }
    const char *names[TSM_MAX_DIMENSIONS];
    for (size_t i = 0; i < covering->spec->dimension_count; i++)
        names[i] = covering->spec->dimensions[i].name;
    tsm_region_format(&region, names, text);
}

/* Of the shapes at which the candidate passed, the lowest and the highest along each axis. */
static size_t find_extremes(const tsm_covering *covering, size_t candidate, tsm_shape *shapes) {
    const tsm_evidence *evidence = &covering->evidence;
    const tsm_sizes *ends[2 * TSM_MAX_AXES] = {0};
    for (size_t size = 0; size < evidence->measured_count; size++) {
        const tsm_cell *cell = &evidence->candidates[candidate].cells[size];
        const tsm_sizes *sizes = &evidence->sizes[size];
        for (size_t axis = 0; cell->usable && cell->is_measured && axis < evidence->axis_count;
             axis++) {
            const tsm_sizes **low = &ends[2 * axis], **high = low + 1;
            if (!*low || sizes->values[axis] < (*low)->values[axis]) *low = sizes;
            if (!*high || sizes->values[axis] > (*high)->values[axis]) *high = sizes;
        }
    }
    size_t count = 0;
    for (; count < TSM_COUNT(ends) && ends[count]; count++) {
        tsm_problem problem;
        tsm_covering_problem(covering, ends[count], &problem);
        shapes[count] = problem.shape;
    }
    return count;
}

static tsm_status store_winner(storing *self, size_t candidate, size_t winners_left,
                               tsm_error *error) {
    tsm_covering *covering = self->covering;
    const tsm_sizes *home = choose_home(self, candidate);
    if (!home) return TSM_OK;
    const double share = share_of(self, candidate);
    const double seconds = tsm_covering_seconds_until(covering, 1) / (double)winners_left;
    tsm_shape passed[2 * TSM_MAX_AXES];
    tsm_text region = {0};
    format_region(self, candidate, share, &region);
    const tsm_given_winner given = {&covering->contestants[candidate].config,
                                    region.data,
                                    {passed, find_extremes(covering, candidate, passed)}};
    tsm_shape_run shape;
    tsm_status status = tsm_shape_run_open(covering, home, &shape, error);
    shape.options.seconds =
        fmax(fmin(seconds, probing_seconds / (double)self->rule->chosen.count), 1e-3);
    if (status == TSM_OK) status = tsm_text_status(&region, error);
    if (status == TSM_OK) status = tsm_run_store_given(&shape.run, &given, error);
    if (status == TSM_OK) add_to_result(covering->result, &shape, share);
    covering->totals.probes += shape.result.probes;
    covering->totals.probe_seconds += shape.result.probe_seconds;
    tsm_shape_run_close(covering, &shape);
    tsm_text_free(&region);
    return status;
}

tsm_status tsm_store_cover(tsm_covering *covering, const tsm_cover_rule *rule, tsm_error *error) {
    storing self = {covering, rule, .made = tsm_db_now()};
    tsm_status status = list_winners(covering, &self.earlier, error);
    for (size_t i = 0; status == TSM_OK && i < rule->chosen.count; i++)
        status = store_winner(&self, rule->chosen.candidates[i], rule->chosen.count - i, error);
    for (size_t i = 0; status == TSM_OK && i < self.earlier.count; i++) {
        const stored_winner *old = &self.earlier.items[i];
        if (old->facts && !is_taken(&self, &old->sizes))
            status = tsm_db_drop_winner(covering->db, old->problem_id, TSM_WINNER_BEST, error);
    }
    free(self.earlier.items);
    return status;
}

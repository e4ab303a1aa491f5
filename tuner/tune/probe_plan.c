#include "tuner/tune/probe_plan.h"

#include <math.h>
#include <string.h>

#include "tuner/base/array.h"

enum { MOST_REFINEMENTS = 24, MOST_CORNERS = 16, SIZE_STEP = 64, LARGEST_ALIGNMENT = 256 };

/* A probe of a large buffer is left out if it is expected to take longer. */
static const double longest_large_probe = 3;

/* A shape, and how long it took. */
typedef struct timed_shape {
    tsm_probe probe;
    double seconds;
} timed_shape;

typedef struct planner {
    const tsm_probe_plan *plan;
    const tsm_shape_chooser *chooser;
    tsm_probes *probes;
    size_t dimension_count;
    tsm_buffer_sizes own_sizes;
    double spent, limit; /* seconds */
    size_t refinements, corners;
    tsm_point last_large;      /* buffers of one size, such as keys and values, ask for the same */
    timed_shape last, largest; /* of the probes; the others' times are estimated from the second */

    tsm_dimension_range dimensions[TSM_MAX_DIMENSIONS];
    tsm_shape_range range;
} planner;

typedef enum need { OPTIONAL, REQUIRED } need;

static const tsm_shape_range *derive_range(planner *self) {
    self->range = (tsm_shape_range){self->dimensions, self->dimension_count};
    tsm_range_derive(&self->range, self->probes, &self->chooser->own);
    return &self->range;
}

static bool is_known(const planner *self, const tsm_point *point) {
    const tsm_probe *probe = tsm_probe_at(self->probes, point);
    return probe && probe->is_current;
}

static double flops_at(const planner *self, const tsm_point *point) {
    tsm_problem problem;
    double flops, bytes;
    tsm_chooser_problem(self->chooser, point, &problem);
    tsm_problem_work(&problem, self->chooser->config, &flops, &bytes);
    return flops;
}

static double expected_seconds(const planner *self, const tsm_probe *probe,
                               const timed_shape *known) {
    const double known_elements = fmax(1, (double)known->probe.sizes.elements);
    const double by_size = (double)probe->sizes.elements / known_elements;
    const double by_work = flops_at(self, &probe->point) / flops_at(self, &known->probe.point);
    return known->seconds * (isfinite(by_work) ? fmax(by_size, by_work) : by_size);
}

static bool is_affordable(const planner *self, const tsm_probe *probe) {
    return self->spent + expected_seconds(self, probe, &self->largest) <= self->limit;
}

/* The new probe takes the place of any at its shape. */
static tsm_status run_probe(planner *self, tsm_probe probe, bool must_end, tsm_error *error) {
    tsm_probes *probes = self->probes;
    double seconds;
    TSM_TRY(self->plan->run(self->plan->user, &probe, must_end, &seconds, error));
    self->spent += seconds;
    self->last = (timed_shape){probe, seconds};
    if (tsm_probe_is_good(&probe) && probe.sizes.elements >= self->largest.probe.sizes.elements)
        self->largest = self->last;
    const tsm_probe *earlier = tsm_probe_at(probes, &probe.point);
    if (earlier && probe.outcome == TSM_PROBE_SKIPPED) probe.outcome = earlier->outcome;
    probe.is_current = true;
    size_t kept = 0;
    for (size_t i = 0; i < probes->count; i++)
        if (memcmp(&probes->items[i].point, &probe.point, sizeof probe.point) != 0)
            probes->items[kept++] = probes->items[i];
    if (!TSM_RESERVE(probes->items, probes->capacity, kept + 1)) return tsm_fail_memory(error);
    probes->items[kept] = probe;
    probes->count = kept + 1;
    return TSM_OK;
}

/* With the time spent, a required shape is still tried unless a failure rules it out already. */
static tsm_status try_shape(planner *self, const tsm_point *point, need wanted, tsm_error *error) {
    tsm_probe probe = {*point};
    if (is_known(self, point) || !tsm_chooser_can_use(self->chooser, point, &probe.sizes))
        return TSM_OK;
    if (!is_affordable(self, &probe)) {
        if (wanted == OPTIONAL) return TSM_OK;
        if (!tsm_range_allows(derive_range(self), point->values, probe.sizes.elements))
            return TSM_OK;
    }
    const bool is_small = probe.sizes.elements / 2 <= self->own_sizes.elements;
    const double growth = (double)probe.sizes.elements / fmax(1, (double)self->own_sizes.elements);
    const bool is_quick = self->plan->own_seconds * growth * growth < 0.01;
    return run_probe(self, probe, is_small || is_quick, error);
}

static tsm_status try_form(planner *self, tsm_shape_form form, need wanted, tsm_error *error) {
    const size_t count = form >= TSM_FORM_THIN ? self->dimension_count : 1;
    for (size_t i = 0; i < count; i++) {
        tsm_point point;
        if (tsm_choose_form(self->chooser, form, i, &point))
            TSM_TRY(try_shape(self, &point, wanted, error));
    }
    return TSM_OK;
}

/* ---- The first look ---- */

/* These two forms are the same whatever shape the binary won at, and all that it is first probed at
 * is stored together. */
static bool has_been_probed(const planner *self) {
    size_t known = 0;
    for (tsm_shape_form form = TSM_FORM_SMALLEST; form <= TSM_FORM_PRIMES; form++) {
        tsm_point point;
        if (!tsm_choose_form(self->chooser, form, 0, &point)) continue;
        if (!is_known(self, &point)) return false;
        known++;
    }
    return known > 0;
}

static bool has_other_shapes_with(const planner *self, bool (*matches)(const tsm_probe *)) {
    for (size_t i = 0; i < self->probes->count; i++) {
        const tsm_probe *probe = &self->probes->items[i];
        if (matches(probe) &&
            tsm_point_differences(&probe->point, &self->chooser->own, self->dimension_count))
            return true;
    }
    return false;
}

static bool was_judged(const tsm_probe *probe) {
    return probe->outcome != TSM_PROBE_SKIPPED;
}

static bool is_small_failure(const tsm_probe *probe) {
    return probe->outcome == TSM_PROBE_FAILED && !probe->sizes.large;
}

static bool was_skipped(const tsm_probe *probe) {
    return probe->outcome == TSM_PROBE_SKIPPED;
}

static bool is_exceeded_in_each_dimension(const planner *self) {
    uint32_t exceeded = self->chooser->fixed;
    for (size_t i = 0; i < self->probes->count; i++) {
        const tsm_probe *probe = &self->probes->items[i];
        for (size_t j = 0; j < self->dimension_count && tsm_probe_is_good(probe); j++)
            if (probe->point.values[j] > self->chooser->own.values[j]) exceeded |= 1u << j;
    }
    return exceeded == (1u << self->dimension_count) - 1;
}

/* The last two forms cost most, and add little once each dimension has passed at a larger value. */
static tsm_status try_forms(planner *self, tsm_error *error) {
    static const tsm_shape_form cheap[] = {TSM_FORM_EVEN, TSM_FORM_ALIGNED, TSM_FORM_THIN,
                                           TSM_FORM_LONG};
    TSM_TRY(try_form(self, TSM_FORM_SMALLEST, REQUIRED, error));
    TSM_TRY(try_form(self, TSM_FORM_PRIMES, REQUIRED, error));
    /* Where neither has expected outputs, as with data files, no other would. */
    if (has_other_shapes_with(self, was_skipped) && !has_other_shapes_with(self, was_judged))
        return TSM_OK;
    for (size_t i = 0; i < TSM_COUNT(cheap); i++)
        TSM_TRY(try_form(self, cheap[i], OPTIONAL, error));
    if (!is_exceeded_in_each_dimension(self))
        TSM_TRY(try_form(self, TSM_FORM_JUST_ABOVE, REQUIRED, error));
    self->limit = fmin(self->spent + self->plan->form_allowance, self->plan->allowance);
    TSM_TRY(try_form(self, TSM_FORM_JUST_ABOVE, OPTIONAL, error));
    TSM_TRY(try_form(self, TSM_FORM_LARGER, OPTIONAL, error));
    self->limit = self->plan->allowance;
    return TSM_OK;
}

static tsm_status try_check_shapes(planner *self, tsm_error *error) {
    for (size_t i = 0; i < self->chooser->tuned->spec->check_shapes.count; i++) {
        tsm_point point;
        if (tsm_choose_check_shape(self->chooser, i, &point))
            TSM_TRY(try_shape(self, &point, REQUIRED, error));
    }
    return TSM_OK;
}

/* A failure of another binary, or under another check, stands until this one is tried there. */
static tsm_status retry_failures(planner *self, tsm_error *error) {
    for (size_t i = self->probes->count; i-- > 0;) {
        if (i >= self->probes->count) continue; /* one probe has replaced several */
        const tsm_probe probe = self->probes->items[i];
        if (!is_small_failure(&probe) || probe.is_current) continue;
        if (tsm_point_differences(&probe.point, &self->chooser->own, self->dimension_count))
            TSM_TRY(try_shape(self, &probe.point, OPTIONAL, error));
    }
    return TSM_OK;
}

/* ---- Closing in on failures ---- */

/* Whether the range would grow if the binary passed at this shape. */
static bool would_widen(planner *self, const tsm_point *point) {
    tsm_probes *probes = self->probes;
    tsm_dimension_range before[TSM_MAX_DIMENSIONS];
    if (!TSM_RESERVE(probes->items, probes->capacity, probes->count + 1)) return false;
    memcpy(before, derive_range(self)->dimensions, sizeof before);
    probes->items[probes->count++] = (tsm_probe){*point, .outcome = TSM_PROBE_UNPROVEN};
    derive_range(self);
    probes->count--;
    for (size_t i = 0; i < self->dimension_count; i++) {
        const tsm_range now = self->dimensions[i].allowed, then = before[i].allowed;
        if (now.low < then.low || now.high > then.high) return true;
    }
    return false;
}

static bool is_worth_trying(const planner *self, const tsm_point *point) {
    tsm_probe probe = {*point};
    return !is_known(self, point) && tsm_chooser_can_use(self->chooser, point, &probe.sizes) &&
           is_affordable(self, &probe);
}

/* First the failure's values one at a time, to find the dimension at fault; then halfway to it. */
static bool next_toward(planner *self, tsm_point failure, tsm_point *point) {
    const tsm_point *own = &self->chooser->own;
    const size_t count = self->dimension_count;
    const tsm_probe *last = tsm_last_good_probe(self->probes, own, &failure, count);
    const tsm_point good = last ? last->point : *own;
    tsm_point middle;
    if (!tsm_choose_between(self->chooser, &good, &failure, &middle)) return false;
    if (!would_widen(self, &middle)) return false;
    for (size_t i = 0; i < count && tsm_point_differences(&failure, own, count) > 1; i++) {
        *point = *own;
        point->values[i] = failure.values[i];
        if (point->values[i] != own->values[i] && is_worth_trying(self, point)) return true;
    }
    *point = middle;
    return is_worth_trying(self, point);
}

static bool next_refinement(planner *self, tsm_point *point) {
    if (self->refinements == MOST_REFINEMENTS) return false;
    for (size_t i = 0; i < self->probes->count; i++) {
        const tsm_probe *probe = &self->probes->items[i];
        if (!is_small_failure(probe) || !next_toward(self, probe->point, point)) continue;
        self->refinements++;
        return true;
    }
    return false;
}

/* Tries each end of every other dimension's range, with this dimension as `point` has it. */
static bool next_corner_at(planner *self, size_t limited, tsm_point *point) {
    for (size_t i = 0; i < self->dimension_count; i++) {
        const tsm_range verified = self->dimensions[i].verified;
        const int64_t ends[] = {verified.low, verified.high}, own = point->values[i];
        for (size_t end = 0; end < TSM_COUNT(ends) && i != limited; end++) {
            tsm_buffer_sizes sizes;
            point->values[i] = ends[end];
            if (ends[end] == own || !tsm_chooser_can_use(self->chooser, point, &sizes)) continue;
            const bool is_inside =
                tsm_range_judge(&self->range, point->values, sizes) == TSM_RANGE_INSIDE;
            if (is_inside && !sizes.large && is_worth_trying(self, point)) return true;
        }
        point->values[i] = own;
    }
    return false;
}

/* A limit that was found with the other dimensions as tuned may not hold where they differ, as in a
 * kernel that is right only while one dimension is below another. */
static bool next_corner(planner *self, tsm_point *point) {
    if (self->corners == MOST_CORNERS) return false;
    derive_range(self);
    for (size_t i = 0; i < self->dimension_count; i++) {
        const tsm_range allowed = self->dimensions[i].allowed;
        const int64_t limits[] = {allowed.low, allowed.high};
        for (size_t side = 0; side < TSM_COUNT(limits); side++) {
            if (limits[side] == INT64_MIN || limits[side] == INT64_MAX) continue;
            *point = self->chooser->own;
            point->values[i] = limits[side];
            if (!next_corner_at(self, i, point)) continue;
            self->corners++;
            return true;
        }
    }
    return false;
}

static bool is_aligned_failure(const planner *self, const tsm_probe *probe) {
    for (size_t i = 0; i < self->dimension_count && is_small_failure(probe); i++) {
        const int64_t value = probe->point.values[i];
        if (value != self->chooser->own.values[i] && value % 4 == 0) return true;
    }
    return false;
}

/* A path that only aligned sizes take may be at fault, and then no odd size between would show it.
 */
static tsm_status try_aligned_neighbours(planner *self, tsm_error *error) {
    bool is_suspected = false;
    for (size_t i = 0; i < self->probes->count; i++)
        is_suspected |= is_aligned_failure(self, &self->probes->items[i]);
    for (int64_t multiple = 4; is_suspected && multiple <= LARGEST_ALIGNMENT; multiple *= 2) {
        for (int direction = -1; direction <= 1; direction += 2) {
            tsm_point point;
            if (tsm_choose_rounded(self->chooser, multiple, direction, &point))
                TSM_TRY(try_shape(self, &point, REQUIRED, error));
        }
    }
    return TSM_OK;
}

/* The steps come first: a kernel that needs aligned sizes fails right beside the tuned shape, and
 * a pass at another aligned one must not vouch for all that lies between. */
static tsm_status refine(planner *self, tsm_error *error) {
    if (!has_other_shapes_with(self, is_small_failure)) return TSM_OK;
    for (tsm_shape_form form = TSM_FORM_STEP_UP; form <= TSM_FORM_EVEN_STEP_DOWN; form++)
        TSM_TRY(try_form(self, form, REQUIRED, error));
    TSM_TRY(try_aligned_neighbours(self, error));
    for (tsm_point point; next_refinement(self, &point) || next_corner(self, &point);)
        TSM_TRY(try_shape(self, &point, OPTIONAL, error));
    return TSM_OK;
}

/* ---- Large buffers ---- */

/* Tries the shape if the time at `last` says that it is quick enough, and makes it the last. */
static tsm_status grow_to(planner *self, const tsm_point *point, timed_shape *last,
                          tsm_error *error) {
    tsm_probe probe = {*point};
    tsm_chooser_can_use(self->chooser, point, &probe.sizes);
    const double expected = expected_seconds(self, &probe, last);
    last->probe.outcome = TSM_PROBE_SKIPPED;
    if (expected > longest_large_probe || self->spent + expected > self->limit) return TSM_OK;
    TSM_TRY(run_probe(self, probe, false, error));
    *last = self->last;
    return TSM_OK;
}

/* Each step is SIZE_STEP times the one before, whose time says whether it can be afforded. The last
 * goes a little past the limit, so that whole rows begin beyond it. If that fails, a pass just
 * short of the limit shows that the rest of the range is sound. */
static tsm_status try_large_buffer(planner *self, size_t argument, tsm_error *error) {
    const int64_t large = TSM_LARGE_BUFFER + TSM_LARGE_BUFFER / 64;
    timed_shape last = {{self->chooser->own, self->own_sizes}, self->plan->own_seconds};
    tsm_point largest, point;
    if (!tsm_choose_by_size(self->chooser, argument, large, NULL, &largest)) return TSM_OK;
    if (!tsm_range_allows(derive_range(self), largest.values, large)) return TSM_OK;
    if (is_known(self, &largest) || !memcmp(&largest, &self->last_large, sizeof largest))
        return TSM_OK;
    self->last_large = largest;
    int64_t elements = large / SIZE_STEP;
    if (self->own_sizes.elements < elements / SIZE_STEP) elements /= SIZE_STEP;
    for (; elements < large; elements *= SIZE_STEP) {
        if (!tsm_choose_by_size(self->chooser, argument, elements, &largest, &point)) continue;
        TSM_TRY(grow_to(self, &point, &last, error));
        if (last.probe.outcome != TSM_PROBE_PASSED) return TSM_OK;
    }
    TSM_TRY(grow_to(self, &largest, &last, error));
    if (last.probe.outcome != TSM_PROBE_FAILED) return TSM_OK;
    tsm_probe below = {0};
    if (!tsm_choose_by_size(self->chooser, argument, large / 16 * 15, &largest, &below.point))
        return TSM_OK;
    tsm_chooser_can_use(self->chooser, &below.point, &below.sizes);
    return run_probe(self, below, false, error);
}

static tsm_status try_large_buffers(planner *self, tsm_error *error) {
    for (size_t i = 0; i < self->chooser->tuned->spec->operation.argument_count; i++) {
        const uint64_t verified = derive_range(self)->verified_sizes.large | self->own_sizes.large;
        if (!(verified >> i % 64 & 1)) TSM_TRY(try_large_buffer(self, i, error));
    }
    return TSM_OK;
}

tsm_status tsm_probe_plan_run(const tsm_probe_plan *plan, tsm_error *error) {
    const tsm_shape_chooser *chooser = &plan->chooser;
    planner self = {plan, chooser, plan->probes, chooser->tuned->spec->dimension_count};
    tsm_chooser_can_use(chooser, &chooser->own, &self.own_sizes);
    self.largest = (timed_shape){{chooser->own, self.own_sizes}, plan->own_seconds};
    self.limit = plan->allowance;
    const bool is_first = plan->is_thorough || !has_been_probed(&self);
    if (is_first || has_other_shapes_with(&self, is_small_failure))
        TSM_TRY(try_forms(&self, error));
    TSM_TRY(try_check_shapes(&self, error));
    TSM_TRY(retry_failures(&self, error));
    TSM_TRY(refine(&self, error));
    if (!is_first || !plan->tries_large || !has_other_shapes_with(&self, was_judged)) return TSM_OK;
    TSM_TRY(try_large_buffers(&self, error));
    return refine(&self, error);
}

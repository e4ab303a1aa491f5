/* A decision tree whose tests are on a size or on its alignment. Its leaves are the boxes. */
#include "tuner/cover/partition.h"

#include <math.h>
#include <stdlib.h>

enum { DEEPEST = 32 };

/* A box must save this share of the range's time. The price rises until the boxes fit. */
static const double least_box_price = 2e-5;

typedef struct tree {
    const tsm_evidence *evidence;
    const tsm_costs *costs;
    tsm_box_kind kind;
    const tsm_chosen *chosen;
    double box_price;
    tsm_partition *partition; /* its count may pass the limit, and those boxes are not kept */
} tree;

/* What is tested, and the value up to which a size goes to the first side. */
typedef struct split {
    const tsm_evidence *evidence;
    size_t axis;
    bool on_alignment;
    int64_t limit;
    size_t first_count;
    double cost;
} split;

static int64_t key_of(const split *test, size_t size) {
    const int64_t value = test->evidence->sizes[size].values[test->axis];
    return test->on_alignment ? tsm_alignment_of(value) : value;
}

static int compare_keys(const void *left, const void *right, void *test) {
    const int64_t a = key_of(test, *(const size_t *)left), b = key_of(test, *(const size_t *)right);
    return (a > b) - (a < b);
}

static void add_costs(const tree *self, size_t size, double factor, double *sums) {
    for (size_t i = 0; i < self->chosen->count; i++)
        sums[i] += factor * tsm_cost_of(self->costs, self->kind, self->chosen->candidates[i], size);
}

static size_t cheapest(const tree *self, const double *sums) {
    size_t best = 0;
    for (size_t i = 1; i < self->chosen->count; i++)
        if (sums[i] < sums[best]) best = i;
    return best;
}

/* Tiles end at round numbers, so the limit is the roundest from `low` to just under `high`. */
static int64_t roundest_between(int64_t low, int64_t high) {
    int64_t limit = high - 1;
    while ((limit & (limit - 1)) >= low && limit) limit &= limit - 1;
    return limit;
}

/* Where candidates alternate, no one split gains anything. The most even one is then taken, in the
 * hope that later ones will. */
static void seek_split(const tree *self, size_t *sizes, size_t count, const double *sums,
                       split test, split *best) {
    double first[TSM_MAX_CANDIDATES] = {0}, second[TSM_MAX_CANDIDATES] = {0};
    for (size_t i = 0; i < self->chosen->count; i++) second[i] = sums[i];
    qsort_r(sizes, count, sizeof *sizes, compare_keys, &test);
    for (size_t at = 1; at < count; at++) {
        add_costs(self, sizes[at - 1], 1, first);
        add_costs(self, sizes[at - 1], -1, second);
        const int64_t low = key_of(&test, sizes[at - 1]), high = key_of(&test, sizes[at]);
        if (low == high) continue;
        const double unevenness = fabs(2 * (double)at / (double)count - 1);
        test.cost = first[cheapest(self, first)] + second[cheapest(self, second)] +
                    self->box_price * (unevenness + test.on_alignment) / 2;
        test.limit = test.on_alignment ? high - 1 : roundest_between(low, high);
        test.first_count = at;
        if (test.cost < best->cost) *best = test;
    }
}

static split best_split(const tree *self, size_t *sizes, size_t count, const double *sums) {
    split best = {.cost = INFINITY};
    for (size_t axis = 0; axis < self->evidence->axis_count; axis++) {
        seek_split(self, sizes, count, sums, (split){self->evidence, axis, false}, &best);
        seek_split(self, sizes, count, sums, (split){self->evidence, axis, true}, &best);
    }
    if (best.first_count) qsort_r(sizes, count, sizeof *sizes, compare_keys, &best);
    return best;
}

/* The cost if every size had its own best candidate. */
static double least_cost(const tree *self, const size_t *sizes, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        double costs[TSM_MAX_CANDIDATES] = {0};
        add_costs(self, sizes[i], 1, costs);
        total += costs[cheapest(self, costs)];
    }
    return total;
}

static tsm_range *side_of(tsm_box *box, const split *test) {
    return test->on_alignment ? &box->alignments[test->axis] : &box->values[test->axis];
}

/* Appends the box, whole or in parts. Returns their cost, with their price. */
static double divide(const tree *self, const tsm_box *box, size_t *sizes, size_t count, int depth) {
    tsm_partition *partition = self->partition;
    const size_t place = partition->count;
    double sums[TSM_MAX_CANDIDATES] = {0};
    for (size_t i = 0; i < count; i++) add_costs(self, sizes[i], 1, sums);
    const size_t best = cheapest(self, sums);
    const double whole = sums[best] + self->box_price;
    split test = {0};
    if (depth < DEEPEST && sums[best] > least_cost(self, sizes, count) + self->box_price)
        test = best_split(self, sizes, count, sums);
    if (test.first_count) {
        tsm_box first = *box, second = *box;
        side_of(&first, &test)->high = test.limit;
        side_of(&second, &test)->low = test.limit + 1;
        double parts = divide(self, &first, sizes, test.first_count, depth + 1);
        parts +=
            divide(self, &second, sizes + test.first_count, count - test.first_count, depth + 1);
        if (parts < whole) return parts;
    }
    if (place < TSM_MAX_BOXES) {
        partition->boxes[place] = *box;
        partition->candidates[place] = self->chosen->candidates[best];
    }
    partition->count = place + 1;
    return whole;
}

tsm_status tsm_partition_range(const tsm_evidence *evidence, const tsm_costs *costs,
                               tsm_box_kind kind, const tsm_chosen *chosen,
                               tsm_partition *partition, tsm_error *error) {
    size_t *sizes = calloc(evidence->size_count + 1, sizeof *sizes);
    if (!sizes) return tsm_fail_memory(error);
    for (size_t i = 0; i < evidence->size_count; i++) sizes[i] = i;
    tsm_box range = {0};
    for (size_t axis = 0; axis < evidence->axis_count; axis++) {
        range.values[axis] = evidence->ranges[axis];
        range.alignments[axis] = (tsm_range){0, TSM_HIGHEST_ALIGNMENT};
    }
    tree self = {evidence, costs, kind, chosen, least_box_price, partition};
    do {
        partition->count = 0;
        divide(&self, &range, sizes, evidence->size_count, 0);
        self.box_price *= 4;
    } while (partition->count > TSM_MAX_BOXES);
    free(sizes);
    return TSM_OK;
}

size_t tsm_partition_candidate(const tsm_partition *partition, size_t axis_count,
                               const tsm_sizes *sizes) {
    for (size_t i = 0; i < partition->count; i++)
        if (tsm_box_holds(&partition->boxes[i], axis_count, sizes)) return partition->candidates[i];
    return SIZE_MAX;
}

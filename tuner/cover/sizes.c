#include "tuner/cover/sizes.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "tuner/cover/sampler.h"

enum {
    POOL = 384,
    MOST_REQUIRED = 20,
    SEARCHED_MISSES = 4,
    MEASURED_MISSES = 16,
    MOST_MISSES = 1024
};
enum {
    MEASURED_ON_ONE_AXIS = 96,
    MEASURED_ON_MORE = TSM_MAX_MEASURED,
    SAMPLES_PER_AXIS = 4096,
    DRAWS_PER_SIZE = 8
};

/* Among the required searches, one more factor of two in a size counts for as much as this many
 * doublings. The others go by size alone, or they would bunch and leave wide stretches out. */
static const double doublings_per_alignment = 0.5;

static void start_sampler(const tsm_covering *covering, tsm_sampler *sampler) {
    tsm_sampler_start(sampler, covering->evidence.ranges, covering->evidence.axis_count,
                      covering->options->tune.seed);
}

/* Walks the misses that lie in the range. `*next` starts at 0. */
static bool next_miss(const tsm_covering *covering, size_t *next, tsm_sizes *sizes, double *count) {
    const tsm_cover_options *options = covering->options;
    while (*next < options->misses.count) {
        const tsm_shape *shape = &options->misses.items[*next];
        *count = options->miss_counts[(*next)++];
        *sizes = tsm_covering_sizes_of(covering, shape);
        if (*count > 0 && tsm_cover_holds(covering->spec, covering->range, shape)) return true;
    }
    return false;
}

/* ---- Sizes to search ---- */

static bool spec_allows(void *user, const tsm_sizes *sizes) {
    tsm_covering *covering = user;
    tsm_problem problem;
    tsm_config config;
    tsm_space *space = NULL;
    tsm_covering_problem(covering, sizes, &problem);
    if (tsm_problem_default(&problem, &config)) return true;
    const bool has_space = tsm_problem_space(&problem, &space, &covering->trouble) == TSM_OK;
    tsm_space_free(space);
    return has_space;
}

static double distance_to_list(const tsm_size_list *list, size_t axis_count, double per_alignment,
                               const tsm_sizes *sizes) {
    double least = INFINITY;
    for (size_t i = 0; i < list->count; i++) {
        double sum = 0;
        for (size_t axis = 0; axis < axis_count; axis++) {
            const int64_t a = sizes->values[axis], b = list->items[i].values[axis];
            const double twos = (double)(tsm_load_alignment(a) - tsm_load_alignment(b));
            sum += pow(log2((double)a / (double)b), 2) + pow(per_alignment * twos, 2);
        }
        least = fmin(least, sum);
    }
    return least;
}

static bool is_listed(const tsm_size_list *list, size_t axis_count, const tsm_sizes *sizes) {
    return distance_to_list(list, axis_count, 0, sizes) == 0;
}

static void add_searched(tsm_covering *covering, const tsm_sampler *sampler, tsm_sizes sizes,
                         tsm_size_list *searched) {
    if (tsm_sampler_move_to_allowed(sampler, &sizes, spec_allows, covering) &&
        !is_listed(searched, sampler->axis_count, &sizes))
        searched->items[searched->count++] = sizes;
}

static size_t required_searches(const tsm_evidence *evidence) {
    double doublings = 0;
    for (size_t axis = 0; axis < evidence->axis_count; axis++)
        doublings += log2((double)evidence->ranges[axis].high / (double)evidence->ranges[axis].low);
    const double wanted = 3 + 3 * (double)evidence->axis_count + doublings / 2;
    return (size_t)fmin(wanted, MOST_REQUIRED);
}

/* The largest leads: its times are the least noisy, and the other searches learn from it. */
void tsm_choose_searched_sizes(tsm_covering *covering, tsm_size_list *searched) {
    const size_t axis_count = covering->evidence.axis_count;
    tsm_sampler sampler;
    tsm_sizes pool[POOL], miss;
    double count;
    start_sampler(covering, &sampler);
    searched->count = 0;
    add_searched(covering, &sampler, tsm_covering_sizes_of(covering, &covering->range->high),
                 searched);
    for (size_t i = 0, next = 0; i < SEARCHED_MISSES && next_miss(covering, &next, &miss, &count);
         i++)
        add_searched(covering, &sampler, miss, searched);
    searched->required = searched->count + required_searches(&covering->evidence) - 1;
    pool[0] = tsm_covering_sizes_of(covering, &covering->range->low);
    for (size_t i = 1; i < POOL; i++) pool[i] = tsm_sampler_next(&sampler);
    for (size_t left = POOL; left && searched->count < TSM_MOST_SEARCHED;) {
        const double per_alignment =
            searched->count < searched->required ? doublings_per_alignment : 0;
        double distances[POOL];
        for (size_t i = 0; i < left; i++)
            distances[i] = distance_to_list(searched, axis_count, per_alignment, &pool[i]);
        const size_t farthest = gsl_stats_max_index(distances, 1, left);
        add_searched(covering, &sampler, pool[farthest], searched);
        pool[farthest] = pool[--left];
    }
    if (searched->required > searched->count) searched->required = searched->count;
}

/* ---- The evidence's sizes ---- */

typedef struct size_set {
    tsm_covering *covering;
    tsm_sampler sampler;
    tsm_sizes *sizes;
    double *weights;
    tsm_map positions;
    bool failed;
} size_set;

static bool contestant_allows(void *user, const tsm_sizes *sizes) {
    const tsm_covering *covering = user;
    tsm_problem problem;
    tsm_covering_problem(covering, sizes, &problem);
    for (size_t i = 0; i < covering->evidence.candidate_count; i++)
        if (tsm_problem_allows(&problem, &covering->contestants[i].config)) return true;
    return false;
}

static tsm_hash key_of(const tsm_sizes *sizes) {
    tsm_hash key = {0};
    tsm_hash_add(&key, sizes, sizeof *sizes);
    return key;
}

static void add(size_set *set, tsm_sizes sizes, double weight) {
    if (!tsm_sampler_move_to_allowed(&set->sampler, &sizes, contestant_allows, set->covering))
        return;
    size_t position = set->positions.count;
    if (!tsm_map_get(&set->positions, key_of(&sizes), &position))
        set->failed |= !tsm_map_put(&set->positions, key_of(&sizes), position);
    set->sizes[position] = sizes;
    set->weights[position] += weight;
}

static void add_misses(size_set *set, size_t most, double total_weight) {
    tsm_sizes miss;
    double count, total = 0;
    for (size_t i = 0, next = 0; i < most && next_miss(set->covering, &next, &miss, &count); i++)
        total += count;
    for (size_t i = 0, next = 0; i < most && next_miss(set->covering, &next, &miss, &count); i++)
        add(set, miss, total_weight * count / total);
}

static void hold_back(size_set *set, tsm_size_list *held_back) {
    const size_t axis_count = set->sampler.axis_count;
    held_back->count = 0;
    for (size_t i = 0; i < POOL && held_back->count < TSM_MOST_HELD_BACK; i++) {
        tsm_sizes sizes = tsm_sampler_next(&set->sampler);
        if (tsm_sampler_move_to_allowed(&set->sampler, &sizes, contestant_allows, set->covering) &&
            !tsm_map_get(&set->positions, key_of(&sizes), NULL) &&
            !is_listed(held_back, axis_count, &sizes))
            held_back->items[held_back->count++] = sizes;
    }
}

tsm_status tsm_choose_evidence_sizes(tsm_covering *covering, const tsm_size_list *searched,
                                     tsm_size_list *held_back, tsm_error *error) {
    tsm_evidence *evidence = &covering->evidence;
    const size_t measured = evidence->axis_count == 1 ? MEASURED_ON_ONE_AXIS : MEASURED_ON_MORE;
    const size_t samples = SAMPLES_PER_AXIS * evidence->axis_count;
    const size_t most = measured + samples + MOST_MISSES + 1;
    size_set set = {covering, .sizes = tsm_arena_array(&covering->arena, most, sizeof *set.sizes),
                    .weights = tsm_arena_array(&covering->arena, most, sizeof *set.weights)};
    if (!set.sizes || !set.weights) return tsm_fail_memory(error);
    start_sampler(covering, &set.sampler);
    for (size_t i = 0; i < searched->count; i++) add(&set, searched->items[i], 1);
    add(&set, tsm_covering_sizes_of(covering, &covering->range->low), 1);
    add_misses(&set, MEASURED_MISSES, 0);
    for (size_t i = 0; i < DRAWS_PER_SIZE * measured && set.positions.count < measured; i++)
        add(&set, tsm_sampler_next(&set.sampler), 1);
    evidence->measured_count = set.positions.count;
    hold_back(&set, held_back);
    for (size_t i = 0; i < samples; i++) add(&set, tsm_sampler_next(&set.sampler), 1);
    add_misses(&set, MOST_MISSES, (double)samples);
    evidence->sizes = set.sizes;
    evidence->weights = set.weights;
    evidence->size_count = set.positions.count;
    tsm_map_free(&set.positions);
    return set.failed ? tsm_fail_memory(error) : TSM_OK;
}

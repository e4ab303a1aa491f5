#include "db/runtime/search.h"

#include <math.h>
#include <string.h>

#include "db/runtime/fit.h"

typedef struct search {
    const tsm_question *question;
    tsm_coordinate asked[TSM_MAX_DIMENSIONS]; /* in the question's order */
    unsigned flags;                           /* the store's */
    tsm_reach reach;

    /* The group being searched. */
    const tsm_group *group;
    tsm_coordinate point[TSM_MAX_DIMENSIONS]; /* in its order */
    const tsm_recipe *point_recipe;           /* whose order that is */
    uint32_t fixed;                           /* the dimensions that must match */
    bool exact, saw_family, saw_operation;
    tsm_refusals refusals;
    const tsm_expr *objection;      /* to the last build tried, or NULL */
    const tsm_recipe *slots_recipe; /* whose device and shape the slots hold */
    tsm_call call;

    /* The best so far. */
    const tsm_entry *best;
    const tsm_group *best_group;
    double distance, size;
    bool is_extrapolated;
    tsm_choice *choice;
} search;

static bool is_same_device(const tsm_group *group, const tsm_gpu *gpu) {
    const tsm_device *device = &gpu->device;
    return (!device->compute_units || device->compute_units == group->key.compute_units) &&
           (!*device->name || !strcmp(device->name, group->key.device));
}

static void note_reach(search *state, tsm_reach reach) {
    if (state->reach < reach) state->reach = reach;
}

static bool is_same_name(const char *a, const char *b) {
    return *a == *b && !strcmp(a, b);
}

/* Puts the question's values in a recipe's order. False unless it has the question's dimensions. */
static bool arrange_point(search *state, const tsm_recipe *layout) {
    const tsm_question *question = state->question;
    if (state->point_recipe == layout) return true;
    if (layout->dimension_count != question->count) return false;
    state->point_recipe = NULL;
    for (size_t i = 0; i < question->count; i++) {
        size_t j = 0;
        while (j < question->count && !is_same_name(layout->dimensions[i], question->shape[j].name))
            j++;
        if (j == question->count) return false;
        if (question->shape[j].word && state->asked[j].value < 0 &&
            !(layout->fixed_dimensions >> i & 1))
            return false; /* a word where a number belongs */
        state->point[i] = state->asked[j];
    }
    state->point_recipe = layout;
    return true;
}

static bool enter_group(search *state, const tsm_group *group) {
    const tsm_question *question = state->question;
    const tsm_recipe *layout = &group->plan->recipe;
    if (!arrange_point(state, layout)) return false;
    note_reach(state, TSM_REACHED_NAMES);
    state->group = group;
    state->fixed = state->exact ? UINT32_MAX : layout->fixed_dimensions;
    state->saw_family = false;
    state->slots_recipe = NULL;
    tsm_refusals_start(&state->refusals, &group->build_sets[question->wants_default]);
    return true;
}

static int64_t compute_units_of(const search *state) {
    const int64_t known = state->question->gpu->device.compute_units;
    return known ? known : state->group->key.compute_units;
}

/* Whether the build may run at the question's shape. It leaves the call bound. */
static bool try_build(search *state, const tsm_build *build, const tsm_rules *rules) {
    const tsm_recipe *recipe = build->recipe;
    if (state->slots_recipe != recipe) {
        state->slots_recipe = recipe;
        tsm_fit_gpu(build, state->question->gpu, compute_units_of(state), &state->call);
        for (size_t i = 0; i < state->question->count; i++)
            state->call.slots[TSM_SLOT_DIMENSIONS + i] = state->point[i].value;
    }
    tsm_fit_parameters(build, &state->call);
    const tsm_formula *broken = rules ? tsm_rules_broken(rules, state->call.slots) : NULL;
    if (broken) state->objection = broken->expr;
    if (broken || !tsm_fit_bind(recipe, &state->call, &state->objection)) return false;
    if (state->flags & TSM_OPERATIONS || tsm_call_is_plain(&state->call)) return true;
    state->saw_operation = true;
    return false;
}

static void choose(const search *state, const tsm_build *build) {
    const tsm_call *call = &state->call;
    const tsm_launch *launch = &call->launch;
    const tsm_image *image = build->image;
    tsm_choice *choice = state->choice;
    memcpy(choice->grid, launch->grid, sizeof choice->grid);
    memcpy(choice->block, launch->block, sizeof choice->block);
    choice->shared_bytes = launch->shared_bytes;
    choice->argument_count = (uint32_t)call->operation->plain_count;
    if (state->flags & TSM_OPERATIONS)
        choice->argument_count = (uint32_t)call->operation->passed_count;
    choice->is_plain = tsm_call_is_plain(call);
    choice->launch_count = call->launch_count;
    choice->internal_steps.first = call->first_step;
    choice->internal_steps.compiled = call->compiled_steps;
    choice->config = build->config;
    choice->code = image ? image->bytes : NULL;
    choice->code_size = image ? image->size : 0;
    const size_t first_kernel = tsm_kernels_before(call->compiled_steps, call->first_step);
    choice->function = image ? tsm_image_name(image, first_kernel) : NULL;
    choice->internal.build = build;
    choice->internal.gpu = state->question->gpu;
    choice->internal_compute_units = compute_units_of(state);
    for (size_t i = 0; i < state->question->count; i++)
        choice->internal.shape[i] = state->point[i].value;
}

static bool try_elsewhere(search *state, const tsm_entry *entry, size_t offer) {
    const tsm_build *build = entry->builds[offer];
    if (!tsm_entry_serves_others(entry, offer) ||
        tsm_refusals_has(&state->refusals, entry->members[offer]))
        return false;
    if (!try_build(state, build, entry->rules)) {
        tsm_refusals_add(&state->refusals, entry->members[offer], state->objection);
        return false;
    }
    /* The block's size is compiled into the code, as its launch bounds. */
    const int64_t shared_bytes =
        (int64_t)state->call.launch.shared_bytes + entry->static_shared_bytes;
    return state->call.block_threads == entry->threads[offer] &&
           (offer == TSM_FALLBACK || shared_bytes <= build->recipe->max_shared_bytes);
}

static bool is_in_reach(search *state, const tsm_entry *entry, size_t offer,
                        bool *is_extrapolated) {
    const tsm_shape_range *range = entry->ranges[offer];
    if (!range) return true;
    const tsm_range_verdict verdict = tsm_range_judge(
        range, state->call.slots + TSM_SLOT_DIMENSIONS, tsm_call_buffer_sizes(&state->call));
    if (verdict == TSM_RANGE_PAST_FAILURE) {
        note_reach(state, TSM_REACHED_FAILURE);
        return false;
    }
    if (verdict == TSM_RANGE_INSIDE || !entry->has_range) return true;
    if (verdict == TSM_RANGE_TOO_LARGE) {
        note_reach(state, TSM_REACHED_LARGE_BUFFER);
        return false;
    }
    note_reach(state, TSM_REACHED_EXTRAPOLATION);
    *is_extrapolated = true;
    return !(state->flags & TSM_STRICT);
}

/* Of two entries equally near, the larger shape's is taken, and then the one tuned later. */
static bool beats_best(const search *state, const tsm_entry *entry, double distance, double size) {
    const tsm_entry *best = state->best;
    if (!best || distance != state->distance) return distance < state->distance;
    if (size != state->size) return size > state->size;
    if (entry->updated != best->updated) return entry->updated > best->updated;
    return best->is_second && !entry->is_second;
}

/* Few entries come this far, so it stays out of the walk's inner loop. */
__attribute__((noinline)) static void try_entry(search *state, const tsm_entry *entry,
                                                double distance, double size) {
    const size_t offer = state->question->wants_default;
    const tsm_build *build = entry->builds[offer];
    if (!build) {
        if (entry->ranges[offer]) note_reach(state, TSM_REACHED_FAILURE);
        return;
    }
    bool is_extrapolated = false;
    if (state->exact) {
        if (!try_build(state, build, entry->rules)) return;
    } else if (!try_elsewhere(state, entry, offer) ||
               !is_in_reach(state, entry, offer, &is_extrapolated)) {
        return;
    }
    state->is_extrapolated = is_extrapolated;
    choose(state, build);
    state->best = entry;
    state->best_group = state->group;
    state->distance = distance;
    state->size = size;
}

static inline void consider(search *state, const tsm_entry *entry) {
    double distance = 0, size = 0;
    for (size_t i = 0; i < state->question->count; i++) {
        const tsm_coordinate tuned = entry->point[i], asked = state->point[i];
        if (tuned.value != asked.value && state->fixed >> i & 1) return;
        distance += (tuned.scale - asked.scale) * (tuned.scale - asked.scale);
    }
    state->saw_family = true;
    if (distance > state->distance) return;
    for (size_t i = 0; i < state->question->count; i++) size += entry->point[i].scale;
    if (beats_best(state, entry, distance, size)) try_entry(state, entry, distance, size);
}

static bool has_no_build_left(const search *state) {
    return !state->exact && state->saw_family && !state->refusals.left;
}

/* The near side comes first, so that the few entries whose formulas are worked out are close. */
static void walk_tree(search *state, const tsm_entry *entries, size_t count) {
    while (count > 1 && state->question->count) {
        const tsm_entry *root = &entries[count / 2];
        const tsm_coordinate split = root->split, asked = state->point[root->axis];
        const bool is_above = asked.value > split.value;
        const tsm_entry *near = is_above ? root + 1 : entries;
        const size_t near_count = (count - is_above) / 2;
        if (asked.value != split.value && state->fixed >> root->axis & 1) {
            entries = near;
            count = near_count;
            continue;
        }
        if (near_count > 1)
            walk_tree(state, near, near_count);
        else if (near_count)
            consider(state, near);
        const double gap = asked.scale - split.scale;
        if (gap * gap > state->distance || has_no_build_left(state)) return;
        consider(state, root);
        if (!is_above) entries = root + 1;
        count -= near_count + 1;
    }
    if (count) consider(state, entries);
}

/* False unless a winner whose region holds the shape can serve it. */
static bool take_from_regions(search *state, const tsm_group *group) {
    if (!group->regions.count || state->exact || state->question->wants_default || state->best)
        return false;
    int64_t shape[TSM_MAX_DIMENSIONS];
    for (size_t i = 0; i < state->question->count; i++) shape[i] = state->point[i].value;
    for (tsm_box_kind kind = 0; kind < TSM_BOX_KINDS; kind++) {
        const tsm_listed_region *found;
        for (size_t position = 0;
             (found = tsm_region_list_next(&group->regions, kind, shape, &position));) {
            consider(state, &group->entries[found->winner]);
            if (!state->best) continue;
            state->distance = -1; /* so that no nearer winner of another group replaces it */
            return true;
        }
    }
    return false;
}

/* An exact winner serves whatever its source. A nearest one comes only from the newest source that
 * was tuned with these words and defines: an older one may differ in its arguments. */
static void search_groups(search *state, const tsm_group *groups, size_t count, bool same_device) {
    const char *source = NULL;
    for (const tsm_group *group = groups; group < groups + count; group++) {
        if (is_same_device(group, state->question->gpu) != same_device) continue;
        if ((source && strcmp(group->key.hash, source) != 0) || !enter_group(state, group))
            continue;
        if (!take_from_regions(state, group)) walk_tree(state, group->entries, group->count);
        if (state->exact || !state->saw_family) continue;
        source = group->key.hash;
        note_reach(state, TSM_REACHED_FAMILY);
    }
}

static void describe_best(const search *state, const tsm_group *newest) {
    const tsm_entry *entry = state->best;
    const tsm_group *group = state->best_group;
    const bool is_default = state->question->wants_default;
    tsm_choice *choice = state->choice;
    choice->match = state->exact ? TSM_MATCH_EXACT : TSM_MATCH_NEAREST;
    if (is_default) choice->match = TSM_MATCH_DEFAULT;
    if (!is_same_device(group, state->question->gpu)) choice->notes |= TSM_NOTE_OTHER_DEVICE;
    if (strcmp(group->key.hash, newest->key.hash) != 0) choice->notes |= TSM_NOTE_OLDER_SOURCE;
    if (!entry->verified) choice->notes |= TSM_NOTE_UNVERIFIED;
    if (state->is_extrapolated) choice->notes |= TSM_NOTE_EXTRAPOLATED;
    choice->tuned_shape = entry->shape;
    choice->tuned_device = group->key.device;
    choice->time_us = is_default ? 0 : entry->time_us;
}

/* The default's values and launch, with no code, from the newest recipe that has the dimensions.
 * False if there is no such recipe. */
static bool take_bare_default(search *state, const tsm_index *index, const char *arch) {
    const tsm_group *groups, *newest = NULL;
    const size_t count = tsm_index_groups(index, state->question->kernel, arch, &groups);
    for (size_t i = 0; i < count; i++)
        if ((!newest || groups[i].updated > newest->updated) && enter_group(state, &groups[i]))
            newest = &groups[i];
    if (!newest || !enter_group(state, newest)) return false;
    const tsm_build *build = newest->plan->defaults[state->question->gpu->device.vendor];
    if (!build || !try_build(state, build, newest->plan->rules)) return true;
    *state->choice = (tsm_choice){TSM_MATCH_DEFAULT, .tuned_shape = "", .tuned_device = ""};
    choose(state, build);
    return true;
}

tsm_reach tsm_search_index(const tsm_index *index, const tsm_question *question,
                           tsm_choice *choice) {
    search state = {question, .flags = index->flags, .distance = INFINITY, .choice = choice};
    for (size_t i = 0; i < question->count; i++) {
        const tsm_extent *extent = &question->shape[i];
        state.asked[i] =
            tsm_coordinate_of(extent->word ? tsm_value_of(extent->word).number : extent->value);
    }
    *choice = (tsm_choice){0};
    const char *arch = question->gpu->device.arch;
    const tsm_group *groups;
    const size_t count = tsm_index_groups(index, question->kernel, arch, &groups);
    for (int pass = 0; pass < 4 && count && !state.best; pass++) {
        state.exact = pass < 2;
        search_groups(&state, groups, count, pass % 2 == 0);
    }
    if (state.best) {
        describe_best(&state, groups);
        return TSM_REACHED_CHOICE;
    }
    /* Where a range rules the default's code out, its values would be no better. */
    const bool wants_bare = question->wants_default && state.reach <= TSM_REACHED_FAMILY;
    if (wants_bare && !take_bare_default(&state, index, arch))
        take_bare_default(&state, index, NULL);
    if (choice->match) return TSM_REACHED_CHOICE;
    return state.saw_operation ? TSM_REACHED_OPERATION : state.reach;
}

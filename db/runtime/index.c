/* The order of an index, and the trees within it. */
#include "db/runtime/index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/random.h"

/* Zero lies one step below 1, and negative numbers mirror the positive ones beyond it. */
tsm_coordinate tsm_coordinate_of(int64_t value) {
    const double real = (double)value;
    return (tsm_coordinate){value, value > 0 ? log2(real) : value ? -2 - log2(-real) : -1};
}

/* The dimension over which the entries spread most. A fixed one comes first, because a search
 * never crosses from one of its values to another. Those that do not vary leave `axes`. */
static uint8_t widest_axis(uint32_t *axes, uint32_t fixed, const tsm_entry *entries, size_t count) {
    uint8_t widest = 0;
    double most = -1;
    for (uint32_t left = *axes; left; left &= left - 1) {
        const uint8_t axis = (uint8_t)__builtin_ctz(left);
        int64_t low = INT64_MAX, high = INT64_MIN;
        for (size_t i = 0; i < count; i++) {
            const int64_t value = entries[i].point[axis].value;
            low = value < low ? value : low;
            high = value > high ? value : high;
        }
        const double spread = (fabs((double)high) + 1) / (low > 0 ? (double)low + 1 : 1);
        if (low == high) {
            *axes &= ~(1u << axis);
        } else if (fixed >> axis & 1) {
            return axis;
        } else if (spread > most) {
            most = spread;
            widest = axis;
        }
    }
    return widest;
}

/* Quickselect: leaves nothing larger before the middle entry, and nothing smaller after it. */
static void place_median(tsm_entry *entries, size_t count, size_t axis, tsm_random *random) {
    const ptrdiff_t middle = (ptrdiff_t)count / 2;
    for (ptrdiff_t low = 0, high = (ptrdiff_t)count - 1; low < high;) {
        const size_t pick = (size_t)low + tsm_random_below(random, (uint64_t)(high - low + 1));
        const int64_t pivot = entries[pick].point[axis].value;
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (entries[left].point[axis].value < pivot) left++;
            while (entries[right].point[axis].value > pivot) right--;
            if (left > right) break;
            const tsm_entry moved = entries[left];
            entries[left++] = entries[right];
            entries[right--] = moved;
        }
        if (right < middle) low = left;
        if (left > middle) high = right;
    }
}

static void make_tree(uint32_t axes, uint32_t fixed, tsm_entry *entries, size_t count,
                      tsm_random *random) {
    for (; count > 1; count /= 2) {
        const uint8_t axis = widest_axis(&axes, fixed, entries, count);
        place_median(entries, count, axis, random);
        entries[count / 2].axis = axis;
        entries[count / 2].split = entries[count / 2].point[axis];
        make_tree(axes, fixed, entries + count / 2 + 1, (count - 1) / 2, random);
    }
}

static int compare_to(const tsm_group *group, const char *kernel, const char *arch) {
    const int order = strcmp(group->key.kernel, kernel);
    return order || !arch ? order : strcmp(group->key.arch, arch);
}

static int compare_groups(const void *left, const void *right) {
    const tsm_group *a = left, *b = right;
    int order = compare_to(a, b->key.kernel, b->key.arch);
    if (!order) order = (a->updated < b->updated) - (a->updated > b->updated);
    if (!order) order = strcmp(a->key.hash, b->key.hash);
    return order ? order : strcmp(a->key.device, b->key.device);
}

static bool make_build_set(tsm_group *group, size_t offer, tsm_build_set_draft *draft,
                           tsm_arena *arena) {
    for (tsm_entry *entry = group->entries; entry < group->entries + group->count; entry++)
        if (tsm_entry_serves_others(entry, offer))
            entry->members[offer] = tsm_build_set_add(draft, entry->builds[offer]);
    return tsm_build_set_finish(draft, arena, &group->build_sets[offer]);
}

static bool list_regions(tsm_group *group, tsm_arena *arena) {
    tsm_region_list *list = &group->regions;
    size_t count = 0;
    for (size_t i = 0; i < group->count; i++) count += group->entries[i].region != NULL;
    if (!count) return true;
    *list = (tsm_region_list){tsm_arena_array(arena, count, sizeof *list->items), 0,
                              group->plan->recipe.dimension_count};
    if (!list->items) return false;
    for (size_t i = 0; i < group->count; i++) {
        const tsm_entry *entry = &group->entries[i];
        int64_t shape[TSM_MAX_DIMENSIONS];
        if (!entry->region) continue;
        for (size_t j = 0; j < list->dimension_count; j++) shape[j] = entry->point[j].value;
        if (!tsm_region_list_add(list, entry->region, shape, i, arena)) return false;
    }
    tsm_region_list_finish(list);
    return true;
}

bool tsm_index_arrange(tsm_index *index) {
    tsm_build_set_draft draft = {0};
    for (size_t i = 0; i < index->group_count; i++) {
        tsm_group *group = &index->groups[i];
        const tsm_recipe *layout = &group->plan->recipe;
        for (size_t offer = 0; offer < TSM_OFFERS; offer++)
            if (!make_build_set(group, offer, &draft, &index->arena)) return false;
        if (layout->dimension_count)
            make_tree((1u << layout->dimension_count) - 1, layout->fixed_dimensions, group->entries,
                      group->count, &(tsm_random){0});
        if (!list_regions(group, &index->arena)) return false;
    }
    if (index->groups) qsort(index->groups, index->group_count, sizeof(tsm_group), compare_groups);
    return true;
}

size_t tsm_index_groups(const tsm_index *index, const char *kernel, const char *arch,
                        const tsm_group **first) {
    size_t low = 0, count = 0;
    for (size_t high = index->group_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare_to(&index->groups[middle], kernel, arch) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < index->group_count &&
           !compare_to(&index->groups[low + count], kernel, arch))
        count++;
    *first = count ? &index->groups[low] : NULL;
    return count;
}

void tsm_index_free(tsm_index *index) {
    if (!index) return;
    for (size_t i = 0; i < index->group_count; i++) free(index->groups[i].entries);
    for (size_t i = 0; i < index->image_count; i++) tsm_image_release(index->images[i]);
    free(index->groups);
    free(index->images);
    tsm_map_free(&index->image_places);
    tsm_memo_free(&index->memo);
    tsm_arena_free(&index->arena);
    free(index);
}

#include "tuner/report/total.h"

#include <math.h>
#include <string.h>

static void add_time(tsm_weighted_time *sum, double share, double recovered) {
    if (isnan(recovered) || share == 0) return;
    sum->covered += share;
    sum->taken += recovered > 0 ? share / recovered : INFINITY;
}

static void add_standing(tsm_recovery *sum, double share, const tsm_standing *standing) {
    add_time(&sum->ported, share, standing->recovered_ported);
    add_time(&sum->tuned, share, standing->recovered_tuned);
}

/* A weight goes to its own shape. If the baseline has no results there, the kernel's shapes that it
 * has share the weight equally. */
static double share_at(const tsm_catalog *catalog, const tsm_weight *weight, const char *shape) {
    size_t shape_count = 0;
    const char *last = NULL;
    for (size_t i = 0; i < catalog->entry_count; i++) {
        const tsm_key *key = &catalog->entries[i].problem.key;
        if (catalog->entries[i].device || strcmp(key->kernel, weight->kernel) != 0) continue;
        if (!strcmp(key->shape, weight->shape))
            return strcmp(key->shape, shape) ? 0 : weight->share;
        shape_count += !last || strcmp(last, key->shape) != 0;
        last = key->shape;
    }
    return shape_count ? weight->share / (double)shape_count : 0;
}

static tsm_status add_comparison(void *user, const tsm_comparison *comparison, tsm_error *error) {
    (void)error;
    tsm_total *total = user;
    const tsm_catalog *catalog = total->catalog;
    if (comparison->standings->device != catalog->devices) return TSM_OK;
    for (size_t w = 0; w < total->weights.count; w++) {
        const tsm_weight *weight = &total->weights.items[w];
        if (strcmp(weight->kernel, comparison->kernel) != 0) continue;
        const double share = share_at(catalog, weight, comparison->shape);
        if (share > 0 && !comparison->comparable) total->comparable = false;
        for (size_t i = 0; i < comparison->count; i++) {
            const tsm_standing *standing = &comparison->standings[i];
            const size_t device = (size_t)(standing->device - catalog->devices);
            add_standing(&total->devices[device], share, standing);
            add_standing(&total->kernels[w * catalog->device_count + device], share, standing);
        }
    }
    return TSM_OK;
}

tsm_status tsm_total_build(const tsm_catalog *catalog, const char *weights_path, tsm_total *total,
                           tsm_error *error) {
    *total = (tsm_total){catalog, .comparable = true};
    TSM_TRY(tsm_weights_read(weights_path, &total->weights, error));
    tsm_arena *arena = &total->weights.arena;
    total->devices = tsm_arena_array(arena, catalog->device_count, sizeof(tsm_recovery));
    total->kernels =
        tsm_arena_array(arena, total->weights.count * catalog->device_count, sizeof(tsm_recovery));
    if (!total->devices || !total->kernels) return tsm_fail_memory(error);
    return tsm_compare_each(catalog, add_comparison, total, error);
}

void tsm_total_free(tsm_total *total) {
    tsm_weights_free(&total->weights);
}

/* Puts a lookup's outcome into words. */
#include <string.h>

#include "db/runtime/search.h"
#include "tuner/base/suggest.h"

static void add_name(tsm_error *why, const char *joint, const char *name) {
    tsm_error_set(why, TSM_ERROR_NOT_FOUND, "%s%s%s", why->message, joint, name);
}

static void explain_kernel(const tsm_index *index, const char *kernel, tsm_error *why) {
    tsm_suggestion suggestion = {.word = kernel};
    for (size_t i = 0; i < index->group_count; i++)
        tsm_suggestion_offer(&suggestion, index->groups[i].key.kernel);
    tsm_error_set(why, TSM_ERROR_NOT_FOUND,
                  "the database has no tuned winner of %s (imported results are not served)",
                  kernel);
    tsm_suggestion_append(&suggestion, why);
}

static void explain_arch(const tsm_group *groups, size_t count, const char *arch, tsm_error *why) {
    tsm_error_set(why, TSM_ERROR_NOT_FOUND, "%s was not tuned for %s, only for %s",
                  groups->key.kernel, arch, groups->key.arch);
    for (size_t i = 1; i < count; i++)
        if (strcmp(groups[i].key.arch, groups[i - 1].key.arch) != 0)
            add_name(why, ", ", groups[i].key.arch);
}

static void explain_shape(const tsm_group *newest, tsm_reach reach, tsm_error *why) {
    const tsm_recipe *recipe = &newest->plan->recipe;
    const char *kernel = newest->key.kernel, *joint = " ";
    static const char *const causes[TSM_REACHED_CHOICE] = {
        [TSM_REACHED_FAMILY] =
            "each breaks a constraint or a limit here, is stale or withdrawn, or "
            "serves its own shape only",
        [TSM_REACHED_FAILURE] = "it lies past the last good shape on the way to one where the code "
                                "failed",
        [TSM_REACHED_LARGE_BUFFER] =
            "a buffer reaches 2^31 elements, and none so large was verified",
        [TSM_REACHED_EXTRAPOLATION] = "it is outside the verified range, and the store is strict",
        [TSM_REACHED_OPERATION] =
            "none that fits is one plain launch, and the store was opened without TSM_OPERATIONS"};
    if (causes[reach]) {
        tsm_error_set(why, TSM_ERROR_NOT_FOUND, "no winner of %s serves this shape: %s", kernel,
                      causes[reach]);
        return;
    }
    if (reach == TSM_REACHED_NAMES)
        tsm_error_set(why, TSM_ERROR_NOT_FOUND,
                      "%s was not tuned with these values, which must match exactly:", kernel);
    else
        tsm_error_set(why, TSM_ERROR_NOT_FOUND, "a shape of %s must give %s", kernel,
                      recipe->dimension_count ? "values to" : "no values");
    for (size_t i = 0; i < recipe->dimension_count; i++) {
        if (reach == TSM_REACHED_NAMES && !(recipe->fixed_dimensions >> i & 1)) continue;
        add_name(why, joint, recipe->dimensions[i]);
        joint = ", ";
    }
}

static void explain(const tsm_index *index, const tsm_question *question, tsm_error *why) {
    const char *kernel = question->kernel, *arch = question->gpu->device.arch;
    const tsm_group *anywhere, *here;
    const size_t count = tsm_index_groups(index, kernel, NULL, &anywhere);
    tsm_choice choice;
    const tsm_reach reach = tsm_search_index(index, question, &choice);
    if (reach == TSM_REACHED_CHOICE)
        tsm_error_set(why, TSM_OK, "%s match: %s, tuned at %s on %s%s",
                      choice.match == TSM_MATCH_EXACT ? "exact" : "nearest", choice.config,
                      choice.tuned_shape, choice.tuned_device,
                      choice.notes & TSM_NOTE_EXTRAPOLATED ? ", extrapolated" : "");
    else if (!count)
        explain_kernel(index, kernel, why);
    else if (!tsm_index_groups(index, kernel, arch, &here))
        explain_arch(anywhere, count, arch, why);
    else
        explain_shape(here, reach, why);
}

void tsm_lookup_explain(const tsm_store *store, const char *kernel, const tsm_gpu *gpu,
                        const tsm_extent *shape, size_t count, tsm_message *message) {
    const tsm_question question = {kernel, gpu, shape, count};
    tsm_error why = {.message = TSM_UNSOUND_QUESTION};
    if (store && tsm_question_is_sound(&question)) explain(store->index, &question, &why);
    tsm_refuse(TSM_NO_MATCH, why.message, message);
}

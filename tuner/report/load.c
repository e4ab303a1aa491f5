/* Reads a comparison's winners and trials out of the databases. */
#include <math.h>
#include <string.h>

#include "tuner/report/comparison.h"

typedef struct loading {
    tsm_comparison *comparison;
    tsm_standing *standing;
    tsm_map by_config; /* the same problem may stand in several databases */
    bool stored_winner;
} loading;

static tsm_hash hash_of(const char *config) {
    tsm_hash hash = {0};
    tsm_hash_add_string(&hash, config);
    return hash;
}

static tsm_status add_trial(loading *self, const char *config, const tsm_trial *trial,
                            tsm_error *error) {
    tsm_trial_set *set = &self->comparison->trials;
    if (tsm_map_get(&self->by_config, hash_of(config), NULL)) return TSM_OK;
    if (!tsm_map_put(&self->by_config, hash_of(config), set->count)) return tsm_fail_memory(error);
    self->standing->trial_count++;
    self->standing->ok_count += trial->verdict == TSM_TRIAL_OK;
    return tsm_trial_set_add(set, config, trial, error);
}

/* A run that was killed has trials but no winner; its fastest stands in. */
static tsm_status stand_in(loading *self, const tsm_db_trial *trial, tsm_error *error) {
    tsm_db_winner *winner = &self->standing->winner;
    tsm_arena *arena = &self->comparison->arena;
    if (!winner->provenance.method) {
        winner->provenance = (tsm_provenance){
            "", "", tsm_arena_copy(arena, trial->provenance.method),
            tsm_arena_copy(arena, trial->provenance.origin), trial->provenance.verified};
        if (!winner->provenance.method || !winner->provenance.origin) return tsm_fail_memory(error);
    }
    if (strcmp(trial->provenance.method, winner->provenance.method) != 0 ||
        !tsm_trial_can_win(&trial->trial) || trial->trial.timing.time_us >= winner->timing.time_us)
        return TSM_OK;
    winner->timing = trial->trial.timing;
    winner->resources = trial->trial.resources;
    winner->config = tsm_arena_copy(arena, trial->config);
    return winner->config ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status visit_trial(void *user, const tsm_db_trial *trial, tsm_error *error) {
    loading *self = user;
    if (!self->stored_winner) TSM_TRY(stand_in(self, trial, error));
    if (!strcmp(trial->provenance.method, self->standing->winner.provenance.method))
        return add_trial(self, trial->config, &trial->trial, error);
    self->standing->other_method_count++;
    return TSM_OK;
}

static tsm_status read_winner(tsm_comparison *comparison, const tsm_catalog_entry *entry,
                              tsm_db_winner *winner, tsm_error *error) {
    const tsm_winner_kind kind = tsm_winner_kind_of(comparison->catalog->objective, false);
    const tsm_status status = tsm_db_get_winner_of_kind(entry->db, entry->problem.id, kind,
                                                        &comparison->arena, winner, error);
    if (status != TSM_ERROR_NOT_FOUND || kind == TSM_WINNER_BEST) return status;
    return tsm_db_get_winner(entry->db, entry->problem.id, &comparison->arena, winner, error);
}

static tsm_status choose_entry(loading *self, const tsm_catalog_entry *entries, size_t count,
                               tsm_error *error) {
    tsm_standing *standing = self->standing;
    for (size_t i = 0; i < count; i++) {
        const tsm_status status =
            read_winner(self->comparison, &entries[i], &standing->winner, error);
        if (status == TSM_ERROR_NOT_FOUND) continue;
        standing->entry = &entries[i];
        self->stored_winner = true;
        return status;
    }
    standing->entry = entries;
    standing->winner = (tsm_db_winner){
        .timing = TSM_TIMING_NONE, .resources = TSM_RESOURCES_UNKNOWN, .default_time_us = NAN};
    return TSM_OK;
}

static tsm_status load_device(loading *self, const tsm_catalog_entry *entries, size_t count,
                              tsm_error *error) {
    tsm_standing *standing = self->standing;
    tsm_db_winner *winner = &standing->winner;
    standing->device = &self->comparison->catalog->devices[entries->device];
    standing->first_trial = self->comparison->trials.count;
    TSM_TRY(choose_entry(self, entries, count, error));
    for (const tsm_catalog_entry *entry = entries; entry < entries + count; entry++)
        if (!strcmp(entry->problem.key.hash, standing->entry->problem.key.hash))
            TSM_TRY(tsm_db_each_trial(entry->db, entry->problem.id, visit_trial, self, error));
    if (!winner->provenance.method) winner->provenance = (tsm_provenance){"", "", "", TSM_MEASURED};
    if (!winner->config) return TSM_OK;

    /* A published database has the winner alone. The final race's time overrules the trial's. */
    const tsm_trial as_trial = {TSM_TRIAL_OK, winner->timing, winner->resources};
    TSM_TRY(add_trial(self, winner->config, &as_trial, error));
    tsm_map_get(&self->by_config, hash_of(winner->config), &standing->winner_trial);
    tsm_set_trial *trial = &self->comparison->trials.trials[standing->winner_trial];
    if (trial->verdict == TSM_TRIAL_OK) trial->time_us = winner->timing.time_us;
    return TSM_OK;
}

tsm_status tsm_comparison_load(tsm_comparison *comparison, size_t first_entry, size_t end_entry,
                               tsm_error *error) {
    const tsm_catalog_entry *entries = comparison->catalog->entries;
    comparison->kernel = entries[first_entry].problem.key.kernel;
    comparison->shape = entries[first_entry].problem.key.shape;
    comparison->standings =
        tsm_arena_array(&comparison->arena, end_entry - first_entry, sizeof(tsm_standing));
    if (!comparison->standings) return tsm_fail_memory(error);
    for (size_t first = first_entry, end = first; first < end_entry; first = end) {
        while (end < end_entry && entries[end].device == entries[first].device) end++;
        loading self = {comparison, &comparison->standings[comparison->count++]};
        const tsm_status status = load_device(&self, entries + first, end - first, error);
        tsm_map_free(&self.by_config);
        TSM_TRY(status);
    }
    return TSM_OK;
}

#include "tuner/cover/rule.h"

#include "tuner/cover/predict.h"

static bool has_box(const tsm_cover_rule *rule, size_t candidate) {
    for (size_t kind = 0; kind < TSM_BOX_KINDS; kind++)
        for (size_t i = 0; i < rule->partitions[kind].count; i++)
            if (rule->partitions[kind].candidates[i] == candidate) return true;
    return false;
}

static tsm_status learn(tsm_evidence *evidence, size_t most_binaries, tsm_arena *arena,
                        tsm_cover_rule *rule, tsm_error *error) {
    tsm_costs costs;
    tsm_chosen chosen;
    TSM_TRY(tsm_predict_times(evidence, error));
    TSM_TRY(tsm_costs_of(evidence, arena, &costs, error));
    tsm_choose_candidates(&costs, most_binaries, &chosen);
    for (tsm_box_kind kind = 0; kind < TSM_BOX_KINDS && costs.items[kind]; kind++)
        TSM_TRY(
            tsm_partition_range(evidence, &costs, kind, &chosen, &rule->partitions[kind], error));
    for (size_t i = 0; i < chosen.count; i++)
        if (has_box(rule, chosen.candidates[i]))
            rule->chosen.candidates[rule->chosen.count++] = chosen.candidates[i];
    return TSM_OK;
}

tsm_status tsm_learn_rule(tsm_evidence *evidence, size_t most_binaries, tsm_cover_rule *rule,
                          tsm_error *error) {
    tsm_arena arena = {0};
    *rule = (tsm_cover_rule){0};
    const tsm_status status = learn(evidence, most_binaries, &arena, rule, error);
    tsm_arena_free(&arena);
    return status;
}

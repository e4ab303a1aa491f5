#include "db/runtime/build_set.h"

#include <string.h>

enum { MOST_SLOTS = 32 }; /* a formula that reads more rules out its own build alone */

static size_t words_of(const tsm_build_set *set) {
    return (set->count + 63) / 64;
}

uint16_t tsm_build_set_add(tsm_build_set_draft *draft, tsm_build *build) {
    tsm_build_set *set = &draft->set;
    if (build->member < set->count && draft->builds[build->member] == build) return build->member;
    if (set->count == TSM_BUILD_SET_LIMIT) {
        set->has_unlisted = true;
        return TSM_UNLISTED;
    }
    draft->builds[set->count] = build;
    return build->member = (uint16_t)set->count++;
}

/* Trait 0 is the recipe alone. */
static bool agree(const tsm_build *a, const tsm_build *b, size_t trait) {
    return a->recipe == b->recipe &&
           (!trait || a->values[trait - 1].number == b->values[trait - 1].number);
}

static bool relate(const tsm_build *const *builds, size_t member, tsm_arena *arena,
                   tsm_build_set *set) {
    const size_t traits = 1 + builds[member]->recipe->parameter_count;
    uint64_t **sets = set->alike[member] = tsm_arena_array(arena, traits, sizeof *sets);
    if (!sets) return false;
    for (size_t trait = 0; trait < traits; trait++) {
        size_t first = 0;
        while (!agree(builds[first], builds[member], trait)) first++;
        sets[trait] = first < member ? set->alike[first][trait]
                                     : tsm_arena_array(arena, words_of(set), sizeof(uint64_t));
        if (!sets[trait]) return false;
        sets[trait][member / 64] |= UINT64_C(1) << member % 64;
    }
    return true;
}

bool tsm_build_set_finish(tsm_build_set_draft *draft, tsm_arena *arena, tsm_build_set *set) {
    *set = draft->set;
    draft->set = (tsm_build_set){0};
    bool whole = (set->alike = tsm_arena_array(arena, set->count, sizeof *set->alike));
    for (size_t i = 0; i < set->count && whole; i++) whole = relate(draft->builds, i, arena, set);
    return whole;
}

void tsm_refusals_start(tsm_refusals *refusals, const tsm_build_set *set) {
    refusals->set = set;
    refusals->last_formula = NULL;
    refusals->left = set->count + set->has_unlisted;
    memset(refusals->members, 0, sizeof refusals->members);
}

static void rule_out(tsm_refusals *refusals, size_t word, uint64_t members) {
    refusals->left -= (size_t)__builtin_popcountll(members & ~refusals->members[word]);
    refusals->members[word] |= members;
}

/* False for a formula that reads too many to list. */
static bool note_parameters(tsm_refusals *refusals, const tsm_expr *formula) {
    size_t slots[MOST_SLOTS];
    if (formula == refusals->last_formula) return true;
    const size_t count = tsm_expr_list_slots(formula, slots, MOST_SLOTS);
    if (count > MOST_SLOTS) return false;
    refusals->last_formula = formula;
    refusals->last_parameters = 0;
    for (size_t i = 0; i < count; i++)
        if (slots[i] >= TSM_SLOT_PARAMETERS)
            refusals->last_parameters |= UINT64_C(1) << (slots[i] - TSM_SLOT_PARAMETERS);
    return true;
}

void tsm_refusals_add(tsm_refusals *refusals, size_t member, const tsm_expr *formula) {
    if (member == TSM_UNLISTED) return;
    if (!formula || !note_parameters(refusals, formula)) {
        rule_out(refusals, member / 64, UINT64_C(1) << member % 64);
        return;
    }
    uint64_t *const *sets = refusals->set->alike[member];
    for (size_t word = 0; word < words_of(refusals->set); word++) {
        uint64_t members = sets[0][word];
        for (uint64_t read = refusals->last_parameters; read; read &= read - 1)
            members &= sets[1 + __builtin_ctzll(read)][word];
        if (members) rule_out(refusals, word, members);
    }
}

/* The distinct builds that a group offers to other shapes, and which of them agree in each
 * parameter. A formula that refuses one build at a shape refuses all that agree with it in what the
 * formula reads, so a search works it out once for them all. */
#ifndef TSM_RUNTIME_BUILD_SET_H
#define TSM_RUNTIME_BUILD_SET_H

#include "db/runtime/build.h"

/* Builds past the limit are unlisted: a search tries one whenever it meets it. */
enum { TSM_BUILD_SET_LIMIT = 1024, TSM_UNLISTED = TSM_BUILD_SET_LIMIT };

typedef struct tsm_build_set {
    size_t count;
    bool has_unlisted;
    /* For each member, sets of members with a bit each: those of its recipe, and then, for each
     * parameter, those of them with its value. */
    uint64_t ***alike;
} tsm_build_set;

/* Collects a set's builds. Start with it zeroed. */
typedef struct tsm_build_set_draft {
    tsm_build_set set;
    const tsm_build *builds[TSM_BUILD_SET_LIMIT];
} tsm_build_set_draft;

/* Returns the build's number as a member, or TSM_UNLISTED. */
uint16_t tsm_build_set_add(tsm_build_set_draft *draft, tsm_build *build);

/* Leaves the draft empty for the next set. False when memory runs out. */
bool tsm_build_set_finish(tsm_build_set_draft *draft, tsm_arena *arena, tsm_build_set *set);

/* The members that one search has ruled out. */
typedef struct tsm_refusals {
    const tsm_build_set *set;
    size_t left; /* 0 once no build is left */
    uint64_t members[TSM_BUILD_SET_LIMIT / 64];
    const tsm_expr *last_formula; /* one constraint tends to refuse build after build */
    uint64_t last_parameters;     /* a bit for each that it reads */
} tsm_refusals;

void tsm_refusals_start(tsm_refusals *refusals, const tsm_build_set *set);

/* Rules out a member, and all that `formula` would refuse too, unless that is NULL. */
void tsm_refusals_add(tsm_refusals *refusals, size_t member, const tsm_expr *formula);

static inline bool tsm_refusals_has(const tsm_refusals *refusals, size_t member) {
    return member != TSM_UNLISTED && refusals->members[member / 64] >> member % 64 & 1;
}

#endif

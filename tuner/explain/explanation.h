/* Why one configuration is fast or slow on one target: counts, and findings in words. It predicts
 * no times. */
#ifndef TSM_EXPLAIN_EXPLANATION_H
#define TSM_EXPLAIN_EXPLANATION_H

#include "tuner/base/phrase.h"
#include "tuner/explain/residency.h"
#include "tuner/explain/trace.h"
#include "tuner/model/problem.h"

typedef enum tsm_finding_kind {
    TSM_FINDING_BANK_CONFLICT,
    TSM_FINDING_PADDING,
    TSM_FINDING_PADDING_WARNING,
    TSM_FINDING_COALESCING,
    TSM_FINDING_IDLE_LANES,
    TSM_FINDING_SPILLS,
    TSM_FINDING_OCCUPANCY,
    TSM_FINDING_LAST_WAVE,
    TSM_FINDING_ACCESS_WIDTH,
    TSM_FINDING_MATRIX,
    TSM_FINDING_LIMITATION, /* of the counting itself */
    TSM_FINDING_KINDS
} tsm_finding_kind;

typedef struct tsm_line_finding {
    tsm_finding_kind kind;
    tsm_code_place place; /* the kernel's own line, for what concerns all of it */
    bool is_loss;         /* it names a cost, and not just a fact */
    bool is_guess;
    const char *text;
    struct tsm_line_finding *next;
} tsm_line_finding;

/* One kernel of the operation, at its first launch. */
typedef struct tsm_step_explanation {
    const char *kernel;
    size_t step;
    tsm_launch launch;
    uint32_t launch_count, block[3]; /* the block that was followed */
    tsm_resources resources;
    tsm_residency residency;
    tsm_code_place place;
    const char *listing;
    tsm_trace *trace; /* NULL for a target with no rules for its memory */
} tsm_step_explanation;

/* A zeroed one is empty. It borrows the problem's spec. */
typedef struct tsm_explanation {
    tsm_arena arena;
    tsm_phrases phrases;
    tsm_problem problem;
    tsm_config config;
    const char *compiler;
    tsm_verdict verdict;
    const char *message; /* why it failed, or NULL */
    tsm_step_explanation *steps;
    size_t step_count;
    tsm_line_finding *findings; /* by file and line */
} tsm_explanation;

/* Of one block of each step, added up. NaN where nothing was counted. */
typedef struct tsm_explained_figures {
    double bank_conflicts, shared_passes, global_sectors, fewest_global_sectors;
    double wide_fraction;        /* of global bytes, in accesses of 16 */
    double active_lane_fraction; /* over all vector instructions */
    double matrix_instructions;
    double occupancy, spill_bytes, wave_waste; /* the worst of any step */
    bool is_partial;                           /* some accesses were not counted */
    bool is_exact;                             /* no part of these is a guess or left out */
} tsm_explained_figures;

void tsm_explanation_free(tsm_explanation *explanation);

tsm_explained_figures tsm_explanation_figures(const tsm_explanation *explanation);

/* The order of findings, in which the spec's own source comes first. */
bool tsm_place_comes_before(const tsm_explanation *explanation, tsm_code_place a, tsm_code_place b);

/* Adds a copy, after those of the same line. The text is borrowed. */
void tsm_explanation_add(tsm_explanation *explanation, tsm_line_finding finding, const char *text);

const char *tsm_finding_kind_name(tsm_finding_kind kind);

/* One object. `key` is NULL at the top level. */
void tsm_explanation_json(const tsm_explanation *explanation, bool with_code, tsm_text *json,
                          const char *key);

#endif

/* A spec at one shape on one device: the unit of tuning. It works the spec's expressions out. */
#ifndef TSM_MODEL_PROBLEM_H
#define TSM_MODEL_PROBLEM_H

#include "tuner/model/space.h"
#include "tuner/model/spec.h"
#include "tuner/operation/call.h"

#define TSM_MAX_BUFFER_BYTES (INT64_C(1) << 38)

/* It borrows the spec and the shape's words, and owns nothing. */
typedef struct tsm_problem {
    const tsm_spec *spec;
    tsm_shape shape;
    tsm_device device;
    int64_t slots[TSM_SLOT_COUNT]; /* the device's and the shape's are set */
} tsm_problem;

/* What a result is stored under. */
typedef struct tsm_key {
    const char *kernel, *hash, *shape, *arch, *device;
    int64_t compute_units;
} tsm_key;

void tsm_problem_init(tsm_problem *problem, const tsm_spec *spec, const tsm_shape *shape,
                      const tsm_device *device);

/* The one function that builds a key. Its strings live in `arena` or belong to the problem. */
tsm_status tsm_problem_key(const tsm_problem *problem, tsm_arena *arena, tsm_key *key,
                           tsm_error *error);

tsm_status tsm_problem_space(const tsm_problem *problem, tsm_space **space, tsm_error *error);

/* Whether the constraints hold, with no need of a space. */
bool tsm_problem_allows(const tsm_problem *problem, const tsm_config *config);

/* The first constraint that does not hold, or NULL. */
const tsm_formula *tsm_problem_forbids(const tsm_problem *problem, const tsm_config *config);

/* The spec's default for this vendor. False if it has none, or the constraints forbid it here. */
bool tsm_problem_default(const tsm_problem *problem, tsm_config *config);

/* `fallback` is the value of a formula that was left out. `config` may be NULL for a formula that
 * uses no parameter. An error names the file, the line and the values. */
tsm_status tsm_problem_evaluate(const tsm_problem *problem, const tsm_config *config,
                                const tsm_formula *formula, int64_t fallback, int64_t *value,
                                tsm_error *error);
tsm_status tsm_problem_evaluate_real(const tsm_problem *problem, const tsm_config *config,
                                     const tsm_formula *formula, double fallback, double *value,
                                     tsm_error *error);

bool tsm_formula_uses_parameters(const tsm_formula *formula);

/* Adds the formula's place, text and values to the cause in `error`. Returns TSM_ERROR_REFUSED if
 * the configuration had a part in it, and otherwise TSM_ERROR_INPUT. */
tsm_status tsm_problem_blame(const tsm_problem *problem, const tsm_config *config,
                             const tsm_formula *formula, tsm_error *error);

/* Binds the tuned operation, or another part. The call borrows from the problem.
 * TSM_ERROR_REFUSED: this configuration cannot be launched, such as with a grid of 0, a block past
 * the device's limit or a division by zero. The call's slots are set even so.
 * TSM_ERROR_INPUT: no configuration could be, such as with a buffer past the size limit. */
tsm_status tsm_problem_bind(const tsm_problem *problem, const tsm_config *config, tsm_call *call,
                            tsm_error *error);
tsm_status tsm_problem_bind_part(const tsm_problem *problem, tsm_part part,
                                 const tsm_config *config, tsm_call *call, tsm_error *error);

/* The bounds that the buffer at this position is filled between, which are equal for a constant. */
tsm_status tsm_problem_fill(const tsm_problem *problem, size_t index, double *low, double *high,
                            tsm_error *error);

/* Appends the recipe of one of the spec's operations. */
void tsm_problem_recipe(const tsm_problem *problem, tsm_part part, tsm_text *text);

/* The spec's `work`; NaN for what it does not state. */
void tsm_problem_work(const tsm_problem *problem, const tsm_config *config, double *flops,
                      double *bytes);

#endif

/* Rules: the part of a spec that chooses among results without changing them, and so is no part of
 * their key. Every run stores them, and all of the kernel's winners obey the latest. They are text,
 * an item a line, with tabs between fields. A reader skips lines of a kind that it does not know.
 *
 *   arguments   HASH                       of their names, order, types, sizes and roles
 *   dimension   NAME number|word
 *   parameter   NAME number|word VALUE...
 *   default     VENDOR CONFIG
 *   verify      default                    where the default gives the expected outputs
 *   constraint  FORMULA
 *   check       SHAPE
 *
 * Dimensions and parameters come before any formula. */
#ifndef TSM_DB_RULES_H
#define TSM_DB_RULES_H

#include "db/range.h"
#include "tuner/model/problem.h"
#include "tuner/operation/recipe.h"

typedef struct tsm_listed_values {
    int64_t *numbers; /* sorted */
    size_t count;
} tsm_listed_values;

/* Rules as one recipe sees them: its order of dimensions and parameters is used throughout. */
typedef struct tsm_rules {
    const char *hash, *former_hash, *spec_path; /* of the spec that they come from */
    uint64_t checksum;                          /* of the text */
    const char *arguments;
    bool names_differ; /* in dimensions or parameters; then nothing below is set */
    tsm_listed_values *values;
    const char *defaults[TSM_VENDOR_COUNT]; /* NULL where the spec has none */
    bool verifies_against_default;
    tsm_formula *constraints;
    size_t constraint_count;
    tsm_point *check_shapes;
    size_t check_shape_count;
} tsm_rules;

void tsm_rules_format(const tsm_spec *spec, tsm_text *text);

/* A winner keeps this, and races again once it changes. */
tsm_status tsm_rules_checksum(const tsm_spec *spec, int64_t *checksum, tsm_error *error);

void tsm_rules_hash_arguments(const tsm_spec *spec, char hash[TSM_HASH_TEXT_SIZE]);

/* The parts live in `arena`. The hashes, the path and the checksum are left for the caller to set.
 */
tsm_status tsm_rules_parse(const char *text, const tsm_recipe *recipe, tsm_arena *arena,
                           tsm_rules *rules, tsm_error *error);

/* The first constraint that does not hold, or NULL. */
const tsm_formula *tsm_rules_broken(const tsm_rules *rules, const int64_t *slots);

/* Whether each parameter's slot holds one of its listed values. */
bool tsm_rules_list_values(const tsm_rules *rules, const tsm_recipe *recipe, const int64_t *slots);

/* Whether a default that was stored with a winner is still the spec's. `rules` may be NULL. */
bool tsm_rules_keep_default(const tsm_rules *rules, tsm_vendor vendor, const char *config);

/* Reads canonical text that sets exactly these names. Other text is TSM_ERROR_INPUT. */
tsm_status tsm_numbers_parse(const char *text, const char *const *names, size_t count,
                             int64_t *numbers, tsm_error *error);

#endif

/* Where a stored winner may serve: the rules that it obeys, and the probes of its binary. The
 * library reads these piece by piece, and everything else through tsm_db_winner_scope. */
#ifndef TSM_DB_SCOPE_H
#define TSM_DB_SCOPE_H

#include "db/db.h"
#include "db/rules.h"

/* The rules that a problem's winners obey, in `arena`. NULL where only release 0.1 tuned it. */
tsm_status tsm_db_read_rules(tsm_db *db, const tsm_key *key, const char *spec_path,
                             const tsm_recipe *recipe, tsm_arena *arena, const tsm_rules **rules,
                             tsm_error *error);

/* What rules need to know of a winner, besides its slots. */
typedef struct tsm_winner_terms {
    const char *hash, *arguments, *check;
    const char *default_config; /* NULL or "" where there is none */
} tsm_winner_terms;

/* Why nothing of the result serves, not even its default; or NULL. `rules` may be NULL. */
const char *tsm_rules_reject_source(const tsm_rules *rules, const tsm_winner_terms *terms);

/* Why the winner serves no shape, or NULL. The slots hold its device, shape and configuration. */
const char *tsm_rules_withdraw(const tsm_rules *rules, const tsm_recipe *recipe,
                               const tsm_winner_terms *terms, const int64_t *slots);

/* A binary, and a shape whose fixed dimensions it was compiled for. */
typedef struct tsm_probe_subject {
    tsm_key key; /* its shape and device are not used */
    const char *config, *check;
    uint64_t code; /* the binary's checksum */
    const char *const *dimensions;
    size_t dimension_count;
    uint32_t fixed_dimensions;
    tsm_point point;
    int64_t since; /* a probe from before this instant is not current */
} tsm_probe_subject;

/* Replaces `probes` with the binary's own, and with the failures of its configuration in trials and
 * in other binaries. The caller frees the items. */
tsm_status tsm_db_read_probes(tsm_db *db, const tsm_probe_subject *subject, tsm_probes *probes,
                              tsm_error *error);

/* A check shape that was added after the binary was probed counts as failed until it is tried. */
tsm_status tsm_probes_add_untried(tsm_probes *probes, const tsm_probe_subject *subject,
                                  const tsm_rules *rules, tsm_error *error);

/* Replaces the binary's probe at this shape, which is canonical text. */
tsm_status tsm_db_put_probe(tsm_db *db, const tsm_probe_subject *subject, const char *shape,
                            const tsm_probe *probe, const char *message, tsm_error *error);

static inline const char *tsm_probe_outcome_name(tsm_probe_outcome outcome) {
    static const char *const names[] = {"passed", "unproven", "skipped", "failed"};
    return names[outcome];
}

/* Its parts live in the arena that it was read into. */
typedef struct tsm_winner_scope {
    const char *withdrawn; /* a constant string that says why it serves no shape, or NULL */
    bool has_range;        /* false for a winner from format 1, which only failures limit */
    bool exact_only;
    tsm_shape_range range;
    const tsm_recipe *recipe; /* NULL for an imported winner, which has no scope */
    const tsm_rules *rules;   /* or NULL */
    const int64_t *slots;     /* of its device, shape and configuration */
} tsm_winner_scope;

/* The winner may come from another database; the rules and probes are those of `db`. */
tsm_status tsm_db_winner_scope(tsm_db *db, const tsm_db_problem *problem,
                               const tsm_db_winner *winner, tsm_arena *arena,
                               tsm_winner_scope *scope, tsm_error *error);

#endif

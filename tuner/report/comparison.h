/* One kernel at one shape, compared across devices. A figure that is missing is NaN. */
#ifndef TSM_REPORT_COMPARISON_H
#define TSM_REPORT_COMPARISON_H

#include "tuner/report/catalog.h"
#include "tuner/report/explained.h"
#include "tuner/report/trial_set.h"

/* How one device did. Its trials are those of the winner's source and timing method. */
typedef struct tsm_standing {
    const tsm_catalog_device *device;
    const tsm_catalog_entry *entry;
    tsm_db_winner winner; /* `config` is NULL if no trial passed; the provenance is always set */
    size_t winner_trial, first_trial, trial_count;
    size_t ok_count, other_method_count;
    tsm_map by_identity;

    double gain; /* the default's time over the winner's */
    double flops_per_second, bytes_per_second;
    double peak_flops, peak_bytes, roofline_fraction;
    const char *bound;                        /* "compute", "memory" or NULL */
    double recovered_ported, recovered_tuned; /* of the baseline's speed */
    double costed_time_us, cost_per_million, break_even_price;
    double portable_fraction;
} tsm_standing;

/* One device's winner on another. */
typedef struct tsm_winner_transfer {
    bool measured;
    tsm_verdict verdict;
    double time_us;
    double fraction;     /* of the best speed there; 0 if it failed */
    const char *command; /* that would measure it */
} tsm_winner_transfer;

typedef enum tsm_remark_kind {
    TSM_REMARK_NOT_COMPARABLE,
    TSM_REMARK_NOTE,
    TSM_REMARK_MISSING,
    TSM_REMARK_REASON, /* why winners differ */
    TSM_REMARK_FINDING /* of explain, at a source line */
} tsm_remark_kind;

typedef struct tsm_remark {
    tsm_remark_kind kind;
    const char *text;
    const char *command; /* or NULL */
    struct tsm_remark *next;
} tsm_remark;

typedef struct tsm_comparison {
    tsm_arena arena;
    const tsm_catalog *catalog;
    const char *kernel, *shape;
    double flops, bytes;
    const char *work_type;
    tsm_trial_set trials;

    tsm_standing *standings; /* the baseline comes first */
    size_t count;
    tsm_winner_transfer *transfers;  /* from * count + to */
    const char *cost_basis;          /* the name of the figure that costs follow from */
    const tsm_standing *price_basis; /* the first with a price, which the others break even with */
    const tsm_standing *cheapest;    /* NULL unless two have a cost */

    const char *portable; /* the best single configuration, or NULL if none passed everywhere */
    size_t portable_trial;
    double worst_fraction;

    bool comparable;
    tsm_remark *remarks;
    const tsm_explained *explained; /* or NULL */
} tsm_comparison;

typedef tsm_status tsm_comparison_visitor(void *user, const tsm_comparison *comparison,
                                          tsm_error *error);

/* Builds each kernel's comparison at each shape. One is valid during the call alone. */
tsm_status tsm_compare_each(const tsm_catalog *catalog, tsm_comparison_visitor *visit, void *user,
                            tsm_error *error);

/* Whether the devices' winners disagree on the parameter. */
bool tsm_comparison_differs(const tsm_comparison *comparison, size_t parameter);

/* The steps of building one. */
tsm_status tsm_comparison_load(tsm_comparison *comparison, size_t first_entry, size_t end_entry,
                               tsm_error *error);
tsm_status tsm_comparison_remark(tsm_comparison *comparison, tsm_error *error);

#endif

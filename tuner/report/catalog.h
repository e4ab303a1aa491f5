/* The problems of one or several databases, lined up by kernel and shape, and their devices. */
#ifndef TSM_REPORT_CATALOG_H
#define TSM_REPORT_CATALOG_H

#include "db/db.h"

typedef struct tsm_catalog_device {
    const char *label; /* the name, and more where two devices share it */
    const char *brief; /* the label without the maker's and the range's names */
    const char *name, *arch;
    int64_t compute_units;
    double price; /* per hour, or NaN */
} tsm_catalog_device;

typedef struct tsm_catalog_entry {
    tsm_db_problem problem;
    tsm_db *db;
    const char *path; /* of the database */
    size_t device;
} tsm_catalog_entry;

typedef struct tsm_catalog_options {
    const char *const *paths;
    size_t path_count;
    tsm_db_filter filter;
    const char *baseline;      /* a device; NULL takes the first of NVIDIA's, or else the first */
    const char *const *prices; /* DEVICE=RATE */
    size_t price_count;
    tsm_objective objective;
} tsm_catalog_options;

typedef struct tsm_catalog {
    tsm_arena arena;
    tsm_objective objective; /* whose winners are compared, where a device has them */
    tsm_db **databases;
    size_t database_count;
    tsm_catalog_device *devices; /* the baseline comes first */
    size_t device_count, device_capacity;
    tsm_catalog_entry *entries; /* by kernel, shape and device; then measured and newest first */
    size_t entry_count, entry_capacity;
} tsm_catalog;

/* TSM_ERROR_NOT_FOUND if nothing matches. Close the catalog whatever the status. */
tsm_status tsm_catalog_open(const tsm_catalog_options *options, tsm_catalog *catalog,
                            tsm_error *error);
void tsm_catalog_close(tsm_catalog *catalog);

/* The position after the last entry that has the kernel and shape of the one at `first`. */
size_t tsm_catalog_group_end(const tsm_catalog *catalog, size_t first);

/* A device's name without the maker's and the range's. */
const char *tsm_without_brands(const char *label);

#endif

/* What an import is given, and what it reports. */
#ifndef TSM_EXCHANGE_IMPORT_TYPES_H
#define TSM_EXCHANGE_IMPORT_TYPES_H

#include "db/db.h"

/* Each overrides what a file says. NULL, or 0, leaves it to the file. */
typedef struct tsm_import_options {
    const char *kernel, *shape, *device, *arch;
    const char *default_config; /* some or all of its settings */
    const char *work_type;
    double flops, bytes;
    void (*warn)(void *user, const char *message); /* states each guess; may be NULL */
    void *user;
} tsm_import_options;

/* What one file held of one problem. */
typedef struct tsm_imported {
    const char *path, *format;
    tsm_key key;
    int64_t trials, ok;
    int64_t added;    /* those that the database did not have */
    const char *best; /* the problem's best imported configuration, or NULL */
    double time_us;
    struct tsm_imported *next;
} tsm_imported;

#endif

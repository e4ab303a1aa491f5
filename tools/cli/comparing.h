/* The options that compare and report share, and the catalog that they select. */
#ifndef TSM_CLI_COMPARING_H
#define TSM_CLI_COMPARING_H

#include "tools/cli/stored.h"
#include "tuner/report/explainer.h"

typedef struct tsm_comparing {
    tsm_words databases, prices, targets;
    const char *shape, *baseline, *weights, *objective;
    int64_t most_explained;
    tsm_explainer_options explaining; /* its targets live in the catalog */
} tsm_comparing;

#define TSM_USUAL_COMPARING                                                                        \
    { .most_explained = 8 }

#define TSM_OPTIONS_COMPARING(options)                                                             \
    {"--db", TSM_OPTION_LIST, &(options)->databases, "FILE",                                       \
     "a database, and may be repeated ($TILESMITH_DB, then tilesmith.db)"},                        \
        {"--shape", TSM_OPTION_TEXT, &(options)->shape, "n=4096,...", "only this shape"},          \
        {"--baseline", TSM_OPTION_TEXT, &(options)->baseline, "DEVICE",                            \
         "the device that the others are set against (the first of NVIDIA's)"},                    \
        {"--weights", TSM_OPTION_TEXT, &(options)->weights, "CAPTURE",                             \
         "also weigh the kernels by a capture's shares of the time"},                              \
        {"--objective", TSM_OPTION_TEXT, &(options)->objective, "NAME",                            \
         "compare the winners by time (the default), sustained or energy"},                        \
        {"--target", TSM_OPTION_LIST, &(options)->targets, "ARCH,...",                             \
         "also explain the baseline's winner for these, which were not measured"},                 \
        {"--spec", TSM_OPTION_TEXT, &(options)->explaining.spec_path, "FILE",                      \
         "the spec to explain with (the one that was tuned)"},                                     \
        {"--explain", TSM_OPTION_INTEGER, &(options)->most_explained, "N",                         \
         "explain the winners of the first N comparisons (8)"},                                    \
    {                                                                                              \
        "--price", TSM_OPTION_LIST, &(options)->prices, "DEVICE=RATE",                             \
            "a device's price per hour, and may be repeated"                                       \
    }

/* `kernel` may be NULL. Close the catalog whatever the status. */
tsm_status tsm_comparing_open(tsm_comparing *options, const char *kernel, tsm_catalog *catalog,
                              tsm_error *error);

#endif

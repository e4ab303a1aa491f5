/* The options of every command that runs kernels. */
#ifndef TSM_CLI_MEASURING_H
#define TSM_CLI_MEASURING_H

#include "tools/cli/cli.h"
#include "tuner/evaluator/evaluator.h"

typedef struct tsm_measuring {
    const char *device, *cache;
    int64_t jobs;
    double timeout, compile_timeout;
} tsm_measuring;

// clang-format off
#define TSM_OPTIONS_MEASURING(given)                                                               \
    {"--device", TSM_OPTION_TEXT, &(given)->device, "DEVICE",                                      \
     "auto (the default), cuda:N, hip:N, cpu or cpu:64"},                                          \
    {"--cache", TSM_OPTION_TEXT, &(given)->cache, "cold|warm",                                     \
     "flush the last-level cache before each sample, or not (cold)"},                              \
    {"--timeout", TSM_OPTION_SECONDS, &(given)->timeout, "TIME", "the limit for one launch (10s)"},\
    {"--compile-timeout", TSM_OPTION_SECONDS, &(given)->compile_timeout, "TIME",                   \
     "the limit for one compile (2m, or 5 times a given --timeout)"},                              \
    {"-j|--jobs", TSM_OPTION_COUNT, &(given)->jobs, "J", "compile processes (one a core)"}

/* For the commands that choose winners. */
#define TSM_OPTIONS_OBJECTIVE(sustained, objective)                                                \
    {"--sustained", TSM_OPTION_FLAG, sustained, NULL,                                              \
     "measure the finalists under continuous load: time, clock, power and energy"},                \
    {"--objective", TSM_OPTION_TEXT, objective, "NAME",                                            \
     "choose the winner by time (the default), sustained or energy"}
// clang-format on

/* Also starts catching interrupts. Warnings go to standard error. */
tsm_status tsm_measuring_options(const tsm_measuring *given, tsm_evaluator_options *options,
                                 tsm_error *error);

#endif

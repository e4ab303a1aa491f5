/* What the commands that take --slurm share. */
#ifndef TSM_CLI_SLURM_OPTIONS_H
#define TSM_CLI_SLURM_OPTIONS_H

#include "tools/cli/cli.h"
#include "tuner/sweep/slurm.h"

typedef struct tsm_slurm_flags {
    bool wanted, dry_run;
    const char *shard;
    int64_t tasks;
    tsm_words sbatch_options;
} tsm_slurm_flags;

// clang-format off
#define TSM_OPTIONS_SLURM(given, what_is_submitted)                                                \
    {"--shard", TSM_OPTION_TEXT, &(given)->shard, "I/N",                                           \
     "do one part of N; I is from 0 to N - 1, or from 1 to N"},                                    \
    {"--slurm", TSM_OPTION_FLAG, &(given)->wanted, NULL, what_is_submitted},                       \
    {"--shards|--tasks", TSM_OPTION_COUNT, &(given)->tasks, "N", "the array's size (4)"},          \
    {"--sbatch", TSM_OPTION_LIST, &(given)->sbatch_options, "OPTION",                              \
     "for sbatch, as is everything after --; may be repeated"}
// clang-format on

/* As tsm_cli_parse, for one operand. It also takes "--slurm 8" for "--slurm --tasks 8", and leaves
 * what follows "--" among the operands, for tsm_slurm_flags_check. */
void tsm_slurm_flags_parse(const tsm_command *command, int argc, char **argv,
                           const tsm_option *options, tsm_slurm_flags *flags, tsm_words *operands);

/* Refuses what does not go together, gives sbatch the further operands, and sets `tasks`. */
tsm_status tsm_slurm_flags_check(tsm_slurm_flags *flags, const tsm_words *operands,
                                 tsm_error *error);

/* Appends, as they would be typed, the given options among those named. `names` ends with NULL. */
tsm_status tsm_options_pass_on(const tsm_option *options, const char *const *names,
                               tsm_arena *arena, tsm_words *words, tsm_error *error);

/* Appends the option once for each value, for values that have commas of their own. */
tsm_status tsm_options_pass_each(const char *name, const tsm_words *values, tsm_words *words,
                                 tsm_error *error);

/* Submits the request, or describes it in a dry run, and prints what came of that. */
tsm_status tsm_slurm_run(const tsm_slurm_request *request, bool dry_run, bool json,
                         tsm_error *error);

#endif

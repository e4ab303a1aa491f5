/* The --target option. */
#ifndef TSM_CLI_TARGETS_H
#define TSM_CLI_TARGETS_H

#include "tools/cli/cli.h"
#include "tuner/model/spec.h"

/* Splits the values at commas, and checks that each names an architecture. */
tsm_status tsm_cli_targets(const tsm_words *given, tsm_arena *arena, tsm_strings *targets,
                           tsm_error *error);

#endif

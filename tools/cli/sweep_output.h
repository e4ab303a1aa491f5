/* What a sweep prints: a line for each shape, its progress, and a closing summary. */
#ifndef TSM_CLI_SWEEP_OUTPUT_H
#define TSM_CLI_SWEEP_OUTPUT_H

#include "tools/cli/progress.h"
#include "tuner/sweep/sweep.h"

/* Start from {.json = ...}. */
typedef struct tsm_sweep_output {
    bool json, names_devices;
    tsm_progress_bar bar;
    size_t broken_specs, failures;
    tsm_text troubles; /* the first few, to repeat at the end */
} tsm_sweep_output;

/* Points the options' callbacks at the output. */
void tsm_sweep_output_attach(tsm_sweep_output *output, tsm_sweep_options *options);

tsm_status tsm_sweep_output_broken(tsm_sweep_output *output, const tsm_sweep_file *file,
                                   tsm_error *error);

/* Prints the summary, and frees the output. Returns whether all of the sweep is done. */
bool tsm_sweep_output_finish(tsm_sweep_output *output, const tsm_sweep_totals *totals,
                             bool dry_run);

#endif

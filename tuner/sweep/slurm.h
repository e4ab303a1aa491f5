/* Hands a sweep to Slurm: a job array with a shard and a database for each task, and a job after it
 * that merges them. */
#ifndef TSM_SWEEP_SLURM_H
#define TSM_SWEEP_SLURM_H

#include "tuner/model/spec.h"

enum { TSM_SLURM_MAX_TASKS = 4000 };

typedef struct tsm_slurm_request {
    const char *sweep_path, *database;
    size_t tasks;
    tsm_strings sweep_options; /* for each task's `tilesmith sweep` */
    tsm_strings sbatch_options;
    tsm_strings merge_options; /* the merge job gets these after `sbatch_options` */
} tsm_slurm_request;

typedef struct tsm_slurm_jobs {
    long long array, merge; /* 0 if it was not submitted */
    bool failed;            /* sbatch waited for a job, which failed */
} tsm_slurm_jobs;

/* Appends the folder that holds the scripts, and the tasks' databases and logs. */
void tsm_slurm_folder(const tsm_slurm_request *request, tsm_text *folder);

/* Appends both scripts, each after a comment with the command that would submit it. */
tsm_status tsm_slurm_describe(const tsm_slurm_request *request, tsm_text *text, tsm_error *error);

/* What sbatch has to say goes to this process's standard error. */
tsm_status tsm_slurm_submit(const tsm_slurm_request *request, tsm_slurm_jobs *jobs,
                            tsm_error *error);

/* Whether the options, or sbatch's environment, ask for a GPU or for whole nodes. */
bool tsm_slurm_asks_for_gpu(const tsm_slurm_request *request);

#endif

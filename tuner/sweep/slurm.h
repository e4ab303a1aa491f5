/* Hands work to Slurm in up to three stages: a job array that compiles, a job array with a shard of
 * a sweep and a database for each task, and a job that merges those. */
#ifndef TSM_SWEEP_SLURM_H
#define TSM_SWEEP_SLURM_H

#include "tuner/model/spec.h"

enum { TSM_SLURM_MAX_TASKS = 4000, TSM_SLURM_DEFAULT_TASKS = 4 };

typedef enum tsm_slurm_stage {
    TSM_SLURM_COMPILE,
    TSM_SLURM_SWEEP,
    TSM_SLURM_MERGE,
    TSM_SLURM_STAGES
} tsm_slurm_stage;

typedef struct tsm_slurm_work {
    size_t tasks;               /* of an array; with 0, nothing is compiled ahead */
    tsm_strings options;        /* for each task's `tilesmith compile` or `tilesmith sweep` */
    tsm_strings sbatch_options; /* after those that all stages share */
} tsm_slurm_work;

typedef struct tsm_slurm_request {
    const char *path;     /* of the sweep or the spec */
    const char *database; /* NULL to compile and no more */
    tsm_strings sbatch_options;
    tsm_slurm_work stages[TSM_SLURM_STAGES];
} tsm_slurm_request;

typedef struct tsm_slurm_jobs {
    long long numbers[TSM_SLURM_STAGES]; /* 0 for what was not submitted */
    bool failed;                         /* sbatch waited for a job, which failed */
} tsm_slurm_jobs;

/* Appends the folder that holds the scripts, and the tasks' databases and logs. */
void tsm_slurm_folder(const tsm_slurm_request *request, tsm_text *folder);

/* Appends the scripts, each after a comment with the command that would submit it. */
tsm_status tsm_slurm_describe(const tsm_slurm_request *request, tsm_text *text, tsm_error *error);

/* What sbatch has to say goes to this process's standard error. */
tsm_status tsm_slurm_submit(const tsm_slurm_request *request, tsm_slurm_jobs *jobs,
                            tsm_error *error);

/* Whether the options, or sbatch's environment, ask for a GPU or for whole nodes. */
bool tsm_slurm_asks_for_gpu(const tsm_slurm_request *request);

#endif

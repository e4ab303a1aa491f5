/* The check of a source file that has no spec: whether each of its kernels compiles for each
 * target, what it uses there, and which of its lines look as if they assume 32 lanes. Nothing is
 * run. */
#ifndef TSM_CHECK_FILE_H
#define TSM_CHECK_FILE_H

#include "tuner/check/lanes.h"
#include "tuner/source/kernels.h"
#include "tuner/source/read.h"

typedef struct tsm_file_check_options {
    const char *kernel;                 /* NULL for every one */
    const tsm_program_request *reading; /* how the program was read */
    tsm_strings targets;
    const atomic_int *interrupt;
    void (*warn)(void *user, const char *message);
    void (*progress)(void *user, const char *where, size_t done, size_t total);
    void *user;
} tsm_file_check_options;

typedef struct tsm_file_result {
    bool compiled;
    tsm_resources resources;
    const char *message;       /* never NULL */
    tsm_strings added_options; /* the project's own macros, or a later standard */
    const char *includer;      /* the file that it was compiled as a part of, or NULL */
} tsm_file_result;

typedef struct tsm_file_target {
    const char *name;
    const char *unavailable;  /* why nothing could be tried, or NULL */
    tsm_file_result *results; /* one for each kernel */
} tsm_file_target;

typedef struct tsm_file_check {
    tsm_found_kernels kernels;
    tsm_lane_diagnosis *lanes; /* one for each kernel */
    tsm_file_target *targets;
    size_t target_count;
} tsm_file_check;

/* A kernel's failures are results, not errors. All lives in the arena. */
tsm_status tsm_check_file(const tsm_program *program, const tsm_file_check_options *options,
                          tsm_arena *arena, tsm_file_check *check, tsm_error *error);

#endif

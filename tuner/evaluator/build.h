/* Compile jobs: what to ask the compiler for, and the cache in front of it. */
#ifndef TSM_EVALUATOR_BUILD_H
#define TSM_EVALUATOR_BUILD_H

#include "tuner/compiler/cache.h"
#include "tuner/evaluator/pipeline.h"
#include "tuner/worker/crew.h"

typedef enum tsm_build_kind {
    TSM_BUILD_KERNEL,
    TSM_BUILD_SERVICE,
    TSM_BUILD_REFERENCE,
    TSM_BUILD_BARE_REFERENCE /* without the symbols that its source does not name */
} tsm_build_kind;

/* One configuration on its way through the pipeline. */
typedef struct tsm_candidate {
    tsm_job job; /* first for a compiler, and then for the runner */
    tsm_build_kind kind;
    int purpose; /* the pipeline's own */
    size_t position;
    tsm_call call;
    tsm_hash key; /* the cache's while it compiles, and then its code's and launch's */
    bool cached;
    tsm_outcome outcome;
} tsm_candidate;

typedef struct tsm_builder {
    const tsm_driver *driver;
    tsm_crew crew;
    tsm_cache cache;
    const char *version;
    tsm_hash salt; /* the compiler's version and our own program's */
    double timeout;
    tsm_pipeline_load load;
} tsm_builder;

/* `open` starts a compiler, and `await` waits until it has loaded. */
tsm_status tsm_builder_open(tsm_builder *builder, const tsm_driver *driver,
                            const tsm_pipeline_options *options, tsm_error *error);
tsm_status tsm_builder_await(tsm_builder *builder, const tsm_pipeline_options *options,
                             tsm_error *error);
void tsm_builder_close(tsm_builder *builder);

/* Takes the candidate, whatever the status. It comes back in the crew's `finished`. */
tsm_status tsm_builder_submit(tsm_builder *builder, const tsm_problem *problem,
                              tsm_candidate *candidate, tsm_error *error);

/* For a finished candidate: reads its binary, caches it, and sets the outcome so far. */
tsm_status tsm_builder_finish(tsm_builder *builder, const tsm_problem *problem,
                              tsm_candidate *candidate, tsm_binary *binary, tsm_error *error);

/* Reads it again. It stays in the job's reply until the runner answers. */
tsm_status tsm_candidate_binary(const tsm_candidate *candidate, tsm_binary *binary,
                                tsm_error *error);

/* Whether the text of a source holds this identifier. */
bool tsm_source_names(const tsm_source *source, const char *name);

#endif

#include "tuner/evaluator/calls.h"

#include <inttypes.h>
#include <stdio.h>

#include "tuner/spec/arch.h"

enum { REFERENCE_BLOCK = 256 };

tsm_status tsm_call_for_reference(const tsm_problem *problem, const tsm_config *config,
                                  tsm_call *call, tsm_error *error) {
    const tsm_formula *formula = &problem->spec->verify.threads;
    int64_t threads;
    TSM_TRY(tsm_problem_evaluate(problem, config, formula, 1, &threads, error));
    if (threads < 1 || threads / REFERENCE_BLOCK >= INT32_MAX)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s:%d: the reference cannot have %" PRId64 " threads", formula->file,
                        formula->line, threads);
    call->launch = (tsm_launch){{(uint32_t)((threads - 1) / REFERENCE_BLOCK + 1), 1, 1},
                                {REFERENCE_BLOCK, 1, 1}};
    return TSM_OK;
}

void tsm_call_assess(const tsm_call *call, const tsm_device *device, bool has_driver,
                     tsm_trial *trial) {
    const tsm_launch *launch = &call->launch;
    tsm_resources *resources = &trial->resources;
    const int64_t fixed = resources->shared_bytes > 0 ? resources->shared_bytes : 0;
    const int64_t shared = fixed + launch->shared_bytes;
    const int64_t threads = (int64_t)launch->block[0] * launch->block[1] * launch->block[2];
    tsm_occupancy occupancy;
    resources->shared_bytes = (int32_t)(shared < INT32_MAX ? shared : INT32_MAX);
    resources->occupancy =
        tsm_arch_occupancy(device->arch, resources, threads, &occupancy) ? occupancy.fraction : -1;
    if (shared > device->max_shared_bytes) {
        trial->verdict = TSM_TRIAL_LAUNCH_FAILED;
        snprintf(trial->message, sizeof trial->message,
                 "the kernel needs %" PRId64 " bytes of shared memory (%" PRId64
                 " static, %u dynamic), and %" PRId64 " are available",
                 shared, fixed, launch->shared_bytes, device->max_shared_bytes);
    } else if (!has_driver && resources->occupancy == 0) {
        trial->verdict = TSM_TRIAL_LAUNCH_FAILED;
        snprintf(trial->message, sizeof trial->message,
                 "a block of %" PRId64 " threads does not fit on a compute unit: its limit is %s",
                 threads, occupancy.limit);
    }
}

void tsm_call_hash(const tsm_problem *problem, const tsm_call *call, tsm_hash *hash) {
    tsm_hash_add(hash, &call->launch, sizeof call->launch);
    tsm_hash_add(hash, call->arguments, problem->spec->argument_count * sizeof *call->arguments);
}

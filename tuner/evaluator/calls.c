#include "tuner/evaluator/calls.h"

#include <inttypes.h>
#include <stdio.h>

#include "tuner/operation/queue.h"
#include "tuner/spec/arch.h"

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

/* Queuing a call works out all that its kernels would get, so this queues it into a hash. */
typedef struct call_hasher {
    const tsm_call *call;
    tsm_hash *hash;
} call_hasher;

static tsm_status hash_launch(void *user, size_t step, const tsm_launch *launch, void **arguments,
                              tsm_error *error) {
    const call_hasher *hasher = user;
    const tsm_argument_list passed = hasher->call->operation->steps[step].arguments;
    (void)error;
    tsm_hash_add_number(hasher->hash, (int64_t)step);
    tsm_hash_add(hasher->hash, launch, sizeof *launch);
    for (size_t i = 0; i < passed.count; i++)
        tsm_hash_add(hasher->hash, arguments[i],
                     tsm_call_layout(hasher->call, passed.items[i]).size);
    return TSM_OK;
}

static tsm_status hash_map(void *user, const tsm_tensor_map *map, tsm_address buffer, void *encoded,
                           tsm_error *error) {
    tsm_hash *hash = ((const call_hasher *)user)->hash;
    (void)buffer, (void)encoded, (void)error;
    tsm_hash_add_number(hash, map->swizzle_bytes);
    tsm_hash_add(hash, map->box, sizeof map->box);
    tsm_hash_add(hash, map->dims, sizeof map->dims);
    return TSM_OK;
}

void tsm_call_hash(const tsm_call *call, tsm_hash *hash) {
    static const tsm_address nowhere = 0;
    const void *given[TSM_MAX_ALL_ARGUMENTS] = {0};
    for (size_t i = 0; i < call->operation->argument_count; i++) {
        tsm_buffer_size size = {0};
        if (!tsm_argument_is_array(&call->operation->arguments[i])) continue;
        given[i] = &nowhere;
        tsm_call_size(call, i, &size, NULL);
        tsm_hash_add(hash, &size, sizeof size);
    }
    tsm_call walked = *call;
    const tsm_launcher launcher = {hash_launch, hash_map, &(call_hasher){&walked, hash}};
    tsm_queue_call(&walked, given, &launcher, NULL);
}

/* Queues a bound call: it works out each launch's arguments, and hands the launches on in order.
 * The tuner and the library both launch through this. It allocates nothing. */
#ifndef TSM_OPERATION_QUEUE_H
#define TSM_OPERATION_QUEUE_H

#include "tuner/operation/call.h"

/* Where the launches go. */
typedef struct tsm_launcher {
    /* arguments[i] points at the value of the step's i-th argument. */
    tsm_status (*launch)(void *user, size_t step, const tsm_launch *launch, void **arguments,
                         tsm_error *error);
    /* `encoded` is TSM_TENSOR_MAP_BYTES of zeros. */
    tsm_status (*encode_tensor_map)(void *user, const tsm_tensor_map *map, tsm_address buffer,
                                    void *encoded, tsm_error *error);
    void *user;
} tsm_launcher;

/* given[i] points at the bytes of the operation's i-th argument, as a kernel takes them. One that
 * is NULL is worked out, which a buffer cannot be. */
tsm_status tsm_queue_call(tsm_call *call, const void *const *given, const tsm_launcher *launcher,
                          tsm_error *error);

/* The same for one launch of a step, at the call's step_index. */
tsm_status tsm_queue_launch(const tsm_call *call, const void *const *given, size_t step,
                            const tsm_launch *launch, const tsm_launcher *launcher,
                            tsm_error *error);

/* Points `given` at each field inside the bytes that are given for the struct at `index`. */
void tsm_give_fields(const tsm_call *call, size_t index, const void **given);

#endif

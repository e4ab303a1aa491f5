/* Switches between stacks within one thread. Code that runs on a fiber's stack is not announced to
 * sanitizers, so it must be uninstrumented or keep no variable in memory. */
#ifndef TSM_DRIVER_CPU_FIBER_H
#define TSM_DRIVER_CPU_FIBER_H

#include <stddef.h>

/* Where a stopped fiber goes on from. It points into the fiber's own stack. */
typedef struct tsm_fiber_frame *tsm_fiber;

/* A fiber that calls `entry(argument)` when first switched to. `entry` must never return. `stack`
 * and `size` are multiples of 16. */
tsm_fiber tsm_fiber_create(char *stack, size_t size, void (*entry)(void *), void *argument);

/* Stops the caller, saving it in `from`, and goes on with `to`. */
void tsm_fiber_switch(tsm_fiber *from, tsm_fiber to);

#endif

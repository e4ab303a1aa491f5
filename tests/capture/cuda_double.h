/* A stand-in for the CUDA driver and CUPTI in one library. It calls an injected library as they do,
 * and its "device" memory is the host's. */
#ifndef TSM_TESTS_CAPTURE_CUDA_DOUBLE_H
#define TSM_TESTS_CAPTURE_CUDA_DOUBLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct double_kernel {
    const char *name;
    size_t sizes[8]; /* of its parameters, and then 0 */
    void (*run)(void **arguments);
    uint64_t nanoseconds;
} double_kernel;

/* The one variable that a module has. */
extern float double_weights[3];

void double_initialize(void);
void *double_allocate(size_t size);

/* A stream that is not NULL is being recorded into a graph. */
void double_launch(const double_kernel *kernel, uint32_t grid, uint32_t block, void *stream,
                   void **arguments);

#endif

/* The layout of the shared object that a kernel is compiled to for the cpu device. */
#ifndef TSM_DRIVER_CPU_OBJECT_H
#define TSM_DRIVER_CPU_OBJECT_H

#include <stddef.h>

/* Static shared memory is one section of the object, with a margin of this size at each end. */
enum { TSM_CPU_SHARED_MARGIN = 4096 };

/* The bytes of static shared memory in a compiled object. */
size_t tsm_cpu_static_shared_bytes(const void *code, size_t size);

#endif

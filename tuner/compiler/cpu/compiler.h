/* Compiles a kernel to a shared object with the host's C++ compiler: it preprocesses the source,
 * rewrites it, compiles it after the library, and links it. */
#ifndef TSM_COMPILER_CPU_COMPILER_H
#define TSM_COMPILER_CPU_COMPILER_H

#include "tuner/compiler/compiler.h"

/* How the log of an unsupported kernel begins. */
#define TSM_NOT_RUNNABLE "not runnable on the cpu device"

#endif

/* A test double of HIP: a runtime with no GPU behind it, and a hipRTC that wraps the real one. Each
 * binary is the real gfx942 code object, followed by the same source built by the cpu back end at
 * 64 lanes, which is what the runtime executes. It proves the host's side of the hip back end, and
 * says nothing about AMD's instructions or times.
 *
 * TILESMITH_ROCM_PATH=BUILD/tests/hip6 (or hip7) selects it. These variables steer it:
 *   HIP_DOUBLE_REAL_PATH  the prefix of the real hipRTC, if it is not in a usual place
 *   HIP_DOUBLE_DEVICES    how many GPUs there are (1)
 *   HIP_DOUBLE_TARGET     their gcnArchName (gfx942:sramecc+:xnack-)
 *   HIP_DOUBLE_PARTITIONS how many of them each card is split into (1)
 *   HIP_DOUBLE_FAULT      what HIP 7 returns from a kernel's fault on (700)
 *   HIP_DOUBLE_SCRATCH    each kernel's scratch bytes (0); with any, its first launch takes a
 * second HIP_DOUBLE_FILL_US    the microseconds that filling a mebibyte takes (0) HIP_DOUBLE_LOG a
 * file that gets a line "FUNCTION BYTES" for each call of the runtime HIP_DOUBLE_FAIL "FUNCTION
 * FIRST LAST CODE": those calls of it, counted from 1, return the code. FUNCTION may be *. With a
 * log, calls are counted over processes. */
#ifndef TSM_TESTS_HIP_DOUBLE_H
#define TSM_TESTS_HIP_DOUBLE_H

#include <stdint.h>

#include "tuner/compiler/compiler.h"
#include "tuner/driver/hip/api.h"

/* Where the ELF header's padding holds the size of the real code object. */
enum { DOUBLE_SIZE_OFFSET = 12 };

/* Where an offload bundle whose first entry is "host" holds the offset of its second. */
enum { DOUBLE_BUNDLE_OFFSET_PLACE = 24 + 8 + 3 * 8 + 4 };

/* Follows the code object. Then come pairs of an AMD and a cpu linker name, and the cpu's code. */
typedef struct double_trailer {
    uint32_t names_size, code_size;
} double_trailer;

/* For hipMemGetAddressRange. A size of 0 forgets the allocation. */
void double_note_allocation(void *memory, size_t size);

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types */
#define DOUBLE_EXPORT(result, name, parameters)                                                    \
    __attribute__((visibility("default"))) result name parameters;
/* NOLINTEND(bugprone-macro-parentheses) */

#endif

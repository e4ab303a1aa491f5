/* The one list of headers that are not the user's and that device code may include. The slicer
 * leaves their #include lines alone, and each compiler serves them: by the vendor's own header, or
 * by a stand-in. Any other system header, such as <iostream>, is the host's. */
#ifndef TSM_SOURCE_SYSTEM_HEADERS_H
#define TSM_SOURCE_SYSTEM_HEADERS_H

#include <stddef.h>

/* What a header declares. A later part may build on an earlier one. */
typedef enum tsm_header_part {
    TSM_PART_C,        /* the C library's types and constants, and the runtime's */
    TSM_PART_STANDARD, /* namespace std */
    TSM_PART_HALF,
    TSM_PART_BFLOAT16,
    TSM_PART_FP8,
    TSM_PART_COMPLEX,
    TSM_PART_SIMD,     /* the bytes of a word; nvcc needs no header for it */
    TSM_PART_ROUNDING, /* directed rounding; likewise */
    TSM_PART_TENSOR_MAP,
    TSM_PART_PIPELINE, /* asynchronous copies */
    TSM_PART_GROUPS,
    TSM_PART_GROUP_ALGORITHMS,
    TSM_PART_LIBCUDA, /* libcu++ */
    TSM_PART_CUB_OPERATORS,
    TSM_PART_CUB,   /* all of CUB that a kernel can call */
    TSM_PART_TORCH, /* what kernels use of PyTorch, whose own headers are never read */
    TSM_PART_TORCH_FP8,
    TSM_PART_THRUST,
    TSM_PART_HIP,     /* HIP's spellings */
    TSM_PART_LIBRARY, /* a vendor's library, which has no stand-in */
    TSM_PART_COUNT
} tsm_header_part;

typedef struct tsm_system_header {
    const char *name; /* one that ends in / stands for all in that folder */
    tsm_header_part part;
    /* For a library: code that uses it has one of these words. A final * matches any ending. */
    const char *words;
} tsm_system_header;

/* `name` is as between the brackets or quotes. NULL if it is not served. */
const tsm_system_header *tsm_system_header_find(const char *name);

/* NULL past the last. */
const tsm_system_header *tsm_system_header_at(size_t index);

#endif

/* One table of operations that hides a vendor's compiler. Only worker processes call them: vendor
 * libraries crash, hang and do not survive a fork. */
#ifndef TSM_COMPILER_COMPILER_H
#define TSM_COMPILER_COMPILER_H

#include "tuner/base/hash.h"
#include "tuner/base/text.h"
#include "tuner/driver/driver.h"
#include "tuner/model/spec.h"
#include "tuner/model/trial.h"

/* Opaque to all but the toolchain that made it. */
typedef void tsm_compiler;

/* The compiled text is: the back end's prelude, the system headers that the source needs,
 * `defines`, a #line for `path`, and `source`. The prelude defines TSM_WARP_SIZE and one of
 * TSM_TARGET_CUDA, TSM_TARGET_HIP and TSM_TARGET_CPU. */
typedef struct tsm_compile_request {
    const char *target;
    const char *path; /* absolute; its folder is searched first for "headers" */
    const char *source;
    const char *defines; /* #define lines, with TSM_BLOCK_THREADS and TSM_REGISTER_BUDGET */
    tsm_strings kernels; /* C++ names or template instances; resources are the first one's */
    tsm_strings symbols; /* __constant__ or __device__ variables */
    tsm_strings include_dirs, options;
    uint32_t block_threads;   /* 0 if not known */
    uint32_t register_budget; /* for each kernel; 0 is no cap; one that cannot be kept fails the
                                 compile */
    bool wants_listing;       /* compile with line tables, and fill the binary's `listing` */
    bool stands_alone;        /* it shares no translation unit */
} tsm_compile_request;

/* Configurations in one translation unit. Each one's binary holds the code of all. */
enum { TSM_MAX_SHARING = 8 };

/* A zeroed one is empty; tsm_binary_free releases it. */
typedef struct tsm_binary {
    tsm_text code;     /* what `load` takes */
    tsm_text names;    /* linker names of the kernels and then the symbols, each ending in NUL */
    tsm_text log;      /* the errors, or a remark on a success; no warnings or statistics */
    tsm_text listing;  /* as listing.h describes, if it was asked for and this is a GPU's */
    tsm_hash identity; /* equal for binaries that run the same instructions on the same data */
    tsm_resources resources;
    bool compiled;
    bool unsupported; /* not compiled, because this back end lacks instructions that it needs */
    bool is_renamed;  /* its extern "C" kernel has another name, so as to share a unit */

    /* For units of several configurations, and not sent between processes. */
    bool uses_variables; /* in global or constant memory; only NVRTC's code does not show it */
    tsm_resources each_kernel[TSM_MAX_SHARING];
} tsm_binary;

typedef struct tsm_toolchain {
    /* TSM_ERROR_UNAVAILABLE says what is missing and where it was sought. `version` reads like
     * "NVRTC 13.0", and changes whenever the same request may give other code. */
    tsm_status (*open)(tsm_compiler **compiler, char version[64], tsm_error *error);
    void (*close)(tsm_compiler *compiler);

    /* Source that does not compile is TSM_OK, with `compiled` false. An error is the machine's
     * fault, or TSM_ERROR_UNAVAILABLE for a target that this compiler does not know. */
    tsm_status (*compile)(tsm_compiler *compiler, const tsm_compile_request *request,
                          tsm_binary *binary, tsm_error *error);

    /* Sets the identity from the code of the binary's first kernel alone. False if that kernel may
     * use anything else in the binary. NULL where configurations cannot share a unit. */
    bool (*identify)(const tsm_compile_request *request, tsm_binary *binary);

    /* Sharing saves a unit's fixed cost, which is little of a long compile, and makes each binary
     * larger. So a unit takes as many configurations as compile in this time. */
    double unit_seconds;
} tsm_toolchain;

/* The toolchain whose binaries this driver loads. */
const tsm_toolchain *tsm_toolchain_of(const tsm_driver *driver);

void tsm_binary_free(tsm_binary *binary);

#endif

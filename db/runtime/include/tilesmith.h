/* libtilesmith: looks up the tuned configuration and code of a kernel, and can launch it.
 *
 *     tsm_store *store;
 *     const tsm_gpu *gpu;
 *     tsm_choice choice;
 *     const tsm_extent shape[] = {{"n", 4096, NULL}};
 *     tsm_store_open("tilesmith.db", 0, &store, NULL);
 *     tsm_gpu_detect(store, TSM_CURRENT_GPU, &gpu, NULL);
 *     if (tsm_lookup(store, "transpose", gpu, shape, 1, &choice) == TSM_SUCCESS)
 *         tsm_choice_launch(&choice, stream, arguments, argument_count, NULL);
 *
 * The library never prints, exits or aborts. Any thread may call any function at any time, except
 * tsm_store_trim and tsm_store_close. Every pointer that it hands out belongs to the store. It
 * needs none that it is given to outlive the call.
 *
 * Later releases add functions, flags and values of enumerations, and use the reserved members.
 * They change no size, offset or meaning. */
#ifndef TILESMITH_H
#define TILESMITH_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define TSM_API __attribute__((visibility("default")))
#else
#define TSM_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum tsm_result {
    TSM_SUCCESS = 0,
    TSM_NO_MATCH = 1, /* a well-formed question with no answer */
    TSM_BAD_ARGUMENT = 2,
    TSM_OUT_OF_MEMORY = 3,
    TSM_NO_FILE = 4,        /* missing or forbidden */
    TSM_BAD_DATABASE = 5,   /* empty, cut short, corrupt or not Tilesmith's */
    TSM_NEWER_DATABASE = 6, /* written in a format later than this library's */
    TSM_IO_FAILED = 7,
    TSM_NO_GPU = 8, /* the driver or the device is missing */
    TSM_DRIVER_FAILED = 9
} tsm_result;

/* Receives the cause of a failure. Wherever one is taken, it may be NULL. */
typedef struct tsm_message {
    char text[512];
} tsm_message;

/* Constant strings: the library's version, such as "0.1.0", and a few words for a result. */
TSM_API const char *tsm_version(void);
TSM_API const char *tsm_result_text(tsm_result result);

/* ---- Stores ---- */

/* A database's winners, held in memory. The file is closed once it has been read. */
typedef struct tsm_store tsm_store;

/* Flags for opening. */
enum {
    TSM_COUNT_MISSES = 1, /* see tsm_store_save_misses */
    TSM_STRICT = 2,       /* give no choice that would have TSM_NOTE_EXTRAPOLATED */
    TSM_OPERATIONS = 4,   /* also give choices that are not plain: see tsm_choice.is_plain */

    /* At most one of these. Each gives the winners of that objective where a shape has them. */
    TSM_FOR_SUSTAINED = 8,
    TSM_FOR_ENERGY = 16
};

/* On failure `*store` is NULL. The second takes the bytes of a database file. */
TSM_API tsm_result tsm_store_open(const char *path, unsigned flags, tsm_store **store,
                                  tsm_message *message);
TSM_API tsm_result tsm_store_open_memory(const void *bytes, size_t size, unsigned flags,
                                         tsm_store **store, tsm_message *message);

/* Reads a database and, if its winners differ, answers from it from now on. A NULL `path` is the
 * file that was read last. Earlier choices stay valid, and a failure changes nothing. */
TSM_API tsm_result tsm_store_reload(tsm_store *store, const char *path, tsm_message *message);
TSM_API tsm_result tsm_store_reload_memory(tsm_store *store, const void *bytes, size_t size,
                                           tsm_message *message);

/* Frees what reloads have replaced, with its counts of misses. Choices from before the last reload
 * become invalid, so their kernels must have finished. No other thread may be using the store. */
TSM_API void tsm_store_trim(tsm_store *store);

/* Frees everything, under the same conditions. `store` may be NULL. */
TSM_API void tsm_store_close(tsm_store *store);

/* ---- Devices ---- */

/* The device that a lookup is for. It lives until its store is closed. */
typedef struct tsm_gpu tsm_gpu;

enum { TSM_CURRENT_GPU = -1 };

/* Asks the CUDA or HIP driver about device `index`, or about the calling thread's current one. */
TSM_API tsm_result tsm_gpu_detect(tsm_store *store, int index, const tsm_gpu **gpu,
                                  tsm_message *message);

/* Needs no driver. `arch` is such as "sm_90" or "gfx942". `name` may be NULL and `compute_units` 0,
 * to take those of whichever device was tuned. */
TSM_API tsm_result tsm_gpu_named(tsm_store *store, const char *arch, const char *name,
                                 int compute_units, const tsm_gpu **gpu, tsm_message *message);

TSM_API const char *tsm_gpu_arch(const tsm_gpu *gpu);
TSM_API const char *tsm_gpu_name(const tsm_gpu *gpu); /* "" if it was not given */

/* ---- Lookups ---- */

/* A named number, or a named word such as {"dtype", 0, "bf16"}. */
typedef struct tsm_extent {
    const char *name;
    int64_t value;
    const char *word; /* NULL for a number */
} tsm_extent;

/* Values of tsm_choice.match. */
enum { TSM_MATCH_NONE = 0, TSM_MATCH_EXACT = 1, TSM_MATCH_NEAREST = 2, TSM_MATCH_DEFAULT = 3 };

/* Bits of tsm_choice.notes. */
enum {
    TSM_NOTE_OTHER_DEVICE = 1, /* tuned on another device of this architecture */
    TSM_NOTE_OLDER_SOURCE = 2, /* other shapes were tuned later, from a changed source */
    TSM_NOTE_UNVERIFIED = 4,   /* the spec said `verify: none` */
    TSM_NOTE_EXTRAPOLATED = 8  /* the shape is outside the range at which the code was verified */
};

/* An answer. It may be copied and kept, and needs no freeing. */
typedef struct tsm_choice {
    uint32_t match, notes;
    uint32_t grid[3], block[3]; /* for the shape that was asked about */
    uint32_t shared_bytes;      /* dynamic shared memory */
    uint32_t argument_count;    /* the kernel's; with TSM_OPERATIONS, the whole operation's */
    const char *config;         /* such as "BLOCK=256,TILE=64", sorted by name */
    const void *code;           /* a cubin or an AMD code object; NULL for some defaults */
    size_t code_size;
    const char *function; /* the kernel's linker name in `code` */
    const char *tuned_shape, *tuned_device;
    double time_us; /* as measured there; 0 for a default */
    struct {
        const void *build, *gpu, *remembered;
        int64_t shape[16];
    } internal;
    /* A plain choice is one ordinary launch, which a program can make itself from the members
     * above. Any other needs tsm_choice_launch, and they describe its first launch. */
    uint32_t is_plain, launch_count;
    struct {
        uint32_t first, compiled;
    } internal_steps;
    int64_t internal_compute_units;
    uint64_t reserved[5];
} tsm_choice;

/* Finds the winner for a shape, whose `count` extents may be in any order. It prefers the exact
 * shape to the nearest, and at either step the same device to another of its architecture. It takes
 * no lock, allocates nothing and makes no system call. With TSM_NO_MATCH, `choice->code` is NULL
 * and `choice->match` is TSM_MATCH_NONE. */
TSM_API tsm_result tsm_lookup(const tsm_store *store, const char *kernel, const tsm_gpu *gpu,
                              const tsm_extent *shape, size_t count, tsm_choice *choice);

/* The same for the spec's default configuration, if the constraints allow it at this shape. `code`
 * is NULL unless the default was compiled for this architecture and these words and defines. */
TSM_API tsm_result tsm_lookup_default(const tsm_store *store, const char *kernel,
                                      const tsm_gpu *gpu, const tsm_extent *shape, size_t count,
                                      tsm_choice *choice);

/* A lookup with its strings resolved ahead, for the hottest paths. It outlasts reloads, and lives
 * until its store is closed. Preparing the same one again gives the same handle. */
typedef struct tsm_query tsm_query;

/* The shape gives the names and the words; its numbers are ignored. */
TSM_API tsm_result tsm_query_prepare(tsm_store *store, const char *kernel, const tsm_gpu *gpu,
                                     const tsm_extent *shape, size_t count, const tsm_query **query,
                                     tsm_message *message);

/* tsm_lookup, with one of `numbers` for each extent that is not a word, in the same order. */
TSM_API tsm_result tsm_query_lookup(const tsm_query *query, const int64_t *numbers,
                                    tsm_choice *choice);

/* Says in a sentence what tsm_lookup answers, or why it has no answer. */
TSM_API void tsm_lookup_explain(const tsm_store *store, const char *kernel, const tsm_gpu *gpu,
                                const tsm_extent *shape, size_t count, tsm_message *message);

/* A parameter's number, or `otherwise` if it is a word or there is no such parameter. */
TSM_API int64_t tsm_choice_value(const tsm_choice *choice, const char *name, int64_t otherwise);

/* The parameters in the spec's order, from 0; TSM_NO_MATCH past the last. */
TSM_API tsm_result tsm_choice_parameter(const tsm_choice *choice, size_t index,
                                        tsm_extent *parameter);

/* Values of tsm_operand.kind. */
enum {
    TSM_OPERAND_SCALAR = 0,
    TSM_OPERAND_INPUT = 1,
    TSM_OPERAND_OUTPUT = 2,
    TSM_OPERAND_IN_OUT = 3,
    TSM_OPERAND_SCRATCH = 4,
    TSM_OPERAND_TENSOR_MAP = 5,
    TSM_OPERAND_SYMBOL = 6,
    TSM_OPERAND_STRUCT = 7, /* passed by value, as is a vector such as a float4 */
    TSM_OPERAND_VIEW = 8    /* an address `value` bytes into another of the buffers */
};

typedef struct tsm_operand {
    const char *name;
    const char *type;   /* of an element, such as "f32" */
    const char *symbol; /* a symbol's linker name in the code, or NULL */
    uint32_t kind;
    uint32_t is_supplied;   /* tsm_choice_launch works it out if given NULL for it */
    uint64_t bytes;         /* of the buffer or symbol at this shape, or of the value passed */
    int64_t value;          /* of a scalar that is supplied */
    uint64_t pointer_count; /* if not 0, it is an array of pointers to this many such buffers */
    uint64_t offset;        /* of a field, in bytes from the start of its argument */
    uint64_t reserved[2];
} tsm_operand;

/* The kernel's arguments from 0, and then its symbols; TSM_NO_MATCH past the last. */
TSM_API tsm_result tsm_choice_operand(const tsm_choice *choice, size_t index, tsm_operand *operand);

/* The fields of the struct at position `argument`, from 0, with those of inner structs in their
 * places; TSM_NO_MATCH past the last. The caller lays them all out, and none is supplied: one that
 * says so has the spec's value in `value`. */
TSM_API tsm_result tsm_choice_field(const tsm_choice *choice, size_t argument, size_t index,
                                    tsm_operand *field);

/* ---- Launches ---- */

/* Queues the choice's launches on a CUDA or HIP stream (NULL is the default stream), in the calling
 * thread's context. The code is loaded on its first use in each context; that is safe during graph
 * capture.
 *
 * arguments[i] points at the i-th argument's value, as for cuLaunchKernel. It may be NULL for an
 * integer scalar, a tensor map or a view, which is then made as the spec says, and for scratch,
 * which is then taken from a pool of the store's in the stream's order. Scratch at the end may also
 * be left off. Scratch that the spec fills with zero is cleared on the stream first. */
TSM_API tsm_result tsm_choice_launch(const tsm_choice *choice, void *stream, void *const *arguments,
                                     size_t count, tsm_message *message);

/* Loads the code now, and readies it for the choice's shared memory. `function`, which may be NULL,
 * receives the CUfunction or hipFunction_t, for a launch of the caller's own. */
TSM_API tsm_result tsm_choice_load(const tsm_choice *choice, void **function, tsm_message *message);

/* Queues a copy from host memory to one of the spec's symbols. Each binary has its own symbols in
 * each context, so repeat this for a choice with another `code`. */
TSM_API tsm_result tsm_choice_set_symbol(const tsm_choice *choice, void *stream, const char *name,
                                         const void *bytes, size_t size, tsm_message *message);

/* ---- Misses, in a store opened with TSM_COUNT_MISSES ---- */

/* How many calls of tsm_lookup found the nearest shape, and how many found none. */
TSM_API void tsm_store_count_misses(const tsm_store *store, uint64_t *nearest, uint64_t *none);

/* Replaces `path` with a CSV file of the shapes that still have no exact winner, the most frequent
 * first, for `tilesmith tune --misses`. */
TSM_API tsm_result tsm_store_save_misses(const tsm_store *store, const char *path,
                                         tsm_message *message);

#ifdef __cplusplus
}
#endif

#endif

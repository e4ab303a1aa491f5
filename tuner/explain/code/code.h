/* A kernel's compiled code, reduced to what decides its addresses and branches. One small set of
 * instructions stands for both vendors', so that one interpreter runs both. An instruction that the
 * set lacks only makes its results unknown. */
#ifndef TSM_EXPLAIN_CODE_CODE_H
#define TSM_EXPLAIN_CODE_CODE_H

#include "tuner/base/arena.h"
#include "tuner/base/text.h"
#include "tuner/operation/launch.h"

/* Every space lies in one range of addresses. The low 32 bits of each base are zero. */
typedef enum tsm_memory_space {
    TSM_SPACE_GLOBAL,
    TSM_SPACE_SHARED,
    TSM_SPACE_LOCAL,
    TSM_SPACE_PARAMETERS,
    TSM_SPACE_GENERIC /* the address tells */
} tsm_memory_space;

#define TSM_SPACE_BASE(space) ((uint64_t)(space) << 56)

/* The interpreter sets these vector registers. A reader numbers its own from the last on. */
enum {
    TSM_REGISTER_THREAD_X,
    TSM_REGISTER_LANE = 3,
    TSM_REGISTER_NEVER_KNOWN,
    TSM_REGISTER_FIRST = 6
};

typedef struct tsm_number_type {
    uint8_t bits;
    bool is_signed, is_float;
} tsm_number_type;

typedef enum tsm_operand_kind {
    TSM_OPERAND_NONE,
    TSM_OPERAND_CONSTANT,
    TSM_OPERAND_VECTOR,  /* a value for each lane */
    TSM_OPERAND_SCALAR,  /* one value for the warp */
    TSM_OPERAND_LANE_BIT /* a scalar register, of which each lane has one bit */
} tsm_operand_kind;

/* Its value is `type.bits` bits from bit `shift` on, extended, less `clear`, with `flip` flipped.
 */
typedef struct tsm_code_operand {
    uint8_t kind;
    uint8_t words; /* consecutive registers of 32 bits */
    uint8_t shift;
    tsm_number_type type;
    uint32_t index;
    uint64_t constant, clear, flip;
} tsm_code_operand;

typedef enum tsm_opcode {
    TSM_OP_MOVE,
    TSM_OP_ADD,
    TSM_OP_SUBTRACT,
    TSM_OP_MULTIPLY,
    TSM_OP_MULTIPLY_HIGH,
    TSM_OP_MULTIPLY_ADD,
    TSM_OP_DIVIDE,
    TSM_OP_REMAINDER,
    TSM_OP_RECIPROCAL,
    TSM_OP_NEGATE,
    TSM_OP_ABSOLUTE,
    TSM_OP_MINIMUM,
    TSM_OP_MAXIMUM,
    TSM_OP_AND,
    TSM_OP_OR,
    TSM_OP_XOR,
    TSM_OP_NOT,
    TSM_OP_LOOK_UP_BITS, /* three values and a truth table */
    TSM_OP_SHIFT_LEFT,
    TSM_OP_SHIFT_RIGHT,
    TSM_OP_EXTRACT, /* value, first bit, bits */
    TSM_OP_INSERT,  /* field, value, first bit, bits */
    TSM_OP_PERMUTE, /* two words, and a selector of four bits for each byte */
    TSM_OP_COUNT_ONES,
    TSM_OP_LEADING_ZEROS,
    TSM_OP_REVERSE_BITS,
    TSM_OP_CONVERT,
    TSM_OP_COMPARE,
    TSM_OP_SELECT,     /* the first if the third is not zero, and otherwise the second */
    TSM_OP_SHUFFLE,    /* value, the lane to read */
    TSM_OP_FIRST_LANE, /* the value of the first active lane */
    TSM_OP_BALLOT,
    TSM_OP_LOAD,    /* from the first source plus `offset`, into `data` */
    TSM_OP_STORE,   /* the reverse; without `data`, of what is unknown */
    TSM_OP_UNKNOWN, /* makes `data` unknown */
    TSM_OP_BRANCH,  /* the lanes that pass the guard go to `target` */
    TSM_OP_BARRIER,
    TSM_OP_EXIT
} tsm_opcode;

/* A comparison holds where one of its bits does. */
enum { TSM_IS_LESS = 1, TSM_IS_EQUAL = 2, TSM_IS_GREATER = 4, TSM_IS_UNORDERED = 8 };

typedef enum tsm_rounding {
    TSM_ROUND_NONE,
    TSM_ROUND_NEAREST,
    TSM_ROUND_TO_ZERO,
    TSM_ROUND_DOWN,
    TSM_ROUND_UP
} tsm_rounding;

/* What an instruction shows of the kernel, whether or not it can be followed. */
typedef enum tsm_code_feature {
    TSM_FEATURE_NONE,
    TSM_FEATURE_MATRIX,
    TSM_FEATURE_BULK_COPY,
    TSM_FEATURE_SPILL,
    TSM_FEATURE_CALL,
    TSM_FEATURE_OTHER_ACCESS, /* of a kind whose addresses are not worked out */
    TSM_FEATURE_COUNT
} tsm_code_feature;

enum { TSM_MAX_SOURCES = 4 };

typedef struct tsm_instruction {
    tsm_opcode opcode;
    tsm_number_type type, result_type; /* they differ only in a conversion */
    uint8_t mode;                      /* a comparison's bits, or a tsm_rounding */
    bool is_scalar;                    /* it runs once for the warp, whichever lanes are active */
    tsm_code_operand guard, destination, sources[TSM_MAX_SOURCES];

    tsm_memory_space space;
    int64_t offset;
    uint8_t access_bytes;  /* of one lane, as the machine makes it; 0 is not counted */
    uint8_t element_bytes; /* of each of `data` */
    bool is_matrix_access; /* whole rows of 16 bytes, which lanes never share */
    bool is_copy;          /* of an asynchronous copy: its load, or the store that follows that */
    const tsm_code_operand *data;
    size_t data_count;

    size_t target;
    tsm_code_feature feature;
    const char *mnemonic; /* the vendor's */
    uint32_t place;       /* among the program's */
} tsm_instruction;

typedef struct tsm_code_place {
    const char *file;
    int line; /* 0 where the compiler does not say */
} tsm_code_place;

typedef struct tsm_argument_bytes {
    const void *data;
    size_t size;
} tsm_argument_bytes;

/* One block of one launch. */
typedef struct tsm_block_launch {
    const char *kernel; /* the linker's name */
    tsm_launch launch;
    uint32_t index[3];
    unsigned lanes;
    const tsm_argument_bytes *arguments;
    size_t argument_count;

    /* Whether lines of this file are worth naming. Code from any other belongs to its caller. */
    bool (*is_own_file)(const void *user, const char *path);
    const void *user;
} tsm_block_launch;

enum { TSM_MAX_PARAMETER_BYTES = 32768 + 512 };

/* A zeroed one is empty. It ends in TSM_OP_EXIT. */
typedef struct tsm_kernel_code {
    tsm_arena arena;
    tsm_instruction *instructions;
    size_t count, capacity;
    tsm_code_place *places;
    size_t place_count, place_capacity;
    uint32_t current_place;
    tsm_code_place start; /* the first line of the kernel itself that has any code */
    uint32_t register_count;
    uint32_t mask_register; /* a scalar one that says which lanes are active, or 0 */
    unsigned char parameters[TSM_MAX_PARAMETER_BYTES];
    bool failed; /* memory ran out */
} tsm_kernel_code;

void tsm_code_free(tsm_kernel_code *code);

/* The first of these frames, which end with their line, that is one of the code's places; or NULL.
 */
const tsm_code_place *tsm_code_place_among(const tsm_kernel_code *code, const char *frames);

/* The rest is for the readers. */

/* Appends a copy, at the current place. */
void tsm_code_add(tsm_kernel_code *code, tsm_instruction instruction);

/* Gives the instruction a copy of these operands. */
void tsm_code_set_data(tsm_kernel_code *code, tsm_instruction *instruction,
                       const tsm_code_operand *data, size_t count);

/* `frames` is what follows TSM_LISTING_PLACE in a listing. It is overwritten. */
void tsm_code_move_to(tsm_kernel_code *code, const tsm_block_launch *block, char *frames);

/* Ignores what does not fit. */
void tsm_code_set_parameter(tsm_kernel_code *code, size_t offset, const void *bytes, size_t size);

/* PTX's spellings, such as "mad", "s32" and "le". */
bool tsm_opcode_parse(const char *name, tsm_opcode *opcode);
bool tsm_number_type_parse(const char *name, tsm_number_type *type);
bool tsm_comparison_parse(const char *name, uint8_t *bits);
bool tsm_rounding_parse(const char *name, uint8_t *rounding);

tsm_code_operand tsm_constant(uint64_t value);
tsm_code_operand tsm_vector_register(uint32_t index, tsm_number_type type);

static inline bool tsm_starts_with(const char *text, const char *prefix) {
    return __builtin_strncmp(text, prefix, __builtin_strlen(prefix)) == 0;
}

#endif

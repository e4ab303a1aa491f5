/* The binder. A call is an operation at one configuration, shape and device; binding it works its
 * formulas out, and checks every argument and launch. None of this allocates or formats text, so a
 * lookup may bind many candidates. */
#ifndef TSM_OPERATION_CALL_H
#define TSM_OPERATION_CALL_H

#include "tuner/operation/device.h"
#include "tuner/operation/operation.h"

typedef struct tsm_call {
    /* Set these first. They are borrowed. */
    const tsm_operation *operation;
    tsm_vendor vendor;
    const char *arch;
    int64_t slots[TSM_SLOT_COUNT];

    /* Binding sets these. */
    tsm_launch launch; /* the first */
    uint32_t first_step, launch_count;
    uint32_t compiled_steps;  /* a bit for each step whose kernel the binary holds */
    uint32_t block_threads;   /* of the largest block among those */
    uint32_t register_budget; /* 0 is no cap */
} tsm_call;

/* Why a call cannot be made. */
typedef struct tsm_objection {
    enum {
        TSM_OBJECTION_FAULT,   /* `fault` */
        TSM_OBJECTION_RANGE,   /* `value` is past `limit` */
        TSM_OBJECTION_TYPE,    /* `type` cannot hold `value` */
        TSM_OBJECTION_SENTENCE /* `what` is a format for `value` and `limit` */
    } kind;
    const tsm_formula *formula;   /* NULL where several have a part in it */
    const tsm_argument *argument; /* or NULL */
    const char *what;
    double value, limit;
    tsm_expr_fault fault;
    tsm_type type;
    bool is_general; /* it stands for any call that agrees with this one in what `formula` reads */
} tsm_objection;

bool tsm_call_bind(tsm_call *call, tsm_objection *objection);

/* The cause, without its place in the spec. */
void tsm_objection_describe(const tsm_objection *objection, tsm_error *error);

/* Whether a program that launches a grid and a block itself can make this bound call: it is one
 * ordinary launch, whose kernel takes the operation's plain arguments in their order. */
bool tsm_call_is_plain(const tsm_call *call);

/* A binary names the kernels of its compiled steps, and then the symbols. This counts those that
 * come before a step's; given the count of steps, those before the symbols. */
static inline size_t tsm_kernels_before(uint32_t compiled_steps, size_t step) {
    return step ? (size_t)__builtin_popcountll(compiled_steps & ((UINT64_C(1) << step) - 1)) : 0;
}

/* ---- The launches of a bound call, in order ---- */

/* Start from a zeroed one. */
typedef struct tsm_launch_cursor {
    size_t step;       /* of the launch just found */
    tsm_launch launch; /* that launch */
    size_t group, group_start, next;
    int64_t turn, turns;
    bool failed;
} tsm_launch_cursor;

/* Also sets the call's step_index. False past the last, or with `failed` set. */
bool tsm_call_next_launch(tsm_call *call, tsm_launch_cursor *cursor, tsm_objection *objection);

/* ---- One argument, given by its position. Each is false with an objection, which may be NULL. */

/* TSM_TYPE_COUNT if the shape's word names no type. */
tsm_type tsm_call_type(const tsm_call *call, size_t index);

/* Of a buffer or symbol: all its elements, and the count of its pointers, or 0. */
typedef struct tsm_buffer_size {
    uint64_t elements, pointers;
} tsm_buffer_size;

bool tsm_call_size(const tsm_call *call, size_t index, tsm_buffer_size *size,
                   tsm_objection *objection);

/* Hosts are little-endian, as GPUs are, so a narrower type reads the low bytes of `bits`. */
bool tsm_call_scalar(const tsm_call *call, size_t index, uint64_t *bits, tsm_objection *objection);

bool tsm_call_map(const tsm_call *call, size_t index, tsm_tensor_map *map,
                  tsm_objection *objection);

/* In bytes, from the start of its buffer. */
bool tsm_call_view(const tsm_call *call, size_t index, uint64_t *offset, tsm_objection *objection);

/* How a kernel takes an argument. */
typedef struct tsm_layout {
    size_t size, alignment;
} tsm_layout;

tsm_layout tsm_call_layout(const tsm_call *call, size_t index);

/* Lays the argument out as the next field after `*end` bytes, and returns its offset. */
size_t tsm_call_place_field(const tsm_call *call, size_t index, size_t *end);

#endif

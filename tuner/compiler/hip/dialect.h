/* Turns a request written for CUDA into the text, headers and options that hipRTC takes. */
#ifndef TSM_COMPILER_HIP_DIALECT_H
#define TSM_COMPILER_HIP_DIALECT_H

#include "tuner/compiler/unit.h"

/* A zeroed one is empty; tsm_hip_input_free releases it. */
typedef struct tsm_hip_input {
    tsm_text headers, body;  /* the text is the one and then the other */
    tsm_string_list options; /* the same for every configuration */
    tsm_arena arena;
    bool failed;
} tsm_hip_input;

/* Changes to the language that only a source which fails without them is given. */
enum {
    TSM_HIP_PLAIN_VECTORS = 1, /* it needs float4 and its kin to be plain structs */
    TSM_HIP_DEVICE_CONSTANTS =
        2,                 /* it mixes host and device code, as in a constant at file scope */
    TSM_HIP_UNUSED_PTX = 4 /* it has inline PTX, which the kernel may never come to */
};

/* The concessions that a failed compile's log asks for. */
unsigned tsm_hip_concessions_for(const char *log);

tsm_status tsm_hip_input_make(const tsm_compile_request *request, const tsm_unit *unit,
                              unsigned concessions, tsm_hip_input *input, tsm_error *error);

/* Adds the two strings, joined, as one option. */
void tsm_hip_input_add_option(tsm_hip_input *input, const char *start, const char *rest);

void tsm_hip_input_free(tsm_hip_input *input);

#endif

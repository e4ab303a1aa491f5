/* Turns a request written for CUDA into the text, headers and options that hipRTC takes. */
#ifndef TSM_COMPILER_HIP_DIALECT_H
#define TSM_COMPILER_HIP_DIALECT_H

#include "tuner/base/arena.h"
#include "tuner/compiler/compiler.h"

enum { TSM_HIP_MAX_HEADERS = 48 };

/* A zeroed one is empty; tsm_hip_input_free releases it. */
typedef struct tsm_hip_input {
    tsm_text text;
    const char *header_names[TSM_HIP_MAX_HEADERS], *header_texts[TSM_HIP_MAX_HEADERS];
    int header_count;
    const char **options;
    int option_count;
    tsm_arena arena;
} tsm_hip_input;

/* Changes to the language that only a source which fails without them is given. */
enum {
    TSM_HIP_OWN_OPERATORS = 1,   /* it defines arithmetic on float4 and its kin, as HIP does */
    TSM_HIP_DEVICE_CONSTANTS = 2 /* a __device__ function computes a constant at file scope */
};

/* The concessions that a failed compile's log asks for. */
unsigned tsm_hip_concessions_for(const char *log);

tsm_status tsm_hip_input_make(const tsm_compile_request *request, unsigned concessions,
                              tsm_hip_input *input, tsm_error *error);
void tsm_hip_input_free(tsm_hip_input *input);

#endif

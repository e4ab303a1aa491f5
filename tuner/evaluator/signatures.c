#include "tuner/evaluator/signatures.h"

#include "tuner/source/advice.h"
#include "tuner/source/signature.h"

static tsm_given_kind kind_of(const tsm_argument *argument) {
    switch (argument->kind) {
    case TSM_ARGUMENT_SCALAR: return TSM_GIVEN_NUMBER;
    case TSM_ARGUMENT_BUFFER:
        return argument->pointers.expr ? TSM_GIVEN_POINTERS : TSM_GIVEN_POINTER;
    case TSM_ARGUMENT_VIEW: return TSM_GIVEN_POINTER;
    default: return TSM_GIVEN_BYTES;
    }
}

/* A reference or a setup kernel has no use for what only the tuned kernels need. */
static void describe_step(const tsm_call *call, tsm_part part, size_t index,
                          tsm_given_call *given) {
    const tsm_operation *operation = call->operation;
    const tsm_step *step = &operation->steps[index];
    *given = (tsm_given_call){step->kernel, step->line, .count = step->arguments.count};
    for (size_t i = 0; i < given->count; i++) {
        const size_t position = step->arguments.items[i];
        const tsm_argument *argument = &operation->arguments[position];
        given->arguments[i] = (tsm_given_argument){argument->name, argument->line,
                                                   kind_of(argument), tsm_call_type(call, position),
                                                   tsm_call_layout(call, position).size};
        const bool only_tuned_need_it =
            argument->role == TSM_ROLE_SCRATCH || argument->kind == TSM_ARGUMENT_TENSOR_MAP;
        if (part == TSM_PART_TUNED || !only_tuned_need_it) given->needed = i + 1;
    }
}

void tsm_add_signature_probes(const tsm_call *call, tsm_part part, tsm_text *text) {
    tsm_probe_begin(text);
    for (size_t i = 0; i < call->operation->step_count; i++) {
        if (!(call->compiled_steps >> i & 1)) continue;
        tsm_given_call given;
        describe_step(call, part, i, &given);
        tsm_probe_add(&given, i, text);
    }
}

bool tsm_describe_failed_compile(const tsm_spec *spec, tsm_part part, const tsm_call *call,
                                 const char *log, size_t most, tsm_text *text) {
    size_t step = 0;
    if (!tsm_probe_failed(log, &step) || step >= call->operation->step_count) {
        tsm_advise(tsm_spec_source(spec, part)->program, log, most, text);
        return false;
    }
    tsm_given_call given;
    tsm_error mismatch;
    describe_step(call, part, step, &given);
    tsm_probe_describe(log, &given, spec->shown_path, &mismatch);
    tsm_text_add(text, mismatch.message);
    return true;
}

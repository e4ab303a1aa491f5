#include "tuner/runner/unexpected_nan.h"

#include <inttypes.h>

#include "tuner/runner/verify.h"

static tsm_status find_nan(tsm_workload *workload, tsm_array array, bool only_poison,
                           tsm_finding *finding, tsm_error *error) {
    TSM_TRY(tsm_workload_start_finding(workload, error));
    TSM_TRY(tsm_support_find_nan(workload->support, array, only_poison, workload->notes, error));
    return tsm_workload_read_finding(workload, finding, error);
}

/* Poison and guard zones are NaN. This runs the reference again with zeros in the place of one
 * buffer's poison, or of its zones, and says whether that leaves fewer NaN in the output. */
static tsm_status mends(tsm_loaded_call *reference, size_t suspect, bool zones, size_t output,
                        const tsm_finding *before, bool *mended, tsm_error *error) {
    tsm_workload *workload = reference->workload;
    const tsm_array array = reference->arrays[suspect];
    tsm_finding after;
    TSM_TRY(tsm_verify_before(reference, error));
    TSM_TRY(tsm_loaded_call_reset(reference, error));
    if (zones)
        TSM_TRY(tsm_support_guard(workload->support, array, 0, 0, error));
    else
        TSM_TRY(tsm_support_set(workload->support, array, 0, error));
    TSM_TRY(tsm_loaded_call_launch(reference, error));
    TSM_TRY(find_nan(workload, reference->arrays[output], false, &after, error));
    *mended = after.count < before->count;
    return TSM_OK;
}

static tsm_status explain(tsm_loaded_call *reference, size_t output, const tsm_finding *finding,
                          tsm_error *error) {
    const tsm_workload *workload = reference->workload;
    const char *name = workload->buffers[output].argument->name;
    const uint64_t first = ~finding->first_inverted, count = finding->count;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *suspect = &workload->buffers[i];
        bool mended = false;
        if (!suspect->live.address || !tsm_type_is_float(suspect->live.type)) continue;
        if (suspect->argument->role == TSM_ROLE_OUT)
            TSM_TRY(mends(reference, i, false, output, finding, &mended, error));
        if (mended)
            return tsm_fail(error, TSM_ERROR_REFUSED,
                            "it leaves %s[%" PRIu64 "] unwritten or NaN (%" PRIu64
                            " elements in all); if it reads %s before writing it, or writes only "
                            "part of it, that needs role: inout",
                            name, first, count, suspect->argument->name);
        TSM_TRY(mends(reference, i, true, output, finding, &mended, error));
        if (mended)
            return tsm_fail(error, TSM_ERROR_REFUSED,
                            "it reads out of the bounds of %s, which has %" PRIu64
                            " elements, and that makes %s[%" PRIu64 "] NaN (%" PRIu64
                            " in all); is the count too small?",
                            suspect->argument->name, reference->arrays[i].count, name, first,
                            count);
    }
    return tsm_fail(error, TSM_ERROR_REFUSED,
                    "it computes NaN for %s[%" PRIu64 "] (%" PRIu64
                    " elements in all); give the inputs a fill that it is defined for, or add "
                    "'equal_nan: true' to verify",
                    name, first, count);
}

tsm_status tsm_refuse_unexpected_nan(tsm_workload *workload, tsm_loaded_call *reference,
                                     tsm_error *error) {
    const bool is_expected = workload->options.tolerance.equal_nan;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        const tsm_array expected = tsm_array_at(buffer->live, buffer->expected);
        const bool shows_poison =
            reference && buffer->argument->role == TSM_ROLE_OUT && tsm_type_size(expected.type) > 1;
        if (!expected.address || !tsm_type_is_float(expected.type)) continue;
        if (is_expected && !shows_poison) continue;
        tsm_finding finding;
        TSM_TRY(find_nan(workload, expected, is_expected, &finding, error));
        if (!finding.count) continue;
        if (is_expected) TSM_TRY(find_nan(workload, expected, false, &finding, error));
        if (reference) return explain(reference, i, &finding, error);
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "%s has NaN for %s[%" PRIu64 "] (%" PRIu64
                        " elements in all); if that is right, add 'equal_nan: true' to verify",
                        buffer->expected_path, buffer->argument->name,
                        (uint64_t)~finding.first_inverted, (uint64_t)finding.count);
    }
    return TSM_OK;
}

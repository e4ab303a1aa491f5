#include "tuner/runner/self_test.h"

#include <stdio.h>

typedef enum wrong_kind { ZEROS, UNTOUCHED, SCALED, WRONG_KINDS } wrong_kind;

/* An answer for one output: an input as it is, or else the right answer times `factor`. */
typedef struct wrong_answer {
    const tsm_buffer *input;
    double factor;
} wrong_answer;

typedef enum fate { CAUGHT, IS_RIGHT, PASSES } fate;

static tsm_status passes(tsm_workload *workload, const tsm_buffer *output, wrong_answer answer,
                         const tsm_output_check *check, bool *passed, tsm_error *error) {
    const tsm_array expected = tsm_array_at(output->live, output->expected);
    tsm_finding finding;
    TSM_TRY(tsm_workload_start_finding(workload, error));
    if (answer.input)
        TSM_TRY(tsm_support_compare(workload->support,
                                    tsm_array_at(expected, answer.input->initial), expected.address,
                                    check->tolerance, true, workload->notes, error));
    else
        TSM_TRY(tsm_support_compare_scaled(workload->support, answer.factor, expected,
                                           check->tolerance, workload->notes, error));
    TSM_TRY(tsm_workload_read_finding(workload, &finding, error));
    *passed = !finding.count && tsm_excessive_bias(check, &finding) == 0;
    return TSM_OK;
}

static tsm_status try_answer(tsm_workload *workload, const tsm_buffer *output, wrong_answer answer,
                             fate *result, tsm_error *error) {
    bool passed;
    *result = CAUGHT;
    TSM_TRY(passes(workload, output, answer, &output->check, &passed, error));
    if (!passed) return TSM_OK;
    TSM_TRY(passes(workload, output, answer, &(tsm_output_check){0}, &passed, error));
    *result = passed ? IS_RIGHT : PASSES;
    return TSM_OK;
}

/* An output that starts as an input may be left alone; any other may get a copy of one. */
static bool could_be_left_as(const tsm_buffer *output, const tsm_buffer *input) {
    if (output->initial) return input == output;
    return input->initial && input->live.type == output->live.type &&
           input->live.count == output->live.count;
}

static tsm_status try_kind(tsm_workload *workload, const tsm_buffer *output, wrong_kind kind,
                           wrong_answer *answer, fate *result, tsm_error *error) {
    *answer =
        (wrong_answer){.factor = kind == SCALED ? tsm_slightly_wrong_factor(output->live.type) : 0};
    *result = CAUGHT;
    if (kind == SCALED && !tsm_type_is_float(output->live.type)) return TSM_OK;
    if (kind != UNTOUCHED) return try_answer(workload, output, *answer, result, error);
    for (size_t i = 0; i < workload->buffer_count && *result == CAUGHT; i++) {
        if (!could_be_left_as(output, &workload->buffers[i])) continue;
        answer->input = &workload->buffers[i];
        TSM_TRY(try_answer(workload, output, *answer, result, error));
    }
    return TSM_OK;
}

static void describe(tsm_workload *workload, const tsm_buffer *output, wrong_answer answer,
                     fate result) {
    char what[160], why[128] = "that is the right answer for these inputs; give them another fill";
    if (answer.input)
        snprintf(what, sizeof what, "the untouched input %.100s", answer.input->argument->name);
    else if (answer.factor != 0)
        snprintf(what, sizeof what, "an answer %.2g%% too small", 100 * (1 - answer.factor));
    else
        snprintf(what, sizeof what, "zeros");
    if (result == PASSES)
        snprintf(why, sizeof why, "the tolerance (rtol %.3g, atol %.3g) is too wide for its values",
                 output->check.tolerance.rtol, output->check.tolerance.atol);
    snprintf(workload->weakness, sizeof workload->weakness, "%s would pass for %.100s: %s", what,
             output->argument->name, why);
}

/* One output may rightly be zeros or be left as it was, such as a lock. If all of them are, a
 * kernel that does nothing would pass. */
tsm_status tsm_test_check(tsm_workload *workload, tsm_error *error) {
    workload->weakness[0] = '\0';
    for (wrong_kind kind = 0; kind < WRONG_KINDS; kind++) {
        const tsm_buffer *last = NULL;
        wrong_answer answer = {0};
        bool all_are_right = true;
        fate result = CAUGHT;
        for (size_t i = 0; i < workload->buffer_count && result != PASSES; i++) {
            if (!workload->buffers[i].expected) continue;
            last = &workload->buffers[i];
            TSM_TRY(try_kind(workload, last, kind, &answer, &result, error));
            all_are_right &= result == IS_RIGHT;
        }
        if (!last || (result != PASSES && !all_are_right)) continue;
        describe(workload, last, answer, result);
        break;
    }
    return TSM_OK;
}

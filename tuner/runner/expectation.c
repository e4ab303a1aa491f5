#include "tuner/runner/expectation.h"

#include <math.h>

#include "tuner/base/clock.h"
#include "tuner/runner/caller.h"
#include "tuner/runner/self_test.h"
#include "tuner/runner/unexpected_nan.h"
#include "tuner/runner/verify.h"

enum { INTEGER_POISON = 0xa5 };

/* ---- The setup and the reference ---- */

static tsm_status run_checked(tsm_loaded_call *loaded, int scope, tsm_error *error) {
    tsm_complaint complaint = {0};
    TSM_TRY(tsm_verify_before(loaded, error));
    TSM_TRY(tsm_loaded_call_reset(loaded, error));
    TSM_TRY(tsm_loaded_call_launch(loaded, error));
    tsm_status status = tsm_verify_after(loaded, scope, &complaint, error);
    if (status == TSM_OK && complaint.trampled)
        status = tsm_fail(error, TSM_ERROR_REFUSED, "%s", complaint.text.data);
    tsm_text_free(&complaint.text);
    return status;
}

static tsm_status run_setup(tsm_loaded_call *setup, tsm_error *error) {
    const tsm_workload *workload = setup->workload;
    TSM_TRY(run_checked(setup, 0, error));
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_array made = setup->arrays[i];
        const tsm_address initial = workload->buffers[i].initial;
        if (initial && made.address)
            TSM_TRY(tsm_support_copy(workload->support, tsm_array_at(made, initial), made.address,
                                     error));
    }
    return workload->support->driver->synchronize(workload->support->context, error);
}

static tsm_status run_reference(tsm_loaded_call *reference, tsm_error *error) {
    tsm_workload *workload = reference->workload;
    const double start = tsm_now();
    TSM_TRY(run_checked(reference, TSM_VERIFY_INPUTS, error));
    workload->reference_seconds = tsm_now() - start;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        const tsm_array made = reference->arrays[i];
        if (!buffer->expected) continue;
        if (!made.address)
            return tsm_fail(error, TSM_ERROR_REFUSED, "its source lacks '%s'",
                            buffer->argument->name);
        TSM_TRY(tsm_support_copy(workload->support, tsm_array_at(made, buffer->expected),
                                 made.address, error));
    }
    return tsm_refuse_unexpected_nan(workload, reference, error);
}

static tsm_status load_and_run(tsm_workload *workload, const tsm_compiled_call *compiled,
                               tsm_status (*run)(tsm_loaded_call *, tsm_error *),
                               tsm_error *error) {
    tsm_loaded_call loaded;
    tsm_status status = tsm_loaded_call_load(&loaded, workload, compiled, error);
    if (status == TSM_OK) status = run(&loaded, error);
    tsm_loaded_call_unload(&loaded);
    return status;
}

/* ---- Establishing ---- */

/* An integer that the reference leaves unwritten must still be the same in every run. */
static tsm_status forget_expectation(tsm_workload *workload, tsm_error *error) {
    for (size_t i = 0; i < workload->buffer_count; i++) {
        tsm_buffer *buffer = &workload->buffers[i];
        const tsm_array expected = tsm_array_at(buffer->live, buffer->expected);
        buffer->check.tolerance.equal_nan = false;
        if (expected.address && !tsm_type_is_float(expected.type))
            TSM_TRY(tsm_support_set(workload->support, expected, INTEGER_POISON, error));
    }
    return TSM_OK;
}

/* What an inout buffer merely keeps says nothing of the size of what is computed. */
static tsm_status set_tolerance(tsm_workload *workload, tsm_buffer *buffer, tsm_error *error) {
    tsm_support *support = workload->support;
    const tsm_array expected = tsm_array_at(buffer->live, buffer->expected);
    const tsm_address allowances = buffer->check.tolerance.allowances;
    double samples[TSM_TOLERANCE_SAMPLES];
    tsm_array sampled = {workload->notes, 0, TSM_F64};
    if (tsm_type_is_float(expected.type)) {
        sampled.count = expected.count < TSM_COUNT(samples) ? expected.count : TSM_COUNT(samples);
        TSM_TRY(tsm_support_sample(support, sampled, expected, buffer->initial, error));
        TSM_TRY(support->driver->download(support->context, samples, sampled.address,
                                          tsm_array_bytes(sampled), error));
    }
    buffer->check = tsm_output_check_of(workload->options.tolerance, expected.type, expected.count,
                                        samples, sampled.count);
    buffer->check.tolerance.allowances = allowances;
    return TSM_OK;
}

static tsm_status blame_spec(const tsm_workload *workload, const char *cause, tsm_status status,
                             bool *faulted, tsm_error *error) {
    *faulted = status == TSM_ERROR_FAULT;
    if (status != TSM_ERROR_REFUSED && status != TSM_ERROR_FAULT) return status;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s: %s: %s", workload->spec_path, cause,
                    error->message);
}

tsm_status tsm_establish_expectation(tsm_workload *workload, bool *faulted, tsm_error *error) {
    static const char *const failures[] = {
        [TSM_VERIFY_REFERENCE] = "the kernel under verify cannot serve as the reference",
        [TSM_VERIFY_DEFAULT] = "the default configuration cannot serve as the reference",
        [TSM_VERIFY_FILES] = "the expected file cannot serve as the reference",
        [TSM_VERIFY_NONE] = "",
        [TSM_VERIFY_CALLER] = "what the reference returned cannot be verified against"};
    tsm_status status = TSM_OK;
    TSM_TRY(tsm_support_begin_batch(workload->support, error));
    TSM_TRY(forget_expectation(workload, error));
    TSM_TRY(tsm_workload_fill(workload, error));
    if (workload->setup.binary.compiled)
        status = load_and_run(workload, &workload->setup, run_setup, error);
    TSM_TRY(blame_spec(workload, "the setup fails", status, faulted, error));
    TSM_TRY(tsm_ask_caller(workload, error));
    TSM_TRY(tsm_support_begin_batch(workload->support, error));
    if (workload->reference.binary.compiled)
        status = load_and_run(workload, &workload->reference, run_reference, error);
    else
        status = tsm_refuse_unexpected_nan(workload, NULL, error);
    TSM_TRY(blame_spec(workload, failures[workload->options.verify], status, faulted, error));
    for (size_t i = 0; i < workload->buffer_count; i++)
        if (workload->buffers[i].expected)
            TSM_TRY(set_tolerance(workload, &workload->buffers[i], error));
    TSM_TRY(tsm_test_check(workload, error));
    return tsm_support_end_batch(workload->support, error);
}

/* ---- Allowances ---- */

/* What the buffers, taken together, say about rounding. */
typedef struct rounding_facts {
    double shift;
    double terms;  /* about how many the whole call sums */
    uint64_t runs; /* a few outputs have no neighbours to learn from, and take more runs */
} rounding_facts;

static rounding_facts rounding_of(const tsm_workload *workload) {
    enum { FEW_OUTPUTS = 256 };
    rounding_facts facts = {.terms = fmax(1, workload->options.flops / 2), .runs = 2};
    double roundoff = 0;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        if (buffer->argument->role == TSM_ROLE_SCRATCH || !tsm_type_is_float(buffer->live.type))
            continue;
        roundoff = fmax(roundoff, tsm_unit_roundoff(buffer->live.type));
        facts.terms = fmax(facts.terms, (double)buffer->live.count);
        if (buffer->expected && buffer->live.count < FEW_OUTPUTS) facts.runs = 6;
    }
    facts.shift = tsm_input_shift(roundoff);
    return facts;
}

/* The runs count against a trial's timeout. */
bool tsm_can_learn_allowances(const tsm_workload *workload) {
    return !workload->has_allowances && workload->reference.binary.compiled &&
           3 * workload->reference_seconds < workload->options.timeout;
}

/* Values shrink, and stay within their fill's bounds, so that they stay where a kernel needs them.
 */
static tsm_status run_shifted(tsm_loaded_call *reference, rounding_facts facts, uint64_t run,
                              tsm_error *error) {
    tsm_workload *workload = reference->workload;
    tsm_support *support = workload->support;
    TSM_TRY(tsm_support_begin_batch(support, error));
    TSM_TRY(tsm_loaded_call_reset(reference, error));
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_array input = reference->arrays[i];
        const tsm_address initial = workload->buffers[i].initial;
        if (!initial || !input.address || !tsm_type_is_float(input.type)) continue;
        const uint64_t seed = (run * TSM_MAX_ALL_ARGUMENTS + i + 1) << 40;
        TSM_TRY(tsm_support_copy(support, input, initial, error));
        TSM_TRY(tsm_support_shrink(support, input, seed, 1 - facts.shift,
                                   workload->buffers[i].fill_low, workload->buffers[i].fill_high,
                                   error));
    }
    TSM_TRY(tsm_loaded_call_launch(reference, error));
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        const tsm_array moved = reference->arrays[i];
        if (!buffer->check.tolerance.allowances) continue;
        const double terms = facts.terms / (double)moved.count;
        const double gain =
            buffer->check.strictness * tsm_allowance_gain(moved.type, facts.shift, terms);
        TSM_TRY(tsm_support_widen(support, buffer->check.tolerance.allowances, moved,
                                  buffer->expected, gain, error));
    }
    return tsm_support_end_batch(support, error);
}

static tsm_status allocate_allowances(tsm_workload *workload, tsm_error *error) {
    for (size_t i = 0; i < workload->buffer_count; i++) {
        tsm_buffer *buffer = &workload->buffers[i];
        if (buffer->check.strictness <= 0) continue;
        const uint64_t runs = buffer->live.count / TSM_NEIGHBOURS + 1;
        tsm_array bytes = {0, runs * sizeof(struct tsm_allowance), TSM_U8};
        TSM_TRY(tsm_buffer_allocate(workload, buffer, bytes.count, &bytes.address, error));
        buffer->check.tolerance.allowances = bytes.address;
        TSM_TRY(tsm_support_set(workload->support, bytes, 0, error));
    }
    return TSM_OK;
}

tsm_status tsm_learn_allowances(tsm_workload *workload, void (*stay_alive)(void *user), void *user,
                                tsm_error *error) {
    const rounding_facts facts = rounding_of(workload);
    tsm_loaded_call reference;
    workload->has_allowances = true;
    TSM_TRY(allocate_allowances(workload, error));
    tsm_status status = tsm_loaded_call_load(&reference, workload, &workload->reference, error);
    for (uint64_t run = 0; run < facts.runs && status == TSM_OK; run++) {
        stay_alive(user);
        status = run_shifted(&reference, facts, run, error);
    }
    tsm_loaded_call_unload(&reference);
    TSM_TRY(status);
    TSM_TRY(tsm_workload_restore(workload, error));
    return tsm_test_check(workload, error);
}

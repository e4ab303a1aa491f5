#include "tuner/runner/verify.h"

#include <inttypes.h>
#include <math.h>

typedef struct buffer_findings {
    tsm_finding contents, guards;
} buffer_findings;

typedef struct element {
    uint64_t bits;
    double value;
} element;

/* ---- Before the call ---- */

/* For floats it is a NaN, and a signalling one where the type has those: a read outside the array
 * spoils the result, and an update in place quiets the NaN, which changes it. It differs between
 * buffers, so that a copy from one's zone to another's shows. */
static uint64_t guard_pattern(tsm_type type, size_t owner) {
    const struct tsm_encoding encoding = tsm_type_facts_of(type)->encoding;
    if (!encoding.fraction_bits)
        return 0xa5a5a5a5a5a5a5a5u ^ (owner % 255 + 1) * 0x0101010101010101u;
    uint64_t pattern = tsm_rare_nan_bits(encoding);
    if (encoding.kind == TSM_IEEE) {
        const uint64_t signalling_nans = (UINT64_C(1) << (encoding.fraction_bits - 1)) - 1;
        pattern = tsm_highest_bits(encoding) + 2 + owner % signalling_nans;
    }
    for (int bits = 8 * encoding.size; bits < 64; bits *= 2) pattern |= pattern << bits;
    return pattern;
}

static tsm_status guard(const tsm_loaded_call *loaded, size_t i, tsm_address finding,
                        tsm_error *error) {
    const tsm_array array = loaded->arrays[i];
    if (!loaded->workload->buffers[i].live.address) return TSM_OK;
    return tsm_support_guard(loaded->workload->support, array, guard_pattern(array.type, i),
                             finding, error);
}

static tsm_status poison(const tsm_loaded_call *loaded, size_t i, tsm_error *error) {
    tsm_support *support = loaded->workload->support;
    const tsm_buffer *buffer = &loaded->workload->buffers[i];
    const tsm_array array = loaded->arrays[i];
    if (!tsm_type_is_float(array.type) || buffer->check.tolerance.equal_nan)
        return tsm_support_poison(support, array, buffer->expected, error);
    const uint64_t nan = tsm_rare_nan_bits(tsm_type_facts_of(array.type)->encoding);
    return tsm_support_set(support, array, (unsigned char)nan, error);
}

tsm_status tsm_verify_before(const tsm_loaded_call *loaded, tsm_error *error) {
    const tsm_workload *workload = loaded->workload;
    if (workload->options.verify == TSM_VERIFY_NONE) return TSM_OK;
    for (size_t i = 0; i < workload->buffer_count; i++) {
        TSM_TRY(guard(loaded, i, 0, error));
        if (loaded->arrays[i].address && workload->buffers[i].argument->role == TSM_ROLE_OUT)
            TSM_TRY(poison(loaded, i, error));
    }
    return TSM_OK;
}

/* ---- Putting a finding into words ---- */

static tsm_status read_element(const tsm_support *support, tsm_array array, uint64_t index,
                               element *found, tsm_error *error) {
    const size_t size = tsm_type_size(array.type);
    *found = (element){0};
    TSM_TRY(support->driver->download(support->context, &found->bits, array.address + index * size,
                                      size, error));
    found->value = tsm_decode_number(tsm_type_facts_of(array.type)->encoding, found->bits);
    return TSM_OK;
}

static bool is_poison(tsm_type type, element found, element wanted) {
    const struct tsm_encoding encoding = tsm_type_facts_of(type)->encoding;
    if (encoding.fraction_bits) return found.bits == tsm_rare_nan_bits(encoding);
    return found.bits == (~wanted.bits & (2 * tsm_sign_bit(encoding) - 1));
}

static tsm_text *start_sentence(tsm_complaint *complaint) {
    if (complaint->text.length) tsm_text_add(&complaint->text, ". ");
    return &complaint->text;
}

static tsm_status describe_contents(const tsm_loaded_call *loaded, size_t i,
                                    const tsm_finding *finding, tsm_complaint *complaint,
                                    tsm_error *error) {
    const tsm_support *support = loaded->workload->support;
    const tsm_buffer *buffer = &loaded->workload->buffers[i];
    const tsm_array array = loaded->arrays[i];
    const uint64_t first = ~finding->first_inverted;
    const bool is_input = buffer->argument->role == TSM_ROLE_IN;
    const tsm_address right = is_input ? buffer->initial : buffer->expected;
    element found, wanted;
    TSM_TRY(read_element(support, array, first, &found, error));
    TSM_TRY(read_element(support, tsm_array_at(array, right), first, &wanted, error));
    complaint->trampled |= is_input;
    complaint->may_be_rounding &=
        buffer->check.strictness > 0 && isfinite(found.value - wanted.value);
    tsm_text *text = start_sentence(complaint);
    tsm_text_format(text, "%s%s[%" PRIu64 "] ", is_input ? "the input " : "",
                    buffer->argument->name, first);
    if (is_input)
        tsm_text_format(text, "was changed from %.9g to %.9g", wanted.value, found.value);
    else if (buffer->argument->role == TSM_ROLE_OUT && is_poison(array.type, found, wanted))
        tsm_text_format(text, "was never written, and should be %.9g", wanted.value);
    else if (isnan(found.value))
        tsm_text_format(text, "is NaN, and should be %.9g", wanted.value);
    else
        tsm_text_format(text, "is %.9g, and should be %.9g (rtol %.3g, atol %.3g)", found.value,
                        wanted.value, buffer->check.tolerance.rtol, buffer->check.tolerance.atol);
    tsm_text_format(text, "; %" PRIu64 " of %" PRIu64 " elements differ", (uint64_t)finding->count,
                    array.count);
    if (finding->worst.value > 0) tsm_text_format(text, ", by up to %.3g", finding->worst.value);
    return TSM_OK;
}

static void describe_guards(const char *name, tsm_array array, const tsm_finding *finding,
                            tsm_complaint *complaint) {
    const int64_t size = (int64_t)tsm_type_size(array.type);
    const int64_t byte = (int64_t)~finding->first_inverted, zone = TSM_GUARD_BYTES / size;
    const bool before = byte < TSM_GUARD_BYTES;
    const int64_t index = byte / size - zone + (before ? 0 : (int64_t)array.count);
    complaint->trampled = true;
    complaint->may_be_rounding = false;
    tsm_text_format(start_sentence(complaint),
                    "%s[%" PRId64 "] was written, %s of its %" PRIu64 " elements; %" PRIu64
                    " bytes outside it changed",
                    name, index, before ? "before the start" : "past the end", array.count,
                    (uint64_t)finding->count);
}

static void describe_bias(const char *name, double bias, tsm_complaint *complaint) {
    complaint->may_be_rounding = false;
    tsm_text_format(start_sentence(complaint),
                    "%s is %.2g%% too %s on average, which is more than rounding explains", name,
                    100 * fabs(bias), bias > 0 ? "large" : "small");
}

/* ---- After the call ---- */

static tsm_status gather(const tsm_loaded_call *loaded, int scope, buffer_findings *findings,
                         tsm_error *error) {
    const tsm_workload *workload = loaded->workload;
    tsm_support *support = workload->support;
    const tsm_array notes = {workload->notes, workload->buffer_count * sizeof *findings, TSM_U8};
    TSM_TRY(tsm_support_set(support, notes, 0, error));
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        const tsm_array array = loaded->arrays[i];
        const tsm_address contents = notes.address + i * sizeof *findings;
        if (!array.address) continue;
        TSM_TRY(guard(loaded, i, contents + offsetof(buffer_findings, guards), error));
        if (scope & TSM_VERIFY_INPUTS && buffer->argument->role == TSM_ROLE_IN)
            TSM_TRY(tsm_support_compare(support, array, buffer->initial, (tsm_tolerance){0}, false,
                                        contents, error));
        if (scope & TSM_VERIFY_OUTPUTS && buffer->expected)
            TSM_TRY(tsm_support_compare(support, array, buffer->expected, buffer->check.tolerance,
                                        false, contents, error));
    }
    TSM_TRY(tsm_support_end_batch(support, error));
    return support->driver->download(support->context, findings, notes.address, notes.count, error);
}

tsm_status tsm_verify_after(const tsm_loaded_call *loaded, int scope, tsm_complaint *complaint,
                            tsm_error *error) {
    const tsm_workload *workload = loaded->workload;
    buffer_findings findings[TSM_MAX_ALL_ARGUMENTS];
    tsm_text_truncate(&complaint->text, 0);
    complaint->trampled = false;
    complaint->may_be_rounding = true;
    if (workload->options.verify == TSM_VERIFY_NONE || !workload->buffer_count)
        return tsm_support_end_batch(workload->support, error);
    TSM_TRY(gather(loaded, scope, findings, error));
    for (size_t i = 0; i < workload->buffer_count; i++) {
        const tsm_buffer *buffer = &workload->buffers[i];
        const double bias = tsm_excessive_bias(&buffer->check, &findings[i].contents);
        if (findings[i].guards.count)
            describe_guards(buffer->argument->name, loaded->arrays[i], &findings[i].guards,
                            complaint);
        if (findings[i].contents.count)
            TSM_TRY(describe_contents(loaded, i, &findings[i].contents, complaint, error));
        else if (bias != 0)
            describe_bias(buffer->argument->name, bias, complaint);
    }
    return tsm_text_status(&complaint->text, error);
}

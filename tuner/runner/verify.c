#include "tuner/runner/verify.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* All ones is NaN in every floating-point type. */
enum { FLOAT_POISON = 0xff, INTEGER_POISON = 0xa5 };

/* Each operand has two findings: one for its contents and one for its guard zones. */
typedef struct operand_findings {
    tsm_finding contents, guards;
} operand_findings;

typedef struct element {
    uint64_t bits;
    double value;
} element;

static double half_value(uint64_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits & 0x8000 ? -size : size;
}

static double value_of(uint64_t bits, tsm_type type) {
    const tsm_type_facts *facts = tsm_type_facts_of(type);
    const uint32_t single_bits = (uint32_t)(type == TSM_BF16 ? bits << 16 : bits);
    const size_t unused = 64 - 8 * facts->size;
    float single;
    double value;
    memcpy(&single, &single_bits, sizeof single);
    memcpy(&value, &bits, sizeof value);
    if (facts->is_float)
        return type == TSM_F64 ? value : type == TSM_F16 ? half_value(bits) : single;
    return facts->is_signed ? (double)((int64_t)(bits << unused) >> unused) : (double)bits;
}

static tsm_status read_element(const tsm_service *service, tsm_address array, tsm_type type,
                               uint64_t index, element *found, tsm_error *error) {
    const size_t size = tsm_type_facts_of(type)->size;
    *found = (element){0};
    TSM_TRY(service->driver->download(service->context, &found->bits, array + index * size, size,
                                      error));
    found->value = value_of(found->bits, type);
    return TSM_OK;
}

static bool is_poison(tsm_type type, element found, element wanted) {
    const tsm_type_facts *facts = tsm_type_facts_of(type);
    const uint64_t ones = UINT64_MAX >> (64 - 8 * facts->size);
    return found.bits == (facts->is_float ? ones : ~wanted.bits & ones);
}

static tsm_status describe_contents(const tsm_entrant *entrant, size_t i,
                                    const tsm_finding *finding, tsm_text *complaint,
                                    tsm_error *error) {
    const tsm_service *service = entrant->workload->service;
    const tsm_operand *operand = &entrant->workload->operands[i];
    const tsm_array array = entrant->arrays[i];
    const uint64_t first = ~finding->first_inverted;
    const bool is_input = operand->facts.role == TSM_ROLE_IN;
    element found, wanted;
    TSM_TRY(read_element(service, array.address, array.type, first, &found, error));
    TSM_TRY(read_element(service, is_input ? operand->initial : operand->expected, array.type,
                         first, &wanted, error));
    tsm_text_format(complaint, "%s%s[%" PRIu64 "] ", is_input ? "the input " : "", operand->name,
                    first);
    if (is_input)
        tsm_text_format(complaint, "was changed from %.9g to %.9g", wanted.value, found.value);
    else if (operand->facts.role == TSM_ROLE_OUT && is_poison(array.type, found, wanted))
        tsm_text_format(complaint, "was never written, and should be %.9g", wanted.value);
    else if (isnan(found.value))
        tsm_text_format(complaint, "is NaN, and should be %.9g", wanted.value);
    else
        tsm_text_format(complaint, "is %.9g, and should be %.9g (rtol %g, atol %g)", found.value,
                        wanted.value, operand->facts.rtol, operand->facts.atol);
    tsm_text_format(complaint, "; %" PRIu64 " of %" PRIu64 " elements differ", finding->count,
                    array.count);
    if (finding->worst > 0) tsm_text_format(complaint, ", by up to %.3g", finding->worst);
    return TSM_OK;
}

static void describe_guards(const char *name, tsm_array array, const tsm_finding *finding,
                            tsm_text *complaint) {
    const int64_t size = (int64_t)tsm_type_facts_of(array.type)->size;
    const int64_t byte = (int64_t)~finding->first_inverted, zone = TSM_GUARD_BYTES / size;
    const bool before = byte < TSM_GUARD_BYTES;
    const int64_t index = byte / size - zone + (before ? 0 : (int64_t)array.count);
    tsm_text_format(complaint,
                    "%s[%" PRId64 "] was written, %s of its %" PRIu64 " elements; %" PRIu64
                    " bytes outside it changed",
                    name, index, before ? "before the start" : "past the end", array.count,
                    finding->count);
}

tsm_status tsm_verify_before(const tsm_entrant *entrant, tsm_error *error) {
    const tsm_workload *workload = entrant->workload;
    tsm_service *service = workload->service;
    if (workload->facts.verify == TSM_VERIFY_NONE) return TSM_OK;
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        const tsm_operand *operand = &workload->operands[i];
        const tsm_array array = entrant->arrays[i];
        const bool is_float = tsm_type_facts_of(array.type)->is_float;
        if (operand->live) TSM_TRY(tsm_service_guard(service, array, i, 0, error));
        if (!array.address || operand->facts.role != TSM_ROLE_OUT) continue;
        if (!is_float && operand->expected)
            TSM_TRY(tsm_service_invert(service, array, operand->expected, error));
        else
            TSM_TRY(service->driver->fill(service->context, array.address, FLOAT_POISON,
                                          tsm_array_bytes(array), error));
    }
    return TSM_OK;
}

/* Where the entrant is the reference, its outputs are searched for NaN instead of compared. */
static tsm_status gather(const tsm_entrant *entrant, bool is_reference, operand_findings *findings,
                         tsm_error *error) {
    const tsm_workload *workload = entrant->workload;
    tsm_service *service = workload->service;
    const size_t bytes = workload->facts.operand_count * sizeof *findings;
    TSM_TRY(service->driver->fill(service->context, workload->findings, 0, bytes, error));
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        const tsm_operand *operand = &workload->operands[i];
        const tsm_array array = entrant->arrays[i];
        const tsm_address contents = workload->findings + i * sizeof *findings;
        if (!array.address) continue;
        if (operand->live)
            TSM_TRY(tsm_service_guard(service, array, i,
                                      contents + offsetof(operand_findings, guards), error));
        if (operand->facts.role == TSM_ROLE_IN)
            TSM_TRY(tsm_service_compare(service, array, operand->initial, 0, 0, contents, error));
        else if (operand->expected && !is_reference)
            TSM_TRY(tsm_service_compare(service, array, operand->expected, operand->facts.rtol,
                                        operand->facts.atol, contents, error));
    }
    TSM_TRY(tsm_service_end_batch(service, error));
    return service->driver->download(service->context, findings, workload->findings, bytes, error);
}

static tsm_status judge(const tsm_entrant *entrant, bool is_reference, tsm_text *complaint,
                        bool *trampled, tsm_error *error) {
    const tsm_workload *workload = entrant->workload;
    operand_findings findings[TSM_MAX_ARGUMENTS] = {0};
    *trampled = false;
    if (workload->facts.verify == TSM_VERIFY_NONE || !workload->facts.operand_count)
        return tsm_service_end_batch(workload->service, error);
    TSM_TRY(gather(entrant, is_reference, findings, error));
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        const tsm_operand *operand = &workload->operands[i];
        if (findings[i].guards.count) {
            if (complaint->length) tsm_text_add(complaint, ". ");
            describe_guards(operand->name, entrant->arrays[i], &findings[i].guards, complaint);
            *trampled = true;
        }
        if (findings[i].contents.count) {
            if (complaint->length) tsm_text_add(complaint, ". ");
            TSM_TRY(describe_contents(entrant, i, &findings[i].contents, complaint, error));
            *trampled |= operand->facts.role == TSM_ROLE_IN;
        }
    }
    return tsm_text_status(complaint, error);
}

tsm_status tsm_verify_after(const tsm_entrant *entrant, tsm_text *complaint, bool *trampled,
                            tsm_error *error) {
    return judge(entrant, false, complaint, trampled, error);
}

static tsm_status run_reference(tsm_entrant *reference, tsm_text *complaint, tsm_error *error) {
    const tsm_workload *workload = reference->workload;
    const tsm_service *service = workload->service;
    bool trampled;
    TSM_TRY(tsm_entrant_load(reference, &workload->reference, error));
    TSM_TRY(tsm_verify_before(reference, error));
    TSM_TRY(tsm_entrant_reset(reference, error));
    TSM_TRY(tsm_entrant_launch(reference, error));
    TSM_TRY(judge(reference, true, complaint, &trampled, error));
    if (trampled) return tsm_fail(error, TSM_ERROR_REFUSED, "%s", tsm_text_string(complaint));
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        const tsm_operand *operand = &workload->operands[i];
        const tsm_array array = reference->arrays[i];
        if (!operand->expected || *operand->expected_path) continue;
        if (!array.address)
            return tsm_fail(error, TSM_ERROR_REFUSED, "its source lacks '%s'", operand->name);
        TSM_TRY(service->driver->copy(service->context, operand->expected, array.address,
                                      tsm_array_bytes(array), error));
    }
    return TSM_OK;
}

static tsm_status refuse_nan(const tsm_workload *workload, size_t i, tsm_error *error) {
    tsm_service *service = workload->service;
    const tsm_operand *operand = &workload->operands[i];
    const tsm_bound_argument *bound = &workload->call.arguments[i];
    tsm_finding finding = {0};
    if (!operand->expected || !tsm_type_facts_of(bound->type)->is_float) return TSM_OK;
    TSM_TRY(service->driver->fill(service->context, workload->findings, 0, sizeof finding, error));
    TSM_TRY(tsm_service_find_nan(service, (tsm_array){operand->expected, bound->count, bound->type},
                                 workload->findings, error));
    TSM_TRY(service->driver->download(service->context, &finding, workload->findings,
                                      sizeof finding, error));
    if (!finding.count) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_REFUSED,
                    "it leaves %s[%" PRIu64 "] unwritten or NaN (%" PRIu64 " elements in all); a "
                    "buffer that is only partly written needs role: inout",
                    operand->name, ~finding.first_inverted, finding.count);
}

/* An integer that the reference leaves unwritten must still be the same in every run. */
static tsm_status clear_expected(const tsm_workload *workload, tsm_error *error) {
    const tsm_service *service = workload->service;
    for (size_t i = 0; i < workload->facts.operand_count; i++) {
        const tsm_bound_argument *bound = &workload->call.arguments[i];
        const tsm_array array = {workload->operands[i].expected, bound->count, bound->type};
        if (array.address && !tsm_type_facts_of(array.type)->is_float)
            TSM_TRY(service->driver->fill(service->context, array.address, INTEGER_POISON,
                                          tsm_array_bytes(array), error));
    }
    return TSM_OK;
}

tsm_status tsm_verify_establish(tsm_workload *workload, tsm_error *error) {
    TSM_TRY(tsm_service_begin_batch(workload->service, error));
    TSM_TRY(clear_expected(workload, error));
    TSM_TRY(tsm_workload_fill(workload, error));
    tsm_entrant reference = {.workload = workload, .call = workload->call};
    tsm_text complaint = {0};
    tsm_status status = TSM_OK;
    if (workload->reference.compiled) status = run_reference(&reference, &complaint, error);
    tsm_entrant_unload(&reference);
    tsm_text_free(&complaint);
    for (size_t i = 0; status == TSM_OK && i < workload->facts.operand_count; i++)
        status = refuse_nan(workload, i, error);
    if (status == TSM_OK) status = tsm_service_end_batch(workload->service, error);
    if (status != TSM_ERROR_REFUSED && status != TSM_ERROR_FAULT) return status;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s: the %s cannot serve as the reference: %s",
                    workload->spec_path,
                    workload->facts.verify == TSM_VERIFY_DEFAULT ? "default configuration"
                    : workload->facts.verify == TSM_VERIFY_FILES ? "expected file"
                                                                 : "kernel under verify",
                    error->message);
}

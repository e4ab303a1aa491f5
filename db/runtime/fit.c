#include "db/runtime/fit.h"

#include <string.h>

#include "db/runtime/store.h"

void tsm_fit_device(const tsm_recipe *recipe, const char *arch, int64_t arch_code,
                    int64_t compute_units, tsm_call *call) {
    call->operation = &recipe->operation;
    call->vendor = recipe->vendor;
    call->arch = arch;
    call->slots[TSM_SLOT_WARP_SIZE] = recipe->warp_size;
    call->slots[TSM_SLOT_MAX_THREADS] = recipe->max_threads;
    call->slots[TSM_SLOT_MAX_SHARED_BYTES] = recipe->max_shared_bytes;
    call->slots[TSM_SLOT_COMPUTE_UNITS] = compute_units;
    call->slots[TSM_SLOT_VENDOR] = recipe->vendor_code;
    call->slots[TSM_SLOT_ARCH] = arch_code;
    call->slots[TSM_SLOT_STEP_INDEX] = 0;
}

void tsm_fit_parameters(const tsm_build *build, tsm_call *call) {
    for (size_t i = 0; i < build->recipe->parameter_count; i++)
        call->slots[TSM_SLOT_PARAMETERS + i] = build->values[i].number;
}

void tsm_fit_gpu(const tsm_build *build, const tsm_gpu *gpu, int64_t compute_units,
                 tsm_call *call) {
    tsm_fit_device(build->recipe, gpu->device.arch, gpu->arch_code, compute_units, call);
    if (build->image) return; /* otherwise it may come from another architecture's recipe */
    call->vendor = gpu->device.vendor;
    call->slots[TSM_SLOT_VENDOR] = tsm_word_code(tsm_vendor_name(gpu->device.vendor));
    if (gpu->device.warp_size) call->slots[TSM_SLOT_WARP_SIZE] = gpu->device.warp_size;
}

void tsm_fit_choice(const tsm_choice *choice, tsm_call *call) {
    const tsm_build *build = choice->internal.build;
    const tsm_choice *whole = choice->internal.remembered ? choice->internal.remembered : choice;
    tsm_fit_gpu(build, choice->internal.gpu, whole->internal_compute_units, call);
    memcpy(call->slots + TSM_SLOT_DIMENSIONS, whole->internal.shape,
           build->recipe->dimension_count * sizeof *call->slots);
    tsm_fit_parameters(build, call);
}

bool tsm_fit_bind(const tsm_recipe *recipe, tsm_call *call, const tsm_expr **cause) {
    for (size_t i = 0; i < recipe->constraint_count; i++) {
        int64_t holds;
        *cause = recipe->constraints[i].expr;
        if (tsm_expr_evaluate(*cause, call->slots, &holds) || !holds) return false;
    }
    tsm_objection objection;
    *cause = NULL;
    if (tsm_call_bind(call, &objection)) return true;
    if (objection.is_general) *cause = objection.formula->expr;
    return false;
}

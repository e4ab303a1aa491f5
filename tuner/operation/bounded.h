/* What the binder's two halves share: working a formula out within bounds. */
#ifndef TSM_OPERATION_BOUNDED_H
#define TSM_OPERATION_BOUNDED_H

#include "tuner/operation/call.h"

/* Returns false, so that a failing function can end with it. */
static inline bool tsm_object(tsm_objection *objection, tsm_objection cause) {
    if (objection) *objection = cause;
    return false;
}

/* A formula that was left out gives the allowed value that is nearest to 0. */
static inline bool tsm_bounded(const tsm_call *call, const tsm_formula *formula, const char *what,
                               tsm_range allowed, int64_t *value, tsm_objection *objection) {
    *value = allowed.low > 0 ? allowed.low : 0;
    if (!formula->expr) return true;
    const tsm_expr_fault fault = tsm_expr_evaluate(formula->expr, call->slots, value);
    if (fault)
        return tsm_object(objection, (tsm_objection){TSM_OBJECTION_FAULT, formula, .fault = fault});
    if (*value >= allowed.low && *value <= allowed.high) return true;
    const int64_t limit = *value < allowed.low ? allowed.low : allowed.high;
    return tsm_object(objection, (tsm_objection){TSM_OBJECTION_RANGE, formula, NULL, what,
                                                 (double)*value, (double)limit});
}

#endif

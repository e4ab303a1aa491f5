/* Sets up the call of a build, for the binder. None of this allocates. */
#ifndef TSM_RUNTIME_FIT_H
#define TSM_RUNTIME_FIT_H

#include "db/runtime/build.h"
#include "db/runtime/include/tilesmith.h"
#include "tuner/operation/call.h"

/* These set their part of a call. The first two set its operation too. */
void tsm_fit_device(const tsm_recipe *recipe, const char *arch, int64_t arch_code,
                    int64_t compute_units, tsm_call *call);
void tsm_fit_gpu(const tsm_build *build, const tsm_gpu *gpu, int64_t compute_units, tsm_call *call);
void tsm_fit_parameters(const tsm_build *build, tsm_call *call);

/* Sets every slot as it was when the choice was made. */
void tsm_fit_choice(const tsm_choice *choice, tsm_call *call);

/* Holds the call against the recipe's constraints, and binds it. After a failure, `cause` is the
 * formula that would refuse any call that agrees with this one in what it reads, or NULL. */
bool tsm_fit_bind(const tsm_recipe *recipe, tsm_call *call, const tsm_expr **cause);

#endif

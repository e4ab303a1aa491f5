/* T1, the tuning-problem format that Kernel Tuner and KTT read. A T1 file is translated into the
 * tree of a spec, with the T1 file's line numbers, and then read as any spec is. */
#ifndef TSM_SPEC_T1_H
#define TSM_SPEC_T1_H

#include "tuner/spec/yaml.h"

bool tsm_is_t1(const tsm_yaml *root);

/* The result lives in `arena`. With `space_only`, little of KernelSpecification is read. */
tsm_status tsm_t1_translate(const tsm_yaml *root, bool space_only, tsm_arena *arena,
                            const tsm_yaml **spec, tsm_error *error);

#endif

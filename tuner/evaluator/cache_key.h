/* The name of a binary in the cache. It is the same on every machine that has this program, this
 * version of the compiler and these sources, wherever it keeps them. */
#ifndef TSM_EVALUATOR_CACHE_KEY_H
#define TSM_EVALUATOR_CACHE_KEY_H

#include "tuner/evaluator/compile_request.h"

/* What all keys of one compiler share. */
tsm_status tsm_cache_salt(const char *compiler_version, tsm_hash *salt, tsm_error *error);

tsm_status tsm_cache_key(tsm_hash salt, const tsm_compile_input *input, tsm_hash *key,
                         tsm_error *error);

#endif

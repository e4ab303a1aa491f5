/* Reads a block's kernel from a listing (tuner/compiler/listing.h) into zeroed code, which the
 * caller frees whatever the status. */
#ifndef TSM_EXPLAIN_CODE_READERS_H
#define TSM_EXPLAIN_CODE_READERS_H

#include "tuner/explain/code/code.h"

tsm_status tsm_code_read_ptx(const char *listing, const tsm_block_launch *block,
                             tsm_kernel_code *code, tsm_error *error);
tsm_status tsm_code_read_amd(const char *listing, const tsm_block_launch *block,
                             tsm_kernel_code *code, tsm_error *error);

#endif

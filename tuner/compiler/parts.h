/* What stands in for each part of the system headers, on each back end. */
#ifndef TSM_COMPILER_PARTS_H
#define TSM_COMPILER_PARTS_H

#include "tuner/base/hash.h"
#include "tuner/base/text.h"
#include "tuner/compiler/usage.h"
#include "tuner/source/system_headers.h"

typedef enum tsm_dialect {
    TSM_DIALECT_CUDA,
    TSM_DIALECT_HIP,
    TSM_DIALECT_CPU,
    TSM_DIALECT_COUNT
} tsm_dialect;

/* A set of parts is an unsigned with these bits. */
#define TSM_PART_BIT(name) (1u << TSM_PART_##name)

/* The parts that a text's words call for. */
unsigned tsm_parts_used(const tsm_usage *usage);

/* Whether the vendor's own file serves this header, if anything does. */
bool tsm_header_is_vendors(const tsm_system_header *header, tsm_dialect dialect);

/* The parts that the vendor's files supply. */
unsigned tsm_vendors_parts(tsm_dialect dialect);

/* Adds the parts that these build on. */
unsigned tsm_parts_with_needs(unsigned wanted, tsm_dialect dialect);

/* The name under which the part can be included, such as "tsm/half.h". */
const char *tsm_part_file(tsm_header_part part);

/* Appends that file's text. It includes the parts that it builds on, unless they came before. */
void tsm_part_write(tsm_header_part part, tsm_dialect dialect, tsm_text *text);

/* Appends the text of a stand-in header of this part. */
void tsm_part_write_header(tsm_header_part part, tsm_dialect dialect, tsm_text *text);

/* Folds in all the text that a back end has. */
void tsm_parts_hash(tsm_dialect dialect, tsm_hash *hash);

#endif

/* Writes a starting spec, with TODO wherever the source does not say, and finds those marks. */
#ifndef TSM_SPEC_DRAFT_YAML_H
#define TSM_SPEC_DRAFT_YAML_H

#include "tuner/source/draft.h"
#include "tuner/spec/yaml.h"

/* How the spec finds and compiles its source. Paths are as the spec will have them. */
typedef struct tsm_draft_context {
    const char *source;
    tsm_strings include_dirs, options;
} tsm_draft_context;

void tsm_draft_write(const tsm_program *program, const tsm_draft *draft,
                     const tsm_draft_context *context, tsm_text *yaml);

/* Bad input if a value is still TODO. The error names every such line. */
tsm_status tsm_refuse_unfilled(const tsm_yaml *root, tsm_error *error);

#endif

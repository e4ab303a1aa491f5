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

/* Parts of that, for a writer that knows more: a scalar, quoted if it must be; a list of one or
 * more and a newline; and the keys source, include_dirs and options. */
void tsm_draft_write_text(const char *text, tsm_text *yaml);
void tsm_draft_write_list(const char *const *items, size_t count, tsm_text *yaml);
void tsm_draft_write_source(const tsm_draft *draft, const tsm_draft_context *context,
                            tsm_text *yaml);

/* Whether the program's own launch has this constant in its block. */
bool tsm_draft_sets_block(const tsm_draft *draft, const char *name);

/* Bad input if a value is still TODO. The error names every such line. */
tsm_status tsm_refuse_unfilled(const tsm_yaml *root, tsm_error *error);

#endif

/* Writes a saved launch as a spec. */
#ifndef TSM_CAPTURE_SPEC_TEXT_H
#define TSM_CAPTURE_SPEC_TEXT_H

#include "tuner/capture/captured.h"
#include "tuner/spec/draft_yaml.h"

/* `source` goes with the draft, if there is one. `data` is the data's folder, from the spec's. */
void tsm_captured_spec(const tsm_captured *captured, const char *name,
                       const tsm_draft_context *source, const char *data, tsm_text *yaml);

#endif

/* What covering a range found, for people and for scripts. */
#ifndef TSM_CLI_COVER_SUMMARY_H
#define TSM_CLI_COVER_SUMMARY_H

#include "tuner/cover/options.h"

/* Appends the kernel's name and the range, such as "transpose n=1..4096". */
void tsm_cover_label(const tsm_spec *spec, const tsm_cover_range *range, tsm_text *text);

/* Appends a phrase with the count of binaries and the losses. */
void tsm_cover_outline(const tsm_cover_result *result, tsm_text *text);

/* Appends several lines, with no newline after the last. `problem` gives the spec and the device.
 */
void tsm_cover_text(const tsm_problem *problem, const tsm_cover_range *range,
                    const tsm_cover_result *result, tsm_text *text);

/* Adds the key "cover" to an open object. With no result it has only the range. */
void tsm_cover_json(const tsm_spec *spec, const tsm_cover_range *range,
                    const tsm_cover_result *result, tsm_text *json);

#endif

/* What explain counts of a comparison's winners, each on every GPU of the comparison. A target that
 * has not been measured may stand beside those. */
#ifndef TSM_REPORT_EXPLAINED_H
#define TSM_REPORT_EXPLAINED_H

#include "tuner/explain/explain.h"

typedef struct tsm_explained_device {
    const char *label, *brief;
    size_t color;
    bool is_measured;

    /* Its own winner's. On a device that was not measured, that of the baseline's winner, or of the
     * default where that does not work. NULL if there is none. */
    const tsm_explanation *own;
    const char *own_title; /* such as "its winner" */

    const tsm_explanation **winners; /* of each measured device, here; some may be NULL */
} tsm_explained_device;

typedef struct tsm_explained {
    tsm_explained_device *devices; /* the comparison's, in its order, and then the others */
    size_t count, measured_count;
} tsm_explained;

/* The rows that sum a device's own explanation up. A label is NULL past the last row, and a cell
 * for a figure that is missing. */
const char *tsm_explained_row_label(size_t row);
const char *tsm_explained_cell(tsm_phrases *phrases, const tsm_explained_device *device,
                               size_t row);

/* An array with an object for each explanation. */
void tsm_explained_json(const tsm_explained *explained, tsm_text *json, const char *key);

#endif

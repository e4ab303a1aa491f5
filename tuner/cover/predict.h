/* Predicts a candidate's time between the sizes at which it was measured. */
#ifndef TSM_COVER_PREDICT_H
#define TSM_COVER_PREDICT_H

#include "tuner/cover/evidence.h"

/* Gives a time to every usable cell of the sizes that were not measured. A candidate that has no
 * measured time gets none. */
tsm_status tsm_predict_times(tsm_evidence *evidence, tsm_error *error);

#endif

/* Goes over the stored trials that another check judged: a weaker one, or one against another
 * default. Those that keep their verdict are not counted as measured. */
#ifndef TSM_TUNE_REVERIFY_H
#define TSM_TUNE_REVERIFY_H

#include "tuner/tune/run.h"

/* Verifies the fastest until one passes, since a wrong one would mislead the search, and tries the
 * wrong results again. The other passes are verified when they reach the final race. */
tsm_status tsm_run_reverify(tsm_run *run, tsm_error *error);

#endif

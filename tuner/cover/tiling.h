/* Works out from a spec's launches how a configuration divides a shape into tiles. */
#ifndef TSM_COVER_TILING_H
#define TSM_COVER_TILING_H

#include "tuner/cover/evidence.h"
#include "tuner/model/problem.h"
#include "tuner/model/trial.h"

typedef struct tsm_tiling {
    int64_t sides[TSM_MAX_DIMENSIONS]; /* of a tile; 0 where the grid does not follow a dimension */
    double blocks_per_tile;            /* 0 if the tiles could not be found */
    double resident_blocks;            /* on the whole device at once */
    uint32_t block_threads, compiled_steps; /* which the binary was made for */
} tsm_tiling;

/* The configuration must be launchable at `origin`. `largest` is the range's high corner. */
void tsm_tiling_find(const tsm_problem *origin, const tsm_problem *largest,
                     const tsm_config *config, const tsm_resources *resources, tsm_tiling *tiling);

/* Its time is NaN. Padding counts in the dimensions of `axes` alone. */
tsm_cell tsm_tiling_cell(const tsm_tiling *tiling, const tsm_problem *problem,
                         const tsm_config *config, const uint8_t *axes, size_t axis_count);

#endif

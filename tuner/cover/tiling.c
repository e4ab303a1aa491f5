/* A grid's formula may be anything, so it is tried instead of read. From a shape of ones, a tile
 * ends along a dimension where the first launch's grid first changes. That also finds the tiles of
 * a persistent kernel, whose grid stops growing once it fills the device. */
#include "tuner/cover/tiling.h"

#include <math.h>

#include "tuner/spec/arch.h"

enum { LONGEST_SIDE = 1 << 20 };

/* 0 if it cannot be launched. */
static double blocks_at(const tsm_problem *like, const tsm_shape *shape, const tsm_config *config) {
    tsm_problem problem;
    tsm_call call;
    tsm_problem_init(&problem, like->spec, shape, &like->device);
    if (tsm_problem_bind(&problem, config, &call, NULL) != TSM_OK) return 0;
    return tsm_volume(call.launch.grid);
}

static int64_t find_side(const tsm_problem *origin, tsm_shape shape, size_t dimension,
                         const tsm_config *config) {
    const double first = blocks_at(origin, &shape, config);
    int64_t *value = &shape.values[dimension].number;
    int64_t inside = 1, outside = 2;
    for (; *value = outside, blocks_at(origin, &shape, config) == first; outside *= 2) {
        if (outside > LONGEST_SIDE) return 0;
        inside = outside;
    }
    while (outside - inside > 1) {
        *value = inside + (outside - inside) / 2;
        if (blocks_at(origin, &shape, config) == first)
            inside = *value;
        else
            outside = *value;
    }
    *value = outside;
    return blocks_at(origin, &shape, config) > first ? inside : 0;
}

static double tiles_along(const tsm_tiling *tiling, const tsm_shape *shape, size_t dimension) {
    const int64_t side = tiling->sides[dimension];
    return side ? ceil((double)shape->values[dimension].number / (double)side) : 1;
}

static double count_tiles(const tsm_tiling *tiling, const tsm_problem *problem) {
    double tiles = tiling->blocks_per_tile;
    for (size_t i = 0; i < problem->spec->dimension_count; i++)
        tiles *= tiles_along(tiling, &problem->shape, i);
    return tiles;
}

static void find_tiles(const tsm_problem *origin, const tsm_config *config, tsm_tiling *tiling) {
    const tsm_spec *spec = origin->spec;
    tsm_shape ones = origin->shape;
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (!spec->dimensions[i].is_define) ones.values[i].number = 1;
    tiling->blocks_per_tile = blocks_at(origin, &ones, config);
    for (size_t i = 0; tiling->blocks_per_tile > 0 && i < spec->dimension_count; i++)
        if (!spec->dimensions[i].is_define) tiling->sides[i] = find_side(origin, ones, i, config);
}

void tsm_tiling_find(const tsm_problem *origin, const tsm_problem *largest,
                     const tsm_config *config, const tsm_resources *resources, tsm_tiling *tiling) {
    const double units = fmax(1, (double)origin->device.compute_units);
    tsm_call call = {0};
    tsm_occupancy occupancy;
    tsm_problem_bind(origin, config, &call, NULL);
    *tiling = (tsm_tiling){.resident_blocks = units,
                           .block_threads = call.block_threads,
                           .compiled_steps = call.compiled_steps};
    const int64_t threads = (int64_t)tsm_volume(call.launch.block);
    if (resources->registers > 0 &&
        tsm_arch_occupancy(origin->device.arch, resources, threads, &occupancy))
        tiling->resident_blocks *= fmax(1, occupancy.blocks);
    find_tiles(origin, config, tiling);
    const double most_blocks = blocks_at(largest, &largest->shape, config);
    if (most_blocks > 0 && most_blocks < count_tiles(tiling, largest))
        tiling->resident_blocks = fmin(tiling->resident_blocks, most_blocks);
}

tsm_cell tsm_tiling_cell(const tsm_tiling *tiling, const tsm_problem *problem,
                         const tsm_config *config, const uint8_t *axes, size_t axis_count) {
    tsm_cell cell = {.padding = 1, .time = NAN};
    tsm_call call;
    if (!tsm_problem_allows(problem, config)) return cell;
    if (tsm_problem_bind(problem, config, &call, NULL) != TSM_OK) return cell;
    cell.usable = call.block_threads == tiling->block_threads &&
                  call.compiled_steps == tiling->compiled_steps;
    cell.is_plain = tsm_call_is_plain(&call);
    cell.tiles = fmax(tsm_volume(call.launch.grid), count_tiles(tiling, problem));
    for (size_t i = 0; i < axis_count; i++) {
        const double size = (double)problem->shape.values[axes[i]].number;
        const double tiles = tiles_along(tiling, &problem->shape, axes[i]);
        /* Within one tile the time does not step. */
        if (tiles > 1) cell.padding *= tiles * (double)tiling->sides[axes[i]] / size;
    }
    return cell;
}

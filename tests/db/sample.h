/* Made-up results for the tests and benchmarks of the database and the runtime library. */
#ifndef TSM_TESTS_DB_SAMPLE_H
#define TSM_TESTS_DB_SAMPLE_H

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "db/db.h"

/* A winner of a kernel over the shape m, n, dtype and radius, of which the last two are compiled
 * in. Its parameter TILE must divide n. Its default is TILE=4. What is left out has a default. */
typedef struct sample {
    const char *kernel, *hash, *arch, *device, *dtype, *layout;
    int64_t compute_units, m, n, radius, tile, updated;
    double time_us;
    const char *code; /* text that stands for a binary; by default it names the source and TILE */
    const char *shared_bytes, *region;
    bool exact_only, stale, imported, unverified, supersede, uses_tensor_map;
    bool takes_any_n; /* TILE need not divide it */
    bool is_narrow;   /* the shape is m and n alone, and there are no arguments */
} sample;

static inline void sample_spec(const sample *given, tsm_spec *spec, tsm_step *step) {
    static const tsm_step_group once = {1};
    static const tsm_dimension dimensions[] = {
        {"n"}, {"m"}, {"dtype", .is_word = true}, {"radius", .is_define = true}};
    static const tsm_value tiles[] = {{4}}, layouts[] = {{0, "row"}};
    static const tsm_parameter parameters[] = {{"TILE", tiles, 1}, {"LAYOUT", layouts, 1}};
    static const tsm_formula constraints[] = {{"n % TILE == 0"}, {"LAYOUT == 'row'\n or m > 1"}};
    static const tsm_formula lax_constraints[] = {{"n >= TILE"}, {"LAYOUT == 'row' or m > 1"}};
    static const tsm_argument arguments[] = {
        {"data", .kind = TSM_ARGUMENT_BUFFER, .type_dimension = 2, .count = {"m * n"},
         .role = TSM_ROLE_INOUT},
        {"tiles", .type = TSM_I32, .type_dimension = -1, .value = {"n / TILE"}},
        {"scale", .type = TSM_F32, .type_dimension = -1},
        {"flags", .kind = TSM_ARGUMENT_BUFFER, .type = TSM_U32, .type_dimension = -1,
         .count = {"n / TILE + compute_units"}, .role = TSM_ROLE_SCRATCH,
         .fill = {TSM_FILL_CONSTANT}},
        {"view", .kind = TSM_ARGUMENT_TENSOR_MAP, .type_dimension = 2, .map_rank = 2,
         .map_dims = {{"n"}, {"m"}}, .map_box = {{"TILE"}, {"2"}}, .map_swizzle = {"128"}},
        {"weights", .kind = TSM_ARGUMENT_SYMBOL, .type = TSM_F32, .type_dimension = -1,
         .count = {"2 * radius + 1"}}};
    *spec = (tsm_spec){
        .dimensions = dimensions,
        .dimension_count = TSM_COUNT(dimensions),
        .parameters = {parameters, TSM_COUNT(parameters)},
        .has_default = true,
        .constraints = given->takes_any_n ? lax_constraints : constraints,
        .constraint_count = TSM_COUNT(constraints),
        .operation = {arguments, given->uses_tensor_map ? 5 : 3, given->uses_tensor_map}};
    if (given->is_narrow) {
        spec->dimension_count = 2;
        spec->operation.passed_count = spec->operation.symbol_count = 0;
    }
    tsm_operation *operation = &spec->operation;
    *step = (tsm_step){.block = {{"warp_size"}, {"2"}},
                       .grid = {{"n / TILE"}, {"ceil_div(m, 1024)"}},
                       .shared_bytes = {given->shared_bytes ? given->shared_bytes : "4 * TILE"},
                       .arguments = tsm_first_arguments(operation->passed_count)};
    operation->argument_count = operation->passed_count + operation->symbol_count;
    operation->plain_count = operation->passed_count;
    operation->steps = step;
    operation->groups = &once;
    operation->step_count = operation->group_count = 1;
}

static inline sample sample_complete(sample given) {
    if (!given.kernel) given.kernel = "scale";
    if (!given.hash) given.hash = "first";
    if (!given.arch) given.arch = "sm_90";
    if (!given.device) given.device = "Made-up GPU";
    if (!given.dtype) given.dtype = "f32";
    if (!given.layout) given.layout = "row";
    if (!given.compute_units) given.compute_units = 100;
    if (!given.m) given.m = 1;
    if (!given.tile) given.tile = 8;
    if (!given.time_us) given.time_us = 10;
    return given;
}

static inline tsm_status sample_problem(tsm_db *db, sample given, int64_t *id, tsm_error *error) {
    char shape[128];
    given = sample_complete(given);
    snprintf(shape, sizeof shape, "dtype=%s,m=%lld,n=%lld,radius=%lld", given.dtype,
             (long long)given.m, (long long)given.n, (long long)given.radius);
    if (given.is_narrow)
        snprintf(shape, sizeof shape, "m=%lld,n=%lld", (long long)given.m, (long long)given.n);
    const tsm_db_problem row = {
        .key = {given.kernel, given.hash, shape, given.arch, given.device, given.compute_units},
        .flops = NAN,
        .bytes = 8e3,
        .updated = given.updated};
    return tsm_db_put_problem(db, &row, id, error);
}

static inline tsm_status sample_winner(tsm_db *db, sample given, int64_t *id, tsm_error *error) {
    static const char names[] = "_Z5scale\0_ZL7weights";
    char config[64], code[64];
    tsm_spec spec;
    tsm_step step;
    given = sample_complete(given);
    sample_spec(&given, &spec, &step);
    snprintf(config, sizeof config, "LAYOUT=%s,TILE=%lld", given.layout, (long long)given.tile);
    snprintf(code, sizeof code, "%s code %lld", given.hash, (long long)given.tile);
    if (!given.code) given.code = code;
    const tsm_vendor vendor = given.arch[0] == 's'   ? TSM_VENDOR_NVIDIA
                              : given.arch[0] == 'g' ? TSM_VENDOR_AMD
                                                     : TSM_VENDOR_CPU;
    const tsm_problem problem = {.spec = &spec,
                                 .shape.values[2].word = given.dtype,
                                 .device = {.vendor = vendor,
                                            .warp_size = vendor == TSM_VENDOR_AMD ? 64 : 32,
                                            .max_threads = 1024,
                                            .max_shared_bytes = 200000}};
    tsm_db_winner winner = {.config = config,
                            .timing = {given.time_us, given.time_us - 1, given.time_us + 1, 9},
                            .resources = {32, -1, 0, 64, 0.5},
                            .provenance = {"compiler 1", "driver 2", "cold/1",
                                           given.imported ? "imported" : "measured",
                                           !given.imported && !given.unverified},
                            .ties = "LAYOUT=row,TILE=2\nLAYOUT=row,TILE=1\n",
                            .raced = true,
                            .exact_only = given.exact_only,
                            .stale = given.stale,
                            .default_config = "LAYOUT=row,TILE=4",
                            .default_time_us = 40,
                            .region = given.region};
    if (!given.imported) {
        winner.code = (tsm_db_code){given.code, strlen(given.code) + 1, names, sizeof names};
        winner.default_code = (tsm_db_code){"default code", 13, names, sizeof names};
    }
    TSM_TRY(sample_problem(db, given, id, error));
    return tsm_db_put_winner(db, *id, given.imported ? NULL : &problem, &winner, given.supersede,
                             error);
}

/* A time of 0 stands for a crash. */
static inline tsm_status sample_trial(tsm_db *db, int64_t id, int tile, double time_us,
                                      const char *origin, tsm_error *error) {
    char config[64];
    snprintf(config, sizeof config, "LAYOUT=row,TILE=%d", tile);
    tsm_db_trial trial = {config,
                          {TSM_TRIAL_OK, {time_us, NAN, NAN, 1}, {32, -1, 0, 64, 0.5}, 25},
                          {"compiler 1", "driver 2", "cold/1", origin, true}};
    if (!time_us)
        trial.trial = (tsm_trial){TSM_TRIAL_CRASHED, TSM_TIMING_NONE, TSM_RESOURCES_UNKNOWN, NAN,
                                  "it's \"gone\"\nsecond line"};
    return tsm_db_put_trial(db, id, &trial, error);
}

#endif

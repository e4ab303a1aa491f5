/* A store and a device for a test to ask. */
#ifndef TSM_TESTS_RUNTIME_OPENED_H
#define TSM_TESTS_RUNTIME_OPENED_H

#include <tilesmith.h>

#include "db/scope.h"
#include "tests/db/scratch.h"

typedef struct opened {
    tsm_store *store;
    const tsm_gpu *gpu;
} opened;

#define assert_success(call, message)                                                              \
    do {                                                                                           \
        if ((call) != TSM_SUCCESS) {                                                               \
            fail_msg("%s: %s", #call, (message)->text);                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static inline opened open_for(const char *path, const char *arch, unsigned flags) {
    opened db;
    tsm_message why;
    assert_success(tsm_store_open(path, flags, &db.store, &why), &why);
    assert_success(tsm_gpu_named(db.store, arch, NULL, 0, &db.gpu, &why), &why);
    return db;
}

/* Stores the samples' spec, which lists TILE=4 alone, as the last one tuned. */
static inline void scratch_store_spec(const char *path, sample given) {
    tsm_db *db = scratch_open(path, TSM_DB_WRITE);
    tsm_spec spec;
    tsm_step step;
    tsm_error error;
    given = sample_complete(given);
    sample_spec(&given, &spec, &step);
    spec.name = given.kernel;
    tsm_copy_string(spec.hash, sizeof spec.hash, given.hash);
    assert_ok(tsm_db_put_spec(db, &spec, &(tsm_key){.arch = given.arch}, &error), &error);
    tsm_db_close(db);
}

/* Stores that TILE=4 fails at this shape, which is canonical text. */
static inline void scratch_store_failure(const char *path, const char *shape) {
    const tsm_probe_subject subject = {
        {"scale", "first", .arch = "sm_90"}, "LAYOUT=row,TILE=4", "1"};
    const tsm_probe probe = {.outcome = TSM_PROBE_FAILED};
    tsm_db *db = scratch_open(path, TSM_DB_WRITE);
    tsm_error error;
    assert_ok(tsm_db_put_probe(db, &subject, shape, &probe, "", &error), &error);
    tsm_db_close(db);
}

typedef struct sample_shape {
    tsm_extent extents[4];
} sample_shape;

static inline sample_shape shape_of(sample wanted) {
    wanted = sample_complete(wanted);
    return (sample_shape){
        {{"radius", wanted.radius}, {"m", wanted.m}, {"dtype", 0, wanted.dtype}, {"n", wanted.n}}};
}

/* Its match is TSM_MATCH_NONE where there is no winner. */
static inline tsm_choice ask(opened db, sample wanted) {
    const sample_shape shape = shape_of(wanted);
    tsm_choice choice = {0};
    tsm_lookup(db.store, sample_complete(wanted).kernel, db.gpu, shape.extents, 4, &choice);
    return choice;
}

static inline tsm_choice ask_prepared(opened db, sample wanted) {
    const tsm_query *query, *again;
    tsm_choice choice;
    wanted = sample_complete(wanted);
    tsm_query_prepare(db.store, wanted.kernel, db.gpu, shape_of(wanted).extents, 4, &query, NULL);
    tsm_query_prepare(db.store, wanted.kernel, db.gpu,
                      shape_of((sample){.dtype = wanted.dtype}).extents, 4, &again, NULL);
    assert_ptr_equal(query, again);
    assert_in_range(
        tsm_query_lookup(query, (int64_t[]){wanted.radius, wanted.m, wanted.n}, &choice),
        TSM_SUCCESS, TSM_NO_MATCH);
    return choice;
}

#endif

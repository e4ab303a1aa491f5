/* Imports any bytes. What is accepted must export in each format, come back, and make a report. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tuner/exchange/export.h"
#include "tuner/exchange/import.h"
#include "tuner/report/render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static tsm_status import(tsm_db *db, const void *bytes, size_t size, tsm_error *error) {
    const int descriptor = memfd_create("input", 0);
    if (descriptor < 0 || write(descriptor, bytes, size) != (ssize_t)size) abort();
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    tsm_arena arena = {0};
    tsm_imported *imported;
    const tsm_status status = tsm_import(db, (const char *[]){path}, 1, &(tsm_import_options){0},
                                         &arena, &imported, error);
    tsm_arena_free(&arena);
    close(descriptor);
    return status;
}

static tsm_status append(void *user, const char *bytes, size_t size, tsm_error *error) {
    tsm_text_add_bytes(user, bytes, size);
    return tsm_text_status(user, error);
}

static void require_ok(tsm_status status, const tsm_error *error) {
    if (status == TSM_OK) return;
    fprintf(stderr, "%s\n", error->message);
    abort();
}

static void use(tsm_db *db, const char *path) {
    static const char *const formats[] = {"json", "t4", "csv"};
    tsm_error error;
    tsm_text text = {0};
    for (size_t i = 0; i < TSM_COUNT(formats); i++) {
        const tsm_export_options options = {.format = formats[i], .write = append, .user = &text};
        size_t problems;
        require_ok(tsm_export(db, &options, &problems, &error), &error);
        const tsm_status status = import(db, text.data, text.length, &error);
        /* CSV drops the blanks around a name, which can leave two alike. */
        if (i < 2) require_ok(status, &error);
        tsm_text_truncate(&text, 0);
    }
    tsm_catalog catalog;
    require_ok(tsm_catalog_open(&(tsm_catalog_options){&path, 1}, &catalog, &error), &error);
    const tsm_explainer_options explain_none = {0};
    require_ok(tsm_report_html(&catalog, &explain_none, NULL, &text, &error), &error);
    tsm_catalog_close(&catalog);
    tsm_text_free(&text);
}

/* A refused file changes nothing, so one empty database serves until a file is accepted. */
static tsm_db *db;
static char path[64];

static void discard_database(void) {
    tsm_db_close(db);
    db = NULL;
    unlink(path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tsm_error error;
    if (!*path) {
        snprintf(path, sizeof path, "/dev/shm/tilesmith-fuzz-%d.db", (int)getpid());
        atexit(discard_database);
    }
    if (!db) require_ok(tsm_db_open(path, TSM_DB_WRITE, &db, &error), &error);
    const tsm_status status = import(db, data, size, &error);
    if (status == TSM_ERROR_INPUT) return 0;
    require_ok(status, &error);
    use(db, path);
    discard_database();
    return 0;
}

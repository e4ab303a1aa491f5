/* Feeds a database to the runtime library and to the tuner's readers. An input is either a whole
 * file, or a line with a shape, a line with a configuration and then a recipe, which are put into
 * a sound file: a mutated file alone would never get a recipe past its checksum. */
#include <stdlib.h>

#include <tilesmith.h>

#include "db/checksum.h"
#include "db/connection.h"

static void use_choice(const tsm_choice *choice) {
    tsm_operand operand;
    for (size_t i = 0; tsm_choice_operand(choice, i, &operand) == TSM_SUCCESS; i++)
        if (operand.symbol && strlen(operand.symbol) > INT32_MAX) abort();
    tsm_choice_value(choice, "TILE", 0);
    if (choice->match && (!choice->grid[0] || !choice->block[0] || !choice->config)) abort();
}

static void look_up(const void *bytes, size_t size) {
    static const int64_t sizes[] = {1024, 96, 7, 0, INT64_MAX, INT64_MIN};
    tsm_store *store;
    const tsm_gpu *gpu;
    tsm_message why;
    tsm_choice choice;
    if (tsm_store_open_memory(bytes, size, TSM_COUNT_MISSES, &store, &why)) return;
    for (size_t i = 0; i < 2 * TSM_COUNT(sizes); i++) {
        const tsm_extent shape[] = {{"n", sizes[i / 2]}, {"m", 1}, {"dtype", 0, "f32"}, {"radius"}};
        if (tsm_gpu_named(store, i % 2 ? "gfx942" : "sm_90", NULL, 0, &gpu, &why)) abort();
        tsm_lookup(store, "scale", gpu, shape, 4, &choice);
        use_choice(&choice);
        tsm_lookup_default(store, "scale", gpu, shape, 4, &choice);
        use_choice(&choice);
        tsm_lookup_explain(store, "scale", gpu, shape, 4 - i % 2, &why);
    }
    tsm_store_close(store);
}

static tsm_status read_trial(void *user, const tsm_db_trial *trial, tsm_error *error) {
    (void)user, (void)error;
    if (!trial->config || !*tsm_verdict_name(trial->trial.verdict)) abort();
    return TSM_OK;
}

static tsm_status read_problem(void *db, const tsm_db_problem *problem, tsm_error *error) {
    tsm_arena arena = {0};
    tsm_db_winner winner;
    tsm_db_get_winner(db, problem->id, &arena, &winner, error);
    tsm_arena_free(&arena);
    return tsm_db_each_trial(db, problem->id, read_trial, NULL, error);
}

static void read_rows(const void *bytes, size_t size) {
    tsm_db *db;
    tsm_db_refusal refusal;
    tsm_error error;
    if (tsm_db_open_served(&(tsm_db_source){NULL, bytes, size}, &db, &refusal, &error)) return;
    tsm_db_each_problem(db, NULL, read_problem, db, &error);
    tsm_db_close(db);
}

static void look_up_in_recipe(char *text) {
    const char *shape = strsep(&text, "\n"), *config = strsep(&text, "\n");
    if (!text) return;
    char *rows = sqlite3_mprintf(
        "PRAGMA page_size = 512; %s; PRAGMA application_id = %d; PRAGMA user_version = 1;"
        "INSERT INTO problem VALUES (1, 'scale', %Q, 'sm_90', '', 1, '', 0, 0, '', '', '', 1);"
        "INSERT INTO content VALUES (1, %lld, CAST(%Q AS BLOB));"
        "INSERT INTO winner VALUES (1, %Q, 1, 1, 1, 1, 1, 1, 1, 64, 1, '', '', '', 'measured',"
        " 1, 1, 0, 0, 0, 1, %Q, 1, x'6100', NULL, 1, 1, 1, '')",
        tsm_db_known_formats().scripts[0], TSM_DB_APPLICATION_ID, shape,
        (long long)tsm_checksum(0, text, strlen(text)), text, config, config);
    sqlite3 *handle;
    sqlite3_int64 size;
    if (sqlite3_open(":memory:", &handle) || sqlite3_exec(handle, rows, NULL, NULL, NULL)) abort();
    unsigned char *image = sqlite3_serialize(handle, "main", &size, 0);
    look_up(image, (size_t)size);
    sqlite3_free(image);
    sqlite3_free(rows);
    sqlite3_close(handle);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size >= 6 && !memcmp(data, "SQLite", 6)) {
        look_up(data, size);
        read_rows(data, size);
    } else if (size) {
        char *text = strndup((const char *)data, size);
        if (text) look_up_in_recipe(text);
        free(text);
    }
    return 0;
}

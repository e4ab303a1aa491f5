/* The binary cache's size cap. */
#include <ftw.h>
#include <stdio.h>
#include <time.h>

#include "tests/support/unit.h"
#include "tuner/compiler/cache.h"

static tsm_hash key_of(int number) {
    tsm_hash key = {0};
    tsm_hash_add_number(&key, number);
    return key;
}

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

static void the_cap_holds_across_runs_and_spares_what_is_in_use(void **state) {
    (void)state;
    enum { ENTRY_BYTES = 50000, ENTRIES = 100, CAP_BYTES = 1 << 20 };
    char folder[] = "/tmp/tilesmith-test-XXXXXX";
    require(mkdtemp(folder));
    setenv("TILESMITH_CACHE", folder, 1);
    setenv("TILESMITH_CACHE_MB", "1", 1);
    tsm_text entry = {0}, found = {0};
    for (int i = 0; i < ENTRY_BYTES; i++) tsm_text_add(&entry, "x");
    tsm_cache cache;
    tsm_error error;
    for (int number = 0; number < ENTRIES; number++) {
        assert_ok(tsm_cache_open(&cache, &error), &error);
        tsm_cache_put(&cache, key_of(number), &entry);
        nanosleep(&(struct timespec){0, 4000000}, NULL); /* file times tick coarsely */
        assert_true(tsm_cache_get(&cache, key_of(0), &found));
        tsm_cache_close(&cache);
    }
    assert_ok(tsm_cache_open(&cache, &error), &error);
    int kept = 0;
    for (int number = 0; number < ENTRIES; number++)
        kept += tsm_cache_get(&cache, key_of(number), &found);
    assert_in_range(kept * ENTRY_BYTES, CAP_BYTES / 2, CAP_BYTES);
    assert_true(tsm_cache_get(&cache, key_of(ENTRIES - 1), &found));
    assert_string_equal(found.data, entry.data);
    tsm_cache_close(&cache);
    tsm_text_free(&entry);
    tsm_text_free(&found);
    nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cap_holds_across_runs_and_spares_what_is_in_use)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

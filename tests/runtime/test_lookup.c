/* Which winner a lookup returns. */
#include <sys/mman.h>

#include "db/runtime/store.h"
#include "tests/runtime/opened.h"

/* Asks twice in each way, because the second answer comes from the memo. */
static void assert_answer(opened db, sample wanted, uint32_t match, int64_t tile) {
    for (int i = 0; i < 4; i++) {
        const tsm_choice choice = i % 2 ? ask_prepared(db, wanted) : ask(db, wanted);
        assert_int_equal(choice.match, match);
        assert_int_equal(tsm_choice_value(&choice, "TILE", 0), tile);
    }
}

static void assert_explained(opened db, sample wanted, size_t count, const char *part) {
    tsm_message why;
    tsm_lookup_explain(db.store, sample_complete(wanted).kernel, db.gpu, shape_of(wanted).extents,
                       count, &why);
    assert_contains(why.text, part);
}

static void test_a_choice_is_worked_out_for_the_shape_asked(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 4096, .tile = 16, .radius = 2, .uses_tensor_map = true});
    const opened db = open_for("a.db", "sm_90a", 0);
    ask(db, (sample){.n = 4800, .m = 3000, .radius = 2});
    const tsm_choice choice = ask(db, (sample){.n = 4800, .m = 3000, .radius = 2});
    assert_int_equal(choice.match, TSM_MATCH_NEAREST);
    assert_memory_equal(choice.grid, ((uint32_t[]){300, 3, 1}), sizeof choice.grid);
    assert_memory_equal(choice.block, ((uint32_t[]){32, 2, 1}), sizeof choice.block);
    assert_true(choice.shared_bytes == 64 && choice.argument_count == 5 && choice.notes == 0);
    assert_string_equal(choice.config, "LAYOUT=row,TILE=16");
    assert_string_equal(choice.code, "first code 16");
    assert_string_equal(choice.function, "_Z5scale");
    assert_string_equal(choice.tuned_shape, "dtype=f32,m=1,n=4096,radius=2");
    tsm_extent parameter;
    assert_int_equal(tsm_choice_parameter(&choice, 1, &parameter), TSM_SUCCESS);
    assert_string_equal(parameter.word, "row");
    assert_int_equal(tsm_choice_parameter(&choice, 2, &parameter), TSM_NO_MATCH);
    assert_int_equal(tsm_choice_value(&choice, "LAYOUT", -7), -7);

    tsm_text seen = {0};
    tsm_operand operand;
    for (size_t i = 0; tsm_choice_operand(&choice, i, &operand) == TSM_SUCCESS; i++)
        tsm_text_format(&seen, "%s %s %u %u %lld %lld %s;", operand.name, operand.type,
                        operand.kind, operand.is_supplied, (long long)operand.bytes,
                        (long long)operand.value, operand.symbol ? operand.symbol : "-");
    assert_string_equal(seen.data, "data f32 3 0 57600000 0 -;tiles i32 0 1 4 300 -;"
                                   "scale f32 0 0 4 0 -;flags u32 4 0 1600 0 -;"
                                   "view f32 5 1 128 0 -;weights f32 6 0 20 0 _ZL7weights;");
    tsm_text_free(&seen);
    tsm_store_close(db.store);
}

static void test_the_nearest_is_by_each_dimension_on_a_log_scale(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.m = 256, .n = 256, .tile = 8});
    scratch_store("a.db", (sample){.m = 2048, .n = 32, .tile = 16});
    scratch_store("a.db", (sample){.m = 256, .n = 4096, .tile = 32});
    const opened db = open_for("a.db", "sm_90", 0);
    assert_answer(db, (sample){.m = 256, .n = 256}, TSM_MATCH_EXACT, 8);
    assert_answer(db, (sample){.m = 4096, .n = 16}, TSM_MATCH_NEAREST, 16);
    assert_answer(db, (sample){.m = 256, .n = 1280}, TSM_MATCH_NEAREST, 32);
    assert_answer(db, (sample){.m = 256, .n = 1024}, TSM_MATCH_NEAREST, 32); /* a tie */
    assert_answer(db, (sample){.m = 256, .n = 4088}, TSM_MATCH_NEAREST, 8);  /* a constraint */
    assert_answer(db, (sample){.m = 256, .n = 4092}, TSM_MATCH_NONE, 0);
    assert_explained(db, (sample){.n = 4092}, 4, "breaks a constraint");
    tsm_store_close(db.store);
}

static void test_a_winner_is_never_returned_where_it_would_fail(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 1024, .tile = 16, .exact_only = true});
    scratch_store("a.db", (sample){.n = 2048, .tile = 32, .stale = true});
    scratch_store("a.db", (sample){.n = 64, .tile = 8});
    scratch_store("a.db", (sample){.kernel = "staged", .n = 8, .shared_bytes = "n"});
    const opened db = open_for("a.db", "sm_90", 0);
    assert_answer(db, (sample){.n = 1024}, TSM_MATCH_EXACT, 16);
    assert_answer(db, (sample){.n = 1056}, TSM_MATCH_NEAREST, 8);
    assert_answer(db, (sample){.n = 2048}, TSM_MATCH_NEAREST, 8);
    const sample impossible[] = {
        {.n = 0},
        {.n = -64},
        {.n = INT64_MIN},
        {.n = 1LL << 34},
        {.n = 64, .m = 65535 * 1024 + 1},
        {.n = 1LL << 33, .m = INT64_MAX},
        {.n = 64, .dtype = "f16"},
        {.n = 64, .radius = 1},
        {.kernel = "staged", .n = 199952}}; /* with the 56 static bytes, past the 200,000 */
    for (size_t i = 0; i < TSM_COUNT(impossible); i++)
        assert_answer(db, impossible[i], TSM_MATCH_NONE, 0);
    assert_answer(db, (sample){.kernel = "staged", .n = 199944}, TSM_MATCH_NEAREST, 8);
    assert_explained(db, (sample){.n = 64, .radius = 1}, 4, "match exactly: dtype, radius");
    assert_explained(db, (sample){.n = 64}, 3, "must give values to n, m, dtype, radius");
    assert_explained(db, (sample){.kernel = "scael"}, 4, "did you mean 'scale'");
    tsm_store_close(db.store);
}

static void test_the_device_comes_first_and_then_its_architecture(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 1024, .tile = 8, .device = "A", .updated = 1});
    scratch_store("a.db", (sample){.n = 1024, .tile = 16, .device = "B", .updated = 2});
    scratch_store("a.db", (sample){.n = 4096, .tile = 32, .device = "B", .updated = 2});
    scratch_store("a.db", (sample){.n = 1024, .tile = 64, .arch = "cpu32"});
    scratch_store("a.db", (sample){.n = 1024, .arch = "sm_80", .imported = true});
    opened db = open_for("a.db", "sm_90", 0);
    assert_answer(db, (sample){.n = 1024}, TSM_MATCH_EXACT, 16);
    tsm_gpu_named(db.store, "sm_90", "A", 100, &db.gpu, NULL);
    assert_answer(db, (sample){.n = 1024}, TSM_MATCH_EXACT, 8);
    assert_answer(db, (sample){.n = 8192}, TSM_MATCH_NEAREST, 8);
    assert_answer(db, (sample){.n = 4096}, TSM_MATCH_EXACT, 32);
    assert_int_equal(ask(db, (sample){.n = 1024}).notes, 0);
    assert_int_equal(ask(db, (sample){.n = 4096}).notes, TSM_NOTE_OTHER_DEVICE);
    tsm_gpu_named(db.store, "sm_90", "Another name", 7, &db.gpu, NULL);
    assert_answer(db, (sample){.n = 8192}, TSM_MATCH_NEAREST, 32);
    tsm_gpu_named(db.store, "sm_80", NULL, 0, &db.gpu, NULL);
    assert_answer(db, (sample){.n = 1024}, TSM_MATCH_NONE, 0);
    assert_explained(db, (sample){.n = 1024}, 4, "not tuned for sm_80, only for cpu32, sm_90");
    tsm_store_close(db.store);
}

static void test_sources_are_not_mixed(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.hash = "z", .updated = 1, .n = 64, .tile = 8});
    scratch_store("a.db", (sample){.hash = "z", .updated = 1, .n = 256, .tile = 8, .time_us = 2});
    scratch_store("a.db", (sample){.hash = "z", .updated = 1, .n = 64, .dtype = "f16"});
    scratch_store("a.db", (sample){.hash = "b", .updated = 2, .n = 256, .tile = 16});
    opened db = open_for("a.db", "sm_90", 0);
    assert_answer(db, (sample){.n = 256}, TSM_MATCH_EXACT, 16);
    assert_answer(db, (sample){.n = 64}, TSM_MATCH_EXACT, 8);
    assert_int_equal(ask(db, (sample){.n = 64}).notes, TSM_NOTE_OLDER_SOURCE);
    assert_answer(db, (sample){.n = 80}, TSM_MATCH_NEAREST, 16);
    assert_answer(db, (sample){.n = 72}, TSM_MATCH_NONE, 0);
    assert_answer(db, (sample){.n = 72, .dtype = "f16"}, TSM_MATCH_NEAREST, 8);

    scratch_store("a.db", (sample){.hash = "a", .updated = 2, .n = 256, .tile = 32});
    assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_SUCCESS);
    assert_answer(db, (sample){.n = 256}, TSM_MATCH_EXACT, 32); /* a tie, broken as `show` does */
    tsm_store_close(db.store);
}

static void test_another_device_serves_where_this_one_cannot(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.device = "A", .updated = 1, .n = 64, .tile = 64});
    scratch_store("a.db", (sample){.device = "B", .updated = 2, .n = 64, .unverified = true});
    opened db = open_for("a.db", "sm_90", 0);
    tsm_gpu_named(db.store, "sm_90", "A", 0, &db.gpu, NULL);
    assert_answer(db, (sample){.n = 72}, TSM_MATCH_NEAREST, 8);
    assert_int_equal(ask(db, (sample){.n = 72}).notes, TSM_NOTE_OTHER_DEVICE | TSM_NOTE_UNVERIFIED);
    tsm_store_close(db.store);
}

static tsm_choice ask_default(opened db, sample wanted) {
    tsm_choice choice;
    tsm_lookup_default(db.store, "scale", db.gpu, shape_of(wanted).extents, 4, &choice);
    return choice;
}

static void test_the_default_is_given_on_request(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 1024, .tile = 64, .stale = true});
    opened db = open_for("a.db", "sm_90", 0);
    assert_answer(db, (sample){.n = 12}, TSM_MATCH_NONE, 0);
    tsm_choice choice = ask_default(db, (sample){.n = 12});
    assert_true(choice.match == TSM_MATCH_DEFAULT && choice.grid[0] == 3);
    assert_string_equal(choice.code, "default code");
    assert_int_equal(ask_default(db, (sample){.n = 13}).match, TSM_MATCH_NONE);
    choice = ask_default(db, (sample){.n = 12, .radius = 5});
    assert_true(choice.match == TSM_MATCH_DEFAULT && !choice.code);
    tsm_gpu_named(db.store, "gfx942:xnack-", NULL, 0, &db.gpu, NULL);
    choice = ask_default(db, (sample){.n = 12});
    assert_string_equal(choice.config, "LAYOUT=row,TILE=4");
    assert_true(!choice.code && choice.block[0] == 64);
    assert_int_equal(tsm_choice_launch(&choice, NULL, NULL, 0, NULL), TSM_BAD_ARGUMENT);
    tsm_store_close(db.store);
}

static void test_misses_are_saved_by_frequency(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 64});
    const opened db = open_for("a.db", "sm_90", TSM_COUNT_MISSES);
    const int sizes[] = {64, 128, 3, 128, 256, 64, 128};
    for (size_t i = 0; i < TSM_COUNT(sizes); i++) ask(db, (sample){.n = sizes[i]});
    ask_default(db, (sample){.n = 12});
    scratch_store("a.db", (sample){.n = 256});
    assert_int_equal(tsm_store_reload(db.store, NULL, NULL), TSM_SUCCESS);
    ask(db, (sample){.n = 128});
    tsm_choice choice;
    tsm_lookup(db.store, "a<\"b\", 2>", db.gpu, NULL, 0, &choice);
    assert_int_equal(tsm_store_save_misses(db.store, "no/misses.csv", NULL), TSM_NO_FILE);
    assert_int_equal(tsm_store_save_misses(db.store, "misses.csv", NULL), TSM_SUCCESS);
    tsm_text csv = scratch_read("misses.csv");
    assert_string_equal(csv.data, "kernel,arch,shape,count,match\n"
                                  "scale,sm_90,\"dtype=f32,m=1,n=128,radius=0\",4,nearest\n"
                                  "\"a<\"\"b\"\", 2>\",sm_90,,1,none\n"
                                  "scale,sm_90,\"dtype=f32,m=1,n=3,radius=0\",1,none\n");
    tsm_text_free(&csv);
    tsm_store_close(db.store);
}

static void test_names_that_differ_anywhere_are_told_apart(void **state) {
    (void)state;
    char name[] = "a_kernel_with_a_long_name<128>";
    for (size_t length = sizeof name - 1; length > 0; name[--length] = '\0') {
        if (length % 4 > 1 && length > 4) continue;
        scratch_store("a.db", (sample){.kernel = name, .n = 64, .dtype = "a_long_type_1"});
        const opened db = open_for("a.db", "sm_90", 0);
        assert_answer(db, (sample){name, .n = 64, .dtype = "a_long_type_1"}, TSM_MATCH_EXACT, 8);
        assert_answer(db, (sample){name, .n = 64, .dtype = "a_long_type_2"}, TSM_MATCH_NONE, 0);
        for (size_t i = 0; i < length; name[i++] ^= 64) {
            name[i] ^= 64;
            assert_answer(db, (sample){name, .n = 64, .dtype = "a_long_type_1"}, TSM_MATCH_NONE, 0);
        }
        tsm_store_close(db.store);
    }
}

/* The first two letters stay, since only those are hashed. */
static void test_words_that_differ_anywhere_are_told_apart(void **state) {
    (void)state;
    char word[] = "a_long_type_1";
    scratch_store("a.db", (sample){.n = 64, .dtype = word});
    const opened db = open_for("a.db", "sm_90", 0);
    for (size_t i = 2; word[i]; i++) {
        const char letter = word[i], changes[] = {letter, '?', '\0', letter};
        for (size_t j = 0; j < sizeof changes; j++) {
            word[i] = changes[j];
            assert_int_equal(ask(db, (sample){.n = 64, .dtype = word}).match,
                             word[i] == letter ? TSM_MATCH_EXACT : TSM_MATCH_NONE);
        }
    }
    tsm_store_close(db.store);
}

/* Each string of a question in turn lies in `room`, where it is spoilt after the first answer. */
static void assert_read_again(opened db, char *room, bool is_mapped) {
    enum { STRINGS = 6 };
    for (size_t i = 0; i < STRINGS; i++) {
        const char *text[STRINGS] = {"scale", "radius", "m", "n", "dtype", "f32"};
        text[i] = memcpy(room, text[i], strlen(text[i]) + 1);
        const tsm_extent shape[] = {{text[1]}, {text[2], 1}, {text[3], 64}, {text[4], 0, text[5]}};
        for (int spoilt = 0; spoilt < 2; spoilt++) {
            tsm_choice choice;
            require(!is_mapped || !mprotect(room, 1, PROT_READ));
            for (int again = 0; again < 2; again++)
                assert_int_equal(tsm_lookup(db.store, text[0], db.gpu, shape, 4, &choice),
                                 spoilt ? TSM_NO_MATCH : TSM_SUCCESS);
            require(!is_mapped || !mprotect(room, 1, PROT_READ | PROT_WRITE));
            room[strlen(room) - 1] = '?';
        }
    }
}

/* Read-only memory outside the program is as a library's, whose place another may take. */
static void test_only_a_literal_is_known_by_its_address(void **state) {
    (void)state;
    static char data[16] = "set", zeroed[16];
    char stack[16], *mapped = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
    char *const rooms[] = {data, zeroed, stack, mapped};
    scratch_store("a.db", (sample){.n = 64});
    for (size_t i = 0; i < TSM_COUNT(rooms); i++) {
        const opened db = open_for("a.db", "sm_90", 0);
        assert_read_again(db, rooms[i], rooms[i] == mapped);
        assert_true(tsm_is_literal(&db.store->literals, "scale"));
        tsm_store_close(db.store);
    }
    munmap(mapped, 1);
}

static void test_bad_arguments_are_refused(void **state) {
    (void)state;
    scratch_store("a.db", (sample){.n = 64});
    opened db = open_for("a.db", "sm_90", 0);
    sample_shape shape = shape_of((sample){.n = 64});
    tsm_choice choice = ask(db, (sample){.n = 64});
    tsm_store *other;
    shape.extents[1].name = NULL;
    const tsm_result results[] = {
        tsm_lookup(db.store, "scale", db.gpu, shape.extents, 4, &choice),
        tsm_lookup(db.store, "scale", db.gpu, NULL, 4, &choice),
        tsm_lookup(db.store, "scale", db.gpu, shape.extents, 17, &choice),
        tsm_lookup(db.store, "scale", NULL, NULL, 0, &choice),
        tsm_lookup(db.store, NULL, db.gpu, NULL, 0, &choice),
        tsm_lookup(NULL, "scale", db.gpu, NULL, 0, &choice),
        tsm_lookup(db.store, "scale", db.gpu, NULL, 0, NULL),
        tsm_query_prepare(db.store, "scale", db.gpu, shape.extents, 4, &(const tsm_query *){NULL},
                          NULL),
        tsm_query_lookup(NULL, NULL, &choice),
        tsm_store_open(NULL, 0, &other, NULL),
        tsm_store_open("a.db", 64, &other, NULL),
        tsm_store_reload(NULL, NULL, NULL),
        tsm_store_save_misses(db.store, "misses.csv", NULL),
        tsm_gpu_named(db.store, NULL, NULL, 0, &(const tsm_gpu *){NULL}, NULL),
        tsm_choice_operand(&(tsm_choice){0}, 0, &(tsm_operand){0}),
        tsm_choice_launch(NULL, NULL, NULL, 0, NULL)};
    for (size_t i = 0; i < TSM_COUNT(results); i++) assert_int_equal(results[i], TSM_BAD_ARGUMENT);
    shape.extents[1].name = "n";
    assert_int_equal(tsm_lookup(db.store, "scale", db.gpu, shape.extents, 4, &choice),
                     TSM_NO_MATCH);
    tsm_store_close(db.store);
    tsm_store_close(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_a_choice_is_worked_out_for_the_shape_asked),
        scratch_test(test_the_nearest_is_by_each_dimension_on_a_log_scale),
        scratch_test(test_a_winner_is_never_returned_where_it_would_fail),
        scratch_test(test_the_device_comes_first_and_then_its_architecture),
        scratch_test(test_sources_are_not_mixed),
        scratch_test(test_another_device_serves_where_this_one_cannot),
        scratch_test(test_the_default_is_given_on_request),
        scratch_test(test_misses_are_saved_by_frequency),
        scratch_test(test_names_that_differ_anywhere_are_told_apart),
        scratch_test(test_words_that_differ_anywhere_are_told_apart),
        scratch_test(test_only_a_literal_is_known_by_its_address),
        scratch_test(test_bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

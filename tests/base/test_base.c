/* Numbers, JSON, hashes, maps, suggestions and canonical text. */
#include <math.h>
#include <stdio.h>

#include "tests/support/unit.h"
#include "tuner/base/json.h"
#include "tuner/base/map.h"
#include "tuner/base/number.h"
#include "tuner/base/random.h"
#include "tuner/base/suggest.h"
#include "tuner/model/value.h"

static void numbers_read_as_people_write_them(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int64_t value;
    } good[] = {{"010", 10},
                {" -3 ", -3},
                {"0x40", 64},
                {"1e6", 1000000},
                {"64.0", 64},
                {"1_000_000", 1000000},
                {"9223372036854775807", INT64_MAX}};
    static const char *const bad[] = {"", "1.5", "1e30", "9223372036854775808", "nan", "4k", "_1"};
    int64_t value;
    double seconds;
    for (size_t i = 0; i < TSM_COUNT(good); i++) {
        assert_true(tsm_parse_integer(good[i].text, &value));
        assert_int_equal(value, good[i].value);
    }
    for (size_t i = 0; i < TSM_COUNT(bad); i++) assert_false(tsm_parse_integer(bad[i], &value));
    assert_true(tsm_parse_seconds("1h30m", &seconds) && seconds == 5400);
    assert_true(tsm_parse_seconds("500ms", &seconds) && seconds == 0.5);
    assert_true(tsm_parse_seconds("90", &seconds) && seconds == 90);
    assert_false(tsm_parse_seconds("0s", &seconds) || tsm_parse_seconds("5 parsecs", &seconds));
}

static void json_keeps_text_as_text(void **state) {
    (void)state;
    tsm_text json = {0};
    tsm_json_open(&json, NULL, '{');
    tsm_json_string(&json, "a[", "</script>\"\\\n\xc3\xa9\xff\xc0\x80{");
    tsm_json_open(&json, "b", '[');
    tsm_json_number(&json, NULL, NAN);
    tsm_json_number(&json, NULL, 0.1);
    tsm_json_close(&json, ']');
    tsm_json_close(&json, '}');
    assert_string_equal(json.data, "{\"a[\":\"\\u003c/script>\\\"\\\\\\u000a\xc3\xa9\ufffd\ufffd"
                                   "\ufffd{\",\"b\":[null,0.1]}");
    tsm_text_free(&json);
}

/* Databases hold these hashes, so a change here would orphan every stored result. */
static void hashes_never_change_and_field_boundaries_count(void **state) {
    (void)state;
    tsm_hash whole = {0}, split = {0};
    char text[TSM_HASH_TEXT_SIZE];
    tsm_hash_add_string(&whole, "ab");
    tsm_hash_add_string(&split, "a");
    tsm_hash_add_string(&split, "b");
    assert_false(tsm_hash_equal(whole, split));
    tsm_hash_add_number(&split, -2);
    tsm_hash_format(split, text);
    assert_string_equal(text, "2e00e0815e1dcb5fe4f2f5379ce58c0b");
}

static void a_map_agrees_with_an_array(void **state) {
    (void)state;
    enum { KEYS = 3000 };
    size_t model[KEYS] = {0}, found = 0;
    tsm_map map = {0};
    tsm_random random = {1};
    for (size_t step = 1; step < 20000; step++) {
        const uint64_t number = tsm_random_below(&random, KEYS);
        const tsm_hash key = {number, number / 4}; /* so that keys collide */
        assert_int_equal(tsm_map_get(&map, key, &found) ? found : 0, model[number]);
        if (step % 3) continue;
        assert_true(tsm_map_put(&map, key, step));
        model[number] = step;
    }
    tsm_map_free(&map);
}

static const char *suggestion_for(const char *word) {
    static const char *const names[] = {"launch", "lanes", "n", "BLOCK"};
    tsm_suggestion suggestion = {.word = word};
    for (size_t i = 0; i < TSM_COUNT(names); i++) tsm_suggestion_offer(&suggestion, names[i]);
    return suggestion.best ? suggestion.best : "";
}

static void only_a_close_name_is_suggested(void **state) {
    (void)state;
    assert_string_equal(suggestion_for("luanch"), "launch");
    assert_string_equal(suggestion_for("block"), "BLOCK");
    assert_string_equal(suggestion_for("m"), "");
    assert_string_equal(suggestion_for("verify"), "");
}

static void canonical_text_ignores_order_and_survives_any_word(void **state) {
    (void)state;
    tsm_random random = {2};
    for (int turn = 0; turn < 500; turn++) {
        char word[8] = "w";
        for (int i = 1; i < 6; i++) word[i] = ",=\\ab'"[tsm_random_below(&random, 6)];
        tsm_setting items[] = {{"z", {turn}}, {word, tsm_value_of(word)}, {"z", {turn}}};
        tsm_text forward = {0}, backward = {0};
        tsm_arena arena = {0};
        tsm_settings read;
        tsm_error error;
        tsm_settings_format(&(tsm_settings){items, 2}, &forward);
        tsm_settings_format(&(tsm_settings){items + 1, 2}, &backward);
        assert_string_equal(forward.data, backward.data);
        assert_ok(tsm_settings_parse(forward.data, &arena, &read, &error), &error);
        assert_int_equal(read.count, 2);
        assert_string_equal(read.items[0].name, word);
        assert_string_equal(read.items[0].value.word, word);
        assert_int_equal(read.items[1].value.number, turn);
        tsm_text_free(&forward);
        tsm_text_free(&backward);
        tsm_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_read_as_people_write_them),
        cmocka_unit_test(json_keeps_text_as_text),
        cmocka_unit_test(hashes_never_change_and_field_boundaries_count),
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(only_a_close_name_is_suggested),
        cmocka_unit_test(canonical_text_ignores_order_and_survives_any_word)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Saved text becomes the same UTF-8, however its bytes arrive. */
#include "tests/support/unit.h"

#include "tuner/base/decode.h"
#include "tuner/base/random.h"

#define BYTES(literal) literal, sizeof(literal) - 1

/* Offers the bytes in pieces of up to `longest`, as a stream's reader does. */
static void decode_in_pieces(const char *bytes, size_t size, size_t longest, tsm_random *random,
                             tsm_text *text) {
    tsm_decoder decoder = {0};
    size_t taken = 0;
    for (size_t end = 0; end < size;) {
        end += 1 + tsm_random_below(random, longest);
        if (end > size) end = size;
        taken += tsm_decode(&decoder, bytes + taken, end - taken, false, text);
    }
    taken += tsm_decode(&decoder, bytes + taken, size - taken, true, text);
    assert_int_equal(taken, size);
    assert_false(text->failed);
}

static void each_way_of_saving_gives_its_text(void **state) {
    (void)state;
    static const struct {
        const char *bytes;
        size_t size;
        const char *text;
    } cases[] = {
        {BYTES(""), ""},
        {BYTES("x"), "x"},
        {BYTES("\xef\xbb\xbf\xc2\xb5s\r\n\r\r\n\xf0\x9f\x98\x80"), "µs\n\n\n😀"},
        {BYTES("Jos\xe9 and Jos\xc3\xa9\xe9"), "José and Joséé"},
        {BYTES("\xc0\xaf \xed\xa0\xa1"), "À¯ í\u00a0¡"},
        {BYTES("\xff\xfex\0\r\0\n\0\x3d\xd8\x00\xde"), "x\n😀"},
        {BYTES("\xfe\xff\0x\x20\xac"), "x€"},
        {BYTES("x\0y\0"), "xy"},
        {BYTES("\0x\0y"), "xy"},
        {BYTES("x\0\x3d\xd8y\0\x00\xdez"), "x\ufffdy\ufffd\ufffd"},
    };
    tsm_random random = {1};
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        for (size_t longest = 1; longest < 20; longest++) {
            tsm_text text = {0};
            decode_in_pieces(cases[i].bytes, cases[i].size, longest, &random, &text);
            assert_string_equal(tsm_text_string(&text), cases[i].text);
            tsm_text_free(&text);
        }
    }
}

static void any_bytes_decode_alike_whole_and_in_pieces(void **state) {
    (void)state;
    static const char alphabet[] = "a\r\n\0\xef\xbb\xbf\xc3\xa9\xf0\x9f\xff\xfe\xd8\xdc";
    tsm_random random = {2};
    for (int round = 0; round < 2000; round++) {
        char bytes[24];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = alphabet[tsm_random_below(&random, sizeof alphabet - 1)];
        tsm_text whole = {0}, pieces = {0}, valid = {0};
        tsm_decode(&(tsm_decoder){0}, bytes, sizeof bytes, true, &whole);
        decode_in_pieces(bytes, sizeof bytes, 5, &random, &pieces);
        tsm_decode_utf8(whole.data, whole.length, &valid);
        assert_int_equal(pieces.length, whole.length);
        assert_memory_equal(pieces.data, whole.data, whole.length);
        assert_int_equal(valid.length, whole.length);
        tsm_text_free(&whole);
        tsm_text_free(&pieces);
        tsm_text_free(&valid);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_of_saving_gives_its_text),
        cmocka_unit_test(any_bytes_decode_alike_whole_and_in_pieces)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

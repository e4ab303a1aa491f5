/* Every row of the table of types, held to what its encoding promises. */
#include <math.h>

#include "tests/support/unit.h"
#include "tuner/operation/type.h"

static void narrow_floats_keep_every_value_and_round_to_even(void **state) {
    (void)state;
    for (tsm_type type = 0; type < TSM_TYPE_COUNT; type++) {
        const struct tsm_encoding encoding = tsm_type_facts_of(type)->encoding;
        if (!tsm_type_is_float(type) || encoding.size > 2) continue;
        assert_true(isnan(tsm_decode_number(encoding, tsm_rare_nan_bits(encoding))));
        for (tsm_bits bits = 0; bits < tsm_highest_bits(encoding); bits++) {
            const double value = tsm_decode_number(encoding, bits);
            const double next = tsm_decode_number(encoding, bits + 1), middle = (value + next) / 2;
            assert_true(value < next);
            assert_int_equal(tsm_encode_number(encoding, value), bits);
            assert_int_equal(tsm_encode_number(encoding, -next),
                             (bits + 1) | tsm_sign_bit(encoding));
            assert_int_equal(tsm_encode_number(encoding, middle), bits + bits % 2);
            assert_int_equal(tsm_encode_number(encoding, nextafter(middle, 0)), bits);
        }
    }
}

static void the_largest_values_are_those_of_the_standards(void **state) {
    static const struct {
        const char *name;
        double highest;
    } types[] = {{"bool", 1},          {"i8", 127},          {"u16", 65535},
                 {"f16", 65504},       {"bf16", 0x1.fep127}, {"f32", 0x1.fffffep127},
                 {"f8e4m3", 448},      {"f8e5m2", 57344},    {"f8e4m3fnuz", 240},
                 {"f8e5m2fnuz", 57344}};
    (void)state;
    for (size_t i = 0; i < TSM_COUNT(types); i++) {
        tsm_type type;
        require(tsm_type_parse(types[i].name, &type));
        assert_true(tsm_type_highest(type) == types[i].highest);
        assert_false(tsm_type_holds(type, 2 * types[i].highest));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_floats_keep_every_value_and_round_to_even),
        cmocka_unit_test(the_largest_values_are_those_of_the_standards)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

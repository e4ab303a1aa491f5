#include "tests/support/unit.h"

#include <math.h>

#include "tuner/base/random.h"
#include "tuner/exchange/record.h"

static void a_time_survives_milliseconds(void **state) {
    (void)state;
    tsm_random random = {2};
    tsm_text text = {0};
    for (int round = 0; round < 20000; round++) {
        const double time_us = pow(10, 12 * tsm_random_unit(&random) - 3);
        double read;
        tsm_text_truncate(&text, 0);
        tsm_scaled_format(time_us, 1000, &text);
        assert_true(tsm_scaled_parse(text.data, 1000, &read));
        assert_true(read == time_us);
    }
    tsm_text_truncate(&text, 0);
    tsm_scaled_format(553.6, 1000, &text);
    assert_string_equal(text.data, "0.5536");
    tsm_text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_time_survives_milliseconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

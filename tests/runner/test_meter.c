/* Power from a counter that rises in steps, and the text that metrics are stored as. */
#include <math.h>

#include "tests/support/unit.h"
#include "tuner/base/random.h"
#include "tuner/runner/meter.h"

static void power_is_found_whatever_the_phase_of_the_steps(void **state) {
    (void)state;
    tsm_random random = {5};
    for (int round = 0; round < 200; round++) {
        const double watts = 50 + 700 * tsm_random_unit(&random),
                     phase = 1 + tsm_random_unit(&random);
        tsm_power_log log = {0};
        for (int i = 0; i < 120; i++) {
            const double now = phase + 0.004 * i + 0.002 * tsm_random_unit(&random);
            tsm_power_log_add(
                &log, now, (tsm_sensor_reading){watts * floor(now * 10) / 10, i % 2 ? 1000 : 2000});
        }
        assert_true(fabs(tsm_power_log_watts(&log) / watts - 1) < 0.02);
        assert_true(tsm_power_log_clock_mhz(&log) == 1500);
    }
}

static void one_step_or_no_sensor_gives_no_power(void **state) {
    (void)state;
    tsm_power_log log = {0};
    tsm_power_log_add(&log, 1, (tsm_sensor_reading){0});
    tsm_power_log_add(&log, 2, (tsm_sensor_reading){10});
    tsm_power_log_add(&log, 3, (tsm_sensor_reading){20});
    assert_true(tsm_power_log_watts(&log) == 0 && tsm_power_log_clock_mhz(&log) == 0);
}

static void metrics_survive_their_text(void **state) {
    (void)state;
    const tsm_metrics metrics = {{[TSM_NET_TIME] = 1.0 / 3, [TSM_ENERGY] = 1.25e5}};
    tsm_text text = {0};
    tsm_text_add(&text, "from_a_later_release=7,power_wx=1,");
    tsm_metrics_format(&metrics, &text);
    const tsm_metrics read = tsm_metrics_parse(text.data);
    for (tsm_metric i = 0; i < TSM_METRIC_COUNT; i++)
        assert_true(read.values[i] == metrics.values[i]);
    tsm_text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(power_is_found_whatever_the_phase_of_the_steps),
        cmocka_unit_test(one_step_or_no_sensor_gives_no_power),
        cmocka_unit_test(metrics_survive_their_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

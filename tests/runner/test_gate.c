/* The kernel that reads the core's clock rate, on the cpu device with made-up clocks. */
#include "tests/support/rig.h"
#include "tuner/runner/support.h"

/* Each look at the wall takes 100 ns, and the core runs at 2.5 GHz. */
static const char clocks[] =
    "__device__ unsigned long long now;\n"
    "__device__ unsigned long long tsm_wall_nanoseconds() { return now += 100; }\n"
    "#define clock64() ((long long)(now * 5 / 2) & 0xfffff)\n";

static void a_cycle_counter_of_20_bits_gives_the_true_rate(void **state) {
    test_rig rig = {0};
    tsm_arena arena = {0};
    tsm_compile_request request;
    rig_need_compiler(&rig, *state);
    assert_ok(rig_open_device(&rig, 0), &rig.error);
    tsm_driver driver = *rig.driver;
    driver.wall_clock_source = clocks;
    require(tsm_support_request(&driver, *state, &arena, &request));
    request.kernels = STRINGS("tsm_gate");
    test_kernel gate = rig_load(&rig, request);
    for (uint64_t nanoseconds = 40000; nanoseconds < 4000000; nanoseconds *= 3) {
        double rate = 0;
        void *arguments[] = {NULL, &nanoseconds};
        assert_ok(rig_run(&rig, &gate, rig_grid(1, 1, 0), &rate, sizeof rate, arguments),
                  &rig.error);
        assert_true(rate == 2.5);
    }
    rig_unload(&rig, &gate);
    rig_close(&rig);
    tsm_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_cycle_counter_of_20_bits_gives_the_true_rate, "cpu32"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What the launch call asks of a driver, seen by stand-ins for CUDA and HIP. */
#include "tests/runtime/mock_driver.h"
#include "tests/runtime/opened.h"

typedef struct rig {
    mock_state *driver;
    opened db;
} rig;

static rig set_up(const char *arch, bool uses_tensor_map) {
    const bool is_cuda = !strcmp(arch, "sm_90");
    mock_state *cuda = mock_load(MOCK_CUDA, is_cuda ? 2 : 0),
               *hip = mock_load(MOCK_HIP, 2 * !is_cuda);
    rig test = {is_cuda ? cuda : hip};
    tsm_message why;
    test.driver->has_no_map = !uses_tensor_map;
    scratch_store("a.db", (sample){.arch = arch,
                                   .n = 64,
                                   .shared_bytes = "n * 100",
                                   .uses_tensor_map = uses_tensor_map});
    assert_success(tsm_store_open("a.db", 0, &test.db.store, &why), &why);
    assert_success(tsm_gpu_detect(test.db.store, TSM_CURRENT_GPU, &test.db.gpu, &why), &why);
    assert_string_equal(tsm_gpu_arch(test.db.gpu), arch);
    return test;
}

static void assert_log(const rig *test, const char *expected) {
    assert_string_equal(test->driver->log, expected);
    test->driver->log[0] = '\0';
}

/* The buffer is at 4096 and the scratch at 8192. The stream is its name. */
static tsm_result launch(const rig *test, int64_t n, int *tiles, tsm_message *why) {
    const tsm_choice choice = ask(test->db, (sample){.n = n, .m = 3});
    void *arguments[] = {&(uint64_t){4096}, tiles, &(float){2}, &(uint64_t){8192}, NULL};
    return tsm_choice_launch(&choice, "s", arguments, choice.argument_count, why);
}

static void assert_launch(const rig *test, int64_t n, const char *expected) {
    tsm_message why;
    assert_success(launch(test, n, NULL, &why), &why);
    assert_log(test, expected);
}

static void test_code_is_loaded_once_per_context(void **state) {
    (void)state;
    const rig test = set_up("sm_90", false);
    test.driver->context = 1;
    test.driver->capturing = true;
    assert_launch(&test, 64,
                  "load first code 8;allow 6400;launch 8,1,1 32,2,1 6400 on s tiles=8 map=-;");
    assert_launch(&test, 800, "allow 80000;launch 100,1,1 32,2,1 80000 on s tiles=100 map=-;");
    assert_launch(&test, 64, "launch 8,1,1 32,2,1 6400 on s tiles=8 map=-;");
    test.driver->context = 3;
    assert_launch(&test, 8,
                  "load first code 8;allow 800;launch 1,1,1 32,2,1 800 on s tiles=1 map=-;");
    test.driver->context = 1;
    scratch_store("a.db", (sample){.n = 8, .kernel = "another", .tile = 2});
    assert_int_equal(tsm_store_reload(test.db.store, NULL, NULL), TSM_SUCCESS);
    tsm_store_trim(test.db.store);
    assert_int_equal(launch(&test, 64, &(int){5}, NULL), TSM_SUCCESS);
    assert_log(&test, "launch 8,1,1 32,2,1 6400 on s tiles=5 map=-;");
    tsm_store_close(test.db.store);
    assert_log(&test, "unload 101;");
}

static void test_a_thread_without_a_context_is_given_one(void **state) {
    (void)state;
    rig test = set_up("sm_90", false);
    assert_int_equal(launch(&test, 64, NULL, NULL), TSM_SUCCESS);
    assert_int_equal(test.driver->context, 7);
    test.driver->context = 0;
    assert_int_equal(tsm_gpu_detect(test.db.store, 1, &test.db.gpu, NULL), TSM_SUCCESS);
    const tsm_choice choice = ask(test.db, (sample){.n = 64});
    assert_int_equal(choice.notes, TSM_NOTE_OTHER_DEVICE);
    void *function;
    assert_int_equal(tsm_choice_load(&choice, &function, NULL), TSM_SUCCESS);
    assert_true(test.driver->context == 2 && function == (void *)102);
    const tsm_gpu *current;
    assert_int_equal(tsm_gpu_detect(test.db.store, TSM_CURRENT_GPU, &current, NULL), TSM_SUCCESS);
    assert_ptr_equal(current, test.db.gpu);
    tsm_message why;
    assert_int_equal(tsm_gpu_detect(test.db.store, 2, &current, &why), TSM_NO_GPU);
    assert_contains(why.text, "no cuda:2");
    tsm_store_close(test.db.store);
}

static void assert_symbol_is_set(const rig *test, const char *expected) {
    const tsm_choice choice = ask(test->db, (sample){.n = 64});
    assert_int_equal(tsm_choice_set_symbol(&choice, "s", "weights", "abcd", 4, NULL), TSM_SUCCESS);
    assert_int_equal(tsm_choice_set_symbol(&choice, "s", "weights", "abcd", 5, NULL),
                     TSM_BAD_ARGUMENT);
    assert_int_equal(tsm_choice_set_symbol(&choice, "s", "data", "abcd", 4, NULL),
                     TSM_BAD_ARGUMENT);
    assert_log(test, expected);
}

static void test_maps_scratch_and_symbols_on_cuda(void **state) {
    (void)state;
    const rig test = set_up("sm_90", true);
    assert_launch(&test, 16,
                  "load first code 8;fill 8192 with 408 x 0 on s;allow 1600;"
                  "launch 2,1,1 32,2,1 1600 on s tiles=2 "
                  "map=4096 of type 7 rank 2 dims 16,3 stride 64 box 8,2 steps 1,1 0320;");
    assert_symbol_is_set(&test, "copy abcd to 107 on s;");
    tsm_store_close(test.db.store);
}

static void test_the_same_on_hip(void **state) {
    (void)state;
    const rig test = set_up("gfx942", true);
    const char *first = "load first code 8;fill 8192 with 408 x 0 on s;"
                        "launch 2,1,1 64,2,1 1600 on s tiles=2 map=;";
    test.driver->capturing = true;
    assert_launch(&test, 16, first);
    assert_launch(&test, 16, strchr(first, ';') + 1);
    test.driver->context = 1;
    assert_launch(&test, 16, first);
    assert_symbol_is_set(&test, "copy abcd to 101 on s;");
    tsm_store_close(test.db.store);
    assert_log(&test, "unload 101;unload 100;");
}

static void test_failures_are_reported_and_leave_no_mark(void **state) {
    (void)state;
    rig test = set_up("sm_90", false);
    tsm_message why;
    test.driver->load_error = 209;
    assert_int_equal(launch(&test, 64, NULL, &why), TSM_DRIVER_FAILED);
    assert_contains(why.text, "mock failure (CUDA error 209)");
    test.driver->load_error = 0;
    tsm_choice choice = ask(test.db, (sample){.n = 64});
    void *arguments[] = {&(uint64_t){4096}, NULL, NULL};
    assert_int_equal(tsm_choice_launch(&choice, "s", arguments, 2, &why), TSM_BAD_ARGUMENT);
    assert_contains(why.text, "takes 3 arguments");
    assert_int_equal(tsm_choice_launch(&choice, "s", arguments, 3, &why), TSM_BAD_ARGUMENT);
    assert_contains(why.text, "scale must be given");
    assert_log(&test, "load first code 8;");

    scratch_store("a.db", (sample){.n = 64, .arch = "cpu32"});
    tsm_store_reload(test.db.store, NULL, NULL);
    tsm_gpu_named(test.db.store, "cpu32", NULL, 0, &test.db.gpu, NULL);
    assert_int_equal(launch(&test, 64, NULL, &why), TSM_NO_GPU);
    tsm_store_close(test.db.store);
    assert_int_equal(test.driver->modules, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_code_is_loaded_once_per_context),
        scratch_test(test_a_thread_without_a_context_is_given_one),
        scratch_test(test_maps_scratch_and_symbols_on_cuda),
        scratch_test(test_the_same_on_hip),
        scratch_test(test_failures_are_reported_and_leave_no_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

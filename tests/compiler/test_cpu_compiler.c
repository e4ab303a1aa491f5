/* The cpu back end's compiler: its language, what it cannot run, and the processes it starts. */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/rig.h"
#include "tuner/base/file.h"

static const char empty_kernel[] = "__global__ void k() {}";
static test_rig rig;
static char folder[64], script[80];

static int set_up(void **state) {
    (void)state;
    rig = (test_rig){.driver = tsm_driver_named("cpu")};
    assert_ok(rig_open_device(&rig, 0), &rig.error);
    tsm_copy_string(folder, sizeof folder, "/tmp/tilesmith-cpu-XXXXXX");
    require(mkdtemp(folder));
    snprintf(script, sizeof script, "%s/compiler", folder);
    return 0;
}

/* This fails if anything was left in the folder. */
static int tear_down(void **state) {
    (void)state;
    rig_close(&rig);
    unsetenv("TMPDIR");
    remove(script);
    return rmdir(folder);
}

static tsm_status open_compiler(const char *command) {
    char version[64];
    setenv("CXX", command, 1);
    return tsm_toolchain_of(rig.driver)->open(&rig.compiler, version, &rig.error);
}

/* A compiler that answers questions, and runs `action` when asked to compile. */
static void open_fake_compiler(const char *action) {
    char text[512];
    snprintf(text, sizeof text, "#!/bin/sh\n[ $# = 1 ] && exec c++ \"$1\"\n%s\n", action);
    assert_ok(tsm_file_write(script, text, strlen(text), &rig.error), &rig.error);
    require(chmod(script, 0700) == 0);
    assert_ok(open_compiler(script), &rig.error);
}

static void run_language_kernels(void) {
    tsm_text source = {0};
    rig_read_source(&rig, "tests/compiler/cpu_language.cu", &source);
    const tsm_compile_request request = {
        .source = source.data,
        .kernels = STRINGS("shared_declarations", "half_floats", "numbers", "groups")};
    setenv("TMPDIR", folder, 1);
    test_kernel kernel = rig_load(&rig, request);
    for (size_t i = 0; i < request.kernels.count; i++) {
        int zero = 0;
        rig_select(&rig, &kernel, i);
        assert_ok(rig_run(&rig, &kernel, rig_grid(1, 64, 64), &zero, sizeof zero, NULL),
                  &rig.error);
    }
    rig_unload(&rig, &kernel);
    tsm_text_free(&source);
}

static void the_language_holds_with_the_usual_compiler(void **state) {
    (void)state;
    assert_ok(open_compiler(""), &rig.error);
    run_language_kernels();
}

static void the_language_holds_with_clang(void **state) {
    (void)state;
    if (open_compiler("clang++") == TSM_ERROR_UNAVAILABLE && !getenv("CI")) skip();
    require(rig.compiler);
    run_language_kernels();
}

static void what_needs_a_gpu_is_unsupported(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"__global__ void k(int *p) { asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*p)); }", "assembly"},
        {"#include <cub/cub.cuh>\n__global__ void k() { cub::BlockRadixSort<int, 8, 1> s; }",
         "template library"},
        {"#include <mma.h>\nusing namespace nvcuda;\n__global__ void k() {}", "matrix"},
        {"__global__ void k(float *p) { __builtin_amdgcn_mfma_f32_4x4x1f32(p); }", "matrix"},
    };
    assert_ok(open_compiler(""), &rig.error);
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_binary binary;
        assert_ok(rig_try_compile(&rig, (tsm_compile_request){.source = cases[i][0]}, &binary),
                  &rig.error);
        assert_true(binary.unsupported && !binary.compiled);
        assert_contains(tsm_text_string(&binary.log), cases[i][1]);
        tsm_binary_free(&binary);
    }
}

static void no_temporary_folder_is_needed(void **state) {
    (void)state;
    setenv("TMPDIR", script, 1);
    assert_ok(open_compiler(""), &rig.error);
    tsm_binary binary = rig_compile(&rig, (tsm_compile_request){.source = empty_kernel});
    tsm_binary_free(&binary);
}

static void a_missing_compiler_is_named(void **state) {
    (void)state;
    assert_int_equal(open_compiler(script), TSM_ERROR_UNAVAILABLE);
    assert_contains(rig.error.message, script);
}

static void a_compiler_that_the_machine_stops_is_no_failed_compile(void **state) {
    (void)state;
    static const char *const actions[] = {
        "kill -9 $$", "exit 1", "echo 'cc1plus: out of memory allocating 9 bytes' >&2; exit 1",
        "echo 'c++: fatal error: Killed signal terminated program cc1plus' >&2; exit 1"};
    for (size_t i = 0; i < TSM_COUNT(actions); i++) {
        tsm_binary binary;
        open_fake_compiler(actions[i]);
        assert_int_equal(
            rig_try_compile(&rig, (tsm_compile_request){.source = empty_kernel}, &binary),
            TSM_ERROR_IO);
        tsm_binary_free(&binary);
        tsm_toolchain_of(rig.driver)->close(rig.compiler);
        rig.compiler = NULL;
    }
}

/* The compiler's own child holds a pipe open, which hangs up once every holder is dead. */
static void a_compilers_children_die_with_a_killed_worker(void **state) {
    (void)state;
    int ends[2];
    char action[128];
    require(pipe(ends) == 0);
    snprintf(action, sizeof action, "(sleep 0.2; echo >/proc/self/fd/%d; sleep 60) & wait",
             ends[1]);
    open_fake_compiler(action);
    const pid_t worker = fork();
    require(worker >= 0);
    if (worker == 0)
        _exit(
            rig_try_compile(&rig, (tsm_compile_request){.source = empty_kernel}, &(tsm_binary){0}));
    close(ends[1]);
    assert_int_equal(read(ends[0], action, 1), 1);
    kill(worker, SIGKILL);
    waitpid(worker, NULL, 0);
    struct pollfd watch = {ends[0], POLLIN};
    assert_int_equal(poll(&watch, 1, 20000), 1);
    assert_true(watch.revents & POLLHUP);
    close(ends[0]);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(the_language_holds_with_the_usual_compiler),
        TEST(the_language_holds_with_clang),
        TEST(what_needs_a_gpu_is_unsupported),
        TEST(no_temporary_folder_is_needed),
        TEST(a_missing_compiler_is_named),
        TEST(a_compiler_that_the_machine_stops_is_no_failed_compile),
        TEST(a_compilers_children_die_with_a_killed_worker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The host's side of the hip back end, against the test double with errors injected. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/rig.h"
#include "tuner/base/file.h"
#include "tuner/driver/hip/absence.h"
#include "tuner/driver/hip/device.h"

static const char source[] = SOURCE(__device__ int step; __global__ void k(int *out) {
    __shared__ int tile[1024];
    tile[threadIdx.x] = step + threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = tile[63 - threadIdx.x];
});

static const tsm_driver *hip;
static tsm_binary binary;

static void use_double(int version) {
    const char *build = getenv("TILESMITH_BUILD");
    char prefix[PATH_MAX];
    snprintf(prefix, sizeof prefix, "%s/tests/hip%d", build ? build : "build", version);
    setenv("TILESMITH_ROCM_PATH", prefix, 1);
}

static int compile_once(void **state) {
    (void)state;
    hip = tsm_driver_named("hip");
    test_rig rig = {hip};
    char version[64];
    const char *real = getenv("TILESMITH_ROCM_PATH");
    setenv("HIP_DOUBLE_REAL_PATH", real ? real : "", 1);
    const bool has_real = tsm_toolchain_of(hip)->open(&rig.compiler, version, &rig.error) == TSM_OK;
    rig_close(&rig);
    use_double(6);
    if (!has_real) return 0;
    assert_ok(tsm_toolchain_of(hip)->open(&rig.compiler, version, &rig.error), &rig.error);
    binary = rig_compile(&rig, (tsm_compile_request){.target = "gfx942",
                                                     .source = source,
                                                     .symbols = STRINGS("step"),
                                                     .block_threads = 64});
    rig_close(&rig);
    return 0;
}

static int free_binary(void **state) {
    (void)state;
    tsm_binary_free(&binary);
    return 0;
}

static void need_binary(void) {
    const char *in_ci = getenv("CI");
    if (binary.compiled) return;
    if (in_ci && *in_ci) fail_msg("hipRTC was not found");
    skip();
}

static void inject(const char *function, int call, int code) {
    char plan[128];
    snprintf(plan, sizeof plan, "%s %d %d %d", function, call, call, code);
    setenv("HIP_DOUBLE_FAIL", plan, 1);
}

typedef struct attempt {
    test_rig rig;
    tsm_module *module;
    tsm_address first, second;
    int out[64];
    double occupancy;
} attempt;

/* Every operation once. */
static tsm_status work(attempt *run, tsm_launch launch) {
    tsm_error *error = &run->rig.error;
    tsm_function *function;
    tsm_address step;
    TSM_TRY(rig_open_device(&run->rig, 0));
    tsm_context *context = run->rig.context;
    TSM_TRY(hip->allocate(context, sizeof run->out, &run->first, error));
    TSM_TRY(hip->allocate(context, sizeof run->out, &run->second, error));
    TSM_TRY(hip->fill(context, run->first, 0xff, sizeof run->out, error));
    TSM_TRY(hip->load(context, binary.code.data, binary.code.length, &run->module, error));
    TSM_TRY(hip->function(context, run->module, rig_name(&binary, 0), &function, error));
    TSM_TRY(hip->symbol(context, run->module, rig_name(&binary, 1), &step, &(size_t){0}, error));
    TSM_TRY(hip->upload(context, step, &(int){100}, sizeof(int), error));
    TSM_TRY(hip->prepare(context, function, &launch, &run->occupancy, error));
    TSM_TRY(hip->record(context, 0, error));
    TSM_TRY(hip->launch(context, function, &launch, (void *[]){&run->first}, error));
    TSM_TRY(hip->record(context, 1, error));
    TSM_TRY(hip->elapsed(context, 0, 1, &(double){0}, error));
    TSM_TRY(hip->copy(context, run->second, run->first, sizeof run->out, error));
    return hip->download(context, run->out, run->second, sizeof run->out, error);
}

static tsm_status run_attempt(attempt *run, tsm_launch launch) {
    *run = (attempt){.rig = {hip}};
    const tsm_status status = work(run, launch);
    if (run->module) hip->unload(run->rig.context, run->module);
    if (run->first) hip->release(run->rig.context, run->first);
    if (run->second) hip->release(run->rig.context, run->second);
    rig_close(&run->rig);
    unsetenv("HIP_DOUBLE_FAIL");
    return status;
}

static void both_releases_run_a_kernel(void **state) {
    (void)state;
    need_binary();
    for (int version = 7; version >= 6; version--) {
        attempt run;
        use_double(version);
        assert_ok(run_attempt(&run, rig_grid(1, 64, 4096)), &run.rig.error);
        for (int i = 0; i < 64; i++) assert_int_equal(run.out[i], 163 - i);
        assert_true(run.occupancy == 0.25);
        const tsm_device *device = &run.rig.device;
        assert_string_equal(device->driver, version == 6 ? "HIP 6.1.2" : "HIP 7.1.2");
        assert_string_equal(device->arch, "gfx942");
        assert_string_equal(device->target, "gfx942");
        assert_string_equal(device->bus_id, "ffff:00:00.0");
        assert_true(device->warp_size == 64 && device->max_threads == 1024);
        assert_true(device->max_shared_bytes == 65536 && device->compute_units == 1);
        assert_true(device->cache_bytes == 4 << 20 && device->memory_bytes == 2LL << 30);
    }
}

/* Fails the first call, then the second, and so on past the last. */
static void no_failure_of_the_machine_is_blamed_on_a_kernel(void **state) {
    (void)state;
    need_binary();
    static const struct {
        int code;
        tsm_status status;
    } failures[] = {{2, TSM_ERROR_MEMORY}, {999, TSM_ERROR_DEVICE}, {100, TSM_ERROR_DEVICE}};
    for (size_t i = 0; i < TSM_COUNT(failures); i++) {
        int reported = 0;
        for (int call = 1; call < TSM_DRIVER_EVENTS + 40; call++) {
            attempt run;
            inject("*", call, failures[i].code);
            const tsm_status status = run_attempt(&run, rig_grid(1, 64, 0));
            if (status == TSM_OK) {
                assert_int_equal(run.out[0], 163);
                continue;
            }
            assert_int_equal(status, call <= 2 ? TSM_ERROR_UNAVAILABLE : failures[i].status);
            assert_int_equal(run.rig.error.status, status);
            reported++;
        }
        /* All but the bus address, the occupancy and the calls that give things back. */
        assert_int_equal(reported, TSM_DRIVER_EVENTS + 23);
    }
}

static void a_kernels_own_failures_are_told_apart(void **state) {
    (void)state;
    need_binary();
    static const struct {
        const char *function;
        int code;
        tsm_status status;
    } rows[] = {
        {"hipModuleLoadData", 200, TSM_ERROR_REFUSED},
        {"hipModuleLoadData", 209, TSM_ERROR_DEVICE}, /* the compiler and the driver disagree */
        {"hipModuleGetGlobal", 500, TSM_ERROR_REFUSED},
        {"hipModuleLaunchKernel", 1, TSM_ERROR_REFUSED},
        {"hipModuleLaunchKernel", 701, TSM_ERROR_REFUSED},
        {"hipMemcpyAsync", 1, TSM_ERROR_DEVICE},
        {"hipEventSynchronize", 700, TSM_ERROR_FAULT},
        {"hipStreamSynchronize", 719, TSM_ERROR_FAULT},
        {"hipStreamSynchronize", 214, TSM_ERROR_DEVICE}, /* memory that ECC cannot correct */
    };
    for (size_t i = 0; i < TSM_COUNT(rows); i++) {
        attempt run;
        inject(rows[i].function, 1, rows[i].code);
        assert_int_equal(run_attempt(&run, rig_grid(1, 64, 0)), rows[i].status);
    }
}

/* One failed call is not a stopped queue: the test above gives these codes other meanings. */
static void hip_7s_lasting_errors_are_a_kernels_fault(void **state) {
    (void)state;
    need_binary();
    static const int codes[] = {1, 218, 300, 701, 999};
    for (size_t i = 0; i < TSM_COUNT(codes); i++) {
        attempt run;
        char plan[64];
        /* From about the launch on. */
        snprintf(plan, sizeof plan, "* %d 9999 %d", TSM_DRIVER_EVENTS + 20, codes[i]);
        setenv("HIP_DOUBLE_FAIL", plan, 1);
        assert_int_equal(run_attempt(&run, rig_grid(1, 64, 0)), TSM_ERROR_FAULT);
    }
}

static void a_launch_past_a_limit_is_refused_with_the_numbers(void **state) {
    (void)state;
    need_binary();
    static const struct {
        tsm_launch launch;
        const char *why;
    } rows[] = {
        {{{1, 1, 1}, {65, 1, 1}}, "65 threads is over the kernel's launch bound of 64"},
        {{{1, 1, 1}, {65536, 65536, 1}}, "4294967296 threads is over"},
        {{{1, 1, 1}, {64, 1, 1}, 61441},
         "needs 65537 bytes of shared memory, and gfx942 has 65536"},
        {{{33, 1, 1}, {64, 1, 1}, .cooperative = true}, "33 blocks, and the device holds 16"},
    };
    for (size_t i = 0; i < TSM_COUNT(rows); i++) {
        attempt run;
        assert_int_equal(run_attempt(&run, rows[i].launch), TSM_ERROR_REFUSED);
        assert_contains(run.rig.error.message, rows[i].why);
    }
}

static void assert_missing(int index, int devices, const char *why) {
    tsm_context *context = NULL;
    tsm_error error;
    int count = -1;
    assert_int_equal(hip->open(index, &context, &(tsm_device){0}, &count, &error),
                     TSM_ERROR_UNAVAILABLE);
    assert_int_equal(count, devices);
    assert_contains(error.message, why);
}

static void open_says_what_is_missing(void **state) {
    (void)state;
    setenv("HIP_DOUBLE_DEVICES", "2", 1);
    assert_missing(2, 2, "there is no hip:2: HIP finds 2 GPUs");
    setenv("HIP_DOUBLE_DEVICES", "0", 1);
    assert_missing(0, 0, "HIP is installed, but finds no AMD GPU: ");
    unsetenv("HIP_DOUBLE_DEVICES");
    use_double(5);
    assert_missing(0, 0, "(libamdhip64.so.7) was not found under TILESMITH_ROCM_PATH=");
    use_double(6);
}

static void assert_absence(const char *folder, const char *expected) {
    tsm_text why = {0};
    const bool was_root = geteuid() == 0 && seteuid(65534) == 0; /* root may open anything */
    tsm_hip_explain_absence(folder, "HIP 6.3", &why);
    require(!was_root || seteuid(0) == 0);
    assert_contains(tsm_text_string(&why), expected);
    tsm_text_free(&why);
}

static void put_file(const char *root, const char *name, const char *text, mode_t mode) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    char *slash = strrchr(path, '/');
    *slash = '\0';
    require(!tsm_folder_create(path, 0755, NULL));
    *slash = '/';
    require(!tsm_file_write(path, text, strlen(text), NULL) && !chmod(path, mode));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

#define NODES "sys/class/kfd/kfd/topology/nodes/"

static void the_device_files_explain_a_missing_gpu(void **state) {
    (void)state;
    char root[] = "/tmp/tilesmith-dev-XXXXXX";
    umask(022);
    require(mkdtemp(root) && chmod(root, 0755) == 0);
    assert_absence(root, "kfd does not exist, so the amdgpu driver is not loaded");
    put_file(root, "dev/kfd", "", 0);
    assert_absence(root, "kfd cannot be opened (Permission denied); join the group");
    put_file(root, "dev/kfd", "", 0666);
    put_file(root, NODES "0/properties", "gfx_target_version 0\n", 0444);
    put_file(root, NODES "1/properties", "", 0); /* another container's */
    assert_absence(root, "offers none");
    put_file(root, NODES "2/properties", "gfx_target_version 90010\ndrm_render_minor 128\n", 0444);
    put_file(root, NODES "3/properties", "gfx_target_version 90500\ndrm_render_minor 136\n", 0444);
    assert_absence(root, "dri/renderD136 does not exist");
    put_file(root, "dev/dri/renderD136", "", 0666);
    assert_absence(root, "a gfx950, which HIP 6.3 does not support");
    put_file(root, "dev/dri/renderD128", "", 0666);
    setenv("HIP_VISIBLE_DEVICES", "9", 1);
    assert_absence(root, "a gfx90a, but HIP_VISIBLE_DEVICES='9' may hide it");
    require(!nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_releases_run_a_kernel),
        cmocka_unit_test(no_failure_of_the_machine_is_blamed_on_a_kernel),
        cmocka_unit_test(a_kernels_own_failures_are_told_apart),
        cmocka_unit_test(hip_7s_lasting_errors_are_a_kernels_fault),
        cmocka_unit_test(a_launch_past_a_limit_is_refused_with_the_numbers),
        cmocka_unit_test(open_says_what_is_missing),
        cmocka_unit_test(the_device_files_explain_a_missing_gpu),
    };
    return cmocka_run_group_tests(tests, compile_once, free_binary);
}

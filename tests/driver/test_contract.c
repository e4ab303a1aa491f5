/* What driver.h promises, asked of every back end that is present:  test_driver_contract [NAME]
 * It reads no file of the project, and its launches are small enough for an emulated GPU. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/driver/contract_subject.h"
#include "tuner/base/file.h"

static const char count_up[] = SOURCE(__global__ void k(int *out) { out[threadIdx.x] = STEP; });

enum { RAN_CLEAN = 70, REPORTED, NO_DEVICE };

static int run_wild_store(int about_to_launch) {
    /* The process may die here, which is neither a crash of the test nor worth a core file. */
    signal(SIGSEGV, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setenv("CMOCKA_TEST_ABORT", "1", 1);
    open_subject();
    if (no_compiler.status || no_device.status) return NO_DEVICE;
    int out = 0;
    tsm_address wild = 16;
    const test_kernel kernel = rig_load(
        &rig, (tsm_compile_request){.source = "__global__ void k(int *, int *p) { *p = 1; }"});
    if (write(about_to_launch, "", 1) != 1) return EXIT_FAILURE;
    const tsm_status status =
        rig_run(&rig, &kernel, rig_grid(1, 1, 0), &out, sizeof out, (void *[]){NULL, &wild});
    return status == TSM_ERROR_FAULT ? REPORTED : RAN_CLEAN;
}

/* This runs first, while the process has loaded no driver and may still fork. */
static void a_wild_store_is_a_fault_or_ends_the_process(void **state) {
    (void)state;
    int ending = 0, sign[2];
    require(pipe(sign) == 0);
    const pid_t child = fork();
    if (child == 0) _exit(run_wild_store(sign[1]));
    close(sign[1]);
    require(waitpid(child, &ending, 0) == child);
    const bool launched = read(sign[0], &(char){0}, 1) == 1;
    close(sign[0]);
    need_device();
    assert_true(launched);
    assert_true(WIFSIGNALED(ending) || WEXITSTATUS(ending) == REPORTED);
}

static void the_prelude_names_the_target(void **state) {
    (void)state;
    need_compiler();
    assert_true(version[0]);
    assert_ptr_equal(tsm_driver_for_target(rig.device.target), rig.driver);
    char source[512];
    snprintf(source, sizeof source,
             "#if !defined(%s) || TSM_WARP_SIZE != %d || defined(TSM_TARGET_CPU) + "
             "defined(TSM_TARGET_CUDA) + defined(TSM_TARGET_HIP) != 1\n#error\n#endif\n"
             "__global__ void k() {}",
             subject->macro, (int)rig.device.warp_size);
    tsm_binary binary = rig_compile(&rig, (tsm_compile_request){.source = source});
    assert_true(binary.code.length > 0);
    tsm_binary_free(&binary);
}

static void an_error_names_the_users_file_and_line(void **state) {
    (void)state;
    need_compiler();
    static const struct {
        const char *source, *cause;
    } cases[] = {
        {"\n\n\n\n\n\n__global__ void k(int *out) { *out = misspelt; }", "misspelt"},
        {"\n\n\n\n\n\n#error not this one\n", "not this one"},
        {"\n\n\n\n\n\n#include \"absent.cuh\"\n", "absent.cuh"},
    };
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_binary binary;
        const tsm_compile_request request = {.source = cases[i].source, .defines = "#define A 1\n"};
        assert_ok(rig_try_compile(&rig, request, &binary), &rig.error);
        const char *log = tsm_text_string(&binary.log);
        assert_false(binary.compiled || binary.unsupported);
        assert_contains(log, cases[i].cause);
        if (!strstr(log, "test.cu(7)")) assert_contains(log, "test.cu:7");
        tsm_binary_free(&binary);
    }
}

static void a_kernel_that_is_not_there_does_not_compile(void **state) {
    (void)state;
    need_compiler();
    tsm_binary binary;
    const tsm_compile_request request = {.source = "__global__ void k() {}",
                                         .kernels = STRINGS("elsewhere")};
    assert_ok(rig_try_compile(&rig, request, &binary), &rig.error);
    assert_false(binary.compiled);
    assert_contains(tsm_text_string(&binary.log), "elsewhere");
    tsm_binary_free(&binary);
}

static tsm_hash identity_with(const char *defines) {
    tsm_binary binary =
        rig_compile(&rig, (tsm_compile_request){.source = count_up, .defines = defines});
    const tsm_hash identity = binary.identity;
    tsm_binary_free(&binary);
    return identity;
}

static void identity_follows_the_code(void **state) {
    (void)state;
    need_compiler();
    const tsm_hash first = identity_with("#define STEP 1\n#define UNUSED 1\n");
    assert_true(tsm_hash_equal(first, identity_with("#define STEP 1\n#define UNUSED 2\n")));
    assert_false(tsm_hash_equal(first, identity_with("#define STEP 2\n#define UNUSED 1\n")));
}

static void parameters_may_have_short_common_names(void **state) {
    (void)state;
    need_compiler();
    const tsm_compile_request request = {
        .defines = "#define T 4\n#define x 4\n#define N 4\n#define BLOCK 4\n#define i 4\n",
        .source =
            "#include <stdint.h>\n" SOURCE(template <int M> __global__ void k(uint32_t * out) {
                __shared__ __align__(16) int tile[BLOCK];
                tile[threadIdx.y] = __shfl_down_sync(0xffffffff, (int)*out, 1);
                __syncthreads();
                atomicAdd(out, (uint32_t)max(tile[1], T + x + i + M));
            }),
        .kernels = STRINGS("k<4>")};
    tsm_binary binary = rig_compile(&rig, request);
    tsm_binary_free(&binary);
}

static void resources_are_the_first_kernels(void **state) {
    (void)state;
    need_compiler();
    const char *source = SOURCE(
        __global__ void k(float *out) {
            __shared__ float tile[1000];
            tile[threadIdx.x] = out[threadIdx.x];
            __syncthreads();
            out[threadIdx.x] = tile[999 - threadIdx.x];
        } __global__ void other(float *out) {
            __shared__ float tile[500];
            tile[threadIdx.x] = out[threadIdx.x];
            __syncthreads();
            out[threadIdx.x] = tile[499 - threadIdx.x];
        });
    tsm_binary binary = rig_compile(&rig, (tsm_compile_request){.source = source});
    assert_int_equal(binary.resources.shared_bytes, 4000);
    if (!rig.driver->is_host) {
        assert_in_range(binary.resources.registers, 1, 64);
        assert_int_equal(binary.resources.spill_bytes, 0);
    }
    tsm_binary_free(&binary);
}

static void headers_are_found_beside_the_source_and_then_in_order(void **state) {
    (void)state;
    need_compiler();
    static const char *const files[][2] = {
        {"near.cuh", "#define NEAR 1\n"},
        {"a/near.cuh", "#error the source's folder comes first\n"},
        {"a/far.cuh", "#pragma once\n#include \"inner.cuh\"\nconst int far = INNER;\n"},
        {"a/inner.cuh", "#include <stdint.h>\n#define INNER 2\n"},
        {"b/first.cuh", "#define FIRST 8\n"},
        {"b/far.cuh", "#error the first folder comes first\n"},
    };
    char folder[] = "/tmp/tilesmith-contract-XXXXXX", a[64], b[64], path[64], first[80];
    require(mkdtemp(folder));
    snprintf(a, sizeof a, "%s/a", folder);
    snprintf(b, sizeof b, "%s/b", folder);
    snprintf(first, sizeof first, "--pre-include=%s/b/first.cuh", folder);
    require(!tsm_folder_create(a, 0700, NULL) && !tsm_folder_create(b, 0700, NULL));
    for (size_t i = 0; i < TSM_COUNT(files); i++) {
        snprintf(path, sizeof path, "%s/%s", folder, files[i][0]);
        require(!tsm_file_write(path, files[i][1], strlen(files[i][1]), NULL));
    }
    snprintf(path, sizeof path, "%s/test.cu", folder);
    const tsm_compile_request request = {
        .path = path,
        .source = "#include \"near.cuh\"\n#include <far.cuh>\n#include \"far.cuh\"\n"
                  "static_assert(NEAR + far + OPTION + FIRST == 15, \"\");\n__global__ void k() {}",
        .include_dirs = STRINGS(a, b),
        .options = STRINGS("-DOPTION=4", first)};
    tsm_binary binary;
    const tsm_status status = rig_try_compile(&rig, request, &binary);
    for (size_t i = 0; i < TSM_COUNT(files); i++) {
        snprintf(path, sizeof path, "%s/%s", folder, files[i][0]);
        remove(path);
    }
    require(!remove(a) && !remove(b) && !remove(folder));
    assert_ok(status, &rig.error);
    if (!binary.compiled) fail_msg("%s", tsm_text_string(&binary.log));
    tsm_binary_free(&binary);
}

static void the_device_is_described(void **state) {
    (void)state;
    need_device();
    assert_true(rig.device.name[0] && rig.device.compute_units > 0);
    assert_int_equal(rig.device.vendor, rig.driver->vendor);
    assert_true(strncmp(rig.device.target, rig.device.arch, strlen(rig.device.arch)) == 0);
    assert_true(rig.device.warp_size == 32 || rig.device.warp_size == 64);
    assert_true(rig.device.max_threads >= 256 && rig.device.max_shared_bytes >= 48 << 10);
    tsm_context *context = NULL;
    int count = 0;
    assert_int_equal(rig.driver->open(1000, &context, &(tsm_device){0}, &count, &rig.error),
                     TSM_ERROR_UNAVAILABLE);
    assert_in_range(count, 1, 999);
}

static void memory_is_filled_copied_and_read_in_order(void **state) {
    (void)state;
    need_device();
    const tsm_driver *driver = rig.driver;
    tsm_error *error = &rig.error;
    tsm_address a = 0, b = 0;
    char text[12] = "";
    assert_int_equal(driver->allocate(rig.context, (size_t)1 << 60, &a, error), TSM_ERROR_MEMORY);
    assert_ok(driver->allocate(rig.context, 11, &a, error), error);
    assert_ok(driver->allocate(rig.context, 1001, &b, error), error);
    assert_int_equal((a | b) % 256, 0);
    assert_ok(driver->upload(rig.context, a, "hello world", 11, error), error);
    assert_ok(driver->fill(rig.context, b, '-', 1001, error), error);
    assert_ok(driver->copy(rig.context, b + 993, a + 6, 5, error), error);
    assert_ok(driver->download(rig.context, text, b + 990, 11, error), error);
    assert_string_equal(text, "---world---");
    driver->release(rig.context, a);
    driver->release(rig.context, b);
}

static void arguments_of_every_size_arrive(void **state) {
    (void)state;
    need_device();
    const char *source = SOURCE(
        __global__ void k(double *out, signed char a, double b, short c, long long d, float e) {
            out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e;
        });
    test_kernel kernel = rig_load(&rig, (tsm_compile_request){.source = source});
    double out[5] = {0};
    const double expected[] = {-3, 0.1, 300, 0x1p40, 2.5};
    void *arguments[] = {NULL,          &(int8_t){-3},         &(double){0.1},
                         &(short){300}, &(int64_t){1ll << 40}, &(float){2.5f}};
    assert_ok(rig_run(&rig, &kernel, rig_grid(1, 1, 0), out, sizeof out, arguments), &rig.error);
    assert_memory_equal(out, expected, sizeof out);
    rig_unload(&rig, &kernel);
}

static void every_thread_of_a_3d_grid_runs_once(void **state) {
    (void)state;
    need_device();
    int out[12 * 30] = {0};
    const char *source = SOURCE(__global__ void k(int *out) {
        const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
        const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        atomicAdd(&out[block * blockDim.x * blockDim.y * blockDim.z + thread], gridDim.z);
    });
    rig_run_source(&rig, source, (tsm_launch){{2, 3, 2}, {5, 2, 3}}, out, sizeof out);
    for (size_t i = 0; i < TSM_COUNT(out); i++) assert_int_equal(out[i], 2);
}

static void cxx_names_and_symbols_are_found(void **state) {
    (void)state;
    need_device();
    const tsm_compile_request request = {
        .source = SOURCE(
            __constant__ int weights[3]; namespace outer {
                __device__ int offset[1];
                template <class V, int N> __global__ void scale(V * out) {
                    *out = N * weights[2];
                }
            } extern "C" __global__ void plain(int *out) { *out += outer::offset[0]; }),
        .kernels = STRINGS("outer::scale<int, 7>", "plain"),
        .symbols = STRINGS("weights", "outer::offset")
    };
    test_kernel kernel = rig_load(&rig, request);
    const int values[] = {100, 2, 3};
    for (size_t i = 0; i < 2; i++) {
        tsm_address address = 0;
        size_t size = 0;
        assert_ok(rig.driver->symbol(rig.context, kernel.module, rig_name(&kernel.binary, 2 + i),
                                     &address, &size, &rig.error),
                  &rig.error);
        assert_int_equal(size, i ? 4 : 12);
        assert_ok(rig.driver->upload(rig.context, address, values, size, &rig.error), &rig.error);
    }
    int out = 0;
    for (size_t i = 0; i < 2; i++) {
        rig_select(&rig, &kernel, i);
        assert_ok(rig_run(&rig, &kernel, rig_grid(1, 1, 0), &out, sizeof out, NULL), &rig.error);
    }
    assert_int_equal(out, 121);
    tsm_function *absent = NULL;
    assert_true(rig.driver->function(rig.context, kernel.module, "absent", &absent, &rig.error));
    rig_unload(&rig, &kernel);
}

static void shared_memory_reaches_the_devices_limit_and_no_further(void **state) {
    (void)state;
    need_device();
    const char *source = SOURCE(__global__ void k(int *out, int count) {
        __shared__ int fixed[128];
        extern __shared__ int rest[];
        fixed[threadIdx.x] = threadIdx.x;
        rest[count - 1 - threadIdx.x] = 1000 * threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = fixed[127 - threadIdx.x] + rest[count - 128 + threadIdx.x];
    });
    test_kernel kernel = rig_load(&rig, (tsm_compile_request){.source = source});
    const uint32_t room = (uint32_t)rig.device.max_shared_bytes - 512;
    int out[128] = {0}, count = (int)room / 4;
    void *arguments[] = {NULL, &count};
    const tsm_launch refused[] = {rig_grid(1, 128, room + 1024), rig_grid(1, 2048, 0)};
    for (size_t i = 0; i < TSM_COUNT(refused); i++)
        assert_int_equal(rig_run(&rig, &kernel, refused[i], out, sizeof out, arguments),
                         TSM_ERROR_REFUSED);
    assert_ok(rig_run(&rig, &kernel, rig_grid(1, 128, room), out, sizeof out, arguments),
              &rig.error);
    for (int i = 0; i < 128; i++) assert_int_equal(out[i], 1001 * (127 - i));
    rig_unload(&rig, &kernel);
}

static void a_full_32_bit_mask_means_every_lane(void **state) {
    (void)state;
    need_device();
    const char *source = SOURCE(__global__ void k(long long(*out)[7]) {
        const int t = threadIdx.x;
        out[t][0] = __shfl_sync(0xffffffff, t, warpSize - 1);
        out[t][1] = __shfl_down_sync(0xffffffff, t, 16);
        out[t][2] = __shfl_up_sync(0xffffffff, (float)t, 3, 8);
        out[t][3] = __shfl_xor_sync(0xffffffff, (double)t, warpSize / 2);
        out[t][4] = __ballot_sync(0xffffffff, t % 2);
        out[t][5] = 2 * !!__any_sync(0xffffffff, t == 63) + !!__all_sync(0xffffffff, t > 0);
        __syncwarp();
        out[t][6] = __syncthreads_count(t < 70);
    });
    int64_t out[128][7] = {0};
    rig_run_source(&rig, source, rig_grid(1, 128, 0), out, sizeof out);
    const int lanes = (int)rig.device.warp_size;
    for (int t = 0; t < 128; t++) {
        assert_int_equal(out[t][0], t | (lanes - 1));
        assert_int_equal(out[t][1], t % lanes + 16 < lanes ? t + 16 : t);
        assert_int_equal(out[t][2], t % 8 >= 3 ? t - 3 : t);
        assert_int_equal(out[t][3], t ^ lanes / 2);
        assert_int_equal(out[t][4], UINT64_C(0xaaaaaaaaaaaaaaaa) >> (64 - lanes));
        assert_int_equal(out[t][5], 2 * (t / lanes == 63 / lanes) + (t >= lanes));
        assert_int_equal(out[t][6], 70);
    }
}

static void half_floats_come_from_the_cuda_headers(void **state) {
    (void)state;
    need_compiler();
    const char *source = "#include <cuda_fp16.h>\n" SOURCE(__global__ void k(__half * out) {
        out[2] = __hadd(out[0], __float2half(2 * __half2float(out[1])));
    });
    tsm_binary binary = rig_compile(&rig, (tsm_compile_request){.source = source});
    tsm_binary_free(&binary);
    if (no_device.status) return;
    uint16_t out[3] = {0x3c00, 0x3e00}; /* 1 and 1.5 */
    rig_run_source(&rig, source, rig_grid(1, 1, 0), out, sizeof out);
    assert_int_equal(out[2], 0x4400);
}

static void events_bracket_a_kernel_that_watches_the_wall_clock(void **state) {
    (void)state;
    need_device();
    char source[2048];
    snprintf(source, sizeof source, "%s\n%s", rig.driver->wall_clock_source,
             SOURCE(__global__ void k(unsigned long long *waited) {
                 const unsigned long long start = tsm_wall_nanoseconds();
                 for (int i = 0; i < 1000000 && *waited < 20000; i++)
                     *waited = tsm_wall_nanoseconds() - start;
             }));
    test_kernel kernel = rig_load(&rig, (tsm_compile_request){.source = source});
    const int last = TSM_DRIVER_EVENTS - 1;
    uint64_t waited = 0;
    double microseconds = NAN;
    assert_ok(rig.driver->record(rig.context, 0, &rig.error), &rig.error);
    assert_ok(rig_run(&rig, &kernel, rig_grid(1, 1, 0), &waited, sizeof waited, NULL), &rig.error);
    assert_ok(rig.driver->record(rig.context, last, &rig.error), &rig.error);
    assert_ok(rig.driver->synchronize(rig.context, &rig.error), &rig.error);
    assert_ok(rig.driver->elapsed(rig.context, 0, last, &microseconds, &rig.error), &rig.error);
    assert_true(waited >= 20000);
    assert_true(microseconds >= 15 && isfinite(microseconds));
    rig_unload(&rig, &kernel);
}

static void the_time_between_events_waits_for_the_later_one(void **state) {
    (void)state;
    need_device();
    static const char source[] = SOURCE(__global__ void k(int turns) {
        for (volatile int turn = 0; turn < turns; turn = turn + 1) continue;
    });
    test_kernel kernel = rig_load(&rig, (tsm_compile_request){.source = source});
    const tsm_launch launch = rig_grid(1, 1, 0);
    void *arguments[] = {&(int){20000}};
    double microseconds = NAN;
    assert_ok(rig.driver->record(rig.context, 0, &rig.error), &rig.error);
    assert_ok(rig.driver->launch(rig.context, kernel.function, &launch, arguments, &rig.error),
              &rig.error);
    assert_ok(rig.driver->record(rig.context, 1, &rig.error), &rig.error);
    assert_ok(rig.driver->elapsed(rig.context, 0, 1, &microseconds, &rig.error), &rig.error);
    assert_true(microseconds > 1 && isfinite(microseconds));
    rig_unload(&rig, &kernel);
}

static void code_that_is_no_binary_is_refused(void **state) {
    (void)state;
    need_device();
    static const char junk[256] = "not a binary";
    tsm_module *module = NULL;
    assert_int_equal(rig.driver->load(rig.context, junk, sizeof junk, &module, &rig.error),
                     TSM_ERROR_REFUSED);
    assert_ok(rig.driver->synchronize(rig.context, &rig.error), &rig.error);
}

static int test_subject(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wild_store_is_a_fault_or_ends_the_process),
        cmocka_unit_test(the_prelude_names_the_target),
        cmocka_unit_test(an_error_names_the_users_file_and_line),
        cmocka_unit_test(a_kernel_that_is_not_there_does_not_compile),
        cmocka_unit_test(identity_follows_the_code),
        cmocka_unit_test(parameters_may_have_short_common_names),
        cmocka_unit_test(resources_are_the_first_kernels),
        cmocka_unit_test(headers_are_found_beside_the_source_and_then_in_order),
        cmocka_unit_test(the_device_is_described),
        cmocka_unit_test(memory_is_filled_copied_and_read_in_order),
        cmocka_unit_test(arguments_of_every_size_arrive),
        cmocka_unit_test(every_thread_of_a_3d_grid_runs_once),
        cmocka_unit_test(cxx_names_and_symbols_are_found),
        cmocka_unit_test(shared_memory_reaches_the_devices_limit_and_no_further),
        cmocka_unit_test(a_full_32_bit_mask_means_every_lane),
        cmocka_unit_test(half_floats_come_from_the_cuda_headers),
        cmocka_unit_test(events_bracket_a_kernel_that_watches_the_wall_clock),
        cmocka_unit_test(the_time_between_events_waits_for_the_later_one),
        cmocka_unit_test(code_that_is_no_binary_is_refused),
    };
    print_message("Back end %s, device %d\n", subject->driver, subject->index);
    const int failures = cmocka_run_group_tests_name(subject->target, tests, NULL, NULL);
    rig_close(&rig);
    return failures != 0;
}

/* Each subject gets a process of its own, as it would in the product. */
static bool passes(const tsm_driver *driver) {
    int tested = 0, failed = 0;
    for (subject = subjects; subject < subjects + TSM_COUNT(subjects); subject++) {
        if (strcmp(subject->driver, driver->name) != 0) continue;
        rig.driver = driver;
        fflush(NULL);
        const pid_t child = fork();
        if (child == 0) exit(test_subject());
        int ending = 0;
        failed += child < 0 || waitpid(child, &ending, 0) != child || ending != 0;
        tested++;
    }
    if (!tested) fprintf(stderr, "The back end %s has no row in `subjects`.\n", driver->name);
    return tested && !failed;
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[argc - 1], "--no-fault") == 0) {
        cmocka_set_skip_filter("a_wild_store*");
        argc--;
    }
    if (argc > 2 || (argc == 2 && !tsm_driver_named(argv[1]))) {
        fprintf(stderr, "usage: %s [cpu|cuda|hip] [--no-fault]\n", argv[0]);
        return 2;
    }
    if (argc == 2) return !passes(tsm_driver_named(argv[1]));
    bool passed = true;
    for (size_t i = 0; tsm_driver_at(i); i++) passed &= passes(tsm_driver_at(i));
    return !passed;
}

/* How the cpu back end runs a block: barriers, warps, and the mistakes that it must show. */
#include <math.h>

#include "tests/support/rig.h"

static test_rig narrow, wide;

static int open_rigs(void **state) {
    (void)state;
    test_rig *const rigs[] = {&narrow, &wide};
    for (int i = 0; i < 2; i++) {
        char version[64];
        test_rig *rig = rigs[i];
        rig->driver = tsm_driver_named("cpu");
        assert_ok(tsm_toolchain_of(rig->driver)->open(&rig->compiler, version, &rig->error),
                  &rig->error);
        assert_ok(rig_open_device(rig, i), &rig->error);
    }
    return 0;
}

static int close_rigs(void **state) {
    (void)state;
    rig_close(&narrow);
    rig_close(&wide);
    return 0;
}

static void assert_faults(test_rig *rig, const char *source, const char *place, const char *cause) {
    int out[128] = {0};
    test_kernel kernel = rig_load(rig, (tsm_compile_request){.source = source});
    assert_int_equal(rig_run(rig, &kernel, rig_grid(2, 128, 64), out, sizeof out, NULL),
                     TSM_ERROR_FAULT);
    assert_contains(rig->error.message, place);
    assert_contains(rig->error.message, cause);
    rig_unload(rig, &kernel);
}

static void a_missing_barrier_shows_within_two_launches(void **state) {
    (void)state;
    const char *source = SOURCE(__global__ void k(int *out, int writer, int reader, bool barrier) {
        __shared__ int cell;
        if (threadIdx.x == writer) cell = 7;
        if (barrier) __syncthreads();
        if (threadIdx.x == reader) *out = cell;
    });
    for (test_rig *rig = &narrow; rig; rig = rig == &narrow ? &wide : NULL) {
        test_kernel kernel = rig_load(rig, (tsm_compile_request){.source = source});
        for (int pair = 0; pair < 2 * 11 * 11; pair++) {
            int writer = pair / 2 % 11 * 25, reader = pair / 22 * 25, right = 0;
            bool barrier = pair % 2;
            for (int launch = 0; launch < 2; launch++) {
                int out = 0;
                void *arguments[] = {NULL, &writer, &reader, &barrier};
                assert_ok(rig_run(rig, &kernel, rig_grid(1, 256, 0), &out, sizeof out, arguments),
                          &rig->error);
                right += out == 7;
            }
            assert_int_equal(right, barrier || writer == reader ? 2 : 1);
        }
        rig_unload(rig, &kernel);
    }
}

static void each_block_finds_garbage_in_shared_memory(void **state) {
    (void)state;
    float out[6][2] = {0};
    const char *source = SOURCE(__global__ void k(float(*out)[2]) {
        __shared__ float fixed;
        extern __shared__ float rest[];
        out[blockIdx.x][0] = fixed, out[blockIdx.x][1] = rest[0];
        fixed = rest[0] = 0;
    });
    rig_run_source(&narrow, source, rig_grid(6, 1, 4), out, sizeof out);
    for (int i = 0; i < 6; i++) assert_false(fabsf(out[i][0]) < 1e30f || fabsf(out[i][1]) < 1e30f);
}

static void threads_at_different_barriers_are_a_fault(void **state) {
    (void)state;
    assert_faults(&wide,
                  "__global__ void k(int *) {\n if (threadIdx.x < 64) __syncthreads();\n"
                  " else __syncthreads();\n}",
                  "test.cu:2", "64 of 128 are here, and others wait at /kernels/test.cu:3");
}

static void threads_that_go_round_a_barrier_are_a_fault(void **state) {
    (void)state;
    assert_faults(&narrow,
                  "__global__ void k(int *out) {\n if (threadIdx.x < 16) __syncthreads();\n"
                  " out[threadIdx.x] = 1;\n}",
                  "test.cu:2", "not all threads reach this barrier: 16 of 128");
}

static void threads_that_have_returned_are_forgiven(void **state) {
    (void)state;
    int out[3] = {0};
    const char *source = SOURCE(__global__ void k(int *out) {
        if (threadIdx.x >= 40) return;
        out[0] = __syncthreads_count(1);
        out[1] = 2 * __syncthreads_and(threadIdx.x < 40) + __syncthreads_or(threadIdx.x > 40);
        if (threadIdx.x < 32) return;
        out[2] = __ballot_sync(0xffffffff, 1);
    });
    rig_run_source(&narrow, source, rig_grid(3, 100, 0), out, sizeof out);
    assert_memory_equal(out, ((int[]){40, 2, 0xff}), sizeof out);
}

/* NVIDIA's lanes wait for the whole mask. AMD's go on with those that are there. */
static void a_mask_wider_than_its_branch_deadlocks_at_32_lanes_only(void **state) {
    (void)state;
    const char *source = "__global__ void k(int *out) {\n"
                         " if (threadIdx.x < 16) out[threadIdx.x] = __shfl_down_sync(~0u, 5, 8);\n"
                         " __syncthreads();\n}";
    assert_faults(&narrow, source, "test.cu:2", "deadlock");
    int out[16] = {0};
    rig_run_source(&wide, source, rig_grid(1, 128, 0), out, sizeof out);
    for (int i = 0; i < 16; i++) assert_int_equal(out[i], i < 8 ? 5 : 0);
}

static void partial_masks_and_plain_spellings_follow_the_branch(void **state) {
    (void)state;
    const char *source = "__global__ void k(long long (*out)[8]) {\n"
                         " const int t = threadIdx.x;\n"
                         " const auto odd = __ballot(t % 2);\n"
                         " if (t % 2) out[t][0] = __reduce_add_sync(odd, t);\n"
                         " else out[t][0] = __reduce_min_sync(~odd, -t);\n"
                         " if (t < 5) out[t][1] = __activemask();\n"
                         " out[t][2] = __popcll(__activemask());\n"
                         " if (t < 8) out[t][3] = __shfl_sync(0xff, t * 1.5, 6);\n"
                         " out[t][4] = __match_any_sync(0xffffffff, t / 4);\n"
                         " out[t][5] = __shfl_xor(t, 1) + __shfl_up(t, 64) + __shfl(t, -1, 4);\n"
                         " out[t][6] = 2 * __any(t == 3) + __all(t != 3);\n"
                         " out[t][7] = sizeof odd;\n}";
    for (int lanes = 32; lanes <= 64; lanes += 32) {
        int64_t out[64][8] = {0};
        rig_run_source(lanes == 32 ? &narrow : &wide, source, rig_grid(2, lanes, 0), out,
                       sizeof out);
        for (int t = 0; t < lanes; t++) {
            assert_int_equal(out[t][0], t % 2 ? lanes * lanes / 4 : 2 - lanes);
            assert_int_equal(out[t][1], t < 5 ? 31 : 0);
            assert_int_equal(out[t][2], lanes);
            assert_int_equal(out[t][3], t < 8 ? 9 : 0);
            assert_int_equal(out[t][4], UINT64_C(15) << (t & ~3));
            assert_int_equal(out[t][5], (t ^ 1) + t + (t | 3));
            assert_int_equal(out[t][6], 2);
            assert_int_equal(out[t][7], lanes / 8);
        }
    }
}

static void a_thread_may_spin_on_an_atomic_for_another_warp(void **state) {
    (void)state;
    int turn[2] = {0};
    const char *source = SOURCE(__global__ void k(int *turn) {
        const int mine = threadIdx.x / warpSize;
        if (threadIdx.x % warpSize == 0)
            while (atomicCAS(&turn[blockIdx.x], mine, mine + 1) != mine) {
            }
        __syncthreads();
    });
    rig_run_source(&narrow, source, rig_grid(2, 256, 0), turn, sizeof turn);
    assert_int_equal(turn[0] + turn[1], 16);
}

static void a_full_block_keeps_each_threads_large_locals(void **state) {
    (void)state;
    int sum = 0;
    const char *source = SOURCE(__global__ void k(int *sum) {
        volatile int local[100000];
        local[0] = local[99999] = threadIdx.x;
        __syncthreads();
        atomicAdd(sum, local[0] + local[99999]);
    });
    rig_run_source(&narrow, source, rig_grid(1, 1024, 0), &sum, sizeof sum);
    assert_int_equal(sum, 1023 * 1024);
}

static void a_failed_assertion_names_its_line(void **state) {
    (void)state;
    assert_faults(&narrow,
                  "#include <assert.h>\n__global__ void k(int *) { assert(threadIdx.x != 9); }",
                  "test.cu:2", "thread 9: assertion failed: threadIdx.x != 9");
    assert_faults(&narrow, "__global__ void k(int *) { __trap(); }", "test.cu:1", "__trap");
}

static void a_write_past_shared_memory_is_a_fault(void **state) {
    (void)state;
    assert_faults(&narrow, "__global__ void k(int *) { extern __shared__ int s[]; s[16] = 1; }",
                  "wrote past", "64 bytes of dynamic");
    assert_faults(&narrow,
                  "__global__ void k(int *) { __shared__ int s[100]; s[threadIdx.x] = 1; }",
                  "wrote past", "400 bytes of static");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_barrier_shows_within_two_launches),
        cmocka_unit_test(each_block_finds_garbage_in_shared_memory),
        cmocka_unit_test(threads_at_different_barriers_are_a_fault),
        cmocka_unit_test(threads_that_go_round_a_barrier_are_a_fault),
        cmocka_unit_test(threads_that_have_returned_are_forgiven),
        cmocka_unit_test(a_mask_wider_than_its_branch_deadlocks_at_32_lanes_only),
        cmocka_unit_test(partial_masks_and_plain_spellings_follow_the_branch),
        cmocka_unit_test(a_thread_may_spin_on_an_atomic_for_another_warp),
        cmocka_unit_test(a_full_block_keeps_each_threads_large_locals),
        cmocka_unit_test(a_failed_assertion_names_its_line),
        cmocka_unit_test(a_write_past_shared_memory_is_a_fault),
    };
    return cmocka_run_group_tests(tests, open_rigs, close_rigs);
}

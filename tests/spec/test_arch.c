#include <math.h>

#include "tests/support/unit.h"
#include "tuner/base/random.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/arch_file.h"

#if __has_include(<cuda_occupancy.h>)
#include <cuda_occupancy.h>
#endif

static void every_file_is_whole(void **state) {
    (void)state;
    tsm_error error;
    const char *name;
    for (size_t i = 0; (name = tsm_arch_file_name(i)); i++) {
        tsm_arena arena = {0};
        tsm_arch_file file;
        assert_ok(tsm_arch_file_read(i, &arena, &file, &error), &error);
        if (file.devices) {
            assert_true(file.typical.cache_bytes > 0 && file.unit.shared_banks >= 32);
            assert_true(file.unit.registers_per_lane >= file.unit.registers_per_thread);
            assert_true(file.unit.shared_bytes >= file.typical.max_shared_bytes);
        }
        for (size_t j = 0; j < tsm_yaml_length(file.devices); j++) {
            const tsm_yaml *device = tsm_yaml_item(file.devices, j);
            const tsm_yaml *names = tsm_yaml_get(device, "names");
            tsm_peaks own, found;
            assert_ok(tsm_arch_file_peaks(device, &own, &error), &error);
            for (size_t k = 0; k < tsm_yaml_length(names); k++) {
                require(tsm_arch_peaks(tsm_yaml_item(names, k)->text, 0, &found));
                assert_true(found.bytes_per_second == own.bytes_per_second);
                assert_true(found.flops[TSM_F32] == own.flops[TSM_F32]);
                const char *arch = tsm_arch_of_device(tsm_yaml_item(names, k)->text);
                require(arch);
                assert_string_equal(arch, name);
            }
        }
        tsm_arena_free(&arena);
    }
}

static void a_target_stands_for_a_device(void **state) {
    (void)state;
    static const struct {
        const char *target, *arch;
        tsm_vendor vendor;
        int lanes, shared;
        bool known;
    } rows[] = {
        {"sm_80", "sm_80", TSM_VENDOR_NVIDIA, 32, 166912, true},
        {"sm_90a", "sm_90", TSM_VENDOR_NVIDIA, 32, 232448, true},
        {"sm_100f", "sm_100", TSM_VENDOR_NVIDIA, 32, 232448, true},
        {"gfx90a", "gfx90a", TSM_VENDOR_AMD, 64, 65536, true},
        {"gfx942:sramecc+:xnack-", "gfx942", TSM_VENDOR_AMD, 64, 65536, true},
        {"gfx950", "gfx950", TSM_VENDOR_AMD, 64, 163840, true},
        {"gfx1100", "gfx1100", TSM_VENDOR_AMD, 32, 65536, true},
        {"cpu32", "cpu32", TSM_VENDOR_CPU, 32, 232448, true},
        {"cpu64", "cpu64", TSM_VENDOR_CPU, 64, 232448, true},
        {"sm_103", "sm_103", TSM_VENDOR_NVIDIA, 32, 49152, false},
        {"gfx908", "gfx908", TSM_VENDOR_AMD, 64, 65536, false},
        {"gfx1201", "gfx1201", TSM_VENDOR_AMD, 32, 65536, false},
    };
    for (size_t i = 0; i < TSM_COUNT(rows); i++) {
        tsm_error error;
        tsm_device device;
        assert_ok(tsm_arch_device(rows[i].target, &device, &error), &error);
        assert_string_equal(device.target, rows[i].target);
        assert_string_equal(device.arch, rows[i].arch);
        assert_int_equal(device.vendor, rows[i].vendor);
        assert_int_equal(device.warp_size, rows[i].lanes);
        assert_int_equal(device.max_shared_bytes, rows[i].shared);
        assert_true(device.compute_units > 0 && *device.name);
        assert_int_equal(tsm_arch_file_of(rows[i].target, &(tsm_arch_file){0}), rows[i].known);
    }
}

static void a_misspelt_target_is_refused(void **state) {
    (void)state;
    static const char *const targets[] = {"",          "sm_",    "sm_9",  "gfx",  "gfx94",
                                          "sm_-other", "sm_90 ", "cpu16", "h100", "sm90"};
    tsm_error error;
    tsm_device device;
    for (size_t i = 0; i < TSM_COUNT(targets); i++)
        assert_int_equal(tsm_arch_device(targets[i], &device, &error), TSM_ERROR_INPUT);
    assert_contains(error.message, "did you mean 'sm_90'");
}

static void the_last_level_cache_completes_the_drivers_word(void **state) {
    (void)state;
    tsm_device mi300x = {.arch = "gfx942", .cache_bytes = 4 << 20};
    tsm_device larger = {.arch = "sm_90", .cache_bytes = 60 << 20};
    tsm_device unknown = {.arch = "gfx1300", .cache_bytes = 4 << 20};
    tsm_arch_complete(&mi300x);
    tsm_arch_complete(&larger);
    tsm_arch_complete(&unknown);
    assert_int_equal(mi300x.cache_bytes, 256 << 20);
    assert_int_equal(larger.cache_bytes, 60 << 20);
    assert_int_equal(unknown.cache_bytes, 4 << 20);
}

static void names_match_as_drivers_and_people_write_them(void **state) {
    (void)state;
    tsm_peaks peaks;
    assert_true(tsm_arch_peaks("AMD Instinct MI300X VF", 0, &peaks));
    assert_true(peaks.bytes_per_second == 5.3e12 && isnan(peaks.flops[TSM_I64]));
    assert_true(tsm_arch_peaks("a100-pcie-40gb", 0, &peaks));
    assert_false(tsm_arch_peaks("NVIDIA H100 NVL", 0, &peaks));
    assert_false(tsm_arch_peaks("NVIDIA H100 80GB HBM3 MIG 1g.10gb", 0, &peaks));
    assert_true(tsm_arch_peaks("AMD Instinct MI300X", 304, &peaks));
    assert_false(tsm_arch_peaks("AMD Instinct MI300X", 38, &peaks));
    assert_false(tsm_arch_peaks("AMD Instinct MI355X", 128, &peaks));
    assert_false(tsm_arch_peaks("AMD Radeon Graphics", 0, &peaks));
    assert_true(isnan(peaks.bytes_per_second));
    assert_string_equal(tsm_arch_of_device("RTX3090"), "sm_86");
    assert_string_equal(tsm_arch_of_device("TitanRTX"), "sm_75");
    assert_string_equal(tsm_arch_of_device("A100"), "sm_80");
    assert_string_equal(tsm_arch_of_device("gemm_mi250x.json"), "gfx90a");
    assert_null(tsm_arch_of_device("A1000"));
    assert_null(tsm_arch_of_device(""));
}

static tsm_occupancy occupancy_of(const char *arch, int threads, int registers, int scalars,
                                  int shared) {
    tsm_occupancy occupancy;
    const tsm_resources resources = {registers, scalars, 0, shared, -1};
    require(tsm_arch_occupancy(arch, &resources, threads, &occupancy));
    return occupancy;
}

static void occupancy_names_its_limit(void **state) {
    (void)state;
    static const struct {
        const char *arch;
        int threads, registers, scalars, shared, blocks;
        double fraction;
        const char *limit;
    } rows[] = {
        {"sm_90", 256, 32, -1, 0, 8, 1, "warp slots"},
        {"sm_90", 32, 32, -1, 0, 32, 0.5, "block size"},
        {"sm_90", 768, 32, -1, 0, 2, 0.75, "block size"},
        {"sm_90", 256, 33, -1, 0, 6, 0.75, "registers"},
        {"sm_90", 1024, 65, -1, 0, 0, 0, "registers"},
        {"sm_90", 128, 32, -1, 115712, 2, 0.125, "shared memory"},
        {"sm_90", 128, 32, -1, 115713, 1, 0.0625, "shared memory"},
        {"sm_90", 2048, 32, -1, 0, 0, 0, "block size"},
        {"gfx942", 256, 64, 32, 0, 8, 1, "warp slots"},
        {"gfx942", 256, 128, 32, 0, 4, 0.5, "registers"},
        {"gfx942", 256, 300, 32, 0, 1, 0.125, "registers"},
        {"gfx942", 256, 32, 102, 0, 7, 0.875, "scalar registers"},
        {"gfx942", 256, 32, 32, 32769, 1, 0.125, "shared memory"},
        {"gfx942", 256, 32, 32, 65537, 0, 0, "shared memory"},
        {"gfx950", 256, 32, 32, 65537, 2, 0.25, "shared memory"},
        {"gfx1100", 256, 97, 106, 0, 6, 0.75, "registers"},
    };
    for (size_t i = 0; i < TSM_COUNT(rows); i++) {
        const tsm_occupancy got = occupancy_of(rows[i].arch, rows[i].threads, rows[i].registers,
                                               rows[i].scalars, rows[i].shared);
        assert_int_equal(got.blocks, rows[i].blocks);
        assert_true(got.fraction == rows[i].fraction);
        assert_string_equal(got.limit, rows[i].limit);
    }
    tsm_occupancy occupancy;
    assert_false(tsm_arch_occupancy("cpu64", &TSM_RESOURCES_UNKNOWN, 64, &occupancy));
    assert_false(tsm_arch_occupancy("gfx908", &TSM_RESOURCES_UNKNOWN, 64, &occupancy));
}

static void occupancy_is_that_of_nvidias_calculator(void **state) {
    (void)state;
#if __has_include(<cuda_occupancy.h>)
    static const struct {
        const char *arch;
        int major, minor, threads, shared_kib;
    } rows[] = {{"sm_75", 7, 5, 1024, 64},   {"sm_80", 8, 0, 2048, 164},
                {"sm_86", 8, 6, 1536, 100},  {"sm_89", 8, 9, 1536, 100},
                {"sm_90", 9, 0, 2048, 228},  {"sm_100", 10, 0, 2048, 228},
                {"sm_120", 12, 0, 1536, 100}};
    tsm_random random = {1};
    for (int round = 0; round < 7000; round++) {
        const size_t row = round % TSM_COUNT(rows);
        const size_t shared = (size_t)rows[row].shared_kib << 10,
                     reserved = rows[row].major < 8 ? 0 : 1024;
        const cudaOccDeviceProp device = {.computeMajor = rows[row].major,
                                          .computeMinor = rows[row].minor,
                                          .maxThreadsPerBlock = 1024,
                                          .maxThreadsPerMultiprocessor = rows[row].threads,
                                          .regsPerBlock = 65536,
                                          .regsPerMultiprocessor = 65536,
                                          .warpSize = 32,
                                          .sharedMemPerBlock = 48 << 10,
                                          .sharedMemPerMultiprocessor = shared,
                                          .numSms = 1,
                                          .sharedMemPerBlockOptin = shared - reserved,
                                          .reservedSharedMemPerBlock = reserved};
        const int threads = 1 + (int)tsm_random_below(&random, 1100 >> round % 4);
        const int registers = 1 + (int)tsm_random_below(&random, 255 >> round % 3);
        const int bytes = (int)tsm_random_below(&random, (shared + 2048) >> round % 11);
        const cudaOccFuncAttributes kernel = {.maxThreadsPerBlock = 1024,
                                              .numRegs = registers,
                                              .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN,
                                              .maxDynamicSharedSizeBytes = shared - reserved,
                                              .numBlockBarriers = 1};
        const cudaOccDeviceState settings = {.carveoutConfig = SHAREDMEM_CARVEOUT_DEFAULT};
        cudaOccResult expected = {0};
        require(cudaOccMaxActiveBlocksPerMultiprocessor(&expected, &device, &kernel, &settings,
                                                        threads, bytes) == CUDA_OCC_SUCCESS);
        assert_int_equal(occupancy_of(rows[row].arch, threads, registers, -1, bytes).blocks,
                         expected.activeBlocksPerMultiprocessor);
    }
#else
    print_message("skipped: the build found no cuda_occupancy.h\n");
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_file_is_whole),
        cmocka_unit_test(a_target_stands_for_a_device),
        cmocka_unit_test(a_misspelt_target_is_refused),
        cmocka_unit_test(the_last_level_cache_completes_the_drivers_word),
        cmocka_unit_test(names_match_as_drivers_and_people_write_them),
        cmocka_unit_test(occupancy_names_its_limit),
        cmocka_unit_test(occupancy_is_that_of_nvidias_calculator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

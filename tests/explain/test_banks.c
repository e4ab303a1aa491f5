/* Bank rules, sectors, padding and residency, on made-up accesses. */
#include "tests/support/unit.h"
#include "tuner/base/random.h"
#include "tuner/explain/padding.h"
#include "tuner/explain/residency.h"
#include "tuner/spec/arch_file.h"

enum { READ, WRITE };

static tsm_memory_rules rules_of(const char *arch) {
    tsm_memory_rules rules;
    tsm_error error;
    assert_ok(tsm_memory_rules_of(arch, &rules, &error), &error);
    return rules;
}

/* Each `share` neighbouring lanes take one address, `stride` bytes after the last. */
static tsm_access strided(uint64_t *addresses, unsigned lanes, int direction, unsigned bytes,
                          uint64_t stride, unsigned share) {
    for (unsigned i = 0; i < lanes; i++) addresses[i] = i / share * stride;
    return (tsm_access){.space = TSM_SPACE_SHARED,
                        .is_write = direction == WRITE,
                        .bytes = bytes,
                        .lanes = tsm_low_bits(lanes),
                        .addresses = addresses,
                        .weight = 1};
}

static void every_gpu_has_rules_in_which_neighbours_never_conflict(void **state) {
    (void)state;
    size_t checked = 0;
    const char *arch;
    for (size_t i = 0; (arch = tsm_arch_file_name(i)); i++) {
        tsm_arch_file file;
        assert_true(tsm_arch_file_of(arch, &file));
        const tsm_memory_rules rules = rules_of(arch);
        assert_int_equal(rules.bank_rule_count > 0, file.unit.shared_banks > 0);
        for (unsigned bytes = 1; rules.bank_rule_count && bytes <= 16; bytes *= 2) {
            for (int direction = READ; direction <= WRITE; direction++, checked++) {
                tsm_lane_values addresses;
                const tsm_access access = strided(addresses, (unsigned)file.typical.warp_size,
                                                  direction, bytes, bytes, 1);
                const tsm_cost cost = tsm_shared_passes(&rules, &access);
                assert_int_equal(cost.taken, cost.fewest);
            }
        }
    }
    assert_true(checked >= 100);
}

static void strides_take_the_known_passes(void **state) {
    (void)state;
    static const struct {
        const char *arch;
        unsigned lanes;
        int direction;
        unsigned bytes, stride, share, taken, fewest;
    } cases[] = {{"sm_90", 32, READ, 4, 128, 1, 32, 1},
                 {"sm_90", 32, READ, 4, 132, 1, 1, 1},
                 {"sm_90", 32, READ, 4, 8, 1, 2, 1},
                 {"sm_90", 32, READ, 4, 0, 1, 1, 1},
                 {"sm_90", 32, READ, 2, 2, 1, 1, 1},
                 {"sm_90", 32, READ, 8, 8, 1, 2, 2},
                 {"sm_90", 32, READ, 8, 8, 2, 1, 1},
                 {"sm_90", 32, READ, 16, 16, 2, 2, 2},
                 {"sm_90", 32, WRITE, 16, 32, 1, 8, 4},
                 {"sm_90", 8, READ, 16, 128, 1, 8, 1},
                 {"gfx942", 64, READ, 4, 128, 1, 64, 2},
                 {"gfx942", 64, READ, 8, 16, 1, 8, 4},
                 {"gfx942", 64, WRITE, 16, 144, 1, 8, 8},
                 {"gfx950", 64, READ, 4, 128, 1, 32, 1},
                 /* Lanes 0 and 20 are in one group for reads, and here in one bank. */
                 {"gfx942", 64, READ, 16, 128, 8, 16, 8},
                 {"gfx942", 64, WRITE, 16, 128, 8, 8, 8},
                 {"sm_90", 32, READ, 16, 128, 8, 4, 2}};
    for (size_t i = 0; i < TSM_COUNT(cases); i++) {
        tsm_lane_values addresses;
        const tsm_memory_rules rules = rules_of(cases[i].arch);
        const tsm_access access = strided(addresses, cases[i].lanes, cases[i].direction,
                                          cases[i].bytes, cases[i].stride, cases[i].share);
        const tsm_cost cost = tsm_shared_passes(&rules, &access);
        if (cost.taken != cases[i].taken || cost.fewest != cases[i].fewest)
            fail_msg("case %zu takes %u passes where %u would do", i, cost.taken, cost.fewest);
    }
}

static void sectors_are_those_of_the_bytes_touched(void **state) {
    (void)state;
    enum { BYTES = 1024 };
    const tsm_memory_rules rules = rules_of("sm_90");
    tsm_random random = {7};
    for (int round = 0; round < 500; round++) {
        tsm_lane_values addresses;
        const tsm_access access = {.bytes = 1u << tsm_random_below(&random, 5),
                                   .lanes = tsm_random_next(&random) >> 32 | 1,
                                   .addresses = addresses};
        bool touched[BYTES + 32] = {0};
        TSM_FOR_LANES(lane, access.lanes) {
            addresses[lane] = tsm_random_below(&random, BYTES);
            memset(touched + addresses[lane], true, access.bytes);
        }
        unsigned bytes = 0, sectors = 0;
        for (size_t i = 0; i < sizeof touched; i++) bytes += touched[i];
        for (size_t i = 0; i < sizeof touched; i += 32)
            sectors += memchr(touched + i, true, 32) != NULL;
        const tsm_cost cost = tsm_global_sectors(&rules, &access);
        assert_int_equal(cost.taken, sectors);
        assert_int_equal(cost.fewest, (bytes + 31) / 32);
    }
}

/* A tile of 32 rows, written along them and read down its columns. */
static tsm_padding padding_of_tile(unsigned bytes, unsigned pitch, tsm_padded_cost *cost) {
    const tsm_memory_rules rules = rules_of("sm_90");
    tsm_tally tally;
    tsm_error error;
    assert_ok(tsm_tally_create(&tally, &rules, 2, &error), &error);
    for (uint64_t i = 0; i < 32; i++) {
        for (int direction = READ; direction <= WRITE; direction++) {
            tsm_lane_values addresses;
            tsm_access access =
                strided(addresses, 32, direction, bytes, direction == READ ? pitch : bytes, 1);
            access.instruction = (size_t)direction;
            for (size_t lane = 0; lane < 32; lane++)
                addresses[lane] += 4096 + i * (direction == READ ? bytes : pitch);
            tsm_tally_observe(&tally, &access);
        }
    }
    const tsm_shared_array array = tsm_array_around(&tally, tally.patterns);
    assert_int_equal(array.start, 4096);
    const tsm_padding padding = tsm_best_padding(&tally, array);
    *cost = tsm_cost_with_padding(&tally, array, padding);
    tsm_tally_free(&tally);
    return padding;
}

static void a_tile_is_padded_by_one_element(void **state) {
    (void)state;
    tsm_padded_cost cost;
    for (unsigned bytes = 4; bytes <= 16; bytes *= 2) {
        for (unsigned columns = 32; columns <= 96; columns += 32) {
            const tsm_padding padding = padding_of_tile(bytes, columns * bytes, &cost);
            assert_int_equal(padding.pitch, columns * bytes);
            assert_int_equal(padding.bytes, bytes);
            assert_true(cost.conflicts == 0 && !cost.narrows);
        }
    }
    assert_int_equal(padding_of_tile(4, 132, &cost).bytes, 0);
}

static tsm_residency residency_on(const char *arch, tsm_resources resources, int64_t threads,
                                  int64_t blocks) {
    tsm_device device;
    tsm_error error;
    assert_ok(tsm_arch_device(arch, &device, &error), &error);
    return tsm_residency_of(&device, &resources, threads, blocks);
}

static void the_nearest_change_lifts_occupancy_and_nothing_nearer_does(void **state) {
    (void)state;
    tsm_random random = {3};
    int lifted = 0;
    for (int round = 0; round < 60; round++) {
        const char *arch = round % 2 ? "sm_90" : "gfx942";
        const int64_t threads = 64 << tsm_random_below(&random, 3);
        tsm_resources used = {.registers = 20 + (int32_t)tsm_random_below(&random, 200),
                              .shared_bytes = (int32_t)tsm_random_below(&random, 40000)};
        const tsm_residency now = residency_on(arch, used, threads, 1);
        if (now.registers >= 0) used.registers = now.registers;
        if (now.shared_bytes >= 0) used.shared_bytes = now.shared_bytes;
        if (now.registers < 0 && now.shared_bytes < 0) continue;
        lifted++;
        assert_true(now.lifted > now.occupancy.fraction);
        assert_true(residency_on(arch, used, threads, 1).occupancy.fraction == now.lifted);
        ++*(now.registers >= 0 ? &used.registers : &used.shared_bytes);
        assert_true(residency_on(arch, used, threads, 1).occupancy.fraction ==
                    now.occupancy.fraction);
    }
    assert_true(lifted > 40);
    assert_int_equal(residency_on("sm_90", (tsm_resources){16}, 32, 1).threads, 64);
}

static void the_last_wave_holds_what_is_left(void **state) {
    (void)state;
    const tsm_residency full = residency_on("sm_90", (tsm_resources){32}, 1024, 264);
    const tsm_residency over = residency_on("sm_90", (tsm_resources){32}, 1024, 265);
    assert_true(full.waves == 1 && full.last_wave_blocks == 264 && full.wave_waste == 0);
    assert_true(over.waves == 2 && over.last_wave_blocks == 1 && over.wave_waste > 0.49);
    assert_int_equal(tsm_idle_lanes(96, 32), 0);
    assert_int_equal(tsm_idle_lanes(96, 64), 32);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_gpu_has_rules_in_which_neighbours_never_conflict),
        cmocka_unit_test(strides_take_the_known_passes),
        cmocka_unit_test(sectors_are_those_of_the_bytes_touched),
        cmocka_unit_test(a_tile_is_padded_by_one_element),
        cmocka_unit_test(the_nearest_change_lifts_occupancy_and_nothing_nearer_does),
        cmocka_unit_test(the_last_wave_holds_what_is_left)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

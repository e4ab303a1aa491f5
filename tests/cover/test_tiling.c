/* Tiles and waves, as they are found from a spec's grid. */
#include <stdio.h>

#include "tests/db/scratch.h"
#include "tuner/cover/tiling.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/load.h"

typedef struct found {
    double resident_blocks;
    tsm_cell cell;
} found;

/* On a GPU of 100 units that each hold 8 of these blocks, with n = 1000 and m up to 65536. */
static found tile(const char *launch, int64_t m) {
    static const char source[] = "__global__ void k(int m) {}\n";
    static const uint8_t axis = 0;
    static const tsm_config config = {{0}};
    char text[512];
    tsm_spec *spec;
    tsm_device device;
    tsm_error error;
    snprintf(text, sizeof text,
             "kernel: k\nsource: k.cu\nshapes: [{m: 96, n: 1000}]\nparameters: {T: [48]}\n"
             "arguments: [{name: m, type: i32, value: m}]\nverify: none\nlaunch: {%s}\n",
             launch);
    assert_ok(tsm_file_write("k.cu", source, strlen(source), &error), &error);
    assert_ok(tsm_spec_parse("k.yaml", text, strlen(text), false, &spec, &error), &error);
    assert_ok(tsm_arch_device("sm_90", &device, &error), &error);
    device.compute_units = 100;
    tsm_problem origin, largest, asked;
    tsm_problem_init(&origin, spec, spec->shapes.items, &device);
    tsm_problem_init(&largest, spec, &(tsm_shape){{{65536}, {1000}}}, &device);
    tsm_problem_init(&asked, spec, &(tsm_shape){{{m}, {1000}}}, &device);
    tsm_tiling tiling;
    tsm_tiling_find(&origin, &largest, &config, &(tsm_resources){32, -1, 0, 0, 1}, &tiling);
    const found result = {tiling.resident_blocks,
                          tsm_tiling_cell(&tiling, &asked, &config, &axis, 1)};
    tsm_spec_free(spec);
    return result;
}

static void expect(found result, double resident_blocks, double tiles, double padding) {
    assert_true(result.cell.usable && result.cell.is_plain);
    assert_float_equal(result.resident_blocks, resident_blocks, 0);
    assert_float_equal(result.cell.tiles, tiles, 0);
    assert_float_equal(result.cell.padding, padding, 1e-6);
}

static void test_tiles_are_found_from_the_grid(void **state) {
    (void)state;
    const char *plain = "block: 256, grid: [ceil_div(m, T), ceil_div(n, 128), 3]";
    expect(tile(plain, 100), 800, 3 * 8 * 3, 1.44);
    expect(tile(plain, 7), 800, 8 * 3, 1);
    const char *persistent =
        "block: 256, grid: '2 * min(ceil_div(m, 2 * T) * ceil_div(n, 128), compute_units / 2)'";
    expect(tile(persistent, 1000), 100, 2 * 11 * 8, 1.056);
    expect(tile("block: 256, grid: m / T", 480), 800, 10, 1);
    expect(tile("block: 256, grid: n", 100), 800, 1000, 1);
}

static void test_another_block_needs_another_binary(void **state) {
    (void)state;
    const char *launch = "block: '32 * min(ceil_div(m, 32), 8)', grid: n";
    assert_true(tile(launch, 65).cell.usable);
    assert_false(tile(launch, 97).cell.usable);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(test_tiles_are_found_from_the_grid),
                                       scratch_test(test_another_block_needs_another_binary)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

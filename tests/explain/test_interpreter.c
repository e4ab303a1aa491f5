/* The interpreter's control flow, on PTX that is written here. */
#include <stdio.h>

#include "tests/support/unit.h"
#include "tuner/base/random.h"
#include "tuner/explain/trace.h"

static bool any_file(const void *user, const char *path) {
    (void)user, (void)path;
    return true;
}

static bool read_threes(const void *user, uint64_t address, size_t size, void *bytes) {
    (void)user, (void)address;
    memcpy(bytes, &(uint64_t){3}, size);
    return true;
}

/* One warp runs the body, with its lane in %r1, the argument in %r2, and 128 times its lane in %r3:
 * a store there takes as many passes as it has lanes. */
static void run(const char *body, uint32_t argument, tsm_trace *trace) {
    static tsm_memory_rules rules;
    char listing[2048];
    tsm_error error;
    snprintf(listing, sizeof listing,
             ".visible .entry k(\n.param .u32 n\n)\n{\n.at k.cu:1\nmov.u32 %%r1, %%tid.x;\n"
             "ld.param.u32 %%r2, [n];\nshl.b32 %%r3, %%r1, 7;\n%s\nret;\n}\n",
             body);
    const tsm_block_launch block = {"k",
                                    {{1, 1, 1}, {32, 1, 1}},
                                    .lanes = 32,
                                    .arguments = &(tsm_argument_bytes){&argument, 4},
                                    .argument_count = 1,
                                    .is_own_file = any_file};
    *trace = (tsm_trace){0};
    assert_ok(tsm_memory_rules_of("sm_90", &rules, &error), &error);
    assert_ok(tsm_trace_block(listing, TSM_VENDOR_NVIDIA, &rules, &block, read_threes, NULL, trace,
                              &error),
              &error);
}

static tsm_totals stores_of(const tsm_trace *trace) {
    return trace->all.accesses[TSM_SPACE_SHARED][1];
}

static void lanes_meet_again_whatever_the_order_of_the_text(void **state) {
    (void)state;
    tsm_trace trace;
    run("setp.lt.u32 %p1, %r1, 5; @%p1 bra aside;\n"
        "joined: st.shared.u32 [%r3], %r1; ret;\n"
        "aside: mov.u32 %r4, 0;\n"
        "again: add.u32 %r4, %r4, 1; setp.gt.u32 %p2, %r4, %r1; @%p2 bra joined; bra again;",
        0, &trace);
    assert_true(stores_of(&trace).requests == 1 && stores_of(&trace).taken == 32);
    tsm_trace_free(&trace);
}

static void skipped_trips_count_as_if_they_had_run(void **state) {
    (void)state;
    tsm_random random = {11};
    for (int round = 0; round < 4; round++) {
        const uint32_t trips = 1000000 + (uint32_t)tsm_random_below(&random, 2000000000);
        const uint32_t stages = round % 2 ? 5 : 3;
        char body[512];
        snprintf(
            body, sizeof body,
            "mov.u32 %%r4, 0; mov.u32 %%r5, 0;\n"
            "top: setp.eq.u32 %%p1, %%r5, 0; @%%p1 st.shared.u32 [%%r3], %%r6;\n"
            "add.u32 %%r5, %%r5, 1; setp.eq.u32 %%p2, %%r5, %u; selp.u32 %%r5, 0, %%r5, %%p2;\n"
            "add.u32 %%r4, %%r4, 1; setp.%s.u32 %%p3, %%r4, %%r2; @%%p3 bra top;\n"
            "sub.u32 %%r7, %%r4, %%r2; mul.lo.u32 %%r7, %%r7, %%r3; ld.shared.u32 %%r8, [%%r7];",
            stages, round < 2 ? "ne" : "lt");
        tsm_trace trace;
        run(body, trips, &trace);
        assert_true(trace.skipped_trips && !trace.unfinished && !trace.all.is_guess);
        assert_int_equal((uint64_t)stores_of(&trace).requests, (trips + stages - 1) / stages);
        assert_true(trace.all.accesses[TSM_SPACE_SHARED][0].taken == 1);
        tsm_trace_free(&trace);
    }
}

static void nested_loops_are_skipped_at_both_levels(void **state) {
    (void)state;
    tsm_trace trace;
    run("mov.u32 %r4, 0;\nouter: mov.u32 %r5, %r2;\n"
        "inner: st.shared.u32 [%r3], %r6; sub.u32 %r5, %r5, 1; setp.ne.u32 %p1, %r5, 0; @%p1 bra "
        "inner;\n"
        "add.u32 %r4, %r4, 1; setp.lt.u32 %p2, %r4, %r2; @%p2 bra outer;",
        100003, &trace);
    assert_false(trace.unfinished);
    assert_int_equal((uint64_t)stores_of(&trace).requests, UINT64_C(100003) * 100003);
    tsm_trace_free(&trace);
}

static void a_loop_that_never_ends_is_left(void **state) {
    (void)state;
    tsm_trace trace;
    run("top: ld.global.u32 %r4, [%rd1]; setp.ne.u32 %p1, %r4, 0; @%p1 bra top;", 0, &trace);
    assert_true(trace.unfinished && trace.all.is_guess);
    tsm_trace_free(&trace);
}

static void only_lines_that_depend_on_data_are_guesses(void **state) {
    (void)state;
    tsm_trace trace;
    run("st.shared.u32 [%r3], %r1; ld.global.u32 %r4, [%rd1];\n"
        ".at k.cu:2\nld.shared.u32 %r5, [%r3]; shl.b32 %r5, %r5, 3; st.shared.u32 [%r5], %r4;\n"
        ".at k.cu:3\nshl.b32 %r6, %r1, %r4; st.shared.u32 [%r6], %r4;",
        0, &trace);
    for (size_t i = 0; i < trace.code.place_count; i++) {
        const int line = trace.code.places[i].line;
        assert_int_equal(trace.lines[i].is_guess, line == 3);
        if (line > 1) assert_true(trace.lines[i].accesses[TSM_SPACE_SHARED][1].taken == 2);
    }
    tsm_trace_free(&trace);
}

static void accesses_have_the_width_that_the_assembler_gave_them(void **state) {
    (void)state;
    tsm_trace trace;
    run("shl.b32 %r4, %r1, 4;\nst.shared.u32 [%r4], %r1; // machine bytes: 0\n"
        "st.shared.u32 [%r4+4], %r1; // machine bytes: 16\n",
        0, &trace);
    assert_true(stores_of(&trace).requests == 1 && stores_of(&trace).taken == 4 &&
                stores_of(&trace).fewest == 4);
    tsm_trace_free(&trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_meet_again_whatever_the_order_of_the_text),
        cmocka_unit_test(skipped_trips_count_as_if_they_had_run),
        cmocka_unit_test(nested_loops_are_skipped_at_both_levels),
        cmocka_unit_test(a_loop_that_never_ends_is_left),
        cmocka_unit_test(only_lines_that_depend_on_data_are_guesses),
        cmocka_unit_test(accesses_have_the_width_that_the_assembler_gave_them)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The device that the contract suite is testing, and what it skips for want of one. */
#ifndef TSM_TESTS_DRIVER_CONTRACT_SUBJECT_H
#define TSM_TESTS_DRIVER_CONTRACT_SUBJECT_H

#include "tests/support/rig.h"

/* One process tests one device. With no device there, it compiles for `target`. */
static const struct subject {
    const char *driver, *target, *macro;
    int index, lanes;
} subjects[] = {
    {"cpu", "cpu32", "TSM_TARGET_CPU", 0, 32},
    {"cpu", "cpu64", "TSM_TARGET_CPU", 1, 64},
    {"cuda", "sm_90", "TSM_TARGET_CUDA", 0, 32},
    {"hip", "gfx942", "TSM_TARGET_HIP", 0, 64},
};

static const struct subject *subject;
static test_rig rig;
static tsm_error no_compiler, no_device;
static char version[64];

static void open_subject(void) {
    if (version[0] || no_compiler.status) return;
    /* cmocka goes on after a crash, and a second try would wait on the vendor's locks for ever. */
    tsm_error_set(&no_compiler, TSM_ERROR_INTERNAL, "the compiler crashed as it was opened");
    no_compiler.status = tsm_toolchain_of(rig.driver)->open(&rig.compiler, version, &no_compiler);
    if (no_compiler.status) rig.compiler = NULL;
    if (rig_open_device(&rig, subject->index) == TSM_OK) return;
    no_device = rig.error;
    rig.device = (tsm_device){.warp_size = subject->lanes};
    tsm_copy_string(rig.device.target, sizeof rig.device.target, subject->target);
}

static void skip_without(const tsm_error *missing, bool is_failure) {
    if (!missing->status) return;
    if (is_failure || missing->status != TSM_ERROR_UNAVAILABLE) fail_msg("%s", missing->message);
    print_message("skipped: %s\n", missing->message);
    skip();
}

static void need_compiler(void) {
    open_subject();
    const char *in_ci = getenv("CI");
    skip_without(&no_compiler, in_ci && *in_ci);
}

static void need_device(void) {
    need_compiler();
    skip_without(&no_device, rig.driver->is_host);
}

#endif

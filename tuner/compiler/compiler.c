#include "tuner/compiler/compiler.h"

#define ROW(name) extern const tsm_toolchain tsm_toolchain_##name;
#include "drivers.inc"
#undef ROW

/* In the order of the drivers. */
static const tsm_toolchain *const toolchains[] = {
#define ROW(name) &tsm_toolchain_##name,
#include "drivers.inc"
#undef ROW
};

const tsm_toolchain *tsm_toolchain_of(const tsm_driver *driver) {
    return toolchains[tsm_driver_index(driver)];
}

void tsm_binary_free(tsm_binary *binary) {
    tsm_text_free(&binary->code);
    tsm_text_free(&binary->names);
    tsm_text_free(&binary->log);
    tsm_text_free(&binary->listing);
    *binary = (tsm_binary){0};
}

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
    size_t index = 0;
    while (tsm_driver_at(index) != driver) index++;
    return toolchains[index];
}

void tsm_binary_free(tsm_binary *binary) {
    tsm_text_free(&binary->code);
    tsm_text_free(&binary->names);
    tsm_text_free(&binary->log);
    tsm_text_free(&binary->listing);
    *binary = (tsm_binary){0};
}

void tsm_compile_text(const tsm_compile_request *request, const char *prelude, tsm_text *text) {
    tsm_text_format(text, "%s\n%s\n#line 1 \"", prelude, request->defines);
    for (const char *next = request->path; *next; next++) {
        if (*next == '"' || *next == '\\') tsm_text_add(text, "\\");
        tsm_text_add_bytes(text, *next == '\n' ? "?" : next, 1);
    }
    tsm_text_format(text, "\"\n%s\n", request->source);
}

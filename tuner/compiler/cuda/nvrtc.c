#include "tuner/compiler/cuda/nvrtc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/driver/library.h"

static const tsm_library_search search = {
    "NVRTC",
    (const char *const[]){"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                          NULL},
    "TILESMITH_CUDA_PATH", (const char *const[]){"CUDA_PATH", "CUDA_HOME", "CONDA_PREFIX", NULL},
    (const char *const[]){"/usr/local/cuda", "/usr/local/cuda-*", "/opt/cuda", NULL}};

static const tsm_library_symbol symbols[] = {
#define ROW(name, ...) {#name, offsetof(tsm_nvrtc, name), true},
    TSM_NVRTC_FUNCTIONS(ROW)
#undef ROW
};

tsm_status tsm_nvrtc_load(tsm_nvrtc *nvrtc, tsm_error *error) {
    void *library;
    int major = 0, minor = 0;
    TSM_TRY(tsm_library_load(&search, &library, &nvrtc->folder, error));
    TSM_TRY(tsm_library_bind(library, search.title, symbols, TSM_COUNT(symbols), nvrtc, error));
    nvrtc->nvrtcVersion(&major, &minor);
    nvrtc->version = major * 100 + minor;

    /* Headers are precompiled only if they fit this heap, whose pages cost nothing until used. */
    int (*set_heap_size)(size_t) = (int (*)(size_t))dlsym(library, "nvrtcSetPCHHeapSize");
    if (set_heap_size) set_heap_size((size_t)1 << 30);

    /* NVRTC opens this by name alone, which fails in a prefix that the loader does not know. */
    tsm_text builtins = {0};
    tsm_text_format(&builtins, "%s/libnvrtc-builtins.so.%d.%d", tsm_text_string(&nvrtc->folder),
                    major, minor);
    if (!builtins.failed) dlopen(builtins.data, RTLD_LAZY);
    tsm_text_free(&builtins);
    return TSM_OK;
}

tsm_status tsm_nvrtc_check_target(const tsm_nvrtc *nvrtc, const char *target, int *number,
                                  tsm_error *error) {
    int known[128] = {0}, count = 0;
    char *suffix;
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) || count < 1 || count > (int)TSM_COUNT(known) ||
        nvrtc->nvrtcGetSupportedArchs(known))
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "NVRTC does not list its targets");
    *number = (int)strtol(target + strcspn(target, "0123456789"), &suffix, 10);
    for (int i = 0; i < count; i++)
        if (known[i] == *number && (!*suffix || !strcmp(suffix, "a"))) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                    "NVRTC %d.%d does not know the target %s; its targets run from sm_%d to sm_%d",
                    nvrtc->version / 100, nvrtc->version % 100, target, known[0], known[count - 1]);
}

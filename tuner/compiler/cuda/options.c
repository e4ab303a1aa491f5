#include "tuner/compiler/cuda/options.h"

#include <fnmatch.h>
#include <string.h>

#include "tuner/base/file.h"

/* nvcc's options that NVRTC refuses and does not need, and those for precompiled headers, which
 * would leave files behind. */
static bool is_dropped(const char *option) {
    return fnmatch("@(O[0-3]|expt-relaxed-constexpr|?(expt-)extended-lambda|pch|pch-*|create-pch*|"
                   "use-pch*|instantiate-templates-in-pch*)",
                   option + strspn(option, "-"), FNM_EXTMATCH) == 0;
}

static bool has_option(const tsm_unit *unit, const char *text) {
    for (size_t i = 0; i < unit->options.count; i++)
        if (strstr(unit->options.items[i], text)) return true;
    return false;
}

static void add_folders_and_own_options(const tsm_nvrtc *nvrtc, const tsm_compile_request *request,
                                        const tsm_unit *unit, tsm_text *options) {
    /* A toolkit, and then NVIDIA's wheels for CUDA 12. */
    static const char *const toolkit[] = {"../include",
                                          "../include/cccl",
                                          "../targets/x86_64-linux/include",
                                          "../targets/x86_64-linux/include/cccl",
                                          "../../include",
                                          "../../cuda_runtime/include",
                                          "../../cuda_nvcc/include",
                                          "../../cuda_cccl/include"};
    tsm_text_add(options, "-I");
    tsm_path_beside(options, request->path, ".");
    tsm_text_add_bytes(options, "", 1);
    for (size_t i = 0; i < request->include_dirs.count; i++)
        TSM_ADD_OPTION(options, "-I%s", request->include_dirs.items[i]);
    for (size_t i = 0; i < unit->options.count; i++)
        if (!is_dropped(unit->options.items[i]))
            TSM_ADD_OPTION(options, "%s", unit->options.items[i]);
    for (size_t i = 0; i < TSM_COUNT(toolkit); i++)
        TSM_ADD_OPTION(options, "-I%s/%s", tsm_text_string(&nvrtc->folder), toolkit[i]);
}

/* --minimal leaves textures and the runtime's types out of NVRTC's own header, to save time. */
static bool can_be_minimal(const tsm_unit *unit) {
    return unit->order == TSM_HEADERS_FIRST && !unit->has_libraries &&
           !tsm_usage_mentions(&unit->usage, "tex[123C]* surf[123C]* cuda[A-Z]*");
}

void tsm_cuda_options(const tsm_nvrtc *nvrtc, const tsm_compile_request *request,
                      const tsm_unit *unit, int arch, tsm_text *options) {
    const int version = nvrtc->version;
    /* A winner is served to its own architecture alone, so that one's own instructions are safe. */
    TSM_ADD_OPTION(options, "-arch=sm_%d%s", arch, arch >= 90 && version >= 1200 ? "a" : "");
    if (version >= 1209) TSM_ADD_OPTION(options, "--no-cache");
    if (version >= 1204 && can_be_minimal(unit)) TSM_ADD_OPTION(options, "--minimal");
    if (!has_option(unit, "std=")) TSM_ADD_OPTION(options, "-std=c++17");
    if (!has_option(unit, "default-device") && !has_option(unit, "device-as-default"))
        TSM_ADD_OPTION(options, "-default-device");
    if (!has_option(unit, "device-int128") && version >= 1105)
        TSM_ADD_OPTION(options, "--device-int128");
    if (request->wants_listing && !has_option(unit, "-lineinfo") && !has_option(unit, "-line-info"))
        TSM_ADD_OPTION(options, "-lineinfo");
    add_folders_and_own_options(nvrtc, request, unit, options);
}

#include "tuner/driver/hip/api.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/base/file.h"
#include "tuner/driver/library.h"

#define RUNTIME_ROW(result, name, parameters) {#name, offsetof(tsm_hip_runtime, name), true},
#define RTC_ROW(result, name, parameters) {#name, offsetof(tsm_hip_rtc, name), true},
#define COMGR_ROW(result, name, parameters) {#name, offsetof(tsm_hip_comgr, name), true},
static const tsm_library_symbol runtime_symbols[] = {TSM_HIP_RUNTIME_FUNCTIONS(RUNTIME_ROW)};
static const tsm_library_symbol rtc_symbols[] = {TSM_HIP_RTC_FUNCTIONS(RTC_ROW)};
static const tsm_library_symbol comgr_symbols[] = {TSM_HIP_COMGR_FUNCTIONS(COMGR_ROW)};

static const char *const comgr_files[] = {"libamd_comgr.so.3", "libamd_comgr.so.2",
                                          "libamd_comgr.so", NULL};

tsm_status tsm_hip_library_load(const char *title, const char *const *files, void **handle,
                                tsm_text *folder, tsm_error *error) {
    static const char *const variables[] = {"ROCM_PATH", "HIP_PATH", "CONDA_PREFIX", NULL};
    static const char *const prefixes[] = {"/opt/rocm", "/opt/rocm-*", NULL};
    const tsm_library_search search = {title, files, "TILESMITH_ROCM_PATH", variables, prefixes};
    return tsm_library_load(&search, handle, folder, error);
}

tsm_status tsm_hip_runtime_load(tsm_hip_runtime *runtime, bool is_guest, tsm_error *error) {
    static const char *const files[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so",
                                        NULL};
    static const char title[] = "HIP 6 or 7";
    void *handle = NULL;
    for (size_t i = 0; is_guest && files[i] && !handle; i++)
        handle = dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) TSM_TRY(tsm_hip_library_load(title, files, &handle, NULL, error));
    return tsm_library_bind(handle, "the HIP runtime", runtime_symbols, TSM_COUNT(runtime_symbols),
                            runtime, error);
}

/* hiprtcVersion says 9.0 in every release, and hipRuntimeGetVersion would open the GPU in each
 * compile worker. The file that the soname points at is libhiprtc.so.6.3.42134-BUILD, or, in AMD's
 * packages, libhiprtc.so.6.3.60303. */
static void read_release(void *handle, char release[32]) {
    static const char stem[] = "/libhiprtc.so.";
    struct link_map *loaded;
    char *path =
        dlinfo(handle, RTLD_DI_LINKMAP, &loaded) == 0 ? realpath(loaded->l_name, NULL) : NULL;
    const char *file = path ? strrchr(path, '/') : NULL;
    release[0] = '\0';
    if (file && strncmp(file, stem, strlen(stem)) == 0) {
        tsm_copy_string(release, 32, file + strlen(stem));
        release[strcspn(release, "-")] = '\0';
    }
    free(path);
}

/* hipRTC asks for comgr by its bare name, and crashes if it gets none. Its own folder is not
 * searched when something wraps dlopen, as AddressSanitizer does. */
static tsm_status load_comgr(const char *folder, const char *release, tsm_error *error) {
    const bool wants_second = strchr(release, '.') && strverscmp(release, "6.4") < 0;
    const char *const *files = comgr_files + wants_second;
    for (size_t i = 0; files[i]; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, files[i]);
        const bool is_beside = tsm_file_exists(path);
        if (dlopen(is_beside ? path : files[i], RTLD_LAZY | RTLD_LOCAL)) return TSM_OK;
        if (is_beside)
            return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                            "hipRTC's compiler, comgr, would not load (%s)", dlerror());
    }
    return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                    "hipRTC's compiler, comgr (%s), is not in %s or on the loader's path", files[0],
                    folder);
}

tsm_status tsm_hip_rtc_load(tsm_hip_rtc *rtc, char release[32], tsm_error *error) {
    static const char *const files[] = {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so", NULL};
    void *handle;
    tsm_text folder = {0};
    TSM_TRY(tsm_hip_library_load("hipRTC 6 or 7", files, &handle, &folder, error));
    read_release(handle, release);
    const tsm_status status = load_comgr(tsm_text_string(&folder), release, error);
    tsm_text_free(&folder);
    TSM_TRY(status);
    return tsm_library_bind(handle, "hipRTC", rtc_symbols, TSM_COUNT(rtc_symbols), rtc, error);
}

bool tsm_hip_comgr_find(const tsm_hip_rtc *rtc, tsm_hip_comgr *comgr) {
    void *program, *handle = NULL;
    /* hipRTC loads comgr with its first program. */
    if (rtc->hiprtcCreateProgram(&program, "\n", "empty.hip", 0, NULL, NULL) != 0) return false;
    rtc->hiprtcDestroyProgram(&program);
    for (size_t i = 0; comgr_files[i] && !handle; i++)
        handle = dlopen(comgr_files[i], RTLD_LAZY | RTLD_NOLOAD);
    return handle && tsm_library_bind(handle, "comgr", comgr_symbols, TSM_COUNT(comgr_symbols),
                                      comgr, NULL) == TSM_OK;
}

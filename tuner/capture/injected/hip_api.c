#include "tuner/capture/injected/hip_api.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>

#include "tuner/capture/injected/session.h"
#include "tuner/driver/library.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static tsm_real_hip hip;

static int find_runtime(struct dl_phdr_info *library, size_t size, void *path) {
    (void)size;
    if (!strstr(library->dlpi_name, "libamdhip64")) return 0;
    *(const char **)path = library->dlpi_name;
    return 1;
}

/* RTLD_NEXT alone would miss a runtime that came with a plug-in, as PyTorch's does. */
static void bind_runtime(void) {
#define OPTIONAL(result, name, ...) {#name, offsetof(tsm_real_hip, name), false},
#define REQUIRED(result, name, ...) {#name, offsetof(tsm_real_hip, name), true},
    static const tsm_library_symbol symbols[] = {TSM_HIP_INTERPOSED(OPTIONAL)
                                                     TSM_HIP_CALLED(REQUIRED)};
    const char *path = NULL;
    dl_iterate_phdr(find_runtime, &path);
    void *runtime = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : RTLD_NEXT;
    tsm_error error;
    const tsm_status status =
        tsm_library_bind(runtime, "the HIP runtime", symbols, TSM_COUNT(symbols), &hip, &error);
    if (!tsm_session_folder()) return;
    if (status != TSM_OK) tsm_session_report(error.message);
    hip.can_watch = status == TSM_OK;
}

const tsm_real_hip *tsm_real_hip_get(void) {
    pthread_once(&once, bind_runtime);
    return &hip;
}

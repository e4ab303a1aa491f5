/* Asks NVML, which comes with the driver, who else is on a GPU. */
#include "tuner/driver/cuda/api.h"
#include "tuner/driver/library.h"

typedef struct nvml {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *bus_id, void **device);
    int (*list_processes)(void *device, unsigned *count, void *processes);
} nvml;

bool tsm_cuda_has_processes(const char *bus_id) {
    static const tsm_library_symbol symbols[] = {
        {"nvmlInit_v2", offsetof(nvml, start), true},
        {"nvmlShutdown", offsetof(nvml, stop), true},
        {"nvmlDeviceGetHandleByPciBusId_v2", offsetof(nvml, find), true},
        {"nvmlDeviceGetComputeRunningProcesses_v3", offsetof(nvml, list_processes), true}};
    const tsm_library_search search = {"NVML", (const char *const[]){"libnvidia-ml.so.1", NULL}};
    nvml functions;
    void *library, *device;
    unsigned count = 0;
    if (tsm_library_load(&search, &library, NULL, NULL) != TSM_OK ||
        tsm_library_bind(library, search.title, symbols, TSM_COUNT(symbols), &functions, NULL) !=
            TSM_OK ||
        functions.start())
        return false;
    /* With no room for the list, the call fails, and sets the count that it needs. */
    if (!functions.find(bus_id, &device)) functions.list_processes(device, &count, NULL);
    functions.stop();
    return count > 0;
}

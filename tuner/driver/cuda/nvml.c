/* Asks NVML, which comes with the driver, who else is on a GPU, and what the GPU draws. */
#include <stdlib.h>

#include "tuner/driver/cuda/api.h"
#include "tuner/driver/library.h"
#include "tuner/driver/sensors.h"

enum { CLOCK_OF_MULTIPROCESSORS = 1 };

typedef struct nvml {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *bus_id, void **device);
    int (*list_processes)(void *device, unsigned *count, void *processes);
    int (*read_energy)(void *device, unsigned long long *millijoules);
    int (*read_clock)(void *device, int clock, unsigned *megahertz);
    void *device;
} nvml;

/* After a success, stop it. */
static bool start(const char *bus_id, nvml *self) {
    static const tsm_library_symbol symbols[] = {
        {"nvmlInit_v2", offsetof(nvml, start), true},
        {"nvmlShutdown", offsetof(nvml, stop), true},
        {"nvmlDeviceGetHandleByPciBusId_v2", offsetof(nvml, find), true},
        {"nvmlDeviceGetComputeRunningProcesses_v3", offsetof(nvml, list_processes), true},
        {"nvmlDeviceGetTotalEnergyConsumption", offsetof(nvml, read_energy), true},
        {"nvmlDeviceGetClockInfo", offsetof(nvml, read_clock), true}};
    const tsm_library_search search = {"NVML", (const char *const[]){"libnvidia-ml.so.1", NULL}};
    void *library;
    if (tsm_library_load(&search, &library, NULL, NULL) != TSM_OK) return false;
    if (tsm_library_bind(library, search.title, symbols, TSM_COUNT(symbols), self, NULL) != TSM_OK)
        return false;
    if (self->start()) return false;
    if (!self->find(bus_id, &self->device)) return true;
    self->stop();
    return false;
}

bool tsm_cuda_has_processes(const char *bus_id) {
    nvml self;
    unsigned count = 0;
    if (!start(bus_id, &self)) return false;
    /* With no room for the list, the call fails, and sets the count that it needs. */
    self.list_processes(self.device, &count, NULL);
    self.stop();
    return count > 0;
}

static void *open_sensors(const tsm_device *device) {
    nvml *self = malloc(sizeof *self);
    if (self && start(device->bus_id, self)) return self;
    free(self);
    return NULL;
}

static tsm_sensor_reading read_sensors(void *opened) {
    const nvml *self = opened;
    tsm_sensor_reading reading = {0};
    unsigned long long millijoules;
    unsigned megahertz;
    if (!self->read_clock(self->device, CLOCK_OF_MULTIPROCESSORS, &megahertz))
        reading.clock_mhz = megahertz;
    if (!self->read_energy(self->device, &millijoules)) reading.joules = (double)millijoules / 1e3;
    return reading;
}

static void close_sensors(void *opened) {
    ((nvml *)opened)->stop();
    free(opened);
}

const tsm_sensors tsm_sensors_cuda = {open_sensors, read_sensors, close_sensors};

/* Asks AMD SMI, which comes with ROCm, what a GPU draws. */
#include <stdlib.h>

#include "tuner/driver/hip/api.h"
#include "tuner/driver/library.h"
#include "tuner/driver/sensors.h"

enum { INIT_AMD_GPUS = 2, CLOCK_OF_GRAPHICS = 0 };

/* amdsmi_clk_info_t, with room to grow. */
typedef struct clock_facts {
    uint32_t megahertz, unused[31];
} clock_facts;

typedef struct amd_smi {
    int (*start)(uint64_t flags);
    int (*stop)(void);
    int (*find)(uint64_t address, void **device);
    int (*read_energy)(void *device, uint64_t *count, float *microjoules_each, uint64_t *time);
    int (*read_clock)(void *device, int clock, clock_facts *facts);
    void *device;
} amd_smi;

/* DOMAIN:BUS:DEVICE.FUNCTION, packed as an amdsmi_bdf_t. */
static uint64_t pack_address(const char *bus_id) {
    static const unsigned widths[] = {48, 8, 5, 3};
    uint64_t address = 0;
    for (size_t i = 0; i < TSM_COUNT(widths); i++) {
        char *end;
        address = address << widths[i] | strtoull(bus_id, &end, 16);
        bus_id = end + (*end != '\0');
    }
    return address;
}

static bool start(const char *bus_id, amd_smi *self) {
    static const char *const files[] = {"libamd_smi.so", "libamd_smi.so.26", "libamd_smi.so.25",
                                        "libamd_smi.so.24", NULL};
    static const tsm_library_symbol symbols[] = {
        {"amdsmi_init", offsetof(amd_smi, start), true},
        {"amdsmi_shut_down", offsetof(amd_smi, stop), true},
        {"amdsmi_get_processor_handle_from_bdf", offsetof(amd_smi, find), true},
        {"amdsmi_get_energy_count", offsetof(amd_smi, read_energy), true},
        {"amdsmi_get_clock_info", offsetof(amd_smi, read_clock), true}};
    void *library;
    if (tsm_hip_library_load("AMD SMI", files, &library, NULL, NULL) != TSM_OK) return false;
    if (tsm_library_bind(library, "AMD SMI", symbols, TSM_COUNT(symbols), self, NULL) != TSM_OK)
        return false;
    if (self->start(INIT_AMD_GPUS)) return false;
    if (!self->find(pack_address(bus_id), &self->device)) return true;
    self->stop();
    return false;
}

static void *open_sensors(const tsm_device *device) {
    amd_smi *self = malloc(sizeof *self);
    if (self && start(device->bus_id, self)) return self;
    free(self);
    return NULL;
}

static tsm_sensor_reading read_sensors(void *opened) {
    const amd_smi *self = opened;
    tsm_sensor_reading reading = {0};
    clock_facts clock;
    uint64_t count, time;
    float microjoules_each;
    /* A clock that is not known reads as all ones. */
    if (!self->read_clock(self->device, CLOCK_OF_GRAPHICS, &clock) && clock.megahertz < UINT16_MAX)
        reading.clock_mhz = clock.megahertz;
    if (!self->read_energy(self->device, &count, &microjoules_each, &time))
        reading.joules = (double)count * microjoules_each / 1e6;
    return reading;
}

static void close_sensors(void *opened) {
    ((amd_smi *)opened)->stop();
    free(opened);
}

const tsm_sensors tsm_sensors_hip = {open_sensors, read_sensors, close_sensors};

/* A double of AMD SMI. Its one GPU, at ffff:00:00.0, draws 400 W at 2,100 MHz. */
#include <stdint.h>

#include "tuner/base/clock.h"

#define EXPORTED __attribute__((visibility("default")))

enum { SUCCESS, INVALID, NOT_FOUND = 31, AMD_GPUS = 2 };

EXPORTED int amdsmi_init(uint64_t flags);
EXPORTED int amdsmi_shut_down(void);
EXPORTED int amdsmi_get_processor_handle_from_bdf(uint64_t address, void **device);
EXPORTED int amdsmi_get_energy_count(void *device, uint64_t *count, float *resolution,
                                     uint64_t *time);
EXPORTED int amdsmi_get_clock_info(void *device, int clock, uint32_t *facts);

static int gpu;

int amdsmi_init(uint64_t flags) {
    return flags == AMD_GPUS ? SUCCESS : INVALID;
}

int amdsmi_shut_down(void) {
    return SUCCESS;
}

int amdsmi_get_processor_handle_from_bdf(uint64_t address, void **device) {
    *device = &gpu;
    return address == UINT64_C(0xffff) << 16 ? SUCCESS : NOT_FOUND;
}

int amdsmi_get_energy_count(void *device, uint64_t *count, float *resolution, uint64_t *time) {
    *resolution = 15.3f; /* microjoules */
    *count = (uint64_t)(400e6 * tsm_now() / *resolution);
    *time = (uint64_t)(1e9 * tsm_now());
    return device == &gpu ? SUCCESS : INVALID;
}

int amdsmi_get_clock_info(void *device, int clock, uint32_t *facts) {
    facts[0] = 2100;
    return device == &gpu && clock == 0 ? SUCCESS : INVALID;
}

#include "tuner/driver/driver.h"

#include <string.h>

#define ROW(name) extern const tsm_driver tsm_driver_##name;
#include "drivers.inc"
#undef ROW

static const tsm_driver *const drivers[] = {
#define ROW(name) &tsm_driver_##name,
#include "drivers.inc"
#undef ROW
    NULL};

const tsm_driver *tsm_driver_at(size_t index) {
    return index < TSM_COUNT(drivers) ? drivers[index] : NULL;
}

size_t tsm_driver_index(const tsm_driver *driver) {
    size_t index = 0;
    while (drivers[index] != driver) index++;
    return index;
}

const tsm_driver *tsm_driver_named(const char *name) {
    const tsm_driver *const *row = drivers;
    while (*row && strcmp((*row)->name, name) != 0) row++;
    return *row;
}

const tsm_driver *tsm_driver_for_target(const char *target) {
    const tsm_driver *const *row = drivers;
    while (*row && strncmp(target, (*row)->target_prefix, strlen((*row)->target_prefix)) != 0)
        row++;
    return *row;
}

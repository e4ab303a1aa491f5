#include "tuner/driver/sensors.h"

#define ROW(name) extern const tsm_sensors tsm_sensors_##name;
#include "drivers.inc"
#undef ROW

const tsm_sensors *tsm_sensors_of(const tsm_driver *driver) {
    static const tsm_sensors *const all[] = {
#define ROW(name) &tsm_sensors_##name,
#include "drivers.inc"
#undef ROW
    };
    return all[tsm_driver_index(driver)];
}

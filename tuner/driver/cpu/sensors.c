#include "tuner/driver/sensors.h"

const tsm_sensors tsm_sensors_cpu = {0};

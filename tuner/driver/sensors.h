/* A device's clock and energy counter, through its vendor's management library. Nothing here
 * changes a setting. */
#ifndef TSM_DRIVER_SENSORS_H
#define TSM_DRIVER_SENSORS_H

#include "tuner/driver/driver.h"

/* Zero for what the device does not report. */
typedef struct tsm_sensor_reading {
    double joules; /* since some time in the past; it rises in steps */
    double clock_mhz;
} tsm_sensor_reading;

/* A back end with no sensors leaves it empty. */
typedef struct tsm_sensors {
    /* NULL if the library or the device is not found. */
    void *(*open)(const tsm_device *device);
    tsm_sensor_reading (*read)(void *opened);
    void (*close)(void *opened);
} tsm_sensors;

/* Every folder tuner/driver/NAME defines tsm_sensors_NAME. */
const tsm_sensors *tsm_sensors_of(const tsm_driver *driver);

#endif

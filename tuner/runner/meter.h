/* Follows a device's power and clock. Its own thread asks the sensors, which may take longer to
 * answer than the launches that are queued last. */
#ifndef TSM_RUNNER_METER_H
#define TSM_RUNNER_METER_H

#include <pthread.h>
#include <stdatomic.h>

#include "tuner/driver/sensors.h"

/* An energy counter rises in steps, up to ten a second. Only the time between two steps is known to
 * go with the energy between them. A zeroed log is empty. */
typedef struct tsm_power_log {
    size_t readings, steps;
    double first_step_at, first_joules, last_step_at, last_joules, last_read_at;
    double clock_sum;
} tsm_power_log;

void tsm_power_log_add(tsm_power_log *log, double seconds, tsm_sensor_reading reading);

/* The means. Each is 0 if the sensors did not tell. */
double tsm_power_log_watts(const tsm_power_log *log);
double tsm_power_log_clock_mhz(const tsm_power_log *log);

typedef struct tsm_meter {
    const tsm_sensors *sensors;
    void *opened; /* NULL where there are none */
    pthread_t thread;
    atomic_bool is_running;
    tsm_power_log log;
} tsm_meter;

/* Where the device has no sensors, these do nothing and the log stays empty. */
void tsm_meter_open(tsm_meter *meter, const tsm_driver *driver, const tsm_device *device);
void tsm_meter_start(tsm_meter *meter);
void tsm_meter_close(tsm_meter *meter); /* the log may be read from then on */

#endif

#include "tuner/runner/meter.h"

#include <unistd.h>

#include "tuner/base/clock.h"

enum { MICROSECONDS_BETWEEN_READINGS = 4000 };

void tsm_power_log_add(tsm_power_log *log, double seconds, tsm_sensor_reading reading) {
    const bool has_stepped = log->last_joules > 0 && reading.joules > log->last_joules;
    if (has_stepped) log->last_step_at = (log->last_read_at + seconds) / 2;
    if (has_stepped && !log->steps++) {
        log->first_step_at = log->last_step_at;
        log->first_joules = reading.joules;
    }
    if (reading.joules > log->last_joules) log->last_joules = reading.joules;
    log->last_read_at = seconds;
    log->clock_sum += reading.clock_mhz;
    log->readings += reading.clock_mhz > 0;
}

double tsm_power_log_watts(const tsm_power_log *log) {
    if (log->steps < 2) return 0;
    return (log->last_joules - log->first_joules) / (log->last_step_at - log->first_step_at);
}

double tsm_power_log_clock_mhz(const tsm_power_log *log) {
    return log->readings ? log->clock_sum / (double)log->readings : 0;
}

static void *keep_reading(void *user) {
    tsm_meter *meter = user;
    while (meter->is_running) {
        const tsm_sensor_reading reading = meter->sensors->read(meter->opened);
        tsm_power_log_add(&meter->log, tsm_now(), reading);
        usleep(MICROSECONDS_BETWEEN_READINGS);
    }
    return NULL;
}

void tsm_meter_open(tsm_meter *meter, const tsm_driver *driver, const tsm_device *device) {
    *meter = (tsm_meter){tsm_sensors_of(driver)};
    if (meter->sensors->open) meter->opened = meter->sensors->open(device);
}

void tsm_meter_start(tsm_meter *meter) {
    meter->is_running = meter->opened != NULL;
    if (meter->opened && pthread_create(&meter->thread, NULL, keep_reading, meter))
        meter->is_running = false;
}

void tsm_meter_close(tsm_meter *meter) {
    if (atomic_exchange(&meter->is_running, false)) pthread_join(meter->thread, NULL);
    if (meter->opened) meter->sensors->close(meter->opened);
    meter->opened = NULL;
}

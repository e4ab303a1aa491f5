/* Which of this machine's devices a command is to use. None of them is taken. */
#ifndef TSM_SWEEP_DEVICES_H
#define TSM_SWEEP_DEVICES_H

#include "tuner/evaluator/survey.h"

typedef struct tsm_sweep_device {
    char id[32]; /* what an evaluator is opened with */
    tsm_device facts;
} tsm_sweep_device;

typedef struct tsm_sweep_devices {
    tsm_sweep_device items[TSM_MAX_DEVICES];
    size_t count;
    bool fell_back; /* every GPU was asked for, and the host stands in */
} tsm_sweep_devices;

/* Each name is a comma-separated list of devices such as cuda:1 and cpu:64, of back ends, which
 * stand for all their GPUs, or of "auto", as is no name at all: every GPU that has a compiler, or
 * else the host. A GPU is listed once, and the host as often as it is named. */
tsm_status tsm_sweep_find_devices(tsm_strings names, tsm_sweep_devices *devices, tsm_error *error);

/* Whether results on one are stored as results on the other. */
bool tsm_same_model(const tsm_device *a, const tsm_device *b);

#endif

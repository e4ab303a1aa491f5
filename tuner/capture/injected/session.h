/* The library that `tilesmith capture` puts into a program: cuda.c and hip.c watch its launches.
 * They are called by the program's threads and have nowhere to be handed a context, so this
 * library, unlike the others, keeps its state in globals. It never prints, and never fails the
 * program.
 *
 * This part is one process's link to the capture's folder. */
#ifndef TSM_CAPTURE_INJECTED_SESSION_H
#define TSM_CAPTURE_INJECTED_SESSION_H

#include "tuner/capture/record.h"

#define TSM_EXPORT __attribute__((visibility("default")))

/* NULL in a process that no capture is watching. */
const char *tsm_session_folder(void);

/* Tells the capture why launches will be missing. */
void tsm_session_report(const char *problem);

bool tsm_session_saves(void);

/* Counts a launch of the kernel. True if it is the one to save, and no process has done so. */
bool tsm_session_claim(const char *linker_name);

/* Takes bytes out of what may be saved, unless too few are left. A negative count gives back. */
bool tsm_session_reserve(int64_t bytes);

#endif

/* Catches the precompiled header that NVRTC writes. NVRTC insists on making a named file, and a
 * compile process may be killed at any time, so the name is removed as soon as writing begins. */
#ifndef TSM_COMPILER_CUDA_PCH_FILE_H
#define TSM_COMPILER_CUDA_PCH_FILE_H

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct tsm_pch_file {
    char path[PATH_MAX]; /* for NVRTC to create */
    int file;
    atomic_bool is_over;
    pthread_t watcher;
} tsm_pch_file;

/* False if the temporary folder cannot take a file. Otherwise tsm_pch_file_take must follow. */
bool tsm_pch_file_expect(tsm_pch_file *pch);

/* After the compile: the open file, or -1 if none was written. */
int tsm_pch_file_take(tsm_pch_file *pch);

#endif

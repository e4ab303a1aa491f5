#include "tuner/compiler/cuda/pch_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "tuner/base/hash.h"

/* CuTe's takes 250 MB, and NVRTC fails the compile if it cannot write all of it. */
enum { NEEDED_BYTES = 1 << 30 };

/* NVRTC looks at the name once more after it has created the file, but not after its first write.
 */
static bool has_begun(const tsm_pch_file *pch) {
    struct stat facts;
    return lstat(pch->path, &facts) == 0 && facts.st_size > 0;
}

static void catch_file(tsm_pch_file *pch) {
    pch->file = open(pch->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    unlink(pch->path);
}

static void *watch(void *opaque) {
    tsm_pch_file *pch = opaque;
    while (!has_begun(pch) && !pch->is_over) usleep(1000);
    catch_file(pch);
    return NULL;
}

bool tsm_pch_file_expect(tsm_pch_file *pch) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder) folder = "/tmp";
    struct statvfs disk;
    if (access(folder, W_OK | X_OK) != 0 || statvfs(folder, &disk) != 0) return false;
    if (disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < NEEDED_BYTES) return false;

    /* Nobody else can guess the name, so nobody can put a file there first. */
    tsm_hash chance;
    char name[TSM_HASH_TEXT_SIZE];
    if (getrandom(&chance, sizeof chance, 0) != sizeof chance) return false;
    tsm_hash_format(chance, name);
    snprintf(pch->path, sizeof pch->path, "%s/tilesmith-%s.pch", folder, name);
    pch->file = -1;
    pch->is_over = false;
    return pthread_create(&pch->watcher, NULL, watch, pch) == 0;
}

int tsm_pch_file_take(tsm_pch_file *pch) {
    pch->is_over = true;
    pthread_join(pch->watcher, NULL);
    return pch->file;
}

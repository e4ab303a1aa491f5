#include "tuner/driver/hip/absence.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"

/* A processor as the kernel's driver lists it. */
typedef struct topology_node {
    long target_version; /* 90402 for gfx942, and 0 for a CPU */
    long render_minor;
} topology_node;

static long property(const tsm_text *properties, const char *key) {
    const char *line = strstr(tsm_text_string(properties), key);
    return line ? strtol(line + strlen(key), NULL, 10) : 0;
}

/* False past the last. A node that this container may not use reads as a CPU. */
static bool read_node(const char *root, int index, topology_node *node) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/class/kfd/kfd/topology/nodes/%d/properties", root, index);
    tsm_text properties = {0};
    const bool is_listed =
        tsm_file_read(path, 1 << 16, &properties, NULL) == TSM_OK || tsm_file_exists(path);
    *node = (topology_node){property(&properties, "gfx_target_version "),
                            property(&properties, "drm_render_minor ")};
    tsm_text_free(&properties);
    return is_listed;
}

static bool can_open(const char *path, tsm_text *why) {
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file >= 0)
        close(file);
    else if (errno == ENOENT)
        tsm_text_format(why,
                        "%s does not exist, so the amdgpu driver is not loaded, or this container "
                        "was started without --device /dev/kfd --device /dev/dri",
                        path);
    else
        tsm_text_format(why,
                        "%s cannot be opened (%s); join the group that owns it, usually render, "
                        "and log in again",
                        path, strerror(errno));
    return file >= 0;
}

/* The version of the first GPU that can be opened, or else 0 and the cause. */
static long find_usable_gpu(const char *root, tsm_text *why) {
    tsm_text_add(why, "the driver is loaded, but offers none; a container needs --device /dev/dri");
    topology_node node;
    for (int i = 0; read_node(root, i, &node); i++) {
        if (!node.target_version) continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/dev/dri/renderD%ld", root, node.render_minor);
        tsm_text_truncate(why, 0);
        if (can_open(path, why)) return node.target_version;
    }
    return 0;
}

void tsm_hip_explain_absence(const char *root, const char *release, tsm_text *why) {
    static const char *const filters[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                          "CUDA_VISIBLE_DEVICES"};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dev/kfd", root);
    if (!can_open(path, why)) return;
    const long version = find_usable_gpu(root, why);
    if (!version) return;
    tsm_text_format(why, "the driver offers a gfx%ld%lx%lx", version / 10000, version / 100 % 100,
                    version % 100);
    for (size_t i = 0; i < TSM_COUNT(filters); i++) {
        const char *value = getenv(filters[i]);
        if (!value) continue;
        tsm_text_format(why, ", but %s='%s' may hide it", filters[i], value);
        return;
    }
    tsm_text_format(why, ", which %s does not support; set TILESMITH_ROCM_PATH to a newer ROCm",
                    release);
}

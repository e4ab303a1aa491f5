#include "tuner/compiler/hip/target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* comgr's names read amdgcn-amd-amdhsa--gfx942. NULL past the last. */
static const char *known_at(const tsm_hip_comgr *comgr, size_t index) {
    size_t count;
    const char *name;
    if (comgr->amd_comgr_get_isa_count(&count) != 0 || index >= count ||
        comgr->amd_comgr_get_isa_name(index, &name) != 0)
        return NULL;
    const char *processor = strstr(name, "gfx");
    return processor ? processor : name;
}

static bool find_metadata(const tsm_hip_comgr *comgr, const char *target,
                          tsm_hip_comgr_node *root) {
    char isa[96];
    snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%.*s", (int)strcspn(target, ":"), target);
    return comgr->amd_comgr_get_isa_metadata(isa, root) == 0;
}

long tsm_hip_target_fact(const tsm_hip_comgr *comgr, const char *target, const char *key) {
    tsm_hip_comgr_node root, value;
    char digits[32] = "";
    size_t size = 0;
    if (!find_metadata(comgr, target, &root)) return 0;
    if (comgr->amd_comgr_metadata_lookup(root, key, &value) == 0) {
        comgr->amd_comgr_get_metadata_string(value, &size, NULL);
        if (size < sizeof digits) comgr->amd_comgr_get_metadata_string(value, &size, digits);
        comgr->amd_comgr_destroy_metadata(value);
    }
    comgr->amd_comgr_destroy_metadata(root);
    return strtol(digits, NULL, 10);
}

/* comgr's metadata lists the features that a processor has. */
static bool has_feature(const tsm_hip_comgr *comgr, const char *target, const char *feature) {
    tsm_hip_comgr_node root, features, value;
    if (!find_metadata(comgr, target, &root)) return false;
    bool found = false;
    if (comgr->amd_comgr_metadata_lookup(root, "Features", &features) == 0) {
        found = comgr->amd_comgr_metadata_lookup(features, feature, &value) == 0;
        if (found) comgr->amd_comgr_destroy_metadata(value);
        comgr->amd_comgr_destroy_metadata(features);
    }
    comgr->amd_comgr_destroy_metadata(root);
    return found;
}

/* Each at most once and in this order, as the runtime writes them. */
static bool has_valid_features(const tsm_hip_comgr *comgr, const char *target) {
    static const char *const features[] = {":sramecc", ":xnack"};
    const char *rest = target + strcspn(target, ":");
    for (size_t i = 0; i < TSM_COUNT(features); i++) {
        const size_t length = strlen(features[i]);
        if (strncmp(rest, features[i], length) == 0 &&
            (rest[length] == '+' || rest[length] == '-') &&
            has_feature(comgr, target, features[i] + 1))
            rest += length + 1;
    }
    return !*rest;
}

tsm_status tsm_hip_target_check(const tsm_hip_comgr *comgr, const char *compiler,
                                const char *target, tsm_error *error) {
    const size_t length = strcspn(target, ":");
    const char *known;
    for (size_t i = 0; (known = known_at(comgr, i)); i++) {
        if (strcspn(known, ":") != length || strncmp(known, target, length) != 0) continue;
        if (has_valid_features(comgr, target)) return TSM_OK;
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                        "%s does not know the features in %s: write %.*s, or a name as rocminfo "
                        "prints it, such as gfx942:sramecc+:xnack-",
                        compiler, target, (int)length, target);
    }
    tsm_text others = {0};
    for (size_t i = 0; (known = known_at(comgr, i)); i++)
        if ((strncmp(known, "gfx9", 4) == 0 || strncmp(known, "gfx1", 4) == 0) &&
            !strpbrk(known, "-:"))
            tsm_text_format(&others, " %s", known);
    tsm_error_set(error, TSM_ERROR_UNAVAILABLE,
                  "%s cannot compile for %.*s; if that GPU is newer, set TILESMITH_ROCM_PATH to a "
                  "newer ROCm. This one knows%s",
                  compiler, (int)length, target, tsm_text_string(&others));
    tsm_text_free(&others);
    return TSM_ERROR_UNAVAILABLE;
}

int tsm_hip_target_lanes(const char *target) {
    return strncmp(target, "gfx1", 4) == 0 ? 32 : 64;
}

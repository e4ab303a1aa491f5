#include "tuner/spec/arch_file.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "tuner/base/text.h"

static const struct {
    const char *name, *text;
} files[] = {
#include "architectures.inc"
};

const char *tsm_arch_file_name(size_t index) {
    return index < TSM_COUNT(files) ? files[index].name : NULL;
}

void tsm_arch_name(const char *target, char arch[32]) {
    tsm_copy_string(arch, 32, target);
    arch[strcspn(arch, ":")] = '\0';
    /* After an underscore comes a number, and a letter beyond that only picks instructions. */
    char *number = strchr(arch, '_');
    if (!number) return;
    char *suffix = number + 1 + strspn(number + 1, "0123456789");
    if (suffix > number + 1 && islower((unsigned char)suffix[0]) && !suffix[1]) *suffix = '\0';
}

/* Reads a mapping whose values are all integers. `keys` ends in NULL. */
static tsm_status read_integers(const tsm_yaml *mapping, const char *const *keys,
                                int64_t *const *values, tsm_error *error) {
    if (!mapping) return TSM_OK;
    TSM_TRY(tsm_yaml_check_keys(mapping, "a resource", keys, error));
    for (size_t i = 0; keys[i]; i++)
        TSM_TRY(tsm_yaml_integer(tsm_yaml_get(mapping, keys[i]), keys[i], values[i], error));
    return TSM_OK;
}

static tsm_status read_positive(const tsm_yaml *mapping, const char *key, int64_t *value,
                                tsm_error *error) {
    const tsm_yaml *node;
    TSM_TRY(tsm_yaml_require(mapping, "an architecture", key, &node, error));
    TSM_TRY(tsm_yaml_integer(node, key, value, error));
    return *value > 0 ? TSM_OK : tsm_yaml_fail(node, error, "%s must be above zero", key);
}

static tsm_status read_unit(const tsm_yaml *node, tsm_arch_unit *unit, tsm_error *error) {
    static const char *const keys[] = {"simds",  "warps", "blocks", "registers", "scalar_registers",
                                       "shared", NULL};
    static const char *const registers[] = {"per_lane", "unit", "per_thread", NULL};
    static const char *const scalars[] = {"per_simd", "unit", NULL};
    static const char *const shared[] = {"bytes", "unit", "reserved_per_block", "banks", NULL};
    if (!node) return TSM_OK;
    TSM_TRY(tsm_yaml_check_keys(node, "compute_unit", keys, error));
    TSM_TRY(read_positive(node, "simds", &unit->simds, error));
    TSM_TRY(read_positive(node, "warps", &unit->warps, error));
    TSM_TRY(read_positive(node, "blocks", &unit->blocks, error));
    TSM_TRY(read_integers(
        tsm_yaml_get(node, "registers"), registers,
        (int64_t *[]){&unit->registers_per_lane, &unit->register_unit, &unit->registers_per_thread},
        error));
    TSM_TRY(read_integers(tsm_yaml_get(node, "scalar_registers"), scalars,
                          (int64_t *[]){&unit->scalar_registers, &unit->scalar_unit}, error));
    return read_integers(tsm_yaml_get(node, "shared"), shared,
                         (int64_t *[]){&unit->shared_bytes, &unit->shared_unit,
                                       &unit->shared_reserved, &unit->shared_banks},
                         error);
}

static tsm_status read_vendor(const tsm_yaml *root, tsm_vendor *vendor, tsm_error *error) {
    const char *names[TSM_VENDOR_COUNT + 1] = {NULL};
    for (int i = 0; i < TSM_VENDOR_COUNT; i++) names[i] = tsm_vendor_name((tsm_vendor)i);
    const tsm_yaml *node;
    int chosen = 0;
    TSM_TRY(tsm_yaml_require(root, "an architecture", "vendor", &node, error));
    TSM_TRY(tsm_yaml_choice(node, "vendor", names, &chosen, error));
    *vendor = (tsm_vendor)chosen;
    return TSM_OK;
}

static tsm_status read_typical(const tsm_yaml *root, tsm_device *device, tsm_error *error) {
    int64_t cache_mib = 0, memory_gib = 0;
    TSM_TRY(read_vendor(root, &device->vendor, error));
    TSM_TRY(read_positive(root, "warp_size", &device->warp_size, error));
    TSM_TRY(read_positive(root, "max_threads", &device->max_threads, error));
    TSM_TRY(read_positive(root, "max_shared_bytes", &device->max_shared_bytes, error));
    TSM_TRY(tsm_yaml_integer(tsm_yaml_get(root, "cache_mib"), "cache_mib", &cache_mib, error));
    device->compute_units = 1;
    const tsm_yaml *devices = tsm_yaml_get(root, "devices"), *names;
    if (tsm_yaml_length(devices) > 0) {
        const tsm_yaml *first = tsm_yaml_item(devices, 0);
        TSM_TRY(read_positive(first, "compute_units", &device->compute_units, error));
        TSM_TRY(read_positive(first, "memory_gib", &memory_gib, error));
        TSM_TRY(tsm_yaml_require(first, "a device", "names", &names, error));
        if (tsm_yaml_length(names) > 0)
            tsm_copy_string(device->name, sizeof device->name, tsm_yaml_item(names, 0)->text);
    }
    device->cache_bytes = cache_mib << 20;
    device->memory_bytes = memory_gib << 30;
    return TSM_OK;
}

tsm_status tsm_arch_file_read(size_t index, tsm_arena *arena, tsm_arch_file *file,
                              tsm_error *error) {
    static const char *const keys[] = {
        "vendor",    "warp_size", "max_threads", "max_shared_bytes", "compute_unit",
        "cache_mib", "models",    "devices",     "memory",           NULL};
    const tsm_yaml *root;
    TSM_TRY(tsm_yaml_parse(files[index].name, files[index].text, strlen(files[index].text), arena,
                           &root, error));
    TSM_TRY(tsm_yaml_check_keys(root, "an architecture", keys, error));
    *file = (tsm_arch_file){.models = tsm_yaml_get(root, "models"),
                            .devices = tsm_yaml_get(root, "devices"),
                            .memory = tsm_yaml_get(root, "memory")};
    TSM_TRY(read_typical(root, &file->typical, error));
    return read_unit(tsm_yaml_get(root, "compute_unit"), &file->unit, error);
}

bool tsm_arch_file_of(const char *target, tsm_arch_file *file) {
    char arch[32];
    tsm_arch_name(target, arch);
    size_t index = 0;
    while (index < TSM_COUNT(files) && strcmp(files[index].name, arch) != 0) index++;
    tsm_arena arena = {0};
    const bool found =
        index < TSM_COUNT(files) && tsm_arch_file_read(index, &arena, file, NULL) == TSM_OK;
    tsm_arena_free(&arena);
    file->models = file->devices = file->memory = NULL;
    return found;
}

tsm_status tsm_arch_file_peaks(const tsm_yaml *device, tsm_peaks *peaks, tsm_error *error) {
    static const char *const keys[] = {
        "names",     "compute_units", "memory_gib", "gigabytes_per_second",
        "teraflops", "source",        NULL};
    const tsm_yaml *source, *rates = tsm_yaml_get(device, "teraflops");
    TSM_TRY(tsm_yaml_check_keys(device, "a device", keys, error));
    TSM_TRY(tsm_yaml_require(device, "a device", "source", &source, error));
    peaks->bytes_per_second = NAN;
    TSM_TRY(tsm_yaml_real(tsm_yaml_get(device, "gigabytes_per_second"), "gigabytes_per_second",
                          &peaks->bytes_per_second, error));
    peaks->bytes_per_second *= 1e9;
    for (int type = 0; type < TSM_TYPE_COUNT; type++) {
        const char *name = tsm_type_facts_of((tsm_type)type)->name;
        peaks->flops[type] = NAN;
        TSM_TRY(tsm_yaml_real(tsm_yaml_get(rates, name), name, &peaks->flops[type], error));
        peaks->flops[type] *= 1e12;
    }
    return TSM_OK;
}

#include "tuner/capture/injected/hip_code.h"

#include <elf.h>
#include <pthread.h>
#include <string.h>

#include "tuner/base/arena.h"
#include "tuner/base/file.h"
#include "tuner/base/map.h"
#include "tuner/capture/injected/hip_api.h"
#include "tuner/capture/injected/session.h"
#include "tuner/capture/injected/variables.h"
#include "tuner/driver/hip/metadata.h"

#define DECLARE(result, name, ...) TSM_EXPORT result name(__VA_ARGS__);
TSM_HIP_INTERPOSED(DECLARE)

enum { LARGEST_FILE = 1 << 30 };

static const char bundle_magic[] = "__CLANG_OFFLOAD_BUNDLE__";

typedef struct known_variable {
    const void *address;
    const char *name;
    size_t size;
    struct known_variable *next;
} known_variable;

/* A fat binary, which the program registers as it starts, or a module that it loads. */
typedef struct code_unit {
    const char *image; /* a code object, or a bundle of them; NULL if it was not kept */
    void *module;
    known_variable *variables; /* a fat binary's */
} code_unit;

typedef struct known_kernel {
    const char *name;
    const code_unit *unit;
} known_kernel;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static tsm_arena arena;
static tsm_map units, kernels; /* from the runtime's handles to addresses in the arena */

static tsm_hash key_of(const void *handle) {
    tsm_hash key = {0};
    tsm_hash_add(&key, &handle, sizeof handle);
    return key;
}

static void *find(const tsm_map *map, const void *handle) {
    size_t address = 0;
    pthread_mutex_lock(&lock);
    tsm_map_get(map, key_of(handle), &address);
    pthread_mutex_unlock(&lock);
    return (void *)address;
}

static void *keep(const void *bytes, size_t size) {
    pthread_mutex_lock(&lock);
    void *copy = tsm_arena_array(&arena, 1, size);
    pthread_mutex_unlock(&lock);
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static void remember(tsm_map *map, const void *handle, const void *bytes, size_t size) {
    const void *copy = keep(bytes, size);
    pthread_mutex_lock(&lock);
    tsm_map_put(map, key_of(handle), (size_t)copy);
    pthread_mutex_unlock(&lock);
}

/* ---- Code objects ---- */

static uint64_t next_word(const char **at) {
    uint64_t word;
    memcpy(&word, *at, sizeof word);
    *at += sizeof word;
    return word;
}

/* The first code object for an AMD GPU; parameters are the same in all. A bundle is a count, and
 * for each entry an offset, a size and a counted name. NULL for a compressed bundle. */
static const char *code_object_in(const char *image, size_t *size) {
    if (!strncmp(image, ELFMAG, SELFMAG)) {
        Elf64_Ehdr header;
        memcpy(&header, image, sizeof header);
        *size = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
        return image;
    }
    if (strncmp(image, bundle_magic, strlen(bundle_magic)) != 0) return NULL;
    const char *at = image + strlen(bundle_magic);
    for (uint64_t left = next_word(&at); left > 0; left--) {
        const uint64_t offset = next_word(&at);
        *size = next_word(&at);
        const uint64_t length = next_word(&at);
        if (memmem(at, length, "amdgcn", strlen("amdgcn"))) return image + offset;
        at += length;
    }
    return NULL;
}

/* ---- The calls that hand the runtime code ---- */

static void add_kernel(const void *function, const char *name, const void *unit_handle) {
    if (!tsm_real_hip_get()->can_watch) return;
    const known_kernel kernel = {keep(name, strlen(name) + 1), find(&units, unit_handle)};
    remember(&kernels, function, &kernel, sizeof kernel);
}

/* The program may free the image once it is loaded. */
static int add_module(int result, void *const *module, const char *image) {
    if (result || !tsm_session_saves()) return result;
    size_t size = 0;
    const char *object = image ? code_object_in(image, &size) : NULL;
    const code_unit unit = {object ? keep(object, size) : NULL, *module};
    remember(&units, *module, &unit, sizeof unit);
    return result;
}

void *__hipRegisterFatBinary(const void *wrapper) {
    const struct {
        uint32_t magic, version;
        const char *bundle;
    } *given = wrapper;
    void *binary = tsm_real_hip_get()->__hipRegisterFatBinary(wrapper);
    if (tsm_session_saves())
        remember(&units, binary, &(code_unit){given->bundle}, sizeof(code_unit));
    return binary;
}

void __hipRegisterFunction(void *binary, const void *host_function, char *device_function,
                           const char *name, unsigned thread_limit, void *thread, void *block,
                           void *block_sides, void *grid_sides, int *warp_size) {
    tsm_real_hip_get()->__hipRegisterFunction(binary, host_function, device_function, name,
                                              thread_limit, thread, block, block_sides, grid_sides,
                                              warp_size);
    add_kernel(host_function, name, binary);
}

void __hipRegisterVar(void *binary, void *host_variable, char *host_name, char *name,
                      int is_external, size_t size, int is_constant, int is_global) {
    tsm_real_hip_get()->__hipRegisterVar(binary, host_variable, host_name, name, is_external, size,
                                         is_constant, is_global);
    code_unit *unit = find(&units, binary);
    if (!unit) return;
    const known_variable variable = {host_variable, name, size, unit->variables};
    unit->variables = keep(&variable, sizeof variable);
}

int hipModuleLoad(void **module, const char *path) {
    const int result = tsm_real_hip_get()->hipModuleLoad(module, path);
    tsm_text image = {0};
    if (!result && tsm_session_saves() && !tsm_file_read(path, LARGEST_FILE, &image, NULL))
        add_module(result, module, image.data);
    tsm_text_free(&image);
    return result;
}

int hipModuleLoadData(void **module, const void *image) {
    return add_module(tsm_real_hip_get()->hipModuleLoadData(module, image), module, image);
}

int hipModuleLoadDataEx(void **module, const void *image, unsigned count, void *options,
                        void **values) {
    const tsm_real_hip *hip = tsm_real_hip_get();
    return add_module(hip->hipModuleLoadDataEx(module, image, count, options, values), module,
                      image);
}

int hipModuleGetFunction(void **function, void *module, const char *name) {
    const int result = tsm_real_hip_get()->hipModuleGetFunction(function, module, name);
    if (!result) add_kernel(*function, name, module);
    return result;
}

/* ---- What is known of a kernel ---- */

const char *tsm_hip_code_name(const void *function) {
    const known_kernel *kernel = find(&kernels, function);
    return kernel ? kernel->name : NULL;
}

static void add_variables(const code_unit *unit, const char *object, size_t object_size,
                          tsm_snapshot *snapshot) {
    const tsm_real_hip *hip = tsm_real_hip_get();
    void *address;
    for (const known_variable *next = unit->variables; next; next = next->next)
        if (!hip->hipGetSymbolAddress(&address, next->address))
            tsm_snapshot_add_symbol(snapshot, next->name, (uintptr_t)address, next->size);
    tsm_text names = {0};
    if (unit->module) tsm_list_variables(object, object_size, &names);
    for (size_t at = 0, size; at < names.length; at += strlen(names.data + at) + 1)
        if (!hip->hipModuleGetGlobal(&address, &size, unit->module, names.data + at))
            tsm_snapshot_add_symbol(snapshot, names.data + at, (uintptr_t)address, size);
    tsm_text_free(&names);
}

void tsm_hip_code_describe(const void *function, void **arguments, void **extra,
                           tsm_snapshot *snapshot) {
    const known_kernel *kernel = find(&kernels, function);
    const code_unit *unit = kernel->unit;
    size_t size = 0;
    const char *object = unit && unit->image ? code_object_in(unit->image, &size) : NULL;
    tsm_hip_kernel facts;
    if (!object || !tsm_hip_kernel_read(object, size, kernel->name, &facts)) {
        tsm_snapshot_refuse(snapshot, "its code cannot be read; build without --offload-compress");
        return;
    }
    const char *packed = tsm_packed_arguments(extra);
    if (facts.argument_count > TSM_COUNT(facts.argument_sizes) ||
        (facts.argument_count && !arguments && !packed)) {
        tsm_snapshot_refuse(snapshot, "its arguments are missing, or too many");
        return;
    }
    for (size_t i = 0; i < facts.argument_count; i++)
        tsm_snapshot_add_parameter(snapshot,
                                   packed ? packed + facts.argument_offsets[i] : arguments[i],
                                   facts.argument_sizes[i]);
    add_variables(unit, object, size, snapshot);
}

/* The cpu back end's device: host memory, shared objects, and launches that run at once. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/array.h"
#include "tuner/base/clock.h"
#include "tuner/driver/cpu/memory.h"
#include "tuner/driver/cpu/object.h"
#include "tuner/driver/cpu/process.h"
#include "tuner/driver/cpu/scheduler.h"
#include "tuner/driver/driver.h"

enum {
    MAX_SHARED_BYTES = 232448, /* an H100's, so that no GPU's configuration is left out */
    COMPUTE_UNITS = 1,         /* one block runs at a time */
    MARGIN_BYTE = 0xfe
};

typedef struct allocation {
    char *memory;
    size_t size;
} allocation;

typedef struct cpu_context {
    tsm_context shared;
    unsigned lanes;
    tsm_cpu_scheduler *scheduler;
    allocation *allocations;
    size_t allocation_count, allocation_capacity;
    double events[TSM_DRIVER_EVENTS];
} cpu_context;

typedef struct cpu_function {
    tsm_cpu_grid grid;
    struct cpu_function *next;
} cpu_function;

typedef struct cpu_module {
    tsm_cpu_file file; /* kept open: the loader knows an object by its path */
    void *handle;
    tsm_cpu_grid grid; /* what its functions have in common */
    cpu_function *functions;
} cpu_module;

static void name_host(char *name, size_t size) {
    tsm_copy_string(name, size, "Host CPU");
    FILE *facts = fopen("/proc/cpuinfo", "re");
    if (!facts) return;
    char line[256], model[128];
    while (fgets(line, sizeof line, facts)) {
        if (sscanf(line, "model name : %127[^\n]", model) != 1) continue;
        for (size_t end = strlen(model); end && model[end - 1] == ' ';) model[--end] = '\0';
        tsm_copy_string(name, size, model);
        break;
    }
    fclose(facts);
}

static tsm_status cpu_open(int index, tsm_context **context, tsm_device *device, int *count,
                           tsm_error *error) {
    *count = 2;
    if (index < 0 || index >= *count)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "the cpu devices are cpu and cpu:64");
    cpu_context *self = calloc(1, sizeof *self);
    if (!self) return tsm_fail_memory(error);
    self->lanes = index ? 64 : 32;
    *device = (tsm_device){.vendor = TSM_VENDOR_CPU,
                           .driver = "none",
                           .warp_size = self->lanes,
                           .max_threads = TSM_CPU_MAX_THREADS,
                           .max_shared_bytes = MAX_SHARED_BYTES,
                           .compute_units = COMPUTE_UNITS,
                           .memory_bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * getpagesize()};
    name_host(device->name, sizeof device->name);
    snprintf(device->arch, sizeof device->arch, "cpu%u", self->lanes);
    tsm_copy_string(device->target, sizeof device->target, device->arch);
    self->shared = (tsm_context){self, .index = index};
    *context = &self->shared;
    return TSM_OK;
}

static tsm_status cpu_activate(tsm_context *context, tsm_error *error) {
    cpu_context *self = context->state;
    /* Kernels are linked against nothing, and find their math functions in this process. */
    if (!dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL)) dlerror();
    if (!self->scheduler) self->scheduler = tsm_cpu_scheduler_create();
    return self->scheduler ? TSM_OK : tsm_fail_memory(error);
}

static void cpu_close(tsm_context *context) {
    if (!context) return;
    cpu_context *self = context->state;
    for (size_t i = 0; i < self->allocation_count; i++)
        tsm_guarded_free(self->allocations[i].memory, self->allocations[i].size);
    free(self->allocations);
    tsm_cpu_scheduler_free(self->scheduler);
    free(self);
}

static tsm_status cpu_allocate(tsm_context *context, size_t size, tsm_address *address,
                               tsm_error *error) {
    cpu_context *self = context->state;
    if (!TSM_RESERVE(self->allocations, self->allocation_capacity, self->allocation_count + 1))
        return tsm_fail_memory(error);
    char *memory = NULL;
    TSM_TRY(tsm_guarded_allocate(size, &memory, error));
    self->allocations[self->allocation_count++] = (allocation){memory, size};
    *address = (uintptr_t)memory;
    return TSM_OK;
}

static void cpu_release(tsm_context *context, tsm_address address) {
    cpu_context *self = context->state;
    for (size_t i = 0; i < self->allocation_count; i++) {
        if ((uintptr_t)self->allocations[i].memory != address) continue;
        tsm_guarded_free(self->allocations[i].memory, self->allocations[i].size);
        self->allocations[i] = self->allocations[--self->allocation_count];
        return;
    }
}

static tsm_status cpu_copy(tsm_context *context, tsm_address to, tsm_address from, size_t size,
                           tsm_error *error) {
    (void)context, (void)error;
    if (size) memmove((void *)(uintptr_t)to, (const void *)(uintptr_t)from, size);
    return TSM_OK;
}

static tsm_status cpu_upload(tsm_context *context, tsm_address to, const void *from, size_t size,
                             tsm_error *error) {
    return cpu_copy(context, to, (uintptr_t)from, size, error);
}

static tsm_status cpu_download(tsm_context *context, void *to, tsm_address from, size_t size,
                               tsm_error *error) {
    return cpu_copy(context, (uintptr_t)to, from, size, error);
}

static tsm_status cpu_fill(tsm_context *context, tsm_address to, unsigned char byte, size_t size,
                           tsm_error *error) {
    (void)context, (void)error;
    if (size) memset((void *)(uintptr_t)to, byte, size);
    return TSM_OK;
}

static void cpu_unload(tsm_context *context, tsm_module *module) {
    (void)context;
    cpu_module *self = module;
    if (!self) return;
    while (self->functions) {
        cpu_function *first = self->functions;
        self->functions = first->next;
        free(first);
    }
    if (self->handle) dlclose(self->handle);
    tsm_cpu_file_close(&self->file);
    free(self);
}

static long long nanoseconds(void) {
    return (long long)(tsm_now() * 1e9);
}

static tsm_status bind_module(const cpu_context *context, cpu_module *module, tsm_error *error) {
    module->handle = dlopen(module->file.path, RTLD_NOW | RTLD_LOCAL);
    if (!module->handle)
        return tsm_fail(error, TSM_ERROR_REFUSED, "the kernel cannot be loaded: %s", dlerror());
    struct tsm_cpu_state *state = dlsym(module->handle, "tsm_cpu");
    module->grid.static_shared = dlsym(module->handle, "tsm_static_shared");
    module->grid.dynamic_shared = dlsym(module->handle, "tsm_dynamic_shared");
    if (!state || !module->grid.static_shared || !module->grid.dynamic_shared ||
        state->lanes != context->lanes)
        return tsm_fail(error, TSM_ERROR_REFUSED, "the kernel was not compiled for cpu%u",
                        context->lanes);
    state->nanoseconds = nanoseconds;
    module->grid.state = state;
    return TSM_OK;
}

static tsm_status cpu_load(tsm_context *context, const void *code, size_t size, tsm_module **module,
                           tsm_error *error) {
    cpu_module *self = calloc(1, sizeof *self);
    if (!self) return tsm_fail_memory(error);
    self->grid.static_shared_bytes = tsm_cpu_static_shared_bytes(code, size);
    tsm_status status = tsm_cpu_file_create(&self->file, code, size, error);
    if (!status) status = bind_module(context->state, self, error);
    if (status)
        cpu_unload(context, self);
    else
        *module = self;
    return status;
}

static void *find_export(const cpu_module *module, const char *prefix, const char *name) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? dlsym(module->handle, name) : NULL;
}

static tsm_status cpu_find_function(tsm_context *context, tsm_module *module, const char *name,
                                    tsm_function **function, tsm_error *error) {
    (void)context;
    cpu_module *owner = module;
    const struct tsm_cpu_kernel *kernel = find_export(owner, "tsm_kernel_", name);
    if (!kernel) return tsm_fail(error, TSM_ERROR_REFUSED, "the module has no kernel %s", name);
    cpu_function *self = malloc(sizeof *self);
    if (!self) return tsm_fail_memory(error);
    *self = (cpu_function){owner->grid, owner->functions};
    self->grid.kernel = kernel;
    *function = owner->functions = self;
    return TSM_OK;
}

static tsm_status cpu_find_symbol(tsm_context *context, tsm_module *module, const char *name,
                                  tsm_address *address, size_t *size, tsm_error *error) {
    (void)context;
    const struct tsm_cpu_symbol *symbol = find_export(module, "tsm_symbol_", name);
    if (!symbol) return tsm_fail(error, TSM_ERROR_REFUSED, "the module has no symbol %s", name);
    *address = (uintptr_t)symbol->address;
    *size = symbol->size;
    return TSM_OK;
}

static tsm_status check_launch(const cpu_function *function, const tsm_launch *launch,
                               tsm_error *error) {
    const double threads = tsm_volume(launch->block);
    const size_t shared = function->grid.static_shared_bytes + launch->shared_bytes;
    if (threads < 1 || threads > TSM_CPU_MAX_THREADS)
        return tsm_fail(error, TSM_ERROR_REFUSED, "a block has %.0f threads, and may have 1 to %d",
                        threads, TSM_CPU_MAX_THREADS);
    if (!launch->grid[0] || !launch->grid[1] || !launch->grid[2])
        return tsm_fail(error, TSM_ERROR_REFUSED, "the grid has no blocks");
    if (shared > MAX_SHARED_BYTES)
        return tsm_fail(error, TSM_ERROR_REFUSED,
                        "the kernel needs %zu bytes of shared memory, and %d are available", shared,
                        MAX_SHARED_BYTES);
    return TSM_OK;
}

static tsm_status cpu_prepare(tsm_context *context, tsm_function *function,
                              const tsm_launch *launch, double *occupancy, tsm_error *error) {
    (void)context;
    if (occupancy) *occupancy = -1;
    return check_launch(function, launch, error);
}

static tsm_status check_margin(const char *margin, const char *kind, size_t size,
                               tsm_error *error) {
    if (margin[0] == (char)MARGIN_BYTE && !memcmp(margin, margin + 1, TSM_CPU_SHARED_MARGIN - 1))
        return TSM_OK;
    return tsm_fail(error, TSM_ERROR_FAULT,
                    "the kernel wrote past its %zu bytes of %s shared memory", size, kind);
}

static tsm_status cpu_launch(tsm_context *context, tsm_function *function, const tsm_launch *launch,
                             void **arguments, tsm_error *error) {
    const cpu_context *self = context->state;
    TSM_TRY(check_launch(function, launch, error));
    tsm_cpu_grid *grid = &((cpu_function *)function)->grid;
    grid->launch = *launch;
    grid->arguments = arguments;
    char *past_static = grid->static_shared + grid->static_shared_bytes;
    char *past_dynamic = grid->dynamic_shared + launch->shared_bytes;
    memset(past_static, MARGIN_BYTE, TSM_CPU_SHARED_MARGIN);
    memset(past_dynamic, MARGIN_BYTE, TSM_CPU_SHARED_MARGIN);
    TSM_TRY(tsm_cpu_scheduler_run(self->scheduler, grid, error));
    grid->turn++;
    TSM_TRY(check_margin(past_static, "static", grid->static_shared_bytes, error));
    return check_margin(past_dynamic, "dynamic", launch->shared_bytes, error);
}

static tsm_status cpu_record(tsm_context *context, int event, tsm_error *error) {
    (void)error;
    ((cpu_context *)context->state)->events[event] = tsm_now();
    return TSM_OK;
}

static tsm_status cpu_elapsed(tsm_context *context, int from, int to, double *microseconds,
                              tsm_error *error) {
    (void)error;
    const cpu_context *self = context->state;
    *microseconds = (self->events[to] - self->events[from]) * 1e6;
    return TSM_OK;
}

static tsm_status cpu_synchronize(tsm_context *context, tsm_error *error) {
    (void)context, (void)error;
    return TSM_OK;
}

const tsm_driver tsm_driver_cpu = {
    .name = "cpu",
    .vendor = TSM_VENDOR_CPU,
    .target_prefix = "cpu",
    .is_host = true,
    .wall_clock_source =
        "__device__ unsigned long long tsm_wall_nanoseconds() { return clock64(); }\n",
    .open = cpu_open,
    .activate = cpu_activate,
    .close = cpu_close,
    .allocate = cpu_allocate,
    .release = cpu_release,
    .upload = cpu_upload,
    .download = cpu_download,
    .copy = cpu_copy,
    .fill = cpu_fill,
    .load = cpu_load,
    .unload = cpu_unload,
    .function = cpu_find_function,
    .symbol = cpu_find_symbol,
    .prepare = cpu_prepare,
    .launch = cpu_launch,
    .record = cpu_record,
    .elapsed = cpu_elapsed,
    .synchronize = cpu_synchronize,
};

/* Compiles and runs small kernels straight through a back end's table. */
#ifndef TSM_TESTS_SUPPORT_RIG_H
#define TSM_TESTS_SUPPORT_RIG_H

#include "tests/support/unit.h"
#include "tuner/base/file.h"
#include "tuner/compiler/compiler.h"

/* Kernel source as code rather than as a quoted string. It all lands on one line. */
#define SOURCE(...) #__VA_ARGS__ "\n"
#define STRINGS(...)                                                                               \
    ((tsm_strings){(const char *const[]){__VA_ARGS__},                                             \
                   TSM_COUNT(((const char *const[]){__VA_ARGS__}))})

typedef struct test_rig {
    const tsm_driver *driver;
    tsm_compiler *compiler;
    tsm_context *context;
    tsm_device device;
    tsm_error error;
} test_rig;

typedef struct test_kernel {
    tsm_binary binary;
    tsm_module *module;
    tsm_function *function;
} test_kernel;

static inline tsm_status rig_open_device(test_rig *rig, int index) {
    int count = 0;
    TSM_TRY(rig->driver->open(index, &rig->context, &rig->device, &count, &rig->error));
    assert_true(index < count);
    return rig->driver->activate(rig->context, &rig->error);
}

static inline void rig_close(test_rig *rig) {
    if (rig->compiler) tsm_toolchain_of(rig->driver)->close(rig->compiler);
    if (rig->context) rig->driver->close(rig->context);
    rig->compiler = rig->context = NULL;
}

/* A test whose state is a target's name. */
#define RIG_TEST(test, target)                                                                     \
    { #test " for " target, test, NULL, NULL, target }

/* Starts afresh with this target's compiler. Outside CI, a missing one skips the test. */
static inline void rig_need_compiler(test_rig *rig, const char *target) {
    char version[64];
    const char *in_ci = getenv("CI");
    rig_close(rig);
    *rig = (test_rig){tsm_driver_for_target(target)};
    require(rig->driver);
    tsm_copy_string(rig->device.target, sizeof rig->device.target, target);
    if (tsm_toolchain_of(rig->driver)->open(&rig->compiler, version, &rig->error) == TSM_OK) return;
    if (in_ci && *in_ci) fail_msg("%s", rig->error.message);
    print_message("skipped: %s\n", rig->error.message);
    skip();
}

/* `file` is relative to the repository's root. */
static inline void rig_read_source(test_rig *rig, const char *file, tsm_text *source) {
    const char *root = getenv("TILESMITH_SOURCE");
    tsm_text path = {0};
    tsm_text_format(&path, "%s/%s", root ? root : ".", file);
    assert_ok(tsm_file_read(path.data, 1 << 20, source, &rig->error), &rig->error);
    tsm_text_free(&path);
}

/* What the request leaves out is filled in. The kernel is `k` unless it names others. */
static inline tsm_status rig_try_compile(test_rig *rig, tsm_compile_request request,
                                         tsm_binary *binary) {
    static const char *const usual[] = {"k"};
    tsm_text defines = {0};
    tsm_text_format(&defines, "#define TSM_BLOCK_THREADS %u\n#define TSM_REGISTER_BUDGET %u\n%s",
                    request.block_threads, request.register_budget,
                    request.defines ? request.defines : "");
    request.defines = tsm_text_string(&defines);
    if (!request.target) request.target = rig->device.target;
    if (!request.path) request.path = "/kernels/test.cu";
    if (!request.kernels.count) request.kernels = (tsm_strings){usual, 1};
    *binary = (tsm_binary){0};
    const tsm_status status =
        tsm_toolchain_of(rig->driver)->compile(rig->compiler, &request, binary, &rig->error);
    tsm_text_free(&defines);
    return status;
}

static inline tsm_binary rig_compile(test_rig *rig, tsm_compile_request request) {
    tsm_binary binary;
    assert_ok(rig_try_compile(rig, request, &binary), &rig->error);
    if (!binary.compiled) fail_msg("%s", tsm_text_string(&binary.log));
    return binary;
}

/* The linker name of the request's kernel or symbol at this position. */
static inline const char *rig_name(const tsm_binary *binary, size_t position) {
    const char *name = tsm_text_string(&binary->names);
    while (position--) name += strlen(name) + 1;
    require(name < binary->names.data + binary->names.length);
    return name;
}

static inline void rig_select(test_rig *rig, test_kernel *kernel, size_t position) {
    assert_ok(rig->driver->function(rig->context, kernel->module,
                                    rig_name(&kernel->binary, position), &kernel->function,
                                    &rig->error),
              &rig->error);
}

static inline test_kernel rig_load(test_rig *rig, tsm_compile_request request) {
    test_kernel kernel = {rig_compile(rig, request)};
    assert_ok(rig->driver->load(rig->context, kernel.binary.code.data, kernel.binary.code.length,
                                &kernel.module, &rig->error),
              &rig->error);
    rig_select(rig, &kernel, 0);
    return kernel;
}

static inline void rig_unload(test_rig *rig, test_kernel *kernel) {
    rig->driver->unload(rig->context, kernel->module);
    tsm_binary_free(&kernel->binary);
}

static inline tsm_launch rig_grid(uint32_t blocks, uint32_t threads, uint32_t shared_bytes) {
    return (tsm_launch){{blocks, 1, 1}, {threads, 1, 1}, shared_bytes};
}

/* The kernel's first argument is a copy of `data`, which is copied back. `arguments` may be NULL if
 * there are no others; its first place is set here. */
static inline tsm_status rig_run(test_rig *rig, const test_kernel *kernel, tsm_launch launch,
                                 void *data, size_t size, void **arguments) {
    const tsm_driver *driver = rig->driver;
    tsm_error *error = &rig->error;
    tsm_address buffer = 0;
    void *only = NULL;
    double occupancy = 0;
    if (!arguments) arguments = &only;
    arguments[0] = &buffer;
    assert_ok(driver->allocate(rig->context, size, &buffer, error), error);
    assert_ok(driver->upload(rig->context, buffer, data, size, error), error);
    tsm_status status = driver->prepare(rig->context, kernel->function, &launch, &occupancy, error);
    if (!status) status = driver->launch(rig->context, kernel->function, &launch, arguments, error);
    if (!status) status = driver->download(rig->context, data, buffer, size, error);
    driver->release(rig->context, buffer);
    arguments[0] = NULL;
    return status;
}

static inline void rig_run_source(test_rig *rig, const char *source, tsm_launch launch, void *data,
                                  size_t size) {
    test_kernel kernel = rig_load(rig, (tsm_compile_request){.source = source});
    assert_ok(rig_run(rig, &kernel, launch, data, size, NULL), &rig->error);
    rig_unload(rig, &kernel);
}

#endif

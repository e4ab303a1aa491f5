/* A program for the HIP double that launches the kernels of kernels.cu, and prints a sum of
 * results. compile SOURCE FILE   writes their code to FILE, and their linker names to FILE.names
 *   module FILE           launches them from a module
 *   registered FILE       launches them from a fat binary, as a program that hipcc built does */
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/driver/hip_double/double.h"
#include "tuner/base/file.h"
#include "tuner/capture/injected/hip_api.h"

#define DECLARE(result, name, ...) result name(__VA_ARGS__);
TSM_HIP_INTERPOSED(DECLARE)
TSM_HIP_CALLED(DECLARE)
int hipInit(unsigned flags), hipMalloc(void **memory, size_t size);
int hipStreamCreateWithFlags(void **stream, unsigned flags);

enum { AXPY, SUM_ROWS, SMOOTH, GATHER, KERNELS, N = 200, ROWS = 70, LARGEST_FILE = 1 << 24 };

typedef struct matrix {
    const int *starts;
    const double *values;
    int rows;
    alignas(8) float range[2];
    const char *title;
    double *sums;
} matrix;

static tsm_text code, names, bundle;
static void *module, *stream, *functions[KERNELS];
static bool is_registered;

static void check(int result) {
    if (result) exit(100 + result % 100);
}

static void compile(const char *source_path, const char *path) {
    const char *const kernels[] = {"blas::axpy<float>", "sum_rows", "smooth", "gather"};
    const tsm_toolchain *toolchain = tsm_toolchain_of(tsm_driver_named("hip"));
    static tsm_compiler *compiler;
    static tsm_binary binary;
    char version[64];
    check(tsm_file_read(source_path, LARGEST_FILE, &code, NULL) ||
          toolchain->open(&compiler, version, NULL));
    const tsm_compile_request request = {
        "gfx942", source_path, code.data, "", {kernels, KERNELS}, {(const char *[]){"weights"}, 1}};
    check(toolchain->compile(compiler, &request, &binary, NULL) || !binary.compiled);
    tsm_text_format(&names, "%s.names", path);
    check(tsm_file_write(path, binary.code.data, binary.code.length, NULL));
    check(tsm_file_write(names.data, binary.names.data, binary.names.length, NULL));
}

static void add_entry(uint64_t offset, uint64_t size, const char *target) {
    tsm_text_add_bytes(&bundle, (uint64_t[]){offset, size, strlen(target)}, 3 * sizeof offset);
    tsm_text_add(&bundle, target);
}

/* Returns the address of the variable. */
static float *load(void) {
    enum { CODE_OFFSET = 256 };
    static float host_weights[3];
    void *binary = NULL, *address;
    if (is_registered) {
        tsm_text_add(&bundle, "__CLANG_OFFLOAD_BUNDLE__");
        tsm_text_add_bytes(&bundle, &(uint64_t){2}, sizeof(uint64_t));
        add_entry(CODE_OFFSET, 0, "host");
        add_entry(CODE_OFFSET, code.length, "hipv4-amdgcn-amd-amdhsa--gfx942");
        tsm_text_extend(&bundle, CODE_OFFSET - bundle.length);
        tsm_text_add_bytes(&bundle, code.data, code.length);
        binary = __hipRegisterFatBinary((const void *[]){NULL, bundle.data});
    } else {
        check(hipModuleLoadData(&module, code.data));
    }
    char *name = names.data;
    for (int i = 0; i < KERNELS; i++, name += strlen(name) + 1)
        if (is_registered)
            __hipRegisterFunction(binary, &functions[i], name, name, -1, NULL, NULL, NULL, NULL,
                                  NULL);
        else
            check(hipModuleGetFunction(&functions[i], module, name));
    if (is_registered)
        __hipRegisterVar(binary, host_weights, name, name, 0, sizeof host_weights, 1, 0);
    check(is_registered ? hipGetSymbolAddress(&address, host_weights)
                        : hipModuleGetGlobal(&address, &(size_t){0}, module, name));
    return address;
}

static void launch(int kernel, unsigned grid, unsigned block, void **arguments) {
    if (is_registered)
        check(hipLaunchKernel(&functions[kernel], (tsm_hip_sides){grid, 1, 1},
                              (tsm_hip_sides){block, 1, 1}, arguments, 0, stream));
    else
        check(hipModuleLaunchKernel(functions[kernel], grid, 1, 1, block, 1, 1, 0, stream,
                                    arguments, NULL));
    check(hipGetLastError());
}

/* The double's memory is the host's. */
static void *allocate(size_t size) {
    void *memory;
    check(hipMalloc(&memory, size));
    return memset(memory, 0, size);
}

static void run(void) {
    check(hipInit(0) || hipStreamCreateWithFlags(&stream, 0));
    float *weights = load(), *x = allocate((N + 2) * sizeof *x), *y = allocate(N * sizeof *y);
    float *in = x + 1, *out = allocate(N * sizeof *out), **rows = allocate(sizeof *rows), a = 0.5F;
    int n = N, few = 1, *starts = allocate((ROWS + 1) * sizeof *starts);
    double *values = allocate(sizeof *values * 2 * ROWS), *sums = allocate(ROWS * sizeof *sums);
    for (int i = 0; i < N + 2; i++) x[i] = weights[i % 3] = (float)(i % 7 + 1);
    for (int i = 0; i <= ROWS; i++) starts[i] = 2 * i;
    for (int i = 0; i < 2 * ROWS; i++) values[i] = i / 3.0;
    *rows = x;
    launch(AXPY, 2, 128, (void *[]){&y, &x, &a, &n});
    for (int i = 1; i < 1500; i++) launch(AXPY, 1, 1, (void *[]){&y, &x, &a, &few});
    launch(SUM_ROWS, 2, 64, (void *[]){&(matrix){starts, values, ROWS, {1, 2.5F}, "title", sums}});
    launch(SMOOTH, 4, 64, (void *[]){&out, &in, &in, &n});
    launch(GATHER, 1, 8, (void *[]){&out, &rows});
    double sum = 0;
    for (int i = 0; i < N; i++) sum += y[i] + out[i] + sums[i % ROWS];
    printf("sum %.3f\n", sum);
}

int main(int argc, char **argv) {
    if (argc == 4) {
        compile(argv[2], argv[3]);
        return 0;
    }
    tsm_text path = {0};
    check(argc != 3);
    tsm_text_format(&path, "%s.names", argv[2]);
    check(tsm_file_read(argv[2], LARGEST_FILE, &code, NULL) ||
          tsm_file_read(path.data, LARGEST_FILE, &names, NULL));
    tsm_text_free(&path);
    is_registered = !strcmp(argv[1], "registered");
    run();
    return 0;
}

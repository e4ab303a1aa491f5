/* A program for the CUDA double, whose functions here do what those of kernels.cu do. It prints a
 * sum of its results, and exits with the number that it is given. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/capture/cuda_double.h"

#define ARGUMENT(type, index) (*(type *)arguments[index])

enum { N = 1000, POOL_BYTES = 2 << 20 };

/* Its name is how a capture learns of the double's variable. */
__attribute__((used)) float weights[3];

static void axpy(void **arguments) {
    for (int i = 0; i < ARGUMENT(int, 3); i++)
        ARGUMENT(float *, 0)[i] += ARGUMENT(float, 2) * ARGUMENT(float *, 1)[i];
}

static void smooth(void **arguments) {
    const float *in = ARGUMENT(float *, 1), *w = double_weights;
    for (int i = 0; i < ARGUMENT(int, 3); i++)
        ARGUMENT(float *, 0)[i] = w[0] * in[i - 1] + w[1] * in[i] + w[2] * in[i + 1];
}

static void idle(void **arguments) {
    (void)arguments;
}

static const double_kernel axpy_kernel = {
    "_ZN4blas4axpyIfEEvPT_PKS1_S1_i", {8, 8, 4, 4}, axpy, 3000};
static const double_kernel smooth_kernel = {"smooth", {8, 8, 8, 4}, smooth, 20000000};
static const double_kernel recorded_kernel = {"_Z8recordedIiEvPT_", {8}, idle, 10};
static const double_kernel idle_kernel = {"_Z8recordedIdEvPT_", {8}, idle, 20};

int main(int argc, char **argv) {
    double_initialize();
    float *y = double_allocate(POOL_BYTES), *x = y + 1024, a = 0.5F;
    float *padded = double_allocate((N + 2) * sizeof(float)), *in = padded + 1;
    float *out = double_allocate(N * sizeof(float));
    for (int i = 0; i < N + 2; i++) x[i] = padded[i] = (float)(i % 7 + 1);
    for (int i = 0; i < 3; i++) double_weights[i] = (float)(i + 1);
    int n = N, few = 10;
    double_launch(&axpy_kernel, 8, 128, NULL, (void *[]){&y, &x, &a, &n});
    for (int i = 1; i < 20000; i++)
        double_launch(&axpy_kernel, 1, 32, NULL, (void *[]){&y, &x, &a, &few});
    double_launch(&smooth_kernel, 16, 64, NULL, (void *[]){&out, &in, &in, &n});
    double_launch(&recorded_kernel, 1, 1, &n, (void *[]){&out});
    double_launch(&idle_kernel, 1, 1, NULL, (void *[]){&out});
    if (!fork()) exit(0); /* with a copy of what has been counted */
    wait(NULL);
    double sum = 0;
    for (int i = 0; i < N; i++) sum += y[i] + out[i];
    printf("sum %.1f\n", sum);
    return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}

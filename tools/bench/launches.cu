/* A program of 100,000 launches, for capture.py. Each kernel runs for about argv[1] microseconds.
 */
#include <stdlib.h>

__global__ void wait(long long cycles, int *count) {
    for (const long long start = clock64(); clock64() - start < cycles;) continue;
    if (threadIdx.x == 0) ++*count;
}

int main(int argc, char **argv) {
    enum { LAUNCHES = 100000 };
    int kilohertz = 0, *count, counted = 0;
    cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0);
    const long long cycles = argc > 1 ? atof(argv[1]) * kilohertz / 1e3 : 0;
    cudaMalloc(&count, sizeof *count);
    cudaMemset(count, 0, sizeof *count);
    for (int i = 0; i < LAUNCHES; i++) wait<<<1, 32>>>(cycles, count);
    cudaMemcpy(&counted, count, sizeof counted, cudaMemcpyDeviceToHost);
    return counted != LAUNCHES;
}

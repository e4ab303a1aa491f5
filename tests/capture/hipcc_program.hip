// An ordinary HIP program, for hipcc. It prints a sum of its results.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "kernels.cu"

static void check(hipError_t result) {
    if (result != hipSuccess) std::exit(1);
}

template <class Item> static Item *on_device(const std::vector<Item> &items) {
    Item *copy;
    check(hipMalloc(&copy, items.size() * sizeof(Item)));
    check(hipMemcpy(copy, items.data(), items.size() * sizeof(Item), hipMemcpyHostToDevice));
    return copy;
}

template <class Item> static double sum_of(const Item *items, size_t count) {
    std::vector<Item> copy(count);
    check(hipMemcpy(copy.data(), items, count * sizeof(Item), hipMemcpyDeviceToHost));
    double sum = 0;
    for (const Item item : copy) sum += item;
    return sum;
}

int main() {
    const int n = 200, rows = 70;
    const float filter[] = {1, 2, 4};
    std::vector<float> ramp;
    std::vector<double> values;
    std::vector<int> starts;
    for (int i = 0; i < n + 2; i++) ramp.push_back(i % 7 + 1);
    for (int i = 0; i < 2 * rows; i++) values.push_back(i / 3.0);
    for (int i = 0; i <= rows; i++) starts.push_back(2 * i);
    float *x = on_device(ramp), *y = on_device(std::vector<float>(n));
    float *out = on_device(std::vector<float>(n));
    double *sums = on_device(std::vector<double>(rows));
    check(hipMemcpyToSymbol(weights, filter, sizeof filter));

    for (int i = 0; i < 5; i++) blas::axpy<<<2, 128>>>(y, x, 0.5f, n);
    sum_rows<<<2, TILE>>>({on_device(starts), on_device(values), rows, {1, 2.5f}, "title", sums});
    hipLaunchKernelGGL(smooth, 4, 64, 0, 0, out, x + 1, x + 1, n);
    check(hipGetLastError());
    std::printf("sum %.3f\n", sum_of(y, n) + sum_of(out, n) + sum_of(sums, rows));
}

#include <iostream>
#include <cuda_fp16.h>
#include "a.h"
#define BLOCK 64U
namespace app { using namespace std; typedef unsigned long size;
struct Pair { float *a, b[2]; size n; void show() { std::cout << n; } __device__ Pair() : n{1} {} };
enum { ONE = 1, TWO };
__constant__ float table[2 * 3];
__device__ Pair operator+(Pair x, Pair y) { return x; }
template <class V, int TILE = 4> static __global__ void k(Pair p, const V *in, half *out, int n) {
    const int ITEMS = 2; extern __shared__ char room[];
#pragma unroll
    for (int i = 0; i < ITEMS; i++) out[threadIdx.y] += table[f(i)] * BLOCK;
} }
template <int W> void go() { const int S = W * 2; dim3 b(BLOCK, 2); app::k<float, S><<<1, b>>>({}, 0, 0, 1); }
int main() { go<8>(); }
// error: identifier "go" is undefined

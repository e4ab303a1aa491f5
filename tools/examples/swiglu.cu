/* out = silu(gate) * up, with ITEMS elements for each thread. */
__global__ void swiglu(float *out, const float *gate, const float *up, int n) {
    for (int item = 0; item < ITEMS; item++) {
        const int i = (blockIdx.x * ITEMS + item) * blockDim.x + threadIdx.x;
        if (i < n) out[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
    }
}

// The 2-D convolution, one thread an output. The filter's lines are added up in double precision.
#include <tilesmith.cuh>

__global__ void convolution_reference(float *out, const float *in, const float *filter, int rows,
                                      int cols) {
    const long long i = tsm::thread_in_grid();
    if (i >= (long long)rows * cols) return;
    const long long top = i / cols - filter_size / 2, left = i % cols - filter_size / 2;
    double sum = 0.0;
    for (int y = 0; y < filter_size; y++) {
        if (top + y < 0 || top + y >= rows) continue;
        float line = 0.0f;
        for (int x = 0; x < filter_size; x++)
            if (unsigned(left + x) < (unsigned)cols)
                line += filter[y * filter_size + x] * in[(top + y) * cols + left + x];
        sum += line;
    }
    out[i] = (float)sum;
}

// Widens all 256 encodings of each eight-bit float. Results go out as bits, so NaNs are compared
// too.
#include <tilesmith.cuh>

template <class Narrow> TSM_DEVICE unsigned widened(unsigned char encoding) {
    return tsm::bit_cast<unsigned>(float(Narrow{encoding}));
}

TSM_KERNEL widen(unsigned *out) {
    out[threadIdx.x] = widened<tsm::f8e4m3>(threadIdx.x);
    out[256 + threadIdx.x] = widened<tsm::f8e5m2>(threadIdx.x);
    out[512 + threadIdx.x] = widened<tsm::f8e4m3fnuz>(threadIdx.x);
    out[768 + threadIdx.x] = widened<tsm::f8e5m2fnuz>(threadIdx.x);
}

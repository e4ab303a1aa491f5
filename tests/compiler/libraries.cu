// CUB and PyTorch as kernels commonly use them. It is checked as ordinary.cu is.
#include <ATen/cuda/Atomic.cuh>
#include <cub/block/block_load.cuh>
#include <cub/cub.cuh>
#include <thrust/tuple.h>
#include <torch/extension.h>

#define CHECK(...)                                                                                 \
    if (!(__VA_ARGS__)) *failed_line = __LINE__

// It tells the order of its operands: they must be neighbouring spans of threads.
struct Join {
    __device__ int2 operator()(int2 a, int2 b) const {
        return make_int2(a.y == b.x ? a.x : -99, b.y);
    }
};

struct RunningTotal {
    int total;
    __device__ int operator()(int more) {
        return (total += more) - more;
    }
};

__global__ void cub_reductions(int *failed_line) {
    typedef cub::KeyValuePair<int, float> Pair;
    __shared__ cub::BlockReduce<int, 64>::TempStorage whole[3];
    __shared__ cub::BlockReduce<int2, 64>::TempStorage spans;
    __shared__ cub::BlockReduce<Pair, 64>::TempStorage pairs;
    __shared__ cub::WarpReduce<int, 8>::TempStorage eights[8];
    const int thread = threadIdx.x;
    int items[2] = {thread, 100 - thread};
    const int sum = cub::BlockReduce<int, 64>(whole[0]).Sum(thread);
    const int of_some = cub::BlockReduce<int, 64>(whole[1]).Sum(thread + 1, 37);
    const int most = cub::BlockReduce<int, 64>(whole[2]).Reduce(items, cub::Max());
    const int2 span =
        cub::BlockReduce<int2, 64>(spans).Reduce(make_int2(thread, thread + 1), Join(), 5);
    const Pair best =
        cub::BlockReduce<Pair, 64>(pairs).Reduce(Pair(thread, thread % 20), cub::ArgMax());
    const int of_eight = cub::WarpReduce<int, 8>(eights[thread / 8]).Sum(thread);
    CHECK(thread % 8 || of_eight == 8 * thread + 28);
    if (thread) return;
    CHECK(sum == 2016 && of_some == 703 && most == 100);
    CHECK(span.x == 0 && span.y == 5 && best.key == 19 && best.value == 19);
}

__global__ void cub_scans(int *failed_line) {
    typedef cub::BlockScan<int, 64> Scan;
    __shared__ Scan::TempStorage room[3];
    __shared__ cub::BlockScan<int2, 64>::TempStorage spans;
    __shared__ cub::WarpScan<int, 16>::TempStorage sixteens[4];
    const int thread = threadIdx.x;
    int value, total, items[3] = {1, 2, 3};
    Scan(room[0]).InclusiveSum(thread, value, total);
    CHECK(value == thread * (thread + 1) / 2 && total == 2016);
    RunningTotal running = {1000};
    Scan(room[1]).ExclusiveSum(items, items, running);
    CHECK(items[0] == 1000 + 6 * thread && items[2] == items[0] + 3);
    CHECK(thread || running.total == 1384);
    Scan(room[2]).ExclusiveScan(thread, value, 9, cub::Max());
    CHECK(value == max(9, thread - 1));
    int2 span = make_int2(thread, thread + 1);
    cub::BlockScan<int2, 64>(spans).InclusiveScan(span, span, Join());
    CHECK(span.x == 0 && span.y == thread + 1);
    cub::WarpScan<int, 16>(sixteens[thread / 16]).ExclusiveSum(2, value, total);
    CHECK(value == thread % 16 * 2 && total == 32);
}

__global__ void cub_copies(int *failed_line) {
    typedef cub::BlockStore<int, 64, 2, cub::BLOCK_STORE_STRIPED> Store;
    typedef cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE> Load;
    __shared__ Store::TempStorage store_room;
    __shared__ Load::TempStorage load_room;
    __shared__ int data[128];
    const int thread = threadIdx.x;
    int items[2] = {thread, thread + 64};
    Store(store_room).Store(data, items);
    __syncthreads();
    Load(load_room).Load(data, items, 101, -1);
    CHECK(items[0] == (thread <= 50 ? 2 * thread : -1));
    CHECK(items[1] == (thread < 50 ? 2 * thread + 1 : -1));
}

typedef torch::PackedTensorAccessor32<float, 2, torch::RestrictPtrTraits> Matrix;
static_assert(sizeof(Matrix) == 24 && sizeof(at::PackedTensorAccessor64<at::Half, 3>) == 56, "");
static_assert(std::is_same_v<at::acc_type<c10::BFloat16, true>, float>, "");
static_assert(std::is_same_v<at::acc_type<short, true>, int64_t>, "");
static_assert(std::is_same_v<at::opmath_type<double>, double>, "");
static_assert(std::is_same_v<std::iterator_traits<const at::Half *>::value_type, at::Half>, "");
static_assert(C10_WARP_SIZE == TSM_WARP_SIZE, "");

// A source's own version of one of PyTorch's functions is the one that it gets.
template <class V>
__device__ V WARP_SHFL_UP(V value, unsigned by, int = 32, unsigned = 0xffffffff) {
    return value + by;
}

C10_LAUNCH_BOUNDS_1(64) __global__ void pytorch(int *failed_line) {
    const at::Half large = 2048 + failed_line[1] - 42;
    CHECK(large + 1 == 2048 && large + 1.0f == 2049 && (-large).x == 0xe800);
    c10::BFloat16 coarse = 256.0f;
    coarse += 1;
    CHECK(coarse == 256 && coarse * coarse == 65536 && __half2float(large) == 2048);
    CHECK(std::numeric_limits<at::Half>::max() == 65504 && std::sqrt(coarse) == 16);
    CHECK(std::numeric_limits<at::BFloat16>::epsilon() == 0.0078125f);
    CHECK(at::numeric_limits<at::Half>::lower_bound() == -INFINITY);

    CHECK(WARP_SHFL_XOR(at::Half(threadIdx.x), 1) == (threadIdx.x ^ 1) && WARP_SHFL_UP(3, 4) == 7);
    CHECK(at::ceil_div(9, 4) == 3);
    const c10::Float8_e4m3fn rounded = failed_line[1] + 1.0f;
    CHECK(rounded == 44.0f && rounded.x == 0x63 && at::Float8_e4m3fnuz(1.0f).x == 0x40);
    CHECK(std::numeric_limits<c10::Float8_e4m3fn>::lowest() == -448.0f);
    CHECK(std::numeric_limits<c10::Float8_e5m2>::min() == 0x1p-14f);
    int first;
    float second;
    thrust::tie(first, second) = thrust::make_tuple(failed_line[1], 0.5f);
    CHECK(first == 42 && thrust::get<1>(thrust::make_tuple(first, second)) == 0.5f);

    __shared__ float cells[64];
    __shared__ at::Half count[2];
    count[0] = 0;
    __syncthreads();
    struct {
        float *data;
        int sizes[2], strides[2];
    } transposed = {nullptr, {16, 4}, {1, 16}};
    transposed.data = cells;
    Matrix matrix;
    memcpy(&matrix, &transposed, sizeof matrix);
    CUDA_KERNEL_LOOP(i, matrix.size(0) * matrix[0].size(0)) matrix[i / 4][i % 4] = i;
    gpuAtomicAdd(count, 0.5f);
    __syncthreads();
    CHECK(cells[16] == 1 && cells[1] == 4 && count[0] == 32);
}

// Hopper's transaction barriers and bulk tensor copy engine, and the boxes in shared memory that it
// fills and empties. The PTX manual describes each instruction under the name in its asm statement.
#ifndef TILESMITH_MATRIX_HOPPER_COPIES_CUH
#define TILESMITH_MATRIX_HOPPER_COPIES_CUH

#ifndef __CUDA_ARCH_FEAT_SM90_ALL
#error "WGMMA needs Hopper, compiled as sm_90a"
#endif

#include "layout.cuh"

constexpr int WARPGROUP = 128, LINE = 8 * PACK;

using tsm::shared_address;

// A box's swizzle is a function of the address, and repeats every 1024 bytes.
template <class Shared> TSM_DEVICE Shared &align_for_boxes(unsigned char *memory) {
    return *reinterpret_cast<Shared *>(memory + (0 - shared_address(memory)) % 1024);
}

// Lines of 128 bytes whose packs are permuted, in place of padding, as the hardware expects.
template <int Height, class Item = Element> struct Box {
    static constexpr int PER_PACK = 16 / sizeof(Item);

    Item rows[Height][8 * PER_PACK];

    TSM_DEVICE Item *at(int row, int col) {
        return &rows[row][(col / PER_PACK ^ row % 8) * PER_PACK + col % PER_PACK];
    }
};

// True in one lane of the warp. Unlike a test of the lane's number, it tells the compiler so.
TSM_DEVICE bool is_elected() {
    unsigned elected;
    asm volatile("{ .reg .pred one; elect.sync _|one, 0xffffffff; selp.u32 %0, 1, 0, one; }"
                 : "=r"(elected));
    return elected;
}

// Barrier 0 is __syncthreads'.
template <int Threads> TSM_DEVICE void sync_threads_at(int barrier) {
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

template <int Threads> TSM_DEVICE void arrive_at(int barrier) {
    asm volatile("bar.arrive %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

// Lets the copy engine and the matrix units see this thread's writes to shared memory.
TSM_DEVICE void publish_shared_writes() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// A phase ends when the set number of threads has arrived and all expected bytes have landed.
struct Barrier {
    unsigned long long state;

    TSM_DEVICE void init(int arrivals) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(this)),
                     "r"(arrivals)
                     : "memory");
    }

    TSM_DEVICE void arrive() {
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(this))
                     : "memory");
    }

    TSM_DEVICE void arrive_expecting(int bytes) {
        asm volatile(
            "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
            "r"(bytes)
            : "memory");
    }

    // At this barrier's twin in a block of the cluster.
    TSM_DEVICE void arrive_in(unsigned rank) {
        asm volatile("{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
                     "mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(shared_address(this)),
                     "r"(rank)
                     : "memory");
    }

    // For the end of the phase with this parity. A new barrier counts as having ended an odd one.
    TSM_DEVICE void wait(unsigned parity) {
        asm volatile("{ .reg .pred ended; again:"
                     "mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1;"
                     "@!ended bra again; }" ::"r"(shared_address(this)),
                     "r"(parity)
                     : "memory");
    }
};

// For the thread that has called init(), before the block or cluster synchronises.
TSM_DEVICE void publish_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// A place in a ring of stages, and whether it has gone round an odd number of times.
template <int Stages> struct Cursor {
    unsigned stage = 0, parity = 0;

    TSM_DEVICE void advance() {
        if (++stage == Stages) stage = 0, parity ^= 1;
    }
};

TSM_DEVICE void prefetch_map(const tsm::tensor_map *map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
}

#define LOAD_BOX(variant, last_operands)                                                           \
    asm volatile(                                                                                  \
        "{ .reg .b64 evict_first; createpolicy.fractional.L2::evict_first.b64 evict_first;"        \
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes" variant      \
        " [%0], [%1, {%2, %3}], [%4]" last_operands "; }" ::"r"(shared_address(to)),               \
        "l"(map), "r"(col), "r"(row), "r"(shared_address(&landed)), "h"(ranks)                     \
        : "memory")

// Copies the map's box at (col, row) to shared memory, with zeros past the matrix's edge. With
// ToCluster it goes to that place and barrier in each block that has a bit in `ranks`.
template <bool ToCluster, bool Streaming>
TSM_DEVICE void load_box(void *to, const tsm::tensor_map *map, int col, int row, Barrier &landed,
                         unsigned short ranks) {
    if constexpr (ToCluster && Streaming)
        LOAD_BOX(".multicast::cluster.L2::cache_hint", ", %5, evict_first");
    else if constexpr (ToCluster)
        LOAD_BOX(".multicast::cluster", ", %5");
    else if constexpr (Streaming)
        LOAD_BOX(".L2::cache_hint", ", evict_first");
    else
        LOAD_BOX("", "");
}

// From one of a stack of matrices.
TSM_DEVICE void load_stacked_box(void *to, const tsm::tensor_map *map, int col, int row, int matrix,
                                 Barrier &landed) {
    asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(shared_address(to)),
                 "l"(map), "r"(col), "r"(row), "r"(matrix), "r"(shared_address(&landed))
                 : "memory");
}

// What lies past the matrix's edge is dropped.
TSM_DEVICE void store_box(const void *from, const tsm::tensor_map *map, int col, int row) {
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(map),
        "r"(col), "r"(row), "r"(shared_address(from))
        : "memory");
}

TSM_DEVICE void store_stacked_box(const void *from, const tsm::tensor_map *map, int col, int row,
                                  int matrix) {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];" ::"l"(
            map),
        "r"(col), "r"(row), "r"(matrix), "r"(shared_address(from))
        : "memory");
}

#define STORE_PIECE(variant)                                                                       \
    asm volatile("stmatrix.sync.aligned.m8n8.x4" variant                                           \
                 ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(half_row)),            \
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])                        \
                 : "memory")

// Each run of eight lanes names the half rows of one quarter of the piece.
template <bool Transposed, class Result>
TSM_DEVICE void store_piece(Result *half_row, const float *results) {
    const auto pairs =
        tsm::bit_cast<tsm::pack<unsigned, 4>>(tsm::from_floats<Result>(take<RESULTS>(results)));
    if constexpr (Transposed)
        STORE_PIECE(".trans");
    else
        STORE_PIECE("");
}

// A warp's way out for 16-bit results, 16 rows by up to 64 columns at a time, through Count boxes
// that it takes in turn.
template <class Result, int Count> struct Outbox {
    using Tray = Box<PIECE, Result>;

    Tray *boxes;
    unsigned turn = 0;

    // Calls ship(box) once the first `cols` columns of `results` are in it. Lane 0 may start a
    // store from there.
    template <class Ship> TSM_DEVICE void send(const float *results, int cols, Ship ship) {
        Tray &box = boxes[turn++ % Count];
        wait_until_read<Count - 1>();
#pragma unroll
        for (int col = 0; col < cols; col += PIECE)
            store_piece<false>(box.at(lane() % 16, col + lane() / 16 * 8), results + col / 2);
        publish_shared_writes();
        __syncwarp();
        ship(box);
        commit();
    }

    // The same for a warpgroup that has the transpose of `rows` rows by 64 columns, and whose
    // warps' boxes are consecutive. Each warp fills 16 columns of them all, and ships 16 rows. This
    // takes the barriers from 3 on.
    template <class Ship>
    TSM_DEVICE void send_transposed(const float *results, int rows, int warp, Ship ship) {
        const int place = warp % 4, barrier = 3 + warp / 4;
        Tray *box = boxes + turn++ % Count;
        wait_until_read<Count - 1>();
        sync_threads_at<WARPGROUP>(barrier);
#pragma unroll
        for (int row = 0; row < rows; row += PIECE) {
            Tray &target = box[(row / PIECE - place) * Count];
            const int col = place * PIECE + lane() / 8 % 2 * 8;
            store_piece<true>(target.at(lane() / 16 * 8 + lane() % 8, col), results + row / 2);
        }
        publish_shared_writes();
        sync_threads_at<WARPGROUP>(barrier);
        if (place * PIECE < rows) ship(*box);
        commit();
    }

    // By all but the latest Pending stores.
    template <int Pending = 0> TSM_DEVICE void wait_until_read() {
        if (lane() == 0)
            asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory");
        __syncwarp();
    }

    TSM_DEVICE void commit() {
        if (lane() == 0) asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    }
};

#endif

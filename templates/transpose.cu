// out[col][row] = in[row][col]. A block passes one tile through shared memory, so that it both
// reads and writes global memory along rows.
//
//   BLOCK                 threads in a block
//   TILE_ROWS, TILE_COLS  the tile, as it lies in `in`; a thin one suits a thin matrix
//   VEC                   floats in one access to global memory
//   PAD                   floats added to each row of the tile, against bank conflicts
//   SKEW                  if not 0, each column of the tile starts early, where `out` is aligned
//                         to so many floats, so that any `rows` writes whole sectors
//   BAND                  tiles that consecutive blocks take downwards before they move right
//   STREAM                1 tells the caches that the input is read only once
#include <tilesmith.cuh>

using Tile = float[SKEW + TILE_ROWS][TILE_COLS + PAD];

constexpr int SHARE = TILE_ROWS * TILE_COLS / BLOCK;
static_assert(SHARE % VEC == 0 && SHARE > 0, "threads must share the tile evenly");

struct Place {
    unsigned line, along;
};

// The tile as it lies in `in` or in `out`: lines of `length` floats, `pitch` apart.
struct Window {
    unsigned lines, length, pitch;
};

// A layout says where in the window the i-th float of the pack at `at` is, and where that pack lies
// in global memory. In this one, packs of Width lie wholly inside or outside lines of up to Length.
template <int Length, int Width> struct ByLine : Window {
    static constexpr int WIDTH = Width;

    TSM_DEVICE Place place(unsigned at, int i) const {
        return {at / Length, at % Length + i};
    }
    TSM_DEVICE bool holds(unsigned at) const {
        return at / Length < lines && at % Length < length;
    }
    TSM_DEVICE size_t offset(unsigned at) const {
        return (size_t)(at / Length) * pitch + at % Length;
    }
};

// For short lines that follow each other without a gap, so that a pack may span several.
struct Joined : Window {
    static constexpr int WIDTH = VEC;

    TSM_DEVICE Place place(unsigned at, int i) const {
        return {(at + i) / pitch, (at + i) % pitch};
    }
    TSM_DEVICE bool holds(unsigned at) const {
        return at < lines * pitch;
    }
    TSM_DEVICE size_t offset(unsigned at) const {
        return at;
    }
};

// From `in` to the tile.
template <class Layout> TSM_DEVICE void move(Tile &tile, const float *in, Layout layout) {
    constexpr int WIDTH = Layout::WIDTH, STEPS = SHARE / WIDTH;
    // All loads are issued before the first is waited for.
    tsm::pack<float, WIDTH> held[STEPS] = {};
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        const unsigned at = (step * BLOCK + threadIdx.x) * WIDTH;
        if (layout.holds(at)) held[step] = tsm::load<WIDTH, STREAM>(in + layout.offset(at));
    }
#pragma unroll
    for (int step = 0; step < STEPS; step++) {
        const unsigned at = (step * BLOCK + threadIdx.x) * WIDTH;
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            const Place place = layout.place(at, i);
            if (layout.holds(at)) tile[place.line][place.along] = held[step][i];
        }
    }
}

// From the tile to `out`.
template <class Layout> TSM_DEVICE void move(Tile &tile, float *out, Layout layout) {
    constexpr int WIDTH = Layout::WIDTH, STEPS = SHARE / WIDTH;
#pragma unroll 4
    for (int step = 0; step < STEPS; step++) {
        const unsigned at = (step * BLOCK + threadIdx.x) * WIDTH;
        if (!layout.holds(at)) continue;
        tsm::pack<float, WIDTH> column;
#pragma unroll
        for (int i = 0; i < WIDTH; i++) {
            const Place place = layout.place(at, i);
            column[i] = tile[place.along][place.line];
        }
        tsm::store(out + layout.offset(at), column);
    }
}

template <int Length, class Float>
TSM_DEVICE void move_in_best_layout(Tile &tile, Float *corner, Window window) {
    constexpr bool THIN = Length < 32;
    constexpr int WIDEST = Length < VEC ? 1 : VEC;
    if (WIDEST > 1 && tsm::is_aligned<VEC>(corner, window.pitch))
        move(tile, corner, ByLine<Length, WIDEST>{window});
    else if (THIN && window.length == window.pitch &&
             tsm::is_aligned<VEC>(corner, window.lines * window.pitch))
        move(tile, corner, Joined{window});
    else
        move(tile, corner, ByLine<Length, 1>{window});
}

#if SKEW

// The place that a thread takes in a line of Length floats, whose first has the address `start`, in
// floats. The threads are rotated so that all warps but one keep to one line of the cache.
template <unsigned Length> TSM_DEVICE unsigned rotated(unsigned start) {
    return (threadIdx.x - start % 32) % Length;
}

// The tile's first row is SKEW above its share of `in`, so that `top` wraps round in the first.
TSM_DEVICE void transpose_skewed(Tile &tile, float *out, const float *in, unsigned rows,
                                 unsigned cols, unsigned top, unsigned left) {
    constexpr unsigned HEIGHT = SKEW + TILE_ROWS, DOWN = BLOCK / TILE_COLS,
                       ACROSS = BLOCK / TILE_ROWS;
    static_assert(DOWN > 0 && ACROSS > 0 && HEIGHT % DOWN == 0, "threads must take whole lines");
    const bool is_inside = top < rows && rows - top >= HEIGHT && cols - left >= TILE_COLS;
    const auto for_each_float = [&](auto use) {
#pragma unroll
        for (unsigned step = 0; step < HEIGHT / DOWN; step++) {
            const unsigned row = step * DOWN + threadIdx.x / TILE_COLS;
            use(step, row,
                rotated<TILE_COLS>(unsigned((size_t)in / 4) + (top + row) * cols + left));
        }
    };
    float held[HEIGHT / DOWN];
    const auto load = [&](unsigned row, unsigned col) {
        return tsm::load<1, STREAM>(in + (size_t)(top + row) * cols + left + col)[0];
    };
    if (is_inside)
        for_each_float(
            [&](unsigned step, unsigned row, unsigned col) { held[step] = load(row, col); });
    else
        for_each_float([&](unsigned step, unsigned row, unsigned col) {
            held[step] = top + row < rows && left + col < cols ? load(row, col) : 0.0f;
        });
    for_each_float([&](unsigned step, unsigned row, unsigned col) { tile[row][col] = held[step]; });
    __syncthreads();
#pragma unroll 8
    for (unsigned step = 0; step < SHARE; step++) {
        const unsigned col = step * ACROSS + threadIdx.x / TILE_ROWS;
        const unsigned start = unsigned((size_t)out / 4) + (left + col) * rows + top + SKEW;
        const unsigned early = start % SKEW;
        const unsigned row = SKEW - early + rotated<TILE_ROWS>(start - early);
        if (is_inside || (top + row < rows && left + col < cols))
            out[(size_t)(left + col) * rows + (top + row)] = tile[row][col];
    }
}

#endif

TSM_KERNEL transpose(float *__restrict__ out, const float *__restrict__ in, int rows, int cols) {
    __shared__ Tile tile;
    const tsm::tile_index index =
        tsm::banded_tile<BAND>(blockIdx.x, tsm::ceil_div((unsigned)rows + SKEW, TILE_ROWS),
                               tsm::ceil_div(cols, TILE_COLS));
    const int top = (unsigned)index.down * TILE_ROWS - SKEW, left = index.across * TILE_COLS;
#if SKEW
    transpose_skewed(tile, out, in, rows, cols, top, left);
#else
    const unsigned height = min(rows - top, TILE_ROWS), width = min(cols - left, TILE_COLS);
    move_in_best_layout<TILE_COLS>(tile, in + (size_t)top * cols + left,
                                   {height, width, (unsigned)cols});
    __syncthreads();
    move_in_best_layout<TILE_ROWS>(tile, out + (size_t)left * rows + top,
                                   {width, height, (unsigned)rows});
#endif
}

// out[col][row] = in[row][col]. A block passes one tile through shared memory, so that it both
// reads and writes global memory along rows.
//
//   BLOCK                 threads in a block
//   TILE_ROWS, TILE_COLS  the tile, as it lies in `in`; a thin one suits a thin matrix
//   VEC                   floats in one access to global memory
//   PAD                   floats added to each row of the tile, against bank conflicts
//   SKEW                  if not 0, each column of the tile starts up to so many floats early,
//   where
//                         `out` is aligned to as many, so that any `rows` writes whole sectors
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
    constexpr int WIDTH = Layout::WIDTH;
    constexpr int STEPS = tsm::ceil_div((SKEW + TILE_ROWS) * TILE_COLS, BLOCK * WIDTH);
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

// From the tile to `out`, each line from the last aligned float that is not after `start`. Lanes
// are rotated along the line, so that all of its warps but one write a whole line of the cache.
TSM_DEVICE void move_skewed(Tile &tile, float *out, Window window, unsigned start) {
    constexpr unsigned CACHE_LINE = 32;
    const unsigned first = (size_t)out / sizeof(float) + start;
#pragma unroll 8
    for (int step = 0; step < SHARE; step++) {
        const unsigned at = step * BLOCK + threadIdx.x, line = at / TILE_ROWS;
        const unsigned address = first + line * window.pitch, early = address & (SKEW - 1);
        const unsigned along = start - early + (at - (address - early) % CACHE_LINE) % TILE_ROWS;
        const float value = tile[min(along, SKEW + TILE_ROWS - 1u)][line];
        if (line < window.lines && along < window.length)
            out[(size_t)line * window.pitch + along] = value;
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

TSM_KERNEL transpose(float *__restrict__ out, const float *__restrict__ in, int rows, int cols) {
    __shared__ Tile tile;
    const tsm::tile_index index =
        tsm::banded_tile<BAND>(blockIdx.x, tsm::ceil_div((unsigned)rows + SKEW, TILE_ROWS),
                               tsm::ceil_div(cols, TILE_COLS));
    const unsigned above = index.down > 0 ? SKEW : 0;
    const int top = (unsigned)index.down * TILE_ROWS - above, left = index.across * TILE_COLS;
    const unsigned height = min(rows - top, int(above + TILE_ROWS)),
                   width = min(cols - left, TILE_COLS);
    move_in_best_layout<TILE_COLS>(tile, in + (size_t)top * cols + left,
                                   {height, width, (unsigned)cols});
    __syncthreads();
    float *corner = out + (size_t)left * rows + top;
    if constexpr (SKEW > 0)
        move_skewed(tile, corner, {width, height, (unsigned)rows}, above);
    else
        move_in_best_layout<TILE_ROWS>(tile, corner, {width, height, (unsigned)rows});
}

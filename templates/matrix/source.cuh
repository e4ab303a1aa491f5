// An operand in global memory.
#ifndef TILESMITH_MATRIX_SOURCE_CUH
#define TILESMITH_MATRIX_SOURCE_CUH

#include "layout.cuh"

struct Source {
    const Element *start;
    unsigned rows, depths;

    // Past the last row it repeats that row, whose products are never used.
    TSM_DEVICE const Element *at(unsigned row, unsigned depth) const {
        return start + (size_t)min(row, rows - 1) * depths + depth;
    }

    // A pack at any alignment, with zeros past the row's end.
    template <int Width = PACK>
    TSM_DEVICE tsm::pack<Element, Width> gather(unsigned row, unsigned depth) const {
        const Element *address = at(row, depth);
        if (depth + Width <= depths) return tsm::load_unaligned<Width>(address);
        tsm::pack<Element, Width> values = {};
#pragma unroll
        for (int i = 0; i < Width; i++)
            if (depth + i < depths) values[i] = address[i];
        return values;
    }
};

#endif

// Part of <tilesmith.cuh>: accesses of up to 16 bytes a thread, and the order of a grid's tiles.
#ifndef TILESMITH_MEMORY_CUH
#define TILESMITH_MEMORY_CUH

namespace tsm {

// Count elements that move as one access. Count is a power of two.
template <class Element, int Count>
struct alignas(sizeof(Element) * Count < 16 ? sizeof(Element) * Count : 16) pack {
    Element items[Count];

    TSM_DEVICE Element &operator[](int position) {
        return items[position];
    }
    TSM_DEVICE const Element &operator[](int position) const {
        return items[position];
    }
};

template <class Target, class Source> TSM_DEVICE Target bit_cast(const Source &original) {
    static_assert(sizeof(Target) == sizeof(Source), "bit_cast needs types of one size");
    Target converted;
#ifdef TSM_TARGET_CUDA
    memcpy(&converted, &original, sizeof converted);
#else
    __builtin_memcpy(&converted, &original, sizeof converted);
#endif
    return converted;
}

// Whether packs may be used on every row of a matrix whose rows are `row_pitch` elements apart.
template <int Count, class Element>
TSM_DEVICE bool is_aligned(const Element *address, long long row_pitch = 0) {
    return Count == 1 ||
           ((unsigned long long)address % (sizeof(Element) * Count) == 0 && row_pitch % Count == 0);
}

namespace detail {

// The built-in type of each size, for which the compilers emit a single instruction.
template <int Bytes> struct word;
template <> struct word<1> { using type = unsigned char; };
template <> struct word<2> { using type = unsigned short; };
template <> struct word<4> { using type = unsigned; };
#ifdef TSM_TARGET_HIP
template <> struct word<8> { using type = unsigned __attribute__((ext_vector_type(2))); };
template <> struct word<16> { using type = unsigned __attribute__((ext_vector_type(4))); };
#else
template <> struct word<8> { using type = uint2; };
template <> struct word<16> { using type = uint4; };
#endif

// A CPU forgives the misaligned access that a GPU faults on, and would hide it from `check`.
template <int Count, class Element> TSM_DEVICE void require_aligned(const Element *address) {
#ifdef TSM_TARGET_CPU
    if (!is_aligned<Count>(address)) __builtin_trap();
#endif
}

} // namespace detail

// `Streaming` is for global memory that is touched once: the caches evict it first.
template <int Count, bool Streaming = false, class Element>
TSM_DEVICE pack<Element, Count> load(const Element *address) {
    using Word = typename detail::word<sizeof(Element) * Count>::type;
    detail::require_aligned<Count>(address);
    const Word *as_word = reinterpret_cast<const Word *>(address);
#if defined(TSM_TARGET_CUDA)
    if constexpr (Streaming) return bit_cast<pack<Element, Count>>(__ldcs(as_word));
#elif defined(TSM_TARGET_HIP)
    if constexpr (Streaming)
        return bit_cast<pack<Element, Count>>(__builtin_nontemporal_load(as_word));
#endif
    const Word loaded = *as_word;
    return bit_cast<pack<Element, Count>>(loaded);
}

// NVIDIA's assembler saves registers by delaying a load of read-only memory to its use, even past a
// barrier. This one stays before the barrier.
template <int Count, class Element>
TSM_DEVICE pack<Element, Count> load_early(const Element *address) {
#ifdef TSM_TARGET_CUDA
    using Word = typename detail::word<sizeof(Element) * Count>::type;
    return bit_cast<pack<Element, Count>>(__ldca(reinterpret_cast<const Word *>(address)));
#else
    return load<Count>(address);
#endif
}

template <bool Streaming = false, class Element, int Count>
TSM_DEVICE void store(Element *address, const pack<Element, Count> &elements) {
    using Word = typename detail::word<sizeof(Element) * Count>::type;
    detail::require_aligned<Count>(address);
    Word *as_word = reinterpret_cast<Word *>(address);
#if defined(TSM_TARGET_CUDA)
    if constexpr (Streaming) return __stcs(as_word, bit_cast<Word>(elements));
#elif defined(TSM_TARGET_HIP)
    if constexpr (Streaming) return __builtin_nontemporal_store(bit_cast<Word>(elements), as_word);
#endif
    *as_word = bit_cast<Word>(elements);
}

// A pack from an address that is aligned only to its elements. It touches no byte outside the pack.
template <int Count, class Element>
TSM_DEVICE pack<Element, Count> load_unaligned(const Element *address) {
    if constexpr (sizeof(Element) == 2 && Count >= 4) {
        // Whole words from the middle, and one element from each end if those straddle words.
        const auto *halves = reinterpret_cast<const unsigned short *>(address);
        const unsigned odd = (unsigned long long)address / 2 % 2;
        const auto *middle = reinterpret_cast<const unsigned *>(halves + odd);
        pack<unsigned, Count / 2> words;
#pragma unroll
        for (int at = 0; at < Count / 2 - 1; at++) words[at] = middle[at];
        words[Count / 2 - 1] = odd ? halves[Count - 1] : middle[Count / 2 - 1];
        if (odd) {
#pragma unroll
            for (int at = Count / 2 - 1; at > 0; at--)
                words[at] = words[at] << 16 | words[at - 1] >> 16;
            words[0] = words[0] << 16 | halves[0];
        }
        return bit_cast<pack<Element, Count>>(words);
    } else {
        pack<Element, Count> elements;
#pragma unroll
        for (int at = 0; at < Count; at++) elements[at] = address[at];
        return elements;
    }
}

// Stores the elements that come before a row's end, `room` elements on. With `aligned`, the address
// and the row's end must both be aligned to the pack.
template <class Element, int Count>
TSM_DEVICE void store_clipped(Element *address, const pack<Element, Count> &elements, int room,
                              bool aligned) {
    if (aligned) {
        if (room > 0) store(address, elements);
        return;
    }
#pragma unroll
    for (int at = 0; at < Count; at++)
        if (at < room) address[at] = elements[at];
}

#ifdef TSM_TARGET_CUDA
// A pointer to shared memory, as PTX instructions take it.
TSM_DEVICE unsigned shared_address(const void *pointer) {
    return (unsigned)__cvta_generic_to_shared(pointer);
}
#endif

// Starts a copy of 4, 8 or 16 bytes from global to shared memory, or of zeros where not `wanted`;
// the source must be a valid address either way. Before Ampere, and on AMD, it is done on return.
template <int Count, bool Streaming = false, class Element>
TSM_DEVICE void copy_async(Element *to_shared, const Element *from_global, bool wanted = true) {
#ifdef TSM_HAS_AMPERE
    constexpr int byte_count = sizeof(Element) * Count;
    const unsigned target = shared_address(to_shared);
    if constexpr (byte_count == 16 && Streaming)
        asm volatile(
            "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
            "cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2, policy; }" ::"r"(target),
            "l"(from_global), "r"(wanted ? 16 : 0));
    else if constexpr (byte_count == 16) // only this size can bypass the first-level cache
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target),
                     "l"(from_global), "r"(wanted ? 16 : 0));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(target),
                     "l"(from_global), "n"(byte_count), "r"(wanted ? byte_count : 0));
#else
    store(to_shared, wanted ? load<Count, Streaming>(from_global) : pack<Element, Count>{});
#endif
}

// Closes the group of copies that this thread has started since the last call.
TSM_DEVICE void commit_copies() {
#ifdef TSM_HAS_AMPERE
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// Waits until no more than this thread's latest Pending groups are unfinished.
template <int Pending> TSM_DEVICE void wait_for_copies() {
#ifdef TSM_HAS_AMPERE
    asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

// A spec's `tensor_map` argument, declared as `TSM_TENSOR_MAP name`. It is all zero where the
// device has no bulk copy engine, or the buffer's rows are not aligned to 16 bytes.
struct alignas(64) tensor_map {
    unsigned char opaque[128];
};

#ifdef TSM_TARGET_CUDA
#define TSM_TENSOR_MAP const __grid_constant__ tsm::tensor_map
#else
#define TSM_TENSOR_MAP const tsm::tensor_map
#endif

// For a dividend of at least 0. It cannot overflow.
template <class Integer> TSM_DEVICE constexpr Integer ceil_div(Integer dividend, int divisor) {
    return dividend / divisor + (dividend % divisor != 0);
}

// An MI300X deals consecutive blocks to its eight dies in turn, and each die has a cache of its
// own. This renumbers a grid's blocks so that those of one die are consecutive.
template <int Dies> TSM_DEVICE unsigned block_by_die() {
    const unsigned die = blockIdx.x % Dies, longer_dies = gridDim.x % Dies;
    return die * (gridDim.x / Dies) + (die < longer_dies ? die : longer_dies) + blockIdx.x / Dies;
}

struct tile_index {
    int down, across;
};

// Numbers a matrix's tiles in bands that are Band tiles high, column by column within a band, so
// that blocks which run together touch memory which lies together. A Band of 1 is row by row.
template <int Band>
TSM_DEVICE tile_index banded_tile(unsigned ordinal, unsigned tiles_down, unsigned tiles_across) {
    const unsigned band_top = ordinal / tiles_across / Band * Band;
    const unsigned in_band = ordinal - band_top * tiles_across;
    const unsigned band_height =
        Band > 1 && tiles_down - band_top < Band ? tiles_down - band_top : Band;
    return {int(band_top + in_band % band_height), int(in_band / band_height)};
}

} // namespace tsm

#endif

// Asynchronous copies for AMD and the cpu device. Each is done before its call returns, which is
// one of the orders that CUDA allows.
// clang-format off

// One thread's share of a copy that `threads` make together.
TSM_INLINE void tsm_copy_share(void *to, const void *from, size_t bytes, size_t rank, size_t threads) {
    typedef unsigned __attribute__((may_alias)) word;
    if (((size_t)to | (size_t)from | bytes) % sizeof(word) == 0)
        for (size_t i = rank; i < bytes / sizeof(word); i += threads)
            ((word *)to)[i] = ((const word *)from)[i];
    else
        for (size_t i = rank; i < bytes; i += threads) ((char *)to)[i] = ((const char *)from)[i];
}

TSM_INLINE void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    __builtin_memcpy(__builtin_assume_aligned(to, 4), __builtin_assume_aligned(from, 4), bytes - zeros);
    __builtin_memset((char *)to + bytes - zeros, 0, zeros);
}
TSM_INLINE void __pipeline_commit() {}
TSM_INLINE void __pipeline_wait_prior(size_t) {}
// clang-format on

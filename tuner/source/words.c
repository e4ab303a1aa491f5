#include "tuner/source/words.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "tuner/base/status.h"

static const struct {
    uint32_t traits;
    const char *words;
} vocabulary[] = {
    {TSM_IS_KEYWORD,
     "and break case catch continue default delete do else false for goto if namespace new not "
     "nullptr operator or return switch template this throw true try typedef using while xor "
     "bitand bitor compl final override concept static_assert"},
    {TSM_IS_KEYWORD | TSM_IS_TYPE,
     "auto bool char double float int long short signed unsigned void"},
    {TSM_IS_KEYWORD | TSM_IS_QUALIFIER,
     "class const enum explicit extern friend inline mutable register static struct thread_local "
     "typename union virtual volatile __restrict __restrict__ __forceinline__ __noinline__ "
     "__inline__ __host__ __grid_constant__ __extension__"},
    {TSM_IS_KEYWORD | TSM_IS_QUALIFIER | TSM_IS_DEVICE,
     "__device__ __global__ __constant__ __shared__ __managed__ constexpr consteval"},
    {TSM_IS_KEYWORD | TSM_IS_ATTRIBUTE,
     "__attribute__ __attribute __declspec alignas __align__ __builtin_align__ __launch_bounds__ "
     "__maxnreg__ __cluster_dims__ __block_size__ decltype typeof __typeof__ sizeof alignof "
     "noexcept requires _Pragma __pragma asm __asm__ __asm"},
    {TSM_IS_KEYWORD | TSM_IS_ACCESS, "public protected private"},
    {TSM_IS_LIBRARY, "std cub cuda nv nvcuda wmma cooperative_groups cute cutlass hipcub rocprim "
                     "rocwmma ck ck_tile"},
    {TSM_IS_ABSENT, "pybind11 py boost"},
    {TSM_IS_ABSENT | TSM_IS_TORCH, "at c10 torch"},
    {TSM_IS_TORCH_TYPE,
     "Half BFloat16 acc_type opmath_type numeric_limits DefaultPtrTraits RestrictPtrTraits "
     "TensorAccessor GenericPackedTensorAccessor PackedTensorAccessor PackedTensorAccessor32 "
     "PackedTensorAccessor64 Float8_e4m3fn Float8_e5m2 Float8_e4m3fnuz Float8_e5m2fnuz"},
    {TSM_IS_HOST_STD,
     "string string_view wstring to_string vector map multimap unordered_map set unordered_set "
     "list deque queue stack ostream istream ofstream ifstream fstream stringstream ostringstream "
     "istringstream cout cerr cin endl unique_ptr shared_ptr make_unique make_shared function "
     "mutex thread chrono filesystem hash exception runtime_error invalid_argument mt19937 "
     "random_device device_vector host_vector device_ptr"},
    {TSM_IS_HOST_CALL, "FILE fopen fprintf sprintf snprintf fflush stderr stdout exit abort rand "
                       "srand getenv gettimeofday cout cerr throw try hipLaunchKernelGGL"},
    {TSM_IS_HOOK, "begin end get swap"},
    {TSM_IS_HOST_PRAGMA, "omp acc comment warning message region endregion"},
    {TSM_IS_STEERING, "NDEBUG"},
};

static bool starts_with_any(const char *text, const char *prefixes) {
    size_t length;
    for (const char *next = prefixes; (next = tsm_next_name(next, &length)); next += length)
        if (*text == *next && strncmp(text, next, length) == 0) return true;
    return false;
}

/* Such as cudaMalloc, hipStream_t and cublasSgemm. */
static bool is_runtime_name(const char *text) {
    if (starts_with_any(text, "cublas cudnn cufft cusparse cusolver nccl hipblas rocblas MPI_"))
        return true;
    if (starts_with_any(text, "cudaTextureObject cudaSurfaceObject hipThread hipBlock hipGrid"))
        return false;
    return (strncmp(text, "cuda", 4) == 0 && isupper((unsigned char)text[4])) ||
           (strncmp(text, "hip", 3) == 0 && isupper((unsigned char)text[3]));
}

static uint32_t traits_of(const char *text, size_t length) {
    if (isdigit((unsigned char)text[text[0] == '.'])) return TSM_IS_NUMBER;
    if (memchr(text, '"', length) || memchr(text, '\'', length)) return TSM_IS_STRING;
    if (!tsm_is_name_character(text[0])) return 0;
    uint32_t traits = TSM_IS_NAME;
    if (is_runtime_name(text)) traits |= TSM_IS_HOST_CALL;
    if (starts_with_any(
            text,
            "__ _CG_ _CCCL_ _LIBCUDACXX_ CUB_ THRUST_ CUTE_ CUTLASS_ CCCL_ LIBCUDACXX_ HIP_ENABLE "
            "HIP_DISABLE HIP_NO_ HIPCUB_ ROCPRIM_ ROCWMMA_ CK_ CUDA_NO_"))
        traits |= TSM_IS_STEERING;
    /* Libraries spell __device__ as CUTE_DEVICE, C10_HOST_DEVICE and the like. */
    if (length > 7 && strcmp(text + length - 7, "_DEVICE") == 0) traits |= TSM_IS_DEVICE;
    return traits;
}

static uint32_t *slot_of(const tsm_word_table *table, const char *text, size_t length) {
    for (size_t i = XXH3_64bits(text, length);; i++) {
        uint32_t *slot = &table->slots[i & (table->slot_count - 1)];
        if (!*slot) return slot;
        const tsm_word *word = &table->all.items[*slot];
        if (word->length == length && memcmp(word->text, text, length) == 0) return slot;
    }
}

static bool grow_slots(tsm_word_table *table) {
    const size_t count = table->slot_count ? 4 * table->slot_count : 4096;
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots) return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = count;
    for (uint32_t i = 1; i < table->all.count; i++)
        *slot_of(table, table->all.items[i].text, table->all.items[i].length) = i;
    return true;
}

uint32_t tsm_word_find(const tsm_word_table *table, const char *text, size_t length) {
    return *slot_of(table, text, length);
}

uint32_t tsm_word_add(tsm_word_table *table, const char *text, size_t length) {
    if (2 * table->all.count >= table->slot_count && !grow_slots(table)) return 0;
    uint32_t *slot = slot_of(table, text, length);
    if (*slot) return *slot;
    const char *kept = tsm_arena_text(&table->arena, text, length);
    if (!kept) return 0;
    const tsm_word word = {kept, (uint32_t)length, traits_of(kept, length)};
    if (!TSM_APPEND(table->all, word)) return 0;
    *slot = (uint32_t)table->all.count - 1;
    return *slot;
}

const char *tsm_next_name(const char *text, size_t *length) {
    while (*text && !tsm_is_name_character(*text)) text++;
    *length = 0;
    while (tsm_is_name_character(text[*length])) ++*length;
    return *length ? text : NULL;
}

bool tsm_text_has_name(const char *text, const char *name) {
    const size_t length = strlen(name);
    for (const char *next = text; length && (next = strstr(next, name)); next++)
        if ((next == text || !tsm_is_name_character(next[-1])) &&
            !tsm_is_name_character(next[length]))
            return true;
    return false;
}

bool tsm_word_table_open(tsm_word_table *table) {
#define TSM_WORD_ROW(name, text) text,
    static const char *const fixed[] = {TSM_FIXED_WORDS(TSM_WORD_ROW)};
#undef TSM_WORD_ROW
    *table = (tsm_word_table){0};
    if (!TSM_APPEND(table->all, (tsm_word){""})) return false;
    for (int i = 1; i <= TSM_WORD_LAST_CHARACTER; i++)
        if (!tsm_word_add(table, &(char){(char)i}, 1)) return false;
    for (size_t i = 0; i < TSM_COUNT(fixed); i++)
        if (!tsm_word_add(table, fixed[i], strlen(fixed[i]))) return false;
    for (size_t i = 0; i < TSM_COUNT(vocabulary); i++) {
        size_t length;
        for (const char *next = vocabulary[i].words; (next = tsm_next_name(next, &length));
             next += length) {
            const uint32_t word = tsm_word_add(table, next, length);
            if (!word) return false;
            table->all.items[word].traits |= vocabulary[i].traits;
        }
    }
    return true;
}

void tsm_word_table_free(tsm_word_table *table) {
    tsm_arena_free(&table->arena);
    free(table->all.items);
    free(table->slots);
}

/* The paths that a repeated lookup takes. They have about 60 cycles, so they are written to stay in
 * registers, and call nothing that they can avoid. */
#include <string.h>

#include "db/checksum.h"
#include "db/runtime/search.h"

#define INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define APART static __attribute__((noinline, cold))

INLINE uint64_t hash_add(uint64_t hash, uint64_t value) {
    return (hash + value) * 0x9e3779b97f4a7c15u;
}

/* A product's high bits depend on all of its factors' bits; the low ones do not. */
INLINE uint64_t hash_finish(uint64_t hash) {
    return hash >> 36;
}

INLINE tsm_result conclude(const tsm_store *store, _Atomic uint64_t *misses, uint32_t match,
                           bool wants_default) {
    if (store->counts_misses && match != TSM_MATCH_EXACT && !wants_default)
        atomic_fetch_add_explicit(misses, 1, memory_order_relaxed);
    return match == TSM_MATCH_NONE ? TSM_NO_MATCH : TSM_SUCCESS;
}

/* The shape and the compute units are left in the record, to which `internal.remembered` points. */
INLINE tsm_result recall(const tsm_store *store, tsm_memo_record *record, bool wants_default,
                         tsm_choice *choice) {
    memcpy(choice, &record->choice, offsetof(tsm_choice, internal.shape));
    memcpy(&choice->is_plain, &record->choice.is_plain,
           offsetof(tsm_choice, internal_compute_units) - offsetof(tsm_choice, is_plain));
    return conclude(store, &record->misses, record->choice.match, wants_default);
}

static tsm_result ask_first(const tsm_store *store, const tsm_digest *digest,
                            const tsm_question *question, tsm_choice *choice) {
    if (!tsm_question_is_sound(question)) return TSM_BAD_ARGUMENT;
    tsm_index *index = atomic_load_explicit(&store->index, memory_order_acquire);
    tsm_search_index(index, question, choice);
    tsm_memo_record *record =
        tsm_memo_add(&index->memo, digest, question, &store->literals, choice);
    const size_t kind = choice->match == TSM_MATCH_NEAREST ? TSM_MATCH_NEAREST : TSM_MATCH_NONE;
    return conclude(store, record ? &record->misses : &index->memo.unrecorded[kind], choice->match,
                    question->wants_default);
}

/* ---- By name ---- */

/* A record holds a literal by its address. Other names and words are a few letters long, where
 * straight code is quicker than a call or a loop. */
INLINE bool is_same_word(const char *kept, const char *given) {
    if (kept == given) return true;
    if (UNLIKELY(!given)) return false;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        if (UNLIKELY(kept[i] != given[i])) return false;
        if (!kept[i]) return true;
    }
    for (size_t i = 8; kept[i] == given[i]; i++)
        if (!kept[i]) return true;
    return false;
}

/* The two ends of the name may overlap, so that nothing past it is read. */
INLINE tsm_digest digest_of_name(const char *kernel) {
    const size_t length = strlen(kernel);
    tsm_digest digest = {.kind = length << 8};
    if (length >= 8) {
        memcpy(&digest.head, kernel, 8);
        memcpy(&digest.tail, kernel + length - 8, 8);
        if (length > 16) digest.hash = tsm_checksum(0, kernel + 8, length - 16);
    } else {
        for (size_t i = 0; i < length; i++)
            digest.head = digest.head << 8 | (unsigned char)kernel[i];
    }
    return digest;
}

/* Two letters stand for a word: the rare collision costs only one more comparison. */
INLINE tsm_digest digest_of(const tsm_store *store, tsm_question question) {
    tsm_digest digest = tsm_is_literal(&store->literals, question.kernel)
                            ? (tsm_digest){.head = (uintptr_t)question.kernel}
                            : digest_of_name(question.kernel);
    uint64_t hash = digest.hash + (uintptr_t)question.gpu;
    for (size_t i = 0; i < question.count; i++) {
        const char *word = question.shape[i].word;
        hash = hash_add(hash, !word ? question.shape[i].value : *word ? *word * 256 + word[1] : 0);
    }
    digest.hash = hash_finish(hash_add(hash ^ digest.head, digest.tail ^ digest.tail >> 32));
    digest.kind |= question.count << 2 | question.wants_default << 1 | 1;
    return digest;
}

INLINE bool answers(const tsm_memo_record *record, tsm_digest digest, tsm_question question) {
    if (record->digest.head != digest.head || record->digest.tail != digest.tail ||
        record->digest.kind != digest.kind || record->question.gpu != question.gpu)
        return false;
    for (size_t i = 0; i < question.count; i++) {
        const tsm_extent *a = &record->shape[i], *b = &question.shape[i];
        if (UNLIKELY(!is_same_word(a->name, b->name))) return false;
        if (UNLIKELY(a->word) ? !is_same_word(a->word, b->word)
                              : UNLIKELY(b->word || a->value != b->value))
            return false;
    }
    return digest.kind >> 8 <= 16 || !strcmp(record->question.kernel, question.kernel);
}

APART tsm_result ask_first_by_name(const tsm_store *store, const char *kernel, const tsm_gpu *gpu,
                                   const tsm_extent *shape, size_t count, bool wants_default,
                                   tsm_choice *choice) {
    const tsm_question question = {kernel, gpu, shape, count, wants_default};
    const tsm_digest digest = digest_of(store, question);
    return ask_first(store, &digest, &question, choice);
}

INLINE tsm_result ask(const tsm_store *store, tsm_question question, tsm_choice *choice) {
    if (!store || !question.kernel || !choice || (!question.shape && question.count) ||
        question.count > TSM_MAX_DIMENSIONS)
        return TSM_BAD_ARGUMENT;
    const tsm_digest digest = digest_of(store, question);
    const tsm_memo *memo = &atomic_load_explicit(&store->index, memory_order_acquire)->memo;
    for (uint64_t place = digest.hash; place < digest.hash + TSM_MEMO_PROBES; place++) {
        tsm_memo_record *record =
            atomic_load_explicit(tsm_memo_slot(memo, place), memory_order_acquire);
        if (!record) break;
        if (answers(record, digest, question))
            return recall(store, record, question.wants_default, choice);
    }
    return ask_first_by_name(store, question.kernel, question.gpu, question.shape, question.count,
                             question.wants_default, choice);
}

tsm_result tsm_lookup(const tsm_store *store, const char *kernel, const tsm_gpu *gpu,
                      const tsm_extent *shape, size_t count, tsm_choice *choice) {
    return ask(store, (tsm_question){kernel, gpu, shape, count, false}, choice);
}

tsm_result tsm_lookup_default(const tsm_store *store, const char *kernel, const tsm_gpu *gpu,
                              const tsm_extent *shape, size_t count, tsm_choice *choice) {
    return ask(store, (tsm_question){kernel, gpu, shape, count, true}, choice);
}

/* ---- Prepared ---- */

APART tsm_result ask_first_prepared(const tsm_query *query, const int64_t *numbers, uint64_t hash,
                                    tsm_choice *choice) {
    tsm_extent shape[TSM_MAX_DIMENSIONS];
    tsm_question question = query->question;
    question.shape = memcpy(shape, query->shape, question.count * sizeof *shape);
    for (size_t i = 0; i < query->number_count; i++) shape[i].value = numbers[i];
    return ask_first(query->store, &(tsm_digest){hash, (uintptr_t)query}, &question, choice);
}

tsm_result tsm_query_lookup(const tsm_query *query, const int64_t *numbers, tsm_choice *choice) {
    if (!query || !choice || (!numbers && query->number_count)) return TSM_BAD_ARGUMENT;
    const size_t count = query->number_count;
    uint64_t hash = query->seed;
    for (size_t i = 0; i < count; i++) hash = hash_add(hash, (uint64_t)numbers[i]);
    hash = hash_finish(hash);
    const tsm_memo *memo = &atomic_load_explicit(&query->store->index, memory_order_acquire)->memo;
    for (uint64_t place = hash; place < hash + TSM_MEMO_PROBES; place++) {
        tsm_memo_record *record =
            atomic_load_explicit(tsm_memo_slot(memo, place), memory_order_acquire);
        if (!record) break;
        if (record->digest.head != (uintptr_t)query || record->digest.kind) continue;
        size_t same = 0;
        while (same < count && record->shape[same].value == numbers[same]) same++;
        if (same == count) return recall(query->store, record, false, choice);
    }
    return ask_first_prepared(query, numbers, hash, choice);
}

/* Remembers each question's answer, so that asking again costs a hash and a comparison. A record is
 * written once, into memory set aside beforehand, and published by one atomic exchange: no thread
 * ever waits or allocates. When the memory is used up, further questions are simply not kept. */
#ifndef TSM_RUNTIME_MEMO_H
#define TSM_RUNTIME_MEMO_H

#include <stdatomic.h>
#include <stdbool.h>

#include "db/runtime/include/tilesmith.h"
#include "db/runtime/literals.h"

enum { TSM_MEMO_PROBES = 64 };

typedef struct tsm_question {
    const char *kernel;
    const tsm_gpu *gpu;
    const tsm_extent *shape;
    size_t count;
    bool wants_default;
} tsm_question;

/* What is compared before a question's strings. For a prepared query `head` is its address and
 * `kind` is 0. Otherwise `head` and `tail` are the ends of the kernel's name, and so the whole of a
 * short one, and `kind` holds its length, the count of extents and the wish for a default. A name
 * that is a literal has its address in `head`, and 0 for its length. */
typedef struct tsm_digest {
    uint64_t hash, head, tail, kind;
} tsm_digest;

typedef struct tsm_memo_record {
    tsm_choice choice;
    tsm_question question;   /* it points into the record, or at literals */
    _Atomic uint64_t misses; /* counted only on request */
    tsm_digest digest;
    tsm_extent shape[];
} tsm_memo_record;

typedef struct tsm_memo {
    _Atomic(tsm_memo_record *) *slots;
    size_t slot_count; /* a power of two */
    char *pool;
    size_t pool_size;
    char apart[64]; /* keeps the counters off the cache line that every lookup reads */
    atomic_size_t pool_used;
    _Atomic uint64_t unrecorded[TSM_MATCH_NEAREST + 1]; /* misses that found no room, by match */
} tsm_memo;

/* Has room for about 16,000 questions more than there are winners. */
bool tsm_memo_create(tsm_memo *memo, size_t winner_count);
void tsm_memo_free(tsm_memo *memo);

/* Returns the question's record, which another thread may have added first, or NULL if there is no
 * room.
 */
tsm_memo_record *tsm_memo_add(tsm_memo *memo, const tsm_digest *digest,
                              const tsm_question *question, const tsm_literals *literals,
                              const tsm_choice *choice);

static inline _Atomic(tsm_memo_record *) *tsm_memo_slot(const tsm_memo *memo, uint64_t position) {
    return &memo->slots[position & (memo->slot_count - 1)];
}

/* The bytes that a copy of the question's extents and strings takes. */
size_t tsm_question_size(const tsm_question *question);

/* Copies them to `room`, but for the literals, and returns a question that points there. */
tsm_question tsm_question_copy(const tsm_question *question, const tsm_literals *literals,
                               tsm_extent *room);

bool tsm_question_equals(const tsm_question *a, const tsm_question *b);

/* Whether nothing is NULL, and there are not too many extents. */
bool tsm_question_is_sound(const tsm_question *question);
#define TSM_UNSOUND_QUESTION "a pointer is NULL, or the shape has more than 16 values"

#endif

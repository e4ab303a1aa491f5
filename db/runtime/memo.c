#include "db/runtime/memo.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/operation/formula.h"

enum { SPARE_RECORDS = 16384, TYPICAL_RECORD_BYTES = 512 };

bool tsm_memo_create(tsm_memo *memo, size_t winner_count) {
    const size_t records = winner_count + SPARE_RECORDS;
    for (memo->slot_count = 1; memo->slot_count < records * 3 / 2;) memo->slot_count *= 2;
    memo->pool_size = records * TYPICAL_RECORD_BYTES;
    memo->slots = calloc(memo->slot_count, sizeof *memo->slots);
    memo->pool = malloc(memo->pool_size); /* its pages take memory only once they are written */
    return memo->slots && memo->pool;
}

void tsm_memo_free(tsm_memo *memo) {
    free((void *)memo->slots);
    free(memo->pool);
}

static tsm_memo_record *take_room(tsm_memo *memo, size_t size) {
    size += -size % alignof(tsm_memo_record);
    if (atomic_load_explicit(&memo->pool_used, memory_order_relaxed) + size > memo->pool_size)
        return NULL;
    const size_t start = atomic_fetch_add_explicit(&memo->pool_used, size, memory_order_relaxed);
    return start + size > memo->pool_size ? NULL : (void *)(memo->pool + start);
}

tsm_memo_record *tsm_memo_add(tsm_memo *memo, const tsm_digest *digest,
                              const tsm_question *question, const tsm_literals *literals,
                              const tsm_choice *choice) {
    tsm_memo_record *record = take_room(memo, sizeof *record + tsm_question_size(question));
    if (!record) return NULL;
    record->choice = *choice;
    record->choice.internal.remembered = &record->choice;
    record->question = tsm_question_copy(question, literals, record->shape);
    record->digest = *digest;
    atomic_init(&record->misses, 0);
    for (size_t probe = 0; probe < TSM_MEMO_PROBES; probe++) {
        tsm_memo_record *found = NULL;
        if (atomic_compare_exchange_strong(tsm_memo_slot(memo, digest->hash + probe), &found,
                                           record))
            return record;
        if (!memcmp(&found->digest, digest, sizeof *digest) &&
            tsm_question_equals(&found->question, question))
            return found;
    }
    return NULL;
}

size_t tsm_question_size(const tsm_question *question) {
    size_t size = strlen(question->kernel) + 1;
    for (size_t i = 0; i < question->count; i++) {
        const tsm_extent *extent = &question->shape[i];
        size += sizeof *extent + strlen(extent->name) + 1;
        if (extent->word) size += strlen(extent->word) + 1;
    }
    return size;
}

static const char *keep_text(const tsm_literals *literals, char **next, const char *text) {
    if (!text || tsm_is_literal(literals, text)) return text;
    char *kept = *next;
    *next = stpcpy(kept, text) + 1;
    return kept;
}

tsm_question tsm_question_copy(const tsm_question *question, const tsm_literals *literals,
                               tsm_extent *room) {
    char *next = (char *)&room[question->count];
    for (size_t i = 0; i < question->count; i++) {
        room[i].name = keep_text(literals, &next, question->shape[i].name);
        room[i].value = question->shape[i].value;
        room[i].word = keep_text(literals, &next, question->shape[i].word);
    }
    return (tsm_question){keep_text(literals, &next, question->kernel), question->gpu, room,
                          question->count, question->wants_default};
}

bool tsm_question_equals(const tsm_question *a, const tsm_question *b) {
    bool same = a->gpu == b->gpu && a->count == b->count && a->wants_default == b->wants_default &&
                !strcmp(a->kernel, b->kernel);
    for (size_t i = 0; i < a->count && same; i++) {
        const tsm_extent *x = &a->shape[i], *y = &b->shape[i];
        same = !strcmp(x->name, y->name) &&
               (x->word && y->word ? !strcmp(x->word, y->word)
                                   : !x->word && !y->word && x->value == y->value);
    }
    return same;
}

bool tsm_question_is_sound(const tsm_question *question) {
    if (!question->kernel || !question->gpu || question->count > TSM_MAX_DIMENSIONS) return false;
    for (size_t i = 0; i < question->count; i++)
        if (!question->shape || !question->shape[i].name) return false;
    return true;
}

/* Reports the questions that had no exact winner, from the counts in the memos. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "db/runtime/search.h"
#include "tuner/base/array.h"
#include "tuner/base/file.h"

void tsm_store_count_misses(const tsm_store *store, uint64_t *nearest, uint64_t *none) {
    uint64_t counts[TSM_MATCH_DEFAULT + 1] = {0};
    for (const tsm_index *index = store ? store->index : NULL; index; index = index->older) {
        const tsm_memo *memo = &index->memo;
        for (size_t i = 0; i < TSM_COUNT(memo->unrecorded); i++) counts[i] += memo->unrecorded[i];
        for (size_t i = 0; i < memo->slot_count; i++) {
            const tsm_memo_record *record = memo->slots[i];
            if (record) counts[record->choice.match] += record->misses;
        }
    }
    if (nearest) *nearest = counts[TSM_MATCH_NEAREST];
    if (none) *none = counts[TSM_MATCH_NONE];
}

typedef struct miss {
    const char *key; /* the first three fields of its row */
    uint64_t count;
    bool has_nearest;
} miss;

typedef struct miss_list {
    miss *items;
    size_t count, capacity;
    tsm_arena arena;
    tsm_text shape, key;
} miss_list;

static void add_field(tsm_text *row, const char *field) {
    const char *quote = field[strcspn(field, ",;\"\t\r\n")] ? "\"" : "";
    tsm_text_add(row, quote);
    for (; *field; field++)
        tsm_text_add_bytes(row, *field == '"' ? "\"\"" : field, 1 + (*field == '"'));
    tsm_text_format(row, "%s,", quote);
}

/* The question is asked again, since a reload may have brought its winner. */
static bool add_miss(miss_list *list, const tsm_index *newest, const tsm_memo_record *record) {
    const tsm_question *question = &record->question;
    const uint64_t count = record->misses;
    tsm_choice choice;
    if (!count) return true;
    tsm_search_index(newest, question, &choice);
    if (choice.match == TSM_MATCH_EXACT) return true;
    tsm_setting items[TSM_MAX_DIMENSIONS];
    for (size_t i = 0; i < question->count; i++) {
        const tsm_extent *extent = &question->shape[i];
        items[i] = (tsm_setting){extent->name, {extent->value, extent->word}};
    }
    tsm_text_truncate(&list->shape, 0);
    tsm_text_truncate(&list->key, 0);
    tsm_settings_format(&(tsm_settings){items, question->count}, &list->shape);
    add_field(&list->key, question->kernel);
    add_field(&list->key, question->gpu->device.arch);
    add_field(&list->key, tsm_text_string(&list->shape));
    const char *key = tsm_arena_copy(&list->arena, tsm_text_string(&list->key));
    if (!key || list->shape.failed || list->key.failed ||
        !TSM_RESERVE(list->items, list->capacity, list->count + 1))
        return false;
    list->items[list->count++] = (miss){key, count, choice.match == TSM_MATCH_NEAREST};
    return true;
}

static int compare_keys(const void *left, const void *right) {
    return strcmp(((const miss *)left)->key, ((const miss *)right)->key);
}

static int compare_counts(const void *left, const void *right) {
    const miss *a = left, *b = right;
    return a->count == b->count ? compare_keys(a, b) : a->count < b->count ? 1 : -1;
}

/* One shape may have several records: per device, per order of its extents and per reload. */
static void combine(miss_list *list) {
    if (!list->count) return;
    qsort(list->items, list->count, sizeof(miss), compare_keys);
    miss *last = list->items;
    for (size_t i = 1; i < list->count; i++)
        if (!compare_keys(last, &list->items[i]))
            last->count += list->items[i].count;
        else
            *++last = list->items[i];
    list->count = (size_t)(last - list->items) + 1;
    qsort(list->items, list->count, sizeof(miss), compare_counts);
}

static tsm_status format_misses(const tsm_index *newest, miss_list *list, tsm_text *csv,
                                tsm_error *error) {
    for (const tsm_index *index = newest; index; index = index->older)
        for (size_t i = 0; i < index->memo.slot_count; i++) {
            const tsm_memo_record *record = index->memo.slots[i];
            if (record && !add_miss(list, newest, record)) return tsm_fail_memory(error);
        }
    combine(list);
    tsm_text_add(csv, "kernel,arch,shape,count,match\n");
    for (size_t i = 0; i < list->count; i++)
        tsm_text_format(csv, "%s%" PRIu64 ",%s\n", list->items[i].key, list->items[i].count,
                        list->items[i].has_nearest ? "nearest" : "none");
    return tsm_text_status(csv, error);
}

tsm_result tsm_store_save_misses(const tsm_store *store, const char *path, tsm_message *message) {
    if (!store || !path)
        return tsm_refuse(TSM_BAD_ARGUMENT, "the store or the path is NULL", message);
    if (!store->counts_misses)
        return tsm_refuse(TSM_BAD_ARGUMENT, "the store was opened without TSM_COUNT_MISSES",
                          message);
    miss_list list = {0};
    tsm_text csv = {0};
    tsm_error error;
    tsm_status status = format_misses(store->index, &list, &csv, &error);
    if (status == TSM_OK) status = tsm_file_write(path, csv.data, csv.length, &error);
    tsm_text_free(&csv);
    tsm_text_free(&list.shape);
    tsm_text_free(&list.key);
    tsm_arena_free(&list.arena);
    free(list.items);
    if (status == TSM_ERROR_INPUT) return tsm_refuse(TSM_NO_FILE, error.message, message);
    return tsm_result_of(status, &error, message);
}

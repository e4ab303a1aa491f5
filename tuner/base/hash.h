/* 128-bit content hashes (XXH3). They are stored in databases, so their values must not change. */
#ifndef TSM_BASE_HASH_H
#define TSM_BASE_HASH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tuner/base/status.h"

typedef struct tsm_hash {
    uint64_t high, low;
} tsm_hash;

enum { TSM_HASH_TEXT_SIZE = 33 };

/* Folds one more field into a hash that started as zero. Field boundaries count. */
void tsm_hash_add(tsm_hash *hash, const void *bytes, size_t size);
void tsm_hash_add_string(tsm_hash *hash, const char *string); /* NULL counts as "" */
void tsm_hash_add_number(tsm_hash *hash, int64_t number);

/* Adds the file to each of several hashes, and reads it once. */
tsm_status tsm_hash_add_file(tsm_hash *hashes, size_t count, const char *path, tsm_error *error);

void tsm_hash_format(tsm_hash hash, char text[TSM_HASH_TEXT_SIZE]);

static inline bool tsm_hash_equal(tsm_hash a, tsm_hash b) {
    return a.high == b.high && a.low == b.low;
}

#endif

#include "tuner/base/hash.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <xxhash.h>

void tsm_hash_add(tsm_hash *hash, const void *bytes, size_t size) {
    const XXH128_hash_t field = XXH3_128bits(bytes, size);
    const uint64_t chain[] = {htole64(hash->high), htole64(hash->low), htole64(field.high64),
                              htole64(field.low64)};
    const XXH128_hash_t folded = XXH3_128bits(chain, sizeof chain);
    *hash = (tsm_hash){folded.high64, folded.low64};
}

void tsm_hash_add_string(tsm_hash *hash, const char *string) {
    tsm_hash_add(hash, string ? string : "", string ? strlen(string) : 0);
}

void tsm_hash_add_number(tsm_hash *hash, int64_t number) {
    const uint64_t bytes = htole64((uint64_t)number);
    tsm_hash_add(hash, &bytes, sizeof bytes);
}

tsm_status tsm_hash_add_file(tsm_hash *hashes, size_t count, const char *path, tsm_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) return tsm_fail_errno(error, "cannot open %s", path);
    char chunk[1 << 16];
    for (size_t got; (got = fread(chunk, 1, sizeof chunk, file));)
        for (size_t i = 0; i < count; i++) tsm_hash_add(&hashes[i], chunk, got);
    const tsm_status status = ferror(file) ? tsm_fail_errno(error, "cannot read %s", path) : TSM_OK;
    fclose(file);
    return status;
}

void tsm_hash_format(tsm_hash hash, char text[TSM_HASH_TEXT_SIZE]) {
    snprintf(text, TSM_HASH_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high, hash.low);
}

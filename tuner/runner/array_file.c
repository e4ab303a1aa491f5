#include "tuner/runner/array_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"

enum { LONGEST_HEADER = 1 << 16 };

/* What follows 'key': in the header's Python dictionary, without an opening quote. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at) return "";
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static bool describes(const char *description, tsm_type type) {
    const tsm_type_facts *facts = tsm_type_facts_of(type);
    if (strlen(description) != 3 || description[0] == '>' ||
        (size_t)(description[2] - '0') != facts->size)
        return false;
    const char kind = description[1];
    if (type == TSM_BF16) return kind == 'V' || kind == 'u' || kind == 'i'; /* NumPy has none */
    if (type == TSM_U8 && kind == 'b') return true;
    return kind == (facts->is_float ? 'f' : facts->is_signed ? 'i' : 'u');
}

/* After the magic come two version bytes and the header's length: 2 bytes in version 1, else 4. */
static tsm_status check_header(const char *path, tsm_type type, const tsm_text *contents,
                               size_t *offset, tsm_error *error) {
    const unsigned char *bytes = (const unsigned char *)contents->data;
    const size_t start = bytes[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = start; i-- > 8;) length = length << 8 | bytes[i];
    if (length > contents->length - start)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s: the .npy header is cut short", path);
    char header[512], description[16];
    snprintf(header, sizeof header, "%.*s", (int)length, contents->data + start);
    const char *text = value_of(header, "descr");
    snprintf(description, sizeof description, "%.*s", (int)strcspn(text, "'\""), text);
    if (!describes(description, type))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s holds the NumPy type '%s', and the spec says %s (little-endian)", path,
                        description, tsm_type_facts_of(type)->name);
    if (*value_of(header, "fortran_order") == 'T')
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s is in Fortran order; save numpy.ascontiguousarray(array)", path);
    *offset = start + length;
    return TSM_OK;
}

tsm_status tsm_array_file_read(const char *path, tsm_type type, uint64_t count, tsm_text *contents,
                               size_t *offset, tsm_error *error) {
    const tsm_type_facts *facts = tsm_type_facts_of(type);
    const size_t wanted = count * facts->size;
    struct stat file;
    *offset = 0;
    if (!stat(path, &file) && (size_t)file.st_size > wanted + LONGEST_HEADER)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s has %zu bytes, and %" PRIu64 " elements of %s take only %zu", path,
                        (size_t)file.st_size, count, facts->name, wanted);
    TSM_TRY(tsm_file_read(path, wanted + LONGEST_HEADER, contents, error));
    if (contents->length >= 12 && !memcmp(contents->data, "\x93NUMPY", 6))
        TSM_TRY(check_header(path, type, contents, offset, error));
    if (contents->length - *offset == wanted) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "%s holds %zu bytes of data, and %" PRIu64 " elements of %s take %zu", path,
                    contents->length - *offset, count, facts->name, wanted);
}

#include "tuner/runner/array_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"

enum { START_BYTES = 512 };

/* A file is judged by its start and its size, so that a wrong one of any size is refused at once.
 */
typedef struct array_file {
    const char *path;
    size_t element_bytes, size, offset;
    char start[START_BYTES]; /* padded with NULs */
} array_file;

/* What follows 'key': in the header's Python dictionary, without an opening quote. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    if (!at) return "";
    at += strlen(key);
    return at + strspn(at, "'\": ");
}

static bool describes(const char *description, tsm_type type) {
    return *description && *description != '>' && tsm_type_has_npy_code(type, description + 1);
}

/* The product of the header's shape, such as (3, 4). */
static uint64_t count_of_shape(const char *shape) {
    uint64_t count = 1;
    for (char *end;; shape = end) {
        shape += strspn(shape, "(, L");
        const uint64_t side = strtoull(shape, &end, 10);
        if (end == shape) return count;
        count *= side;
    }
}

/* After the magic come two version bytes and the header's length: 2 bytes in version 1, else 4. */
static tsm_status check_header(array_file *file, tsm_type type, tsm_error *error) {
    const unsigned char *bytes = (const unsigned char *)file->start;
    const size_t start = bytes[6] == 1 ? 10 : 12;
    size_t length = 0;
    for (size_t i = start; i-- > 8;) length = length << 8 | bytes[i];
    file->offset = start + length;
    if (file->offset > file->size)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s: the .npy header is cut short", file->path);
    char header[START_BYTES], description[40];
    snprintf(header, sizeof header, "%.*s", (int)length, file->start + start);
    const char *text = value_of(header, "descr");
    if (*text == '[')
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s holds NumPy records with fields; save one field as an array",
                        file->path);
    snprintf(description, sizeof description, "%.*s", (int)strcspn(text, "'\""), text);
    if (!describes(description, type))
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s holds the NumPy type '%s', and the spec says %s (little-endian)",
                        file->path, description, tsm_type_facts_of(type)->name);
    if (*value_of(header, "fortran_order") == 'T')
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s is in Fortran order; save numpy.ascontiguousarray(array)", file->path);
    const uint64_t stated = count_of_shape(value_of(header, "shape"));
    if (stated > (file->size - file->offset) / file->element_bytes)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "%s is cut short: its header says %" PRIu64 " elements, and %zu follow",
                        file->path, stated, (file->size - file->offset) / file->element_bytes);
    return TSM_OK;
}

static bool starts_with(const array_file *file, const char *magic) {
    return !strncmp(file->start, magic, strlen(magic));
}

/* Raw bytes can be anything, so this only explains a file that is refused in any case. */
static tsm_status refuse_other_format(const array_file *file, tsm_error *error) {
    static const struct {
        const char *magic, *name;
    } formats[] = {
        {"PK\x03\x04", "a zip archive, such as NumPy's .npz or PyTorch's .pt"},
        {"\x1f\x8b\x08", "gzipped"},
        {"\x89HDF", "an HDF5 file"},
        {"MATLAB", "a MATLAB file"},
        {"\x80\x04\x95", "a Python pickle"},
        {"\x80\x05\x95", "a Python pickle"},
        {"version https://git-lfs", "a Git LFS pointer, and not its data"},
    };
    const char *name = NULL;
    for (size_t i = 0; i < TSM_COUNT(formats); i++)
        if (starts_with(file, formats[i].magic)) name = formats[i].name;
    const size_t numerals = strspn(file->start, "0123456789+-.eE,; \t\r\n");
    if (numerals && (numerals == file->size || numerals == START_BYTES - 1)) name = "text";
    if (!name) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "%s is %s; save each array by itself, with numpy.save or as raw bytes",
                    file->path, name);
}

static bool has_extension(const array_file *file, const char *extension) {
    const char *dot = strrchr(file->path, '.');
    return dot && !strcasecmp(dot, extension);
}

static tsm_status check_file(array_file *file, tsm_type type, uint64_t count, tsm_error *error) {
    const size_t wanted = count * file->element_bytes;
    const bool is_npy = starts_with(file, "\x93NUMPY");
    if (is_npy)
        TSM_TRY(check_header(file, type, error));
    else if (file->size != wanted || has_extension(file, ".npz"))
        TSM_TRY(refuse_other_format(file, error));
    const size_t held = file->size - file->offset;
    if (held == wanted) return TSM_OK;
    char reading[64];
    const bool fits_other_type =
        held && count && held % count == 0 && held / count <= sizeof(double);
    if (!is_npy && fits_other_type)
        snprintf(reading, sizeof reading, "%zu for each element: another type?",
                 (size_t)(held / count));
    else
        snprintf(reading, sizeof reading, "%zu elements", held / file->element_bytes);
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "%s holds %zu bytes of data (%s), and %" PRIu64 " elements of %s take %zu",
                    file->path, held, reading, count, tsm_type_facts_of(type)->name, wanted);
}

static tsm_status read_start(array_file *file, tsm_error *error) {
    FILE *stream = fopen(file->path, "rbe");
    if (!stream) return tsm_fail_errno(error, "cannot open %s", file->path);
    struct stat facts = {0};
    const bool failed = fstat(fileno(stream), &facts) ||
                        (!fread(file->start, 1, START_BYTES - 1, stream) && ferror(stream));
    const tsm_status status = failed ? tsm_fail_errno(error, "cannot read %s", file->path) : TSM_OK;
    file->size = (size_t)facts.st_size;
    fclose(stream);
    return status;
}

tsm_status tsm_array_file_read(const char *path, tsm_type type, uint64_t count, tsm_text *contents,
                               size_t *offset, tsm_error *error) {
    array_file file = {.path = path, .element_bytes = tsm_type_size(type)};
    TSM_TRY(read_start(&file, error));
    TSM_TRY(check_file(&file, type, count, error));
    TSM_TRY(tsm_file_read(path, file.size, contents, error));
    *offset = file.offset;
    if (contents->length == file.size) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s changed while it was read", path);
}

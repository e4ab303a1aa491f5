#include "tuner/base/decode.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "tuner/base/file.h"

/* No byte of input becomes more UTF-8 than this. */
enum { MOST_GROWTH = 3 };

static const char byte_order_mark[] = "\ufeff", replacement[] = "\ufffd";

typedef struct tsm_text_encoding {
    const char *name;
    size_t unit_bytes;
    bool allows_latin1; /* for a byte that is not valid; otherwise it is replaced */
} tsm_text_encoding;

static const tsm_text_encoding utf8 = {"UTF-8", 1, false}, utf8_or_latin1 = {"UTF-8", 1, true},
                               utf16_little = {"UTF-16LE", 2, false},
                               utf16_big = {"UTF-16BE", 2, false};

typedef struct conversion {
    char *in, *out;
    size_t in_left, out_left;
} conversion;

static bool is_open(iconv_t converter) {
    return (intptr_t)converter != -1;
}

/* Converts at most `size` bytes. Returns 0, or why it stopped sooner as an errno. */
static int convert(iconv_t converter, conversion *work, size_t size) {
    size_t left = size;
    const size_t result = iconv(converter, &work->in, &left, &work->out, &work->out_left);
    work->in_left -= size - left;
    return result == (size_t)-1 ? errno : 0;
}

static void replace_unit(conversion *work, size_t unit_bytes) {
    const size_t skipped = unit_bytes < work->in_left ? unit_bytes : work->in_left;
    work->in += skipped;
    work->in_left -= skipped;
    work->out = mempcpy(work->out, replacement, strlen(replacement));
    work->out_left -= strlen(replacement);
}

/* Returns how many bytes it took: all, but for an unfinished character unless they are the last. */
static size_t add_utf8(const tsm_text_encoding *from, const void *bytes, size_t size, bool last,
                       tsm_text *text) {
    conversion work = {(char *)bytes, NULL, size, MOST_GROWTH * size};
    work.out = tsm_text_extend(text, work.out_left);
    if (!work.out) return size;
    iconv_t converter = iconv_open("UTF-8", from->name), latin1 = NULL;
    text->failed = !is_open(converter);
    while (!text->failed) {
        const int cause = convert(converter, &work, work.in_left);
        if (!cause || (cause == EINVAL && !last)) break;
        if (!from->allows_latin1) {
            replace_unit(&work, from->unit_bytes);
            continue;
        }
        if (!latin1) latin1 = iconv_open("UTF-8", "ISO-8859-1");
        text->failed = !is_open(latin1) || convert(latin1, &work, 1);
    }
    if (is_open(converter)) iconv_close(converter);
    if (latin1 && is_open(latin1)) iconv_close(latin1);
    tsm_text_truncate(text, text->length - work.out_left);
    return size - work.in_left;
}

/* UTF-16 with no byte-order mark shows by the zero half of its first character. */
static const tsm_text_encoding *encoding_of(const unsigned char *bytes, size_t size) {
    if (size < 2) return &utf8_or_latin1;
    if (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1])) return &utf16_little;
    if (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1])) return &utf16_big;
    return &utf8_or_latin1;
}

/* Drops byte-order marks and makes every line end an LF, in the text from `start` on. */
static void normalise(tsm_decoder *decoder, tsm_text *text, size_t start) {
    const size_t mark_length = strlen(byte_order_mark);
    size_t kept = start;
    for (size_t i = start; i < text->length; i++) {
        const char byte = text->data[i];
        if (byte == *byte_order_mark && !strncmp(&text->data[i], byte_order_mark, mark_length))
            i += mark_length - 1;
        else if (byte == '\r')
            text->data[kept++] = '\n';
        else if (byte != '\n' || !decoder->after_return)
            text->data[kept++] = byte;
        decoder->after_return = byte == '\r';
    }
    tsm_text_truncate(text, kept);
}

size_t tsm_decode(tsm_decoder *decoder, const void *bytes, size_t size, bool last, tsm_text *text) {
    if (!size || (size < 2 && !last)) return 0;
    if (!decoder->encoding) decoder->encoding = encoding_of(bytes, size);
    const size_t start = text->length;
    const size_t taken = add_utf8(decoder->encoding, bytes, size, last, text);
    normalise(decoder, text, start);
    return taken;
}

void tsm_decode_utf8(const void *bytes, size_t size, tsm_text *text) {
    add_utf8(&utf8, bytes, size, true, text);
}

tsm_status tsm_decode_file(const char *path, size_t limit, tsm_text *text, tsm_error *error) {
    tsm_text bytes = {0};
    const tsm_status status = tsm_file_read(path, limit, &bytes, error);
    if (status == TSM_OK) tsm_decode(&(tsm_decoder){0}, bytes.data, bytes.length, true, text);
    tsm_text_free(&bytes);
    return status == TSM_OK ? tsm_text_status(text, error) : status;
}

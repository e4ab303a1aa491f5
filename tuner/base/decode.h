/* Text as editors and spreadsheets save it, turned into plain UTF-8 with LF line ends. A byte-order
 * mark is dropped, UTF-16 is converted, and a byte that is not UTF-8 is taken as Latin-1. */
#ifndef TSM_BASE_DECODE_H
#define TSM_BASE_DECODE_H

#include "tuner/base/text.h"

/* A zeroed one is at the start of a file. */
typedef struct tsm_decoder {
    const struct tsm_text_encoding *encoding;
    bool after_return;
} tsm_decoder;

/* Returns how many bytes it took. Unless these are the `last`, an unfinished character is left
 * over, to be offered again in front of the next ones. */
size_t tsm_decode(tsm_decoder *decoder, const void *bytes, size_t size, bool last, tsm_text *text);

/* Appends bytes that should be UTF-8 already, with U+FFFD for each one that is not. */
void tsm_decode_utf8(const void *bytes, size_t size, tsm_text *text);

/* Appends a whole file, decoded. A file over `limit` bytes is bad input. */
tsm_status tsm_decode_file(const char *path, size_t limit, tsm_text *text, tsm_error *error);

#endif

#include "tools/cli/terminal.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/base/text.h"

/* UTF-8 writes the controls U+0080 to U+009F as this byte, and then their number. */
enum { C1_LEAD = 0xc2, FIRST_C1 = 0x80, LAST_C1 = 0x9f, DELETE = 0x7f };

typedef struct standard_stream {
    int descriptor;
    bool is_data;
    unsigned char previous; /* a C1_LEAD is held back until the next byte shows what it starts */
    int failure;            /* the errno of a write that failed */
    bool is_reported;
} standard_stream;

/* Like stdout and stderr themselves, these are the process's. */
static standard_stream output = {STDOUT_FILENO}, errors = {STDERR_FILENO};

static bool is_control(unsigned char previous, unsigned char byte) {
    if (byte < ' ') return byte != '\n' && byte != '\t';
    if (byte < FIRST_C1 || byte > LAST_C1) return byte == DELETE;
    return previous == C1_LEAD || previous < FIRST_C1; /* the latter is the control in Latin-1 */
}

static void escape(standard_stream *stream, const char *bytes, size_t size, tsm_text *text) {
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = (unsigned char)bytes[i];
        if (is_control(stream->previous, byte)) {
            tsm_text_format(text, "\\u%04x", byte);
            stream->previous = 0;
            continue;
        }
        if (stream->previous == C1_LEAD) tsm_text_add_bytes(text, &stream->previous, 1);
        if (byte != C1_LEAD) tsm_text_add_bytes(text, &byte, 1);
        stream->previous = byte;
    }
}

static ssize_t write_stream(void *cookie, const char *bytes, size_t size) {
    standard_stream *stream = cookie;
    tsm_text text = {0};
    if (stream->is_data)
        tsm_text_add_bytes(&text, bytes, size);
    else
        escape(stream, bytes, size, &text);
    const bool written = !text.failed && tsm_write_all(stream->descriptor, text.data, text.length);
    if (!written) stream->failure = errno;
    tsm_text_free(&text);
    return written ? (ssize_t)size : 0;
}

/* An exit handler, since --help leaves by exit(). */
static void report_failure(int exit_status, void *unused) {
    (void)unused;
    fflush(stdout);
    if (!output.failure || output.is_reported) return;
    tsm_error error;
    tsm_terminal_fail(&error);
    fprintf(stderr, "tilesmith: %s\n", error.message);
    if (exit_status == EXIT_SUCCESS) _exit(EXIT_FAILURE);
}

static bool replace(FILE **standard, standard_stream *stream, int buffering) {
    FILE *file = fopencookie(stream, "w", (cookie_io_functions_t){.write = write_stream});
    if (!file) return false;
    setvbuf(file, NULL, buffering, BUFSIZ);
    *standard = file;
    return true;
}

tsm_status tsm_terminal_open(tsm_error *error) {
    const int buffering = isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF;
    if (!replace(&stdout, &output, buffering) || !replace(&stderr, &errors, _IONBF))
        return tsm_fail_memory(error);
    return on_exit(report_failure, NULL) ? tsm_fail_memory(error) : TSM_OK;
}

void tsm_terminal_begin_data(void) {
    if (output.is_data || isatty(STDOUT_FILENO)) return;
    fflush(stdout);
    output.is_data = true;
}

tsm_status tsm_terminal_fail(tsm_error *error) {
    output.is_reported = true;
    return tsm_fail(error, TSM_ERROR_IO, "cannot write the output: %s", strerror(output.failure));
}

void tsm_terminal_erase_line(void) {
    static const char erase[] = "\r\033[K";
    if (isatty(STDERR_FILENO)) tsm_write_all(STDERR_FILENO, erase, strlen(erase));
}

/* Reads a source and hashes it with every header that it may include. The scan is textual, so it
 * takes both sides of an #if: a needless miss costs a tuning, but a false hit gives a wrong answer.
 * Headers that only the compiler can find, such as cuda_fp16.h, go with the compiler's version. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/decode.h"
#include "tuner/base/map.h"
#include "tuner/source/program.h"
#include "tuner/spec/reader.h"

typedef struct scanner {
    tsm_reader *reader;
    const tsm_yaml *node;
    tsm_hash hash;
    const char **files; /* in the order found, the source first */
    size_t file_count;
    tsm_map seen; /* by device and inode */
} scanner;

/* Queues the file at this path, if there is one. */
static tsm_status offer(scanner *scan, const char *path) {
    struct stat facts;
    if (stat(path, &facts) || !S_ISREG(facts.st_mode)) return TSM_OK;
    tsm_hash identity = {0};
    tsm_hash_add_number(&identity, (int64_t)facts.st_dev);
    tsm_hash_add_number(&identity, (int64_t)facts.st_ino);
    if (tsm_map_get(&scan->seen, identity, NULL)) return TSM_OK;
    if (scan->file_count == TSM_MAX_HEADERS)
        return tsm_yaml_fail(scan->node, scan->reader->error,
                             "the source includes more than the limit of %d headers",
                             TSM_MAX_HEADERS);
    if (!tsm_map_put(&scan->seen, identity, 0)) return tsm_fail_memory(scan->reader->error);
    return tsm_reader_keep(scan->reader, path, &scan->files[scan->file_count++]);
}

static tsm_status offer_in(scanner *scan, const char *folder, size_t length, const char *name) {
    tsm_text path = {0};
    if (*name != '/') tsm_text_format(&path, "%.*s/", (int)length, folder);
    tsm_text_add(&path, name);
    const tsm_status status =
        path.failed ? tsm_fail_memory(scan->reader->error) : offer(scan, path.data);
    tsm_text_free(&path);
    return status;
}

static tsm_status offer_beside(scanner *scan, const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    return offer_in(scan, slash ? file : ".", slash ? (size_t)(slash - file) : 1, name);
}

/* Compilers differ in where they look first, so every place is tried. */
static tsm_status offer_header(scanner *scan, const char *includer, const char *name) {
    const tsm_spec *spec = scan->reader->spec;
    TSM_TRY(offer_beside(scan, includer, name));
    TSM_TRY(offer_beside(scan, scan->files[0], name));
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        for (size_t i = 0; i < spec->options[vendor].count; i++) {
            const char *folder = tsm_option_folder(spec->options[vendor].items[i]);
            if (folder) TSM_TRY(offer_in(scan, folder, strlen(folder), name));
        }
    for (size_t i = 0; i < spec->include_dirs.count; i++) {
        const char *folder = spec->include_dirs.items[i];
        TSM_TRY(offer_in(scan, folder, strlen(folder), name));
    }
    return TSM_OK;
}

/* Offers the first "name" or <name> on this line. */
static tsm_status offer_quoted(scanner *scan, const char *includer, const char *line) {
    char name[1024];
    const char *open = line + strcspn(line, "\"<\n");
    if (*open != '"' && *open != '<') return TSM_OK;
    const size_t length = strcspn(open + 1, "\">\n");
    if (!length || length >= sizeof name) return TSM_OK;
    memcpy(name, open + 1, length);
    name[length] = '\0';
    return offer_header(scan, includer, name);
}

/* A #define may hold the name for an `#include MACRO`. */
static tsm_status scan_text(scanner *scan, const char *path, const char *text) {
    for (const char *next = text; (next = strchr(next, '#'));) {
        next += 1 + strspn(next + 1, " \t");
        if (strncmp(next, "include", 7) != 0 && strncmp(next, "define", 6) != 0) continue;
        TSM_TRY(offer_quoted(scan, path, next));
        next = strchrnul(next, '\n');
    }
    return TSM_OK;
}

static tsm_status scan_options(scanner *scan) {
    const tsm_spec *spec = scan->reader->spec;
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        for (size_t i = 0; i < spec->options[vendor].count; i++) {
            const char *option = spec->options[vendor].items[i];
            const char *forced = tsm_option_forced_header(option);
            TSM_TRY(forced ? offer_header(scan, scan->files[0], forced)
                           : offer_quoted(scan, scan->files[0], option));
        }
    return TSM_OK;
}

static tsm_status scan_file(scanner *scan, const char *path, const char **kept) {
    tsm_reader *reader = scan->reader;
    tsm_text text = {0};
    tsm_status status = tsm_reader_depend_on(reader, path);
    if (status == TSM_OK)
        status = tsm_decode_file(path, TSM_MAX_SOURCE_BYTES, &text, reader->error);
    if (status == TSM_OK && kept && strlen(tsm_text_string(&text)) != text.length)
        status = tsm_fail(reader->error, TSM_ERROR_INPUT, "%s is not a text file", path);
    if (status != TSM_OK)
        tsm_error_prefix(reader->error, "%s:%d: ", scan->node->file, scan->node->line);
    tsm_hash_add(&scan->hash, tsm_text_string(&text), text.length);
    if (status == TSM_OK) status = scan_text(scan, path, tsm_text_string(&text));
    if (status == TSM_OK && kept) status = tsm_reader_keep_text(reader, &text, kept);
    tsm_text_free(&text);
    return status;
}

tsm_status tsm_read_source(tsm_reader *reader, const tsm_yaml *node, tsm_source *source) {
    TSM_TRY(tsm_read_path(reader, node, "source", &source->path));
    scanner scan = {reader, node};
    scan.files = tsm_arena_array(&reader->scratch, TSM_MAX_HEADERS, sizeof(char *));
    if (!scan.files) return tsm_fail_memory(reader->error);
    tsm_status status = offer(&scan, source->path);
    if (status == TSM_OK && !scan.file_count)
        status = tsm_yaml_fail(node, reader->error, "%s has gone", source->path);
    if (status == TSM_OK) status = scan_options(&scan);
    for (size_t i = 0; status == TSM_OK && i < scan.file_count; i++)
        status = scan_file(&scan, scan.files[i], i ? NULL : &source->text);
    source->hash = scan.hash;
    tsm_map_free(&scan.seen);
    return status;
}

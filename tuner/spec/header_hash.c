#include "tuner/spec/header_hash.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/decode.h"
#include "tuner/base/map.h"
#include "tuner/source/folders.h"

typedef struct scanner {
    const tsm_header_search *search;
    const char *source;
    tsm_hash *hash;
    tsm_error *error;
    tsm_arena arena;
    TSM_LIST(const char *) files; /* in the order found */
    tsm_map seen;                 /* by device and inode */
} scanner;

/* False if it is no file. */
static bool identify(const char *path, tsm_hash *identity) {
    struct stat facts;
    if (stat(path, &facts) || !S_ISREG(facts.st_mode)) return false;
    *identity = (tsm_hash){0};
    tsm_hash_add_number(identity, (int64_t)facts.st_dev);
    tsm_hash_add_number(identity, (int64_t)facts.st_ino);
    return true;
}

/* Queues the file at this path, if there is one. */
static tsm_status offer(scanner *scan, const char *path) {
    tsm_hash identity;
    if (!identify(path, &identity)) return TSM_OK;
    if (tsm_map_get(&scan->seen, identity, NULL)) return TSM_OK;
    if (scan->files.count == TSM_MAX_HEADERS)
        return tsm_fail(scan->error, TSM_ERROR_INPUT,
                        "the source includes more than the limit of %d headers", TSM_MAX_HEADERS);
    const char *kept = tsm_arena_copy(&scan->arena, path);
    if (kept && tsm_map_put(&scan->seen, identity, 0) && TSM_APPEND(scan->files, kept))
        return TSM_OK;
    return tsm_fail_memory(scan->error);
}

static tsm_status offer_in(scanner *scan, const char *folder, size_t length, const char *name) {
    tsm_text path = {0};
    if (*name != '/') tsm_text_format(&path, "%.*s/", (int)length, folder);
    tsm_text_add(&path, name);
    const tsm_status status = path.failed ? tsm_fail_memory(scan->error) : offer(scan, path.data);
    tsm_text_free(&path);
    return status;
}

static tsm_status offer_beside(scanner *scan, const char *file, const char *name) {
    const char *slash = strrchr(file, '/');
    return offer_in(scan, slash ? file : ".", slash ? (size_t)(slash - file) : 1, name);
}

/* Compilers differ in where they look first, so every place is tried. */
static tsm_status offer_header(scanner *scan, const char *includer, const char *name) {
    const tsm_header_search *search = scan->search;
    TSM_TRY(offer_beside(scan, includer, name));
    TSM_TRY(offer_beside(scan, scan->source, name));
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        for (size_t i = 0; i < search->options[vendor].count; i++) {
            const char *folder = tsm_option_folder(search->options[vendor].items[i]);
            if (folder) TSM_TRY(offer_in(scan, folder, strlen(folder), name));
        }
    for (size_t i = 0; i < search->include_dirs.count; i++) {
        const char *folder = search->include_dirs.items[i];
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
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        for (size_t i = 0; i < scan->search->options[vendor].count; i++) {
            const char *option = scan->search->options[vendor].items[i];
            const char *forced = tsm_option_forced_header(option);
            TSM_TRY(forced ? offer_header(scan, scan->source, forced)
                           : offer_quoted(scan, scan->source, option));
        }
    return TSM_OK;
}

static tsm_status scan_file(scanner *scan, const char *path) {
    const tsm_header_search *search = scan->search;
    if (search->note_file) TSM_TRY(search->note_file(search->user, path));
    tsm_text text = {0};
    tsm_status status = tsm_decode_file(path, TSM_MAX_SOURCE_BYTES, &text, scan->error);
    tsm_hash_add(scan->hash, tsm_text_string(&text), text.length);
    if (status == TSM_OK) status = scan_text(scan, path, tsm_text_string(&text));
    tsm_text_free(&text);
    return status;
}

static tsm_status scan_files(scanner *scan) {
    for (size_t i = 0; i < scan->files.count; i++) TSM_TRY(scan_file(scan, scan->files.items[i]));
    return TSM_OK;
}

static void free_scanner(scanner *scan) {
    tsm_arena_free(&scan->arena);
    free(scan->files.items);
    tsm_map_free(&scan->seen);
}

static bool has_seen_all(const scanner *scan, const tsm_slice *slice) {
    const tsm_program *program = slice->program;
    bool checked[TSM_MAX_HEADERS + 2] = {true};
    for (size_t i = 0; i < program->tokens.count; i++) {
        const tsm_token *token = &program->tokens.items[i];
        if (!slice->tokens[i] || checked[token->file]) continue;
        checked[token->file] = true;
        tsm_hash identity;
        if (!identify(tsm_token_path(program, token), &identity) ||
            !tsm_map_get(&scan->seen, identity, NULL))
            return false;
    }
    return true;
}

bool tsm_hash_whole_source(const tsm_slice *slice, const tsm_header_search *search,
                           tsm_hash *hash) {
    const tsm_program *program = slice->program;
    tsm_error ignored;
    scanner scan = {search, program->files.items[program->source_file].path, hash, &ignored};
    const bool is_whole = !offer(&scan, scan.source) && !scan_options(&scan) &&
                          !scan_files(&scan) && has_seen_all(&scan, slice);
    free_scanner(&scan);
    return is_whole;
}

tsm_status tsm_hash_libraries(const tsm_program *program, const tsm_header_search *search,
                              tsm_hash *hash, tsm_error *error) {
    scanner scan = {search, program->files.items[program->source_file].path, hash, error};
    tsm_status status = TSM_OK;
    for (size_t i = 0; status == TSM_OK && i < program->directives.count; i++) {
        const tsm_directive *directive = &program->directives.items[i];
        if (directive->kind == TSM_DIRECTIVE_SYSTEM_HEADER &&
            !tsm_includes_torch(program, directive))
            status = offer_header(&scan, scan.source, tsm_word_at(program, directive->word)->text);
    }
    if (status == TSM_OK) status = scan_files(&scan);
    free_scanner(&scan);
    return status;
}

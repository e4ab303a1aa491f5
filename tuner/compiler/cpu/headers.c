#include "tuner/compiler/cpu/headers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"

enum { LARGEST_HEADER = 64 << 20 };

/* If the line is an #include, copies the header's name and returns what follows it. */
static const char *read_include(const char *line, char *name, size_t size, bool *is_quoted) {
    line += strspn(line, " \t");
    if (*line++ != '#') return NULL;
    line += strspn(line, " \t");
    if (strncmp(line, "include", 7) != 0) return NULL;
    line += 7 + strspn(line + 7, " \t");
    *is_quoted = *line == '"';
    if (!*is_quoted && *line != '<') return NULL;
    const size_t length = strcspn(++line, "\">\n");
    if (length >= size || line[length] != (*is_quoted ? '"' : '>')) return NULL;
    memcpy(name, line, length);
    name[length] = '\0';
    return line + length + 1;
}

static bool is_file(const tsm_text *path) {
    struct stat facts;
    return stat(tsm_text_string(path), &facts) == 0 && S_ISREG(facts.st_mode);
}

/* Leaves `path` empty if the header is in none of the user's folders. */
static void find(const tsm_compile_request *request, const char *includer, const char *name,
                 bool is_quoted, tsm_text *path) {
    if (is_quoted) tsm_path_beside(path, includer, name);
    if (is_quoted && !is_file(path)) {
        tsm_text_truncate(path, 0);
        tsm_path_beside(path, request->path, name);
    }
    for (size_t i = 0; i < request->include_dirs.count && !is_file(path); i++) {
        tsm_text_truncate(path, 0);
        tsm_text_format(path, "%s/%s", request->include_dirs.items[i], name);
    }
    if (!is_file(path)) tsm_text_truncate(path, 0);
}

/* Gives the header's copy, which is filled later, or NULL if there is no room for one. */
static tsm_status copy_of(tsm_cpu_headers *headers, const char *path, const char *text,
                          const tsm_cpu_file **copy, tsm_error *error) {
    char *real = text ? strdup(path) : realpath(path, NULL);
    if (!real) return tsm_fail_errno(error, "%s", path);
    struct tsm_cpu_header *header = headers->items, *end = header + headers->count;
    while (header < end && strcmp(header->path, real) != 0) header++;
    *copy = header < headers->items + TSM_CPU_MAX_HEADERS ? &header->copy : NULL;
    if (header < end || !*copy) {
        free(real);
        return TSM_OK;
    }
    header->path = real;
    header->text = text;
    headers->count++;
    return tsm_cpu_file_create(&header->copy, "", 0, error);
}

/* Appends what stands for one #include. */
static tsm_status redirect_one(tsm_cpu_headers *headers, const char *includer, const char *name,
                               bool is_quoted, tsm_text *result, tsm_error *error) {
    tsm_text path = {0};
    const tsm_cpu_file *copy = NULL;
    const char *stand_in = tsm_unit_file(headers->unit, name);
    const bool is_served = stand_in || tsm_system_header_find(name);
    /* A spec may list the toolkit's folder, but only the user's own "math.h" beats a stand-in. */
    tsm_compile_request search = *headers->request;
    if (is_served) search.include_dirs.count = 0;
    find(&search, includer, name, is_quoted, &path);
    tsm_status status = tsm_text_status(&path, error);
    if (!status && path.length)
        status = copy_of(headers, path.data, NULL, &copy, error);
    else if (!status && stand_in)
        status = copy_of(headers, name, stand_in, &copy, error);
    /* That leaves out a vendor's library, which is no error until something uses it. */
    if (copy || path.length)
        tsm_text_format(result, "#include \"%s\"", copy ? copy->path : path.data);
    else if (!is_served)
        tsm_text_format(result, is_quoted ? "#include \"%s\"" : "#include <%s>", name);
    tsm_text_free(&path);
    return status;
}

static tsm_status redirect(tsm_cpu_headers *headers, const char *path, const char *text,
                           tsm_text *result, tsm_error *error) {
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0) text += 3;
    while (*text) {
        char name[1024];
        bool is_quoted = false;
        const char *rest = read_include(text, name, sizeof name, &is_quoted);
        if (rest) TSM_TRY(redirect_one(headers, path, name, is_quoted, result, error));
        if (rest) text = rest;
        const char *end = strchrnul(text, '\n');
        end += *end == '\n';
        tsm_text_add_bytes(result, text, (size_t)(end - text));
        text = end;
    }
    return tsm_text_status(result, error);
}

static tsm_status fill_copy(tsm_cpu_headers *headers, const struct tsm_cpu_header *header,
                            tsm_error *error) {
    tsm_text original = {0}, copy = {0};
    tsm_status status = TSM_OK;
    if (header->text)
        tsm_text_add(&original, header->text);
    else
        status = tsm_file_read(header->path, LARGEST_HEADER, &original, error);
    /* A header that cannot be read matters only if the preprocessor comes to it. */
    if (status == TSM_ERROR_INPUT) {
        tsm_text_truncate(&original, 0);
        tsm_text_add(&original, "#error this header cannot be read");
        status = TSM_OK;
    }
    tsm_write_line_marker(header->path, &copy);
    tsm_text_add(&original, "\n");
    if (!status) status = tsm_text_status(&original, error);
    if (!status) status = redirect(headers, header->path, original.data, &copy, error);
    if (!status) status = tsm_cpu_file_append(&header->copy, copy.data, copy.length, error);
    tsm_text_free(&original);
    tsm_text_free(&copy);
    return status;
}

tsm_status tsm_cpu_headers_redirect(tsm_cpu_headers *headers, const char *text, tsm_text *result,
                                    tsm_error *error) {
    TSM_TRY(redirect(headers, headers->request->path, text, result, error));
    for (size_t i = 0; i < headers->count; i++)
        TSM_TRY(fill_copy(headers, &headers->items[i], error));
    return TSM_OK;
}

void tsm_cpu_headers_free(tsm_cpu_headers *headers) {
    for (size_t i = 0; i < headers->count; i++) {
        free(headers->items[i].path);
        tsm_cpu_file_close(&headers->items[i].copy);
    }
    headers->count = 0;
}

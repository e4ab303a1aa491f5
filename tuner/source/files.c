#include "tuner/source/files.h"

#include <string.h>
#include <sys/stat.h>

#include "tuner/base/decode.h"
#include "tuner/base/file.h"
#include "tuner/source/system_headers.h"

uint32_t tsm_line_end(const tsm_tokens *tokens, uint32_t position) {
    do position++;
    while (position < tokens->count && !(tokens->items[position].flags & TSM_TOKEN_STARTS_LINE));
    return position;
}

static uint32_t word_at(const tsm_tokens *tokens, uint32_t position) {
    return position < tokens->count ? tokens->items[position].word : 0;
}

/* The macro that the line at `start` wants undefined, if the next line defines it. */
static uint32_t guard_at(const tsm_tokens *tokens, uint32_t start) {
    const uint32_t end = tsm_line_end(tokens, start);
    uint32_t guard = 0;
    if (word_at(tokens, start + 1) == TSM_WORD_IFNDEF) guard = word_at(tokens, start + 2);
    if (word_at(tokens, start + 2) == '!' && word_at(tokens, start + 3) == TSM_WORD_DEFINED &&
        end <= start + 7)
        guard = word_at(tokens, start + 4 + (word_at(tokens, start + 4) == '('));
    const bool is_defined = word_at(tokens, end) == '#' &&
                            word_at(tokens, end + 1) == TSM_WORD_DEFINE &&
                            word_at(tokens, end + 2) == guard;
    return is_defined ? guard : 0;
}

/* A guard counts only if its #if holds all of the file. */
static void find_guards(tsm_program_file *file) {
    const tsm_tokens *tokens = &file->tokens;
    size_t depth = 0, outer_lines = 0;
    for (uint32_t i = 0; i < tokens->count; i = tsm_line_end(tokens, i)) {
        const uint32_t name = tsm_starts_directive(&tokens->items[i]) ? word_at(tokens, i + 1) : 0;
        if (name == TSM_WORD_PRAGMA && word_at(tokens, i + 2) == TSM_WORD_ONCE) {
            file->is_once = true;
            continue;
        }
        const bool opens = name >= TSM_WORD_IF && name <= TSM_WORD_IFNDEF;
        const bool continues = name >= TSM_WORD_ELIF && name <= TSM_WORD_ELSE;
        if (opens && !outer_lines) file->guard = guard_at(tokens, i);
        outer_lines += !depth || (depth == 1 && continues);
        depth += opens;
        depth -= depth && name == TSM_WORD_ENDIF;
    }
    if (outer_lines != 1) file->guard = 0;
}

tsm_status tsm_add_text(tsm_file_finder *finder, const char *path, const char *text, uint32_t *file,
                        tsm_error *error) {
    tsm_program *program = finder->program;
    if (program->files.count > TSM_MAX_HEADERS)
        return tsm_fail(error, TSM_ERROR_INPUT,
                        "the source includes more than the limit of %d headers", TSM_MAX_HEADERS);
    const tsm_program_file empty = {tsm_arena_copy(&program->words.arena, path),
                                    tsm_arena_copy(&program->words.arena, text)};
    if (!empty.path || !empty.text || !TSM_APPEND(program->files, empty))
        return tsm_fail_memory(error);
    *file = (uint32_t)program->files.count - 1;
    tsm_program_file *added = &program->files.items[*file];
    if (!tsm_lex(added->text, (uint16_t)*file, TSM_MAX_TOKENS - finder->token_count,
                 &program->words, &added->tokens))
        return tsm_fail_memory(error);
    finder->token_count += added->tokens.count;
    if (finder->token_count > TSM_MAX_TOKENS)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s takes the source past the limit of %d tokens",
                        path, TSM_MAX_TOKENS);
    find_guards(added);
    return TSM_OK;
}

tsm_status tsm_add_file(tsm_file_finder *finder, const char *path, uint32_t *file,
                        tsm_error *error) {
    struct stat status_of_file;
    if (stat(path, &status_of_file)) return tsm_fail_errno(error, "cannot open %s", path);
    tsm_hash identity = {0};
    tsm_hash_add_number(&identity, (int64_t)status_of_file.st_dev);
    tsm_hash_add_number(&identity, (int64_t)status_of_file.st_ino);
    size_t known;
    if (tsm_map_get(&finder->by_identity, identity, &known)) {
        *file = (uint32_t)known;
        return TSM_OK;
    }
    tsm_text text = {0};
    tsm_status status = tsm_decode_file(path, TSM_MAX_SOURCE_BYTES, &text, error);
    if (status == TSM_OK && strlen(tsm_text_string(&text)) != text.length)
        status = tsm_fail(error, TSM_ERROR_INPUT, "%s is not a text file", path);
    if (status == TSM_OK) status = tsm_add_text(finder, path, tsm_text_string(&text), file, error);
    tsm_text_free(&text);
    TSM_TRY(status);
    return tsm_map_put(&finder->by_identity, identity, *file) ? TSM_OK : tsm_fail_memory(error);
}

/* A project may have a folder of its own named torch. PyTorch's two have one of these files each.
 */
static bool find_in_own_torch(const tsm_file_finder *finder, const char *name, tsm_text *path) {
    static const char folder[] = "torch/", *const marks[] = {"extension.h", "all.h"};
    if (strncmp(name, folder, strlen(folder)) != 0 ||
        !tsm_folders_find(&finder->folders, name, path))
        return false;
    const int length = (int)(path->length - strlen(name) + strlen(folder));
    bool is_own = true;
    for (size_t i = 0; i < TSM_COUNT(marks); i++) {
        tsm_text mark = {0};
        tsm_text_format(&mark, "%.*s%s", length, path->data, marks[i]);
        is_own &= !tsm_file_exists(tsm_text_string(&mark));
        tsm_text_free(&mark);
    }
    return is_own;
}

/* A spec may list the toolkit's folder, so only a file beside its includer beats a system header.
 * A name with no ending, such as <string>, is never taken for a program that was built nearby. */
static bool find_header(const tsm_file_finder *finder, const char *includer, const char *name,
                        bool is_quoted, tsm_text *path) {
    if (is_quoted && tsm_find_beside(includer, name, path)) return true;
    if (find_in_own_torch(finder, name, path)) return true;
    if (tsm_system_header_find(name) || (!is_quoted && !strpbrk(name, "./"))) return false;
    return tsm_folders_find(&finder->folders, name, path);
}

tsm_status tsm_add_header(tsm_file_finder *finder, uint32_t includer, const char *name,
                          bool is_quoted, uint32_t *file, tsm_error *error) {
    tsm_program *program = finder->program;
    tsm_hash key = {0};
    tsm_hash_add_string(&key, name);
    tsm_hash_add_number(&key, is_quoted ? (int64_t)includer : -1);
    size_t known = 0;
    const bool was_sought = tsm_map_get(&finder->by_name, key, &known);
    *file = (uint32_t)known;
    if (was_sought) return TSM_OK;

    const size_t count = program->files.count;
    tsm_text path = {0};
    tsm_status status = TSM_OK;
    if (find_header(finder, program->files.items[includer].path, name, is_quoted, &path))
        status = tsm_add_file(finder, path.data, file, error);
    if (status == TSM_OK) status = tsm_text_status(&path, error);
    tsm_text_free(&path);
    TSM_TRY(status);
    if (program->files.count > count)
        program->files.items[*file].is_library =
            !is_quoted || program->files.items[includer].is_library;
    return tsm_map_put(&finder->by_name, key, *file) ? TSM_OK : tsm_fail_memory(error);
}

void tsm_file_finder_free(tsm_file_finder *finder) {
    tsm_folders_free(&finder->folders);
    tsm_map_free(&finder->by_identity);
    tsm_map_free(&finder->by_name);
}

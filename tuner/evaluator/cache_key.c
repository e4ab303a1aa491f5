#include "tuner/evaluator/cache_key.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "tuner/worker/worker.h"

/* Preludes and compiler flags live in the program, so another build of it starts afresh. */
tsm_status tsm_cache_salt(const char *compiler_version, tsm_hash *salt, tsm_error *error) {
    char chunk[1 << 16];
    *salt = (tsm_hash){0};
    tsm_hash_add_string(salt, compiler_version);
    const int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (program < 0) return tsm_fail_errno(error, "cannot read the running program");
    ssize_t size;
    while ((size = read(program, chunk, sizeof chunk)) > 0) tsm_hash_add(salt, chunk, (size_t)size);
    const tsm_status status =
        size < 0 ? tsm_fail_errno(error, "cannot read the running program") : TSM_OK;
    close(program);
    return status;
}

/* The folders of #line directives are left out. */
static void add_source(tsm_hash *key, const char *source) {
    const char *rest = source;
    for (const char *line = source; (line = strstr(line, "#line ")); line++) {
        const size_t length = strcspn(line, "\n");
        const char *quote = memchr(line, '"', length), *slash = memrchr(line, '/', length);
        const bool starts_line = line == source || line[-1] == '\n';
        if (!starts_line || !quote || !slash || slash < quote) continue;
        tsm_hash_add(key, rest, (size_t)(quote - rest));
        rest = slash;
    }
    tsm_hash_add_string(key, rest);
}

tsm_status tsm_cache_key(tsm_hash salt, const tsm_compile_input *input, tsm_hash *key,
                         tsm_error *error) {
    tsm_compile_request request = input->request;
    *key = salt;
    /* The source's hash covers what the folders hold, so their names add nothing. */
    if (!tsm_hash_equal(input->source_hash, (tsm_hash){0})) {
        tsm_hash_add(key, &input->source_hash, sizeof input->source_hash);
        add_source(key, request.source);
        request.source = "";
        request.path = basename(request.path);
        request.include_dirs.count = 0;
    }
    tsm_text message = {0};
    tsm_put_compile_request(&message, &request);
    tsm_hash_add(key, message.data, message.length);
    const tsm_status status = tsm_text_status(&message, error);
    tsm_text_free(&message);
    return status;
}

#include "tools/cli/output.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/terminal.h"
#include "tuner/base/clock.h"

bool tsm_output_is_file(const tsm_output *output) {
    return output->path && strcmp(output->path, "-") != 0;
}

static bool is_database(const char *path) {
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    struct stat facts;
    FILE *file = !stat(path, &facts) && S_ISREG(facts.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file) return false;
    const bool matches = fread(start, sizeof start, 1, file) && !memcmp(start, magic, sizeof magic);
    fclose(file);
    return matches;
}

static tsm_status open_file(tsm_output *output, tsm_error *error) {
    const char *path = output->path, *extension = strrchr(path, '.');
    if (is_database(path))
        return tsm_fail(error, TSM_ERROR_INPUT, "%s is a database, and is not overwritten", path);
    struct stat facts;
    if (lstat(path, &facts) || S_ISREG(facts.st_mode)) {
        tsm_text_format(&output->temporary, "%s.%d-%.0f.tmp", path, (int)getpid(), tsm_now() * 1e6);
        TSM_TRY(tsm_text_status(&output->temporary, error));
    }
    output->file = gzopen(output->temporary.length ? output->temporary.data : path,
                          extension && !strcmp(extension, ".gz") ? "wbe" : "wbeT");
    return output->file ? TSM_OK : tsm_fail_errno(error, "cannot write %s", path);
}

tsm_status tsm_output_write(void *user, const char *bytes, size_t size, tsm_error *error) {
    tsm_output *output = user;
    if (!tsm_output_is_file(output)) {
        tsm_terminal_begin_data();
        return fwrite(bytes, 1, size, stdout) == size ? TSM_OK : tsm_terminal_fail(error);
    }
    if (!output->file) TSM_TRY(open_file(output, error));
    if (gzfwrite(bytes, 1, size, output->file) == size) return TSM_OK;
    return tsm_fail_errno(error, "cannot write %s", output->path);
}

tsm_status tsm_output_finish(tsm_output *output, tsm_status status, tsm_error *error) {
    if (output->file) {
        const char *temporary = output->temporary.length ? output->temporary.data : NULL;
        const bool closed = gzclose(output->file) == Z_OK;
        if (status == TSM_OK && (!closed || (temporary && rename(temporary, output->path))))
            status = tsm_fail_errno(error, "cannot write %s", output->path);
        if (status != TSM_OK && temporary) unlink(temporary);
    }
    tsm_text_free(&output->temporary);
    return status;
}

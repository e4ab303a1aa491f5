#include "tuner/capture/save.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tuner/base/file.h"
#include "tuner/capture/arguments.h"
#include "tuner/capture/buffers.h"
#include "tuner/capture/geometry.h"
#include "tuner/capture/spec_text.h"

typedef struct kernel_saving {
    const tsm_save_options *options;
    tsm_profiled_kernel *kernel;
    tsm_captured captured;
    tsm_saved_launch saved;
    tsm_draft draft;
    const tsm_draft_context *source;
} kernel_saving;

static tsm_status read_launch(kernel_saving *self, tsm_error *error) {
    tsm_captured *captured = &self->captured;
    tsm_text folder = {0}, bytes = {0};
    tsm_saved_folder(self->options->watched, self->kernel->source.linker, &folder);
    captured->folder = tsm_phrase(&captured->phrases, "%s", tsm_text_string(&folder));
    tsm_text_free(&folder);
    const char *launch = tsm_phrase(&captured->phrases, "%s/launch", captured->folder);
    const char *refusal = tsm_phrase(&captured->phrases, "%s/refusal", captured->folder);
    tsm_status status = TSM_ERROR_REFUSED;
    if (!tsm_file_read(launch, sizeof self->saved, &bytes, NULL) &&
        bytes.length == sizeof self->saved) {
        memcpy(&self->saved, bytes.data, bytes.length);
        status = TSM_OK;
    } else if (!tsm_file_read(refusal, sizeof error->message, &bytes, NULL)) {
        tsm_error_set(error, status, "%s", tsm_text_string(&bytes));
    } else if (tsm_file_exists(captured->folder)) {
        tsm_error_set(error, status,
                      "its process ended, or the disk filled, while it was being saved");
    } else {
        tsm_error_set(error, status, "no process made %" PRId64 " launch%s of it outside a graph",
                      self->options->launch, self->options->launch == 1 ? "" : "es");
    }
    tsm_text_free(&bytes);
    return status;
}

static void find_source(kernel_saving *self) {
    const tsm_save_options *options = self->options;
    const char *instance = self->kernel->source.instance;
    tsm_error cause;
    for (size_t i = 0; i < options->source_count; i++) {
        const tsm_capture_source *source = &options->sources[i];
        if (tsm_draft_kernel(source->program, instance, self->captured.phrases.arena, &self->draft,
                             &cause))
            continue;
        self->source = &source->context;
        self->captured.program = source->program;
        self->captured.draft = &self->draft;
        return;
    }
    if (!options->source_count) return;
    tsm_error_prefix(&cause, "the spec of %s is left without a source: ", self->kernel->name);
    options->warn(options->user, cause.message);
}

static tsm_status check_outputs(const tsm_captured *captured, tsm_error *error) {
    for (size_t i = 0; i < captured->argument_count; i++)
        if (captured->arguments[i].is_output) return TSM_OK;
    return tsm_fail(
        error, TSM_ERROR_REFUSED,
        "that launch changed no memory, so nothing could be verified; --launch chooses another");
}

/* An earlier capture's spec may have been edited since. */
static tsm_status make_data_folder(kernel_saving *self, const char **stem, tsm_error *error) {
    tsm_phrases *phrases = &self->captured.phrases;
    *stem = self->kernel->name;
    for (int copy = 2;; copy++) {
        const char *folder = tsm_phrase(phrases, "%s/%s", self->options->output, *stem);
        if (!tsm_file_exists(tsm_phrase(phrases, "%s.yaml", folder))) {
            if (!mkdir(folder, 0777)) return TSM_OK;
            if (errno != EEXIST) return tsm_fail_errno(error, "cannot make %s", folder);
        }
        *stem = tsm_phrase(phrases, "%s-%d", self->kernel->name, copy);
        TSM_TRY(tsm_phrases_status(phrases, error));
    }
}

static tsm_status write_spec(kernel_saving *self, const char *stem, const char *folder,
                             tsm_error *error) {
    tsm_captured *captured = &self->captured;
    TSM_TRY(tsm_captured_write_buffers(captured, folder, error));
    TSM_TRY(check_outputs(captured, error));
    tsm_captured_guess_geometry(captured);
    const char *path = tsm_phrase(&captured->phrases, "%s.yaml", folder), *shape = "";
    for (size_t i = 0; i < captured->dimension_count; i++)
        shape = tsm_phrase(&captured->phrases, "%s%s%s=%" PRId64, shape, i ? "," : "",
                           captured->shape[i].name, captured->shape[i].value);
    TSM_TRY(tsm_phrases_status(&captured->phrases, error));
    tsm_text yaml = {0};
    tsm_captured_spec(captured, self->kernel->name, self->source, stem, &yaml);
    tsm_status status = tsm_text_status(&yaml, error);
    if (status == TSM_OK) status = tsm_file_write(path, yaml.data, yaml.length, error);
    tsm_text_free(&yaml);
    if (status != TSM_OK) return status;
    self->kernel->spec_path = path;
    self->kernel->shape = shape;
    return TSM_OK;
}

static tsm_status save(kernel_saving *self, tsm_error *error) {
    const char *stem;
    TSM_TRY(read_launch(self, error));
    find_source(self);
    TSM_TRY(tsm_captured_read_arguments(&self->captured, error));
    TSM_TRY(make_data_folder(self, &stem, error));
    const char *folder = tsm_phrase(&self->captured.phrases, "%s/%s", self->options->output, stem);
    const tsm_status status = write_spec(self, stem, folder, error);
    if (status != TSM_OK) tsm_folder_remove(folder);
    return status;
}

tsm_status tsm_save_kernel(const tsm_save_options *options, tsm_profile *profile,
                           tsm_profiled_kernel *kernel, tsm_error *error) {
    kernel_saving *self = calloc(1, sizeof *self);
    if (!self) return tsm_fail_memory(error);
    self->options = options;
    self->kernel = kernel;
    self->captured.phrases.arena = &profile->arena;
    self->captured.saved = &self->saved;
    self->captured.kernel = &kernel->source;
    const tsm_status status = save(self, error);
    free(self);
    if (status != TSM_ERROR_REFUSED) return status;
    kernel->refusal = tsm_arena_copy(&profile->arena, error->message);
    return kernel->refusal ? TSM_OK : tsm_fail_memory(error);
}

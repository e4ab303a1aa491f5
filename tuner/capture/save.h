/* Turns what a watched program saved into specs with their data. */
#ifndef TSM_CAPTURE_SAVE_H
#define TSM_CAPTURE_SAVE_H

#include "tuner/capture/profile.h"
#include "tuner/spec/draft_yaml.h"

typedef struct tsm_capture_source {
    tsm_draft_context context;
    const tsm_program *program;
} tsm_capture_source;

typedef struct tsm_save_options {
    const char *watched; /* the watch's folder */
    const char *output;
    const tsm_capture_source *sources; /* the first that has the kernel is used */
    size_t source_count;
    int64_t launch; /* the one that was to be saved */
    void (*warn)(void *user, const char *message);
    void *user;
} tsm_save_options;

/* Writes NAME.yaml and NAME/, or NAME-2.yaml and so on where those exist. A launch that cannot be
 * made a spec is no error: it sets the kernel's `refusal`. Strings go into the profile's arena. */
tsm_status tsm_save_kernel(const tsm_save_options *options, tsm_profile *profile,
                           tsm_profiled_kernel *kernel, tsm_error *error);

#endif

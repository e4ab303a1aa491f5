#include "tuner/exchange/naming.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "tuner/spec/arch.h"

/* In place of a hash of the source. The second says that the kernel's name is only a guess. */
static const char foreign_hash[] = "imported", unnamed_hash[] = "imported-unnamed";

/* Unrelated kernels share a few names, such as block_size_x, but hardly this many and no others. */
enum { TELLING_PARAMETERS = 5 };

void tsm_naming_warn(const tsm_naming *naming, const char *format, ...) {
    if (!naming->options->warn) return;
    char message[1024];
    const int used = snprintf(message, sizeof message, "%.400s: ", naming->path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + used, sizeof message - (size_t)used, format, arguments);
    va_end(arguments);
    naming->options->warn(naming->options->user, message);
}

tsm_status tsm_naming_canonical(const char *text, tsm_arena *arena, const char **canonical,
                                tsm_error *error) {
    size_t commas = 0;
    for (const char *next = text; *next; next++) commas += *next == ',';
    if (commas >= 16 * TSM_MAX_PARAMETERS)
        return tsm_fail(error, TSM_ERROR_INPUT, "'%.80s...' has too many settings", text);
    tsm_settings settings;
    TSM_TRY(tsm_settings_parse(text, arena, &settings, error));
    tsm_text spelt = {0};
    tsm_settings_format(&settings, &spelt);
    *canonical = spelt.failed ? NULL : tsm_arena_copy(arena, spelt.data);
    tsm_text_free(&spelt);
    return *canonical ? TSM_OK : tsm_fail_memory(error);
}

/* T4 files are often named NAME_T4.json. That is the format and no Tesla T4, unless the extensions
 * say the format already. */
static void drop_format_suffix(const char *format, const char *extensions, char *stem) {
    const size_t length = strlen(stem), suffix_length = strlen("_T4");
    if (strcmp(format, "t4") != 0 || length <= suffix_length) return;
    char *suffix = stem + length - suffix_length;
    const bool is_suffix = !strcasecmp(suffix, "_T4") || !strcasecmp(suffix, "-T4");
    if (is_suffix && !strcasestr(extensions, ".t4")) *suffix = '\0';
}

/* Results are commonly saved as KERNEL_DEVICE.EXTENSIONS. Where no known device ends the name, the
 * whole of it stands for both, which at least keeps two such files apart. */
static tsm_status split_file_name(const tsm_naming *naming, const char **kernel,
                                  const char **device, tsm_error *error) {
    const char *slash = strrchr(naming->path, '/');
    const char *name = slash ? slash + 1 : naming->path;
    char *stem = tsm_arena_text(naming->arena, name, *name ? 1 + strcspn(name + 1, ".") : 0);
    if (!stem) return tsm_fail_memory(error);
    drop_format_suffix(naming->format, name + strlen(stem), stem);
    *kernel = *device = stem;
    for (size_t at = strlen(stem); at-- > 1;) {
        if (stem[at] != '_' || !tsm_arch_of_device(stem + at + 1)) continue;
        stem[at] = '\0';
        *device = stem + at + 1;
        break;
    }
    return TSM_OK;
}

static bool start_alike(const char *a, const char *b) {
    const size_t length = strcspn(a, "_-");
    return length == strcspn(b, "_-") && !strncasecmp(a, b, length);
}

static bool is_foreign(const tsm_key *key) {
    return !strcmp(key->hash, foreign_hash) || !strcmp(key->hash, unnamed_hash);
}

/* A walk over the problems that seem to be of one kernel. */
typedef struct search {
    const tsm_naming *naming;
    const tsm_key *key;
    tsm_settings settings; /* of one of its configurations */
    bool kernel_known;
    struct relative {
        int64_t id;
        tsm_key key;
        struct relative *next;
    } * relatives;
} search;

/* Some files leave out the parameters that have one value, so one list may contain the other. */
static tsm_status is_relative(const search *self, const tsm_db_problem *problem, tsm_arena *scratch,
                              bool *related, tsm_error *error) {
    *related = !strcmp(problem->key.kernel, self->key->kernel);
    if (self->kernel_known && (*related || strcmp(problem->key.hash, unnamed_hash) != 0))
        return TSM_OK;
    tsm_db_winner winner;
    const tsm_status status =
        tsm_db_get_winner(self->naming->db, problem->id, scratch, &winner, error);
    if (status != TSM_OK) return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
    tsm_settings theirs;
    TSM_TRY(tsm_settings_parse(winner.config, scratch, &theirs, error));
    size_t shared = 0;
    for (size_t i = 0; i < theirs.count; i++)
        shared += tsm_settings_find(&self->settings, theirs.items[i].name) != NULL;
    const bool all_theirs = shared == theirs.count, all_ours = shared == self->settings.count;
    *related = start_alike(problem->key.kernel, self->key->kernel)
                   ? all_theirs || all_ours
                   : all_theirs && all_ours && shared >= TELLING_PARAMETERS;
    return TSM_OK;
}

static bool copy_key(tsm_key *key, tsm_arena *arena) {
    const char **strings[] = {&key->kernel, &key->hash, &key->shape, &key->arch, &key->device};
    for (size_t i = 0; i < TSM_COUNT(strings); i++)
        if (!(*strings[i] = tsm_arena_copy(arena, *strings[i]))) return false;
    return true;
}

static tsm_status consider(void *user, const tsm_db_problem *problem, tsm_error *error) {
    search *self = user;
    tsm_arena scratch = {0};
    bool related;
    const tsm_status status = is_relative(self, problem, &scratch, &related, error);
    tsm_arena_free(&scratch);
    if (status != TSM_OK || !related) return status;
    struct relative *relative = tsm_arena_array(self->naming->arena, 1, sizeof *relative);
    if (!relative) return tsm_fail_memory(error);
    *relative = (struct relative){problem->id, problem->key, self->relatives};
    self->relatives = relative;
    return copy_key(&relative->key, self->naming->arena) ? TSM_OK : tsm_fail_memory(error);
}

static tsm_status find_relatives(search *self, const tsm_db_filter *filter, const char *config,
                                 tsm_error *error) {
    TSM_TRY(tsm_settings_parse(config, self->naming->arena, &self->settings, error));
    return tsm_db_each_problem(self->naming->db, filter, consider, self, error);
}

/* The relatives' one kernel or, with `by_shape`, their one imported shape; NULL if they disagree.
 * This device's own earlier import decides, so that importing again finds the same key. */
static const tsm_key *agreed(const search *self, bool by_shape) {
    for (int own_only = 1; own_only >= 0; own_only--) {
        const tsm_key *found = NULL;
        for (const struct relative *next = self->relatives; next; next = next->next) {
            const tsm_key *key = &next->key;
            if (own_only && (!is_foreign(key) || strcmp(key->device, self->key->device) != 0))
                continue;
            if (by_shape && (!is_foreign(key) || strcmp(key->kernel, self->key->kernel) != 0))
                continue;
            if (found && (by_shape ? strcmp(found->shape, key->shape)
                                   : strcmp(found->kernel, key->kernel)) != 0)
                return NULL;
            found = key;
        }
        if (found) return found;
    }
    return NULL;
}

static tsm_status guess_kernel_and_shape(const tsm_naming *naming, const char *file_kernel,
                                         const char *config, tsm_key *key, tsm_error *error) {
    search self = {.naming = naming, .key = key, .kernel_known = key->kernel != NULL};
    const tsm_db_filter filter = {.kernel = key->kernel};
    if (!key->kernel) key->kernel = file_kernel;
    TSM_TRY(find_relatives(&self, &filter, config, error));
    if (!self.kernel_known) {
        const tsm_key *same = agreed(&self, false);
        if (same) key->kernel = same->kernel;
        if (!key->hash && (!same || !strcmp(same->hash, unnamed_hash))) key->hash = unnamed_hash;
        tsm_naming_warn(naming, "it names no kernel; taking '%s', %s (--kernel sets it)",
                        key->kernel, same ? "which has these parameters" : "from the file's name");
    }
    if (key->shape) return TSM_OK;
    const tsm_key *same = agreed(&self, true);
    key->shape = same ? same->shape : "";
    if (*key->shape)
        tsm_naming_warn(naming,
                        "it names no shape; taking %s, as imported before (--shape sets it)",
                        key->shape);
    else
        tsm_naming_warn(naming, "it names no shape; leaving it empty (--shape sets it)");
    return TSM_OK;
}

static void guess_device(const tsm_naming *naming, const tsm_key *stated, const char *file_device,
                         tsm_key *key) {
    if (!key->device) {
        key->device = file_device;
        tsm_naming_warn(naming,
                        "it names no device; taking '%s', from the file's name "
                        "(--device-name sets it)",
                        key->device);
    }
    if (!key->arch) key->arch = tsm_arch_of_device(key->device);
    if (!key->arch && stated->device) key->arch = tsm_arch_of_device(stated->device);
    if (key->arch) return;
    key->arch = "unknown";
    tsm_naming_warn(naming, "the architecture of '%s' is unknown (--arch sets it)", key->device);
}

tsm_status tsm_naming_key(const tsm_naming *naming, const tsm_record *record, tsm_key *key,
                          tsm_error *error) {
    const tsm_import_options *options = naming->options;
    *key = record->problem.key;
    if (key->hash && !key->shape) key->shape = ""; /* our exports leave an empty shape out */
    if (options->kernel) key->kernel = options->kernel;
    if (options->shape) key->shape = options->shape;
    if (options->device) key->device = options->device;
    if (options->arch) key->arch = options->arch;
    if (options->kernel && key->hash && !strcmp(key->hash, unnamed_hash)) key->hash = NULL;
    if (key->shape) TSM_TRY(tsm_naming_canonical(key->shape, naming->arena, &key->shape, error));

    const char *file_kernel, *file_device;
    TSM_TRY(split_file_name(naming, &file_kernel, &file_device, error));
    guess_device(naming, &record->problem.key, file_device, key);
    if (!key->kernel || !key->shape)
        TSM_TRY(guess_kernel_and_shape(naming, file_kernel, record->config, key, error));
    if (!key->hash) key->hash = foreign_hash;
    return copy_key(key, naming->arena) ? TSM_OK : tsm_fail_memory(error);
}

tsm_status tsm_naming_claim(const tsm_naming *naming, const tsm_key *key, const char *config,
                            tsm_error *error) {
    if (strcmp(key->hash, foreign_hash) != 0) return TSM_OK;
    search self = {.naming = naming, .key = key, .kernel_known = true};
    TSM_TRY(find_relatives(&self, &(tsm_db_filter){.shape = ""}, config, error));
    for (const struct relative *next = self.relatives; next; next = next->next) {
        if (!is_foreign(&next->key)) continue;
        tsm_key named = next->key;
        named.kernel = key->kernel;
        named.shape = key->shape;
        named.hash = key->hash;
        int64_t taken;
        const tsm_status status = tsm_db_find_problem(naming->db, &named, &taken, error);
        if (status == TSM_OK) continue;
        if (status != TSM_ERROR_NOT_FOUND) return status;
        TSM_TRY(tsm_db_rename_problem(naming->db, next->id, &named, error));
        tsm_naming_warn(naming, "the earlier import of '%s' on %s is now filed under '%s' %s",
                        next->key.kernel, named.device, named.kernel, named.shape);
    }
    return TSM_OK;
}

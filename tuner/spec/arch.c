#include "tuner/spec/arch.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "tuner/base/suggest.h"
#include "tuner/base/text.h"
#include "tuner/spec/arch_file.h"

/* PREFIX-other.yaml serves the targets that start with PREFIX and have no file. */
static size_t family_prefix_length(const char *file_name) {
    const char *mark = strstr(file_name, "-other");
    return mark ? (size_t)(mark - file_name) : 0;
}

/* Two or three more digits, of which AMD's last may be hexadecimal. */
static bool is_in_family(const char *arch, const char *file_name) {
    const size_t prefix = family_prefix_length(file_name);
    if (prefix == 0 || strncmp(arch, file_name, prefix) != 0) return false;
    const size_t digits = strspn(arch + prefix, "0123456789abcdef");
    return isdigit((unsigned char)arch[prefix]) && digits >= 2 && digits <= 3 &&
           !arch[prefix + digits];
}

static tsm_status fail_unknown(const char *target, tsm_error *error) {
    tsm_suggestion suggestion = {.word = target};
    tsm_text known = {0};
    const char *name;
    for (size_t i = 0; (name = tsm_arch_file_name(i)); i++) {
        if (family_prefix_length(name)) continue;
        tsm_suggestion_offer(&suggestion, name);
        tsm_text_format(&known, "%s%s", known.length ? ", " : "", name);
    }
    tsm_error_set(error, TSM_ERROR_INPUT, "'%s' is not an architecture such as %s", target,
                  tsm_text_string(&known));
    tsm_suggestion_append(&suggestion, error);
    tsm_text_free(&known);
    return TSM_ERROR_INPUT;
}

tsm_status tsm_arch_device(const char *target, tsm_device *device, tsm_error *error) {
    char arch[sizeof device->arch];
    tsm_arch_name(target, arch);
    size_t chosen = SIZE_MAX;
    const char *name;
    for (size_t i = 0; (name = tsm_arch_file_name(i)); i++)
        if (family_prefix_length(name) ? chosen == SIZE_MAX && is_in_family(arch, name)
                                       : strcmp(arch, name) == 0)
            chosen = i;
    if (chosen == SIZE_MAX || strlen(target) >= sizeof device->target)
        return fail_unknown(target, error);
    tsm_arena arena = {0};
    tsm_arch_file file;
    const tsm_status status = tsm_arch_file_read(chosen, &arena, &file, error);
    tsm_arena_free(&arena);
    if (status != TSM_OK) return status;
    *device = file.typical;
    tsm_copy_string(device->arch, sizeof device->arch, arch);
    tsm_copy_string(device->target, sizeof device->target, target);
    if (!*device->name) tsm_copy_string(device->name, sizeof device->name, arch);
    return TSM_OK;
}

void tsm_arch_complete(tsm_device *device) {
    tsm_arch_file file;
    /* Flushing too much costs a little time, and flushing too little gives warm timings. */
    if (tsm_arch_file_of(device->arch, &file) && file.typical.cache_bytes > device->cache_bytes)
        device->cache_bytes = file.typical.cache_bytes;
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character);
}

/* Moves to the next word and returns its length, or 0 at the end. */
static size_t next_word(const char **text) {
    while (**text && !is_word_character(**text)) ++*text;
    size_t length = 0;
    while (is_word_character((*text)[length])) length++;
    return length;
}

/* The same, past the words that one driver prints and another does not. */
static size_t next_model_word(const char **text) {
    static const char *const brands[] = {"NVIDIA", "GeForce",  "Tesla", "AMD", "Instinct",
                                         "Radeon", "Graphics", "OAM",   "VF",  "Accelerator"};
    for (;;) {
        const size_t length = next_word(text);
        bool is_brand = false;
        for (size_t i = 0; i < TSM_COUNT(brands); i++)
            is_brand |= strlen(brands[i]) == length && strncasecmp(*text, brands[i], length) == 0;
        if (!is_brand) return length;
        *text += length;
    }
}

/* Every other word counts: an H100 NVL, a 3090 Ti or a MIG slice has other peaks. */
static bool is_same_model(const char *a, const char *b) {
    for (;;) {
        const size_t length = next_model_word(&a);
        if (next_model_word(&b) != length || strncasecmp(a, b, length) != 0) return false;
        if (length == 0) return true;
        a += length;
        b += length;
    }
}

/* Whether whole words of `text` spell the model, whatever the case and the spacing. */
static bool mentions(const char *text, const char *model) {
    for (size_t length; (length = next_word(&text)); text += length) {
        const char *have = text, *want = model;
        while (next_word(&want) && next_word(&have) &&
               tolower((unsigned char)*have) == tolower((unsigned char)*want))
            have++, want++;
        if (!*want && !is_word_character(*have)) return true;
    }
    return false;
}

static bool any_item(const tsm_yaml *list, bool (*matches)(const char *, const char *),
                     const char *name) {
    for (size_t i = 0; i < tsm_yaml_length(list); i++)
        if (matches(name, tsm_yaml_item(list, i)->text)) return true;
    return false;
}

/* A partition of an AMD card has the card's name, and at most half of its units. */
static bool is_partition_of(const tsm_yaml *device, int64_t compute_units) {
    int64_t whole = 0;
    tsm_yaml_integer(tsm_yaml_get(device, "compute_units"), "compute_units", &whole, NULL);
    return compute_units > 0 && 2 * compute_units <= whole;
}

bool tsm_arch_peaks(const char *device_name, int64_t compute_units, tsm_peaks *peaks) {
    bool found = false;
    peaks->bytes_per_second = NAN;
    for (int type = 0; type < TSM_TYPE_COUNT; type++) peaks->flops[type] = NAN;
    tsm_arena arena = {0};
    tsm_arch_file file;
    for (size_t i = 0; !found && tsm_arch_file_name(i); i++) {
        if (tsm_arch_file_read(i, &arena, &file, NULL) != TSM_OK) continue;
        for (size_t j = 0; !found && j < tsm_yaml_length(file.devices); j++) {
            const tsm_yaml *device = tsm_yaml_item(file.devices, j);
            found = any_item(tsm_yaml_get(device, "names"), is_same_model, device_name) &&
                    !is_partition_of(device, compute_units) &&
                    tsm_arch_file_peaks(device, peaks, NULL) == TSM_OK;
        }
    }
    tsm_arena_free(&arena);
    return found;
}

const char *tsm_arch_of_device(const char *device_name) {
    const char *arch = NULL;
    tsm_arena arena = {0};
    tsm_arch_file file;
    for (size_t i = 0; !arch && tsm_arch_file_name(i); i++)
        if (tsm_arch_file_read(i, &arena, &file, NULL) == TSM_OK &&
            any_item(file.models, mentions, device_name))
            arch = tsm_arch_file_name(i);
    tsm_arena_free(&arena);
    return arch;
}

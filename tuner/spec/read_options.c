/* The keys options and include_dirs. Paths are made absolute, so the working folder never counts.
 */
#include <string.h>

#include "tuner/base/file.h"
#include "tuner/source/folders.h"
#include "tuner/spec/reader.h"

typedef enum value_kind { TEXT, FOLDER, FILE_PATH } value_kind;

/* An option that takes a value, which may follow it directly or be the next word. */
static const struct valued {
    const char *spelling, *canonical;
    value_kind kind;
} valued_options[] = {
    {"-I", "-I", FOLDER},
    {"--include-path", "-I", FOLDER},
    {"-isystem", "-I", FOLDER},
    {"--pre-include", "--pre-include=", FILE_PATH},
    {"-include", "--pre-include=", FILE_PATH},
    {"-D", "-D", TEXT},
    {"-U", "-U", TEXT},
};

typedef struct option_list {
    const char **items;
    size_t count;
    const struct valued *waiting; /* for its value */
} option_list;

static tsm_status add_option(tsm_spec_reader *reader, const tsm_yaml *node, const char *word,
                             option_list *list) {
    for (size_t i = 0; !list->waiting && i < TSM_COUNT(valued_options); i++) {
        const size_t length = strlen(valued_options[i].spelling);
        if (strncmp(word, valued_options[i].spelling, length) != 0) continue;
        list->waiting = &valued_options[i];
        word += length + strspn(word + length, "= ");
    }
    if (!*word) return TSM_OK;
    if (list->count == TSM_MAX_OPTIONS)
        return tsm_yaml_fail(node, reader->error, "more than the limit of %d options",
                             TSM_MAX_OPTIONS);
    const struct valued *valued = list->waiting;
    list->waiting = NULL;
    /* As for a compiler, a path that leads nowhere is no error: it may be another machine's. */
    tsm_text path = {0}, option = {0};
    tsm_path_beside(&path, reader->spec->path, word);
    const bool is_path =
        valued && (valued->kind == FOLDER ||
                   (valued->kind == FILE_PATH && tsm_file_exists(tsm_text_string(&path))));
    tsm_text_add(&option, valued ? valued->canonical : "");
    tsm_text_add(&option, is_path ? tsm_text_string(&path) : word);
    option.failed |= path.failed;
    tsm_text_free(&path);
    return tsm_reader_keep_text(reader, &option, &list->items[list->count++]);
}

/* Splits at blanks outside quotes, as a shell does. */
static tsm_status add_words(tsm_spec_reader *reader, const tsm_yaml *node, option_list *list) {
    char *next = tsm_arena_copy(&reader->scratch, node->text);
    if (!next) return tsm_fail_memory(reader->error);
    while (*next) {
        char *word = next, *end = next, quote = 0;
        for (; *next && (quote || !strchr(" \t\n", *next)); next++) {
            if (quote ? *next == quote : *next == '"' || *next == '\'')
                quote ^= *next;
            else
                *end++ = *next;
        }
        if (quote)
            return tsm_yaml_fail(node, reader->error, "a quote in the options is not closed");
        next += *next != '\0';
        *end = '\0';
        TSM_TRY(add_option(reader, node, word, list));
    }
    return TSM_OK;
}

static tsm_status add_options(tsm_spec_reader *reader, const tsm_yaml *node, option_list *list) {
    if (!node) return TSM_OK;
    if (node->kind == TSM_YAML_SCALAR) TSM_TRY(add_words(reader, node, list));
    for (size_t i = 0; node->kind != TSM_YAML_SCALAR && i < tsm_yaml_length(node); i++) {
        const tsm_yaml *item = tsm_yaml_item(node, i);
        const char *text = NULL;
        TSM_TRY(tsm_read_text(reader, item, "an option", &text));
        TSM_TRY(add_option(reader, item, item->text, list));
    }
    if (!list->waiting) return TSM_OK;
    return tsm_yaml_fail(node, reader->error, "the option %s needs a value",
                         list->waiting->spelling);
}

static tsm_status read_include_dirs(tsm_spec_reader *reader) {
    const tsm_yaml *list = tsm_yaml_get(reader->root, "include_dirs");
    size_t count = tsm_yaml_length(list);
    if (count > TSM_MAX_OPTIONS)
        return tsm_yaml_fail(list, reader->error, "more than the limit of %d include folders",
                             TSM_MAX_OPTIONS);
    const char **folders;
    TSM_READER_ALLOCATE(reader, folders, count + 1);
    for (size_t i = 0; i < count; i++) {
        const tsm_yaml *item = tsm_yaml_item(list, i);
        TSM_TRY(tsm_read_text(reader, item, "an include folder", &folders[i]));
        TSM_TRY(tsm_reader_find(reader, item, item->text, true, &folders[i]));
    }
    tsm_text shipped = {0};
    const tsm_status status = tsm_data_folder(&shipped, NULL);
    tsm_text_add(&shipped, "/templates");
    const char *templates;
    TSM_TRY(tsm_reader_keep_text(reader, &shipped, &templates));
    if (status == TSM_OK) TSM_TRY(tsm_reader_absolute(reader, templates, &folders[count++]));
    reader->spec->include_dirs = (tsm_strings){folders, count};
    return TSM_OK;
}

tsm_status tsm_read_options(tsm_spec_reader *reader) {
    const tsm_yaml *shared = tsm_yaml_get(reader->root, "options"), *own[TSM_VENDOR_COUNT] = {0};
    if (shared && shared->kind == TSM_YAML_MAPPING) {
        TSM_TRY(tsm_read_vendors(reader, shared, "options", own));
        shared = tsm_reader_either(shared, TSM_KEYS("all", "common"));
    }
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++) {
        option_list list = {.count = reader->macro_count};
        TSM_READER_ALLOCATE(reader, list.items, TSM_MAX_OPTIONS);
        memcpy(list.items, reader->macros, sizeof reader->macros);
        TSM_TRY(add_options(reader, shared, &list));
        TSM_TRY(add_options(reader, own[vendor], &list));
        reader->spec->options[vendor] = (tsm_strings){list.items, list.count};
    }
    return read_include_dirs(reader);
}

/* `option` is a constant -DNAME=VALUE. A vendor whose options define or undefine NAME keeps that.
 */
tsm_status tsm_reader_add_macro(tsm_spec_reader *reader, const char *option) {
    const char *name = option + strlen("-D");
    const size_t length = strcspn(name, "=");
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++) {
        tsm_strings *options = &reader->spec->options[vendor];
        const char **items;
        bool is_named = false;
        TSM_READER_ALLOCATE(reader, items, options->count + 1);
        for (size_t i = 0; i < options->count; i++) {
            const char *other = tsm_option_macro(options->items[i]);
            if (!strncmp(options->items[i], "-U", 2)) other = options->items[i] + 2;
            is_named |= other && strcspn(other, "=") == length && !strncmp(other, name, length);
            items[i] = options->items[i];
        }
        items[options->count] = option;
        if (!is_named) *options = (tsm_strings){items, options->count + 1};
    }
    return TSM_OK;
}

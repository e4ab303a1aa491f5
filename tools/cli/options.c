/* Command-line parsing, and the help that comes from the same table. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tuner/base/number.h"
#include "tuner/base/suggest.h"

static void print_help(const tsm_command *command, const tsm_option *options) {
    printf("Usage: tilesmith %s%s%s [options]\n\n%s.\n\nOptions:\n", command->name,
           *command->operands ? " " : "", command->operands,
           command->summary ? command->summary : "For internal use");
    for (const tsm_option *option = options; option->name; option++) {
        const int width =
            printf("  %s %s", option->name, option->value_name ? option->value_name : "");
        printf("%*s%s\n", width < 28 ? 28 - width : 1, "", option->help);
    }
    printf("  %-26s%s\n", "-h|--help", "print this help");
}

static const char *long_name(const tsm_option *option) {
    const char *bar = strchr(option->name, '|');
    return bar ? bar + 1 : option->name;
}

static tsm_status find_option(const tsm_option *options, const char *name, const tsm_option **found,
                              tsm_error *error) {
    tsm_suggestion suggestion = {.word = name};
    for (*found = options; (*found)->name; ++*found) {
        const size_t first = strcspn((*found)->name, "|");
        if (!strcmp(name, long_name(*found)) ||
            (strlen(name) == first && !strncmp(name, (*found)->name, first)))
            return TSM_OK;
        tsm_suggestion_offer(&suggestion, long_name(*found));
    }
    tsm_error_set(error, TSM_ERROR_INPUT, "unknown option '%s'", name);
    tsm_suggestion_append(&suggestion, error);
    return TSM_ERROR_INPUT;
}

static tsm_status add_word(tsm_words *words, const char *word, tsm_error *error) {
    if (words->count == TSM_COUNT(words->items))
        return tsm_fail(error, TSM_ERROR_INPUT, "more than %zu values", words->count);
    words->items[words->count++] = word;
    return TSM_OK;
}

static tsm_status store(const tsm_option *option, const char *value, tsm_error *error) {
    int64_t *integer = option->target;
    double *real = option->target;
    const char *wanted = NULL;
    switch (option->kind) {
    case TSM_OPTION_FLAG: wanted = "no value"; break;
    case TSM_OPTION_TEXT: *(const char **)option->target = value; break;
    case TSM_OPTION_LIST: return add_word(option->target, value, error);
    case TSM_OPTION_COUNT:
        if (!tsm_parse_integer(value, integer) || *integer < 1) wanted = "a whole number above 0";
        break;
    case TSM_OPTION_INTEGER:
        if (!tsm_parse_integer(value, integer) || *integer < 0) wanted = "a whole number from 0";
        break;
    case TSM_OPTION_REAL:
        if (!tsm_parse_real(value, real) || *real < 0) wanted = "a number from 0";
        break;
    case TSM_OPTION_SECONDS:
        if (!tsm_parse_seconds(value, real)) wanted = "a time such as 500ms, 60s or 5m";
        break;
    }
    if (!wanted) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "%s takes %s, not '%s'", long_name(option), wanted,
                    value);
}

/* Reads the option at argv[*at], and moves past its value if that is the next word. */
static tsm_status read_option(const tsm_option *options, int argc, char **argv, int *at,
                              tsm_error *error) {
    char name[80];
    const char *equals = strchr(argv[*at], '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(argv[*at], "="), argv[*at]);
    const tsm_option *option;
    /* As compilers take them: -Iinclude and -DN=4. */
    const char letter[] = {'-', argv[*at][1], '\0'};
    if (argv[*at][2] && argv[*at][2] != '=' && !find_option(options, letter, &option, NULL) &&
        option->kind == TSM_OPTION_LIST)
        return store(option, argv[*at] + 2, error);
    TSM_TRY(find_option(options, name, &option, error));
    if (equals) return store(option, equals + 1, error);
    if (option->kind == TSM_OPTION_FLAG) {
        *(bool *)option->target = true;
        return TSM_OK;
    }
    if (++*at == argc) return tsm_fail(error, TSM_ERROR_INPUT, "%s needs a value", name);
    return store(option, argv[*at], error);
}

void tsm_cli_parse(const tsm_command *command, int argc, char **argv, const tsm_option *options,
                   size_t fewest, size_t most, tsm_words *operands) {
    tsm_error error;
    tsm_status status = TSM_OK;
    bool only_operands = false;
    operands->count = 0;
    for (int at = 1; at < argc && status == TSM_OK; at++) {
        const char *word = argv[at];
        if (only_operands || word[0] != '-' || !word[1]) {
            status = add_word(operands, word, &error);
        } else if (!strcmp(word, "--")) {
            only_operands = true;
        } else if (!strcmp(word, "--help") || !strcmp(word, "-h")) {
            print_help(command, options);
            exit(TSM_EXIT_DONE);
        } else {
            status = read_option(options, argc, argv, &at, &error);
        }
    }
    if (status == TSM_OK && operands->count < fewest)
        status = tsm_fail(&error, TSM_ERROR_INPUT, "expected %s", command->operands);
    if (status == TSM_OK && operands->count > most)
        status = tsm_fail(&error, TSM_ERROR_INPUT, "unexpected '%s'", operands->items[most]);
    if (status == TSM_OK) return;
    fprintf(stderr, "tilesmith %s: %s\nTry 'tilesmith %s --help'.\n", command->name, error.message,
            command->name);
    exit(TSM_EXIT_USAGE);
}

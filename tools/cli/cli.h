/* What the commands of the tilesmith program share. Each tools/cli/command_NAME.c defines
 * tsm_command_NAME, and the build lists them. */
#ifndef TSM_CLI_CLI_H
#define TSM_CLI_CLI_H

#include <stdatomic.h>
#include <stdint.h>

#include "tuner/base/text.h"
#include "tuner/model/spec.h"

enum { TSM_EXIT_DONE = 0, TSM_EXIT_FAULT = 1, TSM_EXIT_USAGE = 2 };

typedef struct tsm_command {
    const char *name;
    const char *operands; /* as the usage line shows them, such as "SPEC" */
    const char *summary;  /* one line; NULL hides the command */
    int order;            /* its place in the list of commands */
    int (*run)(const struct tsm_command *command, int argc, char **argv); /* argv[0] is the name */
} tsm_command;

typedef struct tsm_words {
    const char *items[4096];
    size_t count;
} tsm_words;

static inline tsm_strings tsm_strings_of(const tsm_words *words) {
    return (tsm_strings){words->items, words->count};
}

typedef enum tsm_option_kind {
    TSM_OPTION_FLAG,    /* bool */
    TSM_OPTION_TEXT,    /* const char * */
    TSM_OPTION_LIST,    /* tsm_words: it may be repeated */
    TSM_OPTION_COUNT,   /* int64_t, at least 1 */
    TSM_OPTION_INTEGER, /* int64_t, at least 0 */
    TSM_OPTION_REAL,    /* double, at least 0 */
    TSM_OPTION_SECONDS  /* double, from 90s, 500ms or 5m */
} tsm_option_kind;

/* A list of options ends with {0}. */
typedef struct tsm_option {
    const char *name; /* "--budget", or "-o|--output" */
    tsm_option_kind kind;
    void *target;
    const char *value_name, *help;
} tsm_option;

#define TSM_OPTION_DB(target)                                                                      \
    { "--db", TSM_OPTION_TEXT, target, "FILE", "the database ($TILESMITH_DB, then tilesmith.db)" }
#define TSM_OPTION_JSON(target)                                                                    \
    { "--json", TSM_OPTION_FLAG, target, NULL, "print one JSON object per line" }

/* Reads options and between `fewest` and `most` operands. After --help or bad usage it prints and
 * exits, so call it before acquiring anything. */
void tsm_cli_parse(const tsm_command *command, int argc, char **argv, const tsm_option *options,
                   size_t fewest, size_t most, tsm_words *operands);

/* The --db value, or its default where that is NULL. */
const char *tsm_cli_database(const char *given);

/* The exit status for a status. A failure's message goes to standard error. */
int tsm_cli_finish(tsm_status status, const tsm_error *error);

/* Prints a warning. `user` is ignored: this fits the `warn` callbacks. */
void tsm_cli_warn(void *user, const char *message);

/* Writes the text and a newline to standard output, and empties the text. */
tsm_status tsm_cli_print(tsm_text *line, tsm_error *error);

/* From now on SIGINT and SIGTERM set the returned flag, and a second one ends the program. */
const atomic_int *tsm_cli_catch_interrupts(void);

#endif

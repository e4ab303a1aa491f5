/* Picks the command to run. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/cli/cli.h"
#include "tools/cli/terminal.h"
#include "tuner/base/suggest.h"

#define ROW(name) extern const tsm_command tsm_command_##name;
#include "commands.inc"
#undef ROW

static const tsm_command *const commands[] = {
#define ROW(name) &tsm_command_##name,
#include "commands.inc"
#undef ROW
    NULL};

enum { LAST_ORDER = 200 };

static void print_usage(FILE *stream) {
    fputs("Usage: tilesmith COMMAND [options]\n\n"
          "Tunes GPU kernels on NVIDIA and AMD, and stores the winners for applications.\n\n"
          "Commands:\n",
          stream);
    for (int order = 0; order <= LAST_ORDER; order++)
        for (const tsm_command *const *row = commands; *row; row++)
            if ((*row)->order == order && (*row)->summary)
                fprintf(stream, "  %-10s%s\n", (*row)->name, (*row)->summary);
    fputs("\n'tilesmith COMMAND --help' lists a command's options.\n", stream);
}

static int dispatch(int argc, char **argv) {
    tsm_suggestion suggestion = {.word = argv[0]};
    for (const tsm_command *const *row = commands; *row; row++) {
        if (!strcmp((*row)->name, argv[0])) return (*row)->run(*row, argc, argv);
        if ((*row)->summary) tsm_suggestion_offer(&suggestion, (*row)->name);
    }
    tsm_error error;
    tsm_error_set(&error, TSM_ERROR_INPUT, "unknown command '%s'", argv[0]);
    tsm_suggestion_append(&suggestion, &error);
    return tsm_cli_finish(TSM_ERROR_INPUT, &error);
}

int main(int argc, char **argv) {
    int status = TSM_EXIT_DONE;
    char help[] = "--help";
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
    if (argc < 2) {
        print_usage(stderr);
        return TSM_EXIT_USAGE;
    }
    tsm_error error;
    const bool is_worker = !strcmp(argv[1], "worker"); /* vendors' libraries print there */
    if (!is_worker && tsm_terminal_open(&error) != TSM_OK)
        return tsm_cli_finish(error.status, &error);
    if (!strcmp(argv[1], "--version"))
        puts("tilesmith " TSM_VERSION);
    else if (!strcmp(argv[1], "help") && argc > 2)
        status = dispatch(2, (char *[]){argv[2], help, NULL});
    else if (!strcmp(argv[1], help) || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
        print_usage(stdout);
    else
        status = dispatch(argc - 1, argv + 1);
    return status;
}

/* tilesmith worker: how the program starts its own compile and runner processes. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/cli.h"
#include "tuner/worker/worker.h"

/* It leaves by _exit, because vendor libraries can hang in their exit handlers. */
static int run(const tsm_command *command, int argc, char **argv) {
    tsm_words operands;
    tsm_cli_parse(command, argc, argv, (const tsm_option[]){{0}}, 3, 3, &operands);
    const tsm_driver *driver = tsm_driver_named(operands.items[1]);
    if (!driver) return TSM_EXIT_USAGE;
    if (!strcmp(operands.items[0], "compile")) _exit(tsm_compile_worker(driver));
    _exit(tsm_runner_worker(driver, (int)strtol(operands.items[2], NULL, 10)));
}

const tsm_command tsm_command_worker = {"worker", "compile|run BACKEND INDEX", NULL, 0, run};

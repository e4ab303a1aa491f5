#include "tools/cli/cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/cli/terminal.h"
#include "tuner/base/clock.h"

const char *tsm_cli_database(const char *given) {
    const char *inherited = getenv("TILESMITH_DB");
    return given ? given : inherited && *inherited ? inherited : "tilesmith.db";
}

int tsm_cli_finish(tsm_status status, const tsm_error *error) {
    if (status == TSM_OK) return TSM_EXIT_DONE;
    fprintf(stderr, "tilesmith: %s\n", error->message);
    return status == TSM_ERROR_INPUT ? TSM_EXIT_USAGE : TSM_EXIT_FAULT;
}

void tsm_cli_warn(void *user, const char *message) {
    (void)user;
    tsm_terminal_erase_line();
    fprintf(stderr, "warning: %s\n", message);
}

tsm_status tsm_cli_print(tsm_text *line, tsm_error *error) {
    TSM_TRY(tsm_text_status(line, error));
    const bool written = puts(tsm_text_string(line)) >= 0;
    tsm_text_truncate(line, 0);
    return written ? TSM_OK : tsm_terminal_fail(error);
}

/* A signal handler can reach nothing but globals. */
static atomic_int interrupted;
static atomic_llong first_interrupt_ms;

/* timeout(1) and schedulers signal a process and then its group: that is one request, not two. */
static void on_interrupt(int number) {
    const long long now_ms = (long long)(tsm_now() * 1e3);
    if (!atomic_exchange(&interrupted, number))
        first_interrupt_ms = now_ms;
    else if (first_interrupt_ms && now_ms - first_interrupt_ms > 250)
        _exit(128 + number);
}

const atomic_int *tsm_cli_catch_interrupts(void) {
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return &interrupted;
}

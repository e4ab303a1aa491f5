#include "tools/cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/cli/terminal.h"
#include "tuner/base/clock.h"
#include "tuner/base/number.h"

enum { BAR_WIDTH = 20 };
static const double redraw_seconds = 0.1, line_seconds = 2;

static void add_bar(tsm_text *line, const tsm_tune_progress *progress) {
    double fraction = progress->seconds / (progress->seconds + progress->seconds_left);
    if (isnan(fraction) && progress->planned)
        fraction = (double)progress->done / (double)progress->planned;
    if (isnan(fraction)) return;
    tsm_text_add(line, " [");
    for (int i = 0; i < BAR_WIDTH; i++)
        tsm_text_add(line, i + 0.5 < fraction * BAR_WIDTH ? "#" : "-");
    tsm_text_add(line, "]");
}

static void add_figures(tsm_text *line, const tsm_tune_progress *progress) {
    char best[32];
    tsm_text_format(line, " %zu", progress->done);
    if (progress->planned) tsm_text_format(line, "/%zu", progress->planned);
    tsm_text_format(line, " trials, %.3g/s", (double)progress->measured / progress->seconds);
    if (isfinite(progress->best_us))
        tsm_text_format(line, ", best %s", tsm_format_time(progress->best_us, best));
    if (!isfinite(progress->seconds_left)) return;
    const long left = lround(fmin(progress->seconds_left, 1e9));
    if (left >= 3600)
        tsm_text_format(line, ", %ldh%02ldm left", left / 3600, left / 60 % 60);
    else
        tsm_text_format(line, ", %ld:%02ld left", left / 60, left % 60);
}

void tsm_progress_show(tsm_progress_bar *bar, const char *label,
                       const tsm_tune_progress *progress) {
    const bool terminal = isatty(STDERR_FILENO);
    const double now = tsm_now();
    if (!bar->last_shown) bar->last_shown = now;
    if (now - bar->last_shown < (terminal ? redraw_seconds : line_seconds)) return;
    bar->last_shown = now;
    tsm_text line = {0};
    tsm_text_format(&line, "%s:", label);
    if (terminal) add_bar(&line, progress);
    add_figures(&line, progress);
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    /* A line that wraps cannot be redrawn, so a narrow window loses the start of the label. */
    const size_t room = window.ws_col > 1 ? window.ws_col - 1u : 200;
    tsm_terminal_erase_line();
    if (terminal)
        fprintf(stderr, "%s",
                tsm_text_string(&line) + (line.length > room ? line.length - room : 0));
    else
        fprintf(stderr, "%s\n", tsm_text_string(&line));
    bar->visible = terminal;
    tsm_text_free(&line);
}

void tsm_progress_clear(tsm_progress_bar *bar) {
    if (bar->visible) tsm_terminal_erase_line();
    bar->visible = false;
}

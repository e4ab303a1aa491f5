#include "tools/cli/measuring.h"

#include <limits.h>
#include <string.h>

tsm_status tsm_measuring_options(const tsm_measuring *given, tsm_evaluator_options *options,
                                 tsm_error *error) {
    const bool warm = given->cache && !strcmp(given->cache, "warm");
    if (given->cache && !warm && strcmp(given->cache, "cold") != 0)
        return tsm_fail(error, TSM_ERROR_INPUT, "--cache takes cold or warm, not '%s'",
                        given->cache);
    *options = (tsm_evaluator_options){.device = given->device ? given->device : "auto",
                                       .jobs = given->jobs < INT_MAX ? (int)given->jobs : INT_MAX,
                                       .timeout = given->timeout,
                                       .compile_timeout = given->compile_timeout,
                                       .warm_cache = warm,
                                       .interrupt = tsm_cli_catch_interrupts(),
                                       .warn = tsm_cli_warn};
    return TSM_OK;
}

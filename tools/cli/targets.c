#include "tools/cli/targets.h"

#include <string.h>

#include "tuner/spec/arch.h"

enum { MOST_TARGETS = 64 };

tsm_status tsm_cli_targets(const tsm_words *given, tsm_arena *arena, tsm_strings *targets,
                           tsm_error *error) {
    const char **names = tsm_arena_array(arena, MOST_TARGETS, sizeof *names);
    if (!names) return tsm_fail_memory(error);
    *targets = (tsm_strings){names, 0};
    for (size_t i = 0; i < given->count; i++) {
        char *rest = tsm_arena_copy(arena, given->items[i]);
        if (!rest) return tsm_fail_memory(error);
        for (const char *name; (name = strsep(&rest, ","));) {
            tsm_device device;
            if (targets->count == MOST_TARGETS)
                return tsm_fail(error, TSM_ERROR_INPUT, "more than %d targets", MOST_TARGETS);
            TSM_TRY(tsm_arch_device(name, &device, error));
            names[targets->count++] = name;
        }
    }
    return TSM_OK;
}

#include "tuner/source/switches.h"

#include <fnmatch.h>

#include "tuner/source/names.h"

size_t tsm_find_amd_switches(const tsm_slice *slice, tsm_arena *arena,
                             const char *options[TSM_MAX_SWITCHES]) {
    const tsm_program *program = slice->program;
    size_t count = 0;
    for (uint32_t i = 1; i < program->words.all.count && count < TSM_MAX_SWITCHES; i++) {
        const tsm_word *word = tsm_word_at(program, i);
        if (!slice->uses[i] || word->last_macro || word->last_naming || word->parameter ||
            !tsm_is_identifier(program, i) ||
            fnmatch("*@(USE|WITH|ENABLE)_@(HIP|ROCM)", word->text, FNM_EXTMATCH) != 0)
            continue;
        tsm_text option = {0};
        tsm_text_format(&option, "-D%s", word->text);
        options[count] = tsm_keep_text(arena, &option);
        count += options[count] != NULL;
    }
    return count;
}

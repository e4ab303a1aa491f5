/* What a user should know of how a spec's parameters meet its source. */
#include <string.h>

#include "tuner/base/suggest.h"
#include "tuner/source/advice.h"
#include "tuner/source/names.h"
#include "tuner/source/slice.h"
#include "tuner/spec/reader.h"

enum { MOST_PLACES = 3 };

/* Whether an expression has this name. The lists of parameters and the like do not count. */
static bool mentions(const tsm_yaml *node, const char *name, bool is_root) {
    static const char *const skipped[] = {"parameters", "default", "description", "kernel",
                                          "source"};
    if (tsm_text_has_name(node->text, name)) return true;
    for (size_t i = 0; i < node->count; i++) {
        bool counts = true;
        for (size_t j = 0; is_root && j < TSM_COUNT(skipped); j++)
            counts &= strcmp(node->keys[i]->text, skipped[j]) != 0;
        if (counts && mentions(node->items[i], name, false)) return true;
    }
    return false;
}

static void add_likely_cause(const tsm_slice *slice, const char *name, tsm_text *text) {
    const tsm_program *program = slice->program;
    tsm_suggestion suggestion = {.word = name};
    for (uint32_t i = 1; i < program->words.all.count; i++)
        if (slice->uses[i] && tsm_is_identifier(program, i) && !tsm_word_at(program, i)->parameter)
            tsm_suggestion_offer(&suggestion, tsm_word_at(program, i)->text);
    const uint32_t word = tsm_word_find(&program->words, name, strlen(name));
    if (slice->uses[word])
        tsm_text_format(text,
                        "; the source's %s is a variable, or a template's parameter that 'kernel' "
                        "must pass it to, as in name<%s>",
                        name, name);
    else if (suggestion.best)
        tsm_text_format(text, "; did you mean '%s'?", suggestion.best);
    else if (tsm_program_has_name(program, name))
        tsm_text_add(text, "; the source has it only in code that the kernel does not reach");
}

static int line_of_parameter(const tsm_yaml *parameters, const char *name) {
    for (size_t i = 0; parameters->kind == TSM_YAML_MAPPING && i < parameters->count; i++)
        if (strcmp(parameters->keys[i]->text, name) == 0) return parameters->keys[i]->line;
    return parameters->line;
}

static tsm_status warn_of_unused(tsm_spec_reader *reader, const tsm_slice *slice,
                                 const char **warnings) {
    tsm_spec *spec = reader->spec;
    for (size_t i = 0; i < spec->parameters.count; i++) {
        const char *name = spec->parameters.items[i].name;
        if (tsm_slice_reads(slice, name) || mentions(reader->root, name, true)) continue;
        tsm_text text = {0};
        tsm_text_format(&text, "%s:%d: nothing uses the parameter %s, in the source or the spec",
                        spec->shown_path,
                        line_of_parameter(tsm_yaml_get(reader->root, "parameters"), name), name);
        add_likely_cause(slice, name, &text);
        TSM_TRY(tsm_reader_keep_text(reader, &text, &warnings[spec->source.warnings.count++]));
    }
    return TSM_OK;
}

/* Appends "NAME (file:line, line)" if the parameter replaces any definition. */
static void add_replaced(const tsm_slice *slice, uint32_t parameter, tsm_text *text) {
    const tsm_program *program = slice->program;
    const tsm_token *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < program->edits.count && count <= MOST_PLACES; i++) {
        const tsm_edit *edit = &program->edits.items[i];
        const tsm_token *name = &program->tokens.items[edit->anchor];
        if (edit->kind != TSM_EDIT_VALUE || edit->parameter != parameter ||
            !slice->tokens[edit->anchor])
            continue;
        if (!count++)
            tsm_text_format(text, "%s%s (",
                            text->length ? ", " : "parameters replace the source's own ",
                            program->parameters.items[parameter].name);
        tsm_text_add(text, last ? ", " : "");
        const char *path = tsm_token_path(program, name), *slash = strrchr(path, '/');
        if (count > MOST_PLACES)
            tsm_text_add(text, "...");
        else if (last && last->file == name->file)
            tsm_text_format(text, "%u", name->line);
        else
            tsm_text_format(text, "%s:%u", slash ? slash + 1 : path, name->line);
        last = name;
    }
    if (count) tsm_text_add(text, ")");
}

tsm_status tsm_remark_on_source(tsm_spec_reader *reader, const tsm_slice *slice) {
    tsm_source *source = &reader->spec->source;
    const char **warnings;
    TSM_READER_ALLOCATE(reader, warnings, reader->spec->parameters.count + 1);
    source->warnings = (tsm_strings){warnings, 0};
    TSM_TRY(warn_of_unused(reader, slice, warnings));

    /* A missing header may hold macros that would change the kernel, with no error to show it. */
    tsm_text text = {0};
    tsm_text_add(&text, "left out, since they were not found: ");
    if (tsm_list_missing_headers(slice->program, true, &text)) {
        tsm_text_add(&text, "; if the kernel depends on one, give its folder in include_dirs");
        TSM_TRY(tsm_reader_keep_text(reader, &text, &warnings[source->warnings.count++]));
    }
    tsm_text_free(&text);
    for (uint32_t i = 0; i < slice->program->parameters.count; i++) add_replaced(slice, i, &text);
    if (!text.length && !text.failed) return TSM_OK;
    return tsm_reader_keep_text(reader, &text, &source->replacements);
}

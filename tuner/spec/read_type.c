/* An argument's `type`. */
#include <string.h>

#include "tuner/base/suggest.h"
#include "tuner/spec/reader.h"

static tsm_status check_type_words(tsm_spec_reader *reader, const tsm_yaml *node, size_t dimension,
                                   const tsm_shapes *shapes, tsm_type *type) {
    for (size_t i = shapes->count; i--;) {
        const char *word = shapes->items[i].values[dimension].word;
        if (!tsm_type_parse(word, type))
            return tsm_yaml_fail(
                node, reader->error,
                "a shape has %s: %.100s, which is not one of the types " TSM_TYPE_SUMMARY,
                node->text, word);
    }
    return TSM_OK;
}

static bool is_texture(const char *name) {
    return strcasestr(name, "texture") || strcasestr(name, "surface");
}

tsm_status tsm_read_type(tsm_spec_reader *reader, const tsm_yaml *node, tsm_argument *argument) {
    const tsm_spec *spec = reader->spec;
    tsm_suggestion suggestion = {.word = node->text};
    if (tsm_type_parse(node->text, &argument->type)) return TSM_OK;
    for (size_t i = 0; i < spec->dimension_count; i++) {
        if (!spec->dimensions[i].is_word) continue;
        tsm_suggestion_offer(&suggestion, spec->dimensions[i].name);
        if (strcmp(node->text, spec->dimensions[i].name) != 0) continue;
        argument->type_dimension = (int)i;
        TSM_TRY(check_type_words(reader, node, i, &spec->check_shapes, &argument->type));
        return check_type_words(reader, node, i, &spec->shapes, &argument->type);
    }
    if (tsm_type_parse_alias(node->text, &argument->type) ||
        tsm_type_parse_vector(node->text, &argument->type, &argument->width))
        return TSM_OK;
    if (is_texture(node->text))
        return tsm_yaml_fail(node, reader->error,
                             "%s has the type %.100s, but textures and surfaces are not supported: "
                             "have the kernel read a buffer, as with __ldg",
                             argument->name, node->text);
    for (tsm_type i = 0; i < TSM_TYPE_COUNT; i++)
        tsm_suggestion_offer(&suggestion, tsm_type_facts_of(i)->name);
    tsm_yaml_error(
        node, reader->error,
        "unknown type '%.100s': a type is one of " TSM_TYPE_SUMMARY
        ", a vector such as float4, a shape word that names a type, struct or tensor_map",
        node->text);
    tsm_suggestion_append(&suggestion, reader->error);
    return TSM_ERROR_INPUT;
}

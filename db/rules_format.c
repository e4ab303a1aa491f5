/* Writes a spec's rules. */
#include <string.h>

#include "db/checksum.h"
#include "db/rules.h"

/* In a formula, a tab or a line break means what a space does. */
static void blank_separators(tsm_text *text, size_t start) {
    for (size_t i = start; i < text->length; i++)
        if (strchr("\t\r\n", text->data[i])) text->data[i] = ' ';
}

static void add_parameter(const tsm_parameter *parameter, tsm_text *text) {
    bool is_word = false;
    for (size_t i = 0; i < parameter->count; i++) is_word |= parameter->values[i].word != NULL;
    tsm_text_format(text, "\nparameter\t%s\t%s", parameter->name, is_word ? "word" : "number");
    for (size_t i = 0; i < parameter->count; i++) {
        const tsm_value value = parameter->values[i];
        tsm_text_add(text, "\t");
        const size_t start = text->length;
        if (value.word)
            tsm_text_add(text, value.word);
        else
            tsm_value_format(value, text);
        blank_separators(text, start);
    }
}

static void hash_formula(const tsm_formula *formula, tsm_hash *hash) {
    tsm_text tokens = {0};
    if (formula->expr) tsm_expr_respace(formula->text, tsm_expr_is_real(formula->expr), &tokens);
    tsm_hash_add_string(hash, tokens.data);
    tsm_text_free(&tokens);
}

void tsm_rules_hash_arguments(const tsm_spec *spec, char hash[TSM_HASH_TEXT_SIZE]) {
    tsm_hash sum = {0};
    for (size_t i = 0; i < spec->operation.argument_count; i++) {
        const tsm_argument *argument = &spec->operation.arguments[i];
        if (argument->is_inline) continue;
        tsm_hash_add_string(&sum, argument->name);
        tsm_hash_add_number(&sum, argument->kind);
        tsm_hash_add_number(&sum, argument->role);
        if (argument->type_dimension < 0)
            tsm_hash_add_string(&sum, tsm_type_facts_of(argument->type)->name);
        else
            tsm_hash_add_string(&sum, spec->dimensions[argument->type_dimension].name);
        hash_formula(&argument->count, &sum);
        hash_formula(&argument->value, &sum);
    }
    tsm_hash_format(sum, hash);
}

void tsm_rules_format(const tsm_spec *spec, tsm_text *text) {
    char arguments[TSM_HASH_TEXT_SIZE];
    tsm_rules_hash_arguments(spec, arguments);
    tsm_text_format(text, "arguments\t%s", arguments);
    for (size_t i = 0; i < spec->dimension_count; i++)
        tsm_text_format(text, "\ndimension\t%s\t%s", spec->dimensions[i].name,
                        spec->dimensions[i].is_word ? "word" : "number");
    for (size_t i = 0; i < spec->parameters.count; i++)
        add_parameter(&spec->parameters.items[i], text);
    for (tsm_vendor vendor = 0; spec->has_default && vendor < TSM_VENDOR_COUNT; vendor++) {
        tsm_text_format(text, "\ndefault\t%s\t", tsm_vendor_name(vendor));
        tsm_config_format(&spec->parameters, &spec->defaults[vendor], text);
    }
    if (spec->verify.kind == TSM_VERIFY_DEFAULT) tsm_text_add(text, "\nverify\tdefault");
    for (size_t i = 0; i < spec->constraint_count; i++) {
        tsm_text_add(text, "\nconstraint\t");
        const size_t start = text->length;
        tsm_text_add(text, spec->constraints[i].text);
        blank_separators(text, start);
    }
    for (size_t i = 0; i < spec->check_shapes.count; i++) {
        tsm_text_add(text, "\ncheck\t");
        tsm_shape_format(spec, &spec->check_shapes.items[i], text);
    }
    tsm_text_add(text, "\n");
}

tsm_status tsm_rules_checksum(const tsm_spec *spec, int64_t *checksum, tsm_error *error) {
    tsm_text text = {0};
    tsm_rules_format(spec, &text);
    const tsm_status status = tsm_text_status(&text, error);
    *checksum = (int64_t)tsm_checksum(0, text.data, text.length);
    tsm_text_free(&text);
    return status;
}

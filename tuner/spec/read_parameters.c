/* The keys parameters, default, constraints and hints. */
#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/map.h"
#include "tuner/spec/reader.h"

/* Distinct values, in the order first given. */
typedef struct value_set {
    const char *name;
    tsm_value *items;
    size_t count, capacity, offered;
    tsm_map seen;
} value_set;

static void free_set(value_set *set) {
    free(set->items);
    tsm_map_free(&set->seen);
}

static tsm_status add_value(tsm_spec_reader *reader, const tsm_yaml *node, tsm_value value,
                            value_set *set) {
    tsm_hash key = {0};
    tsm_hash_add_number(&key, value.number);
    const bool known = tsm_map_get(&set->seen, key, NULL);
    if (set->count + !known > TSM_MAX_VALUES || ++set->offered > (size_t)4 * TSM_MAX_VALUES)
        return tsm_yaml_fail(node, reader->error, "%s has more than the limit of %d values",
                             set->name, TSM_MAX_VALUES);
    if (known) return TSM_OK;
    if (!tsm_map_put(&set->seen, key, 0) || !TSM_RESERVE(set->items, set->capacity, set->count + 1))
        return tsm_fail_memory(reader->error);
    set->items[set->count++] = value;
    return TSM_OK;
}

static tsm_status read_bound(tsm_spec_reader *reader, const tsm_yaml *range, const char *key,
                             int64_t *number) {
    const tsm_yaml *node;
    tsm_value value;
    TSM_TRY(tsm_yaml_require(range, "a range", key, &node, reader->error));
    TSM_TRY(tsm_read_value(reader, node, key, &value));
    *number = value.number;
    return value.word ? tsm_yaml_integer(node, key, number, reader->error) : TSM_OK;
}

static tsm_status add_range(tsm_spec_reader *reader, const tsm_yaml *range, value_set *set) {
    tsm_error *error = reader->error;
    int64_t from, to, step = 1, times = 1;
    TSM_TRY(tsm_yaml_check_keys(range, "a range", TSM_KEYS("from", "to", "step", "times"), error));
    TSM_TRY(read_bound(reader, range, "from", &from));
    TSM_TRY(read_bound(reader, range, "to", &to));
    if (tsm_yaml_get(range, "times")) {
        if (tsm_yaml_get(range, "step"))
            return tsm_yaml_fail(range, error, "a range has 'step' or 'times', not both");
        TSM_TRY(read_bound(reader, range, "times", &times));
        if (times < 2 || from < 1)
            return tsm_yaml_fail(range, error,
                                 "in the range of %s, 'times' must be at least 2 and 'from' at "
                                 "least 1",
                                 set->name);
        step = 0;
    } else if (tsm_yaml_get(range, "step")) {
        TSM_TRY(read_bound(reader, range, "step", &step));
        if (!step) return tsm_yaml_fail(range, error, "the step of %s cannot be 0", set->name);
    }
    if (step < 0 ? from < to : from > to)
        return tsm_yaml_fail(range, error, "the range of %s is empty: 'from' is past 'to'",
                             set->name);
    do TSM_TRY(add_value(reader, range, (tsm_value){from, NULL}, set));
    while (!__builtin_mul_overflow(from, times, &from) &&
           !__builtin_add_overflow(from, step, &from) && (step < 0 ? from >= to : from <= to));
    return TSM_OK;
}

static tsm_status add_values(tsm_spec_reader *reader, const tsm_yaml *node, value_set *set) {
    if (!tsm_yaml_length(node))
        return tsm_yaml_fail(node, reader->error, "%s has no values", set->name);
    if (node->kind == TSM_YAML_SCALAR && strchr(node->text, ',') && !strpbrk(node->text, "<("))
        return tsm_yaml_fail(node, reader->error, "the values of %s need brackets: [%.200s]",
                             set->name, node->text);
    for (size_t i = 0; i < tsm_yaml_length(node); i++) {
        const tsm_yaml *item = tsm_yaml_item(node, i);
        tsm_value value;
        if (item->kind == TSM_YAML_MAPPING) {
            TSM_TRY(add_range(reader, item, set));
        } else {
            TSM_TRY(tsm_read_value(reader, item, set->name, &value));
            value.is_real = !value.word && strchr(item->text, '.');
            TSM_TRY(add_value(reader, item, value, set));
        }
    }
    return TSM_OK;
}

/* A parameter's true and false become 1 and 0, so that a constraint can test it. */
static tsm_value as_choice(tsm_value value) {
    if (value.number == 0 || value.number == 1) value.word = NULL;
    return value;
}

static tsm_status add_constraint(tsm_spec_reader *reader, const tsm_yaml *node) {
    size_t *count = &reader->spec->constraint_count;
    if (*count == TSM_MAX_CONSTRAINTS)
        return tsm_yaml_fail(node, reader->error, "more than the limit of %d constraints",
                             TSM_MAX_CONSTRAINTS);
    return tsm_read_formula(reader, node, "a constraint", 0, &reader->constraints[(*count)++]);
}

/* Holds a vendor to its own values by a constraint, which every other part already obeys. */
static tsm_status restrict_vendor(tsm_spec_reader *reader, const tsm_yaml *node, tsm_vendor vendor,
                                  const tsm_parameter *parameter) {
    value_set own = {.name = parameter->name};
    tsm_status status = add_values(reader, node, &own);
    if (status == TSM_OK && own.count < parameter->count) {
        tsm_text text = {0};
        tsm_text_format(&text, "vendor != '%s' or %s in (", tsm_vendor_name(vendor), own.name);
        for (size_t i = 0; i < own.count; i++) {
            const tsm_value value = as_choice(own.items[i]);
            const char *word = value.word;
            const char *quote = !word ? "" : strchr(word, '\'') ? "\"" : "'";
            tsm_text_add(&text, quote);
            tsm_value_format(value, &text);
            tsm_text_format(&text, "%s%s", quote, i + 1 < own.count ? ", " : ")");
        }
        const tsm_yaml rule = {TSM_YAML_SCALAR, node->line, node->file, tsm_text_string(&text)};
        status = text.failed ? tsm_fail_memory(reader->error) : add_constraint(reader, &rule);
        tsm_text_free(&text);
    }
    free_set(&own);
    return status;
}

static tsm_status keep_values(tsm_spec_reader *reader, const value_set *set,
                              tsm_parameter *parameter) {
    tsm_value *values;
    TSM_READER_ALLOCATE(reader, values, set->count);
    for (size_t i = 0; i < set->count; i++) values[i] = set->items[i];
    *parameter = (tsm_parameter){set->name, values, set->count};
    return TSM_OK;
}

static tsm_status declare_words(tsm_spec_reader *reader, value_set *set, tsm_expr_name *name) {
    tsm_value *values = set->items;
    size_t word_count = 0;
    for (size_t i = 0; i < set->count; i++) {
        values[i] = as_choice(values[i]);
        word_count += values[i].word != NULL;
    }
    const char **words;
    TSM_READER_ALLOCATE(reader, words, word_count + 1);
    name->is_word = word_count;
    name->words = words;
    for (size_t i = 0; i < set->count; i++)
        if (values[i].word) *words++ = values[i].word;
    return TSM_OK;
}

tsm_status tsm_read_values(tsm_spec_reader *reader, const tsm_yaml *node, const char *name,
                           tsm_parameter *values) {
    value_set set = {.name = name};
    tsm_status status = add_values(reader, node, &set);
    if (status == TSM_OK) status = keep_values(reader, &set, values);
    free_set(&set);
    return status;
}

/* A vendor with no entry of its own takes the one for all. */
static tsm_status vendor_entries(tsm_spec_reader *reader, const tsm_yaml *node, const char *what,
                                 const tsm_yaml *entries[TSM_VENDOR_COUNT]) {
    TSM_TRY(tsm_read_vendors(reader, node, what, entries));
    for (int vendor = 0; vendor < TSM_VENDOR_COUNT; vendor++)
        if (!entries[vendor]) entries[vendor] = tsm_reader_either(node, TSM_KEYS("all", "common"));
    return TSM_OK;
}

static tsm_status read_parameter(tsm_spec_reader *reader, const tsm_yaml *node, tsm_expr_name *name,
                                 tsm_parameter *parameter) {
    const tsm_yaml *entries[TSM_VENDOR_COUNT] = {0};
    value_set set = {.name = name->name};
    tsm_status status = tsm_is_per_vendor(node) ? vendor_entries(reader, node, set.name, entries)
                                                : add_values(reader, node, &set);
    for (int vendor = 0; status == TSM_OK && vendor < TSM_VENDOR_COUNT; vendor++)
        if (entries[vendor]) status = add_values(reader, entries[vendor], &set);
    if (status == TSM_OK) status = declare_words(reader, &set, name);
    if (status == TSM_OK) status = keep_values(reader, &set, parameter);
    free_set(&set);
    for (int vendor = 0; status == TSM_OK && vendor < TSM_VENDOR_COUNT; vendor++)
        if (entries[vendor]) status = restrict_vendor(reader, entries[vendor], vendor, parameter);
    return status;
}

/* A vendor that is left out borrows another's entry, NVIDIA's first. */
static tsm_status pick_vendor(tsm_spec_reader *reader, tsm_vendor vendor, const tsm_yaml **node) {
    const tsm_yaml *entries[TSM_VENDOR_COUNT];
    TSM_TRY(vendor_entries(reader, *node, "the default", entries));
    *node = entries[vendor];
    for (int other = 0; !*node && other < TSM_VENDOR_COUNT; other++) *node = entries[other];
    return TSM_OK;
}

static tsm_status read_default_value(tsm_spec_reader *reader, const tsm_yaml *node,
                                     tsm_vendor vendor, const tsm_parameter *parameter,
                                     uint16_t *index) {
    tsm_value value;
    if (tsm_is_per_vendor(node)) TSM_TRY(pick_vendor(reader, vendor, &node));
    TSM_TRY(tsm_read_value(reader, node, parameter->name, &value));
    for (*index = 0; *index < parameter->count; ++*index)
        if (parameter->values[*index].number == value.number) return TSM_OK;
    return tsm_yaml_fail(node, reader->error, "the default of %s, %.100s, is not one of its values",
                         parameter->name, node->text);
}

static tsm_status read_default(tsm_spec_reader *reader, const tsm_yaml *node, tsm_vendor vendor) {
    const tsm_parameters *parameters = &reader->spec->parameters;
    const char *names[TSM_MAX_PARAMETERS + 1] = {0};
    for (size_t i = 0; i < parameters->count; i++) names[i] = parameters->items[i].name;
    if (tsm_is_per_vendor(node) && !tsm_reader_either(node, names))
        TSM_TRY(pick_vendor(reader, vendor, &node));
    TSM_TRY(tsm_yaml_check_keys(node, "the default", names, reader->error));
    for (size_t i = 0; i < parameters->count; i++) {
        const tsm_yaml *value;
        if (parameters->items[i].count == 1 && !tsm_yaml_get(node, names[i])) continue;
        TSM_TRY(tsm_yaml_require(node, "the default", names[i], &value, reader->error));
        TSM_TRY(read_default_value(reader, value, vendor, &parameters->items[i],
                                   &reader->spec->defaults[vendor].index[i]));
    }
    return TSM_OK;
}

static tsm_status read_hints(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    const tsm_yaml *hints = tsm_yaml_get(reader->root, "hints");
    tsm_formula *formulas = &reader->constraints[spec->constraint_count];
    spec->hint_count = tsm_yaml_length(hints);
    if (spec->hint_count > TSM_MAX_CONSTRAINTS - spec->constraint_count)
        return tsm_yaml_fail(hints, reader->error,
                             "more than the limit of %d constraints and hints",
                             TSM_MAX_CONSTRAINTS);
    for (size_t i = 0; i < spec->hint_count; i++)
        TSM_TRY(tsm_read_formula(reader, tsm_yaml_item(hints, i), "a hint", 0, &formulas[i]));
    return TSM_OK;
}

tsm_status tsm_read_parameters(tsm_spec_reader *reader) {
    tsm_spec *spec = reader->spec;
    const tsm_yaml *node = tsm_yaml_get(reader->root, "parameters");
    const tsm_yaml *defaults = tsm_yaml_get(reader->root, "default");
    const tsm_yaml *constraints = tsm_yaml_get(reader->root, "constraints");
    if (node) TSM_TRY(tsm_yaml_check_keys(node, "parameters", NULL, reader->error));
    const size_t count = node ? node->count : 0;
    if (count > TSM_MAX_PARAMETERS)
        return tsm_yaml_fail(node, reader->error, "more than the limit of %d parameters",
                             TSM_MAX_PARAMETERS);
    tsm_parameter *items;
    TSM_READER_ALLOCATE(reader, items, count);
    TSM_READER_ALLOCATE(reader, reader->constraints, TSM_MAX_CONSTRAINTS);
    spec->parameters = (tsm_parameters){items, count};
    spec->constraints = reader->constraints;
    for (size_t i = 0; i < count; i++) {
        const size_t slot = TSM_SLOT_PARAMETERS + i;
        TSM_TRY(tsm_reader_declare(reader, node->keys[i], slot));
        TSM_TRY(read_parameter(reader, node->items[i], &reader->names[slot], &items[i]));
    }
    spec->has_default = defaults != NULL;
    for (int vendor = 0; defaults && vendor < TSM_VENDOR_COUNT; vendor++)
        TSM_TRY(read_default(reader, defaults, vendor));
    for (size_t i = 0; i < tsm_yaml_length(constraints); i++)
        TSM_TRY(add_constraint(reader, tsm_yaml_item(constraints, i)));
    return read_hints(reader);
}

#include "tuner/operation/type.h"

#include <math.h>
#include <string.h>

static const tsm_type_facts facts[TSM_TYPE_COUNT] = {
#define ROW(constant, ...) {__VA_ARGS__},
    TSM_TYPES(ROW)
#undef ROW
};

const tsm_type_facts *tsm_type_facts_of(tsm_type type) {
    return &facts[type];
}

static bool lists(const char *words, const char *word) {
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (length == strlen(word) && !strncmp(words, word, length)) return true;
        words += length + strspn(words + length, " ");
    }
    return false;
}

static bool find(const char *name, bool by_alias, tsm_type *type) {
    for (tsm_type i = 0; i < TSM_TYPE_COUNT; i++)
        if (!strcmp(name, facts[i].name) || (by_alias && lists(facts[i].aliases, name))) {
            *type = i;
            return true;
        }
    return false;
}

bool tsm_type_parse(const char *name, tsm_type *type) {
    return find(name, false, type);
}

bool tsm_type_parse_alias(const char *name, tsm_type *type) {
    return find(name, true, type);
}

bool tsm_type_parse_vector(const char *name, tsm_type *element, uint32_t *width) {
    char stem[32] = "";
    size_t length = strlen(name);
    if (length < 2 || length > sizeof stem || !strchr("1234", name[length - 1])) return false;
    const uint32_t count = (uint32_t)(name[--length] - '0');
    if (name[length - 1] == 'x') length--;
    for (size_t i = 0; i < length; i++) stem[i] = name[i];
    if (!tsm_type_parse_alias(stem, element)) return false;
    *width = count;
    return true;
}

bool tsm_type_has_npy_code(tsm_type type, const char *code) {
    return lists(facts[type].npy_codes, code);
}

double tsm_type_highest(tsm_type type) {
    return tsm_decode_number(facts[type].encoding, tsm_highest_bits(facts[type].encoding));
}

bool tsm_type_holds(tsm_type type, double value) {
    const int kind = facts[type].encoding.kind;
    const double highest = tsm_type_highest(type);
    if (tsm_type_is_float(type))
        return fabs(value) <= highest || (isinf(value) && kind == TSM_IEEE);
    const double lowest = kind == TSM_SIGNED ? -highest - 1 : 0;
    return value == floor(value) && value >= lowest && value <= highest;
}

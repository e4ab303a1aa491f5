#include "tuner/source/signature.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char probe[] = {
#include "tuner/source/probe.cuh.inc"
};

static const char marker[] = "tsm_signature<";

/* A parameter's code in probe.cuh: its kind, plus POINTER for each level of pointers up to two,
 * plus its size times BYTE. */
typedef enum probed_kind {
    OTHER,
    BOOL,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    BF16,
    F32,
    F64,
    ENUM,
    KIND_COUNT
} probed_kind;
enum { POINTER = 16, BYTE = 64, SIZE_SHIFT = 48, OPTIONAL_SHIFT = 63 };

static const struct {
    const char *name;
    tsm_type type;
} kinds[KIND_COUNT] = {
    [OTHER] = {"a struct", TSM_TYPE_COUNT},
    [BOOL] = {"bool", TSM_BOOL},
    [I8] = {"char", TSM_I8},
    [U8] = {"unsigned char", TSM_U8},
    [I16] = {"short", TSM_I16},
    [U16] = {"unsigned short", TSM_U16},
    [I32] = {"int", TSM_I32},
    [U32] = {"unsigned", TSM_U32},
    [I64] = {"int64_t", TSM_I64},
    [U64] = {"uint64_t", TSM_U64},
    [F16] = {"half", TSM_F16},
    [BF16] = {"bfloat16", TSM_BF16},
    [F32] = {"float", TSM_F32},
    [F64] = {"double", TSM_F64},
    [ENUM] = {"an enum", TSM_TYPE_COUNT},
};

/* Sizes are compared apart from this. 16-bit floats may go as their bits, either way. */
static bool number_fits(tsm_type given, probed_kind kind) {
    if (kind == OTHER) return true;
    if (kind == ENUM) return !tsm_type_is_float(given);
    const tsm_type taken = kinds[kind].type;
    if (!tsm_type_is_float(given) && !tsm_type_is_float(taken)) return true;
    return given == taken || given == TSM_U16 || taken == TSM_U16 || tsm_type_size(taken) == 1;
}

/* Bytes serve any pointer, and a pointer to unsigned words may move any floats. */
static bool elements_fit(tsm_type given, probed_kind kind) {
    if (kind == OTHER || kind == ENUM || given == TSM_U8 || given == TSM_I8) return true;
    const tsm_type taken = kinds[kind].type;
    const bool is_unsigned = kind == U16 || kind == U32 || kind == U64;
    if (tsm_type_size(taken) == 1) return true;
    if (tsm_type_is_float(given) && !tsm_type_is_float(taken))
        return is_unsigned || tsm_type_size(given) <= 2;
    return tsm_type_size(given) == tsm_type_size(taken) && number_fits(given, kind);
}

static bool kind_fits(const tsm_given_argument *given, unsigned code) {
    const probed_kind kind = code % POINTER;
    const unsigned pointers = code / POINTER;
    if (kind >= KIND_COUNT) return false;
    /* An address may be held in a number, or be all that a struct holds. */
    const bool takes_address = !pointers && (kind == OTHER || kind == U64 || kind == I64);
    const bool is_wide = given->type == TSM_U64 || given->type == TSM_I64;
    switch (given->kind) {
    case TSM_GIVEN_NUMBER: return pointers ? is_wide : number_fits(given->type, kind);
    case TSM_GIVEN_POINTER:
        if (pointers == 2) return is_wide || tsm_type_size(given->type) == 1;
        return takes_address || (pointers && elements_fit(given->type, kind));
    case TSM_GIVEN_POINTERS:
        return takes_address || (pointers == 1 && (kind == OTHER || kind == U64)) ||
               (pointers == 2 && elements_fit(given->type, kind));
    default: return !pointers && kind == OTHER;
    }
}

/* The compilers bring in the 16-bit floats for a text that names them, so the probe names them only
 * if the slice does. Where the name is not theirs, it finds a stand-in that matches nothing. */
static void add_float(const char *name, probed_kind kind, tsm_text *text) {
    tsm_text_format(text,
                    "#ifndef %s\nnamespace tsm_probe_names { struct %s; }\n"
                    "using namespace tsm_probe_names;\nTSM_PROBE_KIND(::%s, %d)\n#endif\n",
                    name, name, name, kind);
}

static bool has_any_name(const tsm_text *text, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (tsm_text_has_name(tsm_text_string(text), names[i])) return true;
    return false;
}

void tsm_probe_begin(tsm_text *text) {
    static const char *const halves[] = {"__half", "nv_half", "half"};
    static const char *const bfloats[] = {"__nv_bfloat16", "nv_bfloat16", "__hip_bfloat16"};
    /* <tilesmith.cuh> has a half of its own. */
    const bool has_own = strstr(tsm_text_string(text), "struct half {");
    const bool has_half = has_any_name(text, halves, has_own ? 2 : 3);
    const bool has_bfloat = has_any_name(text, bfloats, TSM_COUNT(bfloats));
    tsm_text_format(text, "#line 1 \"<signature>\"\n%s", probe);
    if (has_half) add_float(halves[0], F16, text);
    if (has_bfloat) add_float(bfloats[0], BF16, text);
}

void tsm_probe_add(const tsm_given_call *call, size_t number, tsm_text *text) {
    tsm_text_format(text,
                    "#line 1 \"<kernel name>\"\nstatic_assert(sizeof(tsm_probe<%zu, "
                    "decltype(tsm_probe_parameters(%s))",
                    number, call->kernel);
    for (size_t i = 0; i < call->count; i++) {
        uint64_t given = (uint64_t)call->arguments[i].size << SIZE_SHIFT;
        given |= (uint64_t)(i >= call->needed) << OPTIONAL_SHIFT;
        for (unsigned code = 0; code < SIZE_SHIFT; code++)
            given |= (uint64_t)kind_fits(&call->arguments[i], code) << code;
        tsm_text_format(text, ", 0x%" PRIx64 "ull", given);
    }
    tsm_text_add(text, ">) > 0, \"\");\n");
}

/* What follows the marker in an error, as against a line of the probe that the log shows. */
static const char *find_codes(const char *log) {
    for (const char *next = log; (next = strstr(next, marker)); next++)
        if (strspn(next + strlen(marker), "0123456789")) return next + strlen(marker);
    return NULL;
}

bool tsm_probe_failed(const char *log, size_t *number) {
    const char *codes = find_codes(log);
    if (codes) *number = strtoul(codes, NULL, 10);
    return codes;
}

static void add_taken(unsigned long code, tsm_text *text) {
    const unsigned pointers = code % BYTE / POINTER;
    const probed_kind kind = code % POINTER < KIND_COUNT ? code % POINTER : OTHER;
    const bool is_named = kinds[kind].type != TSM_TYPE_COUNT;
    if (is_named)
        tsm_text_format(text, "%s%.*s", kinds[kind].name, (int)(pointers + !!pointers), " **");
    else if (pointers)
        tsm_text_add(text, pointers == 1 ? "a pointer" : "a pointer to pointers");
    else
        tsm_text_format(text, "%s of %lu bytes", kinds[kind].name, code / BYTE);
}

static void add_given(const tsm_given_argument *given, tsm_text *text) {
    static const char *const starts[] = {"", "a buffer of ", "pointers to buffers of "};
    if (given->kind == TSM_GIVEN_BYTES)
        tsm_text_format(text, "%zu bytes by value", given->size);
    else
        tsm_text_format(text, "%s%s", starts[given->kind], tsm_type_facts_of(given->type)->name);
}

static void add_mismatch(const tsm_given_call *call, size_t index, unsigned long code,
                         tsm_text *text) {
    const tsm_given_argument *given = &call->arguments[index];
    const bool is_buffer = code % BYTE >= POINTER;
    tsm_text_format(text, "argument %zu of %s has the type ", index + 1, call->kernel);
    add_taken(code, text);
    tsm_text_format(text, ", but the spec gives %s as ", given->name);
    add_given(given, text);
    if (given->kind == TSM_GIVEN_NUMBER && is_buffer)
        tsm_text_add(text, "; a buffer has a 'count'");
    else if (given->kind == TSM_GIVEN_POINTER && !is_buffer)
        tsm_text_add(text, "; a scalar has a 'value'");
    else if (code % POINTER < KIND_COUNT && kinds[code % POINTER].type != TSM_TYPE_COUNT)
        tsm_text_format(text, "; write 'type: %s'%s",
                        tsm_type_facts_of(kinds[code % POINTER].type)->name,
                        code % BYTE >= 2 * POINTER ? " and 'pointers'" : "");
}

void tsm_probe_describe(const char *log, const tsm_given_call *call, const char *spec_path,
                        tsm_error *error) {
    const char *next = find_codes(log);
    tsm_text mismatch = {0}, list = {0};
    size_t count = 0;
    int line = call->line;
    for (char *end; next && *(next += strcspn(next, ",>")) == ','; next = end, count++) {
        const unsigned long code = strtoul(next + 1, &end, 10);
        tsm_text_add(&list, count ? ", " : "");
        add_taken(code, &list);
        const tsm_given_argument *given = count < call->count ? &call->arguments[count] : NULL;
        if (!given || mismatch.length ||
            (kind_fits(given, code % BYTE) && given->size == code / BYTE))
            continue;
        add_mismatch(call, count, code, &mismatch);
        line = given->line;
    }
    if (count > call->count || count < call->needed)
        tsm_error_set(error, TSM_ERROR_INPUT,
                      "%s:%d: %s takes %zu arguments (%s), but the spec gives it %zu", spec_path,
                      call->line, call->kernel, count, tsm_text_string(&list), call->count);
    else
        tsm_error_set(error, TSM_ERROR_INPUT, "%s:%d: %s", spec_path, line,
                      tsm_text_string(&mismatch));
    tsm_text_free(&mismatch);
    tsm_text_free(&list);
}

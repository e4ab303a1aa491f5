#include "tuner/compiler/cpu/rewrite.h"

#include <string.h>

#include "tuner/compiler/cpu/token.h"

typedef struct rewriter {
    const char *copied; /* the source before this is in `result` */
    tsm_text *result;
} rewriter;

static void copy_until(rewriter *self, const char *position) {
    tsm_text_add_bytes(self->result, self->copied, (size_t)(position - self->copied));
    self->copied = position;
}

static void insert(rewriter *self, const char *position, const char *text) {
    copy_until(self, position);
    tsm_text_add(self->result, text);
}

/* Drops the tokens from `first` to `last`, but keeps the line breaks and directives among them. */
static void replace(rewriter *self, tsm_cpu_token first, tsm_cpu_token last, const char *text) {
    insert(self, first.start, text);
    for (tsm_cpu_token token = first; token.end < last.end;) {
        self->copied = token.end;
        token = tsm_cpu_token_at(token.end);
        copy_until(self, token.kind == TSM_CPU_TOKEN_DIRECTIVE ? token.end : token.start);
    }
    self->copied = last.end;
}

static bool is_attribute(tsm_cpu_token token) {
    return tsm_cpu_token_is(token, "__attribute__") || tsm_cpu_token_is(token, "alignas");
}

/* Finds the name that a declarator declares, and returns the comma or semicolon after it. */
static tsm_cpu_token read_declarator(tsm_cpu_token token, tsm_cpu_token *name) {
    int angles = 0;
    *name = token;
    for (; token.kind; token = tsm_cpu_token_after(token)) {
        if (tsm_cpu_token_among(token, angles ? ";" : ",;")) break;
        const bool is_pointer =
            tsm_cpu_token_is(token, "(") && tsm_cpu_token_is(tsm_cpu_token_after(token), "*");
        if (tsm_cpu_token_among(token, "([{") && !is_pointer) token = tsm_cpu_token_closing(token);
        angles += tsm_cpu_token_is(token, "<") - tsm_cpu_token_is(token, ">");
        if (token.kind == TSM_CPU_TOKEN_WORD && !angles && !is_attribute(token)) *name = token;
    }
    return token;
}

/* Drops the storage class around `__shared__`, and returns the token where the type goes on. */
static tsm_cpu_token drop_specifiers(rewriter *self, tsm_cpu_token token, bool *is_dynamic) {
    bool seen = false;
    for (; token.kind; token = tsm_cpu_token_after(token)) {
        const bool is_shared = tsm_cpu_token_is(token, "__shared__");
        const bool is_extern = tsm_cpu_token_is(token, "extern");
        seen |= is_shared;
        *is_dynamic |= is_extern;
        if (is_shared || is_extern || tsm_cpu_token_is(token, "static"))
            replace(self, token, token, "");
        else if (is_attribute(token))
            token = tsm_cpu_token_closing(tsm_cpu_token_after(token));
        else if (seen)
            break;
    }
    return token;
}

/* `first` starts the declaration. Returns its last token. */
static tsm_cpu_token rewrite_shared(rewriter *self, tsm_cpu_token first) {
    bool is_dynamic = false;
    tsm_cpu_token token = drop_specifiers(self, first, &is_dynamic), name;
    /* Without `used`, a compiler may reason that no other thread can touch the variable. */
    insert(self, token.start, "static __attribute__((used)) ");
    tsm_text aliases = {0};
    for (;; token = tsm_cpu_token_after(token)) {
        token = read_declarator(token, &name);
        const int length = (int)(name.end - name.start);
        insert(self, name.start, is_dynamic ? "(&" : "tsm_shared_");
        if (is_dynamic) {
            insert(self, name.end, ")");
            copy_until(self, token.start);
            tsm_text_format(self->result, " = tsm_cpu_dynamic_shared<decltype(%.*s)>()", length,
                            name.start);
        } else {
            tsm_text_format(&aliases, " static constexpr auto &%.*s = tsm_shared_%.*s;", length,
                            name.start, length, name.start);
        }
        if (!tsm_cpu_token_is(token, ",")) break;
    }
    insert(self, token.end, tsm_text_string(&aliases));
    self->result->failed |= aliases.failed;
    tsm_text_free(&aliases);
    return token;
}

static tsm_cpu_token rewrite_assembly(rewriter *self, tsm_cpu_token keyword) {
    tsm_cpu_token opening = tsm_cpu_token_after(keyword);
    while (opening.kind == TSM_CPU_TOKEN_WORD) opening = tsm_cpu_token_after(opening);
    if (!tsm_cpu_token_is(opening, "(")) return keyword;
    const tsm_cpu_token code = tsm_cpu_token_after(opening),
                        closing = tsm_cpu_token_closing(opening);
    const bool is_empty =
        tsm_cpu_token_is(code, "\"\"") && tsm_cpu_token_after(code).kind != TSM_CPU_TOKEN_LITERAL;
    replace(self, keyword, closing, is_empty ? "(void)0" : "tsm_cpu_inline_assembly()");
    return closing;
}

static bool is_assembly(tsm_cpu_token token) {
    return tsm_cpu_token_is(token, "asm") || tsm_cpu_token_is(token, "__asm__") ||
           tsm_cpu_token_is(token, "__asm");
}

/* A line marker ends in flags, of which 3 means a system header. */
static bool marks_system_header(tsm_cpu_token marker) {
    const char *flags = memrchr(marker.start, '"', (size_t)(marker.end - marker.start));
    return flags && memchr(flags, '3', (size_t)(marker.end - flags));
}

void tsm_cpu_rewrite(const char *source, tsm_text *result) {
    rewriter self = {source, result};
    tsm_cpu_token token = tsm_cpu_token_at(source), statement = {0};
    bool in_system_header = false;
    for (; token.kind; token = tsm_cpu_token_at(token.end)) {
        if (token.kind == TSM_CPU_TOKEN_DIRECTIVE) {
            if (tsm_cpu_token_starts(token, "# ")) in_system_header = marks_system_header(token);
            if (tsm_cpu_token_starts(token, "#pragma unroll")) replace(&self, token, token, "");
            continue;
        }
        if (!statement.kind || statement.start < self.copied) statement = token;
        if (tsm_cpu_token_is(token, "__shared__")) {
            token = rewrite_shared(&self, statement);
        } else if (is_assembly(token) && !in_system_header) {
            token = rewrite_assembly(&self, token);
        } else if (tsm_cpu_token_is(token, "return") &&
                   tsm_cpu_token_is(tsm_cpu_token_after(token), ";")) {
            const tsm_cpu_token keyword = token;
            token = tsm_cpu_token_after(token);
            replace(&self, keyword, token, "{ tsm_cpu_note_return(); return; }");
        }
        if (tsm_cpu_token_among(token, ";{}")) statement = (tsm_cpu_token){0};
    }
    copy_until(&self, token.end);
}

typedef struct feature_sign {
    const char *text, *feature;
} feature_sign;

static const char *first_feature(const char *text, const feature_sign *signs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strstr(text, signs[i].text)) return signs[i].feature;
    return NULL;
}

const char *tsm_cpu_unlinked_feature(const char *log) {
    static const feature_sign signs[] = {
        {"tsm_cpu_inline_assembly", "inline assembly"},
        {"tsm_grid_barrier", "a barrier across the grid"},
        {"tsm_cpu_cluster", "thread-block clusters"},
    };
    return strstr(log, "undefined") ? first_feature(log, signs, TSM_COUNT(signs)) : NULL;
}

const char *tsm_cpu_gpu_feature(const char *source, const char *log) {
    static const char library[] = "a vendor's template library";
    static const feature_sign signs[] = {
        {"nvcuda", "matrix instructions"},
        {"rocwmma", "matrix instructions"},
        {"__builtin_amdgcn_mfma", "matrix instructions"},
        {"__builtin_amdgcn_wmma", "matrix instructions"},
        {"__builtin_amdgcn_", "AMD's built-in instructions"},
        {"__nvvm_", "NVIDIA's built-in instructions"},
        {"__cvta_", "NVIDIA's address spaces"},
        {"TextureObject_t", "textures"},
        {"SurfaceObject_t", "textures"},
        {"<<<", "dynamic parallelism"},
        {"cub::", library},
        {"namespace cub", library},
        {"cute::", library},
        {"namespace cute", library},
        {"cutlass::", library},
        {"thrust::", library},
        {"rocprim::", library},
        {"curand", "a vendor's random numbers"},
        {"hiprand", "a vendor's random numbers"},
    };
    static const feature_sign complaints[] = {
        {"only NVIDIA", "what only NVIDIA has"},
        {"of 'cuda'", "more of libcu++ than the cpu device has"},
        {"namespace 'cuda'", "more of libcu++ than the cpu device has"},
        {"cuda::", "more of libcu++ than the cpu device has"},
    };
    const char *feature = first_feature(source, signs, TSM_COUNT(signs));
    return feature ? feature : first_feature(log, complaints, TSM_COUNT(complaints));
}

/* Finds the lines of a source that look as if they assume 32 lanes. */
#include <ctype.h>
#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/check/lanes.h"
#include "tuner/source/slice_text.h"

#define ACROSS "(shfl|shuffle|ballot|__any|__all|__activemask|__match_|__reduce_|__syncwarp)"
#define VOTE "(ballot|__activemask|__match_any)"
#define WORD_32 "\\b(unsigned|int|uint|u?int32_t)\\b"
#define NUMBER(digits) "\\b(" digits ")u?\\b"

enum { NEARBY = 3, LONGEST_LINE = 400, DECIDER_WEIGHT = 3, NEARBY_DECIDER_WEIGHT = 7 };

/* The first rule says what works across lanes. A rule that is `local` counts only near such a line.
 * Case is ignored. */
static const struct rule {
    const char *pattern, *unless;
    bool local;
    int weight;
    const char *reason;
} rules[] = {
    {ACROSS, NULL, false, 1, "works across a warp's lanes"},
    {WORD_32 "[^;]*" VOTE, "\\blong\\b|64", false, 6, "keeps a 64-lane ballot in 32 bits"},
    {"\\b__(popc|ffs|clz|brev) *\\(", NULL, true, 5, "looks at 32 bits of a 64-lane mask"},
    {"\\b1u? *<< *\\(?[a-z_.]*(lane|tid|threadIdx)", NULL, true, 5, "makes a lane mask of 32 bits"},
    {"[=!]= *" NUMBER("0xffffffff") "|" NUMBER("0xffffffff") " *[=!]=", NULL, true, 5,
     "compares with a mask of 32 lanes"},
    {"\\w*(warp|wave|lanes)\\w*( *= *| +)\\(?" NUMBER("32"), NULL, false, 5,
     "fixes the lane count at 32"},
    {NUMBER("16|31|32|0x1f") "|(>>|<<|<) *" NUMBER("5"), NULL, true, 4,
     "has a literal that suits 32 lanes, near a shuffle or vote"},
    {"(threadIdx|blockDim|tid|lane|warp|thread|block)[a-z_.)]* *([%/] *" NUMBER("32") "|& *" NUMBER(
         "31|0x1f") "|>> *" NUMBER("5") ")",
     NULL, false, 3, "splits threads into warps of 32"},
};

enum { RULE_COUNT = TSM_COUNT(rules) };

typedef struct matcher {
    regex_t patterns[2 * RULE_COUNT]; /* each rule's pattern and then its exception */
    size_t compiled;
} matcher;

typedef struct line_scan {
    const matcher *patterns;
    const tsm_parameters *parameters;
    tsm_arena *arena;
    tsm_lane_diagnosis *diagnosis;
} line_scan;

static bool compile_rules(matcher *self) {
    for (; self->compiled < TSM_COUNT(self->patterns); self->compiled++) {
        const struct rule *rule = &rules[self->compiled / 2];
        const char *pattern = self->compiled % 2 ? rule->unless : rule->pattern;
        if (regcomp(&self->patterns[self->compiled], pattern ? pattern : "^$",
                    REG_EXTENDED | REG_ICASE | REG_NOSUB))
            return false;
    }
    return true;
}

static bool matches(const matcher *self, size_t rule, const char *code) {
    return code[strspn(code, " ")] && regexec(&self->patterns[2 * rule], code, 0, NULL, 0) == 0 &&
           regexec(&self->patterns[2 * rule + 1], code, 0, NULL, 0) != 0;
}

/* Blanks comments and strings, and ends each line with NUL. Returns the number of lines. */
static size_t split_code(char *text) {
    size_t count = 1;
    const char *closer = NULL;
    for (char *next = text; *next; next++) {
        if (*next == '\n') {
            *next = '\0';
            count++;
            if (closer && *closer != '*') closer = NULL;
            continue;
        }
        if (closer && strncmp(next, closer, strlen(closer)) == 0) {
            if (*closer == '*') *next++ = ' ';
            *next = ' ';
            closer = NULL;
        } else if (!closer && *next == '/' && (next[1] == '/' || next[1] == '*')) {
            closer = next[1] == '/' ? "\n" : "*/";
            *next++ = ' ';
        } else if (!closer && *next == '"') {
            closer = "\"";
        }
        if (closer) *next = ' ';
    }
    return count;
}

static bool in_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

static const char *decider_in(const line_scan *scan, const char *code) {
    for (size_t i = 0; i < scan->parameters->count; i++) {
        const char *name = scan->parameters->items[i].name;
        for (const char *at = code; scan->diagnosis->decides[i] && (at = strstr(at, name)); at++)
            if ((at == code || !in_word(at[-1])) && !in_word(at[strlen(name)])) return name;
    }
    return NULL;
}

/* Inserts the line by weight, after its equals. False when memory runs out. */
static bool offer(const line_scan *scan, tsm_suspect_line line) {
    tsm_lane_diagnosis *diagnosis = scan->diagnosis;
    size_t place = diagnosis->line_count;
    while (place > 0 && diagnosis->lines[place - 1].weight < line.weight) place--;
    if (place == TSM_MAX_SUSPECTS) return true;
    if (diagnosis->line_count < TSM_MAX_SUSPECTS) diagnosis->line_count++;
    memmove(&diagnosis->lines[place + 1], &diagnosis->lines[place],
            (diagnosis->line_count - 1 - place) * sizeof line);
    line.text += strspn(line.text, " \t");
    line.text = tsm_arena_text(scan->arena, line.text, strcspn(line.text, "\r\n"));
    line.reason = tsm_arena_copy(scan->arena, line.reason);
    diagnosis->lines[place] = line;
    return line.text && line.reason;
}

static bool judge(const line_scan *scan, tsm_suspect_line line, const char *code, bool is_nearby) {
    for (size_t i = 0; i < RULE_COUNT; i++) {
        if (rules[i].weight <= line.weight || (rules[i].local && !is_nearby)) continue;
        if (!matches(scan->patterns, i, code)) continue;
        line.weight = rules[i].weight;
        line.reason = rules[i].reason;
    }
    char reason[256];
    const char *decider = decider_in(scan, code);
    const int weight = is_nearby ? NEARBY_DECIDER_WEIGHT : DECIDER_WEIGHT;
    if (decider && weight > line.weight) {
        snprintf(reason, sizeof reason, "uses %s, which decides whether it is right%s", decider,
                 is_nearby ? ", near a shuffle or vote" : "");
        line.weight = weight;
        line.reason = reason;
    }
    return !line.weight || offer(scan, line);
}

/* `code` is `source` after split_code, so a line is at the same offset in both. */
static bool scan_lines(const line_scan *scan, const char *path, const char *source,
                       const char *code, size_t count) {
    bool *is_nearby = calloc(count + NEARBY, sizeof *is_nearby), done = is_nearby;
    const char *next = code;
    for (size_t i = 0; i < count && done; i++, next += strlen(next) + 1) {
        if (strlen(next) > LONGEST_LINE || !matches(scan->patterns, 0, next)) continue;
        for (size_t j = i < NEARBY ? 0 : i - NEARBY; j <= i + NEARBY; j++) is_nearby[j] = true;
    }
    next = code;
    for (size_t i = 0; i < count && done; i++, next += strlen(next) + 1) {
        const tsm_suspect_line line = {path, source + (next - code), .line = (int)i + 1};
        if (strlen(next) <= LONGEST_LINE) done = judge(scan, line, next, is_nearby[i]);
    }
    free(is_nearby);
    return done;
}

tsm_status tsm_check_find_lines(const tsm_slice *slice, const tsm_parameters *parameters,
                                tsm_arena *arena, tsm_lane_diagnosis *diagnosis, tsm_error *error) {
    const tsm_program *program = slice->program;
    matcher patterns = {0};
    const line_scan scan = {&patterns, parameters, arena, diagnosis};
    bool done = compile_rules(&patterns);
    for (uint32_t i = 1; i < program->files.count && done; i++) {
        const tsm_program_file *file = &program->files.items[i];
        /* Tilesmith's own header serves both widths. */
        if (fnmatch("*/templates/tilesmith[./]*", file->path, 0) == 0 || !*file->text) continue;
        tsm_text code = {0};
        tsm_slice_file_text(slice, i, &code);
        done = !code.failed &&
               scan_lines(&scan, file->path, file->text, code.data, split_code(code.data));
        tsm_text_free(&code);
    }
    for (size_t i = 0; i < patterns.compiled; i++) regfree(&patterns.patterns[i]);
    return done ? TSM_OK : tsm_fail_memory(error);
}

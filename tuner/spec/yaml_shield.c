#include "tuner/spec/yaml_shield.h"

#include <ctype.h>
#include <string.h>

/* marks[i] stands in as U+FDD0 + i. */
static const char marks[] = ",:?![]{}";
static const char stand_in_prefix[] = "\xef\xb7";
static const char no_break_space[] = "\xc2\xa0"; /* as text pasted from a web page has */
enum { FIRST_STAND_IN = 0x90 };

static void add_shielded(tsm_text *shielded, const char *start, const char *end) {
    for (; start < end; start++) {
        const char *mark = strchr(marks, *start);
        if (mark)
            tsm_text_format(shielded, "%s%c", stand_in_prefix,
                            FIRST_STAND_IN + (int)(mark - marks));
        else
            tsm_text_add_bytes(shielded, start, 1);
    }
}

static const char *after_quoted(const char *next) {
    const char quote = *next++;
    for (; *next && *next != '\n'; next++) {
        if (quote == '"' && *next == '\\' && next[1])
            next++;
        else if (*next == quote && (quote == '"' || next[1] != quote))
            return next + 1;
        else if (*next == quote)
            next++;
    }
    return next;
}

/* Where the parenthesis at `next` closes, or where it is given up for unclosed. It may run on to
 * another line only after a comma. */
static const char *after_parentheses(const char *next, bool *closed) {
    char last = 0;
    *closed = false;
    for (int depth = 0; *next && !*closed; next++) {
        if (strchr("{}#", *next) || (*next == '\n' && last != ',')) break;
        depth += (*next == '(') - (*next == ')');
        *closed = !depth;
        if (*next != ' ') last = *next;
    }
    return next;
}

/* The length of a {name} that is part of a file's name, as in data/{rows}.npy, or else 0. */
static size_t placeholder_length(const char *next, bool in_scalar) {
    size_t length = 1;
    if (*next != '{') return 0;
    while (isalnum((unsigned char)next[length]) || next[length] == '_') length++;
    if (length == 1 || next[length++] != '}') return 0;
    return in_scalar || !strchr(",]} \t\n", next[length]) ? length : 0;
}

void tsm_yaml_shield(const char *text, tsm_text *shielded) {
    bool in_scalar = false;
    int open_conditions = 0;
    for (const char *next = text, *end; *next; next = end) {
        const bool before_blank =
            !next[1] || strchr(" \t\n", next[1]) || !strncmp(next + 1, no_break_space, 2);
        bool hide = false;
        end = next + 1;
        if (!strncmp(next, no_break_space, 2)) {
            tsm_text_add(shielded, " ");
            end++;
            continue;
        }
        if (*next == '#' && (next == text || strchr(" \t\n", next[-1]))) {
            end = strchrnul(next, '\n');
        } else if ((*next == '"' || *next == '\'') && !in_scalar) {
            end = after_quoted(next);
        } else if (placeholder_length(next, in_scalar)) {
            end = next + placeholder_length(next, in_scalar);
            in_scalar = hide = true;
        } else if (*next == '(') {
            end = after_parentheses(next, &hide);
            in_scalar = true;
        } else if (*next == '!' && !in_scalar) {
            in_scalar = hide = next[1] != '!';
            end += !hide;
        } else if (*next == '?' && in_scalar) {
            hide = ++open_conditions;
        } else if (*next == ':' && open_conditions) {
            hide = open_conditions--;
        } else if (strchr("\n,[]{}", *next) || (*next == ':' && (before_blank || !in_scalar))) {
            in_scalar = false;
            open_conditions = 0;
        } else if (*next != ' ' && *next != '\t' && !(*next == '-' && before_blank)) {
            in_scalar = true;
        }
        if (hide)
            add_shielded(shielded, next, end);
        else
            tsm_text_add_bytes(shielded, next, (size_t)(end - next));
    }
}

void tsm_yaml_unshield(char *scalar) {
    char *kept = scalar;
    for (const char *next = scalar; *next; next++) {
        const size_t mark = strncmp(next, stand_in_prefix, 2) != 0
                                ? sizeof marks
                                : (size_t)((unsigned char)next[2] - FIRST_STAND_IN);
        if (mark < sizeof marks - 1) {
            *kept++ = marks[mark];
            next += 2;
        } else {
            *kept++ = *next;
        }
    }
    *kept = '\0';
}

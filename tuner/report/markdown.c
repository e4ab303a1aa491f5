/* A comparison as GitHub's Markdown. */
#include <ctype.h>
#include <string.h>

#include "tuner/report/render.h"

static void add_text(tsm_text *markdown, const char *text) {
    for (const char *next = text; *next; next++) {
        /* An underscore inside a word starts no emphasis, and names are full of them. */
        const bool inside_word =
            next > text && isalnum((unsigned char)next[-1]) && isalnum((unsigned char)next[1]);
        if (*next == '<') {
            tsm_text_add(markdown, "&lt;");
            continue;
        }
        if (strchr("\\`*[]|&~$#", *next) || (*next == '_' && !inside_word))
            tsm_text_add(markdown, "\\");
        tsm_text_add_bytes(markdown, iscntrl((unsigned char)*next) ? " " : next, 1);
    }
}

static void add_cell(tsm_text *markdown, const char *text, bool bold) {
    tsm_text_add(markdown, bold && text ? " **" : " ");
    add_text(markdown, text ? text : "-");
    tsm_text_add(markdown, bold && text ? "** |" : " |");
}

static void add_section(const tsm_comparison *comparison, const tsm_sheet_section *section,
                        tsm_text *markdown) {
    const size_t width = tsm_sheet_width(comparison, section);
    tsm_text_add(markdown, "\n|");
    add_cell(markdown, section->title, false);
    for (size_t i = 0; i < comparison->count; i++)
        add_cell(markdown, comparison->standings[i].device->label, false);
    for (size_t i = 0; i < section->extra_columns.count; i++)
        add_cell(markdown, section->extra_columns.items[i], false);
    tsm_text_add(markdown, "\n|---|");
    for (size_t i = 0; i < width; i++) tsm_text_add(markdown, "--:|");
    for (const tsm_sheet_row *row = section->rows; row; row = row->next) {
        tsm_text_add(markdown, "\n|");
        add_cell(markdown, row->label, row->is_marked);
        for (size_t i = 0; i < width; i++) add_cell(markdown, row->cells[i].text, row->is_marked);
    }
    tsm_text_add(markdown, "\n");
}

/* An indented block needs no escapes, so long as every line of it is indented. */
static void add_command(tsm_text *markdown, const char *command) {
    tsm_text_add(markdown, "\n    ");
    for (const char *next = command; *next; next++) {
        tsm_text_add_bytes(markdown, next, 1);
        if (*next == '\n' || *next == '\r') tsm_text_add(markdown, "    ");
    }
    tsm_text_add(markdown, "\n");
}

void tsm_comparison_markdown(const tsm_comparison *comparison, const tsm_sheet_section *sections,
                             tsm_text *markdown) {
    tsm_text_add(markdown, "## ");
    add_text(markdown, comparison->kernel);
    tsm_text_add(markdown, *comparison->shape ? " at " : "");
    add_text(markdown, comparison->shape);
    tsm_text_add(markdown, "\n");
    for (; sections; sections = sections->next) add_section(comparison, sections, markdown);
    for (const tsm_remark *remark = comparison->remarks; remark; remark = remark->next) {
        tsm_text_format(markdown, "\n**%s.** ", tsm_remark_title(remark->kind));
        add_text(markdown, remark->text);
        tsm_text_add(markdown, "\n");
        if (remark->command) add_command(markdown, remark->command);
    }
}

#include "tuner/report/html_source.h"

#include <limits.h>
#include <string.h>

#include "tuner/explain/source_lines.h"
#include "tuner/report/html_text.h"

enum { LINES_AROUND = 2, TAB_COLUMNS = 4, DEEPEST_INDENT = 24 };

typedef struct source_table {
    const tsm_explained *explained;
    const tsm_explanation *any;
    size_t columns;
    tsm_source_lines lines;
    tsm_text *html;
} source_table;

static const tsm_line_finding *findings_of(const tsm_explained_device *device) {
    return device->own ? device->own->findings : NULL;
}

/* The first place after `last` at which any device has a finding, or NULL. */
static const tsm_code_place *next_place(const source_table *self, const tsm_code_place *last) {
    const tsm_code_place *next = NULL;
    for (size_t i = 0; i < self->explained->count; i++) {
        const tsm_line_finding *finding = findings_of(&self->explained->devices[i]);
        while (finding && last && !tsm_place_comes_before(self->any, *last, finding->place))
            finding = finding->next;
        if (finding && (!next || tsm_place_comes_before(self->any, finding->place, *next)))
            next = &finding->place;
    }
    return next;
}

static void add_findings(const source_table *self, const tsm_explained_device *device,
                         const char *file, int line) {
    tsm_text_format(self->html, "<td class=\"color%zu\">", device->color % TSM_DEVICE_COLORS);
    for (const tsm_line_finding *finding = findings_of(device); finding; finding = finding->next) {
        if (finding->place.line != line || strcmp(finding->place.file, file) != 0) continue;
        tsm_text_format(self->html, "<p class=\"%s%s\">", tsm_finding_kind_name(finding->kind),
                        finding->is_loss ? " loss" : "");
        tsm_html_between(self->html, "", finding->text,
                         finding->is_guess ? " <i>a guess</i></p>" : "</p>");
    }
    tsm_text_add(self->html, "</td>");
}

/* The indent is left to the style sheet, so that a wrapped line keeps it. */
static void add_code(tsm_text *html, const char *text) {
    size_t indent = 0;
    for (; *text == ' ' || *text == '\t'; text++) indent += *text == '\t' ? TAB_COLUMNS : 1;
    if (indent > DEEPEST_INDENT) indent = DEEPEST_INDENT;
    tsm_text_format(html, "<td class=\"code\" style=\"--indent:%zuch\">", indent);
    tsm_html_between(html, "", text, "</td>");
}

static void add_line(source_table *self, const char *file, int number, bool has_findings) {
    const char *text = tsm_source_line(&self->lines, file, number);
    if (!text && !has_findings) return;
    tsm_text_format(self->html, "<tr%s><th scope=\"row\">%d</th>",
                    has_findings ? " class=\"found\"" : "", number);
    add_code(self->html, text ? text : "");
    for (size_t i = 0; i < self->explained->count; i++)
        if (self->explained->devices[i].own)
            add_findings(self, &self->explained->devices[i], file, number);
    tsm_text_add(self->html, "</tr>\n");
}

static void add_break(const source_table *self, const char *class_name, const char *text) {
    tsm_text_format(self->html, "<tr class=\"%s\"><td colspan=\"%zu\">", class_name,
                    self->columns + 2);
    tsm_html_between(self->html, "", text, "</td></tr>\n");
}

static void add_rows(source_table *self) {
    const char *file = "";
    int shown = 0;
    for (const tsm_code_place *place = next_place(self, NULL), *next; place; place = next) {
        if (strcmp(place->file, file) != 0) {
            file = place->file;
            shown = 0;
            add_break(self, "file", basename(file));
        }
        next = next_place(self, place);
        const int following = next && strcmp(next->file, file) == 0 ? next->line : INT_MAX;
        if (place->line - LINES_AROUND > shown + 2) {
            if (shown) add_break(self, "gap", "");
            shown = place->line - LINES_AROUND - 1;
        }
        while (shown < place->line + LINES_AROUND && shown + 1 < following) {
            shown++;
            add_line(self, file, shown, shown == place->line);
        }
    }
}

void tsm_html_add_source(const tsm_explained *explained, tsm_text *html) {
    source_table self = {.explained = explained, .html = html};
    tsm_text_add(
        html, "<div class=\"listing\"><table><thead><tr><th></th><th>Findings by source line</th>");
    for (const tsm_explained_device *device = explained->devices;
         device < explained->devices + explained->count; device++) {
        if (!device->own) continue;
        self.any = device->own;
        self.columns++;
        tsm_text_format(html, "<th scope=\"col\" class=\"device color%zu\">",
                        device->color % TSM_DEVICE_COLORS);
        tsm_html_between(html, "", device->brief, ", ");
        tsm_html_between(html, "", device->own_title,
                         device->is_measured ? "</th>" : " (not measured)</th>");
    }
    tsm_text_add(html, "</tr></thead><tbody>\n");
    add_rows(&self);
    tsm_text_add(html, "</tbody></table></div>\n");
    tsm_source_lines_free(&self.lines);
}

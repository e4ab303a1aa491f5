/* The report. The comparison's tables are plain HTML, so that they show without scripts; the files
 * of page/ draw the rest from the JSON that follows each comparison. */
#include <math.h>
#include <string.h>

#include "tuner/report/html_source.h"
#include "tuner/report/html_text.h"
#include "tuner/report/render.h"

static const char head[] = {
#include "tuner/report/page/head.html.inc"
};
static const char style[] = {
#include "tuner/report/page/report.css.inc"
};
static const char *const scripts[] = {
    (const char[]){
#include "tuner/report/page/draw.js.inc"
    },
    (const char[]){
#include "tuner/report/page/analysis.js.inc"
    },
    (const char[]){
#include "tuner/report/page/charts.js.inc"
    },
    (const char[]){
#include "tuner/report/page/table.js.inc"
    },
    (const char[]){
#include "tuner/report/page/report.js.inc"
    },
};

/* Beyond these, comparisons start folded, and tables no longer stand in two columns. */
enum { OPEN_COMPARISONS = 2, NARROW_DEVICES = 3 };

typedef struct page {
    tsm_text *html;
    size_t comparison_count;
} page;

static void add_cell(tsm_text *html, const tsm_sheet_cell *cell) {
    if (!cell->text) {
        tsm_text_add(html, "<td class=\"missing\" title=\"missing\">&ndash;</td>");
    } else if (isnan(cell->share)) {
        tsm_html_between(html, "<td>", cell->text, "</td>");
    } else {
        tsm_text_format(html, "<td class=\"share\" style=\"--share:%.3f\">", cell->share);
        tsm_html_between(html, "", cell->text, "</td>");
    }
}

static void add_section(tsm_text *html, const tsm_comparison *comparison,
                        const tsm_sheet_section *section) {
    tsm_text_format(html, "<div class=\"%s\"><table><thead><tr>", section->name);
    tsm_html_between(html, "<th>", section->title, "</th>");
    for (size_t i = 0; i < comparison->count; i++) {
        const tsm_catalog_device *device = comparison->standings[i].device;
        tsm_text_format(html, "<th scope=\"col\" class=\"device color%td\">",
                        (device - comparison->catalog->devices) % TSM_DEVICE_COLORS);
        tsm_html_between(html, "", device->brief, "</th>");
    }
    for (size_t i = 0; i < section->extra_columns.count; i++)
        tsm_html_between(html, "<th scope=\"col\">", section->extra_columns.items[i], "</th>");
    tsm_text_add(html, "</tr></thead><tbody>\n");
    for (const tsm_sheet_row *row = section->rows; row; row = row->next) {
        tsm_text_add(html, row->is_marked ? "<tr class=\"differs\">" : "<tr>");
        tsm_html_between(html, "<th scope=\"row\">", row->label, "</th>");
        for (size_t i = 0; i < tsm_sheet_width(comparison, section); i++)
            add_cell(html, &row->cells[i]);
        tsm_text_add(html, "</tr>\n");
    }
    tsm_text_add(html, "</tbody></table></div>\n");
}

static void add_remarks(tsm_text *html, const tsm_comparison *comparison) {
    tsm_text_add(html, "<ul class=\"remarks\">\n");
    for (const tsm_remark *remark = comparison->remarks; remark; remark = remark->next) {
        if (remark->kind == TSM_REMARK_FINDING) continue; /* it stands beside its line */
        tsm_text_format(html, "<li class=\"%s\"><b>%s</b><span>",
                        tsm_remark_kind_name(remark->kind), tsm_remark_title(remark->kind));
        tsm_html_text(html, remark->text);
        if (remark->command) tsm_html_between(html, " <code>", remark->command, "</code>");
        tsm_text_add(html, "</span></li>\n");
    }
    tsm_text_add(html, "</ul>\n");
}

static tsm_status add_comparison(void *user, const tsm_comparison *comparison, tsm_error *error) {
    page *self = user;
    tsm_text *html = self->html;
    tsm_text_format(html, "<details class=\"comparison\"%s>",
                    self->comparison_count++ < OPEN_COMPARISONS ? " open" : "");
    tsm_html_between(html, "<summary><h3>", comparison->kernel, "</h3>");
    tsm_html_between(html, "<span class=\"shape\">", comparison->shape, "</span>");
    if (!comparison->comparable)
        tsm_html_between(html, "<span class=\"badge\">",
                         comparison->count > 2 ? "some times not comparable"
                                               : "times not comparable",
                         "</span>");
    tsm_text_add(html, "</summary>\n");
    tsm_text_format(html, "<div class=\"sheet%s\">\n",
                    comparison->count > NARROW_DEVICES ? " wide" : "");
    tsm_arena arena = {0};
    tsm_sheet_section *section;
    const tsm_status status = tsm_sheet_build(comparison, &arena, &section, error);
    for (; status == TSM_OK && section; section = section->next)
        add_section(html, comparison, section);
    tsm_arena_free(&arena);
    tsm_text_add(html, "</div>\n");
    add_remarks(html, comparison);
    if (comparison->explained) tsm_html_add_source(comparison->explained, html);
    tsm_text_add(html, "<script type=\"application/json\" class=\"figures\">\n");
    tsm_comparison_json(comparison, html, NULL);
    tsm_text_add(html, "</script>\n<script type=\"application/json\" class=\"trials\">\n");
    tsm_comparison_trials_json(comparison, html, NULL);
    tsm_text_add(html, "</script>\n</details>\n");
    return status == TSM_OK ? tsm_text_status(html, error) : status;
}

static tsm_status add_total(const tsm_total *total, tsm_text *html, tsm_error *error) {
    tsm_arena arena = {0};
    tsm_comparison heading;
    tsm_sheet_section *section;
    const tsm_status status = tsm_sheet_build_total(total, &arena, &heading, &section, error);
    if (status == TSM_OK) {
        tsm_html_between(html, "<section class=\"panel workload\"><h3>", heading.kernel, "</h3>\n");
        tsm_text_format(html, "<div class=\"sheet%s\">\n",
                        heading.count > NARROW_DEVICES ? " wide" : "");
        for (; section; section = section->next) add_section(html, &heading, section);
        tsm_text_add(html, "</div>\n");
        add_remarks(html, &heading);
        tsm_text_add(html, "</section>\n");
    }
    tsm_arena_free(&arena);
    return status;
}

tsm_status tsm_report_html(const tsm_catalog *catalog, const tsm_explainer_options *explaining,
                           const tsm_total *total, tsm_text *html, tsm_error *error) {
    const char *mark = strstr(head, "</style>");
    tsm_text_add_bytes(html, head, (size_t)(mark - head));
    tsm_text_add(html, style);
    tsm_text_add(html, mark);
    if (total) TSM_TRY(add_total(total, html, error));
    TSM_TRY(tsm_compare_each_explained(catalog, explaining, add_comparison, &(page){html}, error));
    tsm_text_add(html, "</main>\n<footer>Made by Tilesmith " TSM_VERSION
                       "</footer>\n<script>\n\"use strict\";\n");
    for (size_t i = 0; i < TSM_COUNT(scripts); i++) tsm_text_add(html, scripts[i]);
    tsm_text_add(html, "</script>\n</body>\n</html>\n");
    return tsm_text_status(html, error);
}

/* A comparison laid out for people, as sections of rows with a column for each device. The
 * terminal's table, the Markdown and the HTML all show this one sheet. */
#ifndef TSM_REPORT_SHEET_H
#define TSM_REPORT_SHEET_H

#include "tuner/report/total.h"

typedef struct tsm_sheet_cell {
    const char *text; /* NULL for a missing figure */
    double share;     /* from 0 to 1 for a cell that may be shaded, else NaN */
} tsm_sheet_cell;

typedef struct tsm_sheet_row {
    const char *label;
    bool is_marked; /* the winners differ in this parameter */
    tsm_sheet_cell *cells;
    struct tsm_sheet_row *next;
} tsm_sheet_row;

typedef struct tsm_sheet_section {
    const char *name; /* one fixed word */
    const char *title;
    tsm_strings extra_columns; /* the headings of columns after the devices' */
    tsm_sheet_row *rows;
    struct tsm_sheet_section *next;
} tsm_sheet_section;

tsm_status tsm_sheet_build(const tsm_comparison *comparison, tsm_arena *arena,
                           tsm_sheet_section **sections, tsm_error *error);

/* The sheet of a workload's total. `heading` receives what is shown around a sheet: a title, the
 * devices and remarks. Its memory is the arena's too. */
tsm_status tsm_sheet_build_total(const tsm_total *total, tsm_arena *arena, tsm_comparison *heading,
                                 tsm_sheet_section **sections, tsm_error *error);

static inline size_t tsm_sheet_width(const tsm_comparison *comparison,
                                     const tsm_sheet_section *section) {
    return comparison->count + section->extra_columns.count;
}

/* For people, such as "Not comparable", and for programs, such as "not_comparable". */
const char *tsm_remark_title(tsm_remark_kind kind);
const char *tsm_remark_kind_name(tsm_remark_kind kind);

#endif

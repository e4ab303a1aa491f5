/* One trial with all that the database knows of it: the row of every format. One table of fields
 * drives both writing and reading, so that what is exported comes back. */
#ifndef TSM_EXCHANGE_RECORD_H
#define TSM_EXCHANGE_RECORD_H

#include "db/db.h"

/* Of our JSON format. It rises only for a change that an older reader would misread. */
enum { TSM_EXPORT_VERSION = 1 };

/* A string that a file does not give is NULL. All of them are borrowed. */
typedef struct tsm_record {
    tsm_db_problem problem;
    const char *config;
    tsm_verdict verdict;
    tsm_timing timing;
    tsm_resources resources;
    double compile_ms;
    const char *message;
    tsm_provenance provenance;

    bool is_winner; /* what follows is for the winner alone */
    tsm_timing final_timing;
    double default_time_us;
    bool raced, exact_only, stale;
    const char *ties;
} tsm_record;

/* A record with nothing known. */
tsm_record tsm_record_empty(void);

/* The fields other than the configuration, the status and the time, which each format places. */
size_t tsm_field_count(void);
const char *tsm_field_name(size_t field);
bool tsm_field_find(const char *name, size_t *field);

/* Appends the value, or nothing if it is not known. */
void tsm_field_format(const tsm_record *record, size_t field, tsm_text *text);

/* Appends a member for each field that is known. */
void tsm_fields_json(const tsm_record *record, tsm_text *json);

/* An empty `text` leaves the field unknown. The record may borrow `text`. */
tsm_status tsm_field_parse(tsm_record *record, size_t field, const char *text, tsm_error *error);

/* Scales a number by `factor` in extended precision, so that a time that is written in another unit
 * reads back as the same double. */
void tsm_scaled_format(double value, long double factor, tsm_text *text);
bool tsm_scaled_parse(const char *text, long double factor, double *value);

#endif

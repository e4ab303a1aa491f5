/* What the readers of all formats share. A reader turns a file into records. */
#ifndef TSM_EXCHANGE_READER_H
#define TSM_EXCHANGE_READER_H

#include "tuner/exchange/record.h"
#include "tuner/exchange/stream.h"

typedef struct tsm_import_reader {
    tsm_input *input;
    tsm_status (*accept)(void *user, const tsm_record *record, tsm_error *error);
    void *user;

    const char *format;  /* set before the first record: "kernel-tuner", "t4", "csv" and so on */
    const char *warning; /* something that the user should know of the file, or NULL */
    tsm_text config, shape, default_config; /* hold the current record's canonical texts */
} tsm_import_reader;

/* A JSON format is known by the key of its list. */
typedef struct tsm_json_format {
    const char *name, *list;
    bool may_be_unclosed;

    /* Whether the head says all that it will. If not, the file is read once more. */
    bool (*has_head)(const tsm_node *head);

    /* Fills in what the head says of every record. Its strings may live in `arena`. */
    tsm_status (*read_head)(const tsm_node *head, tsm_arena *arena, void **context,
                            tsm_record *record, tsm_error *error);
    tsm_status (*read_item)(tsm_import_reader *reader, const void *context, const tsm_node *item,
                            tsm_record *record, tsm_error *error);
} tsm_json_format;

extern const tsm_json_format tsm_format_cache, tsm_format_t4, tsm_format_ktt, tsm_format_native;

tsm_status tsm_read_json(tsm_import_reader *reader, tsm_error *error);
tsm_status tsm_read_csv(tsm_import_reader *reader, tsm_error *error);

/* Collects a configuration. Zeroed, it is empty; names and words are borrowed. */
typedef struct tsm_collector {
    tsm_setting items[TSM_MAX_PARAMETERS];
    size_t count;
    tsm_arena arena;
} tsm_collector;

tsm_status tsm_collect_text(tsm_collector *collector, const char *name, const char *text,
                            tsm_error *error);
tsm_status tsm_collect_node(tsm_collector *collector, const tsm_node *node, tsm_error *error);

/* Frees the collector. If `status` is TSM_OK, `text` is replaced by the canonical text. */
tsm_status tsm_collector_finish(tsm_collector *collector, tsm_status status, tsm_text *text,
                                tsm_error *error);

/* Replaces `text` by the canonical text of an object's members. */
tsm_status tsm_read_settings(const tsm_node *object, tsm_text *text, tsm_error *error);

/* Reads the members of an object that one of our own exports wrote. */
tsm_status tsm_read_fields(tsm_import_reader *reader, const tsm_node *object, tsm_record *record,
                           tsm_error *error);

/* Reads kernel_name, device_name and problem_size, where the object has them. */
tsm_status tsm_read_names(const tsm_node *object, tsm_arena *arena, tsm_record *record,
                          tsm_error *error);

/* The microseconds in a unit such as "ms" or "Microseconds", or 0 if it is no unit of time. */
long double tsm_time_unit(const char *text);

/* Refuses any other unit. NULL or "" leaves `unit_us` as it is. */
tsm_status tsm_read_time_unit(const char *text, long double *unit_us, tsm_error *error);

/* Reads a CSV file's status: one of ours, or another tool's word for success or failure. */
tsm_status tsm_read_status(const char *word, tsm_verdict *verdict, tsm_error *error);

bool tsm_is_failure_word(const char *word);

/* Marks the record as failed, of the kind that the word suggests. */
void tsm_record_fail(tsm_record *record, const char *word);

/* Sets the time from text in a unit of `unit_us`. A word, a huge number, zero or NULL is a failure.
 */
void tsm_record_set_time(tsm_record *record, const char *text, long double unit_us);

/* Sets the count of samples, and the 95% interval of their mean around the record's time. Returns
 * their mean in microseconds, or NaN. */
double tsm_record_set_samples(tsm_record *record, const tsm_node *samples, double unit_us);

/* Works the problem's work out from a metric such as GFLOP/s or GB/s; others are ignored. */
void tsm_record_note_rate(tsm_record *record, const char *name, const char *text);

#endif

/* Reads a JSON object of any size whose bulk is one list. The list's items are handed over one at a
 * time, as small trees, and the rest is kept as the head. */
#ifndef TSM_EXCHANGE_STREAM_H
#define TSM_EXCHANGE_STREAM_H

#include <stdbool.h>

#include "tuner/exchange/input.h"
#include "tuner/exchange/node.h"

typedef struct tsm_stream {
    /* Whether a member of the top object is the list. Only the first one is taken. */
    bool (*is_list)(const char *key);

    /* An item is valid during the call alone. A failure is reported with the file and line. */
    tsm_status (*visit)(struct tsm_stream *stream, const tsm_node *item, tsm_error *error);
    void *user;
    tsm_arena *arena; /* holds the head */

    const tsm_node *head; /* as much of it as has been read */
    const char *list;     /* the list's key, or NULL before it */
    bool is_unclosed;     /* the file ends before its last bracket */
    bool lost_item;       /* and it ends in the middle of an item */
} tsm_stream;

tsm_status tsm_stream_read(tsm_stream *stream, tsm_input *input, tsm_error *error);

#endif

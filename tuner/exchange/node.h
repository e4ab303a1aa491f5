/* A JSON value as the readers see it. Other tuners write one value as 64, "64" or 64.0, so every
 * scalar is its text. */
#ifndef TSM_EXCHANGE_NODE_H
#define TSM_EXCHANGE_NODE_H

#include "tuner/base/arena.h"
#include "tuner/base/status.h"

struct json_object;

typedef enum tsm_node_kind {
    TSM_NODE_NULL,   /* also Python's NaN and infinities */
    TSM_NODE_SCALAR, /* a string, a number, "true" or "false" */
    TSM_NODE_ARRAY,
    TSM_NODE_OBJECT
} tsm_node_kind;

typedef struct tsm_node {
    tsm_node_kind kind;
    const char *key;  /* "" in an array */
    const char *text; /* NULL but for a scalar */
    struct tsm_node *first, *next;
} tsm_node;

/* Copies a parsed value and its key into the arena. */
tsm_status tsm_node_copy(const char *key, struct json_object *value, tsm_arena *arena,
                         tsm_node **node, tsm_error *error);

/* These take NULL for `node`, and give NULL or NaN for what is not there. */
const tsm_node *tsm_node_member(const tsm_node *node, const char *key);
const tsm_node *tsm_node_first(const tsm_node *node);
const char *tsm_node_text(const tsm_node *node, const char *key);
double tsm_node_real(const tsm_node *node, const char *key);

#endif

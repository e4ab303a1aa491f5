/* Chooses the entry of an index that answers a question. It allocates nothing. */
#ifndef TSM_RUNTIME_SEARCH_H
#define TSM_RUNTIME_SEARCH_H

#include "db/runtime/store.h"

/* How far a search came; each follows the one before. */
typedef enum tsm_reach {
    TSM_REACHED_NOTHING,
    TSM_REACHED_NAMES,  /* a group has the shape's dimensions */
    TSM_REACHED_FAMILY, /* an entry has its words and defines */
    /* One fits the shape, but its range rules that out. */
    TSM_REACHED_FAILURE,
    TSM_REACHED_LARGE_BUFFER,
    TSM_REACHED_EXTRAPOLATION,
    TSM_REACHED_OPERATION, /* one fits, but is not plain */
    TSM_REACHED_CHOICE
} tsm_reach;

/* `*choice` is zeroed if there is no answer. */
tsm_reach tsm_search_index(const tsm_index *index, const tsm_question *question,
                           tsm_choice *choice);

#endif

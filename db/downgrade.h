/* Inside the db module: puts a winner in the terms of format 1, for the library of release 0.1. */
#ifndef TSM_DB_DOWNGRADE_H
#define TSM_DB_DOWNGRADE_H

#include "db/scope.h"

/* Format 1 has neither rules nor ranges, so what those forbid becomes constraints of the winner's
 * recipe. TSM_ERROR_REFUSED, with no message, if that library could not launch the winner. */
tsm_status tsm_downgrade_winner(const char *arch, const tsm_winner_scope *scope, tsm_arena *arena,
                                tsm_db_winner *winner, tsm_error *error);

#endif

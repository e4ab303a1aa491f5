/* The winners and their binaries as a C header. It holds the bytes of a published database, for
 * tsm_store_open_memory, so an application gets the same answers as from the file. */
#ifndef TSM_EXCHANGE_C_HEADER_H
#define TSM_EXCHANGE_C_HEADER_H

#include "tuner/exchange/export.h"

/* `name` is that of the header's array. Of the options, the filter and the writer apply. */
tsm_status tsm_export_c_header(const char *database, const char *name,
                               const tsm_export_options *options, tsm_error *error);

#endif

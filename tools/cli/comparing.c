#include "tools/cli/comparing.h"

#include "tools/cli/targets.h"

tsm_status tsm_comparing_open(tsm_comparing *options, const char *kernel, tsm_catalog *catalog,
                              tsm_error *error) {
    const char *const usual = tsm_cli_database(NULL);
    const tsm_words *given = &options->databases;
    tsm_catalog_options wanted = {
        .paths = given->count ? given->items : &usual,
        .path_count = given->count ? given->count : 1,
        .filter = {.kernel = kernel, .shape = options->shape},
        .baseline = options->baseline,
        .prices = options->prices.items,
        .price_count = options->prices.count,
    };
    *catalog = (tsm_catalog){0};
    TSM_TRY(tsm_objective_parse(options->objective, &wanted.objective, error));
    tsm_text shape = {0};
    tsm_status status = tsm_stored_tidy_filter(&wanted.filter, &shape, error);
    if (status == TSM_OK) status = tsm_catalog_open(&wanted, catalog, error);
    if (status == TSM_ERROR_NOT_FOUND && catalog->database_count) {
        status = tsm_stored_fail_none(catalog->databases[0], wanted.paths[0], &wanted.filter,
                                      "results", error);
        if (wanted.path_count > 1) tsm_error_prefix(error, "no database matches: ");
    }
    tsm_text_free(&shape);
    TSM_TRY(status);
    options->explaining.most = (size_t)options->most_explained;
    options->explaining.compiling.warn = tsm_cli_warn;
    return tsm_cli_targets(&options->targets, &catalog->arena, &options->explaining.targets, error);
}

/* A program that knows only the header of release 0.1. It prints all that it can learn of the
 * choices for the kernel in 0.1/, so that two libraries' answers can be compared. */
#include "0.1/tilesmith.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_choice(tsm_result result, const tsm_choice *choice) {
    if (result != TSM_SUCCESS) {
        printf("%s\n", tsm_result_text(result));
        return;
    }
    printf("match %u, %s, grid %u, block %u, %u arguments, WAIT %" PRId64 ", tuned at %s\n",
           choice->match, choice->config, choice->grid[0], choice->block[0], choice->argument_count,
           tsm_choice_value(choice, "WAIT", -9), choice->tuned_shape);
    printf("  %s in %zu bytes, %.3f us, notes %u\n", choice->function, choice->code_size,
           choice->time_us, choice->notes);
    tsm_operand operand;
    for (size_t i = 0; tsm_choice_operand(choice, i, &operand) == TSM_SUCCESS; i++)
        printf("  %s %s, kind %u, %" PRIu64 " bytes, value %" PRId64 "\n", operand.name,
               operand.type, operand.kind, operand.bytes, operand.value);
}

static void ask(tsm_store *store, const tsm_gpu *gpu, int64_t n) {
    const tsm_extent shape[] = {{"n", n, NULL}};
    const tsm_query *query = NULL;
    tsm_choice choice;
    print_choice(tsm_lookup(store, "scale", gpu, shape, 1, &choice), &choice);
    tsm_query_prepare(store, "scale", gpu, shape, 1, &query, NULL);
    print_choice(tsm_query_lookup(query, &n, &choice), &choice);
    print_choice(tsm_lookup_default(store, "scale", gpu, shape, 1, &choice), &choice);
}

/* application DATABASE N... */
int main(int argc, char **argv) {
    tsm_store *store;
    const tsm_gpu *gpu;
    tsm_message message;
    uint64_t nearest, none;
    tsm_result result = tsm_store_open(argc > 1 ? argv[1] : "", TSM_COUNT_MISSES, &store, &message);
    if (result == TSM_SUCCESS) result = tsm_gpu_named(store, "cpu32", NULL, 0, &gpu, &message);
    if (result != TSM_SUCCESS) fprintf(stderr, "%s\n", message.text);
    for (int i = 2; result == TSM_SUCCESS && i < argc; i++)
        ask(store, gpu, strtoll(argv[i], NULL, 10));
    tsm_store_count_misses(store, &nearest, &none);
    printf("%" PRIu64 " nearest, %" PRIu64 " none\n", nearest, none);
    tsm_store_close(store);
    return (int)result;
}

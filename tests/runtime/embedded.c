/* An application that ships no database file, in what is both C99 and C++. It prints the winner of
 * the kernel that it is given, and saves the binary. */
#include "winners.h"

#include <tilesmith.h>

#include <stdio.h>

/* A second time, as through another header. */
#include "winners.h"

int main(int argc, char **argv) {
    const tsm_extent shape[] = {{"n", 128, NULL}};
    tsm_store *store;
    const tsm_gpu *gpu;
    tsm_choice choice;
    if (argc != 3) return 2;
    if (tsm_store_open_memory(tilesmith_winners, sizeof tilesmith_winners, 0, &store, NULL))
        return 2;
    tsm_result result = tsm_gpu_named(store, "cpu32", NULL, 0, &gpu, NULL);
    if (result == TSM_SUCCESS) result = tsm_lookup(store, argv[1], gpu, shape, 1, &choice);
    FILE *binary = result == TSM_SUCCESS ? fopen(argv[2], "wb") : NULL;
    if (binary) {
        printf("%s %u\n", choice.config, (unsigned)choice.grid[0]);
        fwrite(choice.code, 1, choice.code_size, binary);
        fclose(binary);
    }
    tsm_store_close(store);
    return !binary;
}

/* The host's cost of tsm_choice_launch beside a bare cuLaunchKernel of the same function.
 *
 *     bench_launch DB KERNEL SHAPE [LIBRARY]    such as: bench_launch tilesmith.db transpose n=128
 *
 * LIBRARY is another release's libtilesmith.so, which is timed too and must be able to read DB.
 * Choose a small shape, so that the GPU keeps up. The ways take turns in short batches, so that
 * drift in the clocks reaches all alike. */
#include <stdio.h>

#include "tools/bench/library.h"
#include "tuner/base/clock.h"
#include "tuner/model/spec.h"

enum { ROUNDS = 601, BATCH = 100 };
enum { BARE, LIBRARY, WITH_LOOKUP, OTHER, OTHER_WITH_LOOKUP, WAYS };

/* A library, with its own store and choice. */
typedef struct client {
    library calls;
    tsm_store *store;
    const tsm_gpu *gpu;
    tsm_choice choice;
} client;

typedef struct bench {
    client own, other;
    const char *kernel;
    tsm_extent shape[TSM_MAX_DIMENSIONS];
    size_t count;
    void *function, *stream, *arguments[TSM_MAX_ARGUMENTS];
    union {
        void *address;
        int64_t number;
    } values[TSM_MAX_ARGUMENTS];
    int (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  void *, void **, void **);
    int (*synchronize)(void *);
    tsm_message why;
} bench;

/* False if it finds no winner. */
static bool open_client(bench *run, library calls, const char *path, client *self) {
    self->calls = calls;
    require(!calls.store_open(path, 0, &self->store, &run->why) &&
                !calls.gpu_detect(self->store, 0, &self->gpu, &run->why),
            run->why.text);
    return !calls.lookup(self->store, run->kernel, self->gpu, run->shape, run->count,
                         &self->choice);
}

static void prepare(bench *run) {
    const tsm_choice *choice = &run->own.choice;
    gpu_memory memory;
    int (*create_stream)(void **, unsigned);
    require(!tsm_choice_load(choice, &run->function, &run->why), run->why.text);
    require(gpu_memory_open(&memory, tsm_gpu_arch(run->own.gpu)) &&
                gpu_find(memory.library, "cuLaunchKernel", &run->launch) &&
                gpu_find(memory.library, "cuStreamSynchronize", &run->synchronize) &&
                gpu_find(memory.library, "cuStreamCreate", &create_stream) &&
                !create_stream(&run->stream, 1),
            "this needs an NVIDIA GPU");
    tsm_operand operand;
    for (size_t i = 0; i < choice->argument_count; i++) {
        tsm_choice_operand(choice, i, &operand);
        require(operand.kind < TSM_OPERAND_SCRATCH, "choose a kernel of buffers and scalars alone");
        run->arguments[i] = &run->values[i];
        run->values[i].number = operand.value;
        if (operand.kind != TSM_OPERAND_SCALAR)
            require(!memory.allocate(&run->values[i].address, operand.bytes), "out of memory");
    }
}

/* Nanoseconds a launch. */
static double time_batch(bench *run, int way) {
    client *self = way < OTHER ? &run->own : &run->other;
    tsm_choice *choice = &self->choice;
    const uint32_t *grid = choice->grid, *block = choice->block;
    int failed = run->synchronize(run->stream);
    const double start = tsm_now();
    for (int i = 0; i < BATCH; i++) {
        if (way == WITH_LOOKUP || way == OTHER_WITH_LOOKUP)
            failed |= self->calls.lookup(self->store, run->kernel, self->gpu, run->shape,
                                         run->count, choice);
        if (way == BARE)
            failed |=
                run->launch(run->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                            choice->shared_bytes, run->stream, run->arguments, NULL);
        else
            failed |= self->calls.choice_launch(choice, run->stream, run->arguments,
                                                choice->argument_count, NULL);
    }
    const double seconds = tsm_now() - start;
    require(!failed, "a launch failed");
    return seconds * 1e9 / BATCH;
}

int main(int argc, char **argv) {
    static const char *const names[WAYS] = {"cuLaunchKernel", "tsm_choice_launch",
                                            "tsm_lookup and tsm_choice_launch",
                                            "the other's launch", "the other's lookup and launch"};
    static double times[WAYS][ROUNDS], ratios[WAYS][ROUNDS];
    static bench run;
    static tsm_arena arena;
    tsm_settings shape;
    require((argc == 4 || argc == 5) && !tsm_settings_parse(argv[3], &arena, &shape, NULL) &&
                shape.count <= TSM_MAX_DIMENSIONS,
            "usage: bench_launch DB KERNEL SHAPE [LIBRARY]");
    for (const tsm_setting *item = shape.items; run.count < shape.count; item++)
        run.shape[run.count++] = (tsm_extent){item->name, item->value.number, item->value.word};
    run.kernel = argv[2];
    const bool has_winner = open_client(&run, linked_library, argv[1], &run.own);
    tsm_lookup_explain(run.own.store, run.kernel, run.own.gpu, run.shape, run.count, &run.why);
    require(has_winner, run.why.text);
    if (argc == 5)
        require(open_client(&run, load_library(argv[4]), argv[1], &run.other),
                "the other library finds no winner");
    const int ways = argc == 5 ? WAYS : OTHER;
    prepare(&run);
    for (int round = 0; round < ROUNDS; round++) {
        for (int turn = 0; turn < ways; turn++)
            times[(round + turn) % ways][round] = time_batch(&run, (round + turn) % ways);
        for (int way = 0; way < ways; way++)
            ratios[way][round] = times[way][round] / times[BARE][round];
    }
    printf("%s, medians of %d batches of %d launches\n", tsm_gpu_name(run.own.gpu), ROUNDS, BATCH);
    for (int way = 0; way < ways; way++)
        printf("%-34s %8.1f ns  %+5.1f%%\n", names[way], median(times[way], ROUNDS),
               100 * median(ratios[way], ROUNDS) - 100);
    require(!run.synchronize(run.stream), "a kernel failed");
    tsm_store_close(run.own.store);
    if (argc == 5) run.other.calls.store_close(run.other.store);
    return 0;
}

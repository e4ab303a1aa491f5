/* An application that launches the winners of tests/operation/cases through the library, and holds
 * their outputs against its own arithmetic. It takes its memory and its stream from the tuner's
 * driver table, as another would from the vendor's runtime.
 *
 *   operation_application DATABASE cuda|hip CASE N */
#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilesmith.h>

#include "tuner/base/arena.h"
#include "tuner/base/random.h"
#include "tuner/driver/driver.h"

static const tsm_driver *driver;
static tsm_context *context;
static tsm_choice choice;
static tsm_arena arena;
static tsm_error error;
static tsm_message why;

static void require(bool holds, const char *cause) {
    if (holds) return;
    fprintf(stderr, "%s\n", cause);
    exit(1);
}

static void *host_array(size_t count, size_t size) {
    void *items = tsm_arena_array(&arena, count, size);
    require(items, "out of memory");
    return items;
}

static float *random_floats(size_t count) {
    static tsm_random random = {7};
    float *values = host_array(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (float)tsm_random_below(&random, 1000) / 1000;
    return values;
}

/* Both floats and ints take four bytes. */
static tsm_address to_device(const void *items, size_t count) {
    tsm_address address = 0;
    require(!driver->allocate(context, 4 * count, &address, &error) &&
                !driver->upload(context, address, items, 4 * count, &error) &&
                !driver->synchronize(context, &error),
            error.message);
    return address;
}

/* ---- Launching ---- */

/* A case's arguments. The first is its output, which starts as `initial`. */
typedef struct example {
    void *arguments[3];
    size_t argument_count;
    tsm_address output;
    const float *initial;
    double *expected;
    size_t count;
} example;

static void start_example(example *self, const float *initial, size_t count) {
    *self = (example){{&self->output},
                      3,
                      to_device(initial, count),
                      initial,
                      host_array(count, sizeof(double)),
                      count};
}

static void launch(example *self) {
    require(
        !tsm_choice_launch(&choice, context->stream, self->arguments, self->argument_count, &why),
        why.text);
}

static void check_and_reset(const example *self, const char *how) {
    float *found = host_array(self->count, sizeof *found);
    require(!driver->download(context, found, self->output, 4 * self->count, &error),
            error.message);
    for (size_t i = 0; i < self->count; i++)
        require(fabs(found[i] - self->expected[i]) <= 1e-5 + 1e-4 * fabs(self->expected[i]),
                "the output is wrong");
    require(!driver->upload(context, self->output, self->initial, 4 * self->count, &error),
            error.message);
    printf("ok: %s, %u launches of %s\n", how, choice.launch_count, choice.config);
}

/* The capture is the first use of the choice, so loading and the pool's creation fall inside it. */
static void launch_in_graph(example *self) {
    void *library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), *graph = NULL,
         *instance = NULL;
    int (*begin)(void *, int) = dlsym(library, "cuStreamBeginCapture_v2");
    int (*end)(void *, void **) = dlsym(library, "cuStreamEndCapture");
    int (*instantiate)(void **, void *, uint64_t) = dlsym(library, "cuGraphInstantiateWithFlags");
    int (*replay)(void *, void *) = dlsym(library, "cuGraphLaunch");
    require(!begin(context->stream, 0), "cannot begin a capture");
    launch(self);
    require(!end(context->stream, &graph) && !instantiate(&instance, graph, 0),
            "cannot make a graph");
    for (int turn = 0; turn < 2; turn++) {
        require(!replay(instance, context->stream), "cannot launch the graph");
        check_and_reset(self, "in a graph");
    }
}

static void run(example *self) {
    if (driver->vendor == TSM_VENDOR_NVIDIA) launch_in_graph(self);
    for (int turn = 0; turn < 2; turn++) {
        launch(self);
        check_and_reset(self, "on a stream");
    }
}

/* ---- The cases. Each leaves its integers and its scratch to the library. ---- */

static void sum_rows(size_t rows, size_t length) {
    example self;
    const float *x = random_floats(rows * length);
    tsm_address input = to_device(x, rows * length);
    start_example(&self, random_floats(rows), rows);
    self.arguments[1] = &input;
    for (size_t i = 0; i < rows * length; i++) self.expected[i / length] += x[i];
    run(&self);
}

static void centre(size_t n) {
    example self;
    const float *x = random_floats(n);
    tsm_address input = to_device(x, n);
    double total = 0;
    start_example(&self, random_floats(n), n);
    self.arguments[1] = &input;
    for (size_t i = 0; i < n; i++) total += x[i];
    for (size_t i = 0; i < n; i++) self.expected[i] = x[i] - total / (double)n;
    run(&self);
}

static void factorise(size_t n) {
    example self;
    float *a = random_floats(n * n);
    for (size_t i = 0; i < n; i++) a[i * n + i] = (float)n;
    start_example(&self, a, n * n);
    self.argument_count = 2;
    double *factors = self.expected;
    for (size_t i = 0; i < n * n; i++) factors[i] = a[i];
    for (size_t k = 0; k < n; k++)
        for (size_t row = k + 1; row < n; row++) {
            const double multiple = factors[row * n + k] /= factors[k * n + k];
            for (size_t i = k + 1; i < n; i++)
                factors[row * n + i] -= multiple * factors[k * n + i];
        }
    run(&self);
}

typedef struct matrix {
    int rows;
    tsm_address starts;
    unsigned short spread;
    tsm_address columns, values;
    float scale;
} matrix;

static void check_layout(void) {
    static const size_t offsets[] = {offsetof(matrix, rows),   offsetof(matrix, starts),
                                     offsetof(matrix, spread), offsetof(matrix, columns),
                                     offsetof(matrix, values), offsetof(matrix, scale)};
    tsm_operand operand;
    size_t count = 0;
    for (; tsm_choice_field(&choice, 1, count, &operand) == TSM_SUCCESS; count++)
        require(count < TSM_COUNT(offsets) && operand.offset == offsets[count],
                "a field is misplaced");
    require(count == TSM_COUNT(offsets), "a field is missing");
    require(!tsm_choice_operand(&choice, 1, &operand) && operand.bytes == sizeof(matrix),
            "the struct has another size");
}

/* Each row has two entries, unlike those that were tuned with. */
static void sparse_product(size_t n) {
    example self;
    const float *x = random_floats(n), *values = random_floats(2 * n);
    int *starts = host_array(n + 1, sizeof(int)), *columns = host_array(2 * n, sizeof(int));
    start_example(&self, random_floats(n), n);
    for (size_t i = 0; i <= n; i++) starts[i] = 2 * (int)i;
    for (size_t i = 0; i < 2 * n; i++) {
        columns[i] = (int)(i * 7 % n);
        self.expected[i / 2] += 3.0 * values[i] * x[columns[i]];
    }
    matrix given = {
        (int)n, to_device(starts, n + 1), 0, to_device(columns, 2 * n), to_device(values, 2 * n),
        3};
    tsm_address input = to_device(x, n);
    self.arguments[1] = &given;
    self.arguments[2] = &input;
    check_layout();
    run(&self);
}

int main(int count, char **words) {
    require(count == 5, "usage: operation_application DATABASE cuda|hip CASE N");
    const char *name = words[3];
    const size_t n = strtoul(words[4], NULL, 10);
    tsm_store *store;
    const tsm_gpu *gpu;
    driver = tsm_driver_named(words[2]);
    require(!driver->open(0, &context, &(tsm_device){0}, &(int){0}, &error) &&
                !driver->activate(context, &error),
            error.message);
    require(!tsm_store_open(words[1], TSM_OPERATIONS, &store, &why) &&
                !tsm_gpu_detect(store, TSM_CURRENT_GPU, &gpu, &why),
            why.text);
    const tsm_extent shape[] = {{"n", (int64_t)n, NULL}};
    tsm_lookup_explain(store, name, gpu, shape, 1, &why);
    require(!tsm_lookup(store, name, gpu, shape, 1, &choice), why.text);
    if (!strcmp(name, "split_sum")) sum_rows(1, n);
    if (!strcmp(name, "cluster_sum")) sum_rows(n, 1000);
    if (!strcmp(name, "centre")) centre(n);
    if (!strcmp(name, "factorise")) factorise(n);
    if (!strcmp(name, "sparse_product")) sparse_product(n);
    tsm_store_close(store);
    driver->close(context);
    tsm_arena_free(&arena);
    return 0;
}

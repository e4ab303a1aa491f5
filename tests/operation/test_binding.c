/* For random operations, the library queues what the tuner does: a spec goes through the database
 * and a stand-in for the driver on one side, and straight to the binder on the other. */
#include <inttypes.h>

#include "tests/runtime/mock_driver.h"
#include "tests/runtime/opened.h"
#include "tuner/base/random.h"
#include "tuner/operation/queue.h"
#include "tuner/spec/load.h"

static tsm_random dice = {13};

#define ONE_OF(...)                                                                                \
    ((const char *const[]){                                                                        \
        __VA_ARGS__})[tsm_random_below(&dice, TSM_COUNT(((const char *const[]){__VA_ARGS__})))]

static bool one_in(uint64_t chances) {
    return tsm_random_below(&dice, chances) == 0;
}

/* ---- Random specs ---- */

static const char *size_formula(bool repeats) {
    if (repeats && one_in(2))
        return ONE_OF("step_index + 1", "n - step_index", "P * (step_index + 1)");
    return ONE_OF("1", "2", "P", "n", "2 * P", "ceil_div(n, P)", "n % 7 + P", "n / P", "warp_size");
}

static void add_value(tsm_text *spec, int depth, bool is_inline, bool repeats) {
    switch (tsm_random_below(&dice, depth < 2 ? 7 : 6)) {
    case 0:
        tsm_text_format(spec, "type: %s, value: n * 1.5", ONE_OF("f32", "f64", "bf16", "t"));
        break;
    case 1:
        tsm_text_format(spec, "type: %s, value: P", ONE_OF("short3", "float4", "uchar2"));
        break;
    case 2: tsm_text_format(spec, "of: first, offset: %s", size_formula(repeats)); break;
    case 3:
        if (is_inline)
            tsm_text_add(spec, "type: tensor_map, of: first, dims: [8, n], box: [8, P]");
        else
            tsm_text_format(spec, "type: t, count: n, role: %s", ONE_OF("in", "out"));
        break;
    case 6:
        tsm_text_add(spec, "type: struct, fields: [");
        for (int i = 0; !i || (i < 4 && !one_in(3)); i++) {
            tsm_text_format(spec, "{name: f%d, ", i);
            add_value(spec, depth + 1, is_inline, repeats);
            tsm_text_add(spec, is_inline && one_in(3) ? "}, first, " : "}, ");
        }
        tsm_text_add(spec, "]");
        break;
    default:
        tsm_text_format(spec, "type: %s, value: %s", ONE_OF("i8", "u16", "i32", "i64"),
                        size_formula(repeats));
    }
}

static void add_step(tsm_text *spec, int argument_count, bool repeats) {
    tsm_text_format(spec, "{kernel: k, launch: {block: [%s, 2], ", size_formula(repeats));
    tsm_text_format(spec, "shared_bytes: %s, ", size_formula(repeats));
    tsm_text_format(spec, "grid: [4, %s], ", size_formula(repeats));
    tsm_text_format(spec, "%s}", ONE_OF("", "", "", "cluster: P", "cooperative: P > 2"));
    if (one_in(3)) tsm_text_format(spec, ", when: %s > 3", size_formula(repeats));
    if (one_in(3)) {
        tsm_text_add(spec, "}");
        return;
    }
    tsm_text_add(spec, ", arguments: [first");
    while (!one_in(3)) {
        if (one_in(2)) {
            tsm_text_format(spec, ", a%d", (int)tsm_random_below(&dice, argument_count));
            continue;
        }
        tsm_text_add(spec, ", {");
        add_value(spec, 1, true, repeats);
        tsm_text_add(spec, "}");
    }
    tsm_text_add(spec, "]}");
}

static tsm_spec *random_spec(int number, tsm_text *text) {
    const int argument_count = 1 + (int)tsm_random_below(&dice, 4);
    tsm_text_format(text,
                    "name: k%d\nshapes: [{n: %d, t: %s}]\nparameters: {P: [%s]}\narguments:\n"
                    "- {name: first, type: f32, count: 8 * n, role: inout}\n",
                    number, 1 + (int)tsm_random_below(&dice, 150), ONE_OF("f16", "f32"),
                    ONE_OF("1", "2", "4"));
    for (int i = 0; i < argument_count; i++) {
        tsm_text_format(text, "- {name: a%d, ", i);
        add_value(text, 0, false, false);
        tsm_text_add(text, "}\n");
    }
    tsm_text_add(text, "steps:\n");
    for (int group = 0; !group || (group < 3 && one_in(2)); group++) {
        const bool repeats = one_in(3);
        tsm_text_format(text, "- {%ssteps: [",
                        repeats ? ONE_OF("repeat: P, ", "repeat: n % 4, ") : "");
        for (int step = 0; !step || (step < 3 && one_in(3)); step++) {
            add_step(text, argument_count, repeats);
            tsm_text_add(text, ", ");
        }
        tsm_text_add(text, "]}\n");
    }
    tsm_spec *spec;
    tsm_error error;
    if (tsm_spec_parse("s.yaml", text->data, text->length, true, &spec, &error) != TSM_OK)
        fail_msg("%s\n%s", error.message, text->data);
    return spec;
}

/* ---- Both sides write each launch down in the same way ---- */

static const tsm_call *bound;
static tsm_text *record;

static tsm_status write_down(void *user, size_t step, const tsm_launch *launch, void **arguments,
                             tsm_error *error) {
    const tsm_argument_list passed = bound->operation->steps[step].arguments;
    (void)user, (void)error;
    tsm_text_add_bytes(record, &step, sizeof step);
    tsm_text_add_bytes(record, launch, sizeof *launch);
    for (size_t i = 0; i < passed.count; i++)
        tsm_text_add_bytes(record, arguments[i], tsm_call_layout(bound, passed.items[i]).size);
    return TSM_OK;
}

/* As the stand-in's cuTensorMapEncodeTiled. */
static tsm_status encode(void *user, const tsm_tensor_map *map, tsm_address buffer, void *encoded,
                         tsm_error *error) {
    (void)user, (void)error;
    snprintf(encoded, TSM_TENSOR_MAP_BYTES,
             "%" PRIu64 " of type 7 rank 2 dims %" PRIu64 ",%" PRIu64
             " stride 32 box %u,%u steps 1,1 0020",
             buffer, map->dims[0], map->dims[1], map->box[0], map->box[1]);
    return TSM_OK;
}

/* Each kernel's linker name is the letter of its step, which the stand-in hands back. */
static void watch_library(char name, const tsm_launch *launch, void **arguments) {
    write_down(NULL, (size_t)(name - 'a'), launch, arguments, NULL);
}

static void store_winner(tsm_db *db, const tsm_problem *problem, const tsm_call *call) {
    tsm_arena arena = {0};
    tsm_text config = {0}, names = {0};
    tsm_error error;
    tsm_db_problem row = {0};
    int64_t id;
    tsm_config_format(&problem->spec->parameters, &(tsm_config){0}, &config);
    for (size_t step = 0; step < call->operation->step_count; step++)
        if (call->compiled_steps >> step & 1)
            tsm_text_add_bytes(&names, (char[]){'a' + step, 0}, 2);
    const tsm_db_winner winner = {config.data, {1}, .code = {"code", 5, names.data, names.length}};
    assert_ok(tsm_problem_key(problem, &arena, &row.key, &error), &error);
    assert_ok(tsm_db_put_problem(db, &row, &id, &error), &error);
    assert_ok(tsm_db_put_winner(db, id, problem, &winner, true, &error), &error);
    tsm_text_free(&config);
    tsm_text_free(&names);
    tsm_arena_free(&arena);
}

/* What an application passes: all that the library cannot supply, as the tuner would make it. */
typedef struct application {
    tsm_address addresses[TSM_MAX_ALL_ARGUMENTS];
    const void *buffers[TSM_MAX_ALL_ARGUMENTS];
    char bytes[TSM_MAX_ARGUMENTS][1024];
    void *arguments[TSM_MAX_ARGUMENTS];
} application;

static tsm_status keep_arguments(void *user, size_t step, const tsm_launch *launch,
                                 void **arguments, tsm_error *error) {
    application *self = user;
    (void)step, (void)launch, (void)error;
    for (size_t i = 0; i < bound->operation->passed_count; i++) {
        self->arguments[i] = memcpy(self->bytes[i], arguments[i], tsm_call_layout(bound, i).size);
        if (tsm_argument_is_supplied(&bound->operation->arguments[i])) self->arguments[i] = NULL;
    }
    return TSM_OK;
}

static void make_arguments(const tsm_call *call, application *self) {
    tsm_operation whole = *call->operation;
    tsm_call passing = *call;
    whole.steps = &(tsm_step){.arguments = tsm_first_arguments(whole.passed_count)};
    passing.operation = &whole;
    for (size_t i = 0; i < whole.argument_count; i++) {
        self->addresses[i] = 4096 * (i + 1);
        self->buffers[i] =
            whole.arguments[i].kind == TSM_ARGUMENT_BUFFER ? &self->addresses[i] : NULL;
    }
    const tsm_launcher keeper = {keep_arguments, encode, self};
    require(!tsm_queue_launch(&passing, self->buffers, 0, &call->launch, &keeper, NULL));
}

static void compare_launches(tsm_call *call, const tsm_choice *choice, const char *spec) {
    static application given;
    tsm_text tuner = {0}, library = {0};
    tsm_message why;
    bound = call;
    make_arguments(call, &given);
    record = &tuner;
    require(!tsm_queue_call(call, given.buffers, &(tsm_launcher){write_down, encode}, NULL));
    record = &library;
    assert_success(tsm_choice_launch(choice, "s", given.arguments, choice->argument_count, &why),
                   &why);
    assert_int_equal(choice->launch_count, call->launch_count);
    if (tuner.length != library.length || memcmp(tuner.data, library.data, tuner.length) != 0)
        fail_msg("the launches differ for\n%s", spec);
    tsm_text_free(&tuner);
    tsm_text_free(&library);
}

static tsm_choice look_up(opened db, const tsm_problem *problem) {
    const tsm_value *values = problem->shape.values;
    const tsm_extent shape[] = {{"n", values[0].number}, {"t", 0, values[1].word}};
    tsm_choice choice;
    tsm_lookup(db.store, problem->spec->name, db.gpu, shape, 2, &choice);
    return choice;
}

typedef struct example {
    tsm_text text;
    tsm_spec *spec;
    tsm_problem problem;
    tsm_call call;
    bool binds;
} example;

static void store_examples(example *examples, int count) {
    static const tsm_device device = {"Made-up GPU",           "sm_90",
                                      .warp_size = 32,         .max_threads = 256,
                                      .max_shared_bytes = 128, .compute_units = 100};
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    require(!tsm_db_begin(db, NULL));
    for (example *each = examples; each < examples + count; each++) {
        each->spec = random_spec((int)(each - examples), &each->text);
        tsm_problem_init(&each->problem, each->spec, each->spec->shapes.items, &device);
        each->binds = !tsm_problem_bind(&each->problem, &(tsm_config){0}, &each->call, NULL);
        store_winner(db, &each->problem, &each->call);
    }
    require(!tsm_db_commit(db, NULL));
    tsm_db_close(db);
}

static void test_random_operations_are_bound_alike(void **state) {
    static example examples[1000];
    int launched = 0, refused = 0, plain = 0;
    (void)state;
    mock_state *driver = mock_load(MOCK_CUDA, 1);
    *driver = (mock_state){1, .context = 1, .is_quiet = true, .watch = watch_library};
    store_examples(examples, TSM_COUNT(examples));
    const opened whole = open_for("a.db", "sm_90", TSM_OPERATIONS);
    const opened simple = open_for("a.db", "sm_90", 0);
    for (example *each = examples; each < examples + TSM_COUNT(examples); each++) {
        const bool is_plain = each->binds && tsm_call_is_plain(&each->call);
        const tsm_choice choice = look_up(whole, &each->problem);
        if ((choice.match == TSM_MATCH_EXACT) != each->binds)
            fail_msg("only one binds\n%s", each->text.data);
        assert_int_equal(look_up(simple, &each->problem).match == TSM_MATCH_EXACT, is_plain);
        if (each->binds) compare_launches(&each->call, &choice, each->text.data);
        launched += each->binds;
        refused += !each->binds;
        plain += is_plain;
        tsm_spec_free(each->spec);
        tsm_text_free(&each->text);
    }
    tsm_store_close(whole.store);
    tsm_store_close(simple.store);
    assert_true(launched >= 250 && refused >= 100 && plain >= 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(test_random_operations_are_bound_alike)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

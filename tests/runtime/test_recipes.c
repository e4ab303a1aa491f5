/* For every shipped spec, the library works out the launch and the arguments that the tuner does.
 */
#include <glob.h>

#include "tests/runtime/opened.h"
#include "tuner/spec/arch.h"
#include "tuner/spec/load.h"

static void store(tsm_db *db, const tsm_problem *problem, const tsm_config *config) {
    tsm_arena arena = {0};
    tsm_text text = {0};
    tsm_error error;
    tsm_db_problem row = {0};
    int64_t id;
    tsm_config_format(&problem->spec->parameters, config, &text);
    const tsm_db_winner winner = {tsm_text_string(&text), {1}, .code = {"code", 4, "name", 5}};
    assert_ok(tsm_problem_key(problem, &arena, &row.key, &error), &error);
    assert_ok(tsm_db_put_problem(db, &row, &id, &error), &error);
    assert_ok(tsm_db_put_winner(db, id, problem, &winner, true, &error), &error);
    tsm_text_free(&text);
    tsm_arena_free(&arena);
}

static void assert_agreement(const tsm_problem *problem, const tsm_call *call) {
    const tsm_spec *spec = problem->spec;
    const opened db = open_for("a.db", problem->device.arch, 0);
    tsm_extent shape[TSM_MAX_DIMENSIONS];
    for (size_t i = 0; i < spec->dimension_count; i++) {
        const tsm_value value = problem->shape.values[i];
        shape[i] = (tsm_extent){spec->dimensions[i].name, value.number, value.word};
    }
    tsm_choice choice;
    tsm_lookup(db.store, spec->name, db.gpu, shape, spec->dimension_count, &choice);
    if (choice.match != TSM_MATCH_EXACT) fail_msg("%s has no exact match", spec->path);
    assert_memory_equal(choice.grid, call->launch.grid, sizeof choice.grid);
    assert_memory_equal(choice.block, call->launch.block, sizeof choice.block);
    assert_int_equal(choice.shared_bytes, call->launch.shared_bytes);
    for (size_t i = 0; i < spec->operation.plain_count; i++) {
        const tsm_argument *argument = &spec->operation.arguments[i];
        const tsm_type type = tsm_call_type(call, i);
        tsm_operand operand;
        tsm_buffer_size size;
        uint64_t bits;
        require(tsm_choice_operand(&choice, i, &operand) == TSM_SUCCESS);
        assert_string_equal(operand.name, argument->name);
        if (argument->kind == TSM_ARGUMENT_STRUCT) continue;
        assert_string_equal(operand.type, tsm_type_facts_of(type)->name);
        if (argument->kind == TSM_ARGUMENT_SCALAR && !tsm_type_is_float(type)) {
            require(tsm_call_scalar(call, i, &bits, NULL));
            assert_int_equal(operand.value, bits);
        } else if (argument->kind == TSM_ARGUMENT_BUFFER) {
            require(tsm_call_size(call, i, &size, NULL));
            assert_int_equal(operand.bytes, size.elements * tsm_type_size(type));
        }
    }
    tsm_store_close(db.store);
}

/* Returns how many configurations could be launched, and so were compared. */
static int compare_on(tsm_db *db, const tsm_spec *spec, const char *arch, tsm_random *random) {
    static tsm_call call;
    tsm_device device;
    tsm_error error;
    int compared = 0;
    assert_ok(tsm_arch_device(arch, &device, &error), &error);
    for (int i = 0; i < 2; i++) {
        const tsm_shapes *shapes =
            i && spec->check_shapes.count ? &spec->check_shapes : &spec->shapes;
        tsm_problem problem;
        tsm_space *space;
        tsm_config config;
        tsm_problem_init(&problem, spec, &shapes->items[tsm_random_below(random, shapes->count)],
                         &device);
        if (tsm_problem_space(&problem, &space, NULL) != TSM_OK) continue;
        tsm_space_sample(space, random, &config);
        tsm_space_free(space);
        if (tsm_problem_bind(&problem, &config, &call, NULL) != TSM_OK || !tsm_call_is_plain(&call))
            continue;
        store(db, &problem, &config);
        assert_agreement(&problem, &call);
        compared++;
    }
    return compared;
}

static void test_the_library_agrees_with_the_tuner(void **state) {
    (void)state;
    char pattern[4096];
    glob_t paths;
    tsm_random random = {5};
    int compared = 0;
    snprintf(pattern, sizeof pattern, "%s/{configs,tests/cases}/*.yaml",
             getenv("TILESMITH_SOURCE"));
    require(!glob(pattern, GLOB_BRACE, NULL, &paths));
    tsm_db *db = scratch_open("a.db", TSM_DB_WRITE);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        tsm_spec *spec;
        if (tsm_spec_load(paths.gl_pathv[i], &spec, NULL) != TSM_OK) continue; /* a sweep */
        compared +=
            compare_on(db, spec, "sm_90", &random) + compare_on(db, spec, "gfx942", &random);
        tsm_spec_free(spec);
    }
    tsm_db_close(db);
    globfree(&paths);
    assert_true(compared >= 40);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(test_the_library_agrees_with_the_tuner)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

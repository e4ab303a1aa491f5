/* The work list that identical devices share, under random orders of events. */
#include <stdlib.h>

#include "tests/support/unit.h"
#include "tuner/base/random.h"
#include "tuner/sweep/list.h"

enum { JOBS = 60, SIZES = 40, TAKERS = 5 };

typedef struct rig {
    tsm_dimension dimension;
    tsm_spec spec;
    tsm_sweep_entry entries[2];
    tsm_shape shapes[SIZES];
    tsm_work_list list;
} rig;

/* The second entry repeats some of the first one's problems. */
static void set_up(rig *self, size_t count, size_t takers) {
    *self = (rig){{"n"}, {.name = "k", .dimensions = &self->dimension, .dimension_count = 1}};
    const tsm_sweep_plan plan = {calloc(JOBS, sizeof *plan.jobs), count};
    for (size_t i = 0; i < count; i++) {
        self->entries[i / SIZES].spec = &self->spec;
        self->shapes[i % SIZES].values[0].number = (int64_t)(100 + i % SIZES);
        plan.jobs[i] = (tsm_sweep_job){&self->entries[i / SIZES], &self->shapes[i % SIZES]};
    }
    assert_int_equal(tsm_work_list_create(&self->list, plan, takers, NULL), TSM_OK);
}

/* Takers start, end and give up in any order, but the first never gives up. */
static void play(tsm_random *random) {
    const size_t count = tsm_random_below(random, JOBS + 1);
    const size_t takers = 1 + tsm_random_below(random, TAKERS);
    size_t held[TAKERS] = {0}, ended[JOBS] = {0}, active = takers;
    bool busy[TAKERS] = {0}, gone[TAKERS] = {0};
    rig self;
    set_up(&self, count, takers);
    for (int step = 0; active; step++) {
        const size_t taker = tsm_random_below(random, takers);
        assert_true(step < 100000);
        if (gone[taker]) continue;
        if (busy[taker]) {
            gone[taker] = taker && !tsm_random_below(random, 12);
            if (gone[taker])
                tsm_work_list_return(&self.list, taker);
            else
                tsm_work_list_end(&self.list, taker, ++ended[held[taker]]);
            busy[taker] = false;
        } else {
            const tsm_offer offer = tsm_work_list_take(&self.list, taker, &held[taker]);
            for (size_t other = 0; offer == TSM_OFFER_JOB && other < takers; other++)
                assert_false(busy[other] && held[other] % SIZES == held[taker] % SIZES);
            busy[taker] = offer == TSM_OFFER_JOB;
            gone[taker] = offer == TSM_OFFER_NONE;
        }
        active -= gone[taker];
    }
    for (size_t i = 0; i < count; i++) assert_int_equal(ended[i], 1);
    assert_int_equal(tsm_work_list_waiting(&self.list), 0);
    tsm_work_list_free(&self.list);
}

static void every_job_ends_once_and_no_problem_runs_twice_at_once(void **state) {
    (void)state;
    tsm_random random = {1};
    for (int round = 0; round < 500; round++) play(&random);
}

static void neighbours_are_tuned_near_and_share_code(void **state) {
    (void)state;
    rig self;
    tsm_shape found[TSM_MOST_NEIGHBOURS];
    static const int64_t nearest[] = {122, 118, 124, 116, 126, 114, 128, 112};
    set_up(&self, JOBS, 1);
    assert_int_equal(tsm_work_list_neighbours(&self.list, 20, found), 0);
    for (size_t i = 0; i < JOBS; i++) self.list.tuned[i] = i % 2 == 0 || i >= SIZES;
    assert_int_equal(tsm_work_list_neighbours(&self.list, 20, found), TSM_COUNT(nearest));
    for (size_t i = 0; i < TSM_COUNT(nearest); i++)
        assert_int_equal(found[i].values[0].number, nearest[i]);
    self.dimension.is_define = true;
    assert_int_equal(tsm_work_list_neighbours(&self.list, 20, found), 0);
    tsm_work_list_free(&self.list);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_ends_once_and_no_problem_runs_twice_at_once),
        cmocka_unit_test(neighbours_are_tuned_near_and_share_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The work list that identical devices share. Each device has a stretch of the plan to itself, so
 * that it goes from a shape to a like one, and a device that runs out takes half of another's. It
 * does no I/O and takes no lock. */
#ifndef TSM_SWEEP_LIST_H
#define TSM_SWEEP_LIST_H

#include "tuner/evaluator/survey.h"
#include "tuner/sweep/plan.h"

enum { TSM_MOST_NEIGHBOURS = 8 };

typedef struct tsm_work_list {
    tsm_sweep_plan plan;
    bool *tuned; /* for each job: it has a winner, from this run or an earlier one */
    struct tsm_stretch {
        size_t next, end;
        bool busy; /* with the job before `next` */
    } stretches[TSM_MAX_DEVICES];
    size_t taker_count;
} tsm_work_list;

typedef enum tsm_offer { TSM_OFFER_JOB, TSM_OFFER_WAIT, TSM_OFFER_NONE } tsm_offer;

/* Takes the plan over, whatever the status. */
tsm_status tsm_work_list_create(tsm_work_list *list, tsm_sweep_plan plan, size_t taker_count,
                                tsm_error *error);
void tsm_work_list_free(tsm_work_list *list);

/* TSM_OFFER_WAIT: ask again once another taker has ended or returned its job. */
tsm_offer tsm_work_list_take(tsm_work_list *list, size_t taker, size_t *job);
void tsm_work_list_end(tsm_work_list *list, size_t taker, bool tuned);

/* Gives the taker's job back, for the others to take. */
void tsm_work_list_return(tsm_work_list *list, size_t taker);

/* The jobs that have not been taken. */
size_t tsm_work_list_waiting(const tsm_work_list *list);

/* The tuned shapes that are nearest to a job's and share its code, the nearest first. Only the
 * jobs around it in the plan are looked at. Returns how many there are. */
size_t tsm_work_list_neighbours(const tsm_work_list *list, size_t job,
                                tsm_shape shapes[TSM_MOST_NEIGHBOURS]);

#endif

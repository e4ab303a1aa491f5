#include "tuner/sweep/list.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { NEIGHBOURHOOD = 1024 };

typedef struct tsm_stretch stretch;

tsm_status tsm_work_list_create(tsm_work_list *list, tsm_sweep_plan plan, size_t taker_count,
                                tsm_error *error) {
    *list = (tsm_work_list){plan, calloc(plan.count + 1, sizeof(bool)), .taker_count = taker_count};
    for (size_t i = 0; i < taker_count; i++)
        list->stretches[i] =
            (stretch){plan.count * i / taker_count, plan.count * (i + 1) / taker_count};
    return list->tuned ? TSM_OK : tsm_fail_memory(error);
}

void tsm_work_list_free(tsm_work_list *list) {
    tsm_sweep_plan_free(&list->plan);
    free(list->tuned);
}

static void take_from_longest(tsm_work_list *list, stretch *own) {
    stretch *longest = own;
    for (stretch *other = list->stretches; other < list->stretches + list->taker_count; other++)
        if (other->end - other->next > longest->end - longest->next) longest = other;
    const size_t middle = longest->next + (longest->end - longest->next) / 2;
    *own = (stretch){middle, longest->end};
    longest->end = middle;
}

/* Two entries may name one problem, whose trials would be measured twice if both ran at once. */
static bool same_problem(const tsm_sweep_job *a, const tsm_sweep_job *b) {
    const tsm_spec *ours = a->entry->spec, *theirs = b->entry->spec;
    return !strcmp(ours->name, theirs->name) && !strcmp(ours->hash, theirs->hash) &&
           tsm_sweep_distance(ours, a->shape, b->shape) == 0;
}

tsm_offer tsm_work_list_take(tsm_work_list *list, size_t taker, size_t *job) {
    stretch *own = &list->stretches[taker];
    if (own->next == own->end) take_from_longest(list, own);
    const bool empty = own->next == own->end;
    /* With nothing left, a taker stays while others work: one of them may return its job. */
    for (stretch *other = list->stretches; other < list->stretches + list->taker_count; other++)
        if (other->busy &&
            (empty || same_problem(&list->plan.jobs[own->next], &list->plan.jobs[other->next - 1])))
            return TSM_OFFER_WAIT;
    if (empty) return TSM_OFFER_NONE;
    own->busy = true;
    *job = own->next++;
    return TSM_OFFER_JOB;
}

void tsm_work_list_end(tsm_work_list *list, size_t taker, bool tuned) {
    list->stretches[taker].busy = false;
    list->tuned[list->stretches[taker].next - 1] = tuned;
}

void tsm_work_list_return(tsm_work_list *list, size_t taker) {
    list->stretches[taker].busy = false;
    list->stretches[taker].next--;
}

size_t tsm_work_list_waiting(const tsm_work_list *list) {
    size_t count = 0;
    for (size_t i = 0; i < list->taker_count; i++)
        count += list->stretches[i].end - list->stretches[i].next;
    return count;
}

size_t tsm_work_list_neighbours(const tsm_work_list *list, size_t job,
                                tsm_shape shapes[TSM_MOST_NEIGHBOURS]) {
    const tsm_sweep_job *jobs = list->plan.jobs, *own = &jobs[job];
    double distances[TSM_MOST_NEIGHBOURS];
    size_t count = 0;
    for (size_t i = job > NEIGHBOURHOOD ? job - NEIGHBOURHOOD : 0;
         i < list->plan.count && i <= job + NEIGHBOURHOOD; i++) {
        if (i == job || !list->tuned[i] || jobs[i].entry != own->entry) continue;
        const double distance = tsm_sweep_distance(own->entry->spec, own->shape, jobs[i].shape);
        if (isinf(distance) || (count == TSM_MOST_NEIGHBOURS && distance >= distances[count - 1]))
            continue;
        count += count < TSM_MOST_NEIGHBOURS;
        size_t at = count - 1;
        for (; at && distances[at - 1] > distance; at--) {
            distances[at] = distances[at - 1];
            shapes[at] = shapes[at - 1];
        }
        distances[at] = distance;
        shapes[at] = *jobs[i].shape;
    }
    return count;
}

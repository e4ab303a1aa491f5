/* The binder's half for steps and launches. */
#include "tuner/operation/call.h"

#include <string.h>

#include "tuner/operation/bounded.h"
#include "tuner/operation/limits.h"

enum { MAX_REGISTERS = 512 };

static const tsm_range any = {INT64_MIN, INT64_MAX};

static bool refuse(const char *format, double value, double limit, tsm_objection *objection) {
    return tsm_object(objection,
                      (tsm_objection){TSM_OBJECTION_SENTENCE, NULL, NULL, format, value, limit});
}

/* ---- One launch ---- */

static bool bind_block(const tsm_call *call, const tsm_step *step, uint32_t block[3],
                       tsm_objection *objection) {
    static const char *const names[] = {"the block's x", "the block's y", "the block's z"};
    for (size_t axis = 0; axis < 3; axis++) {
        const tsm_range allowed = {1, tsm_block_limit(call->vendor, axis)};
        int64_t side;
        if (!tsm_bounded(call, &step->block[axis], names[axis], allowed, &side, objection))
            return false;
        block[axis] = (uint32_t)side;
    }
    const double most = (double)call->slots[TSM_SLOT_MAX_THREADS];
    return tsm_volume(block) <= most ||
           refuse("a block of %.0f threads is past the device's limit of %.0f", tsm_volume(block),
                  most, objection);
}

static bool bind_grid(const tsm_call *call, const tsm_step *step, tsm_launch *launch,
                      tsm_objection *objection) {
    static const char *const names[] = {"the grid's x", "the grid's y", "the grid's z"};
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t side;
        if (!tsm_bounded(call, &step->grid[axis], names[axis], (tsm_range){1, INT64_MAX}, &side,
                         objection))
            return false;
        /* No formula is blamed, because another device may well take it. */
        const int64_t most = tsm_grid_limit(call->vendor, axis, launch->block[axis]);
        if (side > most)
            return tsm_object(objection, (tsm_objection){TSM_OBJECTION_RANGE, NULL, NULL,
                                                         names[axis], (double)side, (double)most});
        launch->grid[axis] = (uint32_t)side;
    }
    return true;
}

static bool bind_cluster(const tsm_call *call, const tsm_step *step, tsm_launch *launch,
                         tsm_objection *objection) {
    uint32_t cluster[3];
    for (size_t axis = 0; axis < 3; axis++) {
        int64_t side;
        if (!tsm_bounded(call, &step->cluster[axis], "a side of the cluster",
                         (tsm_range){1, INT32_MAX}, &side, objection))
            return false;
        if (launch->grid[axis] % side)
            return refuse("a grid of %.0f blocks does not divide into clusters of %.0f",
                          launch->grid[axis], (double)side, objection);
        cluster[axis] = (uint32_t)side;
    }
    const double blocks = tsm_volume(cluster);
    const double most = (double)tsm_cluster_limit(call->vendor, call->arch);
    if (blocks > most)
        return refuse("a cluster of %.0f blocks is past the device's limit of %.0f", blocks, most,
                      objection);
    if (blocks > 1) memcpy(launch->cluster, cluster, sizeof cluster);
    return true;
}

static bool bind_launch(const tsm_call *call, const tsm_step *step, tsm_launch *launch,
                        tsm_objection *objection) {
    int64_t shared_bytes, cooperative;
    *launch = (tsm_launch){0};
    if (!bind_block(call, step, launch->block, objection) ||
        !bind_grid(call, step, launch, objection) ||
        !tsm_bounded(call, &step->shared_bytes, "the launch's shared_bytes",
                     (tsm_range){0, UINT32_MAX}, &shared_bytes, objection) ||
        !tsm_bounded(call, &step->cooperative, "", any, &cooperative, objection))
        return false;
    launch->shared_bytes = (uint32_t)shared_bytes;
    launch->cooperative = cooperative != 0;
    const int64_t most = call->slots[TSM_SLOT_MAX_SHARED_BYTES];
    if (shared_bytes > most)
        return refuse("it needs %.0f bytes of shared memory, and %.0f bytes are available",
                      (double)shared_bytes, (double)most, objection);
    const bool has_cluster =
        step->cluster[0].expr || step->cluster[1].expr || step->cluster[2].expr;
    return !has_cluster || bind_cluster(call, step, launch, objection);
}

/* ---- The launches in order ---- */

static bool bind_when(const tsm_call *call, const tsm_step *step, bool *runs,
                      tsm_objection *objection) {
    int64_t holds;
    if (!tsm_bounded(call, &step->when, "", any, &holds, objection)) return false;
    *runs = holds || !step->when.expr;
    return true;
}

/* Moves to the next step that has a turn, whatever its `when`. */
static bool advance(tsm_call *call, tsm_launch_cursor *cursor, tsm_objection *objection) {
    const tsm_operation *operation = call->operation;
    while (cursor->group < operation->group_count) {
        const tsm_step_group *group = &operation->groups[cursor->group];
        if (!cursor->turn && !cursor->next) {
            cursor->failed =
                !tsm_bounded(call, &group->repeat, "the count of repeats",
                             (tsm_range){0, TSM_MAX_LAUNCHES}, &cursor->turns, objection);
            if (cursor->failed) return false;
            if (!group->repeat.expr) cursor->turns = 1;
        }
        if (cursor->turn < cursor->turns && cursor->next < group->step_count) {
            call->slots[TSM_SLOT_STEP_INDEX] = cursor->turn;
            cursor->step = cursor->group_start + cursor->next++;
            return true;
        }
        cursor->next = 0;
        if (++cursor->turn < cursor->turns) continue;
        cursor->turn = 0;
        cursor->group_start += group->step_count;
        cursor->group++;
    }
    return false;
}

bool tsm_call_next_launch(tsm_call *call, tsm_launch_cursor *cursor, tsm_objection *objection) {
    while (advance(call, cursor, objection)) {
        const tsm_step *step = &call->operation->steps[cursor->step];
        bool runs = false;
        cursor->failed = !bind_when(call, step, &runs, objection) ||
                         (runs && !bind_launch(call, step, &cursor->launch, objection));
        if (cursor->failed) return false;
        if (runs) return true;
    }
    return false;
}

/* ---- The whole call ---- */

static bool check_argument(const tsm_call *call, size_t index, tsm_objection *objection) {
    uint64_t bits;
    tsm_buffer_size size;
    tsm_tensor_map map;
    switch (call->operation->arguments[index].kind) {
    case TSM_ARGUMENT_SCALAR: return tsm_call_scalar(call, index, &bits, objection);
    case TSM_ARGUMENT_BUFFER:
    case TSM_ARGUMENT_SYMBOL: return tsm_call_size(call, index, &size, objection);
    case TSM_ARGUMENT_TENSOR_MAP: return tsm_call_map(call, index, &map, objection);
    case TSM_ARGUMENT_VIEW: return tsm_call_view(call, index, &bits, objection);
    default: return true;
    }
}

static bool check_own_arguments(const tsm_call *call, tsm_objection *objection) {
    for (size_t i = 0; i < call->operation->argument_count; i++) {
        const tsm_argument *argument = &call->operation->arguments[i];
        if (argument->is_inline || check_argument(call, i, objection)) continue;
        objection->is_general = argument->kind == TSM_ARGUMENT_SCALAR ||
                                (tsm_argument_is_array(argument) && !argument->pointers.expr);
        return false;
    }
    return true;
}

/* These may read step_index, and matter only where their step runs. */
static bool check_inline_arguments(const tsm_call *call, tsm_argument_list list,
                                   tsm_objection *objection) {
    for (size_t i = 0; i < list.count; i++) {
        const tsm_argument *argument = &call->operation->arguments[list.items[i]];
        if (!argument->is_inline) continue;
        if (!check_argument(call, list.items[i], objection) ||
            !check_inline_arguments(call, argument->fields, objection))
            return false;
    }
    return true;
}

static void note_block(tsm_call *call, const uint32_t block[3]) {
    const uint32_t threads = block[0] * block[1] * block[2];
    if (threads > call->block_threads) call->block_threads = threads;
}

/* A step that may run at another shape is compiled too, so that one binary serves both. */
static bool find_compiled_steps(tsm_call *call, uint32_t launched, tsm_objection *objection) {
    call->compiled_steps = launched;
    call->slots[TSM_SLOT_STEP_INDEX] = 0;
    for (size_t i = 0; i < call->operation->step_count; i++) {
        const tsm_step *step = &call->operation->steps[i];
        uint32_t block[3];
        bool may_run = true;
        if (launched >> i & 1) continue;
        if (step->is_decided_at_compile_time && !bind_when(call, step, &may_run, objection))
            return false;
        if (!may_run) continue;
        call->compiled_steps |= 1u << i;
        if (bind_block(call, step, block, NULL)) note_block(call, block);
    }
    return true;
}

bool tsm_call_bind(tsm_call *call, tsm_objection *objection) {
    const tsm_operation *operation = call->operation;
    tsm_launch_cursor cursor = {0};
    uint32_t launched = 0;
    int64_t budget;
    call->launch_count = call->block_threads = call->register_budget = call->compiled_steps = 0;
    if (!check_own_arguments(call, objection) ||
        !tsm_bounded(call, &operation->registers, "the register budget",
                     (tsm_range){0, MAX_REGISTERS}, &budget, objection))
        return false;
    call->register_budget = (uint32_t)budget;
    while (tsm_call_next_launch(call, &cursor, objection)) {
        if (!check_inline_arguments(call, operation->steps[cursor.step].arguments, objection))
            return false;
        if (!call->launch_count) {
            call->launch = cursor.launch;
            call->first_step = (uint32_t)cursor.step;
        }
        if (++call->launch_count > TSM_MAX_LAUNCHES)
            return refuse("it has more than the limit of %.0f launches", TSM_MAX_LAUNCHES, 0,
                          objection);
        launched |= 1u << cursor.step;
        note_block(call, cursor.launch.block);
    }
    if (cursor.failed) return false;
    if (!launched) return refuse("none of its steps runs", 0, 0, objection);
    return find_compiled_steps(call, launched, objection);
}

bool tsm_call_is_plain(const tsm_call *call) {
    if (call->launch_count != 1 || call->launch.cluster[0] || call->launch.cooperative)
        return false;
    const tsm_argument_list passed = call->operation->steps[call->first_step].arguments;
    if (passed.count != call->operation->plain_count) return false;
    for (size_t i = 0; i < passed.count; i++)
        if (passed.items[i] != i) return false;
    return true;
}

void tsm_objection_describe(const tsm_objection *objection, tsm_error *error) {
    const char *space = objection->argument ? " " : "";
    const char *name = objection->argument ? objection->argument->name : "";
    const bool is_low = objection->value < objection->limit;
    switch (objection->kind) {
    case TSM_OBJECTION_FAULT:
        tsm_error_set(error, TSM_ERROR_REFUSED, "%s", tsm_expr_fault_text(objection->fault));
        break;
    case TSM_OBJECTION_RANGE:
        tsm_error_set(error, TSM_ERROR_REFUSED, "%s%s%s is %.0f, but %s %.0f", objection->what,
                      space, name, objection->value, is_low ? "must be at least" : "the limit is",
                      objection->limit);
        break;
    case TSM_OBJECTION_TYPE:
        tsm_error_set(error, TSM_ERROR_REFUSED, "%s %s is %.15g, which does not fit in %s",
                      objection->what, name, objection->value,
                      tsm_type_facts_of(objection->type)->name);
        break;
    case TSM_OBJECTION_SENTENCE:
        tsm_error_set(error, TSM_ERROR_REFUSED, objection->what, objection->value,
                      objection->limit);
    }
}

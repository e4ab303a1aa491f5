#include "tuner/check/plan.h"

#include <string.h>

#include "tuner/spec/arch.h"

bool tsm_check_compile_alike(const tsm_spec *spec, const tsm_shape *a, const tsm_shape *b) {
    for (size_t i = 0; i < spec->dimension_count; i++)
        if (spec->dimensions[i].is_define && a->values[i].number != b->values[i].number)
            return false;
    return true;
}

/* Adds `kind` as one column, or for a target as one for each way that the shapes compile. */
static tsm_status add_columns(tsm_check *check, tsm_check_column kind, const char *arch,
                              tsm_shapes shapes, tsm_error *error) {
    tsm_device device;
    TSM_TRY(tsm_arch_device(arch, &device, error));
    if (!kind.lanes && device.vendor == TSM_VENDOR_CPU)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s is no GPU target: use --lanes for it", arch);
    tsm_check_column *const first = check->columns + check->column_count;
    for (const tsm_shape *shape = shapes.items; shape < shapes.items + shapes.count; shape++) {
        tsm_check_column *column = first, *const end = check->columns + check->column_count;
        while (column < end && !kind.lanes &&
               !tsm_check_compile_alike(check->spec, shape, &column->problems->shape))
            column++;
        if (column == end) {
            *column = kind;
            column->problems = tsm_arena_array(&check->arena, shapes.count, sizeof(tsm_problem));
            if (!column->problems) return tsm_fail_memory(error);
            check->column_count++;
        }
        tsm_problem_init(&column->problems[column->problem_count++], check->spec, shape, &device);
    }
    return TSM_OK;
}

static bool is_repeat(tsm_strings targets, size_t position) {
    for (size_t i = 0; i < position; i++)
        if (strcmp(targets.items[i], targets.items[position]) == 0) return true;
    return false;
}

tsm_status tsm_check_plan_columns(tsm_check *check, const tsm_check_options *options,
                                  tsm_error *error) {
    const tsm_spec *spec = check->spec;
    const tsm_shapes real = options->shapes.count ? options->shapes : spec->shapes;
    const tsm_shapes small =
        options->shapes.count || !spec->check_shapes.count ? real : spec->check_shapes;
    if (!small.count)
        return tsm_fail(error, TSM_ERROR_INPUT, "%s has no shapes: give one with --shape",
                        spec->path);
    const tsm_shapes compiled = real.count ? real : small;
    check->columns = tsm_arena_array(&check->arena, 2 + options->targets.count * compiled.count,
                                     sizeof *check->columns);
    if (!check->columns) return tsm_fail_memory(error);
    if (options->at_32)
        TSM_TRY(add_columns(check, (tsm_check_column){32, "32 lanes"}, "cpu32", small, error));
    if (options->at_64)
        TSM_TRY(add_columns(check, (tsm_check_column){64, "64 lanes"}, "cpu64", small, error));
    for (size_t i = 0; i < options->targets.count; i++) {
        if (is_repeat(options->targets, i)) continue;
        const char *target = tsm_arena_copy(&check->arena, options->targets.items[i]);
        if (!target) return tsm_fail_memory(error);
        TSM_TRY(add_columns(check, (tsm_check_column){0, target}, target, compiled, error));
    }
    if (check->column_count) return TSM_OK;
    return tsm_fail(error, TSM_ERROR_INPUT, "with no lanes and no targets, nothing is checked");
}

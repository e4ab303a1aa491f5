/* Reads the shapes of a sweep entry, and plans them. */
#include <stdlib.h>
#include <string.h>

#include "tuner/spec/load.h"
#include "tuner/sweep/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char text[] = "shapes: [{n: 1, dtype: f32}]\nparameters: {P: [1]}\n";
    tsm_sweep_entry entry = {0};
    tsm_sweep_file file = {.entries = &entry, .count = 1};
    tsm_sweep_plan plan;
    tsm_error error = {0};
    const tsm_yaml *root;
    /* With no slash, and a folder that is not there, no name reaches a real file. */
    if (memchr(data, '/', size) || memchr(data, '\\', size)) return 0;
    if (tsm_spec_parse("k.yaml", text, strlen(text), true, &entry.spec, &error) != TSM_OK) abort();
    tsm_status status = tsm_yaml_parse("/dev/null/sweep.yaml", (const char *)data, size,
                                       &file.arena, &root, &error);
    if (status == TSM_OK) status = tsm_sweep_read_shapes(entry.spec, root, &entry.shapes, &error);
    if (status == TSM_OK)
        status = tsm_sweep_plan_create(&file, TSM_VENDOR_NVIDIA, (tsm_shard){0}, &plan, &error);
    if (status == TSM_OK ? !plan.count || plan.count > entry.shapes.count : !*error.message)
        abort();
    if (status == TSM_OK) tsm_sweep_plan_free(&plan);
    tsm_spec_free(entry.spec);
    tsm_arena_free(&file.arena);
    return 0;
}

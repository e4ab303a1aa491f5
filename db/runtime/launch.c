/* Loads a choice's code and launches it. After the first launch in a context, that takes no lock
 * and allocates nothing. */
#include <stdlib.h>
#include <string.h>

#include "db/runtime/fit.h"
#include "db/runtime/store.h"

static tsm_loaded *find_loaded(tsm_image *image, const tsm_runtime_driver *driver,
                               uint64_t context) {
    tsm_loaded *loaded = atomic_load_explicit(&image->loaded, memory_order_acquire);
    while (loaded && (loaded->context != context || loaded->driver != driver))
        loaded = loaded->next;
    return loaded;
}

static tsm_status add_loaded(tsm_image *image, const tsm_runtime_driver *driver, uint64_t context,
                             tsm_loaded **added, tsm_error *error) {
    tsm_loaded *loaded = malloc(sizeof *loaded);
    if (!loaded) return tsm_fail_memory(error);
    *loaded = (tsm_loaded){.context = context, .driver = driver, .next = image->loaded};
    const tsm_status status = driver->calls->load(driver, image->bytes, image->names,
                                                  &loaded->module, &loaded->function, error);
    if (status == TSM_OK)
        image->loaded = *added = loaded;
    else
        free(loaded);
    return status;
}

/* The caller holds the device lock. The allowance only grows, so other threads' launches, which
 * read it without the lock, stay valid. */
static tsm_status load_locked(tsm_image *image, const tsm_runtime_driver *driver, uint64_t context,
                              uint32_t shared_bytes, tsm_loaded **loaded, tsm_error *error) {
    if (!(*loaded = find_loaded(image, driver, context)))
        TSM_TRY(add_loaded(image, driver, context, loaded, error));
    if (shared_bytes <= (*loaded)->shared_bytes) return TSM_OK;
    if (driver->calls->allow_shared)
        TSM_TRY(driver->calls->allow_shared(driver, (*loaded)->function, shared_bytes, error));
    (*loaded)->shared_bytes = shared_bytes;
    return TSM_OK;
}

static tsm_status make_ready(const tsm_choice *choice, void *stream, tsm_loaded **loaded,
                             tsm_error *error) {
    if (!choice || choice->match == TSM_MATCH_NONE || !choice->code)
        return tsm_fail(error, TSM_ERROR_INPUT, "the choice has no code");
    const tsm_build *build = choice->internal.build;
    const tsm_gpu *gpu = choice->internal.gpu;
    const tsm_runtime_driver *driver;
    uint64_t context;
    TSM_TRY(tsm_store_driver(gpu->store, build->recipe->vendor, &driver, error));
    if (!driver->calls->current(driver, &context)) {
        TSM_TRY(driver->calls->enter(driver, stream, gpu->index, error));
        if (!driver->calls->current(driver, &context))
            return tsm_fail(error, TSM_ERROR_DEVICE, "the thread has no usable GPU context");
    }
    *loaded = find_loaded(build->image, driver, context);
    if (*loaded && choice->shared_bytes <= (*loaded)->shared_bytes) return TSM_OK;
    pthread_mutex_lock(&gpu->store->device_lock);
    const tsm_status status =
        load_locked(build->image, driver, context, choice->shared_bytes, loaded, error);
    pthread_mutex_unlock(&gpu->store->device_lock);
    return status;
}

tsm_result tsm_choice_load(const tsm_choice *choice, void **function, tsm_message *message) {
    tsm_error error;
    tsm_loaded *loaded = NULL;
    const tsm_status status = make_ready(choice, NULL, &loaded, &error);
    if (function) *function = status == TSM_OK ? loaded->function : NULL;
    return tsm_result_of(status, &error, message);
}

/* The arguments of one launch, with room for those that the library supplies. */
typedef struct launch_frame {
    alignas(TSM_TENSOR_MAP_ALIGNMENT) unsigned char values[TSM_MAX_ARGUMENTS][TSM_TENSOR_MAP_BYTES];
    void *arguments[TSM_MAX_ARGUMENTS];
    int64_t slots[TSM_SLOT_COUNT];
} launch_frame;

static bool is_cleared(const tsm_recipe_argument *argument) {
    return argument->role == TSM_ROLE_SCRATCH && argument->starts_zero;
}

static uint64_t address_in(const void *argument) {
    uint64_t address;
    memcpy(&address, argument, sizeof address);
    return address;
}

static tsm_status supply_map(const tsm_choice *choice, const tsm_runtime_driver *driver,
                             const tsm_recipe_argument *argument, launch_frame *frame,
                             void *encoded, tsm_error *error) {
    tsm_tensor_map map = {argument->type, (uint32_t)argument->map_rank,
                          (uint32_t)tsm_fit_value(argument->amount, frame->slots, 0)};
    for (size_t i = 0; i < argument->map_rank; i++) {
        map.dims[i] = (uint64_t)tsm_fit_value(argument->map_dims[i], frame->slots, 1);
        map.box[i] = (uint32_t)tsm_fit_value(argument->map_box[i], frame->slots, 1);
    }
    memset(encoded, 0, TSM_TENSOR_MAP_BYTES);
    if (!driver->calls->encode_tensor_map) return TSM_OK;
    return driver->calls->encode_tensor_map(driver, tsm_gpu_arch(choice->internal.gpu), &map,
                                            address_in(frame->arguments[argument->map_of]), encoded,
                                            error);
}

/* Everything that can be refused comes before the first thing that is queued. */
static tsm_status complete_frame(const tsm_choice *choice, const tsm_runtime_driver *driver,
                                 void *stream, launch_frame *frame, tsm_error *error) {
    const tsm_recipe *recipe = ((const tsm_build *)choice->internal.build)->recipe;
    const tsm_recipe_argument *arguments = recipe->arguments;
    tsm_fit_choice(choice, frame->slots);
    for (size_t i = 0; i < recipe->passed_count; i++) {
        if (frame->arguments[i] || arguments[i].kind == TSM_ARGUMENT_TENSOR_MAP) continue;
        if (arguments[i].kind != TSM_ARGUMENT_SCALAR || !arguments[i].amount)
            return tsm_fail(error, TSM_ERROR_INPUT, "the argument %s must be given",
                            arguments[i].name);
        /* Hosts are little-endian, as GPUs are, so a narrower type reads the low bytes. */
        const int64_t value = tsm_fit_value(arguments[i].amount, frame->slots, 0);
        frame->arguments[i] = memcpy(frame->values[i], &value, sizeof value);
    }
    for (size_t i = 0; i < recipe->passed_count; i++)
        if (!frame->arguments[i]) {
            frame->arguments[i] = frame->values[i];
            TSM_TRY(supply_map(choice, driver, &arguments[i], frame, frame->values[i], error));
        }
    for (size_t i = 0; i < recipe->passed_count; i++) {
        if (!is_cleared(&arguments[i])) continue;
        const size_t size = (size_t)tsm_fit_value(arguments[i].amount, frame->slots, 0) *
                            tsm_type_facts_of(arguments[i].type)->size;
        const uint64_t address = address_in(frame->arguments[i]);
        if (size) TSM_TRY(driver->calls->upload(driver, address, NULL, size, stream, error));
    }
    return TSM_OK;
}

static tsm_status launch(const tsm_choice *choice, void *stream, void *const *arguments,
                         size_t count, tsm_error *error) {
    tsm_loaded *loaded;
    TSM_TRY(make_ready(choice, stream, &loaded, error));
    const tsm_recipe *recipe = ((const tsm_build *)choice->internal.build)->recipe;
    if (count != recipe->passed_count || (count && !arguments))
        return tsm_fail(error, TSM_ERROR_INPUT, "the kernel takes %zu arguments, and %zu are given",
                        recipe->passed_count, arguments ? count : 0);
    launch_frame frame;
    bool is_complete = true;
    for (size_t i = 0; i < count; i++) {
        frame.arguments[i] = arguments[i];
        is_complete &= arguments[i] && !is_cleared(&recipe->arguments[i]);
    }
    const tsm_runtime_driver *driver = loaded->driver;
    if (!is_complete) TSM_TRY(complete_frame(choice, driver, stream, &frame, error));
    return driver->calls->launch(driver, loaded->function, choice->grid, choice->block,
                                 choice->shared_bytes, stream, frame.arguments, error);
}

tsm_result tsm_choice_launch(const tsm_choice *choice, void *stream, void *const *arguments,
                             size_t count, tsm_message *message) {
    tsm_error error;
    return tsm_result_of(launch(choice, stream, arguments, count, &error), &error, message);
}

static tsm_status set_symbol(const tsm_choice *choice, void *stream, const char *name,
                             const void *bytes, size_t size, tsm_error *error) {
    if (!name || !bytes) return tsm_fail(error, TSM_ERROR_INPUT, "the name or the data is NULL");
    tsm_loaded *loaded;
    TSM_TRY(make_ready(choice, stream, &loaded, error));
    const tsm_runtime_driver *driver = loaded->driver;
    tsm_operand operand;
    for (size_t i = 0; tsm_choice_operand(choice, i, &operand) == TSM_SUCCESS; i++) {
        if (!operand.symbol || strcmp(operand.name, name) != 0) continue;
        uint64_t address;
        size_t room;
        TSM_TRY(
            driver->calls->symbol(driver, loaded->module, operand.symbol, &address, &room, error));
        if (size > room)
            return tsm_fail(error, TSM_ERROR_INPUT, "%s holds %zu bytes, not %zu", name, room,
                            size);
        return driver->calls->upload(driver, address, bytes, size, stream, error);
    }
    return tsm_fail(error, TSM_ERROR_INPUT, "the spec has no symbol %s", name);
}

tsm_result tsm_choice_set_symbol(const tsm_choice *choice, void *stream, const char *name,
                                 const void *bytes, size_t size, tsm_message *message) {
    tsm_error error;
    return tsm_result_of(set_symbol(choice, stream, name, bytes, size, &error), &error, message);
}

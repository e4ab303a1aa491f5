/* An application that launches any winner through the library on hip:0. It reads each argument from
 * the file of that name in the current folder, and writes each output to one.
 *
 *     launch_winner DATABASE KERNEL SHAPE */
#include <stdio.h>
#include <string.h>

#include <tilesmith.h>

#include "tools/bench/bench.h"
#include "tuner/base/file.h"
#include "tuner/driver/driver.h"

static const tsm_driver *hip;
static tsm_context *context;
static tsm_arena arena;
static tsm_error error;
static tsm_message why;

static tsm_choice look_up(tsm_store *store, const char *kernel, const char *shape_text) {
    tsm_settings settings;
    tsm_extent shape[TSM_MAX_DIMENSIONS];
    const tsm_gpu *gpu;
    tsm_choice choice;
    require(!tsm_settings_parse(shape_text, &arena, &settings, &error), error.message);
    require(settings.count <= TSM_MAX_DIMENSIONS, "the shape has too many dimensions");
    for (size_t i = 0; i < settings.count; i++) {
        const tsm_setting *item = &settings.items[i];
        shape[i] = (tsm_extent){item->name, item->value.number, item->value.word};
    }
    require(!tsm_gpu_detect(store, TSM_CURRENT_GPU, &gpu, &why), why.text);
    tsm_lookup_explain(store, kernel, gpu, shape, settings.count, &why);
    require(!tsm_lookup(store, kernel, gpu, shape, settings.count, &choice), why.text);
    return choice;
}

/* An output starts as NaNs, and an input with no file as zeros. */
static void *initial_value(const tsm_operand *operand) {
    char *bytes = tsm_arena_array(&arena, operand->bytes, 1);
    tsm_text file = {0};
    require(bytes, "out of memory");
    memset(bytes, operand->kind == TSM_OPERAND_OUTPUT ? 0xff : 0, operand->bytes);
    if (tsm_file_read(operand->name, operand->bytes, &file, NULL) == TSM_OK)
        memcpy(bytes, file.data, file.length);
    tsm_text_free(&file);
    return bytes;
}

static void *make_argument(const tsm_operand *operand, tsm_address *address) {
    if (operand->is_supplied) return NULL;
    void *value = initial_value(operand);
    if (operand->kind == TSM_OPERAND_SCALAR) return value;
    require(!hip->allocate(context, operand->bytes, address, &error) &&
                !hip->upload(context, *address, value, operand->bytes, &error),
            error.message);
    return address;
}

static void save_output(const tsm_operand *operand, tsm_address address) {
    char *bytes = tsm_arena_array(&arena, operand->bytes, 1);
    require(bytes, "out of memory");
    require(!hip->download(context, bytes, address, operand->bytes, &error) &&
                !tsm_file_write(operand->name, bytes, operand->bytes, &error),
            error.message);
}

int main(int count, char **words) {
    require(count == 4, "usage: launch_winner DATABASE KERNEL SHAPE");
    tsm_store *store;
    hip = tsm_driver_named("hip");
    require(!hip->open(0, &context, &(tsm_device){0}, &(int){0}, &error) &&
                !hip->activate(context, &error),
            error.message);
    require(!tsm_store_open(words[1], TSM_OPERATIONS, &store, &why), why.text);
    const tsm_choice choice = look_up(store, words[2], words[3]);
    tsm_operand operands[TSM_MAX_ARGUMENTS] = {0};
    tsm_address addresses[TSM_MAX_ARGUMENTS] = {0};
    void *arguments[TSM_MAX_ARGUMENTS];
    for (size_t i = 0; i < choice.argument_count; i++) {
        tsm_choice_operand(&choice, i, &operands[i]);
        arguments[i] = make_argument(&operands[i], &addresses[i]);
    }
    require(!tsm_choice_launch(&choice, context->stream, arguments, choice.argument_count, &why),
            why.text);
    for (size_t i = 0; i < choice.argument_count; i++)
        if (operands[i].kind == TSM_OPERAND_OUTPUT) save_output(&operands[i], addresses[i]);
    for (size_t i = 0; i < choice.argument_count; i++)
        if (addresses[i]) hip->release(context, addresses[i]);
    printf("%u launches of %s\n", choice.launch_count, choice.config);
    tsm_store_close(store);
    hip->close(context);
    tsm_arena_free(&arena);
    return 0;
}

#include "db/runtime/image.h"

#include <stdlib.h>
#include <string.h>

tsm_image *tsm_image_acquire(const tsm_db_code *code, tsm_image *known) {
    const char *names = code->names ? code->names : "";
    if (known && known->size == code->size && known->names_size == code->names_size &&
        !memcmp(known->bytes, code->bytes, code->size) &&
        !memcmp(known->names, names, code->names_size)) {
        known->users++;
        return known;
    }
    tsm_image *image = malloc(sizeof *image + code->size + 1 + code->names_size + 1);
    if (!image) return NULL;
    atomic_init(&image->loaded, NULL);
    image->users = 1;
    image->size = code->size;
    image->names_size = code->names_size;
    char *end = mempcpy(image->bytes, code->bytes, code->size);
    *end++ = '\0';
    image->names = end;
    *(char *)mempcpy(end, names, code->names_size) = '\0';
    return image;
}

/* A CUDA module in any other context is left to end with it: that context may be gone already, and
 * then the handle dangles. */
static bool can_unload(const tsm_loaded_image *loaded) {
    uint64_t current;
    if (loaded->driver->unloads_anywhere) return true;
    return loaded->driver->identify(loaded->context, &current) &&
           current == loaded->context_identity;
}

void tsm_image_release(tsm_image *image) {
    if (--image->users) return;
    for (tsm_loaded_image *loaded = image->loaded, *next; loaded; loaded = next) {
        if (can_unload(loaded)) loaded->driver->unload(loaded->context, loaded->module);
        next = loaded->next;
        free(loaded);
    }
    free(image);
}

const char *tsm_image_name(const tsm_image *image, size_t position) {
    size_t offset = 0;
    for (size_t i = 0; i < position && offset < image->names_size; i++)
        offset += strlen(image->names + offset) + 1;
    return offset < image->names_size ? image->names + offset : NULL;
}

/* Walks the sections of a 64-bit ELF image in memory, which every back end's binaries are. */
#ifndef TSM_DRIVER_ELF_H
#define TSM_DRIVER_ELF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tsm_elf_section {
    const char *name;
    uint32_t type;
    uint64_t flags, size;
    const unsigned char *bytes; /* NULL for a section that takes no room in the file */
    uint64_t address;           /* where it is loaded */
} tsm_elf_section;

/* False past the last section, or for a damaged image. */
bool tsm_elf_section_at(const void *image, size_t size, size_t index, tsm_elf_section *section);

#endif

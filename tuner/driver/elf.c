#include "tuner/driver/elf.h"

#include <elf.h>
#include <string.h>

static bool fits(uint64_t offset, uint64_t length, size_t size) {
    return offset <= size && length <= size - offset;
}

static bool read_header(const unsigned char *image, size_t size, const Elf64_Ehdr *file,
                        size_t index, Elf64_Shdr *header) {
    if (index >= file->e_shnum || !fits(file->e_shoff, file->e_shnum * sizeof *header, size))
        return false;
    memcpy(header, image + file->e_shoff + index * sizeof *header, sizeof *header);
    return true;
}

bool tsm_elf_section_at(const void *image, size_t size, size_t index, tsm_elf_section *section) {
    const unsigned char *bytes = image;
    Elf64_Ehdr file;
    Elf64_Shdr header, names;
    if (size < sizeof file || memcmp(bytes, ELFMAG, SELFMAG) != 0) return false;
    memcpy(&file, bytes, sizeof file);
    if (!read_header(bytes, size, &file, index, &header) ||
        !read_header(bytes, size, &file, file.e_shstrndx, &names) ||
        !fits(names.sh_offset, names.sh_size, size) || header.sh_name >= names.sh_size)
        return false;
    const char *name = (const char *)bytes + names.sh_offset + header.sh_name;
    if (!memchr(name, '\0', names.sh_size - header.sh_name)) return false;
    const bool stored =
        header.sh_type != SHT_NOBITS && fits(header.sh_offset, header.sh_size, size);
    *section = (tsm_elf_section){name,
                                 header.sh_type,
                                 header.sh_flags,
                                 header.sh_size,
                                 stored ? bytes + header.sh_offset : NULL,
                                 header.sh_addr};
    return true;
}

#include "tuner/capture/injected/variables.h"

#include <elf.h>
#include <string.h>

#include "tuner/driver/elf.h"

enum { CUDA_OBJECT = 13 }; /* a symbol's type in some cubins */

static bool is_users(const char *name) {
    static const char *const prefixes[] = {"__nv",   "__cuda", "__hip",
                                           "__ocml", "__oclc", "__unnamed"};
    for (size_t i = 0; i < TSM_COUNT(prefixes); i++)
        if (!strncmp(name, prefixes[i], strlen(prefixes[i]))) return false;
    const bool is_librarys = strstr(name, "4cuda3std") || strstr(name, "6thrust");
    return *name && !is_librarys && !strpbrk(name, ".$");
}

static bool is_listed(const tsm_text *names, const char *name) {
    for (size_t at = 0; at < names->length; at += strlen(names->data + at) + 1)
        if (!strcmp(names->data + at, name)) return true;
    return false;
}

static bool find_section(const void *image, size_t size, const char *name,
                         tsm_elf_section *section) {
    for (size_t i = 0; tsm_elf_section_at(image, size, i, section); i++)
        if (!strcmp(section->name, name)) return section->bytes && section->size;
    return false;
}

void tsm_list_variables(const void *image, size_t size, tsm_text *names) {
    tsm_elf_section table, strings, home;
    if (!find_section(image, size, ".symtab", &table) ||
        !find_section(image, size, ".strtab", &strings) || strings.bytes[strings.size - 1])
        return;
    Elf64_Sym symbol;
    for (size_t at = 0; at + sizeof symbol <= table.size; at += sizeof symbol) {
        memcpy(&symbol, table.bytes + at, sizeof symbol);
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if (type != STT_OBJECT && type != CUDA_OBJECT) continue;
        if (!symbol.st_size || symbol.st_name >= strings.size) continue;
        if (!tsm_elf_section_at(image, size, symbol.st_shndx, &home) ||
            strstr(home.name, ".shared"))
            continue;
        const char *name = (const char *)strings.bytes + symbol.st_name;
        if (is_users(name) && !is_listed(names, name))
            tsm_text_add_bytes(names, name, strlen(name) + 1);
    }
}

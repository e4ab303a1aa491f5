#include "tuner/compiler/hip/identity.h"

#include <elf.h>
#include <string.h>

#include "tuner/driver/elf.h"
#include "tuner/driver/hip/metadata.h"

/* A kernel's descriptor holds its resources, and in these bytes the distance to its code. */
enum { DESCRIPTOR_SIZE = 64, DISTANCE_START = 16, DISTANCE_END = 24 };

static tsm_elf_section section_named(const tsm_text *code, const char *name) {
    tsm_elf_section section;
    for (size_t i = 0; tsm_elf_section_at(code->data, code->length, i, &section); i++)
        if (strcmp(section.name, name) == 0 && section.bytes) return section;
    return (tsm_elf_section){0};
}

static const unsigned char *bytes_of(const Elf64_Sym *symbol, const tsm_elf_section *section) {
    const uint64_t offset = symbol->st_value - section->address;
    const bool is_inside = offset < section->size && symbol->st_size <= section->size - offset;
    return is_inside ? section->bytes + offset : NULL;
}

bool tsm_hip_identify(const tsm_compile_request *request, tsm_binary *binary) {
    const tsm_text *code = &binary->code;
    const tsm_elf_section symbols = section_named(code, ".symtab");
    const tsm_elf_section strings = section_named(code, ".strtab");
    const tsm_elf_section text = section_named(code, ".text"),
                          data = section_named(code, ".rodata");
    const char *kernel = binary->names.data;
    const size_t length = strlen(kernel);
    const unsigned char *instructions = NULL, *descriptor = NULL;
    size_t size = 0, functions = 0, descriptors = 0, variables = 0, expressions = 0;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols.bytes + at, sizeof symbol);
        if (symbol.st_name >= strings.size) return false;
        const char *name = (const char *)strings.bytes + symbol.st_name;
        const char *ending = strrchr(name, '.');
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
            functions++;
            if (strcmp(name, kernel) != 0) continue;
            instructions = bytes_of(&symbol, &text);
            size = symbol.st_size;
        } else if (ending && strcmp(ending, ".kd") == 0 && symbol.st_size == DESCRIPTOR_SIZE) {
            descriptors++;
            if (ending == name + length && strncmp(name, kernel, length) == 0)
                descriptor = bytes_of(&symbol, &data);
        } else if (strstr(name, "__amdgcn_name_expr")) {
            expressions++;
        } else if (symbol.st_size && strncmp(name, "__hip_cuid", 10) != 0) {
            variables++;
        }
    }
    /* hipRTC adds a record and a string for each name that it is asked for. */
    const bool has_others = variables != expressions || functions != descriptors;
    tsm_hip_kernel facts;
    if (has_others || !instructions || !descriptor ||
        !tsm_hip_kernel_read(code->data, code->length, kernel, &facts))
        return false;
    /* Only a unit is compiled for blocks of one thread. */
    if (facts.max_threads == 1 && request->block_threads != 1) return false;
    binary->identity = (tsm_hash){0};
    tsm_hash_add(&binary->identity, instructions, size);
    tsm_hash_add(&binary->identity, descriptor, DISTANCE_START);
    tsm_hash_add(&binary->identity, descriptor + DISTANCE_END, DESCRIPTOR_SIZE - DISTANCE_END);
    tsm_hash_add_number(&binary->identity, facts.max_threads);
    return true;
}

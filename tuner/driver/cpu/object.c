#include "tuner/driver/cpu/object.h"

#include <string.h>

#include "tuner/driver/elf.h"

size_t tsm_cpu_static_shared_bytes(const void *code, size_t size) {
    tsm_elf_section section;
    for (size_t i = 0; tsm_elf_section_at(code, size, i, &section); i++)
        if (strcmp(section.name, ".tsm_shared") == 0)
            return section.size - 2 * TSM_CPU_SHARED_MARGIN;
    return 0;
}

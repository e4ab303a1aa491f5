#include "tuner/compiler/cuda/machine_lines.h"

#include <elf.h>
#include <string.h>

#include "tuner/driver/elf.h"

/* From sm_70 on, an instruction has 16 bytes, of which the low 9 bits say what it is. NVIDIA does
 * not document this; nvdisasm shows it. */
enum {
    INSTRUCTION_BYTES = 16,
    LOAD_LOCAL = 0x183,
    LOAD_SHARED = 0x184,
    STORE_LOCAL = 0x187,
    STORE_SHARED = 0x188
};

/* The instructions of a DWARF 2 line program that ptxas writes. */
enum { EXTENDED, COPY, ADVANCE_ADDRESS, ADVANCE_LINE, ADD_CONSTANT = 8 };
enum { END_SEQUENCE = 1, SET_ADDRESS };

typedef struct line_program {
    const tsm_text *cubin;
    tsm_elf_section table, text;
    size_t at;
    uint64_t address, line, row_address, row_line;
    tsm_machine_line *lines;
    size_t count;
    bool found;
} line_program;

static bool section_named(const tsm_text *cubin, const char *name, tsm_elf_section *section) {
    for (size_t i = 0; tsm_elf_section_at(cubin->data, cubin->length, i, section); i++)
        if (section->bytes && strcmp(section->name, name) == 0) return true;
    return false;
}

static uint8_t next_byte(line_program *self) {
    return self->at < self->table.size ? self->table.bytes[self->at++] : 0;
}

static uint64_t next_fixed(line_program *self, unsigned bytes) {
    uint64_t value = 0;
    for (unsigned i = 0; i < bytes; i++) value |= (uint64_t)next_byte(self) << 8 * i;
    return value;
}

static uint64_t next_number(line_program *self, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56; shift += 7) {
        const uint8_t byte = next_byte(self);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        return is_signed && byte & 0x40 ? value | UINT64_MAX << (shift + 7) : value;
    }
    return value;
}

/* A sequence's address is left for the linker, as a relocation against its function. */
static void start_sequence(line_program *self) {
    tsm_elf_section relocations, symbols;
    size_t entry_size = sizeof(Elf64_Rela);
    self->text = (tsm_elf_section){0};
    if (!section_named(self->cubin, ".rela.nv_debug_line_sass", &relocations)) {
        entry_size = sizeof(Elf64_Rel);
        if (!section_named(self->cubin, ".rel.nv_debug_line_sass", &relocations)) return;
    }
    if (!section_named(self->cubin, ".symtab", &symbols)) return;
    for (size_t at = 0; at + entry_size <= relocations.size; at += entry_size) {
        Elf64_Rela entry = {0};
        Elf64_Sym symbol;
        memcpy(&entry, relocations.bytes + at, entry_size);
        const size_t index = ELF64_R_SYM(entry.r_info);
        if (entry.r_offset != self->at || index >= symbols.size / sizeof symbol) continue;
        memcpy(&symbol, symbols.bytes + index * sizeof symbol, sizeof symbol);
        tsm_elf_section_at(self->cubin->data, self->cubin->length, symbol.st_shndx, &self->text);
        self->address = symbol.st_value + (uint64_t)entry.r_addend;
        self->row_address = self->address;
    }
}

static void note_instruction(line_program *self, const unsigned char *bytes) {
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
    const unsigned opcode = (bytes[1] & 1u) << 8 | bytes[0];
    tsm_machine_line *line = &self->lines[self->row_line];
    if (opcode == LOAD_SHARED || opcode == STORE_SHARED) {
        line->shared_widths |= widths[bytes[9] >> 1 & 7];
        self->found = true;
    }
    line->uses_local |= opcode == LOAD_LOCAL || opcode == STORE_LOCAL;
}

/* A row holds until the next one's address. */
static void add_row(line_program *self) {
    const uint64_t end = self->address < self->text.size ? self->address : self->text.size;
    if (self->text.bytes && self->row_line < self->count)
        for (uint64_t at = self->row_address; at < end && end - at >= INSTRUCTION_BYTES;
             at += INSTRUCTION_BYTES)
            note_instruction(self, self->text.bytes + at);
    self->row_address = self->address;
    self->row_line = self->line;
}

static void run_extended(line_program *self) {
    const uint64_t length = next_number(self, false);
    const size_t end = self->at + length;
    const uint8_t opcode = next_byte(self);
    if (opcode == SET_ADDRESS) start_sequence(self);
    if (opcode == END_SEQUENCE) {
        add_row(self);
        self->line = 1;
    }
    self->at = end;
}

static void run_unit(line_program *self) {
    const uint64_t length = next_fixed(self, 4);
    const size_t end = self->at + length;
    self->at += 2;
    const uint64_t header_length = next_fixed(self, 4);
    const size_t start = self->at + header_length;
    const uint64_t step = next_byte(self);
    self->at++;
    const int line_base = (int)next_byte(self) - 256, line_range = next_byte(self);
    const int first_special = next_byte(self);
    self->line = 1;
    for (self->at = start; line_range && self->at < end && self->at < self->table.size;) {
        const int opcode = next_byte(self);
        if (opcode >= first_special) {
            self->address += step * (uint64_t)((opcode - first_special) / line_range);
            self->line += (uint64_t)(line_base + (opcode - first_special) % line_range);
            add_row(self);
            continue;
        }
        switch (opcode) {
        case EXTENDED: run_extended(self); break;
        case COPY: add_row(self); break;
        case ADVANCE_ADDRESS: self->address += step * next_number(self, false); break;
        case ADVANCE_LINE: self->line += next_number(self, true); break;
        case ADD_CONSTANT:
            self->address += step * (uint64_t)((255 - first_special) / line_range);
            break;
        case 4: /* the file and the column */
        case 5: next_number(self, false); break;
        default: break;
        }
    }
    self->at = end;
}

bool tsm_cuda_machine_lines(const tsm_text *cubin, tsm_machine_line *lines, size_t count) {
    line_program self = {.cubin = cubin, .lines = lines, .count = count};
    if (!section_named(cubin, ".nv_debug_line_sass", &self.table)) return false;
    while (self.at < self.table.size) run_unit(&self);
    return self.found;
}

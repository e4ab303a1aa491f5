#include "tuner/compiler/hip/listing.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "tuner/compiler/hip/listing_api.h"
#include "tuner/compiler/listing.h"
#include "tuner/driver/elf.h"
#include "tuner/driver/hip/metadata.h"
#include "tuner/driver/library.h"

typedef struct comgr_listing_api {
#define MEMBER(name, ...) int (*(name))(__VA_ARGS__);
    COMGR_FUNCTIONS(MEMBER)
#undef MEMBER
} comgr_listing_api;

/* A symbol's bytes. */
typedef struct object_symbol {
    uint64_t address, size;
    const unsigned char *bytes;
} object_symbol;

typedef struct disassembler {
    comgr_listing_api api;
    comgr_handle symbolizer, decoder;
    object_symbol function;
    uint64_t address;
    tsm_text place, last_place;
    tsm_text *listing;
} disassembler;

static bool find_symbol(const tsm_text *code, const char *name, const char *suffix,
                        object_symbol *found) {
    tsm_elf_section section, symbols = {0}, names = {0};
    for (size_t i = 0; tsm_elf_section_at(code->data, code->length, i, &section); i++) {
        if (section.bytes && strcmp(section.name, ".dynsym") == 0) symbols = section;
        if (section.bytes && strcmp(section.name, ".dynstr") == 0) names = section;
    }
    const size_t length = strlen(name), whole = length + strlen(suffix) + 1;
    Elf64_Sym symbol;
    for (size_t at = 0; names.bytes && at + sizeof symbol <= symbols.size; at += sizeof symbol) {
        memcpy(&symbol, symbols.bytes + at, sizeof symbol);
        if (symbol.st_name + whole > names.size) continue;
        const char *own = (const char *)names.bytes + symbol.st_name;
        if (memcmp(own, name, length) != 0 || memcmp(own + length, suffix, whole - length) != 0)
            continue;
        if (!tsm_elf_section_at(code->data, code->length, symbol.st_shndx, &section)) return false;
        const uint64_t offset = symbol.st_value - section.address;
        if (!section.bytes || offset > section.size || symbol.st_size > section.size - offset)
            return false;
        *found = (object_symbol){symbol.st_value, symbol.st_size, section.bytes + offset};
        return true;
    }
    return false;
}

static uint64_t read_code(uint64_t from, char *to, uint64_t size, void *user) {
    const object_symbol *function = &((const disassembler *)user)->function;
    const uint64_t offset = from - function->address;
    if (offset >= function->size) return 0;
    if (size > function->size - offset) size = function->size - offset;
    memcpy(to, function->bytes + offset, size);
    return size;
}

static void print_instruction(const char *text, void *user) {
    disassembler *self = user;
    tsm_text_format(self->listing, "\t%05llx: %s", (unsigned long long)self->address,
                    text + strspn(text, " \t"));
}

static void print_target(uint64_t address, void *user) {
    tsm_text_format(((disassembler *)user)->listing, " // %05llx", (unsigned long long)address);
}

/* Each frame is a line that ends in " at FILE:LINE:COLUMN". */
static void print_frames(const char *text, void *user) {
    tsm_text *place = &((disassembler *)user)->place;
    for (const char *at = text; (at = strstr(at, " at "));) {
        at += strlen(" at ");
        const char *end = strchrnul(at, '\n'), *column = memrchr(at, ':', (size_t)(end - at));
        if (column)
            tsm_text_format(place, "%s%.*s", place->length ? "\t" : "", (int)(column - at), at);
        at = end;
    }
}

static void list_instructions(disassembler *self) {
    const uint64_t end = self->function.address + self->function.size;
    uint64_t size;
    for (self->address = self->function.address; self->address < end; self->address += size) {
        tsm_text_truncate(&self->place, 0);
        self->api.amd_comgr_symbolize(self->symbolizer, self->address, true, self);
        if (strcmp(tsm_text_string(&self->place), tsm_text_string(&self->last_place)) != 0) {
            tsm_text_format(self->listing, TSM_LISTING_PLACE "%s\n", tsm_text_string(&self->place));
            const tsm_text spare = self->last_place;
            self->last_place = self->place;
            self->place = spare;
        }
        if (self->api.amd_comgr_disassemble_instruction(self->decoder, self->address, self,
                                                        &size)) {
            print_instruction("(unknown)", self);
            size = 4;
        }
        tsm_text_add(self->listing, "\n");
    }
}

/* The descriptor is laid out in LLVM's "User Guide for AMDGPU Backend". */
static void list_entry_registers(const unsigned char *descriptor, tsm_text *listing) {
    const unsigned wanted = descriptor[56],
                   program = descriptor[52] | (unsigned)descriptor[53] << 8;
    const int dispatch = wanted & 1 ? 4 : 0;
    const int arguments = dispatch + 2 * __builtin_popcount(wanted & 6);
    tsm_text_format(listing, " %d %d", wanted & 2 ? dispatch : -1, wanted & 8 ? arguments : -1);
    int next = (int)(program >> 1 & 31);
    for (unsigned axis = 0; axis < 3; axis++)
        tsm_text_format(listing, " %d", program >> (7 + axis) & 1 ? next++ : -1);
}

static void list_kernel(disassembler *self, const tsm_text *code, const char *name) {
    object_symbol descriptor;
    tsm_hip_kernel kernel;
    if (!find_symbol(code, name, "", &self->function) ||
        !find_symbol(code, name, ".kd", &descriptor) || descriptor.size < 64 ||
        !tsm_hip_kernel_read(code->data, code->length, name, &kernel))
        return;
    tsm_text_format(self->listing, TSM_LISTING_KERNEL "%s", name);
    list_entry_registers(descriptor.bytes, self->listing);
    for (size_t i = 0; i < kernel.argument_count && i < TSM_COUNT(kernel.argument_sizes); i++)
        tsm_text_format(self->listing, "\n" TSM_LISTING_ARGUMENT "%zu %zu",
                        kernel.argument_offsets[i], kernel.argument_sizes[i]);
    tsm_text_add(self->listing, "\n");
    tsm_text_truncate(&self->last_place, 0);
    list_instructions(self);
}

static tsm_status bind_comgr(const tsm_hip_comgr *loaded, comgr_listing_api *api,
                             tsm_error *error) {
    static const tsm_library_symbol symbols[] = {
#define SYMBOL(name, ...) {#name, offsetof(comgr_listing_api, name), true},
        COMGR_FUNCTIONS(SYMBOL)
#undef SYMBOL
    };
    Dl_info library;
    void *handle = NULL;
    if (dladdr((void *)loaded->amd_comgr_get_version, &library))
        handle = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE,
                        "comgr, which disassembles AMD's code, was not found");
    return tsm_library_bind(handle, "comgr", symbols, TSM_COUNT(symbols), api, error);
}

tsm_status tsm_hip_list(const tsm_hip_comgr *comgr, const tsm_compile_request *request,
                        tsm_binary *binary, tsm_error *error) {
    disassembler self = {.listing = &binary->listing};
    const comgr_listing_api *api = &self.api;
    TSM_TRY(bind_comgr(comgr, &self.api, error));
    char isa[96];
    snprintf(isa, sizeof isa, "amdgcn-amd-amdhsa--%s", request->target);
    comgr_handle data = 0;
    const bool ready =
        !api->amd_comgr_create_data(COMGR_EXECUTABLE, &data) &&
        !api->amd_comgr_set_data(data, binary->code.length, binary->code.data) &&
        !api->amd_comgr_create_symbolizer_info(data, print_frames, &self.symbolizer) &&
        !api->amd_comgr_create_disassembly_info(isa, read_code, print_instruction, print_target,
                                                &self.decoder);
    const char *name = binary->names.data;
    for (size_t i = 0; ready && i < request->kernels.count; i++, name += strlen(name) + 1)
        list_kernel(&self, &binary->code, name);
    if (self.decoder) api->amd_comgr_destroy_disassembly_info(self.decoder);
    if (self.symbolizer) api->amd_comgr_destroy_symbolizer_info(self.symbolizer);
    if (data) api->amd_comgr_release_data(data);
    tsm_text_free(&self.place);
    tsm_text_free(&self.last_place);
    if (!ready)
        return tsm_fail(error, TSM_ERROR_UNAVAILABLE, "comgr cannot disassemble code for %s",
                        request->target);
    return tsm_text_status(&binary->listing, error);
}

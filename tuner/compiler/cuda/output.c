/* Reads what NVRTC gives back: its log and its cubin. */
#include <elf.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "tuner/compiler/cuda/output.h"
#include "tuner/driver/elf.h"

enum { CUDA_INFO_SECTION = SHT_LOPROC };

/* The number in front of the first `label` between `from` and `end`. */
static int32_t number_before(const char *from, const char *end, const char *label,
                             int32_t fallback) {
    const char *digits = memmem(from, (size_t)(end - from), label, strlen(label));
    if (!digits) return fallback;
    while (digits > from && digits[-1] >= '0' && digits[-1] <= '9') digits--;
    return (int32_t)strtol(digits, NULL, 10);
}

tsm_resources tsm_cuda_read_resources(const char *log, const char *kernel) {
    static const char heading[] = "Compiling entry function '";
    tsm_resources resources = TSM_RESOURCES_UNKNOWN;
    const size_t length = strlen(kernel);
    for (const char *at = log; (at = strstr(at, heading));) {
        at += strlen(heading);
        const char *used = strstr(at, ": Used ");
        if (!used || strncmp(at, kernel, length) != 0 || at[length] != '\'') continue;
        const char *end = strchrnul(used, '\n');
        resources.registers = number_before(used, end, " registers", -1);
        resources.shared_bytes = number_before(used, end, " bytes smem", 0);
        resources.spill_bytes = number_before(at, end, " bytes spill stores", 0);
    }
    return resources;
}

/* ptxas gives the sizes in hexadecimal: "uses too much shared data (0x10200 bytes, 0xc000 max)". */
static bool read_shared_overflow(const char *log, tsm_text *errors) {
    static const char marker[] = "too much shared data (";
    const char *at = strstr(log, marker);
    if (!at) return false;
    char *end;
    const unsigned long needed = strtoul(at + strlen(marker), &end, 0);
    const unsigned long available = strtoul(end + strcspn(end, "0123456789"), NULL, 0);
    tsm_text_format(errors,
                    "the kernel needs %lu bytes of static shared memory, and %lu are "
                    "available",
                    needed, available);
    return true;
}

/* A message's first line has its severity after its place: "a.cu(3): catastrophic error: ...",
 * "a.cu(3): warning #177-D: ...", "ptxas fatal   : ...". Its other lines are indented. */
static const char severity_pattern[] = "(^|[:;] )([A-Za-z-]+ )?"
                                       "((error|fatal)|warning|remark|info)( #[0-9]+(-D)?)? *:";

static bool starts_error(const regex_t *severity, const char *line, size_t length) {
    enum { ERROR_GROUP = 4 };
    regmatch_t groups[ERROR_GROUP + 1] = {{0, (regoff_t)length}};
    return regexec(severity, line, ERROR_GROUP + 1, groups, REG_STARTEND) == 0 &&
           groups[ERROR_GROUP].rm_so >= 0;
}

void tsm_cuda_read_errors(const char *log, tsm_text *errors) {
    if (read_shared_overflow(log, errors)) return;
    regex_t severity;
    if (regcomp(&severity, severity_pattern, REG_EXTENDED | REG_ICASE)) {
        errors->failed = true;
        return;
    }
    bool in_error = false;
    for (const char *line = log; *line;) {
        const size_t length = strcspn(line, "\n");
        if (*line != ' ') in_error = starts_error(&severity, line, length);
        if (in_error)
            tsm_text_format(errors, "%s%.*s", errors->length ? "\n" : "", (int)length, line);
        line += length + (line[length] != '\0');
    }
    regfree(&severity);
    if (!errors->length) tsm_text_add(errors, log);
}

bool tsm_cuda_blames_precompiling(const char *errors) {
    const char *fatal = strcasestr(errors, "catastrophic error");
    return fatal &&
           (strstr(fatal, "precompiled") || strstr(fatal, "PCH") || strstr(fatal, "mapped memory"));
}

/* A kernel's attributes are records of a format byte, a kind byte, and two bytes that are a value
 * or, in format 4, the length of what follows. The register cap is one, and changes nothing.
 * The record of the arguments' bank starts with a symbol's number, which other kernels shift. */
static void hash_attributes(tsm_hash *hash, const unsigned char *bytes, size_t size) {
    enum { SIZED_FORMAT = 4, REGISTER_CAP = 0x1b, ARGUMENT_BANK = 0x0a, BANK_PLACE = 8 };
    for (size_t at = 0, length; at + 4 <= size; at += length) {
        length = 4 + (bytes[at] == SIZED_FORMAT ? bytes[at + 2] | (size_t)bytes[at + 3] << 8 : 0);
        if (length > size - at) length = size - at;
        if (bytes[at + 1] == ARGUMENT_BANK && length > BANK_PLACE)
            tsm_hash_add(hash, bytes + at + BANK_PLACE, length - BANK_PLACE);
        else if (bytes[at + 1] != REGISTER_CAP)
            tsm_hash_add(hash, bytes + at, length);
    }
}

static void hash_section(tsm_hash *hash, const tsm_elf_section *section) {
    tsm_hash_add_number(hash, (int64_t)section->size);
    if (section->bytes && section->type == CUDA_INFO_SECTION)
        hash_attributes(hash, section->bytes, section->size);
    else if (section->bytes)
        tsm_hash_add(hash, section->bytes, section->size);
}

tsm_hash tsm_cuda_identity(const void *cubin, size_t size) {
    tsm_hash hash = {0};
    tsm_elf_section section;
    size_t index = 0;
    for (; tsm_elf_section_at(cubin, size, index, &section); index++)
        if (section.type != SHT_NOTE) hash_section(&hash, &section);
    if (!index) tsm_hash_add(&hash, cubin, size);
    return hash;
}

/* A declaration reads `.global .align 4 .b8 NAME[8] = {...};`, perhaps after `.visible`. */
bool tsm_cuda_uses_variables(const char *ptx) {
    for (const char *line = ptx, *end; *line; line = end + (*end == '\n')) {
        end = strchrnul(line, '\n');
        const size_t head = strcspn(line, "[=;(\n");
        const bool is_variable =
            memmem(line, head, ".global ", 8) || memmem(line, head, ".const ", 7);
        if (*line != '.' || !is_variable) continue;
        const char *last = line + head;
        while (last[-1] == ' ') last--;
        const char *name = memrchr(line, ' ', (size_t)(last - line));
        if (!name || memmem(end, strlen(end), name + 1, (size_t)(last - name - 1))) return true;
    }
    return false;
}

/* A kernel's own sections have names such as .text.KERNEL and .nv.shared.KERNEL. */
bool tsm_cuda_identify(const tsm_compile_request *request, tsm_binary *binary) {
    (void)request;
    if (binary->uses_variables) return false;
    const tsm_text *code = &binary->code;
    tsm_hash identity = {0};
    tsm_elf_section section;
    bool has_text = false;
    for (size_t i = 0; tsm_elf_section_at(code->data, code->length, i, &section); i++) {
        const char *ending = strrchr(section.name, '.');
        const bool is_own = ending && strcmp(ending + 1, binary->names.data) == 0;
        const bool is_relocation = section.type == SHT_REL || section.type == SHT_RELA;
        if (section.size && is_own && is_relocation) return false;
        if (!is_own || !section.size) continue;
        has_text |= strncmp(section.name, ".text.", 6) == 0;
        tsm_hash own = {0};
        tsm_hash_add(&own, section.name, (size_t)(ending - section.name));
        hash_section(&own, &section);
        /* The sections' order does not count. */
        identity = (tsm_hash){identity.high + own.high, identity.low + own.low};
    }
    tsm_hash_add_number(&identity, binary->resources.registers);
    if (has_text) binary->identity = identity;
    return has_text;
}

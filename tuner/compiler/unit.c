#include "tuner/compiler/unit.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

/* These are in the unit whenever the source includes them. Any other part is left out if no word
 * needs it. */
static const unsigned light_parts = TSM_PART_BIT(C) | TSM_PART_BIT(STANDARD) | TSM_PART_BIT(HIP);

static const unsigned template_libraries =
    TSM_PART_BIT(LIBCUDA) | TSM_PART_BIT(CUB) | TSM_PART_BIT(LIBRARY);

/* Under NVRTC these make int64_t a long long. */
static const unsigned long_long_parts = template_libraries | TSM_PART_BIT(PIPELINE) |
                                        TSM_PART_BIT(GROUPS) | TSM_PART_BIT(GROUP_ALGORITHMS);

typedef struct unit_maker {
    tsm_unit *unit;
    tsm_dialect dialect;
    tsm_text text;       /* the body, before its #include lines are changed */
    size_t macros_end;   /* of the -D options and the parameters in it */
    unsigned used;       /* the parts that its words need */
    unsigned included;   /* the parts whose #include lines stay */
    bool reads_in_place; /* some #include will do more than find its header already read */
    bool failed;
} unit_maker;

void tsm_write_line_marker(const char *path, tsm_text *text) {
    tsm_text_add(text, "#line 1 \"");
    for (const char *next = path; *next; next++) {
        if (*next == '"' || *next == '\\') tsm_text_add(text, "\\");
        tsm_text_add_bytes(text, *next == '\n' ? "?" : next, 1);
    }
    tsm_text_add(text, "\"\n");
}

/* The stand-ins are C++17, which compiles what is written for the standards before it. */
static bool is_old_standard(const char *option) {
    static const char *const years[] = {"++98", "++03", "++0x", "++11", "++14"};
    if (strncmp(option + strspn(option, "-"), "std=", 4) != 0) return false;
    for (size_t i = 0; i < TSM_COUNT(years); i++)
        if (strstr(option, years[i])) return true;
    return false;
}

/* -DN=4 would reach into the system headers and break them, so it becomes a line after those. The
 * macros that are meant for the headers stay options. */
static bool write_as_line(const char *option, tsm_text *lines) {
    static const char include[] = "--pre-include=", define[] = "--define-macro=";
    if (strncmp(option, include, strlen(include)) == 0) {
        tsm_text_format(lines, "#include \"%s\"\n", option + strlen(include));
        return true;
    }
    const bool is_long = strncmp(option, define, strlen(define)) == 0;
    if (!is_long && strncmp(option, "-D", 2) != 0 && strncmp(option, "-U", 2) != 0) return false;
    const char *name = option + (is_long ? strlen(define) : 2);
    if (!*name || *name == '_' || tsm_macro_steers_headers(name)) return false;
    const int length = (int)strcspn(name, "=");
    if (option[1] == 'U')
        tsm_text_format(lines, "#undef %s\n", name);
    else
        tsm_text_format(lines, "#define %.*s %s\n", length, name,
                        name[length] ? name + length + 1 : "1");
    return true;
}

/* Returns the length of the body. The kernels' names follow it, since their words count too. */
static size_t gather_text(unit_maker *self, const tsm_compile_request *request) {
    tsm_text_add(&self->text, "#line 1 \"<parameters>\"\n");
    for (size_t i = 0; i < request->options.count; i++) {
        const char *option = request->options.items[i];
        if (is_old_standard(option) || write_as_line(option, &self->text)) continue;
        self->failed |= !TSM_APPEND(self->unit->options, option);
    }
    tsm_text_format(&self->text, "%s\n", request->defines);
    self->macros_end = self->text.length;
    tsm_write_line_marker(request->path, &self->text);
    const bool has_mark = strncmp(request->source, "\xef\xbb\xbf", 3) == 0;
    tsm_text_format(&self->text, "%s\n\n", request->source + (has_mark ? 3 : 0));
    const size_t length = self->text.length;
    for (size_t i = 0; i < request->kernels.count; i++)
        tsm_text_format(&self->text, "%s\n", request->kernels.items[i]);
    return length;
}

static bool is_needed(const unit_maker *self, const tsm_system_header *header) {
    const tsm_usage *usage = &self->unit->usage;
    if (self->unit->order == TSM_HEADERS_AS_WRITTEN || usage->includes_others) return true;
    if (header->words) return tsm_usage_mentions(usage, header->words);
    return (light_parts | self->used) >> header->part & 1;
}

/* Only NVIDIA's libraries are moved: on the others, their #include is under a false #if. */
static bool comes_first(const unit_maker *self, const tsm_system_header *header) {
    if (self->unit->order == TSM_HEADERS_AS_WRITTEN) return false;
    if (!(tsm_vendors_parts(self->dialect) >> header->part & 1)) return true;
    return self->dialect == TSM_DIALECT_CUDA && !self->unit->usage.steers_headers;
}

/* Takes the text. */
static void add_file(unit_maker *self, const char *name, tsm_text *text) {
    tsm_unit *unit = self->unit;
    tsm_text_add(text, "\n");
    if (!text->failed && !tsm_unit_file(unit, name)) {
        const char *own_name = tsm_arena_copy(&unit->arena, name);
        const char *own_text = tsm_arena_copy(&unit->arena, text->data);
        self->failed |= !own_name || !own_text || !TSM_APPEND(unit->file_texts, own_text) ||
                        !TSM_APPEND(unit->file_names, own_name);
    }
    self->failed |= text->failed;
    tsm_text_free(text);
}

static void add_stand_in(unit_maker *self, const char *name, const tsm_system_header *header) {
    tsm_text text = {0};
    if (tsm_header_is_vendors(header, self->dialect)) return;
    tsm_part_write_header(header->part, self->dialect, &text);
    add_file(self, name, &text);
}

static void add_all_stand_ins(unit_maker *self) {
    const tsm_system_header *header;
    for (size_t i = 0; (header = tsm_system_header_at(i)); i++)
        if (header->name[strlen(header->name) - 1] != '/') add_stand_in(self, header->name, header);
    for (int part = 0; part < TSM_PART_COUNT; part++) {
        tsm_text text = {0};
        tsm_part_write(part, self->dialect, &text);
        add_file(self, tsm_part_file(part), &text);
    }
}

/* Hides each parameter and -D option before a header, or restores it after. NVRTC has no
 * #pragma push_macro. */
static void write_shield(const unit_maker *self, bool is_before, tsm_text *text) {
    static const char define[] = "\n#define ";
    const char *end = self->text.data + self->macros_end;
    tsm_text_format(text, "#ifdef TSM_HAS_HIP_VOTES\n%s#endif\n",
                    is_before ? "#undef __any\n#undef __all\n"
                              : "#define __any tsm__any\n#define __all tsm__all\n");
    for (const char *name = self->text.data; (name = strstr(name, define)) && name < end;) {
        name += strlen(define);
        const int length = (int)strcspn(name, " (\n");
        if (tsm_macro_steers_headers(name)) continue;
        if (is_before)
            tsm_text_format(text, "#ifdef %.*s\n#undef %.*s\n#define TSM_HIDDEN_%.*s\n#endif\n",
                            length, name, length, name, length, name);
        else
            tsm_text_format(
                text, "#ifdef TSM_HIDDEN_%.*s\n#undef TSM_HIDDEN_%.*s\n#define %.*s\n#endif\n",
                length, name, length, name, (int)strcspn(name, "\n"), name);
    }
}

static void write_optional_include(const char *name, tsm_text *text) {
    tsm_text_format(text, "#if __has_include(<%s>)\n#include <%s>\n#endif\n", name, name);
}

/* NVIDIA's may be on the machine too, and would give a page of errors in place of one. */
static bool is_for_amd(const char *name) {
    return fnmatch("@(hip*|roc*|ck*|thrust)/*", name, FNM_EXTMATCH) == 0;
}

/* Includes a header in its place, with the parameters hidden from it. A library that this back end
 * lacks is no error until something uses it. */
static void write_shielded_include(unit_maker *self, const tsm_usage_place *place) {
    tsm_text name = {0}, text = {0};
    write_shield(self, true, &text);
    if (place->header->part != TSM_PART_LIBRARY || self->dialect == TSM_DIALECT_CUDA)
        tsm_text_format(&text, "#include <%s>\n", place->name);
    else if (self->dialect == TSM_DIALECT_HIP && is_for_amd(place->name))
        write_optional_include(place->name, &text);
    write_shield(self, false, &text);
    tsm_text_format(&name, "tsm/shielded/%s", place->name);
    tsm_text_format(&self->unit->body, "#include <%s>", tsm_text_string(&name));
    add_file(self, tsm_text_string(&name), &text);
    self->failed |= name.failed;
    self->reads_in_place = true;
    tsm_text_free(&name);
}

/* `libraries` gains the vendor's headers that come first. */
static void write_include(unit_maker *self, const tsm_usage_place *place, tsm_text *libraries) {
    const tsm_system_header *header = place->header;
    if (!is_needed(self, header)) return;
    self->included |= 1u << header->part;
    add_stand_in(self, place->name, header);
    if (!comes_first(self, header)) {
        write_shielded_include(self, place);
        return;
    }
    tsm_text_add_bytes(&self->unit->body, self->text.data + place->start,
                       place->end - place->start);
    self->unit->parts |= 1u << header->part;
    if (tsm_header_is_vendors(header, self->dialect))
        write_optional_include(place->name, libraries);
}

static void write_body(unit_maker *self, size_t length, tsm_text *libraries) {
    tsm_unit *unit = self->unit;
    size_t copied = 0;
    for (size_t i = 0; i < unit->usage.places.count; i++) {
        const tsm_usage_place *place = &unit->usage.places.items[i];
        /* Only NVRTC refuses a lambda's annotation. */
        if (place->end > length || (!place->header && self->dialect != TSM_DIALECT_CUDA)) continue;
        tsm_text_add_bytes(&unit->body, self->text.data + copied, place->start - copied);
        copied = place->end;
        if (place->header) write_include(self, place, libraries);
    }
    tsm_text_add_bytes(&unit->body, self->text.data + copied, length - copied);
}

/* The parts that the words need and the source does not include. */
static unsigned parts_implied(const unit_maker *self) {
    if (self->unit->order == TSM_HEADERS_AS_WRITTEN) return 0;
    /* PyTorch's words, such as `at`, are too common to go by. */
    unsigned implied = self->used & ~self->included & ~TSM_PART_BIT(TORCH);
    /* A source that includes some of the real CUB has chosen its headers. */
    if (self->dialect == TSM_DIALECT_CUDA && self->included & TSM_PART_BIT(LIBRARY))
        implied &= ~TSM_PART_BIT(CUB);
    /* They would read the vendor's headers before the macro that is meant for those. */
    if (self->unit->usage.steers_headers && self->included & tsm_vendors_parts(self->dialect))
        implied &= ~tsm_vendors_parts(self->dialect);
    if (self->dialect == TSM_DIALECT_CUDA) implied &= ~TSM_PART_BIT(LIBCUDA);
    return implied;
}

static void write_headers(unit_maker *self, const tsm_text *libraries) {
    tsm_unit *unit = self->unit;
    unit->parts = tsm_parts_with_needs(unit->parts | parts_implied(self), self->dialect);
    const unsigned all = unit->parts | self->included;
    unit->has_libraries = (all | self->used) & template_libraries;
    if (self->dialect == TSM_DIALECT_CUDA && all & long_long_parts)
        tsm_text_add(&unit->headers, "#define TSM_INT64 long long\n");
    /* Without libcu++, cooperative groups load several times faster. */
    if (unit->order == TSM_HEADERS_FIRST && !unit->has_libraries && !unit->usage.includes_others)
        tsm_text_add(&unit->headers, "#define _CG_LIMIT_INCLUDED_DEPENDENCIES 1\n");
    for (int part = 0; part < TSM_PART_COUNT; part++) {
        /* HIP's spellings come last, since they take names that the vendor's headers use. */
        if (part == TSM_PART_HIP) tsm_text_add(&unit->headers, tsm_text_string(libraries));
        if (unit->parts >> part & 1) tsm_part_write(part, self->dialect, &unit->headers);
    }
    const bool has_vendors = all & tsm_vendors_parts(self->dialect);
    if (self->reads_in_place || unit->usage.includes_others || has_vendors) add_all_stand_ins(self);
}

tsm_status tsm_unit_make(const tsm_compile_request *request, tsm_dialect dialect,
                         tsm_header_order order, tsm_unit *unit, tsm_error *error) {
    *unit = (tsm_unit){order};
    unit_maker self = {unit, dialect};
    tsm_text libraries = {0};
    const size_t length = gather_text(&self, request);
    self.failed |= self.text.failed || !tsm_usage_read(self.text.data, &unit->usage);
    if (!self.failed) {
        self.used = tsm_parts_used(&unit->usage);
        write_body(&self, length, &libraries);
        write_headers(&self, &libraries);
    }
    self.failed |= libraries.failed || unit->headers.failed || unit->body.failed;
    tsm_text_free(&self.text);
    tsm_text_free(&libraries);
    return self.failed ? tsm_fail_memory(error) : TSM_OK;
}

void tsm_unit_free(tsm_unit *unit) {
    tsm_text_free(&unit->headers);
    tsm_text_free(&unit->body);
    free(unit->file_names.items);
    free(unit->file_texts.items);
    free(unit->options.items);
    tsm_usage_free(&unit->usage);
    tsm_arena_free(&unit->arena);
}

const char *tsm_unit_file(const tsm_unit *unit, const char *name) {
    for (size_t i = 0; i < unit->file_names.count; i++)
        if (strcmp(unit->file_names.items[i], name) == 0) return unit->file_texts.items[i];
    return NULL;
}

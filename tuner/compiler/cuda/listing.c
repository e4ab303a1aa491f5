#include "tuner/compiler/cuda/listing.h"

#include <stdlib.h>
#include <string.h>

#include "tuner/base/array.h"
#include "tuner/base/map.h"
#include "tuner/compiler/cuda/machine_lines.h"
#include "tuner/compiler/listing.h"

typedef struct location {
    long file, line, column;
} location;

/* A location, and the frame that it was inlined into, from 1. */
typedef struct frame {
    location at;
    size_t caller;
} frame;

typedef struct ptx_lister {
    const char *files; /* the PTX from its first .file on */
    frame *frames;
    size_t frame_count, frame_capacity;
    tsm_map latest; /* the latest frame at each location */
    size_t pending; /* the frame of the next instruction, if it has not been written */
    tsm_text *listing;
} ptx_lister;

static location read_location(const char *text) {
    char *end;
    location read = {.file = strtol(text, &end, 10)};
    read.line = strtol(end, &end, 10);
    read.column = strtol(end, &end, 10);
    return read;
}

static tsm_hash key_of(location at) {
    tsm_hash key = {0};
    tsm_hash_add(&key, &at, sizeof at);
    return key;
}

/* .loc FILE LINE COLUMN[, function_name NAME, inlined_at FILE LINE COLUMN], where the second
 * location is that of an earlier .loc. */
static void read_frame(ptx_lister *self, const char *line, size_t length) {
    static const char inlined[] = "inlined_at";
    frame read = {read_location(line + strlen(".loc"))};
    const char *caller = memmem(line, length, inlined, strlen(inlined));
    if (caller)
        tsm_map_get(&self->latest, key_of(read_location(caller + strlen(inlined))), &read.caller);
    if (!TSM_RESERVE(self->frames, self->frame_capacity, self->frame_count + 1) ||
        !tsm_map_put(&self->latest, key_of(read.at), self->frame_count + 1)) {
        self->listing->failed = true;
        return;
    }
    self->frames[self->frame_count++] = read;
    self->pending = self->frame_count;
}

/* A name is written as a C string, with octal escapes for what is not ASCII. */
static void add_file_name(const ptx_lister *self, long number) {
    for (const char *at = self->files; at; at = strstr(at + 1, "\t.file")) {
        char *name;
        if (strtol(at + strlen("\t.file"), &name, 10) != number || !(name = strchr(name, '"')))
            continue;
        for (name++; *name && *name != '"'; name++) {
            char byte = *name;
            if (byte == '\\' && strspn(name + 1, "01234567") >= 3) {
                byte = (char)((name[1] - '0') << 6 | (name[2] - '0') << 3 | (name[3] - '0'));
                name += 3;
            } else if (byte == '\\' && name[1]) {
                byte = *++name;
            }
            tsm_text_add_bytes(self->listing, &byte, 1);
        }
        return;
    }
}

static void add_place(ptx_lister *self) {
    for (size_t number = self->pending; number; number = self->frames[number - 1].caller) {
        const location at = self->frames[number - 1].at;
        tsm_text_add(self->listing, number == self->pending ? TSM_LISTING_PLACE : "\t");
        add_file_name(self, at.file);
        tsm_text_format(self->listing, ":%ld", at.line);
    }
    if (self->pending) tsm_text_add(self->listing, "\n");
    self->pending = 0;
}

static bool holds(const char *line, size_t length, const char *part) {
    return memmem(line, length, part, strlen(part));
}

static bool is_plain_shared_access(const char *line, size_t length) {
    return holds(line, length, "ld.shared") || holds(line, length, "st.shared");
}

/* Several widths mean that ptxas unrolled the loop, and then no one width is the line's. */
static void add_remark(const char *line, size_t length, tsm_machine_line made, bool knows_widths,
                       tsm_text *listing) {
    const bool has_one_width = !(made.shared_widths & (made.shared_widths - 1));
    if (knows_widths && has_one_width && is_plain_shared_access(line, length))
        tsm_text_format(listing, " " TSM_LISTING_WIDTH "%u", made.shared_widths);
    if (made.uses_local && !holds(line, length, ".local"))
        tsm_text_add(listing, " " TSM_LISTING_SPILL);
}

void tsm_cuda_list(const char *ptx, const tsm_text *cubin, tsm_text *listing) {
    size_t count = 2;
    for (const char *at = ptx; (at = strchr(at, '\n')); at++) count++;
    tsm_machine_line *made = calloc(count, sizeof *made);
    listing->failed |= !made;
    if (!made) return;
    const bool knows_widths = tsm_cuda_machine_lines(cubin, made, count);
    ptx_lister self = {.files = strstr(ptx, "\t.file"), .listing = listing};
    size_t number = 1;
    for (const char *line = ptx, *end; *line; line = end + (*end == '\n'), number++) {
        end = strchrnul(line, '\n');
        const char *start = line + strspn(line, " \t");
        const size_t length = (size_t)(end - start);
        if (strncmp(start, ".section", 8) == 0) break;
        if (strncmp(start, ".loc\t", 5) == 0) {
            read_frame(&self, start, length);
        } else if (length && strncmp(start, "//", 2) != 0 && strncmp(start, ".file", 5) != 0) {
            add_place(&self);
            tsm_text_add_bytes(listing, line, (size_t)(end - line));
            add_remark(start, length, made[number], knows_widths, listing);
            tsm_text_add(listing, "\n");
        }
    }
    tsm_map_free(&self.latest);
    free(self.frames);
    free(made);
}

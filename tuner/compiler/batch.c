#include "tuner/compiler/batch.h"

#include <stdio.h>
#include <string.h>

#include "tuner/compiler/attempts.h"

/* The requests that may share a unit. */
typedef struct batch {
    const tsm_compile_request *requests;
    tsm_binary *binaries;
    size_t count;
} batch;

static void hash_strings(tsm_hash *hash, tsm_strings strings) {
    tsm_hash_add_number(hash, (int64_t)strings.count);
    for (size_t i = 0; i < strings.count; i++) tsm_hash_add_string(hash, strings.items[i]);
}

static tsm_hash subject_of(const tsm_compile_request *request) {
    tsm_hash subject = tsm_request_subject(request);
    tsm_hash_add(&subject, request->kernels.items[0], strcspn(request->kernels.items[0], "<"));
    tsm_hash_add_string(&subject, request->target);
    hash_strings(&subject, request->include_dirs);
    hash_strings(&subject, request->options);
    return subject;
}

uint64_t tsm_batch_group(const tsm_compile_request *request) {
    if (request->kernels.count != 1 || request->symbols.count || request->wants_listing ||
        request->stands_alone)
        return 0;
    tsm_hash group = subject_of(request);
    tsm_hash_add_number(&group, request->register_budget);
    return group.low | 1;
}

static bool fits_namespace(const tsm_usage *usage) {
    return !usage->includes_others && !usage->steers_headers &&
           !tsm_usage_mentions(usage, "__COUNTER__");
}

/* Each member's macros end with it, but for those that the prelude had defined. */
static void write_macro_scope(const tsm_usage *usage, bool is_start, tsm_text *text) {
    for (size_t i = 0; i < usage->macros.count; i++) {
        const char *name = usage->macros.items[i];
        if (is_start)
            tsm_text_format(text, "#ifdef %s\n#define TSM_HAD_%s\n#endif\n", name, name);
        else
            tsm_text_format(text, "#ifndef TSM_HAD_%s\n#undef %s\n#endif\n", name, name);
    }
}

/* False if the source cannot stand in a namespace. */
static bool write_member(const tsm_compile_request *request, const char *c_name, size_t index,
                         tsm_text *text) {
    tsm_text own = {0};
    tsm_usage usage = {0};
    tsm_text_format(&own, "%s\n", request->defines);
    tsm_write_line_marker(request->path, &own);
    tsm_text_format(&own, "%s\n\n", request->source);
    const bool fits = !own.failed && tsm_usage_read(own.data, &usage) && fits_namespace(&usage);
    if (fits) {
        /* hipRTC's option for the block's size would hold for the whole unit. */
        const bool has_bounds = tsm_usage_mentions(&usage, "__launch_bounds__");
        tsm_text_format(text,
                        "#undef TSM_UNBOUNDED_THREADS\n#define TSM_UNBOUNDED_THREADS(limit) ");
        if (!has_bounds && request->block_threads)
            tsm_text_format(text, "limit(%u)", request->block_threads);
        tsm_text_add(text, "\n");
        write_macro_scope(&usage, true, text);
        if (*c_name) tsm_text_format(text, "#define %s %s_tsm_%zu\n", c_name, c_name, index);
        /* The kernel's name may hold parameters, which are gone by the unit's end. */
        tsm_text_format(
            text, "namespace tsm_%zu {\n%sTSM_CONSTEXPR auto &tsm_kernel() { return %s; }\n}\n",
            index, own.data, request->kernels.items[0]);
        tsm_text_format(text, "#define TSM_MEMBER_%zu tsm_%zu::tsm_kernel()\n", index, index);
        if (*c_name) tsm_text_format(text, "#undef %s\n", c_name);
        write_macro_scope(&usage, false, text);
    }
    tsm_usage_free(&usage);
    tsm_text_free(&own);
    return fits;
}

/* False if a kernel does not stand by itself in the unit's code. */
static bool share_out(const tsm_batcher *self, const batch *members, const tsm_binary *unit) {
    const char *name = unit->names.data;
    for (size_t i = 0; i < members->count; i++, name += strlen(name) + 1) {
        tsm_binary *binary = &members->binaries[i];
        *binary = (tsm_binary){.compiled = true,
                               .is_renamed = *self->c_name != '\0',
                               .resources = unit->each_kernel[i],
                               .uses_variables = unit->uses_variables};
        tsm_text_add_bytes(&binary->code, unit->code.data, unit->code.length);
        tsm_text_add_bytes(&binary->names, name, strlen(name) + 1);
        tsm_text_add(&binary->log, tsm_text_string(&unit->log));
        if (binary->code.failed || binary->names.failed || binary->log.failed ||
            !self->toolchain->identify(&members->requests[i], binary))
            return false;
    }
    return true;
}

/* `*is_shared` says whether the binaries were made. */
static tsm_status compile_together(tsm_batcher *self, const batch *members, bool *is_shared,
                                   tsm_error *error) {
    char names[TSM_MAX_SHARING][32];
    const char *kernels[TSM_MAX_SHARING];
    tsm_text text = {0};
    tsm_binary unit = {0};
    for (size_t i = 0; i < members->count; i++) {
        snprintf(names[i], sizeof names[i], "TSM_MEMBER_%zu", i);
        kernels[i] = names[i];
        self->is_refused =
            self->is_refused || !write_member(&members->requests[i], self->c_name, i, &text);
    }
    tsm_compile_request request = members->requests[0];
    request.source = tsm_text_string(&text);
    request.defines = "";
    request.kernels = (tsm_strings){kernels, members->count};
    /* With this, a kernel that lacks bounds of its own cannot pass for one that has them. */
    request.block_threads = 1;
    tsm_status status = tsm_text_status(&text, error);
    if (status == TSM_OK && !self->is_refused)
        status = self->toolchain->compile(self->compiler, &request, &unit, error);
    *is_shared = status == TSM_OK && unit.compiled && share_out(self, members, &unit);
    self->is_refused = self->is_refused || (unit.compiled && !*is_shared);
    tsm_binary_free(&unit);
    tsm_text_free(&text);
    return status;
}

/* A namespace can change what a name means, so the first unit's last member, which has the most to
 * be changed by, is compiled alone too. That comes first, as it shows most kernels that cannot
 * share. */
static tsm_status compile_first_unit(tsm_batcher *self, batch *members, bool *is_shared,
                                     tsm_error *error) {
    const size_t last = members->count - 1;
    tsm_binary alone = {0};
    tsm_status status =
        self->toolchain->compile(self->compiler, &members->requests[last], &alone, error);
    if (status == TSM_OK && alone.compiled) {
        if (strncmp(alone.names.data, "_Z", 2) != 0)
            tsm_copy_string(self->c_name, sizeof self->c_name, alone.names.data);
        self->is_refused = !self->toolchain->identify(&members->requests[last], &alone);
        if (!self->is_refused) status = compile_together(self, members, is_shared, error);
    }
    if (*is_shared) {
        self->is_proven = tsm_hash_equal(alone.identity, members->binaries[last].identity);
        self->is_refused = !self->is_proven;
        *is_shared = self->is_proven;
    }
    tsm_binary_free(&members->binaries[last]);
    members->binaries[last] = alone;
    members->count--;
    return status;
}

static tsm_status compile_batch(tsm_batcher *self, batch *members, tsm_error *error) {
    const bool may_share = members->count > 1 && self->toolchain->identify;
    if (may_share && !tsm_hash_equal(subject_of(&members->requests[0]), self->subject))
        *self = (tsm_batcher){self->toolchain, self->compiler, subject_of(&members->requests[0])};
    bool is_shared = false;
    /* A lost unit is wasted work, so a space with many bad configurations goes without. */
    if (may_share && !self->is_refused && 4 * self->units_lost <= self->units_kept + 4) {
        if (self->is_proven)
            TSM_TRY(compile_together(self, members, &is_shared, error));
        else
            TSM_TRY(compile_first_unit(self, members, &is_shared, error));
        self->units_kept += is_shared;
        self->units_lost += !is_shared;
    }
    for (size_t i = 0; !is_shared && i < members->count; i++) {
        tsm_binary_free(&members->binaries[i]);
        TSM_TRY(self->toolchain->compile(self->compiler, &members->requests[i],
                                         &members->binaries[i], error));
    }
    return TSM_OK;
}

tsm_status tsm_batch_compile(tsm_batcher *batcher, const tsm_compile_request *requests,
                             size_t count, tsm_binary *binaries, tsm_error *error) {
    for (size_t next = 0; next < count;) {
        const uint64_t group = tsm_batch_group(&requests[next]);
        batch members = {&requests[next], &binaries[next], 1};
        for (next++; group && next < count && tsm_batch_group(&requests[next]) == group; next++)
            members.count++;
        TSM_TRY(compile_batch(batcher, &members, error));
    }
    return TSM_OK;
}

#include "tuner/exchange/c_header.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "tuner/base/file.h"
#include "tuner/base/hash.h"

enum { BYTES_PER_LINE = 24 };

typedef struct published {
    tsm_db *db;
    tsm_text bytes;
    tsm_text listing; /* a line of comment for each winner */
} published;

static bool is_identifier(const char *name) {
    if (!*name || isdigit((unsigned char)*name)) return false;
    while (isalnum((unsigned char)*name) || *name == '_') name++;
    return !*name;
}

/* Leaves nothing that could end a comment, start one, form a trigraph or join two lines. */
static void add_comment_text(tsm_text *comment, const char *before, const char *text) {
    tsm_text_add(comment, before);
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next >= ' ' && *next <= '~' && !strchr("*?\\", *next))
            tsm_text_add_bytes(comment, next, 1);
        else
            tsm_text_format(comment, "\\x%02x", *next);
    }
}

static tsm_status list_winner(void *user, const tsm_db_problem *problem, tsm_error *error) {
    published *self = user;
    const tsm_key *key = &problem->key;
    tsm_arena arena = {0};
    tsm_db_winner winner;
    const tsm_status status = tsm_db_get_winner(self->db, problem->id, &arena, &winner, error);
    if (status == TSM_OK) {
        add_comment_text(&self->listing, " * ", key->kernel);
        add_comment_text(&self->listing, " ", key->shape);
        add_comment_text(&self->listing, " on ", key->device);
        add_comment_text(&self->listing, " (", key->arch);
        add_comment_text(&self->listing, "): ", winner.config);
        tsm_text_add(&self->listing, "\n");
    }
    tsm_arena_free(&arena);
    return status == TSM_ERROR_NOT_FOUND ? TSM_OK : status;
}

static tsm_status publish_and_read(const char *database, const tsm_db_filter *filter,
                                   const char *path, published *self, tsm_error *error) {
    size_t winner_count;
    TSM_TRY(tsm_db_publish(database, filter, path, TSM_DB_FORMAT, &winner_count, error));
    TSM_TRY(tsm_file_read(path, SIZE_MAX, &self->bytes, error));
    TSM_TRY(tsm_db_open(path, TSM_DB_READ, &self->db, error));
    const tsm_status status =
        tsm_db_each_problem(self->db, &(tsm_db_filter){0}, list_winner, self, error);
    tsm_db_close(self->db);
    TSM_TRY(status);
    return tsm_text_status(&self->listing, error);
}

static tsm_status publish_to_memory(const char *database, const tsm_db_filter *filter,
                                    published *self, tsm_error *error) {
    tsm_text folder = {0}, path = {0};
    tsm_status status = tsm_temporary_folder_create(&folder, error);
    if (status == TSM_OK) {
        tsm_text_format(&path, "%s/winners.db", folder.data);
        status = tsm_text_status(&path, error);
        if (status == TSM_OK) status = publish_and_read(database, filter, path.data, self, error);
        unlink(tsm_text_string(&path));
        rmdir(folder.data);
    }
    tsm_text_free(&path);
    tsm_text_free(&folder);
    return status;
}

/* The guard holds a hash of the contents. Two different headers of one name then clash, where a
 * plain guard would hide the second. */
static void add_opening(const published *self, const char *name, tsm_text *text) {
    tsm_hash hash = {0};
    char guard[TSM_HASH_TEXT_SIZE];
    tsm_hash_add(&hash, self->bytes.data, self->bytes.length);
    tsm_hash_add_string(&hash, name);
    tsm_hash_format(hash, guard);
    tsm_text_format(text,
                    "/* Written by 'tilesmith export --format c-header'. Open it with\n *\n"
                    " *     tsm_store_open_memory(%s, sizeof %s, 0, &store, &why);\n *\n%s */\n"
                    "#ifndef TILESMITH_WINNERS_%s\n#define TILESMITH_WINNERS_%s\n\n"
                    "#ifdef __GNUC__\n__attribute__((unused))\n#endif\n"
                    "static const unsigned char %s[] = {\n",
                    name, name, tsm_text_string(&self->listing), guard, guard, name);
}

static tsm_status write_header(const published *self, const char *name,
                               const tsm_export_options *options, tsm_text *text,
                               tsm_error *error) {
    const tsm_text *bytes = &self->bytes;
    add_opening(self, name, text);
    for (size_t i = 0; i < bytes->length; i++) {
        const bool is_last = i + 1 == bytes->length;
        tsm_text_format(text, "%u,", (unsigned char)bytes->data[i]);
        if (!is_last && (i + 1) % BYTES_PER_LINE) continue;
        tsm_text_add(text, is_last ? "\n};\n\n#endif\n" : "\n");
        TSM_TRY(tsm_text_status(text, error));
        TSM_TRY(options->write(options->user, text->data, text->length, error));
        tsm_text_truncate(text, 0);
    }
    return TSM_OK;
}

tsm_status tsm_export_c_header(const char *database, const char *name,
                               const tsm_export_options *options, tsm_error *error) {
    if (!is_identifier(name))
        return tsm_fail(error, TSM_ERROR_INPUT, "the name '%.100s' is not a C identifier", name);
    published self = {0};
    tsm_text text = {0};
    tsm_status status = publish_to_memory(database, &options->filter, &self, error);
    if (status == TSM_OK) status = write_header(&self, name, options, &text, error);
    tsm_text_free(&text);
    tsm_text_free(&self.listing);
    tsm_text_free(&self.bytes);
    return status;
}

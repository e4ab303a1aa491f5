/* Opens, recognises, creates and migrates database files.
 *
 * A file is in WAL mode while it has writers, which makes a commit cheap and lets readers in. The
 * last writer turns it back to a rollback journal, the only mode that SQLite can read as it is from
 * a read-only folder. */
#include "db/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "db/checksum.h"
#include "tuner/base/clock.h"
#include "tuner/base/file.h"

enum { LOCK_WAIT_SECONDS = 120 };

/* Places in SQLite's file header. */
enum {
    HEADER_SIZE = 100,
    PAGE_BYTES = 16,
    JOURNAL_KIND = 18,
    PAGE_COUNT = 28,
    USER_VERSION = 60,
    APPLICATION_ID = 68,
    KIND_WAL = 2
};

static const char format_1[] = {
#include "db/format_1.sql.inc"
};
static const char format_2[] = {
#include "db/format_2.sql.inc"
};

tsm_db_formats tsm_db_known_formats(void) {
    static const char *const scripts[TSM_DB_FORMAT] = {format_1, format_2};
    return (tsm_db_formats){scripts, (int)TSM_COUNT(scripts)};
}

/* SQLite's own handler backs off to 100 ms, which starves a writer among many. These pauses average
 * 5 ms, and differ so that writers fall out of step. */
static int pause_for_lock(void *user, int attempts) {
    (void)user;
    usleep(500 + (unsigned)((uint64_t)(tsm_now() * 1e9) % 9000));
    return attempts < LOCK_WAIT_SECONDS * 200;
}

/* SQL's tsm_checksum(). A column hands a real that is whole back as an integer, so numbers are
 * summed by their value alone. */
static void sum_values(sqlite3_context *context, int count, sqlite3_value **values) {
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        const int type = sqlite3_value_type(values[i]);
        if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) {
            const double real = sqlite3_value_double(values[i]);
            uint64_t bits;
            memcpy(&bits, &real, sizeof bits);
            sum = tsm_checksum_word(sum, (uint64_t)sqlite3_value_int64(values[i]));
            sum = tsm_checksum_word(sum, bits);
        } else {
            const void *bytes = sqlite3_value_blob(values[i]);
            const size_t size = bytes ? (size_t)sqlite3_value_bytes(values[i]) : 0;
            sum = tsm_checksum(sum + (uint64_t)type, bytes, size);
        }
    }
    sqlite3_result_int64(context, (int64_t)sum);
}

static tsm_status connect_uri(tsm_db *db, const char *uri, int flags, tsm_error *error) {
    sqlite3_close(db->handle);
    flags |= SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_PRIVATECACHE;
    int code = sqlite3_open_v2(uri, &db->handle, flags, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_create_function(db->handle, "tsm_checksum", -1, SQLITE_UTF8, NULL,
                                       sum_values, NULL, NULL);
    if (code != SQLITE_OK) return tsm_sql_fail(db, code, error);
    sqlite3_extended_result_codes(db->handle, 1);
    sqlite3_busy_handler(db->handle, pause_for_lock, NULL);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    return TSM_OK;
}

/* Always through a URI, so that a file named ":memory:" or "file:a?b" is just a file. */
static tsm_status connect_file(tsm_db *db, const char *query, int flags, tsm_error *error) {
    tsm_text uri = {0};
    tsm_text_add(&uri, *db->path == '/' ? "file://" : "file:./");
    for (const char *next = db->path; *next; next++)
        tsm_text_format(&uri, strchr("%?#", *next) ? "%%%02x" : "%c", *next);
    tsm_text_add(&uri, query);
    tsm_status status = tsm_text_status(&uri, error);
    if (status == TSM_OK) status = connect_uri(db, uri.data, flags, error);
    tsm_text_free(&uri);
    return status;
}

static tsm_status fail_foreign(const tsm_db *db, tsm_error *error) {
    return tsm_fail(error, TSM_ERROR_INPUT, "%s is not a Tilesmith database", db->path);
}

static tsm_status check_identity(const tsm_db *db, int64_t application, int64_t format,
                                 tsm_db_formats formats, tsm_db_refusal *refusal,
                                 tsm_error *error) {
    if (application != TSM_DB_APPLICATION_ID || format < 1) return fail_foreign(db, error);
    if (format <= formats.count) return TSM_OK;
    *refusal = TSM_DB_NEWER;
    return tsm_fail(error, TSM_ERROR_INPUT,
                    "%s has format %lld, from a newer Tilesmith; version " TSM_VERSION
                    " reads formats up to %d",
                    db->path, (long long)format, formats.count);
}

static int32_t header_field(const unsigned char *header, size_t offset) {
    uint32_t field;
    memcpy(&field, header + offset, sizeof field);
    return (int32_t)be32toh(field);
}

/* SQLite misses a cut within the last page, which it reads as zeros. */
static tsm_status check_length(const tsm_db *db, const unsigned char *header, uint64_t size,
                               tsm_error *error) {
    const uint64_t page = header[PAGE_BYTES] << 8 | header[PAGE_BYTES + 1] << 16;
    const uint64_t whole = page * (uint32_t)header_field(header, PAGE_COUNT);
    if (size >= whole || size + page <= whole) return TSM_OK;
    return tsm_db_fail_damaged(db, "it is cut short", error);
}

/* Judges a file before SQLite can recover or checkpoint it, so a refused one stays untouched. */
static tsm_status check_header(const tsm_db *db, const unsigned char *header, uint64_t size,
                               tsm_db_formats formats, tsm_db_refusal *refusal, tsm_error *error) {
    if (!size && db->is_writer) return TSM_OK;
    if (!size) return tsm_fail(error, TSM_ERROR_INPUT, "the database %s is empty", db->path);
    if (size < 16 || memcmp(header, "SQLite format 3", 16) != 0) return fail_foreign(db, error);
    if (size < HEADER_SIZE) return tsm_db_fail_damaged(db, "it is cut short", error);
    return check_identity(db, header_field(header, APPLICATION_ID),
                          header_field(header, USER_VERSION), formats, refusal, error);
}

/* Reads through SQLite's descriptor: closing one of our own would drop the whole process's locks
 * on the file. */
static tsm_status read_header(tsm_db *db, unsigned char header[HEADER_SIZE], sqlite3_int64 *size,
                              tsm_error *error) {
    sqlite3_file *file = NULL;
    int code = sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (code == SQLITE_OK) code = file->pMethods->xFileSize(file, size);
    if (code == SQLITE_OK) code = file->pMethods->xRead(file, header, HEADER_SIZE, 0);
    if (code == SQLITE_OK || code == SQLITE_IOERR_SHORT_READ) return TSM_OK;
    return tsm_sql_fail(db, code, error);
}

/* 0 for a file with nothing in it yet. */
static tsm_status read_format(tsm_db *db, tsm_db_formats formats, int64_t *format,
                              tsm_db_refusal *refusal, tsm_error *error) {
    TSM_TRY(tsm_sql_integer(db, "PRAGMA user_version", TSM_SQL_NO_VALUES, format, error));
    if (!*format && db->is_writer) return TSM_OK;
    return check_identity(db, TSM_DB_APPLICATION_ID, *format, formats, refusal, error);
}

/* A failure leaves the transaction open; closing the connection rolls it back. */
static tsm_status migrate(tsm_db *db, tsm_db_formats formats, tsm_db_refusal *refusal,
                          tsm_error *error) {
    int64_t format;
    char finish[96];
    /* Only a new file takes the page size. SQLite reads a page with each system call. */
    TSM_TRY(tsm_sql_script(db, "PRAGMA page_size = 8192; BEGIN IMMEDIATE", error));
    TSM_TRY(read_format(db, formats, &format, refusal, error)); /* another may have done it */
    for (; format < formats.count; format++)
        TSM_TRY(tsm_sql_script(db, formats.scripts[format], error));
    sqlite3_snprintf(sizeof finish, finish,
                     "PRAGMA application_id = %d; PRAGMA user_version = %d; COMMIT",
                     TSM_DB_APPLICATION_ID, formats.count);
    return tsm_sql_script(db, finish, error);
}

static void forget_statements(tsm_db *db) {
    for (size_t i = 0; i < TSM_DB_STATEMENTS; i++) sqlite3_finalize(db->prepared[i].statement);
    memset(db->prepared, 0, sizeof db->prepared);
}

/* A reader must not change the file, so it migrates a private copy. */
static tsm_status switch_to_copy(tsm_db *db, tsm_error *error) {
    forget_statements(db);
    sqlite3 *original = db->handle;
    db->handle = NULL;
    tsm_status status = connect_uri(db, "", SQLITE_OPEN_READWRITE, error);
    if (status == TSM_OK) {
        sqlite3_backup *backup = sqlite3_backup_init(db->handle, "main", original, "main");
        const int code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
        sqlite3_backup_finish(backup);
        if (code != SQLITE_DONE) status = tsm_sql_fail(db, code, error);
    }
    sqlite3_close(original);
    return status;
}

/* A lookup needs nothing that format 2 adds, unless a trial shows that a winner's configuration
 * fails somewhere. So a published file, which has no trials, opens without the cost of a copy. */
static tsm_status needs_migrating(tsm_db *db, tsm_db_formats formats, int64_t *is_needed,
                                  tsm_error *error) {
    *is_needed = db->format < formats.count;
    if (db->format != 1 || !db->serves_only) return TSM_OK;
    return tsm_sql_integer(db,
                           "SELECT 1 FROM trial WHERE " TSM_SQL_IS_FAILURE " AND config IN (SELECT"
                           " config FROM winner UNION SELECT default_config FROM winner) LIMIT 1",
                           TSM_SQL_NO_VALUES, is_needed, error);
}

static tsm_status bring_up_to_date(tsm_db *db, tsm_db_formats formats, tsm_db_refusal *refusal,
                                   tsm_error *error) {
    int64_t is_needed;
    /* Most pages are read once, and a small cache spares the cost of fresh memory. The format is
     * read within the snapshot, since a writer may migrate the file at any moment. */
    if (db->serves_only) TSM_TRY(tsm_sql_script(db, "PRAGMA cache_size = -256; BEGIN", error));
    TSM_TRY(read_format(db, formats, &db->format, refusal, error));
    TSM_TRY(needs_migrating(db, formats, &is_needed, error));
    if (is_needed) {
        if (!db->is_writer) TSM_TRY(switch_to_copy(db, error));
        TSM_TRY(migrate(db, formats, refusal, error));
        db->format = formats.count;
    }
    if (db->is_writer) return TSM_OK;
    return tsm_sql_script(db, "PRAGMA query_only = 1; PRAGMA cell_size_check = 1", error);
}

static int note_log_size(void *user, sqlite3 *handle, const char *name, int pages) {
    (void)handle, (void)name;
    ((tsm_db *)user)->log_pages = pages;
    return SQLITE_OK;
}

/* A change of journal mode upgrades a read lock, for which SQLite does not wait. The hook replaces
 * SQLite's automatic checkpoints: see db/transaction.c. */
static tsm_status start_log(tsm_db *db, tsm_error *error) {
    const double deadline = tsm_now() + LOCK_WAIT_SECONDS;
    int code;
    do
        code = sqlite3_exec(db->handle,
                            "PRAGMA synchronous = NORMAL; PRAGMA journal_mode = WAL;"
                            "PRAGMA journal_size_limit = 16777216; PRAGMA user_version",
                            NULL, NULL, NULL);
    while ((code & 0xff) == SQLITE_BUSY && tsm_now() < deadline && pause_for_lock(NULL, 0));
    sqlite3_wal_hook(db->handle, note_log_size, db);
    return code == SQLITE_OK ? TSM_OK : tsm_sql_fail(db, code, error);
}

static bool may_write_beside(const char *path) {
    char folder[PATH_MAX];
    tsm_copy_string(folder, sizeof folder, path);
    return !faccessat(AT_FDCWD, dirname(folder), W_OK, AT_EACCESS);
}

/* A file in WAL mode is read through a log and a shared index beside it, and a killed writer's
 * journal must be rolled back. A reader that may write does both as a writer would, and clears up
 * if it is the last. Any other must create nothing. */
static tsm_status reconnect_reader(tsm_db *db, bool is_wal, tsm_error *error) {
    const char *path = sqlite3_db_filename(db->handle, "main");
    if (!faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) && may_write_beside(path))
        return connect_file(db, "", SQLITE_OPEN_READWRITE, error);
    if (!is_wal) return TSM_OK;
    char index[PATH_MAX];
    sqlite3_snprintf(sizeof index, index, "%s-shm", path);
    const bool has_log = tsm_file_exists(sqlite3_filename_wal(path));
    if (!has_log) return connect_file(db, "?immutable=1", SQLITE_OPEN_READONLY, error);
    if (tsm_file_exists(index)) return connect_file(db, "", SQLITE_OPEN_READONLY, error);
    /* No writer is alive. In exclusive mode SQLite builds the log's index in private memory. */
    TSM_TRY(connect_file(db, "?vfs=unix-none", SQLITE_OPEN_READONLY, error));
    sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return tsm_sql_script(db, "PRAGMA locking_mode = EXCLUSIVE", error);
}

/* SQLite reports any file that it cannot create as missing. */
static tsm_status check_folder(const tsm_db *db, tsm_error *error) {
    if (may_write_beside(db->path)) return TSM_OK;
    return tsm_fail_errno(error, "cannot create the database %s", db->path);
}

static bool has_unfinished_write(const tsm_db *db) {
    const char *path = sqlite3_db_filename(db->handle, "main");
    return tsm_file_exists(sqlite3_filename_wal(path)) ||
           tsm_file_exists(sqlite3_filename_journal(path));
}

static tsm_status open_file(tsm_db *db, tsm_db_formats formats, tsm_db_refusal *refusal,
                            tsm_error *error) {
    struct stat facts;
    unsigned char header[HEADER_SIZE] = {0};
    sqlite3_int64 size = 0;
    *refusal = TSM_DB_UNREACHABLE;
    const bool exists = !stat(db->path, &facts);
    if (!exists && (!db->is_writer || errno != ENOENT || !*db->path))
        return tsm_fail_errno(error, "cannot open the database %s", db->path);
    if (exists && !S_ISREG(facts.st_mode))
        return tsm_fail(error, TSM_ERROR_INPUT, "the database %s is not a plain file", db->path);
    if (!exists) TSM_TRY(check_folder(db, error));
    const int flags =
        db->is_writer ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    TSM_TRY(connect_file(db, "", flags, error));
    TSM_TRY(read_header(db, header, &size, error));
    if (exists && facts.st_size == 1) size = 1; /* SQLite takes such a file for an empty one */
    *refusal = TSM_DB_UNUSABLE;
    TSM_TRY(check_header(db, header, (uint64_t)size, formats, refusal, error));
    const bool is_wal = header[JOURNAL_KIND] == KIND_WAL, is_unfinished = has_unfinished_write(db);
    if (!is_unfinished) TSM_TRY(check_length(db, header, (uint64_t)size, error));
    if (db->is_writer && sqlite3_db_readonly(db->handle, "main"))
        return tsm_sql_fail(db, SQLITE_READONLY, error);
    if (!db->is_writer && (is_wal || is_unfinished)) TSM_TRY(reconnect_reader(db, is_wal, error));
    TSM_TRY(bring_up_to_date(db, formats, refusal, error));
    return db->is_writer ? start_log(db, error) : TSM_OK;
}

static tsm_status open_image(tsm_db *db, const unsigned char *image, size_t size,
                             tsm_db_formats formats, tsm_db_refusal *refusal, tsm_error *error) {
    *refusal = TSM_DB_UNUSABLE;
    if (!image) return fail_foreign(db, error);
    TSM_TRY(check_header(db, image, size, formats, refusal, error));
    TSM_TRY(check_length(db, image, size, error));
    TSM_TRY(connect_uri(db, ":memory:", SQLITE_OPEN_READWRITE, error));
    unsigned char *bytes = (unsigned char *)image;
    unsigned flags = SQLITE_DESERIALIZE_READONLY;
    if (image[JOURNAL_KIND] == KIND_WAL) { /* SQLite reads no such image, though it is whole */
        if (!(bytes = sqlite3_malloc64(size))) return tsm_fail_memory(error);
        memcpy(bytes, image, size);
        bytes[JOURNAL_KIND] = bytes[JOURNAL_KIND + 1] = 1;
        flags |= SQLITE_DESERIALIZE_FREEONCLOSE;
    }
    const int code =
        sqlite3_deserialize(db->handle, "main", bytes, (int64_t)size, (int64_t)size, flags);
    if (code != SQLITE_OK) return tsm_sql_fail(db, code, error);
    return bring_up_to_date(db, formats, refusal, error);
}

static void disconnect(tsm_db *db) {
    forget_statements(db);
    sqlite3_close(db->handle);
    free(db->path);
    free(db);
}

static tsm_status open_source(const tsm_db_source *source, tsm_db settings, tsm_db_formats formats,
                              tsm_db **opened, tsm_db_refusal *refusal, tsm_error *error) {
    *opened = NULL;
    tsm_db *db = malloc(sizeof *db);
    if (!db) return tsm_fail_memory(error);
    *db = settings;
    db->path = strdup(source->path ? source->path : "<memory>");
    tsm_status status;
    if (!db->path)
        status = tsm_fail_memory(error);
    else if (source->path)
        status = open_file(db, formats, refusal, error);
    else
        status = open_image(db, source->image, source->size, formats, refusal, error);
    if (status == TSM_OK)
        *opened = db;
    else
        disconnect(db);
    return status;
}

tsm_status tsm_db_open_as(const char *path, tsm_db_mode mode, tsm_db_formats formats, tsm_db **db,
                          tsm_error *error) {
    tsm_db_refusal refusal;
    const tsm_db settings = {.is_writer = mode == TSM_DB_WRITE};
    return open_source(&(tsm_db_source){.path = path}, settings, formats, db, &refusal, error);
}

tsm_status tsm_db_open(const char *path, tsm_db_mode mode, tsm_db **db, tsm_error *error) {
    return tsm_db_open_as(path, mode, tsm_db_known_formats(), db, error);
}

tsm_status tsm_db_open_served(const tsm_db_source *source, tsm_db **db, tsm_db_refusal *refusal,
                              tsm_error *error) {
    const tsm_db settings = {.serves_only = true};
    return open_source(source, settings, tsm_db_known_formats(), db, refusal, error);
}

void tsm_db_close(tsm_db *db) {
    if (!db) return;
    if (db->is_writer) { /* the change of mode fails, harmlessly, while others have the file open */
        sqlite3_busy_handler(db->handle, NULL, NULL);
        sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
        sqlite3_exec(db->handle, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    }
    disconnect(db);
}

/* The cost of libtilesmith's lookups beside a prepared SQLite query, and of opening a database.
 *
 *     bench_lookup FOLDER                     where it may keep its made-up databases
 *     bench_lookup FOLDER --covered           the rows for covered ranges alone
 *     bench_lookup FOLDER --beside LIBRARY    times as shares of those of another libtilesmith.so
 *
 * Times are the thread's CPU time, and medians of several rounds. */
#include <malloc.h>
#include <sqlite3.h>
#include <unistd.h>

#include "db/region.h"
#include "tests/db/sample.h"
#include "tools/bench/library.h"
#include "tuner/base/random.h"

#define KERNEL "transpose"

enum { ROUNDS = 11, PAIRS = 101, COLUMNS = 40, CODE_BYTES = 16384, SHAPES = 64, NEW_SHAPES = 4000 };
enum { CALLS = 400000 };

/* By the library that reads them, and then of four dimensions or of two. */
static const char *const paths[2][2] = {{"lookup.db", "narrow.db"}, {"lookup-1.db", "narrow-1.db"}};

/* Winners lie on a grid of m and n. Their tiles differ, so that the nearest often does not fit. */
static void make_database(const char *path, int winners, int binaries, bool own_tiles,
                          bool is_narrow) {
    static char code[CODE_BYTES];
    tsm_db *db;
    tsm_error error;
    int64_t id;
    unlink(path);
    memset(code, '.', sizeof code - 1);
    require(!tsm_db_open(path, TSM_DB_WRITE, &db, &error) && !tsm_db_begin(db, &error),
            error.message);
    for (int i = 0; i < winners; i++) {
        const int binary = (int)(i * 7919L % binaries);
        memcpy(code, (char[]){'a' + binary % 32, 'a' + binary / 32 % 32, 'a' + binary / 1024}, 3);
        const sample winner = {.kernel = KERNEL,
                               .is_narrow = is_narrow,
                               .m = 128 * (1 + i / COLUMNS),
                               .n = 256 * (1 + i % COLUMNS),
                               .tile = own_tiles ? 8 + 8 * binary : 8 << binary % 5,
                               .code = code};
        require(!sample_winner(db, winner, &id, &error), error.message);
    }
    require(!tsm_db_commit(db, &error), error.message);
    tsm_db_close(db);
}

/* Each value of n has a range over m, with the most boxes that a rule may have. */
static void make_covered_database(const char *path, bool is_narrow) {
    enum { BINARIES = 12, BOXES = 256, BOX_WIDTH = 13 };
    static const char *const names[] = {"n", "m"};
    tsm_db *db;
    tsm_error error;
    int64_t id;
    unlink(path);
    require(!tsm_db_open(path, TSM_DB_WRITE, &db, &error) && !tsm_db_begin(db, &error),
            error.message);
    for (int64_t i = 0; i < (int64_t)COLUMNS * BINARIES; i++) {
        tsm_box boxes[BOXES];
        tsm_region region = {i / BINARIES, 1, {1}, {boxes}};
        tsm_text text = {0};
        for (int64_t box = i % BINARIES; box < BOXES; box += BINARIES)
            boxes[region.box_counts[TSM_BOX_BEST]++] = (tsm_box){
                {{box * BOX_WIDTH + 1, (box + 1) * BOX_WIDTH}}, {{0, TSM_HIGHEST_ALIGNMENT}}};
        tsm_region_format(&region, names, &text);
        const sample winner = {.kernel = KERNEL,
                               .is_narrow = is_narrow,
                               .m = 2 + i % BINARIES * 2,
                               .n = 256 * (1 + i / BINARIES),
                               .tile = 8 << i % 5,
                               .region = text.data};
        require(!sample_winner(db, winner, &id, &error), error.message);
        tsm_text_free(&text);
    }
    require(!tsm_db_commit(db, &error), error.message);
    tsm_db_close(db);
}

typedef struct opened {
    tsm_store *store;
    const tsm_gpu *gpu;
} opened;

static opened open_store(const library *calls, const char *path, unsigned flags) {
    opened result;
    tsm_message why;
    require(!calls->store_open(path, flags, &result.store, &why) &&
                !calls->gpu_named(result.store, "sm_90", "Made-up GPU", 100, &result.gpu, &why),
            why.text);
    return result;
}

/* The shapes asked about, in turn. */
typedef struct workload {
    int64_t m[NEW_SHAPES], n[NEW_SHAPES];
    int count; /* a power of two, if it is repeated */
} workload;

/* `step` divides every n; 0 gives tuned shapes. */
static void make_workload(workload *work, int count, int step) {
    tsm_random random = {1};
    work->count = count;
    for (int i = 0; i < count; i++) {
        const uint64_t m = tsm_random_next(&random), n = tsm_random_next(&random);
        work->m[i] = (int64_t)(step ? 1 + m % 1600 * 2 : 128 * (1 + m % 25));
        work->n[i] = (int64_t)(step ? step * (1 + n % (10240 / step)) : 256 * (1 + n % COLUMNS));
    }
}

/* A lookup by name tells string literals by their addresses, and reads any other string. */
typedef struct way {
    unsigned flags;
    bool is_prepared, copies_strings;
    size_t dimensions;
} way;

typedef struct row {
    const workload *work;
    int calls;
    uint32_t match;
} row;

/* The library that --beside names. It reads copies of the databases in format 1. */
static library other;

static double time_round(const library *calls, way how, row asked) {
    const workload *work = asked.work;
    const int mask = asked.calls > work->count ? work->count - 1 : -1;
    const char *text[] = {KERNEL, "n", "m", "dtype", "f32", "radius"};
    char copies[TSM_COUNT(text)][16];
    for (size_t i = 0; i < TSM_COUNT(text) && how.copies_strings; i++)
        text[i] = memcpy(copies[i], text[i], strlen(text[i]) + 1);
    const opened db = open_store(calls, paths[calls == &other][how.dimensions == 2], how.flags);
    tsm_extent shape[] = {{text[1]}, {text[2]}, {text[3], 0, text[4]}, {text[5], 0}};
    const tsm_query *query;
    tsm_choice choice = {0};
    uint32_t wrong =
        calls->query_prepare(db.store, text[0], db.gpu, shape, how.dimensions, &query, NULL);
    const double start = cpu_seconds();
    for (int i = 0; i < asked.calls; i++) {
        const int64_t n = shape[0].value = work->n[i & mask],
                      m = shape[1].value = work->m[i & mask];
        if (how.is_prepared)
            calls->query_lookup(query, (int64_t[]){n, m, 0}, &choice);
        else
            calls->lookup(db.store, text[0], db.gpu, shape, how.dimensions, &choice);
        wrong |= choice.match ^ asked.match;
    }
    const double seconds = cpu_seconds() - start;
    require(!wrong, "a lookup gave the wrong kind of match");
    calls->store_close(db.store);
    return seconds * 1e9 / asked.calls;
}

static double time_lookups(way how, row asked) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        times[round] = time_round(&linked_library, how, asked);
    return median(times, ROUNDS);
}

/* The two go first in turn. */
static double share_of_others_time(way how, row asked) {
    const library *const both[] = {&linked_library, &other};
    double shares[PAIRS], times[2];
    for (int pair = 0; pair < PAIRS; pair++) {
        for (int turn = pair; turn < pair + 2; turn++)
            times[turn % 2] = time_round(both[turn % 2], how, asked);
        shares[pair] = times[0] / times[1];
    }
    return median(shares, PAIRS);
}

/* The peer at its best: exact shapes only, through the key's index, its text made beforehand, and
 * in one long transaction, so that it takes no lock. */
static double time_sqlite(const workload *work, int calls) {
    char shapes[SHAPES][64];
    double times[ROUNDS];
    sqlite3 *db;
    sqlite3_stmt *query = NULL;
    for (int i = 0; i < SHAPES; i++)
        snprintf(shapes[i], sizeof shapes[i], "dtype=f32,m=%lld,n=%lld,radius=0",
                 (long long)work->m[i], (long long)work->n[i]);
    require(
        !sqlite3_open("lookup.db", &db) && !sqlite3_exec(db, "BEGIN", NULL, NULL, NULL) &&
            !sqlite3_prepare_v2(db,
                                "SELECT config FROM problem JOIN winner ON problem_id = id WHERE"
                                " kernel = '" KERNEL "' AND shape = ? AND arch = 'sm_90'",
                                -1, &query, NULL),
        "cannot prepare the query");
    for (int round = 0; round < ROUNDS; round++) {
        const double start = cpu_seconds();
        for (int i = 0; i < calls; i++) {
            sqlite3_bind_text(query, 1, shapes[i % SHAPES], -1, SQLITE_STATIC);
            require(sqlite3_step(query) == SQLITE_ROW && sqlite3_column_text(query, 0), "no row");
            sqlite3_reset(query);
        }
        times[round] = (cpu_seconds() - start) * 1e9 / calls;
    }
    sqlite3_finalize(query);
    sqlite3_close(db);
    return median(times, ROUNDS);
}

static void report_row(const char *title, unsigned flags, const workload *work, int calls,
                       uint32_t match) {
    const way ways[] = {{flags, true, false, 4},
                        {flags, false, false, 2},
                        {flags, false, false, 4},
                        {flags, false, true, 2},
                        {flags, false, true, 4}};
    printf("%-44s", title);
    const row asked = {work, calls, match};
    for (size_t i = 0; i < TSM_COUNT(ways); i++)
        if (other.lookup)
            printf("%13.2f", share_of_others_time(ways[i], asked));
        else
            printf("%13.1f", time_lookups(ways[i], asked));
    printf("\n");
}

static void make_databases(bool own_tiles) {
    for (int is_narrow = 0; is_narrow < 2; is_narrow++) {
        const char *path = paths[0][is_narrow];
        size_t count;
        tsm_error error;
        make_database(path, 1000, 200, own_tiles, is_narrow);
        if (other.lookup)
            require(
                !tsm_db_publish(path, &(tsm_db_filter){0}, paths[1][is_narrow], 1, &count, &error),
                error.message);
    }
}

static void report_lookups(void) {
    static workload work;
    make_databases(false);
    printf("%-44s%13s%13s%13s%13s%13s\n",
           other.lookup ? "share of the other's time, by dimensions"
                        : "ns among 1,000 winners, by dimensions",
           "prepared, 4", "literals, 2", "literals, 4", "copies, 2", "copies, 4");
    make_workload(&work, SHAPES, 0);
    if (!other.lookup) printf("%-44s%13.1f\n", "SQLite query, exact", time_sqlite(&work, 10000));
    report_row("64 exact shapes in turn", 0, &work, CALLS, TSM_MATCH_EXACT);
    make_workload(&work, SHAPES, 8);
    report_row("64 nearest shapes in turn", 0, &work, CALLS, TSM_MATCH_NEAREST);
    report_row("the same, counting misses", TSM_COUNT_MISSES, &work, CALLS, TSM_MATCH_NEAREST);
    work.count = 1;
    report_row("one nearest shape again and again", 0, &work, CALLS, TSM_MATCH_NEAREST);
    make_workload(&work, NEW_SHAPES, 8);
    report_row("a new shape", 0, &work, NEW_SHAPES, TSM_MATCH_NEAREST);
    for (int i = 0; i < NEW_SHAPES; i++) work.n[i]++;
    report_row("a new shape that none of 200 binaries fits", 0, &work, NEW_SHAPES, TSM_MATCH_NONE);
    if (other.lookup) return; /* format 1 takes no winner whose tile breaks its own constraint */
    make_databases(true);
    report_row("the same, each with a tile of its own", 0, &work, NEW_SHAPES / 16, TSM_MATCH_NONE);
}

static void report_covered_lookups(void) {
    static workload work;
    make_covered_database("lookup.db", false);
    make_covered_database("narrow.db", true);
    make_workload(&work, NEW_SHAPES, 256);
    report_row("a new shape in one of 40 covered ranges", 0, &work, NEW_SHAPES / 8,
               TSM_MATCH_NEAREST);
    work.count = SHAPES;
    report_row("64 such shapes in turn", 0, &work, CALLS, TSM_MATCH_NEAREST);
}

static size_t allocated_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

/* Prints the milliseconds and the megabytes. */
static int open_once(const char *path) {
    const size_t before = allocated_bytes();
    const double start = cpu_seconds();
    const opened db = open_store(&linked_library, path, 0);
    printf("%f %f\n", (cpu_seconds() - start) * 1e3, (double)(allocated_bytes() - before) / 1e6);
    tsm_store_close(db.store);
    return 0;
}

/* Each round is a new process, which pays for fresh memory as an application does. */
static void report_opening(int winners, int binaries) {
    double times[ROUNDS], megabytes = 0;
    char command[64], line[64], *rest;
    make_database("lookup.db", winners, binaries, false, false);
    snprintf(command, sizeof command, "/proc/%d/exe --open lookup.db", (int)getpid());
    for (int round = 0; round < ROUNDS; round++) {
        FILE *child = popen(command, "r");
        require(child && fgets(line, sizeof line, child) && !pclose(child), "an opening failed");
        times[round] = strtod(line, &rest);
        megabytes = strtod(rest, NULL);
    }
    printf("opening %6d winners with %5d binaries of 16 KiB: %7.1f ms, %6.1f MB allocated\n",
           winners, binaries, median(times, ROUNDS), megabytes);
}

static void report_openings(void) {
    report_opening(1000, 50);
    report_opening(10000, 500);
    report_opening(100000, 5000);
    report_opening(10000, 10000);
}

int main(int argc, char **argv) {
    if (argc == 3 && !strcmp(argv[1], "--open")) return open_once(argv[2]);
    const bool only_covered = argc == 3 && !strcmp(argv[2], "--covered");
    const bool is_beside = argc == 4 && !strcmp(argv[2], "--beside");
    if (is_beside) other = load_library(argv[3]);
    require((argc == 2 || only_covered || is_beside) && !chdir(argv[1]),
            "usage: bench_lookup FOLDER [--covered | --beside LIBRARY]");
    if (!only_covered) report_lookups();
    if (!is_beside) report_covered_lookups();
    if (argc == 2) report_openings();
    for (int i = 0; i < 4; i++) unlink(paths[i / 2][i % 2]);
    return 0;
}

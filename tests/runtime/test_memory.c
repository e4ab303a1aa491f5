/* The library when memory runs out, and the promise that a lookup needs nothing of the system. The
 * linker sends this program's allocations, the library's among them, to the __wrap functions. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/runtime/mock_driver.h"
#include "tests/runtime/opened.h"

void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);

static long attempts, failing = -1, live;

void *__wrap_realloc(void *memory, size_t size) {
    if (attempts++ == failing) return NULL;
    live += !memory;
    return __real_realloc(memory, size);
}

void *__wrap_malloc(size_t size) {
    return __wrap_realloc(NULL, size);
}

void *__wrap_calloc(size_t count, size_t size) {
    void *memory = __wrap_malloc(count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

char *__wrap_strdup(const char *text) {
    char *copy = __wrap_malloc(strlen(text) + 1);
    return copy ? memcpy(copy, text, strlen(text) + 1) : NULL;
}

void __wrap_free(void *memory) {
    live -= memory != NULL;
    __real_free(memory);
}

static void *sqlite_allocate(int size) {
    return __wrap_malloc((size_t)size);
}

static void *sqlite_resize(void *memory, int size) {
    return __wrap_realloc(memory, (size_t)size);
}

static int sqlite_size(void *memory) {
    return (int)malloc_usable_size(memory);
}

static void route_sqlite_here(void) {
    sqlite3_mem_methods methods;
    require(!sqlite3_config(SQLITE_CONFIG_GETMALLOC, &methods));
    methods.xMalloc = sqlite_allocate;
    methods.xRealloc = sqlite_resize;
    methods.xFree = __wrap_free;
    methods.xSize = sqlite_size;
    require(!sqlite3_config(SQLITE_CONFIG_MALLOC, &methods) && !sqlite3_initialize());
}

/* Calls each function that allocates, up to the first failure. */
static tsm_result use_everything(const tsm_text *image, tsm_message *why) {
    opened db;
    tsm_result result = tsm_store_open("a.db", TSM_COUNT_MISSES, &db.store, why);
    if (!result) result = tsm_store_reload_memory(db.store, image->data, image->length, why);
    if (!result) result = tsm_gpu_named(db.store, "sm_80", NULL, 0, &db.gpu, why);
    if (!result) result = tsm_gpu_detect(db.store, 0, &db.gpu, why);
    if (!result)
        result =
            tsm_query_prepare(db.store, "scale", db.gpu, NULL, 0, &(const tsm_query *){NULL}, why);
    if (!result) {
        const tsm_choice choice = ask(db, (sample){.n = 96});
        assert_string_equal(choice.config, "LAYOUT=row,TILE=16");
        result = tsm_choice_load(&choice, NULL, why);
    }
    if (!result) result = tsm_store_save_misses(db.store, "misses.csv", why);
    tsm_store_close(db.store);
    return result;
}

static void test_each_allocation_fails_in_turn(void **state) {
    (void)state;
    const mock_state *driver = mock_load(MOCK_CUDA, 1);
    scratch_store("a.db", (sample){.n = 64, .uses_tensor_map = true});
    scratch_store("a.db", (sample){.n = 128, .tile = 4});
    scratch_store_spec("a.db", (sample){0});
    scratch_store_failure("a.db", "dtype=f32,m=1,n=256,radius=0");
    scratch_store("b.db", (sample){.n = 64, .tile = 16});
    assert_query("b.db", "PRAGMA journal_mode = WAL", "wal");
    tsm_text image = scratch_read("b.db");
    const long before = live;
    long failures = 0;
    for (failing = 0;; failing++) {
        tsm_message why = {""};
        attempts = 0;
        const tsm_result result = use_everything(&image, &why);
        if (live != before || driver->modules) fail_msg("allocation %ld: a leak", failing);
        if (result && (result != TSM_OUT_OF_MEMORY || attempts <= failing || !*why.text))
            fail_msg("allocation %ld: %s", failing, why.text);
        if (attempts <= failing) break;
        failures += result != TSM_SUCCESS;
    }
    failing = -1;
    assert_true(failures > 100);
    tsm_text_free(&image);
}

static bool look_up_variously(opened db, int first) {
    bool right = true;
    for (int n = first; n < first + 2000; n++)
        for (int i = 0; i < 2; i++) right &= !ask(db, (sample){.n = n}).match == (n % 8 != 0);
    return right;
}

static void test_a_lookup_allocates_nothing_and_makes_no_system_call(void **state) {
    (void)state;
    struct sock_filter exit_only[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL)};
    scratch_store("a.db", (sample){.n = 64});
    const opened db = open_for("a.db", "sm_90", TSM_COUNT_MISSES);
    attempts = 0;
    assert_true(look_up_variously(db, 1));
    assert_int_equal(attempts, 0);
    const pid_t child = fork();
    if (!child) {
        const struct sock_fprog filter = {TSM_COUNT(exit_only), exit_only};
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
            _exit(77);
        syscall(SYS_exit_group, !look_up_variously(db, 1000));
    }
    int outcome = -1;
    waitpid(child, &outcome, 0);
    tsm_store_close(db.store);
    if (WIFEXITED(outcome) && WEXITSTATUS(outcome) == 77) skip(); /* no seccomp here */
    assert_int_equal(outcome, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_each_allocation_fails_in_turn),
        scratch_test(test_a_lookup_allocates_nothing_and_makes_no_system_call),
    };
    route_sqlite_here();
    return cmocka_run_group_tests(tests, NULL, NULL);
}

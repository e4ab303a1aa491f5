/* What the cpu back end and a kernel that it compiled share. This is both C and C++. */
#ifndef TSM_BACKEND_CPU_INTERFACE_CUH
#define TSM_BACKEND_CPU_INTERFACE_CUH

enum { TSM_CPU_DYNAMIC_SHARED_ROOM = 256 << 10 };

/* What a thread stops for. From TSM_CPU_SHUFFLE on, it meets lanes of its own warp. */
enum tsm_cpu_operation {
    TSM_CPU_YIELD,
    TSM_CPU_TRAP,    /* `value` is the address of the reason */
    TSM_CPU_BARRIER, /* gives the number of threads whose `value` is not 0 */
    TSM_CPU_SHUFFLE,
    TSM_CPU_BALLOT,
    TSM_CPU_MATCH,
    TSM_CPU_ADD,
    TSM_CPU_MIN,
    TSM_CPU_MAX,
    TSM_CPU_AND,
    TSM_CPU_OR,
    TSM_CPU_XOR
};

struct tsm_cpu_wait {
    enum tsm_cpu_operation operation;
    int line;
    const char *file;
    unsigned long long mask; /* 0 is whichever lanes are here */
    unsigned long long value;
    unsigned source_lane;
};

struct tsm_cpu_index {
    unsigned x, y, z;
};

/* Each module has one, which the back end keeps up to date for the running thread. */
struct tsm_cpu_state {
    unsigned lanes, lane;
    struct tsm_cpu_index thread, block, block_size, grid_size;
    int returned; /* the thread has run a `return;` since it last stopped */
    void *scheduler;
    unsigned long long (*wait)(void *scheduler, const struct tsm_cpu_wait *wait);
    long long (*nanoseconds)(void);
};

struct tsm_cpu_kernel {
    void (*call)(void **arguments);
};

struct tsm_cpu_symbol {
    const volatile void *address;
    __SIZE_TYPE__ size;
};

#endif

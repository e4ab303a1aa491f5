#include "tuner/driver/cpu/fiber.h"

#include <stdint.h>

/* swapcontext makes a system call on every switch, and a kernel switches at every shuffle. */
#if defined(__x86_64__) || defined(__aarch64__)

#define FUNCTION(name) ".globl " name "\n.hidden " name "\n.type " name ", %function\n" name ":\n"

/* The frame holds the registers that a call preserves, as tsm_fiber_switch lays them out. */
#ifdef __x86_64__
struct tsm_fiber_frame {
    void (*entry)(void *); /* r15 */
    void *argument;        /* r14 */
    void *others[4];
    void (*resume)(void);
};

__asm__(".pushsection .text\n" FUNCTION("tsm_fiber_switch") /**/
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "ret\n" FUNCTION("tsm_fiber_start") /**/
        "mov %r14, %rdi; call *%r15\n"
        ".popsection");
#else
struct tsm_fiber_frame {
    void (*entry)(void *); /* x19 */
    void *argument;        /* x20 */
    void *others[9];
    void (*resume)(void); /* x30 */
    double floats[8];
};

__asm__(".pushsection .text\n.balign 4\n" FUNCTION("tsm_fiber_switch") /**/
        "stp x19, x20, [sp, -160]!; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
        "stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
        "stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]\n"
        "stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]\n"
        "ldp x25, x26, [sp, 48]; ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]\n"
        "ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]; ldp x19, x20, [sp], 160\n"
        "ret\n" FUNCTION("tsm_fiber_start") /**/
        "mov x0, x20; blr x19\n"
        ".popsection");
#endif

void tsm_fiber_start(void);

tsm_fiber tsm_fiber_create(char *stack, size_t size, void (*entry)(void *), void *argument) {
    tsm_fiber fiber = (tsm_fiber)(stack + size) - 1;
    *fiber = (struct tsm_fiber_frame){entry, argument, .resume = tsm_fiber_start};
    return fiber;
}

#else

#include <ucontext.h>

struct tsm_fiber_frame {
    ucontext_t context;
    void (*entry)(void *);
    void *argument;
};

/* makecontext passes nothing wider than an int. */
static void start(unsigned high, unsigned low) {
    const tsm_fiber fiber = (tsm_fiber)(uintptr_t)((uint64_t)high << 32 | low);
    fiber->entry(fiber->argument);
}

tsm_fiber tsm_fiber_create(char *stack, size_t size, void (*entry)(void *), void *argument) {
    tsm_fiber fiber = (tsm_fiber)(stack + size) - 1;
    const uint64_t address = (uintptr_t)fiber;
    *fiber = (struct tsm_fiber_frame){.entry = entry, .argument = argument};
    getcontext(&fiber->context);
    fiber->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size - sizeof *fiber};
    makecontext(&fiber->context, (void (*)(void))start, 2, (unsigned)(address >> 32),
                (unsigned)address);
    return fiber;
}

__attribute__((no_sanitize_address)) void tsm_fiber_switch(tsm_fiber *from, tsm_fiber to) {
    struct tsm_fiber_frame frame;
    *from = &frame;
    swapcontext(&frame.context, &to->context);
}

#endif

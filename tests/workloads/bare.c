/*
 * The program behind testdata/unwind. It has no libc, so that its recordings unwind on any x86-64
 * machine. It asks for 10 bytes in `load` three times, 200 in `grow`, and 3000 in `overflow`.
 */
#include <stddef.h>
#include <sys/syscall.h>

#include "ledger.h"

static inline __attribute__((always_inline)) void call_kernel(long number, long first, void *second,
                                                              size_t third)
{
    __asm__ volatile("syscall; nop"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third)
                     : "rcx", "r11", "memory");
}

SITE ask(void *buffer, size_t size)
{
    call_kernel(SYS_read, -1, buffer, size);
}

SITE load(void)
{
    char buffer[10];
    ask(buffer, sizeof buffer);
    STAY();
}

SITE grow(size_t size)
{
    ask(__builtin_alloca(size), size);
    STAY();
}

SITE overflow(void)
{
    char buffer[3000];
    ask(buffer, sizeof buffer);
    STAY();
}

SITE run(void)
{
    for (int i = 0; i < 3; i++)
        load();
    grow(200);
    overflow();
    call_kernel(SYS_exit, 0, NULL, 0);
}

/* No CFI covers this, as with the entry point of some dynamic linkers. */
__asm__(".globl _start\n_start: xor %ebp, %ebp\n call run\n hlt\n");

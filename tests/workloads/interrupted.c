/*
 * Writes from signal handlers and a coroutine. A leaf has its return address in a register on
 * arm64, so after a signal only the kernel's frame has it.
 * Prints "SIZE CALLERS" for each write, and whether return addresses are signed.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <ucontext.h>
#include <unistd.h>

#include "ledger.h"

static int out;
static char bytes[16];
static volatile sig_atomic_t is_spinning, is_handled;

SITE put(size_t size)
{
    if (write(out, bytes, size) < 0)
        _exit(1);
}

SITE on_alarm(int number)
{
    (void)number;
    if (is_spinning && !is_handled) {
        put((size_t)is_spinning);
        is_handled = 1;
    }
}

SITE spins_in_leaf(int size)
{
    is_spinning = size;
    while (!is_handled)
        continue;
    is_spinning = 0;
}

SITE awaits_alarm(int size, int flags)
{
    is_handled = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = flags}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 50000}, {0, 50000}}, NULL);
    spins_in_leaf(size);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

SITE on_user_signal(int number)
{
    (void)number;
    awaits_alarm(2, 0);
    STAY();
}

SITE nests_signals(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_user_signal}, NULL);
    raise(SIGUSR1);
    STAY();
}

SITE in_coroutine(void)
{
    put(4);
    STAY();
}

/* musl has no makecontext. */
SITE runs_coroutine(void)
{
#ifdef __GLIBC__
    static char stack[1 << 16];
    static ucontext_t caller, coroutine;
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, in_coroutine, 0);
    swapcontext(&caller, &coroutine);
    puts("4 in_coroutine put");
#endif
}

/* The frame record has the address as it was stored; the builtin strips the signature. */
SITE tells_of_signatures(void)
{
    const volatile uintptr_t *record = __builtin_frame_address(0);
    puts(record[1] == (uintptr_t)__builtin_return_address(0) ? "plain" : "signed");
    STAY();
}

int main(void)
{
    static char signal_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    out = open("out", O_WRONLY | O_CREAT | O_APPEND, 0600);
    awaits_alarm(1, 0);
    puts("1 main awaits_alarm spins_in_leaf on_alarm put");
    nests_signals();
    puts("2 main nests_signals on_user_signal awaits_alarm spins_in_leaf on_alarm put");
    awaits_alarm(3, SA_ONSTACK);
    puts("3 main awaits_alarm spins_in_leaf on_alarm put");
    runs_coroutine();
    tells_of_signatures();
    return 0;
}

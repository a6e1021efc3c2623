#include "util/fault_guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/memory.h"

#define BRIEF_TIME (100 * MILLISECOND)

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT};

/* A signal handler can be given no context, so these are global. */
static struct sigaction earlier_actions[COUNT_OF(faults)];
static pthread_once_t handlers_once = PTHREAD_ONCE_INIT;
static size_t zeroed_page_size; /* 0 until survive_shrinking_files. */
static _Thread_local sigjmp_buf *escape;

static void on_fault(int signal_number, siginfo_t *info, void *unused)
{
    (void)unused;
    if (escape)
        siglongjmp(*escape, 1);
    if (info->si_code == SI_TIMER)
        return;
    if (signal_number == SIGBUS && info->si_code == BUS_ADRERR && zeroed_page_size) {
        char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % zeroed_page_size;
        if (mmap(page, zeroed_page_size, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page)
            return;
    }
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &earlier_actions[i], NULL);
    raise(signal_number);
}

static void install_handlers(void)
{
    /* With the signal left unblocked, the jump need not restore the mask, which costs a syscall. */
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_NODEFER | SA_SIGINFO};
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigaction(faults[i], &action, &earlier_actions[i]);
}

bool run_guarded(void (*work)(void *context), void *context)
{
    pthread_once(&handlers_once, install_handlers);
    sigjmp_buf here;
    sigjmp_buf *outer = escape;
    if (sigsetjmp(here, 0) != 0) {
        escape = outer;
        return false;
    }
    escape = &here;
    work(context);
    escape = outer;
    return true;
}

bool run_briefly(void (*work)(void *context), void *context)
{
    pthread_once(&handlers_once, install_handlers);
    struct sigevent alarm = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGFPE};
    alarm._sigev_un._tid = gettid();
    timer_t timer;
    bool has_timer = timer_create(CLOCK_THREAD_CPUTIME_ID, &alarm, &timer) == 0;
    if (has_timer)
        timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, BRIEF_TIME}}, NULL);
    bool ok = run_guarded(work, context);
    if (has_timer)
        timer_delete(timer);
    return ok;
}

void survive_shrinking_files(void)
{
    zeroed_page_size = (size_t)sysconf(_SC_PAGESIZE);
    pthread_once(&handlers_once, install_handlers);
}

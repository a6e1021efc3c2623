/*
 * usage: conduct SCENE
 * Does what a tracer could upset, and prints what it saw. Each scene writes to the file "out".
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger.h"

enum {
    OUT = 50,
    DEPTH = 3000
};

static char *self;
static char bytes[256];
static int channel[2];

static void put(int fd, size_t size)
{
    if (write(fd, bytes, size) != (ssize_t)size)
        _exit(99);
}

static void reap(long child)
{
    int status = 0;
    waitpid((pid_t)child, &status, __WALL);
    printf("child: %s %x\n", child > 0 ? "ended" : "failed", status);
}

static void become_again(void)
{
    execl(self, self, "again", (char *)NULL);
}

SITE again(void)
{
    put(OUT, 1);
    exit(3);
}

static void in_clone(long child, size_t size)
{
    if (child == 0) {
        put(OUT, size);
        _exit(4);
    }
    reap(child);
}

SITE clones(void)
{
    in_clone(fork(), 2);
    in_clone(syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0), 4);
    struct clone_args untraced = {.flags = CLONE_UNTRACED, .exit_signal = SIGCHLD};
    in_clone(syscall(SYS_clone3, &untraced, sizeof untraced), 8);

    /* What this child opens is the parent's too. */
    struct clone_args sharing = {.flags = CLONE_FILES};
    long child = syscall(SYS_clone3, &sharing, sizeof sharing);
    if (child == 0)
        _exit(dup2(open("out", O_WRONLY | O_APPEND), OUT + 1));
    reap(child);
    put(OUT + 1, 16);

    child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork): it is the subject. */
    if (child == 0) {
        execl(self, self, "again", (char *)NULL);
        _exit(1);
    }
    reap(child);
}

static void await_sleep(pid_t tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    for (char text[256] = ""; !strstr(text, ") S "); usleep(1000)) {
        int fd = open(path, O_RDONLY);
        if (pread(fd, text, sizeof text - 1, 0) < 0)
            _exit(98);
        close(fd);
    }
}

SITE block(void)
{
    ssize_t got = read(channel[0], bytes, 1);
    printf("read: %zd %s\n", got, got < 0 ? strerror(errno) : "");
}

static void *end_the_first(void *by_exec)
{
    await_sleep(getpid());
    put(OUT, 2);
    if (by_exec)
        become_again();
    _exit(6);
}

static void block_beside(void *by_exec)
{
    pthread_t thread;
    pthread_create(&thread, NULL, end_the_first, by_exec);
    block();
}

SITE thread_execs(void)
{
    block_beside(self);
}

SITE thread_exits(void)
{
    block_beside(NULL);
}

static void poll_channel(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(poller, EPOLL_CTL_ADD, channel[0], &event);
    printf("epoll: %d\n", epoll_wait(poller, &event, 1, -1));
}

static void on_signal(int number)
{
    (void)number;
    put(OUT, 1);
}

/* The byte comes only once the signal has done whatever it does. */
static void disturb(void (*sleeper)(void), int number, void (*handler)(int), int flags)
{
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
    if (pipe(channel) != 0)
        exit(1);
    pid_t child = fork();
    if (child == 0) {
        await_sleep(getppid());
        kill(getppid(), number);
        await_sleep(getppid());
        put(channel[1], 1);
        _exit(0);
    }
    sleeper();
    reap(child);
}

SITE handled_signals(void)
{
    disturb(block, SIGUSR1, on_signal, SA_RESTART);
    disturb(block, SIGUSR1, on_signal, 0);
    disturb(poll_channel, SIGUSR1, on_signal, SA_RESTART);
}

SITE ignored_signals(void)
{
    disturb(block, SIGUSR1, SIG_IGN, 0);
    disturb(block, SIGWINCH, SIG_DFL, 0);
    disturb(poll_channel, SIGUSR1, SIG_IGN, 0);
    disturb(poll_channel, SIGCHLD, SIG_DFL, 0);
    put(OUT, 1);
}

SITE job_control(void)
{
    pid_t child = fork();
    if (child == 0) {
        raise(SIGSTOP);
        put(OUT, 1);
        block();
    }
    int status = 0;
    waitpid(child, &status, WUNTRACED);
    usleep(50000);
    printf("stopped: %x, with %ld bytes\n", status, (long)lseek(OUT, 0, SEEK_END));
    kill(child, SIGCONT);
    waitpid(child, &status, WCONTINUED);
    printf("continued: %x\n", status);
    await_sleep(child);
    kill(child, SIGKILL);
    reap(child);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
SITE descend(int depth)
{
    volatile char padding[1000];
    padding[0] = 0;
    if (depth > 1)
        descend(depth - 1);
    else
        raise(SIGUSR1);
    padding[1] = padding[0];
}

SITE deep_stack(void)
{
    static char other_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    descend(DEPTH);
    STAY();
}

static void *write_when_told(void *unused)
{
    block();
    put(OUT, 2);
    return unused;
}

SITE renames(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_when_told, NULL);
    pthread_setname_np(thread, "by_another");
    put(channel[1], 1);
    pthread_join(thread, NULL);
    pthread_setname_np(pthread_self(), "by_itself");
    put(OUT, 4);
}

/* Enough for a tracer to move this thread to its own processor. */
static void keep_tracer_busy(void)
{
    for (int i = 0; i < 50; i++)
        put(OUT, 1);
}

static int count_processors(pid_t tid)
{
    cpu_set_t cpus;
    return sched_getaffinity(tid, sizeof cpus, &cpus) == 0 ? CPU_COUNT(&cpus) : -1;
}

static atomic_int turn;

/* It makes no syscall while it waits, so that the first thread has the tracer to itself. */
static void *count_for_first_thread(void *unused)
{
    printf("a new thread: %d\n", count_processors(0));
    for (turn = 1; turn != 2;)
        continue;
    printf("another thread: %d\n", count_processors(getpid()));
    turn = 3;
    return unused;
}

SITE affinity(void)
{
    keep_tracer_busy();
    printf("itself: %d\n", count_processors(0));

    keep_tracer_busy();
    pthread_t thread;
    pthread_create(&thread, NULL, count_for_first_thread, NULL);
    while (turn != 1)
        continue;
    keep_tracer_busy();
    for (turn = 2; turn != 3;)
        continue;
    pthread_join(thread, NULL);

    cpu_set_t all, one;
    sched_getaffinity(0, sizeof all, &all);
    keep_tracer_busy();
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    keep_tracer_busy();
    printf("by its own choice: %d\n", count_processors(0));
    sched_setaffinity(0, sizeof all, &all);

    keep_tracer_busy();
    FILE *status = fopen("/proc/self/status", "r");
    keep_tracer_busy();
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strstr(line, "Cpus_allowed"))
            fputs(line, stdout);
    fclose(status);
}

int main(int argc, char **argv)
{
#define SCENE(name) \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(again),        SCENE(clones),          SCENE(thread_execs),
                  SCENE(thread_exits), SCENE(handled_signals), SCENE(ignored_signals),
                  SCENE(job_control),  SCENE(deep_stack),      SCENE(renames),
                  SCENE(affinity)};
    self = argv[0];
    setvbuf(stdout, NULL, _IONBF, 0);
    if (argc != 2 || pipe(channel) != 0)
        return 2;
    if (strcmp(argv[1], "again") != 0)
        dup2(open("out", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0600), OUT);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return 0;
}

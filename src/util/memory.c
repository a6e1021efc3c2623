#include "util/memory.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/signal_cleanup.h"

enum {
    STACK_RESERVE = 1 << 20
};

/* Any allocation may need these, so they are global. */
static atomic_int failure_status = 2;
static _Atomic(const char *) failure_consequence = "";

static rlim_t address_limit(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

void out_of_memory(void)
{
    static atomic_flag is_ending = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_ending))
        pause();
    remove_drafts();
    char cause[64] = "";
    if (address_limit() != RLIM_INFINITY)
        snprintf(cause, sizeof cause, " under `ulimit -v %llu`",
                 (unsigned long long)address_limit() >> 10);
    fprintf(stderr, "syscollapse: out of memory%s%s\n", cause, failure_consequence);
    _Exit(failure_status);
}

void on_out_of_memory(int status, const char *consequence)
{
    failure_status = status;
    failure_consequence = consequence;
}

void end_if_out_of_memory(void)
{
    if (errno != ENOMEM)
        return;
    /* malloc also sets it where only the heap cannot grow in place, and then succeeds. */
    if (address_limit() != RLIM_INFINITY)
        out_of_memory();
    require_room(HUGE_PAGES_FROM);
}

/* libdw asserts that some of its allocations succeed. */
static void take_abort(int number)
{
    (void)number;
    end_if_out_of_memory();
}

void require_room(size_t size)
{
    void *trial = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial == MAP_FAILED)
        out_of_memory();
    munmap(trial, size);
}

/* A stack that cannot grow ends the program with SIGSEGV, and with no word of why. */
__attribute__((noinline)) static void grow_stack(void)
{
    volatile char room[STACK_RESERVE];
    room[0] = 0;
    (void)room;
}

void fit_memory_limit(void)
{
    struct rlimit stack;
    if (address_limit() == RLIM_INFINITY)
        return;
    mallopt(M_ARENA_MAX, 1);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = take_abort, .sa_flags = (int)SA_RESETHAND},
              NULL);
    if (getrlimit(RLIMIT_STACK, &stack) != 0 || stack.rlim_cur / 2 < STACK_RESERVE)
        return;
    require_room(STACK_RESERVE);
    grow_stack();
}

bool has_room_to_map(uint64_t size)
{
    return size <= address_limit() / 4;
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

/* Page faults and TLB misses are much of the cost of a large table. Huge pages save most. */
static void *in_huge_pages(void *memory, size_t size)
{
    size_t into_page = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
    return memory;
}

static void *large_if_worthwhile(void *memory, size_t size)
{
    return size >= HUGE_PAGES_FROM ? in_huge_pages(memory, size) : memory;
}

void *must_malloc_huge_pages(size_t size)
{
    if (size < HUGE_PAGE_SIZE)
        return must_malloc(size);
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE_SIZE, size) != 0)
        out_of_memory();
    return in_huge_pages(memory, size);
}

void *must_malloc(size_t size)
{
    return large_if_worthwhile(checked(malloc(size ? size : 1)), size);
}

void *must_calloc(size_t count, size_t size)
{
    return large_if_worthwhile(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *must_realloc(void *memory, size_t count, size_t size)
{
    bool is_empty = !count || !size;
    return large_if_worthwhile(
        checked(reallocarray(memory, is_empty ? 1 : count, is_empty ? 1 : size)), count * size);
}

char *must_strdup(const char *text)
{
    return checked(strdup(text));
}

static size_t grown_capacity(size_t capacity, size_t needed)
{
    size_t doubled = capacity < SIZE_MAX / 2 ? capacity * 2 : needed;
    return needed > doubled ? needed : doubled;
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    *capacity = grown_capacity(*capacity, needed);
    return must_realloc(items, *capacity, item_size);
}

void *array_grow_zeroed(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    /* Unlike memset, calloc leaves the pages of a large array untouched until they are used. */
    size_t known = *capacity;
    *capacity = grown_capacity(known, needed);
    void *grown = must_calloc(*capacity, item_size);
    if (known)
        memcpy(grown, items, known * item_size);
    free(items);
    return grown;
}

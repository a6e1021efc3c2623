/* Allocation that cannot fail: running out of memory ends the program, and removes its drafts. */
#ifndef UTIL_MEMORY_H
#define UTIL_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For libraries that report their own allocation failures. */
__attribute__((noreturn)) void out_of_memory(void);

/* For those that do not: clear errno before the calls, and call this after them. */
void end_if_out_of_memory(void);

/* For those that do not even set errno: ends the program unless so much can be mapped. */
void require_room(size_t size);

/* Until this is called, the status is 2. `consequence` is borrowed, and ends the message. */
void on_out_of_memory(int status, const char *consequence);

/* Call it first. Under `ulimit -v`, it reserves room for the stack, and none for each thread's
 * heap. */
void fit_memory_limit(void);

/* False if under `ulimit -v` a mapping of that size would crowd out the heap. */
bool has_room_to_map(uint64_t size);

enum {
    HUGE_PAGE_SIZE = 2 << 20,
    /* A VM's host often has to find each anew, which only a table of this size pays back. */
    HUGE_PAGES_FROM = 16 << 20,
};

void *must_malloc(size_t size);
void *must_malloc_huge_pages(size_t size); /* Aligned to them, if it fills one. */
void *must_calloc(size_t count, size_t size);
void *must_realloc(void *memory, size_t count, size_t size);
char *must_strdup(const char *text);

/* The slow halves of RESERVE and RESERVE_ZEROED. */
void *array_grow_zeroed(void *items, size_t *capacity, size_t needed, size_t item_size);
void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define RESERVE_BY(grow, items, capacity, needed)                                  \
    ((needed) > (capacity)                                                         \
         ? (void)((items) = grow((items), &(capacity), (needed), sizeof *(items))) \
         : (void)0)

/* Makes the heap array `items` hold at least `needed` items. New items are not initialised. */
#define RESERVE(items, capacity, needed) RESERVE_BY(array_grow, items, capacity, needed)
#define RESERVE_ZEROED(items, capacity, needed) \
    RESERVE_BY(array_grow_zeroed, items, capacity, needed)

#endif

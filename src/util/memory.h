/* Allocation that cannot fail: running out of memory ends the program with status 2. */
#ifndef UTIL_MEMORY_H
#define UTIL_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For libraries that report their own allocation failures. */
_Noreturn void out_of_memory(void);

enum {
    HUGE_PAGE_SIZE = 2 << 20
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

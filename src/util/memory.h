/* Allocation that cannot fail: running out of memory ends the program with status 2. */
#ifndef UTIL_MEMORY_H
#define UTIL_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For libraries that report their own allocation failures. */
_Noreturn void out_of_memory(void);

void *must_malloc(size_t size);
void *must_calloc(size_t count, size_t size);
void *must_realloc(void *memory, size_t count, size_t size);
char *must_strdup(const char *text);

/* The slow half of RESERVE. */
void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes the heap array `items` hold at least `needed` items. New items are not initialised. */
#define RESERVE(items, capacity, needed)                                                 \
    ((needed) > (capacity)                                                               \
         ? (void)((items) = array_grow((items), &(capacity), (needed), sizeof *(items))) \
         : (void)0)

#endif

#include "util/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Noreturn void out_of_memory(void)
{
    fputs("syscollapse: out of memory\n", stderr);
    _Exit(2);
}

static void *checked(void *memory)
{
    if (!memory)
        out_of_memory();
    return memory;
}

void *must_malloc(size_t size)
{
    return checked(malloc(size ? size : 1));
}

void *must_calloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *must_realloc(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

char *must_strdup(const char *text)
{
    return checked(strdup(text));
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t doubled = *capacity < SIZE_MAX / 2 ? *capacity * 2 : needed;
    *capacity = needed > doubled ? needed : doubled;
    return must_realloc(items, *capacity, item_size);
}

#include "util/arena.h"

#include <stdlib.h>

#include "util/memory.h"

enum {
    FIRST_BLOCK_SIZE = 1 << 10,
    LARGEST_STEP = 1 << 20,
    ALIGNMENT = 8
};

struct arena_block {
    struct arena_block *next;
    size_t size;
    char data[];
};

static struct arena_block *pop(struct arena_block **list)
{
    struct arena_block *block = *list;
    *list = block->next;
    return block;
}

static void push(struct arena_block **list, struct arena_block *block)
{
    block->next = *list;
    *list = block;
}

void arena_deinit(struct arena *arena)
{
    arena_reset(arena);
    while (arena->spare)
        free(pop(&arena->spare));
}

void arena_reset(struct arena *arena)
{
    while (arena->used)
        push(&arena->spare, pop(&arena->used));
    arena->taken = 0;
    arena->total = 0;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    while (other->used) {
        push(&arena->used, pop(&other->used));
        arena->taken = arena->used->size;
    }
    arena->total += other->total;
    arena_reset(other);
}

static struct arena_block *new_block(size_t total, size_t needed)
{
    struct arena_block *block;
    size_t size = HUGE_PAGE_SIZE - sizeof *block;
    if (total >= HUGE_PAGES_FROM && needed <= size) {
        block = must_malloc_huge_pages(HUGE_PAGE_SIZE);
    } else {
        size = (total < LARGEST_STEP ? total + FIRST_BLOCK_SIZE : LARGEST_STEP) + needed;
        block = must_malloc(sizeof *block + size);
    }
    block->size = size;
    return block;
}

static void start_block(struct arena *arena, size_t needed)
{
    while (arena->spare && arena->spare->size < needed)
        free(pop(&arena->spare));
    push(&arena->used, arena->spare ? pop(&arena->spare) : new_block(arena->total, needed));
    arena->taken = 0;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->used || size > arena->used->size - arena->taken)
        start_block(arena, size);
    void *memory = arena->used->data + arena->taken;
    arena->taken += size;
    arena->total += size;
    return memory;
}

struct slice arena_copy(struct arena *arena, struct slice bytes)
{
    char *copy = arena_alloc(arena, bytes.size + 1);
    memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return (struct slice){copy, bytes.size};
}

#include "input/perfdata/blocks.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/file.h"

enum {
    MAX_HEAP_BLOCKS = 32,
    MAX_TOUCHED_BYTES = 12 << 20,
};

#define NOT_SPILLED UINT64_MAX

void blocks_init(struct blocks *blocks)
{
    *blocks = (struct blocks){.scratch_fd = -1};
}

static void free_heap_block(struct block *block)
{
    if (block)
        free(block->data);
    free(block);
}

void blocks_deinit(struct blocks *blocks)
{
    free_heap_block(blocks->spare);
    if (blocks->scratch_fd >= 0)
        close(blocks->scratch_fd);
}

static void add_mapped(struct blocks *blocks, struct block *block, char *data)
{
    block->data = data;
    block->is_mapped = true;
    block->next = blocks->mapped;
    if (block->next)
        block->next->previous = block;
    blocks->mapped = block;
}

struct block *blocks_map_file(struct blocks *blocks, int fd, size_t size)
{
    char *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return NULL;
    struct block *block = must_malloc(sizeof *block);
    *block = (struct block){.size = size, .users = 1, .scratch_offset = NOT_SPILLED};
    add_mapped(blocks, block, data);
    return block;
}

struct block *blocks_allocate(struct blocks *blocks)
{
    struct block *block = blocks->spare ? blocks->spare : must_malloc(sizeof *block);
    char *data = blocks->spare ? blocks->spare->data : must_malloc(HEAP_BLOCK_SIZE);
    *block = (struct block){.data = data, .users = 1, .scratch_offset = NOT_SPILLED};
    blocks->spare = NULL;
    blocks->heap_count++;
    return block;
}

void blocks_seal(struct blocks *blocks, struct block *block)
{
    if (blocks->heap_count <= MAX_HEAP_BLOCKS || block->users == 1)
        return;
    if (blocks->scratch_fd < 0)
        blocks->scratch_fd = open_scratch_file();

    /* Without room on disk, using more memory is better than a wrong order. */
    if (blocks->scratch_fd < 0 ||
        !write_all_at(blocks->scratch_fd, block_bytes(block), blocks->scratch_size))
        return;
    char *data = mmap(NULL, block->size, PROT_READ, MAP_SHARED, blocks->scratch_fd,
                      (off_t)blocks->scratch_size);
    if (data == MAP_FAILED)
        return;
    free(block->data);
    add_mapped(blocks, block, data);
    block->scratch_offset = blocks->scratch_size;
    blocks->scratch_size += HEAP_BLOCK_SIZE;
    blocks->heap_count--;
}

void blocks_release(struct blocks *blocks, struct block *block)
{
    if (--block->users)
        return;
    if (!block->is_mapped) {
        free_heap_block(blocks->spare);
        blocks->spare = block;
        blocks->heap_count--;
        return;
    }

    munmap(block->data, block->size);
    if (block->scratch_offset != NOT_SPILLED)
        fallocate(blocks->scratch_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)block->scratch_offset, HEAP_BLOCK_SIZE);
    *(block->previous ? &block->previous->next : &blocks->mapped) = block->next;
    if (block->next)
        block->next->previous = block->previous;
    free(block);
}

static void drop_touched_pages(struct block *block)
{
    /* A fault maps the pages around it too. */
    size_t start = block->touched_start > HUGE_PAGE_SIZE
                       ? (block->touched_start / HUGE_PAGE_SIZE - 1) * HUGE_PAGE_SIZE
                       : 0;
    size_t end = block->size - block->touched_end > HUGE_PAGE_SIZE
                     ? block->touched_end + HUGE_PAGE_SIZE
                     : block->size;
    madvise(block->data + start, end - start, MADV_DONTNEED);
    block->touched_end = 0;
}

void blocks_touch(struct blocks *blocks, struct block *block, size_t start, size_t size)
{
    if (!block->is_mapped)
        return;
    blocks->touched_bytes += size;
    if (blocks->touched_bytes > MAX_TOUCHED_BYTES) {
        for (struct block *each = blocks->mapped; each; each = each->next)
            if (each->touched_end)
                drop_touched_pages(each);
        blocks->touched_bytes = 0;
    }

    if (!block->touched_end || start < block->touched_start)
        block->touched_start = start;
    if (start + size > block->touched_end)
        block->touched_end = start + size;
}

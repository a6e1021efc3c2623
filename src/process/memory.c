#include "process/memory.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "util/ptrace_request.h"

#define NO_PAGE UINT64_MAX

void memory_begin(struct memory *memory, int32_t tid)
{
    memory->tid = tid;
    for (size_t i = 0; i < MEMORY_PAGES; i++)
        memory->starts[i] = NO_PAGE;
}

/* For containers that forbid process_vm_readv, and tracees that have become another user. */
static struct slice peek(const struct memory *memory, uint64_t address, char *room)
{
    size_t skipped = address % sizeof(long);
    if (ptrace_request(PTRACE_PEEKDATA, memory->tid, address - skipped, (uintptr_t)room) != 0)
        return SLICE("");
    return (struct slice){room + skipped, sizeof(long) - skipped};
}

/* Some of the bytes from an address on, valid until the next call. Empty if it is unreadable. */
static struct slice bytes_from(struct memory *memory, uint64_t address)
{
    size_t index = address / MEMORY_PAGE_SIZE % MEMORY_PAGES;
    size_t skipped = address % MEMORY_PAGE_SIZE;
    char *page = memory->pages[index];
    if (memory->starts[index] != address - skipped) {
        memory->starts[index] = NO_PAGE;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is the other process's. */
        struct iovec theirs = {(void *)(uintptr_t)(address - skipped), MEMORY_PAGE_SIZE};
        if (process_vm_readv(memory->tid, &(struct iovec){page, MEMORY_PAGE_SIZE}, 1, &theirs, 1,
                             0) != MEMORY_PAGE_SIZE)
            return errno == EPERM || errno == ENOSYS ? peek(memory, address, page) : SLICE("");
        memory->starts[index] = address - skipped;
    }
    return (struct slice){page + skipped, MEMORY_PAGE_SIZE - skipped};
}

bool memory_read(struct memory *memory, uint64_t address, void *into, size_t size)
{
    for (size_t done = 0; done < size;) {
        struct slice part = slice_first(bytes_from(memory, address + done), size - done);
        if (part.size == 0)
            return false;
        memcpy((char *)into + done, part.data, part.size);
        done += part.size;
    }
    return true;
}

void memory_read_string(struct memory *memory, uint64_t address, size_t limit, struct buffer *text)
{
    for (text->size = 0; text->size < limit;) {
        struct slice part =
            slice_first(bytes_from(memory, address + text->size), limit - text->size);
        if (part.size == 0) {
            text->size = 0;
            return;
        }
        const char *end = slice_find_char(part, '\0');
        buffer_add(text, end ? slice_between(part.data, end) : part);
        if (end)
            return;
    }
    buffer_add(text, SLICE("..."));
}

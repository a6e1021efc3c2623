#include "record/residency.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/number.h"

enum {
    PAGES_AT_ONCE = 1 << 14
};

static enum residency residency_of_piece(int fd, uint64_t offset, size_t size, size_t page_size)
{
    unsigned char pages[PAGES_AT_ONCE];
    void *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, (off_t)offset);
    if (bytes == MAP_FAILED)
        return RESIDENCY_UNKNOWN;
    enum residency residency = mincore(bytes, size, pages) ? RESIDENCY_UNKNOWN : RESIDENCY_WHOLE;
    munmap(bytes, size);
    for (size_t page = 0; residency == RESIDENCY_WHOLE && page * page_size < size; page++)
        residency = pages[page] & 1 ? RESIDENCY_WHOLE : RESIDENCY_PARTIAL;
    return residency;
}

enum residency residency_of(const char *path, uint64_t offset, uint64_t size)
{
    struct stat status;
    bool is_told = stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                   (status.st_uid == geteuid() || access(path, W_OK) == 0);
    int fd = is_told ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return RESIDENCY_UNKNOWN;
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t left = saturating_subtract((uint64_t)status.st_size, offset);
    left = size < left ? size : left;
    enum residency residency = RESIDENCY_WHOLE;
    while (left && residency == RESIDENCY_WHOLE) {
        size_t piece = left < PAGES_AT_ONCE * page_size ? left : PAGES_AT_ONCE * page_size;
        residency = residency_of_piece(fd, offset, piece, page_size);
        offset += piece;
        left -= piece;
    }
    close(fd);
    return residency;
}

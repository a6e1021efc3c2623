/* Whether a part of a file is in the page cache, found without bringing any of it in. */
#ifndef RECORD_RESIDENCY_H
#define RECORD_RESIDENCY_H

#include <stdint.h>

enum residency {
    RESIDENCY_UNKNOWN, /* The kernel tells only the file's owner, and those who may write it. */
    RESIDENCY_WHOLE,
    RESIDENCY_PARTIAL, /* Or none. */
};

/* `offset` is a multiple of the page size. What lies beyond the file's end does not count. */
enum residency residency_of(const char *path, uint64_t offset, uint64_t size);

#endif

/* Keeps a long run of bytes compressed until it is needed whole. A zeroed one is empty. */
#ifndef UTIL_STASH_H
#define UTIL_STASH_H

#include "util/compress.h"

struct stash {
    struct buffer tail; /* Add to this, and call stash_settle now and then. */
    struct buffer frames;
    size_t size_of_framed;
    struct compressor compressor;
};

void stash_deinit(struct stash *stash);

/* Compresses the tail, if it has grown large. */
void stash_settle(struct stash *stash);

/* All that was added. The stash is left empty, and the caller deinitialises the result. */
struct buffer stash_take(struct stash *stash);

#endif

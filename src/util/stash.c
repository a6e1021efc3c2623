#include "util/stash.h"

#include <zstd.h>

enum {
    LARGE_TAIL = 1 << 20
};

void stash_deinit(struct stash *stash)
{
    buffer_deinit(&stash->tail);
    buffer_deinit(&stash->frames);
    compressor_deinit(&stash->compressor);
    *stash = (struct stash){0};
}

void stash_settle(struct stash *stash)
{
    if (stash->tail.size < LARGE_TAIL)
        return;
    buffer_add(&stash->frames,
               compress_block(&stash->compressor, CODEC_ZSTD, buffer_slice(&stash->tail)));
    stash->size_of_framed += stash->tail.size;
    stash->tail.size = 0;
}

struct buffer stash_take(struct stash *stash)
{
    struct buffer whole = {0};
    char *room = buffer_room(&whole, stash->size_of_framed + stash->tail.size);
    whole.size = stash->size_of_framed;
    /* The frames are our own, so only memory can be lacking. */
    if (whole.size &&
        ZSTD_decompress(room, whole.size, stash->frames.data, stash->frames.size) != whole.size)
        out_of_memory();
    buffer_add(&whole, buffer_slice(&stash->tail));
    stash_deinit(stash);
    return whole;
}

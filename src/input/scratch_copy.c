#include "input/scratch_copy.h"

#include <errno.h>
#include <inttypes.h>

#include "util/file.h"

enum {
    COPY_STEP = 1 << 20
};

bool copy_to_scratch(struct stream *stream, int fd, const struct reading *reading,
                     struct error *error)
{
    struct buffer piece = {0};
    bool ok = fd >= 0;
    uint64_t size = 0;
    for (; ok && (piece.size = stream_read(stream, buffer_room(&piece, COPY_STEP), COPY_STEP));
         size += piece.size, piece.size = 0)
        ok = write_all_at(fd, buffer_slice(&piece), size);
    if (!ok)
        fail(error, "%s: cannot copy it to a scratch file in TMPDIR: %s", reading->name,
             strerror(errno));
    buffer_deinit(&piece);

    if (ok && stream_damage(stream))
        health_add_unreadable(reading->health, "%s: offset %" PRIu64 ": %s", reading->name, size,
                              stream_damage(stream));
    return ok;
}

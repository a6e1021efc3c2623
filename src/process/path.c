#include "process/path.h"

void join_path(struct slice folder, struct slice name, struct buffer *out)
{
    buffer_set(out, slice_starts(name, "/") ? SLICE("/")
                    : slice_is(folder, ".") ? SLICE("")
                                            : folder);
    while (name.size) {
        struct slice part = slice_split(&name, "/");
        if (part.size == 0 || slice_is(part, "."))
            continue;
        if (out->size && !slice_ends(buffer_slice(out), "/"))
            buffer_add_char(out, '/');
        buffer_add(out, part);
    }
    if (out->size == 0)
        buffer_add_char(out, '.');
    if (out->size > MAX_PATH_SIZE) {
        out->size = MAX_PATH_SIZE;
        buffer_add(out, SLICE("..."));
    }
}

const char *standard_stream_name(int32_t fd)
{
    static const char *const names[] = {"[stdin]", "[stdout]", "[stderr]"};
    return fd >= 0 && (size_t)fd < COUNT_OF(names) ? names[fd] : NULL;
}

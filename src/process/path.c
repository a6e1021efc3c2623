#include "process/path.h"

#include <inttypes.h>
#include <unistd.h>

static void add_part(struct buffer *path, struct slice part)
{
    if (part.size == 0 || slice_is(part, "."))
        return;
    if (path->size && !slice_ends(buffer_slice(path), "/"))
        buffer_add_char(path, '/');
    buffer_add(path, part);
}

void join_whole_path(struct slice folder, struct slice name, struct buffer *out)
{
    buffer_set(out, slice_starts(name, "/") ? SLICE("/")
                    : slice_is(folder, ".") ? SLICE("")
                                            : folder);
    while (name.size)
        add_part(out, slice_split(&name, "/"));
    if (out->size == 0)
        buffer_add_char(out, '.');
}

void join_path(struct slice folder, struct slice name, struct buffer *out)
{
    join_whole_path(folder, name, out);
    if (out->size > MAX_PATH_SIZE) {
        out->size = MAX_PATH_SIZE;
        buffer_add(out, SLICE("..."));
    }
}

enum {
    MAX_LINKS = 40 /* As in the kernel. */
};

struct resolution {
    int32_t pid;
    int links_left;
    struct buffer *out;
    struct buffer rest; /* What is still to be walked. */
};

struct buffer reachable_path(struct slice own, int32_t pid)
{
    struct buffer path = {0};
    buffer_printf(&path, "/proc/%" PRId32 "/root", pid);
    if (access(buffer_string(&path), F_OK) != 0)
        path.size = 0;
    buffer_add(&path, own);
    return path;
}

struct stat status_of_path(struct slice name, int32_t pid)
{
    struct buffer path = reachable_path(name, pid);
    struct stat status;
    if (stat(buffer_string(&path), &status) != 0)
        status = (struct stat){0};
    buffer_deinit(&path);
    return status;
}

static bool read_link(struct slice link, int32_t pid, char target[MAX_PATH_SIZE])
{
    struct buffer path = reachable_path(link, pid);
    ssize_t size = readlink(buffer_string(&path), target, MAX_PATH_SIZE - 1);
    buffer_deinit(&path);
    target[size > 0 ? size : 0] = '\0';
    return size > 0;
}

bool is_link(struct slice path, int32_t pid)
{
    char target[MAX_PATH_SIZE];
    return read_link(path, pid, target);
}

/* Returns false if the last part is no plain name: a cut one may stand for several. */
static bool go_up(struct resolution *resolution)
{
    struct buffer *out = resolution->out;
    struct slice path = buffer_slice(out);
    struct slice last = slice_basename(path);
    if (slice_is(path, "/"))
        return true;
    if (!last.size || slice_ends(last, "...") || slice_is(last, "..") ||
        (last.size == path.size && slice_starts(last, "[")))
        return false;

    char target[MAX_PATH_SIZE];
    bool follows = resolution->pid > 0 && slice_starts(path, "/") && resolution->links_left > 0 &&
                   read_link(path, resolution->pid, target);
    out->size -= last.size;
    out->size -= out->size > 1;
    if (follows) {
        struct buffer rest = {0};
        buffer_printf(&rest, "%s/../%s", target, buffer_string(&resolution->rest));
        buffer_deinit(&resolution->rest);
        resolution->rest = rest;
        resolution->links_left--;
        out->size = target[0] == '/' ? 1 : out->size;
    }
    return true;
}

void resolve_parents(struct slice path, int32_t pid, struct buffer *out)
{
    struct resolution resolution = {pid, MAX_LINKS, out, {0}};
    struct buffer part = {0};
    buffer_printf(&resolution.rest, "%.*s", (int)path.size, path.data);
    buffer_set(out, slice_starts(path, "/") ? SLICE("/") : SLICE(""));
    while (resolution.rest.size) {
        struct slice rest = buffer_slice(&resolution.rest);
        buffer_set(&part, slice_split(&rest, "/"));
        buffer_drop_front(&resolution.rest, resolution.rest.size - rest.size);
        if (!slice_is(buffer_slice(&part), "..") || !go_up(&resolution))
            add_part(out, buffer_slice(&part));
    }
    if (out->size == 0)
        buffer_add_char(out, '.');
    buffer_deinit(&part);
    buffer_deinit(&resolution.rest);
}

struct slice folder_of_file(struct slice file)
{
    const char *slash = slice_find_last_char(file, '/');
    if (!slash)
        return !file.size || slice_starts(file, "[") ? SLICE("") : SLICE(".");
    return slice_between(file.data, slash + (slash == file.data));
}

const char *standard_stream_name(int32_t fd)
{
    static const char *const names[] = {"[stdin]", "[stdout]", "[stderr]"};
    return fd >= 0 && (size_t)fd < COUNT_OF(names) ? names[fd] : NULL;
}

void name_unknown_descriptor(int32_t fd, struct buffer *out)
{
    if (standard_stream_name(fd)) {
        buffer_set(out, slice_of(standard_stream_name(fd)));
        return;
    }
    buffer_set(out, fd < 0 ? SLICE("[fd -") : SLICE("[fd "));
    buffer_add_decimal(out, (uint64_t)(fd < 0 ? -(int64_t)fd : fd));
    buffer_add_char(out, ']');
}

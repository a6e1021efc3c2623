#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/hash.h"
#include "util/number.h"

enum {
    READ_STEP = 64 << 10
};

int open_regular_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

int open_regular_file_in(int root, const char *path)
{
    if (root < 0)
        return open_regular_file(path);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int place = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (place < 0)
        return -1;
    struct buffer link = {0};
    add_link_to_descriptor(&link, place);
    int fd = open_regular_file(buffer_string(&link));
    buffer_deinit(&link);
    close(place);
    return fd;
}

void add_link_to_descriptor(struct buffer *path, int fd)
{
    buffer_printf(path, "/proc/self/fd/%d", fd);
}

void add_path_of_descriptor(struct buffer *path, int fd)
{
    struct buffer link = {0};
    add_link_to_descriptor(&link, fd);
    ssize_t size = readlink(buffer_string(&link), buffer_room(path, PATH_MAX), PATH_MAX);
    path->size += size > 0 ? (size_t)size : 0;
    buffer_deinit(&link);
}

bool read_and_close(int fd, size_t limit, struct buffer *out)
{
    if (fd < 0)
        return false;
    for (size_t done = 0; done < limit;) {
        size_t step = limit - done < READ_STEP ? limit - done : READ_STEP;
        ssize_t got = pread(fd, buffer_room(out, step), step, (off_t)done);
        if (got <= 0)
            break;
        out->size += (size_t)got;
        done += (size_t)got;
    }
    close(fd);
    return true;
}

bool read_regular_file(const char *path, size_t limit, struct buffer *out)
{
    return read_and_close(open_regular_file(path), limit, out);
}

uint64_t stamp_of(int64_t size, int64_t seconds, int64_t nanoseconds)
{
    const int64_t parts[] = {size, seconds, nanoseconds};
    return hash_bytes((struct slice){(const char *)parts, sizeof parts});
}

uint64_t file_stamp(int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return 0;
    return stamp_of(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

uint64_t resident_file_bytes(int *fd)
{
    if (*fd < 0)
        *fd = open_regular_file("/proc/self/statm");
    char text[sizeof "18446744073709551615 " * 3];
    ssize_t size = *fd < 0 ? 0 : pread(*fd, text, sizeof text, 0);
    struct slice columns = {text, size > 0 ? (size_t)size : 0};
    slice_split(&columns, " ");
    slice_split(&columns, " ");
    uint64_t pages = 0;
    take_decimal(&columns, &pages);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

int create_scratch_file(struct buffer *path)
{
    const char *folder = getenv("TMPDIR");
    buffer_printf(path, "%s/syscollapse-XXXXXX", folder && folder[0] ? folder : "/tmp");
    buffer_string(path);
    return mkostemp(path->data, O_CLOEXEC);
}

int open_scratch_file(void)
{
    struct buffer path = {0};
    int fd = create_scratch_file(&path);
    if (fd >= 0)
        unlink(path.data);
    buffer_deinit(&path);
    return fd;
}

bool write_all_at(int fd, struct slice bytes, uint64_t offset)
{
    while (bytes.size) {
        ssize_t written = pwrite(fd, bytes.data, bytes.size, (off_t)offset);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        bytes = slice_after(bytes, (size_t)written);
        offset += (uint64_t)written;
    }
    return true;
}

bool copy_contents(int from, int to)
{
    ssize_t size;
    for (off_t at = 0; (size = sendfile(to, from, &at, INT32_MAX)) > 0;)
        continue;
    return size == 0;
}

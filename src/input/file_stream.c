#include "input/file_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* The most that Linux grants by default. A larger pipe wakes both ends less often. */
enum {
    PIPE_SIZE = 1 << 20
};

enum {
    SECONDS_FOR_A_WRITER = 3
};

struct file_stream {
    struct stream stream;
    int fd;
    bool is_whole_file;
    bool awaits_writer; /* A FIFO reads as empty until one has come. */
    uint64_t done;
    uint64_t total;
    struct progress progress;
};

/* One that is silent shows only in that a read would wait. tee tells that without taking a byte. */
static bool has_writer(struct file_stream *file)
{
    file->awaits_writer = false;
    int spare[2];
    if (poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, SECONDS_FOR_A_WRITER * 1000) !=
            0 ||
        pipe2(spare, O_CLOEXEC) != 0)
        return true;
    bool is_deserted = tee(file->fd, spare[1], 1, SPLICE_F_NONBLOCK) == 0;
    close(spare[0]);
    close(spare[1]);
    return !is_deserted ||
           fail(&file->stream.damage,
                "nothing writes to this FIFO; to wait for a writer, redirect it with <");
}

static size_t fill_from_file(struct stream *stream, char *out, size_t size)
{
    struct file_stream *file = (struct file_stream *)stream;
    ssize_t got;
    if (file->awaits_writer && !has_writer(file))
        return 0;
    while ((got = read(file->fd, out, size)) < 0) {
        if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = file->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            fail(&stream->damage, "reading failed: %s", strerror(errno));
            return 0;
        }
    }
    file->done += (uint64_t)got;
    if (file->progress.update)
        file->progress.update(file->progress.context, file->done, file->total);
    return (size_t)got;
}

static void close_file(struct stream *stream)
{
    close(((struct file_stream *)stream)->fd);
}

struct stream *file_stream_create(const char *path, struct progress progress, struct error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0) {
        fail(error, "%s: %s", is_stdin ? "standard input" : path, strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    if (!is_stdin && (S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode)) && !isatty(fd)) {
        fail(error, "%s: it is a device, not a recording", path);
        close(fd);
        return NULL;
    }
    if (S_ISFIFO(status.st_mode))
        fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE);

    struct file_stream *file = must_calloc(1, sizeof *file);
    file->stream.fill = fill_from_file;
    file->stream.release = close_file;
    file->fd = fd;
    file->awaits_writer = !is_stdin && S_ISFIFO(status.st_mode);
    file->total = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    file->is_whole_file = file->total && lseek(fd, 0, SEEK_CUR) == 0;
    file->progress = progress;
    return &file->stream;
}

int mappable_descriptor(const struct stream *stream)
{
    const struct file_stream *file = (const struct file_stream *)stream;
    return stream->fill == fill_from_file && file->is_whole_file ? file->fd : -1;
}

uint64_t file_stream_position(const struct stream *stream)
{
    return ((const struct file_stream *)stream)->done - (stream->ahead.size - stream->ahead_taken);
}

void file_stream_seek(struct stream *stream, uint64_t position)
{
    struct file_stream *file = (struct file_stream *)stream;
    stream->ahead.size = stream->ahead_taken = 0;
    stream->ended = false;
    file->done = position;
    lseek(file->fd, (off_t)position, SEEK_SET);
    if (file->progress.update)
        file->progress.update(file->progress.context, file->done, file->total);
}

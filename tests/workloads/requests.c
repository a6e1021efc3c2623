/* usage: requests NAME... Each does I/O through io_uring or Linux AIO. Run it in an empty folder.
 */
#include <fcntl.h>
#include <liburing.h>
#include <linux/aio_abi.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "operations.h"

enum {
    BLOCK = 4096,
    ENTRIES = 8,
    BUFFER_GROUP = 1,
};

static _Alignas(BLOCK) char room[16 * BLOCK];
static struct io_uring ring;
static int data, other, pair[2];

#define ENTRY(prepare, entry_flags, ...)                       \
    ({                                                         \
        struct io_uring_sqe *entry_ = io_uring_get_sqe(&ring); \
        io_uring_prep_##prepare(entry_, ##__VA_ARGS__);        \
        entry_->flags |= (entry_flags);                        \
        entry_->user_data = 0;                                 \
        entry_;                                                \
    })
#define SUBMIT() checked(io_uring_submit(&ring))
#define RING_NOTE(name, result, file, offset) NOTE("io_uring:" name, result, file, "-", offset)

static int next_result(void)
{
    struct io_uring_cqe *result;
    checked(io_uring_wait_cqe(&ring, &result));
    int value = result->res;
    io_uring_cqe_seen(&ring, result);
    return value;
}

/* For results that may come in any order. */
static void skip_results(int count)
{
    while (count--)
        next_result();
}

SITE plain(void)
{
    struct iovec pieces[] = {{room, 10}, {room, 20}};
    ENTRY(write, 0, data, room, BLOCK, 0);
    ENTRY(writev, 0, other, pieces, 2, 100);
    ENTRY(nop, 0);
    SUBMIT();
    skip_results(3);
    RING_NOTE("write", BLOCK, "data", 0);
    RING_NOTE("writev", 30, "other", 100);
    ENTRY(read, 0, other, room, BLOCK, 110);
    SUBMIT();
    RING_NOTE("read", next_result(), "other", 110);
    ENTRY(read, 0, 77, room, 1, 0);
    SUBMIT();
    RING_NOTE("read", next_result(), "[fd_77]", NO_OFFSET);
    ENTRY(fsync, 0, data, 0);
    SUBMIT();
    RING_NOTE("fsync", next_result(), "data", NO_OFFSET);
}

/* The descriptors are closed, and their numbers taken by other files. */
SITE registered(void)
{
    int files[] = {dup(other), dup(data), -1};
    checked(io_uring_register_files(&ring, files, 3));
    checked(io_uring_register_buffers(&ring, &(struct iovec){room, BLOCK}, 1));
    dup2(pair[0], files[0]);
    close(files[1]);
    ENTRY(write_fixed, IOSQE_FIXED_FILE, 1, room, 200, 8, 0);
    SUBMIT();
    RING_NOTE("write_fixed", next_result(), "data", 8);
    ENTRY(write, IOSQE_FIXED_FILE, 0, room, 300, 0);
    SUBMIT();
    RING_NOTE("write", next_result(), "other", 0);
    ENTRY(openat_direct, IOSQE_IO_LINK, AT_FDCWD, "data", O_RDONLY, 0, 2);
    ENTRY(read, IOSQE_FIXED_FILE, 2, room, 50, 4);
    SUBMIT();
    RING_NOTE("openat", next_result(), "data", NO_OFFSET);
    /* When it was submitted, nothing showed that its file would have positions. */
    RING_NOTE("read", next_result(), "data", NO_OFFSET);
}

SITE linked(void)
{
    ENTRY(write, IOSQE_IO_LINK | IOSQE_CQE_SKIP_SUCCESS, data, room, 70, 0);
    ENTRY(read, 0, data, room, 60, 0);
    SUBMIT();
    RING_NOTE("write", 70, "data", 0);
    RING_NOTE("read", next_result(), "data", 0);
    ENTRY(read, IOSQE_IO_LINK | IOSQE_CQE_SKIP_SUCCESS, data, room, 60, 1 << 20);
    ENTRY(write, IOSQE_CQE_SKIP_SUCCESS, other, room, 70, 0);
    SUBMIT();
    RING_NOTE("read", next_result(), "data", 1 << 20);
    RING_NOTE("write", -ECANCELED, "other", 0);
}

SITE multishot(void)
{
    static struct msghdr message = {.msg_namelen = 16};
    ENTRY(provide_buffers, 0, room, 256, 8, BUFFER_GROUP, 0);
    SUBMIT();
    next_result();
    for (int with_message = 0; with_message < 2; with_message++) {
        const char *kind = with_message ? "io_uring:recvmsg" : "io_uring:recv";
        struct io_uring_sqe *entry =
            with_message ? ENTRY(recvmsg_multishot, IOSQE_BUFFER_SELECT, pair[0], &message, 0)
                         : ENTRY(recv_multishot, IOSQE_BUFFER_SELECT, pair[0], NULL, 0, 0);
        entry->buf_group = BUFFER_GROUP;
        entry->user_data = 7;
        SUBMIT();
        for (size_t size = 5; size <= 9; size += 4) {
            NOTE("write", write(pair[1], room, size), "[socket]", "-", NO_OFFSET);
            checked(next_result());
            NOTE(kind, size, "[socket]", "-", NO_OFFSET);
        }
        ENTRY(cancel64, 0, 7, 0);
        SUBMIT();
        skip_results(2);
        NOTE(kind, -ECANCELED, "[socket]", "-", NO_OFFSET);
    }
}

/* More results than the ring has room for. */
SITE overflowing(void)
{
    for (int i = 1; i <= 5 * ENTRIES; i++) {
        ENTRY(send, 0, pair[1], room, (size_t)i, 0)->user_data = (uint64_t)i;
        SUBMIT();
        RING_NOTE("send", i, "[socket]", NO_OFFSET);
    }
    skip_results(5 * ENTRIES);
}

SITE on_paths(void)
{
    ENTRY(mkdirat, IOSQE_IO_HARDLINK, AT_FDCWD, "sub", 0700);
    ENTRY(linkat, IOSQE_IO_HARDLINK, AT_FDCWD, "data", AT_FDCWD, "hard", 0);
    ENTRY(renameat, IOSQE_IO_HARDLINK, AT_FDCWD, "hard", AT_FDCWD, "sub/moved", 0);
    ENTRY(symlinkat, IOSQE_IO_HARDLINK, "data", AT_FDCWD, "soft");
    ENTRY(statx, IOSQE_IO_HARDLINK, AT_FDCWD, "absent", 0, 0, (void *)room);
    ENTRY(unlinkat, IOSQE_IO_HARDLINK, AT_FDCWD, "soft", 0);
    ENTRY(fallocate, 0, data, 0, 0, BLOCK);
    SUBMIT();
    RING_NOTE("mkdirat", next_result(), "sub", NO_OFFSET);
    NOTE("io_uring:linkat", next_result(), "hard", "data", NO_OFFSET);
    NOTE("io_uring:renameat", next_result(), "sub/moved", "hard", NO_OFFSET);
    RING_NOTE("symlinkat", next_result(), "soft", NO_OFFSET);
    RING_NOTE("statx", next_result(), "absent", NO_OFFSET);
    RING_NOTE("unlinkat", next_result(), "soft", NO_OFFSET);
    RING_NOTE("fallocate", next_result(), "data", NO_OFFSET);
}

SITE polled(void)
{
    io_uring_queue_exit(&ring);
    checked(io_uring_queue_init(ENTRIES, &ring, IORING_SETUP_SQPOLL));
    ENTRY(write, 0, data, room, 123, 0);
    SUBMIT();
    RING_NOTE("write", next_result(), "data", 0);
}

/* As an event loop does, which is no I/O. */
SITE idle(void)
{
    for (int i = 0; i < 20; i++) {
        ENTRY(nop, 0);
        ENTRY(timeout, 0, &(struct __kernel_timespec){0, 1}, 0, 0);
        SUBMIT();
        skip_results(2);
    }
    struct io_uring unused;
    checked(io_uring_queue_init(ENTRIES, &unused, IORING_SETUP_SQPOLL));
}

static aio_context_t aio_context(void)
{
    aio_context_t context = 0;
    checked(syscall(SYS_io_setup, ENTRIES, &context));
    return context;
}

#define IOCB(opcode, fd, buffer, size, offset)           \
    (&(struct iocb){.aio_lio_opcode = IOCB_CMD_##opcode, \
                    .aio_fildes = (uint32_t)(fd),        \
                    .aio_buf = (uintptr_t)(buffer),      \
                    .aio_nbytes = (size),                \
                    .aio_offset = (offset)})

/* The kernel takes a batch up to its first bad request. */
SITE aio(void)
{
    aio_context_t context = aio_context();
    struct iovec pieces[] = {{room, 10}, {room, 20}};
    struct iocb *batch[] = {IOCB(PWRITE, data, room, 100, 0), IOCB(PWRITEV, other, pieces, 2, 8),
                            IOCB(PREAD, data, room, 70, 0),   IOCB(FDSYNC, data, NULL, 0, 0),
                            IOCB(PREAD, 77, room, 1, 0),      IOCB(PWRITE, data, room, 9, 0)};
    struct io_event events[ENTRIES];
    long taken = syscall(SYS_io_submit, context, 6L, batch);
    checked(syscall(SYS_io_getevents, context, taken, taken, events, NULL));
    NOTE("aio:pwrite", 100, "data", "-", 0);
    NOTE("aio:pwritev", 30, "other", "-", 8);
    NOTE("aio:pread", 70, "data", "-", 0);
    NOTE("aio:fdsync", 0, "data", "-", NO_OFFSET);
    syscall(SYS_io_submit, context, 2L, batch + taken);
    NOTE("aio:pread", -errno, "[fd_77]", "-", NO_OFFSET);
}

SITE unfetched(void)
{
    checked(syscall(SYS_io_submit, aio_context(), 1L,
                    (struct iocb *[]){IOCB(PWRITE, data, room, 100, 0)}));
    STAY();
}

int main(int argc, char **argv)
{
    static const struct named_site sites[] = {NAMED(plain),     NAMED(registered),  NAMED(linked),
                                              NAMED(multishot), NAMED(overflowing), NAMED(on_paths),
                                              NAMED(polled),    NAMED(idle),        NAMED(aio),
                                              NAMED(unfetched), {NULL, NULL}};
    hold_back_ledger();
    data = (int)checked(open("data", O_RDWR | O_CREAT, 0600));
    other = (int)checked(open("other", O_RDWR | O_CREAT, 0600));
    checked(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    checked(io_uring_queue_init(ENTRIES, &ring, 0));
    return run_named(sites, argc, argv);
}

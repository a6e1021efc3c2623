#include "record/held_files.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "util/fault_guard.h"
#include "util/file.h"

enum {
    LARGEST_COPY = 2 << 20,
    SIZE_OF_ALL_COPIES = 16 << 20,
    SPARE_DESCRIPTORS = 32,
};

static int open_if_identical(const char *path, const struct binary *binary)
{
    int fd = open_regular_file(path);
    if (fd >= 0 && !is_certainly_file(fd, &binary->identity)) {
        close(fd);
        return -1;
    }
    return fd;
}

/* map_files comes last, since it takes privileges, and a lock that the process may be holding. */
static int open_mapped(const char *name, int32_t tid, const struct mapping *code)
{
    struct buffer paths[3] = {0};
    buffer_printf(&paths[0], "/proc/%" PRId32 "/root%s", tid, name);
    buffer_printf(&paths[1], "%s", name);
    buffer_printf(&paths[2], "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64, tid, code->start,
                  code->end);
    int fd = -1;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (fd < 0)
            fd = open_if_identical(buffer_string(&paths[i]), code->binary);
        buffer_deinit(&paths[i]);
    }
    return fd;
}

/* Linkers and package managers make a new file, but cp writes over the old one. -1 for no copy. */
static int copy_if_small(struct held_files *held, int fd, struct slice name)
{
    struct stat status;
    if (slice_starts(name, "/usr/") || slice_starts(name, "/lib") || fstat(fd, &status) != 0 ||
        status.st_size > LARGEST_COPY || held->copied_bytes >= SIZE_OF_ALL_COPIES)
        return -1;
    int copy = memfd_create("binary", MFD_CLOEXEC);
    if (copy >= 0 && sendfile(copy, fd, &(off_t){0}, (size_t)status.st_size) != status.st_size) {
        close(copy);
        return -1;
    }
    held->copied_bytes += (uint64_t)status.st_size;
    return copy;
}

static bool is_32_bit(int fd)
{
    char start[EI_CLASS + 1];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, ELFMAG, SELFMAG) == 0 && start[EI_CLASS] == ELFCLASS32;
}

/* A binary's file, as it was when last mapped. */
struct original {
    struct binary *latest; /* NULL until the file has been found. */
    struct held_file file;
};

/* Where there is no copy, the descriptor is the binary's too. */
static void close_unless_shared(const struct original *original)
{
    if (original->latest && original->latest->held.fd != original->file.fd)
        close(original->file.fd);
}

/*
 * It may have been written over between its mapping and now. If it is older than the recording, it
 * was not, even where a file system shows other times than the kernel keeps.
 */
static uint64_t stamp_when_mapped(const struct held_files *held, int fd,
                                  const struct binary *binary)
{
    struct stat status;
    if (binary->identity.stamp && fstat(fd, &status) == 0 && status.st_ctime >= held->start)
        return binary->identity.stamp;
    return file_stamp(fd);
}

static void hold(struct held_files *held, int32_t tid, const struct mapping *code,
                 struct binary *binary, struct original *original)
{
    struct slice name = store_string(held->binaries->store, binary->name);
    int fd = open_mapped(name.data, tid, code);
    if (fd < 0)
        return;
    held->compat_count += is_32_bit(fd);
    close_unless_shared(original);
    *original = (struct original){binary, {fd, stamp_when_mapped(held, fd, binary)}};
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd + SPARE_DESCRIPTORS > limit.rlim_cur) {
        close(fd);
        original->file.fd = -1;
    }
    int copy = original->file.fd < 0 ? -1 : copy_if_small(held, fd, name);
    if (copy >= 0 && was_written_over(original->file)) {
        close(copy);
        copy = -1;
    }
    binary->held = copy < 0 ? original->file : (struct held_file){copy, file_stamp(copy)};
}

static bool has_changed(const struct held_files *held, int32_t tid, const struct mapping *code,
                        struct held_file file)
{
    if (file.fd >= 0)
        return was_written_over(file);
    file.fd = open_mapped(store_string(held->binaries->store, code->binary->name).data, tid, code);
    bool is_other = was_written_over(file);
    if (file.fd >= 0)
        close(file.fd);
    return is_other;
}

static struct binary *examine(void *context, int32_t tid, const struct mapping *code)
{
    struct held_files *held = context;
    struct binary *binary = code->binary;
    if (binary->kind != BINARY_FILE)
        return binary;
    struct original *original = table_at(&held->originals, KEY_OF(binary->number));
    if (original->latest &&
        (binary->identity.stamp || !has_changed(held, tid, code, original->file)))
        return original->latest;

    if (original->latest) {
        struct file_identity identity = original->latest->identity;
        identity.revision++;
        binary = binaries_get(held->binaries, BINARY_FILE,
                              store_string(held->binaries->store, binary->name), &identity);
    }
    hold(held, tid, code, binary, original);
    return binary;
}

struct mapping_watcher held_files_init(struct held_files *held, struct binaries *binaries)
{
    *held = (struct held_files){.binaries = binaries, .start = time(NULL)};
    table_init(&held->originals, sizeof(struct original));
    survive_shrinking_files();
    return (struct mapping_watcher){examine, held};
}

void held_files_deinit(struct held_files *held)
{
    for (uint32_t id = 0; id < held->originals.count; id++)
        close_unless_shared(table_value(&held->originals, id));
    table_deinit(&held->originals);
    for (uint32_t number = 0; number < held->binaries->by_identity.count; number++)
        if (binary_numbered(held->binaries, number)->held.fd >= 0)
            close(binary_numbered(held->binaries, number)->held.fd);
}

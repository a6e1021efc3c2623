#include "record/held_files.h"

#include <elf.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "process/memory.h"
#include "record/procfs.h"
#include "util/clock.h"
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

struct descriptor_search {
    int32_t tid;
    const struct binary *binary;
    int fd;
};

static void try_descriptor_of(void *context, int32_t number)
{
    struct descriptor_search *search = context;
    struct buffer link = {0};
    buffer_printf(&link, "/proc/%" PRId32 "/fd/%" PRId32, search->tid, number);
    char target[sizeof "/memfd:" - 1];
    if (search->fd < 0 && readlink(buffer_string(&link), target, sizeof target) == sizeof target &&
        is_memfd(KEY_OF(target)))
        search->fd = open_if_identical(buffer_string(&link), search->binary);
    buffer_deinit(&link);
}

/* map_files comes late, since it takes privileges, and a lock that the process may be holding. */
static int open_mapped(const char *name, int32_t tid, const struct mapping *code)
{
    struct buffer paths[4] = {0};
    buffer_printf(&paths[0], "/proc/%" PRId32 "/root%s", tid, name);
    buffer_printf(&paths[1], "%s", name);
    buffer_printf(&paths[2], "/proc/%" PRId32 "/exe", tid);
    buffer_printf(&paths[3], "/proc/%" PRId32 "/map_files/%" PRIx64 "-%" PRIx64, tid, code->start,
                  code->end);
    struct descriptor_search search = {tid, code->binary, -1};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (search.fd < 0)
            search.fd = open_if_identical(buffer_string(&paths[i]), code->binary);
        buffer_deinit(&paths[i]);
    }
    if (search.fd < 0 && is_memfd(slice_of(name)))
        procfs_list(tid, "fd", try_descriptor_of, &search);
    return search.fd;
}

static bool has_elf_class(int fd, int class)
{
    char start[EI_CLASS + 1];
    return pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, ELFMAG, SELFMAG) == 0 && start[EI_CLASS] == class;
}

/* Linkers and package managers make a new file, but cp writes over the old one. -1 for no copy. */
static int copy_if_small(struct held_files *held, int fd, struct slice name)
{
    struct stat status;
    if (is_system_binary(name) || fstat(fd, &status) != 0 || status.st_size > LARGEST_COPY ||
        held->copied_bytes >= SIZE_OF_ALL_COPIES)
        return -1;
    int copy = memfd_create("binary", MFD_CLOEXEC);
    if (copy >= 0 && sendfile(copy, fd, &(off_t){0}, (size_t)status.st_size) != status.st_size) {
        close(copy);
        return -1;
    }
    held->copied_bytes += (uint64_t)status.st_size;
    return copy;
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

static int64_t nanoseconds_of(struct timespec time)
{
    return time.tv_sec * (int64_t)NANOSECONDS_PER_SECOND + time.tv_nsec;
}

/* For a report that has neither a build id nor the file's stamp, but only its own time. */
static bool has_changed_since_mapping(const struct held_files *held, const struct stat *status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t mapped =
        nanoseconds_of(now) - (int64_t)(monotonic_time() - held->machine->mapping_time);
    /* A file's deletion counts as a change too, but not as a modification. */
    return held->machine->mapping_time && nanoseconds_of(status->st_ctim) > mapped &&
           nanoseconds_of(status->st_ctim) <= nanoseconds_of(now) &&
           (status->st_nlink || nanoseconds_of(status->st_mtim) > mapped);
}

/*
 * It may have been written over between its mapping and now. If it is older than the recording, it
 * was not, even where a file system shows other times than the kernel keeps.
 */
static uint64_t stamp_when_mapped(const struct held_files *held, int fd,
                                  const struct binary *binary)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || status.st_ctime < held->start || binary->identity.build_id.size)
        return file_stamp(fd);
    if (binary->identity.stamp)
        return binary->identity.stamp;
    return has_changed_since_mapping(held, &status) ? ~file_stamp(fd) : file_stamp(fd);
}

/*
 * Before Linux 6.13, all writes within one tick of the clock leave one time. The program is held
 * meanwhile, so after this, its next write will show.
 */
static void outlast_tick_of_write(int fd)
{
    struct stat status;
    struct timespec now;
    if (fstat(fd, &status) != 0)
        return;
    do
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
    while (nanoseconds_of(now) == nanoseconds_of(status.st_mtim));
}

static void hold(struct held_files *held, int32_t tid, const struct mapping *code,
                 struct binary *binary, struct original *original)
{
    struct slice name = store_string(held->binaries->store, binary->name);
    int fd = open_mapped(name.data, tid, code);
    if (fd < 0)
        return;
    if (is_memfd(name) && !has_elf_class(fd, ELFCLASS64) && !has_elf_class(fd, ELFCLASS32)) {
        close(fd);
        return;
    }
    held->compat_count += has_elf_class(fd, ELFCLASS32);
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
    binary->root_fd = container_root(&held->containers, tid);
    binary->held = copy < 0 ? original->file : (struct held_file){copy, file_stamp(copy)};
    if (!binary->identity.build_id.size)
        outlast_tick_of_write(original->file.fd);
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

/* In a container, the map is in another /tmp, and has another pid in its name. */
static struct binary *find_perf_map(struct held_files *held, struct thread_ids thread)
{
    struct binary *map =
        binaries_get_perf_map(held->binaries, thread.pid, container_pid(&held->containers, thread));
    map->root_fd = container_root(&held->containers, thread.tid);
    return map;
}

static struct binary *examine(void *context, struct thread_ids thread, const struct mapping *code)
{
    struct held_files *held = context;
    struct binary *binary = code->binary;
    int32_t tid = thread.tid;
    if (binary->kind == BINARY_JITDUMP && binary->held.fd < 0)
        binary->held.fd =
            open_mapped(store_string(held->binaries->store, binary->name).data, tid, code);
    if (binary->kind == BINARY_JIT) {
        struct binary **map = table_at(&held->perf_maps, KEY_OF(binary->number));
        return *map ? *map : (*map = find_perf_map(held, thread));
    }
    if (binary->kind != BINARY_FILE)
        return binary;
    struct original *original = table_at(&held->originals, KEY_OF(binary->number));
    bool is_safe_copy = original->latest && binary->identity.build_id.size &&
                        original->latest->held.fd != original->file.fd;
    if (original->latest &&
        (binary->identity.stamp || is_safe_copy || !has_changed(held, tid, code, original->file)))
        return original->latest;

    /* One that was missed, and has been taken for missing, gets another chance. */
    if (original->latest || binary->times_loaded) {
        struct file_identity identity = (original->latest ? original->latest : binary)->identity;
        identity.revision++;
        binary = binaries_get(held->binaries, BINARY_FILE,
                              store_string(held->binaries->store, binary->name), &identity);
    }
    hold(held, tid, code, binary, original);
    return binary;
}

static bool has_same_code(void *context, int32_t tid, const struct mapping *code)
{
    (void)context;
    char page[MEMORY_PAGE_SIZE];
    size_t size = code->end - code->start < sizeof page ? code->end - code->start : sizeof page;
    struct byte_cursor in_file = bytes_at(code->binary->file->image, code->offset, size);
    struct memory *memory = must_malloc(sizeof *memory);
    memory_begin(memory, tid);
    bool is_same = !in_file.overrun && memory_read(memory, code->start, page, size) &&
                   memcmp(page, in_file.rest.data, size) == 0;
    free(memory);
    return is_same;
}

struct mapping_watcher held_files_init(struct held_files *held, struct machine *machine)
{
    *held = (struct held_files){
        .machine = machine, .binaries = &machine->binaries, .start = time(NULL)};
    containers_init(&held->containers);
    table_init(&held->originals, sizeof(struct original));
    table_init(&held->perf_maps, sizeof(struct binary *));
    survive_shrinking_files();
    return (struct mapping_watcher){examine, has_same_code, held};
}

void held_files_deinit(struct held_files *held)
{
    for (uint32_t id = 0; id < held->originals.count; id++)
        close_unless_shared(table_value(&held->originals, id));
    table_deinit(&held->originals);
    table_deinit(&held->perf_maps);
    containers_deinit(&held->containers);
    for (uint32_t number = 0; number < held->binaries->by_identity.count; number++)
        if (binary_numbered(held->binaries, number)->held.fd >= 0)
            close(binary_numbered(held->binaries, number)->held.fd);
}

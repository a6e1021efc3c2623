#include "stack/binary/locate.h"

#include <fcntl.h>
#include <glob.h>
#include <link.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/file.h"

enum {
    MAX_JITDUMP_SIZE = 1 << 30,
    MAX_OTHER_PERF_MAPS = 16,
    MAX_NOTES_SIZE = 64 << 10
};

/* It empties `path`. */
static int open_built_path(struct buffer *path)
{
    int fd = open_regular_file(buffer_string(path));
    buffer_deinit(path);
    return fd;
}

int open_in_recorded_root(const struct wanted_file *wanted, const char *path)
{
    if (wanted->root_fd >= 0)
        return open_regular_file_in(wanted->root_fd, path);
    int root = wanted->symfs ? open(wanted->symfs, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
    if (root < 0)
        return -1;
    int fd = open_regular_file_in(root, path);
    close(root);
    if (fd >= 0)
        return fd;
    /* A container's links stay in its root, but a user's may lead to this machine's files. */
    struct buffer whole = {0};
    buffer_printf(&whole, "%s/%s", wanted->symfs, path);
    return open_built_path(&whole);
}

int open_in_perf_cache(const struct build_id *id, const char *name)
{
    struct buffer path = {0};
    const char *folder = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    if (id->size && (folder || home)) {
        buffer_printf(&path, "%s%s", folder ? folder : home, folder ? "" : "/.debug");
        add_build_id_path(&path, id);
        buffer_printf(&path, "%s", name);
    }
    return open_built_path(&path);
}

/* Without a build id, the inode shows a rebuild; but only on the file system that was recorded. */
static bool is_other_inode(int fd, const struct file_identity *identity)
{
    struct stat status;
    if (!identity->inode || fstat(fd, &status) != 0 ||
        status.st_dev != makedev(identity->major, identity->minor))
        return false;
    long generation = 0;
    return status.st_ino != identity->inode ||
           (identity->generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
            (uint32_t)generation != (uint32_t)identity->generation);
}

bool is_file_at(const char *path, const struct file_identity *identity)
{
    int fd = open_regular_file(path);
    if (fd < 0)
        return false;
    bool is_other = is_other_inode(fd, identity);
    close(fd);
    return !is_other;
}

bool was_written_over(struct held_file held)
{
    return held.fd >= 0 && file_stamp(held.fd) != held.stamp;
}

bool is_certainly_file(int fd, const struct file_identity *identity)
{
    struct stat status;
    if (!identity->build_id.size)
        return fstat(fd, &status) == 0 && status.st_ino == identity->inode &&
               !is_other_inode(fd, identity);
    struct elf_file *file = elf_file_open(fd);
    bool fits = file && build_ids_equal(&file->build_id, &identity->build_id);
    elf_file_close(file);
    return fits;
}

/* Opens the file if it fits the identity. `has_changed` may be NULL. */
static struct elf_file *try_descriptor(int fd, const struct file_identity *identity,
                                       bool *has_changed)
{
    struct elf_file *file = elf_file_open(fd);
    bool fits =
        file && (identity->build_id.size ? build_ids_equal(&file->build_id, &identity->build_id)
                                         : !is_other_inode(fd, identity));
    if (fits)
        return file;
    if (has_changed)
        *has_changed = true;
    elf_file_close(file);
    return NULL;
}

/* As try_descriptor, but it takes over `fd`, which may be -1. */
static struct elf_file *try_opened(int fd, const struct file_identity *identity, bool *has_changed)
{
    if (fd < 0)
        return NULL;
    struct elf_file *file = try_descriptor(fd, identity, has_changed);
    close(fd);
    return file;
}

static struct elf_file *try_cache(const struct file_identity *identity, const char *name)
{
    return try_opened(open_in_perf_cache(&identity->build_id, name), identity, NULL);
}

/* For a file that was seen, but could not be kept open. */
static struct elf_file *open_again(const struct wanted_file *wanted, bool *has_changed)
{
    int fd = open_regular_file(wanted->path);
    if (fd < 0)
        return NULL;
    *has_changed =
        !is_certainly_file(fd, &wanted->identity) || file_stamp(fd) != wanted->held.stamp;
    struct elf_file *file = *has_changed ? NULL : elf_file_open(fd);
    close(fd);
    return file;
}

struct elf_file *locate_binary(const struct wanted_file *wanted, bool *has_changed)
{
    /* Files under --symfs are copies, and held ones may be, so their inodes say nothing. */
    struct file_identity identity = wanted->identity;
    if (wanted->symfs || wanted->held.fd >= 0)
        identity.inode = 0;
    *has_changed = was_written_over(wanted->held);
    if (wanted->held.fd >= 0)
        return *has_changed ? NULL : try_descriptor(wanted->held.fd, &identity, has_changed);
    if (wanted->is_live && !identity.build_id.size)
        return wanted->held.stamp ? open_again(wanted, has_changed) : NULL;

    /* The kernel marks a file that was deleted; a copy of it has its old name. */
    struct slice name = slice_of(wanted->path);
    if (wanted->symfs || identity.build_id.size)
        slice_drop_suffix(&name, " (deleted)");

    struct buffer path = {0};
    buffer_add(&path, name);
    struct elf_file *file =
        try_opened(wanted->symfs ? open_in_recorded_root(wanted, buffer_string(&path))
                                 : open_regular_file(buffer_string(&path)),
                   &identity, has_changed);
    buffer_set(&path, slice_basename(name));
    if (!file && wanted->symfs)
        file =
            try_opened(open_in_recorded_root(wanted, buffer_string(&path)), &identity, has_changed);
    buffer_deinit(&path);
    if (!file)
        file = try_cache(&identity, "/elf");
    /* In older caches, the entry is the file itself. */
    if (!file)
        file = try_cache(&identity, "");
    return file ? file
                : try_opened(debuginfod_open(wanted->servers, &identity.build_id, SERVED_BINARY,
                                             wanted->health),
                             &identity, NULL);
}

static bool is_running(const struct wanted_file *wanted, const struct build_id *running)
{
    const struct build_id *recorded = &wanted->identity.build_id;
    return recorded->size && running->size ? build_ids_equal(recorded, running)
                                           : wanted->is_same_release;
}

struct elf_file *locate_vdso(const struct wanted_file *wanted)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number. */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (header) {
        size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
        struct elf_file *file = elf_file_from_image((struct slice){(const char *)header, size});
        if (file && is_running(wanted, &file->build_id))
            return file;
        elf_file_close(file);
    }
    return try_cache(&wanted->identity, "/vdso");
}

int open_kallsyms(const struct wanted_file *wanted)
{
    struct buffer notes = {0};
    read_regular_file("/sys/kernel/notes", MAX_NOTES_SIZE, &notes);
    struct build_id running = build_id_in_notes(buffer_slice(&notes));
    buffer_deinit(&notes);
    return is_running(wanted, &running)
               ? open_regular_file("/proc/kallsyms")
               : open_in_perf_cache(&wanted->identity.build_id, "/kallsyms");
}

/* Outside a container, the file of that name is another process's. */
static int open_written_by_process(const struct wanted_file *wanted)
{
    int fd = open_in_recorded_root(wanted, wanted->path);
    return fd >= 0 || wanted->root_fd >= 0 ? fd : open_regular_file(wanted->path);
}

bool read_perf_map(const struct wanted_file *wanted, struct buffer *text)
{
    return read_and_close(open_written_by_process(wanted), MAX_SYMBOL_LIST_SIZE, text);
}

bool read_jitdump(const struct wanted_file *wanted, struct buffer *contents)
{
    int fd = wanted->held.fd >= 0 ? fcntl(wanted->held.fd, F_DUPFD_CLOEXEC, 0)
                                  : open_written_by_process(wanted);
    if (fd < 0 && wanted->symfs)
        fd = open_in_recorded_root(wanted, slice_basename(slice_of(wanted->path)).data);
    return read_and_close(fd, MAX_JITDUMP_SIZE, contents);
}

bool read_other_perf_maps(const struct wanted_file *wanted, struct buffer *text)
{
    if (!wanted->symfs)
        return false;
    struct buffer pattern = {0};
    buffer_printf(&pattern, "%s/tmp/perf-*.map", wanted->symfs);
    glob_t found = {0};
    bool ok = glob(buffer_string(&pattern), GLOB_NOESCAPE, NULL, &found) == 0 &&
              found.gl_pathc <= MAX_OTHER_PERF_MAPS;
    for (size_t i = 0; ok && i < found.gl_pathc; i++) {
        read_regular_file(found.gl_pathv[i], MAX_SYMBOL_LIST_SIZE / MAX_OTHER_PERF_MAPS, text);
        buffer_add_char(text, '\n');
    }
    globfree(&found);
    buffer_deinit(&pattern);
    return ok;
}

#include "record/containers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/procfs.h"

/* Each keeps two descriptors, and its file systems mounted. */
enum {
    MAX_HELD_ROOTS = 64
};

struct file_view {
    uint64_t mount_namespace;
    uint64_t root_device;
    uint64_t root_inode;
};

struct held_root {
    int root_fd;
    int namespace_fd; /* Without it, the mounts under the root would go with the last process. */
};

static int open_in_proc(int32_t tid, const char *name, int flags)
{
    char path[sizeof "/proc/-2147483648/ns/mnt"];
    snprintf(path, sizeof path, "/proc/%" PRId32 "/%s", tid, name);
    return open(path, flags | O_CLOEXEC);
}

static void let_go(struct held_root held)
{
    if (held.root_fd >= 0)
        close(held.root_fd);
    if (held.namespace_fd >= 0)
        close(held.namespace_fd);
}

static bool open_view(int32_t tid, struct held_root *held, struct file_view *view)
{
    *held = (struct held_root){open_in_proc(tid, "root", O_PATH),
                               open_in_proc(tid, "ns/mnt", O_RDONLY)};
    struct stat root, namespace;
    if (fstat(held->root_fd, &root) != 0 || fstat(held->namespace_fd, &namespace) != 0)
        return false;
    *view = (struct file_view){namespace.st_ino, root.st_dev, root.st_ino};
    return true;
}

void containers_init(struct containers *containers)
{
    table_init(&containers->roots, sizeof(struct held_root));
    struct held_root own;
    struct file_view view;
    containers->has_procfs = open_view(getpid(), &own, &view) && procfs_is_ours();
    if (containers->has_procfs)
        *(struct held_root *)table_at(&containers->roots, KEY_OF(view)) =
            (struct held_root){-1, -1};
    let_go(own);
}

void containers_deinit(struct containers *containers)
{
    for (uint32_t id = 0; id < containers->roots.count; id++)
        let_go(*(struct held_root *)table_value(&containers->roots, id));
    table_deinit(&containers->roots);
}

int container_root(struct containers *containers, int32_t tid)
{
    struct held_root held = {-1, -1};
    struct file_view view;
    bool is_open = containers->has_procfs && open_view(tid, &held, &view);
    const struct held_root *known = is_open ? table_get(&containers->roots, KEY_OF(view)) : NULL;
    if (is_open && !known && containers->roots.count <= MAX_HELD_ROOTS) {
        *(struct held_root *)table_at(&containers->roots, KEY_OF(view)) = held;
        return held.root_fd;
    }
    let_go(held);
    return known ? known->root_fd : -1;
}

int32_t container_pid(const struct containers *containers, struct thread_ids thread)
{
    int32_t innermost = thread.pid;
    for (int level = 1; containers->has_procfs; level++) {
        int64_t pid = procfs_status(thread.tid, "NStgid", level, 10);
        if (pid <= 0)
            break;
        innermost = (int32_t)pid;
    }
    return innermost;
}

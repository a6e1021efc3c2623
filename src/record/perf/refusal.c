#include "record/perf/refusal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <mntent.h>
#include <unistd.h>

#include "record/privileges.h"
#include "util/file.h"

#define USUAL_TRACEFS "/sys/kernel/tracing"

enum {
    PARANOIA_FOR_ADMINS = 3
};

/* Returns 0 if its events can be read, or else an errno. */
static int try_tracefs(struct buffer *folder, const char *path, const char *inside)
{
    folder->size = 0;
    buffer_printf(folder, "%s%s", path, inside);
    size_t size = folder->size;
    buffer_add(folder, SLICE("/events/raw_syscalls/sys_enter/format"));
    int fd = open(buffer_string(folder), O_RDONLY | O_CLOEXEC);
    int cause = fd < 0 ? errno : 0;
    if (fd >= 0)
        close(fd);
    folder->size = size;
    return cause;
}

static bool explain_tracefs(const char *folder, int cause, struct error *error)
{
    if (cause == ENOENT)
        return fail(error,
                    "%s has no raw_syscalls events; use a kernel built with syscall tracepoints",
                    folder);
    return fail(error,
                "cannot read the tracepoints in %s: %s; run it as root (sudo syscollapse record "
                "...), or open them to your group: sudo mount -o remount,mode=750,gid=%u %s",
                folder, strerror(cause), (unsigned)getgid(), folder);
}

bool find_tracefs(struct buffer *folder, struct error *error)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    if (!mounts)
        return fail(error, "cannot read /proc: %s; mount it: sudo mount -t proc proc /proc",
                    strerror(errno));

    fail(error, "tracefs is not mounted; mount it: sudo mount -t tracefs tracefs " USUAL_TRACEFS
                " (for a container, pass -v " USUAL_TRACEFS ":" USUAL_TRACEFS ")");
    int cause = ENOENT;
    for (const struct mntent *mount; cause && (mount = getmntent(mounts));) {
        if (strcmp(mount->mnt_type, "debugfs") == 0)
            cause = try_tracefs(folder, mount->mnt_dir, "/tracing");
        else if (strcmp(mount->mnt_type, "tracefs") == 0 &&
                 (cause = try_tracefs(folder, mount->mnt_dir, "")))
            explain_tracefs(mount->mnt_dir, cause, error);
    }
    endmntent(mounts);
    return cause == 0;
}

bool explain_perf_refusal(int cause, struct error *error)
{
    if (cause == EMFILE)
        return fail(error, "perf_event_open: %s; raise `ulimit -Hn`", strerror(cause));
    if (cause != EACCES && cause != EPERM)
        return fail(
            error,
            "perf_event_open: %s; recording needs Linux 4.1 or later, built with perf events",
            strerror(cause));
    /* Debian and Ubuntu add levels at which CAP_PERFMON does not count. */
    int paranoia = kernel_setting("/proc/sys/kernel/perf_event_paranoid", 0);
    if (paranoia >= PARANOIA_FOR_ADMINS && !has_capability(CAP_SYS_ADMIN))
        return fail(error,
                    "no permission to record tracepoints (kernel.perf_event_paranoid is %d); that "
                    "takes CAP_SYS_ADMIN, so run it as root (sudo syscollapse record ...), or let "
                    "CAP_PERFMON count: sudo sysctl kernel.perf_event_paranoid=2",
                    paranoia);
    if (has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN))
        return fail(error,
                    "perf is forbidden in spite of the capabilities (perf_event_open: %s); they do "
                    "not count in a user namespace, and seccomp or a security module may refuse it",
                    strerror(cause));
    struct error refusal;
    fail(&refusal, "no permission to record tracepoints (perf_event_open: %s)", strerror(cause));
    return fail_for_privileges(error, refusal.message, "cap_perfmon,cap_ipc_lock,cap_sys_nice",
                               "--cap-add PERFMON");
}

bool tracepoints_copy_names(struct error *error)
{
    enum {
        LONGEST_FORMAT = 1 << 16
    };
    struct buffer path = {0};
    struct buffer format = {0};
    if (find_tracefs(&path, &(struct error){0})) {
        buffer_add(&path, SLICE("/events/syscalls/sys_enter_openat/format"));
        read_regular_file(buffer_string(&path), LONGEST_FORMAT, &format);
    }
    bool ok = slice_find(buffer_slice(&format), "__filename_val");
    buffer_deinit(&path);
    buffer_deinit(&format);
    return ok || fail(error, "perf cannot name files before Linux 6.19; most will read [fd N], "
                             "unless you record with --backend bpf or ptrace");
}

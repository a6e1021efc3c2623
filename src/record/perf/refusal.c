#include "record/perf/refusal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <unistd.h>

#define USUAL_TRACEFS "/sys/kernel/tracing"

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
    if (geteuid() == 0)
        return fail(error,
                    "no permission to record tracepoints (perf_event_open: %s); this takes "
                    "CAP_PERFMON, so start the container with --cap-add PERFMON",
                    strerror(cause));

    char program[PATH_MAX] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        program[0] = '\0';
    return fail(error,
                "no permission to record tracepoints (perf_event_open: %s); run it as root (sudo "
                "syscollapse record ...), or give it the capabilities: sudo setcap "
                "cap_perfmon,cap_ipc_lock,cap_sys_nice=ep %s",
                strerror(cause), program[0] ? program : "syscollapse");
}

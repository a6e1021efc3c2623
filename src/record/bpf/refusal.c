#include "record/bpf/refusal.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "record/privileges.h"
#include "util/slice.h"

bool bpf_may_be_allowed(struct error *error)
{
    if (!has_capability(CAP_SYS_ADMIN) && !(has_capability(CAP_BPF) && has_capability(CAP_PERFMON)))
        return fail_for_privileges(error, "eBPF takes root, or CAP_BPF and CAP_PERFMON",
                                   "cap_bpf,cap_perfmon,cap_sys_nice",
                                   "--cap-add BPF --cap-add PERFMON");
    return access(KERNEL_TYPES, R_OK) == 0 ||
           fail(error,
                "eBPF needs " KERNEL_TYPES " (%s); mount sysfs on /sys, and use a kernel built "
                "with CONFIG_DEBUG_INFO_BTF",
                strerror(errno));
}

/* The line before its statistics. */
static struct slice verdict_in(const char *log)
{
    struct slice verdict = SLICE("");
    for (struct slice rest = slice_of(log); rest.size && !slice_starts(rest, "processed ");)
        verdict = slice_split(&rest, "\n");
    return verdict;
}

bool explain_bpf_refusal(int cause, const char *log, struct error *error)
{
    struct slice verdict = verdict_in(log);
    if (cause == EPERM && !verdict.size)
        return fail(error,
                    "eBPF is forbidden in spite of the capabilities (bpf: %s); they do not count "
                    "in a user namespace, and seccomp or a security module may refuse it",
                    strerror(cause));
    if (cause == ENOMEM)
        return fail(error, "eBPF got no memory for its buffers; give a smaller --buffer-size");
    struct utsname system = {0};
    uname(&system);
    verdict = verdict.size ? verdict : slice_of(strerror(cause));
    return fail(error,
                "Linux %s refused the eBPF program (%.*s); it needs 6.1 or later, built with "
                "CONFIG_BPF_EVENTS, and not locked down",
                system.release, (int)verdict.size, verdict.data);
}

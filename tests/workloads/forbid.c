/*
 * usage: forbid SYSCALL[!],... COMMAND...
 * Runs a command for which these syscalls fail, as under a container's profile; with !, by SIGSYS.
 */
#include <errno.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    for (char *name; (name = strsep(&argv[1], ","));) {
        uint32_t action = strchr(name, '!') ? SCMP_ACT_TRAP : SCMP_ACT_ERRNO(EPERM);
        seccomp_rule_add(filter, action, seccomp_syscall_resolve_name(strsep(&name, "!")), 0);
    }
    if (seccomp_load(filter) == 0)
        execvp(argv[2], argv + 2);
    return 2;
}

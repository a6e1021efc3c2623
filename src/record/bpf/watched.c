#include "record/bpf/watched.h"

#include <sys/syscall.h>

#include "model/syscall.h"
#include "util/memory.h"

/* Those that the syscall table does not have. A folder that is removed frees its address. */
static const struct {
    int number;
    enum call_action action;
} others[] = {
    {SYS_mmap, ACTION_MAP},
    {SYS_mprotect, ACTION_PROTECT},
    {SYS_pkey_mprotect, ACTION_PROTECT},
    {SYS_mremap, ACTION_REMAP},
    {SYS_renameat, ACTION_RENAME},
    {SYS_renameat2, ACTION_RENAME},
    {SYS_unlinkat, ACTION_RENAME},
    {SYS_mount, ACTION_RENAME},
    {SYS_move_mount, ACTION_RENAME},
#ifdef SYS_rename
    {SYS_rename, ACTION_RENAME},
    {SYS_rmdir, ACTION_RENAME},
#endif
};

static enum call_action action_of(const struct syscall *syscall)
{
    switch (syscall->effect) {
    case EFFECT_NONE:
        return ACTION_IO;
    case EFFECT_OPEN:
        return ACTION_OPEN;
    case EFFECT_CHDIR:
        return ACTION_CHDIR;
    case EFFECT_EXEC:
        return ACTION_EXEC;
    default:
        return ACTION_NONE;
    }
}

static enum size_form size_form_of(const struct syscall *syscall)
{
    if (syscall->size_arg != HIDDEN_ARG)
        return syscall->size_arg == NO_ARG ? SIZE_ABSENT : SIZE_IN_ARG;
    if (!syscall->is_for_sockets)
        return SIZE_IN_VECTOR;
    return syscall_returns_messages(syscall) ? SIZE_IN_MESSAGES : SIZE_IN_MESSAGE;
}

void list_watched_calls(struct watched_call watched[SYSCALL_NUMBER_LIMIT])
{
    for (const struct syscall *syscall = syscalls; syscall < syscalls + syscall_count; syscall++) {
        int number = syscall->numbers[host_syscall_abi()];
        if (number >= 0)
            watched[number] = (struct watched_call){
                .action = (uint8_t)action_of(syscall),
                .syscall = (uint8_t)syscall_index(syscall),
                .descriptor_arg = syscall_descriptor_arg(syscall),
                .source_arg =
                    (int8_t)(syscall->family == FAMILY_COPY ? syscall->source_arg : NO_ARG),
                .size_form = (uint8_t)size_form_of(syscall),
                .size_arg = syscall->size_arg,
            };
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        watched[others[i].number].action = (uint8_t)others[i].action;
}

#include "record/bpf/watched.h"

#include <sys/syscall.h>

_Static_assert((int)USES_POSITION == (int)AT_POSITION && SYSCALL_LIMIT <= UINT8_MAX,
               "protocol.h depends on both");

/* Those that have no record of their own. */
static const struct {
    int number;
    enum call_action action;
    enum channel channel; /* That needs it. */
} others[] = {
    {SYS_mmap, ACTION_MAP, VIA_SYSCALL},
    {SYS_mprotect, ACTION_PROTECT, VIA_SYSCALL},
    {SYS_pkey_mprotect, ACTION_PROTECT, VIA_SYSCALL},
    {SYS_mremap, ACTION_REMAP, VIA_SYSCALL},
    {SYS_exit_group, ACTION_EXIT, VIA_SYSCALL},
    {SYS_connect, ACTION_CONNECT, VIA_SYSCALL},
    {SYS_accept, ACTION_ACCEPT, VIA_SYSCALL},
    {SYS_accept4, ACTION_ACCEPT, VIA_SYSCALL},
    {SYS_mount, ACTION_WATCH, VIA_SYSCALL},
    {SYS_move_mount, ACTION_WATCH, VIA_SYSCALL},
    {SYS_io_uring_enter, ACTION_RING_ENTER, VIA_IO_URING},
    {SYS_io_submit, ACTION_AIO_SUBMIT, VIA_AIO},
    {SYS_io_getevents, ACTION_AIO_REAP, VIA_AIO},
    {SYS_io_pgetevents, ACTION_AIO_REAP, VIA_AIO},
};

static enum call_action action_of(const struct syscall *syscall, bool is_wanted)
{
    if (syscall->effect == EFFECT_CHDIR || syscall->effect == EFFECT_EXEC)
        return syscall->effect == EFFECT_CHDIR ? ACTION_CHDIR : ACTION_EXEC;
    if (syscall->effect == EFFECT_OPEN)
        return ACTION_OPEN;
    return !is_wanted ? ACTION_NONE : syscall_takes_path(syscall) ? ACTION_PATH : ACTION_IO;
}

/* A folder that is removed frees its address. */
static bool may_rename(const struct syscall *syscall)
{
    return strstr(syscall->name, "rename") || strstr(syscall->name, "unlinkat") ||
           strstr(syscall->name, "rmdir");
}

static enum size_form size_form_of(const struct syscall *syscall)
{
    if (syscall->size_arg != HIDDEN_ARG)
        return syscall->size_arg == NO_ARG ? SIZE_ABSENT : SIZE_IN_ARG;
    if (!syscall->is_for_sockets)
        return SIZE_IN_VECTOR;
    return syscall_returns_messages(syscall) ? SIZE_IN_MESSAGES : SIZE_IN_MESSAGE;
}

static struct watched_call watched_call_of(const struct syscall *syscall, bool is_wanted)
{
    /* A request has its address only in a message, and only before a send. */
    bool has_address = syscall->is_for_sockets &&
                       (syscall->channel == VIA_SYSCALL ||
                        (syscall->family == FAMILY_WRITE && syscall->size_arg == HIDDEN_ARG));
    struct watched_call call = {
        .action = (uint8_t)action_of(syscall, is_wanted),
        .syscall = (uint8_t)syscall_index(syscall),
        .flags =
            (uint8_t)((may_rename(syscall) ? WATCH_RENAMES : 0) | (is_wanted ? 0 : WATCH_QUIETLY) |
                      (syscall->family == FAMILY_WRITE ? WATCH_WRITES : 0) |
                      (has_address ? WATCH_ADDRESS : 0)),
        .size_form = (uint8_t)size_form_of(syscall),
        .descriptor_arg = syscall_descriptor_arg(syscall),
        .source_arg = (int8_t)(syscall_has_source(syscall) ? syscall->source_arg : NO_ARG),
        .size_arg = syscall->size_arg,
        .offset_arg = syscall->offset_arg,
        .path_arg = syscall->path_arg,
        .old_path_arg = syscall->old_path_arg,
        .options_arg = syscall->options_arg,
    };
    if (!call.action && may_rename(syscall) && syscall->channel == VIA_SYSCALL)
        call.action = ACTION_WATCH;
    return call;
}

void list_watched_calls(struct control *control, const struct record_settings *settings)
{
    for (const struct syscall *each = syscalls; each < syscalls + syscall_count; each++) {
        struct watched_call call = watched_call_of(each, settings->is_wanted[syscall_index(each)]);
        if (each->numbers[host_syscall_abi()] >= 0)
            control->watched[each->numbers[host_syscall_abi()]] = call;
        else if (syscall_is_request(each))
            (each->channel == VIA_AIO ? control->aio_requests
                                      : control->ring_requests)[each->opcode] = call;
    }
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i].channel == VIA_SYSCALL || wants_channel(settings, others[i].channel))
            control->watched[others[i].number] =
                (struct watched_call){.action = (uint8_t)others[i].action,
                                      .flags = others[i].action == ACTION_WATCH ? WATCH_RENAMES : 0,
                                      .path_arg = NO_ARG};
}

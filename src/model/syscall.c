#include "model/syscall.h"

#include <pthread.h>

enum {
    NUMBER_LIMIT = 512
};

static const char *const renamed_tracepoints[][2] = {
    {"sendfile", "sendfile64"}, {"stat", "newstat"}, {"lstat", "newlstat"}, {"fstat", "newfstat"}};

const char *syscall_tracepoint_name(const struct syscall *syscall)
{
    for (size_t i = 0; i < COUNT_OF(renamed_tracepoints); i++)
        if (strcmp(syscall->name, renamed_tracepoints[i][0]) == 0)
            return renamed_tracepoints[i][1];
    return syscall->name;
}

const struct syscall *syscall_named(struct slice name)
{
    for (size_t i = 0; i < COUNT_OF(renamed_tracepoints); i++)
        if (slice_is(name, renamed_tracepoints[i][1]))
            name = slice_of(renamed_tracepoints[i][0]);
    for (size_t i = 0; i < syscall_count && name.size; i++)
        if (name.data[0] == syscalls[i].name[0] && slice_is(name, syscalls[i].name))
            return &syscalls[i];
    return NULL;
}

static const struct syscall *by_number[ABI_COUNT][NUMBER_LIMIT];

static void index_numbers(void)
{
    for (const struct syscall *each = syscalls; each < syscalls + syscall_count; each++)
        for (size_t abi = 0; abi < ABI_COUNT; abi++)
            if (each->numbers[abi] >= 0)
                by_number[abi][each->numbers[abi]] = each;
}

const struct syscall *syscall_numbered(enum syscall_abi abi, int64_t number)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, index_numbers);
    return number >= 0 && number < NUMBER_LIMIT && abi < ABI_COUNT ? by_number[abi][number] : NULL;
}

void add_event_of_syscall(struct buffer *out, const struct syscall *syscall,
                          enum syscall_phase phase)
{
    if (syscall->channel == VIA_SYSCALL)
        buffer_printf(out, "syscalls:sys_%s_", phase == SYSCALL_EXIT ? "exit" : "enter");
    buffer_add(out, slice_of(syscall_tracepoint_name(syscall)));
}

struct syscall_event syscall_event_of(struct slice event_name)
{
    struct syscall_event role = {.phase = NOT_A_SYSCALL};
    if (slice_drop_prefix(&event_name, "raw_syscalls:sys_")) {
        role.is_raw = true;
        role.phase = slice_starts(event_name, "enter") ? SYSCALL_ENTRY : SYSCALL_EXIT;
        return role;
    }

    const struct syscall *own = slice_find_char(event_name, ':') ? syscall_named(event_name) : NULL;
    if (own)
        return (struct syscall_event){SYSCALL_ENTRY, .syscall = own};

    slice_drop_prefix(&event_name, "syscalls:");
    if (slice_drop_prefix(&event_name, "sys_enter_"))
        role.phase = SYSCALL_ENTRY;
    else if (slice_drop_prefix(&event_name, "sys_exit_"))
        role.phase = SYSCALL_EXIT;
    else
        return role;

    /* Modifiers may follow, as in "sys_enter_read:u" and "sys_enter_read/call-graph=no/". */
    struct slice name = slice_split(&event_name, ":");
    role.syscall = syscall_named(slice_split(&name, "/"));
    return role;
}

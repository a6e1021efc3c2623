#include "record/perf/intake.h"

#include <fcntl.h>

#include "process/path.h"

struct watched_thread {
    bool is_in_exec;
    bool lacks_name; /* Of the path in its latest entry. */
};

static struct watched_thread *thread_of(struct intake *intake, int32_t tid)
{
    return table_at(&intake->threads, KEY_OF(tid));
}

/* A name in a local buffer is whole in the dump, and often one from argv. Else this is empty. */
static struct slice path_in_dump(const struct event *event)
{
    /* It follows the folder's descriptor, if there is one. */
    uint64_t offset = event->args[event->syscall->source_arg + 1] - event->dump_start;
    if (offset >= event->dump.size)
        return SLICE("");
    struct byte_cursor in =
        bytes_of(slice_first(slice_after(event->dump, (size_t)offset), MAX_PATH_SIZE));
    struct slice name = bytes_string(&in);
    return in.overrun || slice_has_controls(name) ? SLICE("") : name;
}

static void take_call_with_path(struct intake *intake, const struct event *event)
{
    struct watched_thread *thread = thread_of(intake, event->origin.tid);
    if (event->type->role.phase == SYSCALL_ENTRY) {
        struct slice name = copied_path(&event->payload);
        struct slice whole = is_doubtful_name(name) ? path_in_dump(event) : name;
        thread->lacks_name = whole.size == 0;
        sender_add(&intake->sender, event, whole.size ? whole : name);
        return;
    }

    uint64_t offset = sender_add(&intake->sender, event, SLICE(""));
    int32_t result = (int32_t)event->args[0];
    if (thread->lacks_name && result >= 0)
        name_finder_ask(&intake->names, offset,
                        (struct thread_ids){event->origin.pid, event->origin.tid},
                        event->syscall->effect == EFFECT_CHDIR ? AT_FDCWD : result);
}

static void take_sample(struct intake *intake, const struct event *event)
{
    intake->relayed_samples++;
    if (event->syscall->effect == EFFECT_EXEC)
        thread_of(intake, event->origin.tid)->is_in_exec = event->type->role.phase == SYSCALL_ENTRY;
    if (syscall_takes_path(event->syscall))
        take_call_with_path(intake, event);
    else
        sender_add(&intake->sender, event, SLICE(""));
}

static void take_other(struct intake *intake, struct event event)
{
    if (event.kind == EVENT_GAP) {
        table_clear(&intake->threads);
        event.args[event.arg_count++] = intake->decoder->lost_from_buffers;
    } else {
        /*
         * A thread that is killed still leaves its syscall. Only the kernel's veto ends one inside.
         */
        struct watched_thread *thread = thread_of(intake, event.origin.tid);
        intake->setuid_programs += event.kind == EVENT_THREAD_END && thread->is_in_exec;
        *thread = (struct watched_thread){.is_in_exec = event.kind == EVENT_EXEC};
        event.args[event.arg_count++] = (uint64_t)event.parent_pid;
        event.args[event.arg_count++] = (uint64_t)event.parent_tid;
    }
    sender_add(&intake->sender, &event, SLICE(""));
}

static void take(void *context, const struct event *event)
{
    struct intake *intake = context;
    /* The numbers of a 32-bit program mean other syscalls. */
    if (event->kind == EVENT_SAMPLE && !event->syscall) {
        thread_of(intake, event->origin.tid)->is_in_exec = false;
        return;
    }
    name_finder_watch(&intake->names, event);
    if (event->kind == EVENT_SAMPLE)
        take_sample(intake, event);
    else
        take_other(intake, *event);
}

struct event_sink intake_init(struct intake *intake, const struct decoder *decoder,
                              struct relay *relay)
{
    *intake = (struct intake){.decoder = decoder};
    sender_init(&intake->sender, relay, &decoder->binaries);
    name_finder_init(&intake->names, &intake->sender);
    table_init(&intake->threads, sizeof(struct watched_thread));
    return (struct event_sink){.take = take, .context = intake};
}

void intake_deinit(struct intake *intake)
{
    table_deinit(&intake->threads);
    name_finder_deinit(&intake->names);
    sender_deinit(&intake->sender);
}

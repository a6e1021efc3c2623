#include "record/perf/intake.h"

#include <fcntl.h>

#include "process/path.h"
#include "util/byte_cursor.h"

struct watched_thread {
    bool is_in_exec;
    bool lacks_name; /* Of the path in its latest entry. */
};

static struct watched_thread *thread_of(struct intake *intake, int32_t tid)
{
    return table_at(&intake->threads, KEY_OF(tid));
}

/* A name in a local buffer is whole in the dump, and often one from argv. Else this is empty. */
static struct slice path_in_dump(const struct sample *sample, int position)
{
    uint64_t offset = sample->args[position] - sample->dump_start;
    if (offset >= sample->dump.size)
        return SLICE("");
    struct byte_cursor in =
        bytes_of(slice_first(slice_after(sample->dump, (size_t)offset), MAX_PATH_SIZE));
    struct slice name = bytes_string(&in);
    return in.overrun || slice_has_controls(name) ? SLICE("") : name;
}

static struct slice best_path(const struct sample *sample, int position, bool *is_whole)
{
    struct slice name = copied_path(sample, position);
    struct slice whole = is_doubtful_name(name) ? path_in_dump(sample, position) : name;
    *is_whole = whole.size;
    return whole.size ? whole : name;
}

static void take_call_with_path(struct intake *intake, struct sample sample,
                                enum syscall_phase phase)
{
    struct watched_thread *thread = thread_of(intake, sample.origin.tid);
    if (phase == SYSCALL_ENTRY) {
        const struct syscall *syscall = sample.syscall;
        bool is_whole;
        if (syscall->old_path_arg != NO_ARG)
            sample.old_path_arg = best_path(&sample, syscall->old_path_arg, &is_whole);
        sample.path_arg = best_path(&sample, syscall->path_arg, &is_whole);
        thread->lacks_name = !is_whole && syscall->effect != EFFECT_NONE;
    }
    uint64_t offset = sender_add_sample(&intake->capture->sender, &sample, phase);
    int32_t result = (int32_t)sample.args[0];
    if (phase == SYSCALL_EXIT && thread->lacks_name && result >= 0)
        name_finder_ask(&intake->names, offset,
                        (struct thread_ids){sample.origin.pid, sample.origin.tid},
                        sample.syscall->effect == EFFECT_CHDIR ? AT_FDCWD : result);
}

static void take_sample(void *context, const struct sample *sample)
{
    struct intake *intake = context;
    enum syscall_phase phase = sample->type->role.phase;
    /* The numbers of a 32-bit program mean other syscalls. */
    if (!sample->syscall) {
        thread_of(intake, sample->origin.tid)->is_in_exec = false;
        return;
    }
    if (phase == SYSCALL_ENTRY)
        name_finder_watch_entry(&intake->names, sample);
    intake->capture->health.counted_events++;
    if (sample->syscall->effect == EFFECT_EXEC)
        thread_of(intake, sample->origin.tid)->is_in_exec = phase == SYSCALL_ENTRY;
    if (syscall_takes_path(sample->syscall))
        take_call_with_path(intake, *sample, phase);
    else
        sender_add_sample(&intake->capture->sender, sample, phase);
}

static void take_side_band(void *context, const struct side_band *side_band)
{
    struct intake *intake = context;
    name_finder_watch_side_band(&intake->names, side_band);
    if (side_band->kind == SIDE_BAND_GAP || intake->drain->skips_samples) {
        table_clear(&intake->threads);
    } else {
        /* A killed thread still leaves its syscall. Only the kernel's veto ends one inside. */
        struct watched_thread *thread = thread_of(intake, side_band->thread.tid);
        intake->capture->health.setuid_programs +=
            side_band->kind == SIDE_BAND_EXIT && thread->is_in_exec;
        *thread = (struct watched_thread){.is_in_exec = side_band->kind == SIDE_BAND_EXEC};
    }
    if (side_band->kind == SIDE_BAND_FORK)
        mapped_io_fork(&intake->capture->mapped, side_band->parent.pid, side_band->thread.pid);
    else if (side_band->kind == SIDE_BAND_EXEC)
        mapped_io_exec(&intake->capture->mapped, side_band->thread.pid);
    sender_add_side_band(&intake->capture->sender, side_band);
}

struct sample_sink intake_init(struct intake *intake, struct capture *capture,
                               const struct drain *drain)
{
    intake->capture = capture;
    intake->drain = drain;
    name_finder_init(&intake->names, &intake->capture->sender);
    table_init(&intake->threads, sizeof(struct watched_thread));
    return (struct sample_sink){take_sample, take_side_band, intake};
}

void intake_deinit(struct intake *intake)
{
    table_deinit(&intake->threads);
    name_finder_deinit(&intake->names);
}

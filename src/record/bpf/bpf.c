/* Records with eBPF. The calling thread reads the ring, and unwinds what the kernel could not. */
#include <bpf/libbpf.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/bpf/records.h"
#include "record/procfs.h"
#include "util/clock.h"

enum {
    IDLE_MILLISECONDS = 10,
    LAST_ROUNDS = 100,
    NOTABLE_FAULTS = 8 << 20, /* Bytes. Cold libraries rarely come to as many. */
    READER_NICENESS = -20,
    ROUND_IS_OVER = -ECANCELED,
};

struct ring_reader {
    struct capture *capture;
    struct program *program;
    struct records records;
    struct ring_buffer *ring;
    int epoll_fd;
    size_t round_size; /* Bytes read in this round. */
    uint64_t reported_loss;
};

/* A program that writes as fast as this reads would otherwise never let a round end. */
static int take_record(void *context, void *record, size_t size)
{
    struct ring_reader *reader = context;
    records_take(&reader->records, (struct slice){record, size});
    reader->round_size += size;
    return reader->round_size < reader->program->control->ring_size ? 0 : ROUND_IS_OVER;
}

/* Takes at least all that was in the ring at the call. Returns whether it is empty now. */
static bool read_round(struct ring_reader *reader)
{
    reader->round_size = 0;
    return ring_buffer__consume(reader->ring) != ROUND_IS_OVER;
}

static bool open_ring(struct ring_reader *reader, struct error *error)
{
    reader->ring = ring_buffer__new(reader->program->ring_fd, take_record, reader, NULL);
    reader->epoll_fd = reader->ring ? epoll_create1(EPOLL_CLOEXEC) : -1;
    /* The ring is readable with a single record in it, so only a wake-up may count. */
    struct epoll_event woken = {EPOLLIN | EPOLLET, {0}};
    struct epoll_event signalled = {EPOLLIN, {0}};
    return (reader->epoll_fd >= 0 &&
            epoll_ctl(reader->epoll_fd, EPOLL_CTL_ADD, reader->program->ring_fd, &woken) == 0 &&
            epoll_ctl(reader->epoll_fd, EPOLL_CTL_ADD, reader->capture->job->target->signal_fd,
                      &signalled) == 0) ||
           fail(error, "cannot read the eBPF program's buffer: %s", strerror(errno));
}

static bool launch(struct ring_reader *reader, struct error *error)
{
    const struct record_job *job = reader->capture->job;
    int cause = program_mark(reader->program, job->target->pid, true);
    if (cause)
        return fail(error, "cannot mark the command for eBPF: %s", strerror(cause));
    machine_thread(&reader->capture->machine, job->target->pid, job->target->pid);
    reader->program->control->start_time = 0;
    reader->program->control->takes_calls = true;
    target_release(job->target);
    return target_has_started(job->target, job->command, error);
}

static void read_maps(void *text, struct thread_ids thread)
{
    procfs_read(thread.tid, "maps", text);
}

static void map_code(void *machine, struct thread_ids thread)
{
    machine_thread(machine, thread.pid, thread.pid);
    procfs_map_code(thread, 0, UINT64_MAX, machine);
}

/* What changes while /proc is being read is in the ring, and is applied on top. */
static bool mark_process(void *context, struct attached_process *process, bool is_named,
                         struct error *error)
{
    struct ring_reader *reader = context;
    struct buffer maps = {0};
    attached_process_read(process, read_maps, &maps);
    uint64_t image = reader->program->next_space;
    int cause = maps.size ? program_mark(reader->program, process->pid, false)
                : procfs_is_running(process->pid) ? EACCES
                                                  : ESRCH;
    buffer_deinit(&maps);
    if (!cause) {
        attached_process_read(process, map_code, &reader->capture->machine);
        records_find_runtimes(&reader->records, process->pid, image);
    }
    process->is_refused = cause && cause != EEXIST && cause != ESRCH;
    if (!is_named || !cause || cause == EEXIST)
        return true;
    return fail(error, "cannot attach to %" PRId32 ": %s", process->pid,
                cause == ESRCH    ? "it has ended, or is a kernel thread"
                : cause == EACCES ? "no permission to read its mappings in /proc; run it as the "
                                    "process's user or as root"
                                  : strerror(cause));
}

static void catch_up(void *reader)
{
    read_round(reader);
}

static bool attach(struct ring_reader *reader, struct error *error)
{
    const struct record_job *job = reader->capture->job;
    if (!attachment_take_each(&job->target->attached, job->settings.takes_children, mark_process,
                              reader, error))
        return false;
    capture_count_unfollowed(reader->capture, catch_up, reader);
    reader->program->control->takes_calls = true;
    return true;
}

/* For a recording that is killed before its end. */
static void report_loss(struct ring_reader *reader)
{
    struct cpu_tally tally = program_tally(reader->program);
    struct side_band gap = {SIDE_BAND_GAP, .lost_so_far = tally.lost_calls + tally.lost_side_band};
    if (gap.lost_so_far != reader->reported_loss)
        sender_add_side_band(&reader->capture->sender, &gap);
    reader->reported_loss = gap.lost_so_far;
}

static void read_to_the_end(struct ring_reader *reader)
{
    struct capture *capture = reader->capture;
    struct target *target = capture->job->target;
    volatile struct control *control = reader->program->control;
    uint64_t start = monotonic_time();
    sender_announce(&capture->sender);
    for (;;) {
        target_update(target);
        /* An exit's record can be lost. This goes first, so that the round has all last forks. */
        if (target->has_ended && reader->reported_loss && procfs_is_ours())
            machine_end_processes(&capture->machine, procfs_is_running);
        /* The first urgent record from here on clears it, and only that one sends a wake-up. */
        control->is_reader_asleep = true;
        bool is_empty = read_round(reader);
        report_loss(reader);
        sender_offer(&capture->sender, UINT64_MAX);
        if (capture_is_over(capture, monotonic_time() - start))
            return;
        if (is_empty && control->is_reader_asleep)
            epoll_wait(reader->epoll_fd, &(struct epoll_event){0}, 1, IDLE_MILLISECONDS);
    }
}

static void stop_and_count(struct ring_reader *reader)
{
    struct program *program = reader->program;
    uint64_t misses = program_misses(program);
    program->control->takes_calls = false;
    hooks_detach(&program->hooks);
    /* A call is counted first and sent second, so one may still be on its way. */
    struct cpu_tally tally;
    for (int round = 0; round < LAST_ROUNDS; round++, usleep(1000)) {
        read_round(reader);
        tally = program_tally(program);
        if (reader->records.calls + tally.lost_calls >= tally.calls)
            break;
    }
    records_finish(&reader->records);
    struct health *health = &reader->capture->health;
    health->lost_events = tally.calls + tally.lost_side_band + misses - reader->records.calls;
    health->counted_events += health->lost_events;
    health->disk.charged = tally.charged;
    health->disk.at_exec = tally.charged_at_exec;
    health->unseen.has_io_uring = program->hooks.misses_io_uring;
    /* What is charged outside any call is then most likely that. */
    health->unseen.has_mapped =
        program->hooks.misses_faults && unexplained_disk(&health->disk) >= NOTABLE_FAULTS;
}

static bool capture_records(struct capture *capture, struct error *error)
{
    struct ring_reader reader = {capture, capture->job->loaded, .epoll_fd = -1};
    records_init(&reader.records, capture, reader.program);
    bool ok = open_ring(&reader, error) &&
              hooks_attach(&reader.program->hooks, &reader.program->object, reader.program->control,
                           error) &&
              (capture->job->command ? launch(&reader, error) : attach(&reader, error));
    if (ok) {
        read_to_the_end(&reader);
        stop_and_count(&reader);
    }
    hooks_detach(&reader.program->hooks);
    if (reader.epoll_fd >= 0)
        close(reader.epoll_fd);
    ring_buffer__free(reader.ring);
    records_deinit(&reader.records);
    return ok;
}

static void prepare(const struct record_job *job)
{
    job->health->bpf_recordings = 1;
    /* No descriptor is followed from its open to its close, and so none can be lost track of. */
    job->health->naming.has_closes = true;
    /* Where it is allowed: a program that is slowed down would else still take the processors. */
    if (!job->settings.never_throttles)
        setpriority(PRIO_PROCESS, 0, READER_NICENESS);
}

static bool load_program(const struct record_settings *settings, void **loaded, struct error *error)
{
    *loaded = program_create(settings, error);
    return *loaded;
}

static void unload_program(void *program)
{
    program_destroy(program);
}

const struct backend bpf_backend = {.name = "bpf",
                                    .sees_all_channels = true,
                                    .is_allowed = load_program,
                                    .unload = unload_program,
                                    .prepare = prepare,
                                    .capture = capture_records};

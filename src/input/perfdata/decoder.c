#include "input/perfdata/decoder.h"

#include <stdio.h>

#include "input/perfdata/event_name.h"
#include "input/perfdata/facts.h"
#include "input/perfdata/mmap_record.h"
#include "input/perfdata/sample_stack.h"
#include "util/number.h"

void decoder_init(struct decoder *decoder, const struct reading *reading, struct machine *machine)
{
    *decoder = (struct decoder){.reading = reading, .machine = machine, .abi = host_syscall_abi()};
    event_list_init(&decoder->events);
    tracepoints_init(&decoder->tracepoints);
    deferrals_init(&decoder->deferrals, reading->store, reading->samples);
    /* A row needs the name of its ip at once. */
    backlog_init(&decoder->backlog, &machine->unwinder, &decoder->deferrals,
                 reading->threads > 1 && !reading->sink.take_row);
}

void decoder_deinit(struct decoder *decoder)
{
    buffer_deinit(&decoder->branches);
    deferrals_deinit(&decoder->deferrals);
    tracepoints_deinit(&decoder->tracepoints);
    event_list_deinit(&decoder->events);
}

/* Kernels number their tracepoints differently, but a syscall's event says which syscall it is. */
static bool contradicts(const struct tracepoint *tracepoint, struct slice raw)
{
    const struct syscall *syscall = syscall_event_of(tracepoint->name).syscall;
    struct payload payload = tracepoint_payload(tracepoint, raw);
    struct field number;
    return syscall && (!payload_field(&payload, "__syscall_nr", &number) ||
                       syscall_numbered(host_syscall_abi(), (int64_t)number.number) != syscall);
}

static bool needs_stack(struct decoder *decoder, const struct event_type *type)
{
    const struct sink *sink = &decoder->reading->sink;
    if (!sink->needs_stack)
        return true;
    if (sink->needs_stack(sink->context, type) == MAY_NEED_STACK)
        backlog_flush(&decoder->backlog);
    return sink->needs_stack(sink->context, type) != NEEDS_NO_STACK;
}

static void bind_event(struct decoder *decoder, struct recorded_event *recorded,
                       const struct sample_record *parsed)
{
    if (recorded->attr.type == PERF_TYPE_TRACEPOINT)
        recorded->tracepoint = tracepoints_find(&decoder->tracepoints, recorded->attr.config);
    if (recorded->tracepoint && recorded->tracepoint->is_borrowed &&
        contradicts(recorded->tracepoint, parsed->raw))
        recorded->tracepoint = NULL;

    struct buffer name = {0};
    add_event_name(&name, recorded, recorded->tracepoint);
    recorded->type = store_add_event_type(decoder->reading->store, buffer_slice(&name));
    buffer_deinit(&name);
    recorded->needs_stack = needs_stack(decoder, recorded->type);
}

static struct stack_context context_of(struct decoder *decoder, const struct address_space *space)
{
    return (struct stack_context){&decoder->machine->unwinder, &decoder->machine->kernel, space,
                                  decoder->foreign_arch[0]};
}

static void find_path(struct decoder *decoder, const struct address_space *space,
                      const struct perf_event_attr *attr, struct sample_record *parsed,
                      struct sample_path *path)
{
    struct stack_context context = context_of(decoder, space);
    path_of_sample(&context, attr, parsed, path);
    struct health *health = decoder->reading->health;
    if (path->has_foreign_dump && health->foreign_dumps++ == 0)
        snprintf(health->foreign_arch, sizeof health->foreign_arch, "%s",
                 context.is_foreign ? decoder->foreign_arch : "32-bit");
}

/* `layout` is that of the record, which in a group is the leader's. */
static void deliver_sample(struct decoder *decoder, struct recorded_event *recorded,
                           const struct perf_event_attr *layout, struct sample_record *parsed)
{
    if (!recorded->type)
        bind_event(decoder, recorded, parsed);
    struct thread_view thread = machine_thread(decoder->machine, parsed->pid, parsed->tid);
    struct sample_path path = {0};
    if (recorded->needs_stack)
        find_path(decoder, thread.space, layout, parsed, &path);

    struct sample sample = {
        .cpu = parsed->cpu,
        .type = recorded->type,
        .origin = {parsed->time, parsed->pid, parsed->tid, thread.comm, EMPTY_STACK},
        .period = parsed->period,
        .dump = slice_first(parsed->dump.stack, parsed->dump.stack_start ? SIZE_MAX : 0),
        .dump_start = parsed->dump.stack_start,
        .payload = tracepoint_payload(layout == &recorded->attr ? recorded->tracepoint : NULL,
                                      parsed->raw),
    };
    enum syscall_abi abi = parsed->is_32_bit ? ABI_UNKNOWN : decoder->abi;
    if (backlog_hold_sample(&decoder->backlog, &sample, abi, &path))
        return;

    sample.origin.stack = unwinder_stack(&decoder->machine->unwinder, path.id, path.cause);
    if (recorded->needs_stack && decoder->reading->sink.take_row) {
        struct stack_context context = context_of(decoder, thread.space);
        sample.state = state_of_sample(&context, layout, parsed, &decoder->branches);
    }
    if (recorded->type->role.phase != NOT_A_SYSCALL)
        tracepoint_decode_args(&sample, abi);
    deferrals_take(&decoder->deferrals, &sample, path.cookie);
}

/* A sample with counter values stands for each counter that has advanced, by as much as it has. */
static void deliver_counters(struct decoder *decoder, const struct perf_event_attr *layout,
                             struct sample_record *parsed)
{
    for (struct byte_cursor in = bytes_of(parsed->counters); in.rest.size;) {
        struct slice counter = bytes_take(&in, parsed->counter_size);
        struct byte_cursor count_at = bytes_of(counter);
        struct byte_cursor id_at = bytes_at(counter, parsed->counter_id_offset, sizeof(uint64_t));
        uint64_t count = bytes_u64(&count_at);
        struct event_instance *instance = event_list_instance(&decoder->events, bytes_u64(&id_at));
        if (!instance || count == instance->last_count)
            continue;
        parsed->period = count > instance->last_count ? count - instance->last_count : count;
        instance->last_count = count;
        deliver_sample(decoder, &decoder->events.events[instance->event], layout, parsed);
    }
}

static const char *take_sample(struct decoder *decoder, const struct record *record)
{
    struct recorded_event *recorded = event_of_record(&decoder->events, record);
    struct sample_record parsed;
    if (!recorded)
        return "a sample belongs to no recorded event";
    if (!sample_parse(&recorded->attr, record, &parsed))
        return "a sample is too short for its fields";
    if (parsed.dump.stack.size && parsed.dump.registers.size)
        decoder->last_dump = (struct dump_place){
            (size_t)(slice_end(record->body) - parsed.dump.registers.data),
            (size_t)(slice_end(record->body) - parsed.dump.stack.data), parsed.dump.register_mask};
    const struct data_watcher *watcher = &decoder->machine->data_watcher;
    if (recorded->attr.type == PERF_TYPE_SOFTWARE && watcher->note_major_fault)
        watcher->note_major_fault(watcher->context, parsed.pid, parsed.address);
    else if (parsed.counters.size)
        deliver_counters(decoder, &recorded->attr, &parsed);
    else
        deliver_sample(decoder, recorded, &recorded->attr, &parsed);
    return NULL;
}

static bool take_deferred_chain(struct decoder *decoder, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    uint64_t cookie = bytes_u64(&in);
    struct sample_record parsed = {.mode = PERF_RECORD_MISC_USER};
    parsed.chain = bytes_take_array(&in, bytes_u64(&in), sizeof(uint64_t));
    struct thread_ids ids = thread_of_record(&decoder->events, record);
    struct thread_view thread = machine_thread(decoder->machine, ids.pid, ids.tid);
    backlog_flush(&decoder->backlog);
    struct sample_path path;
    find_path(decoder, thread.space, &(struct perf_event_attr){0}, &parsed, &path);
    deferrals_complete(&decoder->deferrals, ids.tid, cookie,
                       unwinder_stack(&decoder->machine->unwinder, path.id, path.cause));
    return !in.overrun;
}

void decoder_take_gap(struct decoder *decoder)
{
    struct side_band gap = {SIDE_BAND_GAP, .lost_so_far = decoder->lost_from_buffers};
    backlog_take_side_band(&decoder->backlog, &gap);
}

static bool take_loss(struct decoder *decoder, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    if (record->type == PERF_RECORD_LOST) {
        bytes_u64(&in);
        decoder->lost_from_buffers = saturating_add(decoder->lost_from_buffers, bytes_u64(&in));
        decoder_take_gap(decoder);
    } else if (!(record->misc & MISC_DROPPED_BY_FILTER)) {
        decoder->lost_from_events = saturating_add(decoder->lost_from_events, bytes_u64(&in));
    }
    return !in.overrun;
}

static bool take_comm(struct decoder *decoder, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    struct side_band exec = {SIDE_BAND_EXEC, .thread.pid = (int32_t)bytes_u32(&in)};
    exec.thread.tid = (int32_t)bytes_u32(&in);
    struct slice name = bytes_string(&in);
    if (in.overrun)
        return false;
    machine_name_thread(decoder->machine, exec.thread.pid, exec.thread.tid, name);
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
        machine_exec(decoder->machine, exec.thread.pid);
        backlog_take_side_band(&decoder->backlog, &exec);
    }
    return true;
}

static bool take_fork_or_exit(struct decoder *decoder, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    struct {
        int32_t pid, parent_pid, tid, parent_tid;
    } ids;
    bytes_copy(&in, &ids, sizeof ids);
    if (in.overrun)
        return false;
    struct side_band task = {record->type == PERF_RECORD_FORK ? SIDE_BAND_FORK : SIDE_BAND_EXIT,
                             {ids.pid, ids.tid},
                             .parent = {ids.parent_pid, ids.parent_tid}};
    if (task.kind == SIDE_BAND_FORK)
        machine_fork(decoder->machine, task.thread, task.parent,
                     record->misc & MISC_FORK_BEFORE_EXEC);
    else
        machine_end_thread(decoder->machine, task.thread);
    backlog_take_side_band(&decoder->backlog, &task);
    return true;
}

static bool take_side_band(struct decoder *decoder, const struct record *record)
{
    switch (record->type) {
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
        if (decoder->machine->watcher.examine)
            decoder->machine->mapping_time =
                time_of_record(event_of_record(&decoder->events, record), record);
        return take_mmap_record(decoder->machine, record);
    case PERF_RECORD_KSYMBOL:
        return take_ksymbol_record(decoder->machine, record);
    case PERF_RECORD_COMM:
        return take_comm(decoder, record);
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        return take_fork_or_exit(decoder, record);
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        return take_loss(decoder, record);
    case RECORD_CALLCHAIN_DEFERRED:
        return take_deferred_chain(decoder, record);
    default:
        return true;
    }
}

const char *decoder_take(struct decoder *decoder, const struct record *record)
{
    if (record->type != PERF_RECORD_SAMPLE)
        return take_side_band(decoder, record) ? NULL : "a record is too short for its fields";
    const char *problem = take_sample(decoder, record);
    if (problem)
        decoder_take_gap(decoder);
    return problem;
}

void decoder_prefetch(const struct decoder *decoder, struct slice following)
{
    enum {
        CACHE_LINE = 64,
        HEAD_SIZE = 6 * CACHE_LINE
    };
    struct record next;
    if (!record_parse(following, &next))
        return;
    struct dump_place place = decoder->last_dump;
    if (place.stack && next.body.size >= place.registers) {
        struct stack_dump dump = {slice_after(next.body, next.body.size - place.registers),
                                  place.register_mask,
                                  .stack = slice_after(next.body, next.body.size - place.stack)};
        unwinder_prefetch(&decoder->machine->unwinder, &dump);
    }

    /* The end of the next record, which has the dump's size, and the start of the one after. */
    struct slice border =
        slice_first(slice_after(following, next.size - RECORD_HEADER_SIZE), HEAD_SIZE + CACHE_LINE);
    for (size_t at = 0; at < border.size; at += CACHE_LINE)
        __builtin_prefetch(border.data + at);
}

static void declare_tracepoint(struct decoder *decoder, const struct perf_event_attr *attr)
{
    const struct reading *reading = decoder->reading;
    const struct tracepoint *tracepoint = tracepoints_find(&decoder->tracepoints, attr->config);
    if (!tracepoint)
        return;
    reading->sink.declare(reading->sink.context, tracepoint->name);
    /* A member of a :S group takes no samples. Its count is read in those of the leader. */
    if (attr->sample_period || !(attr->sample_type & PERF_SAMPLE_READ))
        return;
    const struct event_type *type = store_add_event_type(reading->store, tracepoint->name);
    reading->health->has_counted_syscalls |=
        type->role.phase != NOT_A_SYSCALL && needs_stack(decoder, type);
}

void decoder_finish(struct decoder *decoder)
{
    backlog_flush(&decoder->backlog);
    deferrals_flush(&decoder->deferrals);
    const struct sink *sink = &decoder->reading->sink;
    for (size_t i = 0; sink->declare && i < decoder->events.count; i++)
        if (decoder->events.events[i].attr.type == PERF_TYPE_TRACEPOINT)
            declare_tracepoint(decoder, &decoder->events.events[i].attr);
    for (size_t i = 0; sink->take_row && i < decoder->events.count; i++)
        describe_attributes(sink, &decoder->events.events[i], &decoder->tracepoints);
    /* This ends the entries that wait for an exit, while their payloads can still be read. */
    decoder_take_gap(decoder);

    /* The two kinds of record count the same events, and either can be incomplete. */
    uint64_t lost = decoder->lost_from_buffers > decoder->lost_from_events
                        ? decoder->lost_from_buffers
                        : decoder->lost_from_events;
    decoder->reading->health->lost_events =
        saturating_add(decoder->reading->health->lost_events, lost);
}

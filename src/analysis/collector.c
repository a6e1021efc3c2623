#include "analysis/collector.h"

#include <stdlib.h>

#include "model/row.h"
#include "util/number.h"

static void add_to(struct profile_row *row, enum weight weight, uint64_t amount)
{
    row->weights[weight] = saturating_add(row->weights[weight], amount);
}

/* The row for something that is selected, or NULL if a filter rejects it. */
static struct profile_row *admit(struct collector *collector, string_id activity,
                                 const struct origin *origin, struct descriptor descriptor)
{
    if (filter_is_active(collector->filter) &&
        !filter_passes(collector->filter, origin, descriptor)) {
        collector->filtered_out++;
        return NULL;
    }

    struct health *health = collector->health;
    health->selected++;
    health->missing_stacks += origin->stack == EMPTY_STACK;
    health->truncated_stacks += stack_is_truncated(store_stack(collector->store, origin->stack));
    collector->lacks_pids |= origin->pid == UNKNOWN_ID;

    struct profile_row *row = profile_row_for(&collector->profile, activity, origin, descriptor);
    add_to(row, WEIGHT_CALLS, 1);
    return row;
}

/* Adds what is known of the call, and returns 1 << weight for each weight that it gave. */
static unsigned add_weights(struct profile_row *row, const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    unsigned given = 1U << WEIGHT_CALLS;
    if (call->has_args && syscall->size_arg != NO_ARG) {
        uint64_t requested = call->args[syscall->size_arg];
        add_to(row, WEIGHT_REQUESTED, requested);
        if (!call->has_exit)
            row->unanswered = saturating_add(row->unanswered, requested);
        given |= 1U << WEIGHT_REQUESTED;
    }
    if (call->has_result) {
        add_to(row, WEIGHT_ERRORS, call->result < 0);
        given |= 1U << WEIGHT_ERRORS;
    }
    if (call->has_result && syscall->returns_bytes) {
        add_to(row, WEIGHT_BYTES, call->result > 0 ? (uint64_t)call->result : 0);
        given |= 1U << WEIGHT_BYTES;
    }
    if (call->duration != UNKNOWN_TIME) {
        add_to(row, WEIGHT_TIME, call->duration);
        given |= 1U << WEIGHT_TIME;
    }
    return given;
}

static void add_size(struct profile *profile, struct profile_row *row, const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    if (syscall->returns_bytes && call_succeeded(call))
        histogram_add(&row->sizes, (uint64_t)call->result, &profile->histogram_memory);
    else if (!call->has_exit && call->has_args && syscall->size_arg != NO_ARG)
        histogram_add(&row->sizes, call->args[syscall->size_arg], &profile->histogram_memory);
}

static void take_call(void *context, const struct call *call)
{
    struct collector *collector = context;
    size_t index = syscall_index(call->syscall);
    const struct syscall_choice *choice = &collector->selection->syscalls[index];
    struct open_coverage *open = &collector->open_coverage[index];
    if (!choice->is_chosen)
        return;
    open->has_entries |= call->has_entry;
    open->has_exits |= call->has_exit;
    if (choice->needs_entry && !call->has_entry) {
        open->without_entry++;
        return;
    }

    struct profile_row *row =
        admit(collector, collector->syscall_names[index], &call->origin, chosen_file(choice, call));
    if (!row)
        return;
    row->shown = choice->weight;
    row->syscall = (uint32_t)index;
    unsigned given = add_weights(row, call);
    add_size(&collector->profile, row, call);

    collector->coverage[index].calls++;
    collector->coverage[index].weighed += (given & 1U << choice->weight) != 0;
    open->without_entry += !call->has_entry;
    open->without_exit += !call->has_exit;
    open->estimable += !call->has_exit && given & 1U << WEIGHT_REQUESTED;
}

static void take_sample(struct collector *collector, const struct event *event)
{
    struct descriptor descriptor = {UNKNOWN_ID, EMPTY_STRING};
    struct descriptors *descriptors = collector->pairing.descriptors;
    if (event->stored)
        descriptor = event->stored->descriptor;
    else if (descriptors || collector->filter->fd_count ||
             profile_keeps(&collector->profile, PART_FD))
        descriptor = descriptor_in_fields(descriptors, event);

    struct profile_row *row = admit(collector, event->type->name, &event->origin, descriptor);
    if (!row)
        return;
    row->shown = collector->selection->event_weight;
    add_to(row, WEIGHT_PERIOD, event->period);
    collector->selected_samples++;
}

static struct event_census *count_event(struct collector *collector, const struct event_type *type)
{
    RESERVE_ZEROED(collector->census, collector->census_size, (size_t)type->index + 1);
    struct event_census *census = &collector->census[type->index];
    if (census->count++ == 0) {
        census->type = type;
        census->is_chosen =
            selection_has_event(collector->selection, store_string(collector->store, type->name));
    }
    collector->health->events++;
    return census;
}

static void dismiss_stand_in(struct collector *collector)
{
    struct health *health = collector->health;
    health->selected = health->missing_stacks = health->truncated_stacks = 0;
    collector->selected_samples = collector->filtered_out = 0;
    collector->lacks_pids = false;
    collector->stand_in = NULL;
    unsigned parts = collector->profile.parts;
    profile_deinit(&collector->profile);
    profile_init(&collector->profile, parts);
}

static bool is_chosen_syscall(const struct selection *selection, const struct syscall *syscall)
{
    return syscall && selection->syscalls[syscall_index(syscall)].is_chosen;
}

static void select_sample(struct collector *collector, const struct event *event)
{
    const struct event_census *census = count_event(collector, event->type);
    collector->has_times |= event->origin.time != UNKNOWN_TIME;
    if (is_chosen_syscall(collector->selection, event->syscall)) {
        if (collector->stand_in)
            dismiss_stand_in(collector);
        collector->has_io = true;
        if (event->period > 1)
            collector->health->unsampled_events =
                saturating_add(collector->health->unsampled_events, event->period - 1);
        return;
    }
    if (collector->selection->is_default && !collector->has_io && !collector->stand_in)
        collector->stand_in = event->type;
    if (census->is_chosen || event->type == collector->stand_in)
        take_sample(collector, event);
}

static void take_event(void *context, const struct event *event)
{
    struct collector *collector = context;
    if (event->kind == EVENT_SAMPLE)
        select_sample(collector, event);
    pairing_take(&collector->pairing, event);
}

void collector_init(struct collector *collector, struct store *store, struct health *health,
                    const struct selection *selection, struct filter *filter, unsigned parts)
{
    *collector = (struct collector){
        .store = store,
        .health = health,
        .selection = selection,
        .filter = filter,
    };
    profile_init(&collector->profile, parts);
    descriptors_init(&collector->descriptors, store, &health->naming);
    bool needs_files = filter->file_glob_count || profile_keeps(&collector->profile, PART_FILE);
    pairing_init(&collector->pairing, store, (struct call_sink){take_call, collector},
                 needs_files ? &collector->descriptors : NULL);
    for (size_t i = 0; i < syscall_count; i++)
        collector->syscall_names[i] = store_add_string(store, slice_of(syscalls[i].name));
}

void collector_deinit(struct collector *collector)
{
    profile_deinit(&collector->profile);
    pairing_deinit(&collector->pairing);
    descriptors_deinit(&collector->descriptors);
    free(collector->census);
}

static bool needs_stack(void *context, const struct event_type *type)
{
    const struct collector *collector = context;
    const struct selection *selection = collector->selection;
    if (type->role.is_raw || is_chosen_syscall(selection, type->role.syscall))
        return true;
    bool may_stand_in = !collector->has_io && (!collector->stand_in || collector->stand_in == type);
    return (selection->is_default && may_stand_in) ||
           selection_has_event(selection, store_string(collector->store, type->name));
}

static void declare(void *context, struct slice event_name)
{
    struct collector *collector = context;
    struct syscall_event role = syscall_event_of(event_name);
    collector->has_declarations = true;
    for (size_t i = 0; i < syscall_count && role.phase == SYSCALL_ENTRY; i++)
        collector->is_entry_declared[i] |= role.is_raw || role.syscall == &syscalls[i];
}

static void end_input(void *context)
{
    collector_end_input(context);
}

struct event_sink collector_sink(struct collector *collector)
{
    return (struct event_sink){take_event, collector, needs_stack, declare, NULL, end_input};
}

static void close_coverage(struct collector *collector, size_t index)
{
    const struct open_coverage *open = &collector->open_coverage[index];
    struct coverage *coverage = &collector->coverage[index];
    if (open->has_entries && open->has_exits) {
        coverage->unpaired += open->without_entry + open->without_exit;
        collector->health->unpaired_calls += open->without_entry + open->without_exit;
        return;
    }
    coverage->entries_absent += open->without_entry;
    coverage->exits_absent += open->without_exit;
    if (collector->selection->syscalls[index].weight == WEIGHT_BYTES)
        coverage->estimated += open->estimable;
}

void collector_end_input(struct collector *collector)
{
    pairing_flush(&collector->pairing);
    descriptors_restart(&collector->descriptors);

    for (size_t i = 0; i < collector->profile.row_count; i++) {
        struct profile_row *row = &collector->profile.rows[i];
        if (row->unanswered && !collector->open_coverage[row->syscall].has_exits)
            add_to(row, WEIGHT_BYTES, row->unanswered);
        row->unanswered = 0;
    }
    for (size_t i = 0; i < syscall_count; i++)
        close_coverage(collector, i);
    memset(collector->open_coverage, 0, sizeof collector->open_coverage);
}

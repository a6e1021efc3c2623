#include "analysis/collector.h"

#include <stdlib.h>

#include "analysis/summing.h"
#include "util/number.h"

static struct event_count *count_event(struct collector *collector, const struct event_type *type)
{
    RESERVE_ZEROED(collector->census, collector->event_type_count, (size_t)type->index + 1);
    struct event_count *census = &collector->census[type->index];
    if (census->count++ == 0) {
        census->type = type;
        census->is_chosen =
            selection_has_event(collector->selection, store_string(collector->store, type->name));
    }
    collector->health->events++;
    return census;
}

static void drop_fallback_event(struct collector *collector)
{
    struct health *health = collector->health;
    health->selected = health->missing_stacks = health->truncated_stacks = 0;
    collector->selected_samples = collector->filtered_out = 0;
    collector->lacks_pids = false;
    collector->fallback_event = NULL;
    profile_clear(&collector->profile);
    profile_clear(&collector->rejected);
    if (collector->timeline)
        timeline_deinit(collector->timeline);
    if (collector->series)
        series_deinit(collector->series);
    if (collector->symptoms)
        symptoms_forget_rows(collector->symptoms);
}

static bool is_chosen_syscall(const struct selection *selection, const struct syscall *syscall)
{
    return syscall && selection->syscalls[syscall_index(syscall)].is_chosen;
}

static void select_sample(struct collector *collector, const struct event *event)
{
    const struct event_count *census = count_event(collector, event->type);
    collector->has_times |= event->origin.time != UNKNOWN_TIME;
    if (is_chosen_syscall(collector->selection, event->syscall)) {
        if (collector->fallback_event)
            drop_fallback_event(collector);
        collector->has_io = true;
        if (event->period > 1)
            collector->health->unsampled_events =
                saturating_add(collector->health->unsampled_events, event->period - 1);
        return;
    }
    if (collector->selection->is_default && !collector->has_io && !collector->fallback_event)
        collector->fallback_event = event->type;
    if (census->is_chosen || event->type == collector->fallback_event)
        sum_sample(collector, event);
}

static void take_event(void *context, const struct event *event)
{
    struct collector *collector = context;
    if (event->kind == EVENT_SAMPLE)
        select_sample(collector, event);
    if (!event->summed)
        pairing_take(&collector->pairing, event);
    else if (is_chosen_syscall(collector->selection, event->syscall))
        sum_summed_calls(collector, event);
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
    profile_init(&collector->rejected, 0);
    profile_init(&collector->copy_sources, 1U << PART_FILE);
    descriptors_init(&collector->descriptors, store, &health->naming);
    bool needs_files = filter->file_glob_count || profile_keeps(&collector->profile, PART_FILE);
    pairing_init(&collector->pairing, store, (struct call_sink){sum_any_call, collector},
                 needs_files ? &collector->descriptors : NULL);
    for (size_t i = 0; i < syscall_count; i++)
        collector->syscall_names[i] = store_add_string(store, slice_of(syscalls[i].name));
}

void collector_deinit(struct collector *collector)
{
    profile_deinit(&collector->profile);
    profile_deinit(&collector->rejected);
    profile_deinit(&collector->copy_sources);
    pairing_deinit(&collector->pairing);
    descriptors_deinit(&collector->descriptors);
    free(collector->census);
}

static bool needs_stack(void *context, const struct event_type *type)
{
    const struct collector *collector = context;
    const struct selection *selection = collector->selection;
    if (type->role.is_raw || is_chosen_syscall(selection, type->role.syscall) ||
        (type->role.syscall && selection_has_open(selection, type->role.syscall)))
        return true;
    bool may_fall_back =
        !collector->has_io && (!collector->fallback_event || collector->fallback_event == type);
    return (selection->is_default && may_fall_back) ||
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

static void describe(void *context, struct slice name, struct slice value)
{
    struct collector *collector = context;
    if (slice_is(name, "command") && collector->health->events == 0)
        collector->command = store_add_string(collector->store, value);
    if (slice_is(name, "folder") && collector->health->events == 0)
        collector->folder = store_add_string(collector->store, value);
    /* `record` takes all exits, so a call that lacks one had not returned. */
    for (size_t i = 0; i < syscall_count && slice_is(name, "backend"); i++)
        collector->open_coverage[i].has_exits = true;
}

static void end_input(void *context)
{
    collector_end_input(context);
}

struct event_sink collector_sink(struct collector *collector)
{
    return (struct event_sink){take_event, collector, needs_stack, declare,
                               describe,   end_input, false};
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
    if (open->estimable)
        coverage->given |= 1U << WEIGHT_BYTES;
    if (collector->selection->syscalls[index].weight == WEIGHT_BYTES)
        coverage->estimated += open->estimable;
}

void collector_end_input(struct collector *collector)
{
    pairing_flush(&collector->pairing);
    descriptors_restart(&collector->descriptors);
    if (collector->symptoms)
        symptoms_restart(collector->symptoms);

    settle_unanswered(collector);
    for (size_t i = 0; i < syscall_count; i++)
        close_coverage(collector, i);
    memset(collector->open_coverage, 0, sizeof collector->open_coverage);
}

unsigned collector_given_weights(const struct collector *collector)
{
    unsigned given = 0;
    for (size_t i = 0; i < syscall_count; i++)
        given |= collector->coverage[i].given;
    if (collector->fallback_event && collector->fallback_event->is_folded)
        return 1U << collector->selection->event_weight;
    return given | (collector->selected_samples ? 1U << WEIGHT_CALLS | 1U << WEIGHT_PERIOD : 0);
}

#include "analysis/summing.h"

#include "model/row.h"
#include "util/number.h"

static void add_to(struct profile_row *row, enum weight weight, uint64_t amount)
{
    row->weights[weight] = saturating_add(row->weights[weight], amount);
}

static bool passes(struct collector *collector, const struct origin *origin,
                   struct descriptor descriptor)
{
    return !filter_is_active(collector->filter) ||
           filter_passes(collector->filter, origin, descriptor);
}

struct details {
    string_id source_file;
    enum trait trait;
};

/* Counts something that is selected. If a filter rejects it, its row is in `rejected`. */
static struct profile_row *row_for(struct collector *collector, bool is_admitted,
                                   string_id activity, const struct origin *origin,
                                   struct descriptor descriptor, struct details details)
{
    if (!is_admitted) {
        collector->filtered_out++;
        return profile_row_for(&collector->rejected, activity, origin, descriptor);
    }

    struct health *health = collector->health;
    health->selected++;
    health->missing_stacks += origin->stack == EMPTY_STACK;
    health->truncated_stacks += stack_is_truncated(store_stack(collector->store, origin->stack));
    collector->lacks_pids |= origin->pid == UNKNOWN_ID;
    struct profile_key key = profile_key_of(&collector->profile, activity, origin, descriptor);
    if (collector->profile.parts & KEEPS_DETAILS) {
        key.source_file = details.source_file;
        key.trait = details.trait;
    }
    return profile_row_at(&collector->profile, key);
}

static uint32_t number_of(const struct collector *collector, const struct profile_row *row)
{
    return (uint32_t)(row - collector->profile.rows);
}

/* Adds what is known of the call, and returns 1 << weight for each weight that it gave. */
static unsigned add_weights(struct profile_row *row, const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    row->syscall = (uint16_t)syscall_index(syscall);
    row->is_call = true;
    add_to(row, WEIGHT_CALLS, 1);
    unsigned given = 1U << WEIGHT_CALLS;
    if (call_has_requested(call)) {
        uint64_t requested = call_requested(call);
        add_to(row, WEIGHT_REQUESTED, requested);
        if (!call->has_exit)
            row->unanswered = saturating_add(row->unanswered, requested);
        given |= 1U << WEIGHT_REQUESTED;
    }
    if (call->has_result) {
        add_to(row, WEIGHT_ERRORS, call->result < 0);
        given |= 1U << WEIGHT_ERRORS;
    }
    if (call_has_bytes(call)) {
        add_to(row, WEIGHT_BYTES, call_bytes(call));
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
    if (call_has_bytes(call) && call_succeeded(call))
        histogram_add(&row->sizes, call_bytes(call), &profile->histogram_memory);
    else if (!call->has_exit && call_has_requested(call))
        histogram_add(&row->sizes, call_requested(call), &profile->histogram_memory);
}

/* Returns the call's row in the profile, or NULL. */
static struct profile_row *sum_call(struct collector *collector, const struct call *call)
{
    size_t index = syscall_index(call->syscall);
    const struct syscall_choice *choice = &collector->selection->syscalls[index];
    struct open_coverage *open = &collector->open_coverage[index];
    open->has_entries |= call->has_entry;
    open->has_exits |= call->has_exit;
    if (choice->needs_entry && !call->has_entry) {
        open->without_entry++;
        return NULL;
    }

    struct descriptor descriptor = chosen_file(choice, call);
    bool is_admitted = passes(collector, &call->origin, descriptor);
    struct profile_row *row = row_for(
        collector, is_admitted, collector->syscall_names[index], &call->origin, descriptor,
        (struct details){call->syscall->families == FAMILY_IO ? call->source_file : EMPTY_STRING,
                         call_is_retry(call) ? TRAIT_RETRY : TRAIT_NONE});
    unsigned given = add_weights(row, call);
    if (!is_admitted)
        return NULL;
    row->shown = choice->weight;
    add_size(&collector->profile, row, call);
    if (collector->series) {
        struct profile_row alone = {.shown = row->shown};
        add_weights(&alone, call);
        series_add(collector->series, number_of(collector, row), &call->origin, call->cpu, &alone);
    }

    collector->coverage[index].calls++;
    collector->coverage[index].given |= given;
    collector->coverage[index].weighed += (given & 1U << choice->weight) != 0;
    open->without_entry += !call->has_entry;
    open->without_exit += !call->has_exit;
    open->estimable += !call->has_exit && given & 1U << WEIGHT_REQUESTED;
    return row;
}

static struct profile_row *sum_open(struct collector *collector, const struct call *call)
{
    struct descriptor descriptor = {UNKNOWN_ID, call->path};
    if (!call->has_result || call->result >= 0 || collector->fallback_event ||
        !passes(collector, &call->origin, descriptor))
        return NULL;
    size_t index = syscall_index(call->syscall);
    struct profile_row *row = profile_row_for(&collector->profile, collector->syscall_names[index],
                                              &call->origin, descriptor);
    row->syscall = (uint16_t)index;
    row->is_call = true;
    add_to(row, WEIGHT_FAILED_OPENS, 1);
    return row;
}

static bool needs_copy_source(const struct collector *collector, const struct syscall *syscall)
{
    return syscall->families == FAMILY_IO &&
           collector->selection->syscalls[syscall_index(syscall)].families != FAMILY_READS &&
           !collector->filter->file_glob_count && !collector->filter->fd_count;
}

/* What only reports and flame graphs need. `row` may be NULL. */
static void study_call(struct collector *collector, const struct call *call,
                       const struct profile_row *row)
{
    symptoms_take(collector->symptoms, call, row ? number_of(collector, row) : NO_ROW);
    if (!row)
        return;
    if (collector->timeline) {
        struct profile_row alone = {.weights = {[WEIGHT_FAILED_OPENS] = !call->syscall->families}};
        if (call->syscall->families)
            add_weights(&alone, call);
        timeline_add(collector->timeline, number_of(collector, row), call->origin.time, &alone);
    }
    if (needs_copy_source(collector, call->syscall))
        add_weights(profile_row_for(&collector->copy_sources, row->key.activity, &call->origin,
                                    call_file(call, true)),
                    call);
}

void sum_any_call(void *context, const struct call *call)
{
    struct collector *collector = context;
    const struct profile_row *row = NULL;
    if (collector->selection->syscalls[syscall_index(call->syscall)].is_chosen)
        row = sum_call(collector, call);
    else if (selection_has_open(collector->selection, call->syscall))
        row = sum_open(collector, call);
    if (collector->symptoms && syscall_is_operation(call->syscall))
        study_call(collector, call, row);
}

/* Sums without errors are of calls whose exits were not recorded. */
static void add_summed(struct profile_row *row, const struct event *event)
{
    const struct summed *summed = event->summed;
    row->syscall = (uint16_t)syscall_index(event->syscall);
    row->is_call = true;
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        add_to(row, weight, summed->weights[weight]);
    if (!(summed->given & 1U << WEIGHT_ERRORS))
        row->unanswered = saturating_add(row->unanswered, summed->weights[WEIGHT_REQUESTED]);
}

static void cover_summed(struct collector *collector, size_t index, const struct summed *summed)
{
    uint64_t calls = summed->weights[WEIGHT_CALLS];
    struct coverage *coverage = &collector->coverage[index];
    coverage->calls += calls;
    coverage->given |= summed->given;
    coverage->weighed +=
        summed->given & 1U << collector->selection->syscalls[index].weight ? calls : 0;
    if (!(summed->given & 1U << WEIGHT_ERRORS)) {
        collector->open_coverage[index].without_exit += calls;
        collector->open_coverage[index].estimable +=
            summed->given & 1U << WEIGHT_REQUESTED ? calls : 0;
    }
}

void sum_summed_calls(struct collector *collector, const struct event *event)
{
    const struct summed *summed = event->summed;
    size_t index = syscall_index(event->syscall);
    const struct syscall_choice *choice = &collector->selection->syscalls[index];
    collector->open_coverage[index].has_entries = true;
    collector->open_coverage[index].has_exits |= summed->given & 1U << WEIGHT_ERRORS;

    struct descriptor source = {UNKNOWN_ID, summed->source_file};
    struct descriptor descriptor = {UNKNOWN_ID, summed->file};
    if (event->syscall->families == FAMILY_IO && choice->families == FAMILY_READS)
        descriptor = source;
    bool is_admitted = passes(collector, &event->origin, descriptor);
    struct profile_row *row =
        row_for(collector, is_admitted, collector->syscall_names[index], &event->origin, descriptor,
                (struct details){summed->source_file, summed->trait});
    add_summed(row, event);
    if (!is_admitted)
        return;
    row->shown = choice->weight;
    cover_summed(collector, index, summed);

    uint64_t calls = summed->weights[WEIGHT_CALLS];
    uint64_t bytes =
        summed->weights[summed->given & 1U << WEIGHT_BYTES ? WEIGHT_BYTES : WEIGHT_REQUESTED];
    if (calls && bytes)
        histogram_add_many(&row->sizes, bytes / calls, calls, &collector->profile.histogram_memory);
    if (collector->timeline) {
        struct profile_row alone = {0};
        add_summed(&alone, event);
        timeline_add(collector->timeline, number_of(collector, row), UNKNOWN_TIME, &alone);
    }
    if (collector->symptoms && needs_copy_source(collector, event->syscall))
        add_summed(
            profile_row_for(&collector->copy_sources, row->key.activity, &event->origin, source),
            event);
}

/* The weight of a folded line is whatever the user says it is. */
static void add_sample(struct profile_row *row, const struct event *event, enum weight shown)
{
    row->shown = shown;
    add_to(row, WEIGHT_PERIOD, event->period);
    if (!event->type->is_folded)
        add_to(row, WEIGHT_CALLS, event->summed ? event->summed->weights[WEIGHT_CALLS] : 1);
    else if (shown != WEIGHT_PERIOD)
        add_to(row, shown, event->period);
}

void sum_sample(struct collector *collector, const struct event *event)
{
    struct descriptor descriptor = {UNKNOWN_ID, EMPTY_STRING};
    struct descriptors *descriptors = collector->pairing.descriptors;
    if (event->stored)
        descriptor = event->stored->descriptor;
    else if (descriptors || collector->filter->fd_count ||
             profile_keeps(&collector->profile, PART_FD))
        descriptor = descriptor_in_fields(descriptors, event);

    collector->filter->comm_is_frame = event->type->is_folded;
    bool is_admitted = passes(collector, &event->origin, descriptor);
    struct profile_row *row = row_for(collector, is_admitted, event->type->name, &event->origin,
                                      descriptor, (struct details){0});
    add_sample(row, event, collector->selection->event_weight);
    collector->selected_samples += is_admitted;
    if (!is_admitted || !(collector->timeline || collector->series))
        return;
    struct profile_row alone = {0};
    add_sample(&alone, event, row->shown);
    if (collector->timeline)
        timeline_add(collector->timeline, number_of(collector, row), event->origin.time, &alone);
    if (collector->series)
        series_add(collector->series, number_of(collector, row), &event->origin, event->cpu,
                   &alone);
}

/* Where a syscall's exits were not recorded, the bytes that it asked for stand for those moved. */
static void settle_profile(const struct collector *collector, struct profile *profile,
                           struct timeline *timeline)
{
    for (size_t i = 0; i < profile->row_count; i++) {
        struct profile_row *row = &profile->rows[i];
        if (!row->unanswered)
            continue;
        bool counts = !collector->open_coverage[row->syscall].has_exits;
        add_to(row, WEIGHT_BYTES, counts ? row->unanswered : 0);
        row->unanswered = 0;
        if (timeline)
            timeline_settle(timeline, (uint32_t)i, counts);
    }
}

static void settle_series(const struct collector *collector, struct series *series)
{
    for (; series->settled_count < series->count; series->settled_count++) {
        struct series_point *point = &series->points[series->settled_count];
        const struct profile_row *row = &collector->profile.rows[point->row];
        if (point->is_unanswered && collector->open_coverage[row->syscall].has_exits)
            point->value = 0;
    }
}

void settle_unanswered(struct collector *collector)
{
    if (collector->series)
        settle_series(collector, collector->series);
    settle_profile(collector, &collector->profile, collector->timeline);
    settle_profile(collector, &collector->rejected, NULL);
    settle_profile(collector, &collector->copy_sources, NULL);
}

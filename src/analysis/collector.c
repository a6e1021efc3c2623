#include "analysis/collector.h"

#include "analysis/rounding.h"
#include "model/location.h"
#include "util/number.h"

void collector_init(struct collector *collector, struct summary *summary)
{
    *collector = (struct collector){.summary = summary};
    summary->filter->start = UNKNOWN_TIME;
    for (size_t i = 0; i < syscall_count; i++)
        collector->syscall_names[i] = store_add_string(summary->store, slice_of(syscalls[i].name));
}

static const struct syscall_choice *choice_of(const struct summary *summary,
                                              const struct syscall *kind)
{
    return &summary->selection->syscalls[syscall_index(kind)];
}

static bool is_chosen_syscall(const struct summary *summary, const struct syscall *syscall)
{
    return syscall && choice_of(summary, syscall)->is_chosen;
}

/* By default, an input of format version 1 is summed as it always was: without its opens. */
static bool is_summed(const struct collector *collector, const struct syscall *syscall)
{
    const struct summary *summary = collector->summary;
    return is_chosen_syscall(summary, syscall) &&
           !(collector->is_first_version && summary->selection->is_default &&
             !summary->selection->is_narrowed_later && syscall_since(syscall) > 1);
}

/* A rename has either name. `diff` filters each end of a copy by itself, so a baseline has it for
 * both. */
static struct match match_sum(const struct summary *summary, const struct sum *sum,
                              struct descriptor descriptor)
{
    struct filter *filter = summary->filter;
    if (filter->glob_uses && sum->kind && syscall_has_source(sum->kind) &&
        (sum->kind->family != FAMILY_COPY || summary->profile.parts & KEEPS_DETAILS))
        return match_either(
            filter_match(filter, sum->kind, &sum->origin, sum->descriptor, sum->peer),
            filter_match(filter, sum->kind, &sum->origin, sum->source, sum->peer));
    return filter_match(filter, sum->kind, &sum->origin, descriptor, sum->peer);
}

static bool passes(const struct summary *summary, const struct operation *operation,
                   const struct origin *origin, struct descriptor descriptor)
{
    if (!filter_is_active(summary->filter))
        return true;
    struct sum sum;
    sum_of_operation(operation, &sum);
    sum.origin = *origin;
    return match_sum(summary, &sum, descriptor).passes;
}

/* As `passes`, and keeps count of what the filter cannot judge. */
static bool sum_passes(struct summary *summary, const struct sum *sum, struct descriptor descriptor,
                       const struct profile_row *amounts)
{
    struct match match = match_sum(summary, sum, descriptor);
    uint64_t weights[WEIGHT_COUNT];
    memcpy(weights, amounts->weights, sizeof weights);
    weights[WEIGHT_BYTES] = saturating_add(weights[WEIGHT_BYTES], amounts->unanswered);
    unsure_add(&summary->unsure, match, sum->kind ? sum->kind->family : FAMILY_NONE, weights);
    return match.passes;
}

static uint64_t time_on_timeline(const struct summary *summary, uint64_t time)
{
    return time == UNKNOWN_TIME ? time : TIMELINE_START + (time - summary->filter->start);
}

/* Adds something selected to the profile, and returns its row; or NO_ROW if a filter rejects it. */
static uint32_t add_selected(struct summary *summary, string_id activity, const struct sum *sum,
                             struct descriptor descriptor, const struct profile_row *amounts)
{
    const struct origin *origin = &sum->origin;
    if (filter_is_active(summary->filter) && !sum_passes(summary, sum, descriptor, amounts)) {
        summary->filtered_out++;
        profile_add_for(&summary->rejected, activity, origin, descriptor, amounts);
        return NO_ROW;
    }

    struct health *health = summary->health;
    health->selected++;
    health->missing_stacks += origin->stack == EMPTY_STACK;
    if (store_stack_is_truncated(summary->store, origin->stack) &&
        !is_stray_fault(summary->selection, sum->kind)) {
        health->truncated_stacks++;
        id_set_add(&summary->truncated, origin->stack);
    }
    summary->lacks_pids |= origin->pid == UNKNOWN_ID;
    struct profile_key key = profile_key_of(&summary->profile, activity, origin, descriptor);
    if (summary->profile.parts & KEEPS_DETAILS) {
        key.source_file = sum->source.file;
        key.trait = sum->is_retry ? TRAIT_RETRY : TRAIT_NONE;
    } else if (summary->profile.parts & KEEPS_COPY_SOURCES && sum->kind &&
               sum->kind->family == FAMILY_COPY) {
        key.source_file = sum->source.file;
    }
    key.peer = profile_keeps(&summary->profile, PART_PEER) ? sum->peer : EMPTY_STRING;
    key.error = profile_keeps(&summary->profile, PART_ERRNO) ? sum->error : 0;
    uint32_t row = profile_add(&summary->profile, &key, amounts);
    if (summary->timeline)
        timeline_add(summary->timeline, row, time_on_timeline(summary, origin->time), amounts);
    if (summary->series)
        series_add(summary->series, row, origin, sum->cpu, amounts);
    return row;
}

static void drop_fallback_event(struct summary *summary)
{
    struct health *health = summary->health;
    health->selected = health->missing_stacks = health->truncated_stacks = 0;
    summary->selected_samples = summary->filtered_out = 0;
    summary->lacks_pids = false;
    summary->fallback_event = NULL;
    profile_clear(&summary->profile);
    profile_clear(&summary->rejected);
    unsure_deinit(&summary->unsure);
    unsure_init(&summary->unsure);
    if (summary->timeline) {
        timeline_deinit(summary->timeline);
        timeline_init(summary->timeline);
    }
    if (summary->series) {
        series_deinit(summary->series);
        series_init(summary->series);
    }
    if (summary->symptoms)
        symptoms_forget_rows(summary->symptoms);
}

/* Counts an event of the input. Returns whether it is selected as a sample, and not as a call. */
static inline bool count_event(const struct collector *collector, const struct event_type *type,
                               const struct syscall *syscall, uint64_t period)
{
    struct summary *summary = collector->summary;
    RESERVE_ZEROED(summary->events, summary->event_type_count, (size_t)type->index + 1);
    struct event_count *event = &summary->events[type->index];
    if (event->count++ == 0) {
        event->type = type;
        event->is_chosen =
            selection_has_event(summary->selection, store_string(summary->store, type->name));
    }
    struct health *health = summary->health;
    health->events++;
    if (is_summed(collector, syscall)) {
        if (summary->fallback_event)
            drop_fallback_event(summary);
        summary->has_io = true;
        if (period > 1)
            health->unsampled_events = saturating_add(health->unsampled_events, period - 1);
        return false;
    }
    if (summary->selection->is_default && !summary->has_io && !summary->fallback_event)
        summary->fallback_event = type;
    return event->is_chosen || type == summary->fallback_event;
}

/* The weight of a folded line is whatever the user says it is. */
static void add_samples(struct summary *summary, struct sum sum, uint64_t count, uint64_t period)
{
    struct profile_row amounts = {.shown = summary->selection->event_weight};
    amounts.weights[WEIGHT_PERIOD] = period;
    if (sum.type->is_folded)
        amounts.weights[amounts.shown] = period;
    else
        amounts.weights[WEIGHT_CALLS] = count;
    summary->filter->comm_is_frame = sum.type->is_folded;
    summary->selected_samples +=
        add_selected(summary, sum.type->name, &sum, sum.descriptor, &amounts) != NO_ROW;
}

static uint64_t period_of_folded(const struct collector *collector, const struct sample *sample)
{
    struct summary *summary = collector->summary;
    summary->filter->comm_is_frame = true;
    /* A table keeps every stack, whatever the profile does. */
    unsigned parts =
        collector->table.take ? 1U << PART_COMM | 1U << PART_STACK : summary->profile.parts;
    return passes(summary, &(struct operation){0}, &sample->origin, NO_DESCRIPTOR)
               ? period_with_carry(summary, sample, parts)
               : sample->period;
}

static void take_sample(void *context, const struct sample *sample, struct descriptor descriptor)
{
    struct summary *summary = ((struct collector *)context)->summary;
    summary->has_times |= sample->origin.time != UNKNOWN_TIME;
    if (summary->filter->start == UNKNOWN_TIME)
        summary->filter->start = sample->origin.time;
    if (count_event(context, sample->type, sample->syscall, sample->period))
        add_samples(summary,
                    (struct sum){NULL, sample->type, sample->origin, sample->cpu,
                                 .descriptor = descriptor, .error = UNKNOWN_ID},
                    1, sample->residue ? period_of_folded(context, sample) : sample->period);
}

/* Adds calls of a chosen syscall, and returns their row; or NO_ROW if a filter rejects them. */
static inline uint32_t add_calls(struct collector *collector, const struct sum *sum, bool has_exits)
{
    struct summary *summary = collector->summary;
    size_t index = syscall_index(sum->kind);
    const struct syscall_choice *choice = choice_of(summary, sum->kind);
    struct profile_row amounts; /* Its key is not read, and is slow to clear. */
    amounts.shown = choice->weight;
    amounts.syscall = (uint16_t)index;
    amounts.is_call = true;
    amounts.waited = sum->waited;
    amounts.unanswered = has_exits ? 0 : sum->weights[WEIGHT_REQUESTED];
    memcpy(amounts.weights, sum->weights, sizeof amounts.weights);
    struct input_coverage *input = &collector->input[index];
    input->has_exits |= has_exits;
    collector->has_unanswered |= amounts.unanswered != 0;

    string_id name = collector->syscall_names[index];
    bool is_by_source = goes_by_source(summary->selection, sum->kind);
    uint32_t row =
        add_selected(summary, name, sum, is_by_source ? sum->source : sum->descriptor, &amounts);
    if (row == NO_ROW)
        return NO_ROW;
    if (summary->symptoms && sum->kind->family == FAMILY_COPY && !is_by_source &&
        !summary->filter->glob_uses && !summary->filter->fd_count)
        profile_add_for(&summary->copy_sources, name, &sum->origin, sum->source, &amounts);

    if (summary->breakdowns)
        breakdowns_add(summary->breakdowns, name, sum, &amounts);

    uint64_t calls = sum->weights[WEIGHT_CALLS];
    struct coverage *coverage = &summary->coverage[index];
    coverage->calls += calls;
    coverage->given |= sum->given;
    coverage->weighed += sum->given & 1U << choice->weight ? calls : 0;
    input->without_exit += has_exits ? 0 : calls;
    input->estimable += !has_exits && sum->given & 1U << WEIGHT_REQUESTED ? calls : 0;
    return row;
}

static void add_sizes(const struct summary *summary, const struct sum *sum, uint64_t size)
{
    if (summary->sizes)
        sizes_add(summary->sizes,
                  (struct sizes_key){sum->origin.stack, (uint32_t)syscall_index(sum->kind)}, size,
                  sum->weights[WEIGHT_CALLS]);
}

static void take_sum(void *context, const struct sum *sum)
{
    struct collector *collector = context;
    struct summary *summary = collector->summary;
    uint64_t calls = sum->weights[WEIGHT_CALLS];
    uint64_t period = sum->kind ? 1 : sum->weights[WEIGHT_PERIOD];
    if (count_event(collector, sum->type, sum->kind, period))
        add_samples(
            summary,
            (struct sum){NULL, sum->type, sum->origin, sum->cpu, .descriptor = NO_DESCRIPTOR},
            calls, sum->kind ? calls : period);
    if (!is_chosen_syscall(summary, sum->kind))
        return;

    collector->input[syscall_index(sum->kind)].has_entries = true;
    /* A sum without errors is of calls whose exits were not recorded. */
    uint32_t row = add_calls(collector, sum, sum->given & 1U << WEIGHT_ERRORS);
    uint64_t bytes =
        sum->weights[sum->given & 1U << WEIGHT_BYTES ? WEIGHT_BYTES : WEIGHT_REQUESTED];
    if (row != NO_ROW && calls && bytes)
        add_sizes(summary, sum, bytes / calls);
}

static uint32_t add_operation(struct collector *collector, const struct operation *operation)
{
    struct summary *summary = collector->summary;
    struct input_coverage *input = &collector->input[syscall_index(operation->kind)];
    input->has_entries |= operation->has_entry;
    input->has_exits |= operation->has_exit;
    if (choice_of(summary, operation->kind)->needs_entry && !operation->has_entry) {
        input->without_entry++;
        return NO_ROW;
    }

    struct sum sum;
    sum_of_operation(operation, &sum);
    uint32_t row = add_calls(collector, &sum, operation->has_exit);
    if (row == NO_ROW)
        return NO_ROW;
    input->without_entry += !operation->has_entry;
    if (summary->breakdowns)
        timings_add(&summary->breakdowns->timings, operation);
    struct optional size = operation->has_exit ? operation->bytes : operation->requested;
    if (size.is_known && operation->result.value >= 0)
        add_sizes(summary, &sum, (uint64_t)size.value);
    return row;
}

/* Of opens that are not summed, only the failures get a row, for the finding about them. */
static uint32_t add_open(struct collector *collector, const struct operation *open)
{
    struct summary *summary = collector->summary;
    if (open->result.value >= 0 || summary->fallback_event ||
        !passes(summary, open, &open->origin, open->descriptor))
        return NO_ROW;
    size_t index = syscall_index(open->kind);
    struct profile_row amounts = {
        .weights = {[WEIGHT_FAILED_OPENS] = 1}, .syscall = (uint16_t)index, .is_call = true};
    uint32_t row = profile_add_for(&summary->profile, collector->syscall_names[index],
                                   &open->origin, open->descriptor, &amounts);
    if (summary->timeline)
        timeline_add(summary->timeline, row, time_on_timeline(summary, open->origin.time),
                     &amounts);
    return row;
}

static void take_operation(void *context, const struct operation *operation)
{
    struct collector *collector = context;
    struct summary *summary = collector->summary;
    uint32_t row = NO_ROW;
    if (is_summed(collector, operation->kind))
        row = add_operation(collector, operation);
    else if (is_chosen_syscall(summary, operation->kind) && summary->symptoms)
        row = add_open(collector, operation);
    if (summary->symptoms)
        symptoms_take(summary->symptoms, operation, row);
}

static void take_row(void *context, const struct sample *sample, const struct operation *operation)
{
    struct collector *collector = context;
    const struct summary *summary = collector->summary;
    struct row row = {sample, operation, sample->state};
    if (!row.state.has_ip && row.state.mode == CPU_MODE_UNKNOWN && !row.state.branches.size)
        row.state = state_of_stack(summary->store, sample->origin.stack);

    bool is_chosen = is_chosen_syscall(summary, operation->kind);
    bool is_by_source = is_chosen && goes_by_source(summary->selection, operation->kind);
    if ((is_chosen || summary->selection->is_default ||
         summary->events[sample->type->index].is_chosen) &&
        passes(summary, operation, &sample->origin,
               is_by_source ? operation->source : operation->descriptor)) {
        collector->row_count++;
        collector->table.take(collector->table.context, &row);
    }
}

static bool may_select_samples(const struct summary *summary, const struct event_type *type)
{
    bool may_fall_back =
        !summary->has_io && (!summary->fallback_event || summary->fallback_event == type);
    return (summary->selection->is_default && may_fall_back) ||
           selection_has_event(summary->selection, store_string(summary->store, type->name));
}

static enum stack_need needs_stack(void *context, const struct event_type *type)
{
    const struct collector *collector = context;
    const struct summary *summary = collector->summary;
    if ((collector->table.take && summary->selection->is_default) || type->role.is_raw ||
        is_chosen_syscall(summary, type->role.syscall))
        return NEEDS_STACK;
    return may_select_samples(summary, type) ? MAY_NEED_STACK : NEEDS_NO_STACK;
}

static bool needs_descriptor(void *context, const struct sample *sample)
{
    const struct collector *collector = context;
    const struct summary *summary = collector->summary;
    if (collector->table.take)
        return sample->payload.walk;
    return !is_chosen_syscall(summary, sample->syscall) &&
           (summary_needs_files(summary) || summary->filter->fd_count ||
            profile_keeps(&summary->profile, PART_FD)) &&
           may_select_samples(summary, sample->type);
}

static void declare(void *context, struct slice event_name)
{
    struct collector *collector = context;
    struct summary *summary = collector->summary;
    struct syscall_event role = syscall_event_of(event_name);
    summary->has_declarations = true;
    for (size_t i = 0; i < syscall_count && role.phase == SYSCALL_ENTRY; i++)
        summary->is_entry_declared[i] |=
            (role.is_raw && syscalls[i].channel == VIA_SYSCALL) || role.syscall == &syscalls[i];
    if (selection_has_event(summary->selection, event_name))
        id_set_add(&summary->declared_events, store_add_string(summary->store, event_name));
    if (collector->table.declare)
        collector->table.declare(collector->table.context, event_name);
}

static void take_scope(struct summary *summary, struct slice text)
{
    struct filter *filter = summary->filter;
    scope_add_text(&summary->scope, text);
    filter->is_interval_met =
        filter->interval.is_relative && scope_text_has_interval(text, filter->interval);
    summary->has_times |= filter->is_interval_met;
}

static void describe(void *context, struct slice name, struct slice value)
{
    struct collector *collector = context;
    struct summary *summary = collector->summary;
    if (slice_is(name, FACT_FIRST_VERSION)) {
        collector->is_first_version = summary->has_first_version = true;
        return;
    }
    if (slice_is(name, "command") && summary->health->events == 0)
        summary->command = store_add_string(summary->store, value);
    if (slice_is(name, "folder") && summary->health->events == 0)
        summary->folder = store_add_string(summary->store, value);
    if (slice_is(name, FACT_SELECTION))
        take_scope(summary, value);
    if (slice_is(name, FACT_START))
        take_decimal(&(struct slice){value.data, value.size}, &summary->filter->start);
    if (slice_is(name, FACT_EXIT_STATUS))
        health_add_exit_statuses(summary->health, value);
    /* `record` takes all exits, so a call that lacks one had not returned. */
    for (size_t i = 0; i < syscall_count && slice_is(name, "backend"); i++)
        collector->input[i].has_exits = true;

    const struct row_sink *table = &collector->table;
    if (table->describe)
        table->describe(table->context, name, value);
    /* After each fact, since a recording may hold several inputs, and each of them has some. */
    if (table->describe && collector->host)
        table->describe(table->context, SLICE("host"), slice_of(collector->host));
}

/* Where a syscall's exits were not recorded, the bytes that it asked for stand for those moved. */
static void settle_unanswered(struct collector *collector)
{
    struct summary *summary = collector->summary;
    struct profile *profile = &summary->profile;
    bool counts[SYSCALL_LIMIT];
    for (size_t i = 0; i < SYSCALL_LIMIT; i++)
        counts[i] = !collector->input[i].has_exits;
    for (struct series *series = summary->series; series && series->settled_count < series->count;
         series->settled_count++) {
        struct series_point point = series_point(series, series->settled_count);
        if (point.is_unanswered && !counts[profile_row(profile, point.row).syscall])
            series_drop_value(series, series->settled_count);
    }
    for (uint32_t i = 0; summary->timeline && i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        if (row.unanswered)
            timeline_settle(summary->timeline, i, counts[row.syscall]);
    }
    profile_settle(profile, counts);
    profile_settle(&summary->rejected, counts);
    profile_settle(&summary->copy_sources, counts);
    collector->has_unanswered = false;
}

static void settle_coverage(struct summary *summary, size_t index,
                            const struct input_coverage *input)
{
    struct coverage *coverage = &summary->coverage[index];
    if (input->has_entries && input->has_exits) {
        coverage->unpaired += input->without_entry + input->without_exit;
        summary->health->unpaired_calls += input->without_entry + input->without_exit;
        return;
    }
    coverage->entries_absent += input->without_entry;
    coverage->exits_absent += input->without_exit;
    if (input->estimable)
        coverage->given |= 1U << WEIGHT_BYTES;
    if (summary->selection->syscalls[index].weight == WEIGHT_BYTES)
        coverage->estimated += input->estimable;
}

static void settle_scope(const struct collector *collector)
{
    struct summary *summary = collector->summary;
    if (summary->health->narrowed_exports && scope_is_whole(&summary->scope))
        scope_require(&summary->scope, UNKNOWN_CLAUSE, NULL);
    if (collector->has_ended_input)
        scope_note_merge(&summary->scope);
    struct buffer text = {0};
    if (collector->scope && collector->table.describe)
        add_scopes_text(&text, &summary->scope, collector->scope);
    if (text.size)
        collector->table.describe(collector->table.context, SLICE(FACT_SELECTION),
                                  buffer_slice(&text));
    buffer_deinit(&text);
}

/* An export keeps its input's start, so that --time +A,+B means the same on both. */
static void settle_start(const struct collector *collector)
{
    struct filter *filter = collector->summary->filter;
    if (collector->table.describe && filter->start != UNKNOWN_TIME)
        collector->table.describe(collector->table.context, SLICE(FACT_START),
                                  slice_of(exact_count(filter->start).text));
    collector->summary->starts_after_interval |=
        filter->interval.is_set && !filter->interval.is_relative && filter->start != UNKNOWN_TIME &&
        filter->interval.latest < filter->start;
    filter->start = UNKNOWN_TIME;
    filter->is_interval_met = false;
}

static void end_input(void *context)
{
    struct collector *collector = context;
    struct summary *summary = collector->summary;
    if (summary->symptoms)
        symptoms_restart(summary->symptoms);
    if (collector->has_unanswered)
        settle_unanswered(collector);
    for (size_t i = 0; i < syscall_count; i++)
        settle_coverage(summary, i, &collector->input[i]);
    settle_rounding(summary);
    settle_scope(collector);
    settle_start(collector);
    collector->has_ended_input = true;
    collector->is_first_version = false;
    memset(collector->input, 0, sizeof collector->input);
    if (collector->table.end_input)
        collector->table.end_input(collector->table.context);
}

struct sink collector_sink(struct collector *collector)
{
    bool has_table = collector->table.take;
    return (struct sink){
        .context = collector,
        .take_sample = take_sample,
        .take_operation = take_operation,
        .take_sum = take_sum,
        .take_row = has_table ? take_row : NULL,
        .declare = declare,
        .describe = describe,
        .end_input = end_input,
        .needs_stack = needs_stack,
        .needs_descriptor = needs_descriptor,
        .wants_files = has_table || summary_needs_files(collector->summary),
        .wants_start = collector->summary->filter->interval.is_relative ||
                       collector->summary->timeline ||
                       (collector->scope && !scope_is_whole(collector->scope)),
    };
}

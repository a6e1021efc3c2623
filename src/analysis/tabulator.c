#include "analysis/tabulator.h"

#include "model/fields.h"
#include "model/location.h"

static bool is_wanted(const struct collector *totals, const struct row *row)
{
    const struct selection *selection = totals->selection;
    const struct syscall_choice *choice =
        row->call ? &selection->syscalls[syscall_index(row->call->syscall)] : NULL;
    bool is_chosen_call =
        choice && (choice->is_chosen || selection_has_open(selection, row->call->syscall));
    if (!is_chosen_call && !selection->is_default && !totals->census[row->type->index].is_chosen)
        return false;
    return !filter_is_active(totals->filter) ||
           filter_passes(totals->filter, &row->origin,
                         is_chosen_call ? chosen_file(choice, row->call) : row->descriptor);
}

static void take_row(struct tabulator *tabulator, struct row *row)
{
    struct cpu_state *state = &row->details.state;
    if (!state->has_ip && state->mode == CPU_MODE_UNKNOWN && !state->branches.size)
        *state = state_of_stack(tabulator->totals->store, row->origin.stack);

    struct event event = event_of_row(row);
    struct event_sink totals = collector_sink(tabulator->totals);
    totals.take(totals.context, &event);
    if (is_wanted(tabulator->totals, row))
        tabulator->table.take(tabulator->table.context, &event);
}

static void take_call(void *context, const struct call *call)
{
    struct tabulator *tabulator = context;
    if (!syscall_is_operation(call->syscall))
        return;
    struct row row = row_of_call(call);
    if (tabulator->table.wants_details) {
        const struct held_details *held =
            call->has_entry ? table_at(&tabulator->entries, KEY_OF(call->origin.tid))
                            : &tabulator->latest;
        row.details = held->details;
    }
    take_row(tabulator, &row);
}

static void hold_details(struct held_details *held, const struct event *event)
{
    held->details.state = event->state;
    if (event->state.branches.size) {
        buffer_set(&held->branches, event->state.branches);
        held->details.state.branches = buffer_slice(&held->branches);
    }
    held->fields.size = 0;
    add_fields(&held->fields, &event->payload);
    held->details.fields = buffer_slice(&held->fields);
}

static void held_details_deinit(struct held_details *held)
{
    buffer_deinit(&held->branches);
    buffer_deinit(&held->fields);
}

static void keep_for_the_exit(struct tabulator *tabulator, int32_t tid)
{
    struct held_details *entry = table_at(&tabulator->entries, KEY_OF(tid));
    struct held_details spare = *entry;
    *entry = tabulator->latest;
    tabulator->latest = spare;
}

static void take_sample(struct tabulator *tabulator, const struct event *event)
{
    bool wants_details = tabulator->table.wants_details;
    if (wants_details)
        hold_details(&tabulator->latest, event);
    /* A close takes the name away, so that is looked up first. */
    struct descriptor descriptor = {UNKNOWN_ID, EMPTY_STRING};
    if (event->payload.walk)
        descriptor = descriptor_in_fields(&tabulator->descriptors, event);

    if (!pairing_take(&tabulator->pairing, event) || !syscall_is_operation(event->syscall))
        take_row(tabulator, &(struct row){event->type, event->origin, event->cpu, event->period,
                                          descriptor, NULL, tabulator->latest.details});
    else if (wants_details && event->type->role.phase == SYSCALL_ENTRY)
        keep_for_the_exit(tabulator, event->origin.tid);
}

static void take_event(void *context, const struct event *event)
{
    struct tabulator *tabulator = context;
    if (event->stored) {
        struct row row = *event->stored;
        take_row(tabulator, &row);
    } else if (event->kind != EVENT_SAMPLE) {
        pairing_take(&tabulator->pairing, event);
    } else if (!event->summed) {
        take_sample(tabulator, event);
    }
}

static bool needs_stack(void *context, const struct event_type *type)
{
    struct tabulator *tabulator = context;
    struct event_sink totals = collector_sink(tabulator->totals);
    return tabulator->totals->selection->is_default || totals.needs_stack(totals.context, type);
}

static void declare(void *context, struct slice event_name)
{
    const struct event_sink *table = &((struct tabulator *)context)->table;
    table->declare(table->context, event_name);
}

static void describe(void *context, struct slice name, struct slice value)
{
    struct tabulator *tabulator = context;
    struct event_sink totals = collector_sink(tabulator->totals);
    totals.describe(totals.context, name, value);
    tabulator->table.describe(tabulator->table.context, name, value);
}

static void end_input(void *context)
{
    struct tabulator *tabulator = context;
    pairing_flush(&tabulator->pairing);
    descriptors_restart(&tabulator->descriptors);
    collector_end_input(tabulator->totals);
    tabulator->table.end_input(tabulator->table.context);
}

void tabulator_init(struct tabulator *tabulator, struct collector *totals, struct event_sink table)
{
    *tabulator = (struct tabulator){.table = table, .totals = totals};
    table_init(&tabulator->entries, sizeof(struct held_details));
    descriptors_init(&tabulator->descriptors, totals->store, &totals->health->naming);
    pairing_init(&tabulator->pairing, totals->store, (struct call_sink){take_call, tabulator},
                 &tabulator->descriptors);
}

void tabulator_deinit(struct tabulator *tabulator)
{
    held_details_deinit(&tabulator->latest);
    for (uint32_t id = 0; id < tabulator->entries.count; id++)
        held_details_deinit(table_value(&tabulator->entries, id));
    table_deinit(&tabulator->entries);
    pairing_deinit(&tabulator->pairing);
    descriptors_deinit(&tabulator->descriptors);
}

struct event_sink tabulator_sink(struct tabulator *tabulator)
{
    return (struct event_sink){take_event,
                               tabulator,
                               needs_stack,
                               declare,
                               describe,
                               end_input,
                               tabulator->table.wants_details};
}

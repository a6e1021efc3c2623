#include "analysis/tabulator.h"

#include "model/row.h"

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

static void take_row(struct tabulator *tabulator, const struct row *row)
{
    struct event event = event_of_row(row);
    struct event_sink totals = collector_sink(tabulator->totals);
    totals.take(totals.context, &event);
    if (is_wanted(tabulator->totals, row))
        tabulator->table.take(tabulator->table.context, &event);
}

static void take_call(void *context, const struct call *call)
{
    if (!syscall_is_booked(call->syscall))
        return;
    struct row row = row_of_call(call);
    take_row(context, &row);
}

static void take_event(void *context, const struct event *event)
{
    struct tabulator *tabulator = context;
    if (event->summed)
        return;
    if (event->stored) {
        take_row(tabulator, event->stored);
        return;
    }

    /* A close takes the name away, so that is looked up first. */
    struct row row = {
        event->type, event->origin, event->cpu, event->period, {UNKNOWN_ID, EMPTY_STRING}, NULL};
    if (event->payload.walk)
        row.descriptor = descriptor_in_fields(&tabulator->descriptors, event);
    bool is_in_a_call =
        pairing_take(&tabulator->pairing, event) && syscall_is_booked(event->syscall);
    if (event->kind == EVENT_SAMPLE && !is_in_a_call)
        take_row(tabulator, &row);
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
    const struct event_sink *table = &((struct tabulator *)context)->table;
    table->describe(table->context, name, value);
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
    tabulator->table = table;
    tabulator->totals = totals;
    descriptors_init(&tabulator->descriptors, totals->store, &totals->health->naming);
    pairing_init(&tabulator->pairing, totals->store, (struct call_sink){take_call, tabulator},
                 &tabulator->descriptors);
}

void tabulator_deinit(struct tabulator *tabulator)
{
    pairing_deinit(&tabulator->pairing);
    descriptors_deinit(&tabulator->descriptors);
}

struct event_sink tabulator_sink(struct tabulator *tabulator)
{
    return (struct event_sink){take_event, tabulator, needs_stack, declare, describe, end_input};
}

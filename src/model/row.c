#include "model/row.h"

#include "util/number.h"

struct row row_of_call(const struct call *call)
{
    struct row row = {
        .type = call->type,
        .origin = call->origin,
        .cpu = call->cpu,
        .period = call->period,
        .descriptor = {UNKNOWN_ID, EMPTY_STRING},
        .call = call,
    };
    if (call->syscall->families)
        row.descriptor = call_file(call, false);
    return row;
}

struct call_amounts amounts_of_row(const struct row *row)
{
    const struct call *call = row->call;
    struct call_amounts amounts = {-1, -1, -1};
    if (call && call_has_requested(call))
        amounts.requested = (int64_t)saturating_add(0, call_requested(call));
    if (call && call_has_bytes(call))
        amounts.bytes = (int64_t)saturating_add(0, call_bytes(call));
    if (call && call->duration != UNKNOWN_TIME)
        amounts.duration = (int64_t)saturating_add(0, call->duration);
    return amounts;
}

struct event event_of_row(const struct row *row)
{
    return (struct event){
        .kind = EVENT_SAMPLE,
        .cpu = row->cpu,
        .type = row->type,
        .origin = row->origin,
        .period = row->period,
        .syscall = row->call ? row->call->syscall : row->type->role.syscall,
        .stored = row,
    };
}

#include "model/row.h"

struct row row_of_call(const struct call *call)
{
    struct row row = {call->type, call->origin, call->cpu, call->period, {UNKNOWN_ID, EMPTY_STRING},
                      call};
    if (call->syscall->families)
        row.descriptor = call_file(call, false);
    return row;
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

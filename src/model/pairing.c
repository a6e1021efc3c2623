#include "model/pairing.h"

void pairing_init(struct pairing *pairing, struct call_sink sink)
{
    *pairing = (struct pairing){.sink = sink, .last_thread = TABLE_MISSING};
    table_init(&pairing->threads, sizeof(struct call));
}

void pairing_deinit(struct pairing *pairing)
{
    table_deinit(&pairing->threads);
}

static struct call *waiting_call(struct pairing *pairing, int32_t tid)
{
    if (pairing->last_thread == TABLE_MISSING || pairing->last_tid != tid) {
        pairing->last_tid = tid;
        pairing->last_thread = table_intern(&pairing->threads, KEY_OF(tid));
    }
    return table_value(&pairing->threads, pairing->last_thread);
}

static void deliver(struct pairing *pairing, struct call *call)
{
    if (call->has_entry || call->has_exit)
        pairing->sink.take(pairing->sink.context, call);
    call->has_entry = call->has_exit = false;
}

static void begin(struct call *call, const struct event *event)
{
    *call = (struct call){
        .syscall = event->type->role.syscall,
        .origin = event->origin,
        .duration = UNKNOWN_TIME,
    };
}

void pairing_take(struct pairing *pairing, const struct event *event)
{
    const struct syscall *syscall = event->type->role.syscall;
    struct call *call = waiting_call(pairing, event->origin.tid);

    if (event->type->role.phase == SYSCALL_ENTRY) {
        deliver(pairing, call);
        begin(call, event);
        call->has_entry = true;
        call->has_args = event->arg_count >= syscall_needed_args(syscall);
        memcpy(call->args, event->args, sizeof call->args);
        return;
    }

    if (!call->has_entry || call->syscall != syscall) {
        deliver(pairing, call);
        begin(call, event);
    } else if (event->origin.time != UNKNOWN_TIME && event->origin.time >= call->origin.time) {
        call->duration = event->origin.time - call->origin.time;
    }
    call->has_exit = true;
    call->has_result = event->arg_count > 0;
    call->result = (int64_t)event->args[0];
    deliver(pairing, call);
}

void pairing_flush(struct pairing *pairing)
{
    for (uint32_t id = 0; id < pairing->threads.count; id++)
        deliver(pairing, table_value(&pairing->threads, id));
    table_clear(&pairing->threads);
    pairing->last_thread = TABLE_MISSING;
}

#include "input/text/side_band.h"

#include "input/text/header.h"
#include "util/number.h"

static bool take_id(struct slice *text, const char *before, int32_t *id)
{
    uint64_t value;
    if (!slice_drop_prefix(text, before) || !take_integer(text, &value))
        return false;
    *id = (int32_t)value;
    return true;
}

static bool parse_final_ids(struct slice line, struct thread_ids *thread)
{
    const char *colon = slice_find_last_char(line, ':');
    struct slice ids =
        slice_trim_end(slice_between(colon ? colon : slice_end(line), slice_end(line)));
    return take_id(&ids, ":", &thread->pid) && take_id(&ids, "/", &thread->tid) && ids.size == 0;
}

/* "PERF_RECORD_COMM: name:PID/TID" goes on for as many lines as the name has. */
static bool read_comm(struct text_cursor *cursor, struct slice line, struct thread_ids *thread)
{
    struct text_cursor ahead = *cursor;
    while (!parse_final_ids(line, thread)) {
        if (ahead.at - cursor->at > MAX_COMM_SIZE || cursor_at_end(&ahead))
            return false;
        line = cursor_take_line(&ahead);
        if (is_certain_header(line))
            return false;
    }
    *cursor = ahead;
    return true;
}

/* "(PID:TID):(PARENT_PID:PARENT_TID)" */
static bool parse_task_ids(struct slice text, struct side_band *task)
{
    return take_id(&text, "(", &task->thread.pid) && take_id(&text, ":", &task->thread.tid) &&
           take_id(&text, "):(", &task->parent.pid) && take_id(&text, ":", &task->parent.tid);
}

void read_side_band(struct batch *batch, struct text_cursor *cursor, struct slice record)
{
    struct side_band task = {0};
    uint64_t lost;
    if (slice_drop_prefix(&record, "PERF_RECORD_LOST lost ") && take_decimal(&record, &lost)) {
        cursor->loss.events = saturating_add(cursor->loss.events, lost);
        return;
    }
    if (slice_drop_prefix(&record, "PERF_RECORD_FORK") && parse_task_ids(record, &task))
        task.kind = SIDE_BAND_FORK;
    else if (slice_drop_prefix(&record, "PERF_RECORD_EXIT") && parse_task_ids(record, &task))
        task.kind = SIDE_BAND_EXIT;
    else if (slice_drop_prefix(&record, "PERF_RECORD_COMM") &&
             read_comm(cursor, record, &task.thread) && slice_starts(record, " exec:"))
        task.kind = SIDE_BAND_EXEC;
    else
        return;
    batch_add(batch, ITEM_SIDE_BAND)->side_band = task;
}
